//! Conditions, and the one-word state that Rancher sums them up as.

use serde_json::{Value, json};

use crate::json::{Json, timestamp};

/// The state that each condition stands for while it is unknown or false.
const STEPS: [(&str, &str); 5] = [
    ("AgentDeployed", "provisioning"),
    ("Pending", "pending"),
    ("Provisioned", "provisioning"),
    ("Updated", "updating"),
    ("Waiting", "waiting"),
];

/// The status of one of an object's conditions: `True`, `False`, `Unknown`, or empty if it has none of that type.
pub fn condition<'a>(object: &'a Value, kind: &str) -> &'a str {
    let found = object.items("status.conditions").iter().find(|condition| condition["type"] == kind);
    found.map_or("", |condition| condition.text("status"))
}

/// Sets a condition, keeping its time if nothing else about it changes.
pub fn set_condition(object: &mut Value, kind: &str, status: &str, reason: &str, message: &str) {
    let mut conditions = object.items("status.conditions").to_vec();
    let index = conditions.iter().position(|condition| condition["type"] == kind).unwrap_or(conditions.len());
    let is_same =
        |old: &Value| (old.text("status"), old.text("reason"), old.text("message")) == (status, reason, message);
    if conditions.get(index).is_some_and(is_same) {
        return;
    }
    let mut condition = json!({"type": kind, "status": status, "lastUpdateTime": timestamp(0)});
    for (field, text) in [("reason", reason), ("message", message)].into_iter().filter(|(_, text)| !text.is_empty()) {
        condition[field] = text.into();
    }
    conditions.resize(conditions.len().max(index + 1), Value::Null);
    conditions[index] = condition;
    object.put("status.conditions", conditions.into());
}

/// Marks conditions as true.
pub fn set_true(object: &mut Value, kinds: &[&str]) {
    kinds.iter().for_each(|kind| set_condition(object, kind, "True", "", ""));
}

/// An object's state, as Norman reports it and as Steve puts it in `metadata.state`.
pub fn summary(object: &Value) -> Value {
    if !object.has("metadata.deletionTimestamp") {
        return summary_of_conditions(object);
    }
    let finalizer = object.items("metadata.finalizers").first().and_then(Value::as_str);
    state("removing", false, true, &finalizer.map(|name| format!("waiting on {name}")).unwrap_or_default())
}

/// The state by the conditions alone. Steve gives this for a management cluster, even for one that is being removed.
pub fn summary_of_conditions(object: &Value) -> Value {
    let conditions = object.items("status.conditions");
    for status in ["False", "Unknown"] {
        for condition in conditions.iter().filter(|condition| condition["status"] == status) {
            if let Some((_, name)) = STEPS.iter().find(|(kind, _)| condition["type"] == *kind) {
                return state(name, status == "False", status == "Unknown", condition.text("message"));
            }
        }
    }
    if condition(object, "Reconciling") == "True" {
        return state("reconciling", false, true, "");
    }
    match conditions.iter().find(|condition| condition["type"] == "Ready" && condition["status"] == "False") {
        Some(ready) => state("unavailable", false, true, ready.text("message")),
        None => state("active", false, false, ""),
    }
}

fn state(name: &str, error: bool, transitioning: bool, message: &str) -> Value {
    json!({"name": name, "error": error, "transitioning": transitioning, "message": message})
}
