//! The affinity that overrides Rancher's default.

use drover_model::{
    file::Agent,
    server::effective::{self, PREFERRED, REQUIRED},
    tree::Node,
    validate::{LABEL_OPERATORS, NODE_OPERATORS},
};

use super::Agents;
use crate::{
    form::{Input, Slot, list, nested_list, select_field, text_field, toggle, values_field},
    ui::*,
};

const CONDITION: &str = "{key: '', operator: In}";

pub fn affinity(agents: Agents, agent: Agent, at: Slot) -> View {
    let fresh = move || {
        Node::of(&effective::default_affinity(agent, &agents.version.get_untracked(), &agents.settings.get_untracked()))
    };
    let nodes = at.key("nodeAffinity");
    toggle(at, "Override the default affinity", fresh, move || {
        let term = "{matchExpressions: [{key: '', operator: In}]}";
        let preference = "{weight: 50, preference: {matchExpressions: [{key: '', operator: In}]}}";
        (
            el("h3", "Required nodes"),
            hint("A node must meet every condition of at least one alternative."),
            nested_list(nodes.key(REQUIRED).key("nodeSelectorTerms"), "alternative", term, node_term),
            fold(
                "Preferred nodes",
                false,
                nested_list(nodes.key(PREFERRED), "node preference", preference, node_preference),
            ),
            fold("Near other pods", false, pods(at.key("podAffinity"))),
            fold("Away from other pods", false, pods(at.key("podAntiAffinity"))),
        )
    })
}

fn pods(at: Slot) -> View {
    let term = "{topologyKey: kubernetes.io/hostname, labelSelector: {matchExpressions: [{key: '', operator: In}]}}";
    let preference = "{weight: 50, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchExpressions: [{key: '', operator: In}]}}}";
    (
        nested_list(at.key(REQUIRED), "pod requirement", term, pod_term),
        nested_list(at.key(PREFERRED), "pod preference", preference, pod_preference),
    )
        .into()
}

fn node_term(at: Slot) -> View {
    (
        list(at.key("matchExpressions"), "condition", CONDITION, |at| condition(at, &NODE_OPERATORS)),
        only_in_yaml(at, &["matchExpressions"]),
    )
        .into()
}

fn node_preference(at: Slot) -> View {
    (weight(at), node_term(at.key("preference"))).into()
}

fn pod_term(at: Slot) -> View {
    let selector = at.key("labelSelector");
    (
        div(
            "row",
            (text_field(at.key("topologyKey"), "Topology key"), values_field(at.key("namespaces"), "Namespaces")),
        ),
        list(selector.key("matchExpressions"), "condition", CONDITION, |at| condition(at, &LABEL_OPERATORS)),
        only_in_yaml(at, &["topologyKey", "namespaces", "labelSelector"]),
        only_in_yaml(selector, &["matchExpressions"]),
    )
        .into()
}

fn pod_preference(at: Slot) -> View {
    (weight(at), pod_term(at.key("podAffinityTerm"))).into()
}

fn weight(at: Slot) -> View {
    div("narrow", text_field(at.key("weight"), "Weight (1 to 100)").input(Input::Number))
}

fn condition(at: Slot, operators: &'static [&'static str]) -> View {
    (
        div("wide", text_field(at.key("key"), "Label")),
        select_field(at.key("operator"), "Operator", operators, ""),
        values_field(at.key("values"), "Values"),
    )
        .into()
}

/// Names the keys that the form keeps but has no control for.
pub(super) fn only_in_yaml(at: Slot, shown: &'static [&'static str]) -> View {
    let others = memo(move || {
        at.with(|node| {
            node.entries()
                .iter()
                .map(|(key, _)| key.as_str())
                .filter(|key| !shown.contains(key))
                .collect::<Vec<_>>()
                .join(", ")
        })
    });
    live(move || when(!others.read().is_empty(), || hint(&format!("Also set, in the YAML view: `{}`", others.get()))))
}
