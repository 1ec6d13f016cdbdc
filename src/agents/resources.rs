//! Requests and limits, priority, and the disruption budget.

use drover_core::{effective, model::Agent, tree::Node};
use leptos::prelude::*;

use super::affinity::only_in_yaml;
use crate::form::{Input, Issues, SelectField, Slot, TextField, Toggle};

#[component]
pub fn Resources(at: Slot) -> impl IntoView {
    let (requests, limits) = (at.key("requests"), at.key("limits"));
    view! {
        <div class="row">
            <TextField at=requests.key("cpu") label="CPU request" placeholder="250m" />
            <TextField at=limits.key("cpu") label="CPU limit" />
            <TextField at=requests.key("memory") label="Memory request" placeholder="512Mi" />
            <TextField at=limits.key("memory") label="Memory limit" />
        </div>
        {[requests, limits].map(|list| only_in_yaml(list, &["cpu", "memory"]))}
        <Issues at />
    }
}

#[component]
pub fn Scheduling(at: Slot, agent: Agent) -> impl IntoView {
    let class = at.key("priorityClass");
    view! {
        <p class="hint">"Both need Rancher's feature " <code>"cluster-agent-scheduling-customization"</code> ", which is off by default."</p>
        <Issues at />
        <Toggle at=class label="Give it a priority class" fresh=move |()| Node::of(&effective::default_priority(agent))>
            <div class="row">
                <TextField at=class.key("value") label="Priority" input=Input::Number />
                <SelectField at=class.key("preemptionPolicy") label="Preemption" options=&["PreemptLowerPriority", "Never"] unset="Default" />
            </div>
        </Toggle>
        <Budget at=at.key("podDisruptionBudget") />
    }
}

#[component]
pub fn WebhookAvailability(at: Slot) -> impl IntoView {
    view! {
        <div class="narrow"><TextField at=at.key("replicaCount") label="Replicas" input=Input::Number placeholder="1" /></div>
        <Budget at=at.key("podDisruptionBudget") />
    }
}

#[component]
fn Budget(at: Slot) -> impl IntoView {
    view! {
        <Toggle at label="Give it a disruption budget" fresh=|()| Node::of(&effective::default_budget())>
            <div class="row">
                <TextField at=at.key("minAvailable") label="Minimum available" />
                <TextField at=at.key("maxUnavailable") label="Maximum unavailable" />
            </div>
            <p class="hint">"A number or a percentage. A minimum of 1 on a single pod blocks node drains."</p>
        </Toggle>
    }
}
