//! The affinity that overrides Rancher's default.

use drover_core::{
    effective::{self, PREFERRED, REQUIRED},
    model::Agent,
    tree::Node,
    validate::{LABEL_OPERATORS, NODE_OPERATORS},
};
use leptos::prelude::*;

use super::Agents;
use crate::{
    form::{Input, List, SelectField, Slot, TextField, Toggle, ValuesField},
    ui::*,
};

const CONDITION: &str = "{key: '', operator: In}";

#[component]
pub fn Affinity(agents: Agents, agent: Agent, at: Slot) -> impl IntoView {
    let fresh = move |()| {
        Node::of(&effective::default_affinity(agent, &agents.version.get_untracked(), &agents.settings.get_untracked()))
    };
    let nodes = at.key("nodeAffinity");
    view! {
        <Toggle at label="Override the default affinity" fresh>
            <h3>"Required nodes"</h3>
            <p class="hint">"A node must meet every condition of at least one alternative."</p>
            <List at=nodes.key(REQUIRED).key("nodeSelectorTerms") noun="alternative" is_nested=true row=node_term
                fresh="{matchExpressions: [{key: '', operator: In}]}" />
            <Fold title="Preferred nodes">
                <List at=nodes.key(PREFERRED) noun="node preference" is_nested=true row=node_preference
                    fresh="{weight: 50, preference: {matchExpressions: [{key: '', operator: In}]}}" />
            </Fold>
            <Fold title="Near other pods"><Pods at=at.key("podAffinity") /></Fold>
            <Fold title="Away from other pods"><Pods at=at.key("podAntiAffinity") /></Fold>
        </Toggle>
    }
}

#[component]
fn Pods(at: Slot) -> impl IntoView {
    view! {
        <List at=at.key(REQUIRED) noun="pod requirement" is_nested=true row=pod_term
            fresh="{topologyKey: kubernetes.io/hostname, labelSelector: {matchExpressions: [{key: '', operator: In}]}}" />
        <List at=at.key(PREFERRED) noun="pod preference" is_nested=true row=pod_preference
            fresh="{weight: 50, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchExpressions: [{key: '', operator: In}]}}}" />
    }
}

fn node_term(at: Slot) -> AnyView {
    view! {
        <List at=at.key("matchExpressions") noun="condition" fresh=CONDITION row=|at| condition(at, &NODE_OPERATORS) />
        {only_in_yaml(at, &["matchExpressions"])}
    }
    .into_any()
}

fn node_preference(at: Slot) -> AnyView {
    (weight(at), node_term(at.key("preference"))).into_any()
}

fn pod_term(at: Slot) -> AnyView {
    let selector = at.key("labelSelector");
    view! {
        <div class="row"><TextField at=at.key("topologyKey") label="Topology key" /><ValuesField at=at.key("namespaces") label="Namespaces" /></div>
        <List at=selector.key("matchExpressions") noun="condition" fresh=CONDITION row=|at| condition(at, &LABEL_OPERATORS) />
        {only_in_yaml(at, &["topologyKey", "namespaces", "labelSelector"])}
        {only_in_yaml(selector, &["matchExpressions"])}
    }
    .into_any()
}

fn pod_preference(at: Slot) -> AnyView {
    (weight(at), pod_term(at.key("podAffinityTerm"))).into_any()
}

fn weight(at: Slot) -> impl IntoView {
    view! { <div class="narrow"><TextField at=at.key("weight") label="Weight (1 to 100)" input=Input::Number /></div> }
}

fn condition(at: Slot, operators: &'static [&'static str]) -> AnyView {
    view! {
        <div class="wide"><TextField at=at.key("key") label="Label" /></div>
        <SelectField at=at.key("operator") label="Operator" options=operators />
        <ValuesField at=at.key("values") label="Values" />
    }
    .into_any()
}

/// Names the keys that the form keeps but has no control for.
pub(super) fn only_in_yaml(at: Slot, shown: &'static [&'static str]) -> impl IntoView {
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
