//! Requests and limits, priority, and the disruption budget.

use drover_model::{file::Agent, server::effective, tree::Node};

use super::{Agents, affinity::only_in_yaml};
use crate::{
    form::{Input, Slot, issues, select_field, text_field, toggle},
    ui::*,
};

pub fn resources(at: Slot) -> View {
    let (requests, limits) = (at.key("requests"), at.key("limits"));
    let fields = (
        text_field(requests.key("cpu"), "CPU request").placeholder("250m"),
        text_field(limits.key("cpu"), "CPU limit"),
        text_field(requests.key("memory"), "Memory request").placeholder("512Mi"),
        text_field(limits.key("memory"), "Memory limit"),
    );
    (div("row", fields), each([requests, limits], |list| only_in_yaml(list, &["cpu", "memory"])), issues(at)).into()
}

pub fn scheduling(agents: Agents, agent: Agent, at: Slot) -> View {
    let class = at.key("priorityClass");
    let suggested = move || Node::of(&effective::default_priority(agent, &agents.settings.get_untracked()));
    let fields = move || {
        let preemption =
            select_field(class.key("preemptionPolicy"), "Preemption", &["PreemptLowerPriority", "Never"], "Default");
        div("row", (text_field(class.key("value"), "Priority").input(Input::Number), preemption))
    };
    (
        hint("Both need Rancher's feature `cluster-agent-scheduling-customization`, which is off by default."),
        issues(at),
        toggle(class, "Give it a priority class", suggested, fields),
        budget(agents, agent, at.key("podDisruptionBudget")),
    )
        .into()
}

pub fn webhook_availability(agents: Agents, at: Slot) -> View {
    let replicas = text_field(at.key("replicaCount"), "Replicas").input(Input::Number).placeholder("1");
    (div("narrow", replicas), budget(agents, Agent::Webhook, at.key("podDisruptionBudget"))).into()
}

fn budget(agents: Agents, agent: Agent, at: Slot) -> View {
    let suggested = move || Node::of(&effective::default_budget(agent, &agents.settings.get_untracked()));
    let fields = move || {
        let limits = (
            text_field(at.key("minAvailable"), "Minimum available"),
            text_field(at.key("maxUnavailable"), "Maximum unavailable"),
        );
        (div("row", limits), hint("A number or a percentage. A minimum of 1 on a single pod blocks node drains."))
    };
    toggle(at, "Give it a disruption budget", suggested, fields)
}
