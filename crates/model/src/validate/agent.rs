//! Checks one agent's customization, as the API server and Rancher's webhook do.

use super::{affinity, each, one_of, resources};
use crate::{
    file::{Agent, Customization, DisruptionBudget, Scheduling, Toleration},
    kubernetes::names,
    tree::{Path, Problems},
    version::{Capability, Version},
};

/// The effects that a taint can have.
pub const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
const MAX_PRIORITY: u64 = 1_000_000_000;
const MAX_TOLERATIONS: usize = 1_000;

/// Checks the settings of `agent`, which lie at `path`.
pub fn customization(agent: Agent, settings: &Customization, version: &Version, path: &Path, problems: &mut Problems) {
    if agent == Agent::Webhook {
        problems.check(path.clone(), version.require(Capability::WebhookCustomization));
    }
    if settings.tolerations().len() > MAX_TOLERATIONS {
        problems.error(path.key("appendTolerations"), "more than the limit of 1,000 tolerations");
    }
    for (path, value) in each(&settings.append_tolerations, path.key("appendTolerations")) {
        toleration(value, &path, problems);
    }
    if let Some(value) = &settings.override_affinity {
        affinity::check(value, &path.key("overrideAffinity"), problems);
    }
    if let Some(value) = &settings.override_resource_requirements {
        resources::check(value, &path.key("overrideResourceRequirements"), problems);
    }
    if let Some(value) = settings.scheduling_customization.as_ref().filter(|value| **value != Scheduling::default()) {
        let path = path.key("schedulingCustomization");
        let capability = agent.scheduling().ok_or("the webhook takes only `podDisruptionBudget`, one level up".into());
        problems.check(path.clone(), capability.and_then(|capability| version.require(capability)));
        scheduling(value, &path, problems);
    }
    match (&settings.pod_disruption_budget, agent) {
        (Some(value), Agent::Webhook) => budget(value, &path.key("podDisruptionBudget"), problems),
        (Some(_), _) => problems.error(path.key("podDisruptionBudget"), "belongs under `schedulingCustomization`"),
        (None, _) => {}
    }
    match (settings.replica_count, agent) {
        (Some(..1), Agent::Webhook) => problems.error(path.key("replicaCount"), "must be at least 1"),
        (None, _) | (_, Agent::Webhook) => {}
        _ => problems.error(path.key("replicaCount"), "only the webhook has a replica count"),
    }
}

pub(super) fn tolerates_every_key(toleration: &Toleration) -> bool {
    text(&toleration.key).is_empty() && text(&toleration.operator) == "Exists"
}

fn toleration(toleration: &Toleration, path: &Path, problems: &mut Problems) {
    let (key, value, effect) = (text(&toleration.key), text(&toleration.value), text(&toleration.effect));
    if !key.is_empty() {
        problems.check(path.key("key"), names::label_key(key));
    } else if !tolerates_every_key(toleration) {
        problems.error(path.key("key"), "required, unless the operator is Exists");
    }
    match text(&toleration.operator) {
        "" | "Equal" => drop(problems.check(path.key("value"), names::label_value(value))),
        "Exists" if value.is_empty() => {}
        "Exists" => problems.error(path.key("value"), "must be empty when the operator is Exists"),
        other => drop(problems.check(path.key("operator"), one_of(other, &["Equal", "Exists"]))),
    }
    if !effect.is_empty() {
        problems.check(path.key("effect"), one_of(effect, &EFFECTS));
    }
    if toleration.toleration_seconds.is_some() && effect != "NoExecute" {
        problems.error(path.key("tolerationSeconds"), "applies only to the effect NoExecute");
    }
}

fn scheduling(scheduling: &Scheduling, path: &Path, problems: &mut Problems) {
    if let Some(class) = &scheduling.priority_class {
        let path = path.key("priorityClass");
        if class.value.unsigned_abs() > MAX_PRIORITY {
            problems.error(path.key("value"), "must be from -1000000000 to 1000000000");
        }
        if let Some(policy) = class.preemption_policy.as_deref().filter(|policy| !policy.is_empty()) {
            problems.check(path.key("preemptionPolicy"), one_of(policy, &["PreemptLowerPriority", "Never"]));
        }
    }
    if let Some(value) = &scheduling.pod_disruption_budget {
        budget(value, &path.key("podDisruptionBudget"), problems);
    }
}

fn budget(budget: &DisruptionBudget, path: &Path, problems: &mut Problems) {
    for (key, value) in [("minAvailable", &budget.min_available), ("maxUnavailable", &budget.max_unavailable)] {
        let (digits, most) = value.strip_suffix('%').map_or((value.as_str(), i32::MAX), |digits| (digits, 100));
        let is_valid =
            digits.parse().is_ok_and(|number: i32| (0..=most).contains(&number) && number.to_string() == digits);
        if !value.is_empty() && !is_valid {
            problems.error(path.key(key), "must be a whole number, or a percentage from 0% to 100%");
        }
    }
    if DisruptionBudget::is_unset(&budget.min_available) == DisruptionBudget::is_unset(&budget.max_unavailable) {
        problems.error(path.clone(), "exactly one of minAvailable and maxUnavailable must be other than 0");
    }
}

fn text(field: &Option<String>) -> &str {
    field.as_deref().unwrap_or_default()
}
