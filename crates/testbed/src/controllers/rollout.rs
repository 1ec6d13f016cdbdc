//! What a Deployment controller, a kubelet and the agent itself would make of the agent's Deployment.

use std::sync::Arc;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::link::Link;
use crate::json::{Json, timestamp};
use crate::rancher::Rancher;

/// The status of a Deployment whose new pods run, or are still awaited beside any old ones.
pub fn status(deployment: &Value, is_done: bool, has_old_pods: bool) -> Value {
    let wanted = deployment.at("spec.replicas").as_u64().unwrap_or(1);
    let ready = if is_done || has_old_pods { wanted } else { 0 };
    let updated = if is_done || !has_old_pods { wanted } else { 1 };
    let total = if is_done { wanted } else { ready + updated };
    let available = if ready == wanted {
        json!({"status": "True", "reason": "MinimumReplicasAvailable", "message": "Deployment has minimum availability."})
    } else {
        let message = "Deployment does not have minimum availability.";
        json!({"status": "False", "reason": "MinimumReplicasUnavailable", "message": message})
    };
    let hash = hex::encode(Sha256::digest(deployment.at("spec.template").to_string()));
    let replica_set = format!("ReplicaSet \"{}-{}\"", deployment.name(), &hash[..10]);
    let progressing = if is_done {
        let message = format!("{replica_set} has successfully progressed.");
        json!({"status": "True", "reason": "NewReplicaSetAvailable", "message": message})
    } else {
        json!({"status": "True", "reason": "ReplicaSetUpdated", "message": format!("{replica_set} is progressing.")})
    };
    let mut status = json!({
        "observedGeneration": deployment.at("metadata.generation"),
        "conditions": [dated(deployment, "Available", available), dated(deployment, "Progressing", progressing)],
    });
    let counts = [
        ("replicas", total),
        ("updatedReplicas", updated),
        ("readyReplicas", ready),
        ("availableReplicas", ready),
        ("unavailableReplicas", total - ready),
    ];
    counts.into_iter().filter(|(_, count)| *count > 0).for_each(|(field, count)| status[field] = count.into());
    status
}

/// Gives a condition its type and times. Those of the Deployment's present condition stay while it says the same.
fn dated(deployment: &Value, kind: &str, mut condition: Value) -> Value {
    let present = deployment.items("status.conditions").iter().find(|present| present["type"] == kind);
    let unchanged = |field: &str| present.filter(|present| present[field] == condition[field]);
    let now = Value::from(timestamp(0));
    let updated = unchanged("message").and_then(|present| present.get("lastUpdateTime")).unwrap_or(&now).clone();
    let changed = unchanged("status").and_then(|present| present.get("lastTransitionTime")).unwrap_or(&now).clone();
    condition["type"] = kind.into();
    condition["lastUpdateTime"] = updated;
    condition["lastTransitionTime"] = changed;
    condition
}

/// The value of one of the agent's environment variables. The last of a name wins.
pub fn variable<'a>(pod: &'a Value, name: &str) -> &'a str {
    let variables = pod.at("spec.containers")[0].items("env");
    variables.iter().rfind(|variable| variable["name"] == name).map_or("", |variable| variable.text("value"))
}

/// What becomes of an agent behind its proxy.
#[derive(Clone, Copy, PartialEq)]
pub enum Proxy {
    Works,
    /// The pod becomes ready and replaces the old one, but never connects. A host ending in `.invalid` stands for this.
    Hangs,
    /// The pod exits at once, so the old one stays. Port 9 stands for this.
    Refuses,
}

impl Proxy {
    pub fn of(pod: &Value) -> Self {
        let address = match variable(pod, "https_proxy") {
            "" => variable(pod, "HTTPS_PROXY"),
            address => address,
        };
        if address.split([':', '/']).any(|part| part.ends_with(".invalid")) {
            Self::Hangs
        } else if address.trim_end_matches('/').ends_with(":9") {
            Self::Refuses
        } else {
            Self::Works
        }
    }
}

/// Stands in for `kubectl apply` on a simulated cluster.
pub fn apply_simulated(rancher: &Rancher, id: &str, mut deployment: Value) {
    rancher.links.edit(id, |link| {
        deployment["spec"]["replicas"] = 2.into();
        let old = link.deployment.as_deref().unwrap_or(&Value::Null);
        let generation =
            old.at("metadata.generation").as_u64().unwrap_or(1) + u64::from(old["spec"] != deployment["spec"]);
        deployment["metadata"]["generation"] = generation.into();
        deployment["metadata"]["resourceVersion"] = generation.to_string().into();
        deployment["status"] = old["status"].clone();
        if link.running.is_none() && Proxy::of(deployment.at("spec.template")) == Proxy::Refuses {
            link.simulated = Some(false);
        }
        link.deployment = Some(Arc::new(deployment));
        report_simulated(link);
    });
}

/// Brings the status of a simulated agent's Deployment up to date.
fn report_simulated(link: &mut Link) {
    let Some(deployment) = link.deployment.as_mut().map(Arc::make_mut) else { return };
    let is_done = link.running.as_deref() == Some(deployment.at("spec.template"));
    deployment["status"] = status(deployment, is_done, link.running.is_some());
}

/// Replaces a simulated agent's pods, a step after its Deployment changed. The old ones take a step more to end.
pub fn advance_simulated(rancher: &Rancher, id: &str) {
    let link = rancher.links.get(id);
    let Some(deployment) = link.deployment.filter(|_| !link.is_downstream && !link.is_stalled) else { return };
    let template = deployment.at("spec.template");
    let proxy = Proxy::of(template);
    let is_outdated = link.running.as_deref() != Some(template);
    if is_outdated && proxy != Proxy::Refuses && rancher.queue.paused_for(id, "rollout") {
        rancher.links.edit(id, |link| {
            link.leaving = link.running.replace(Arc::new(template.clone()));
            link.simulated = link.simulated.map(|is_up| is_up && (link.leaving.is_some() || proxy == Proxy::Works));
            report_simulated(link);
        });
        rancher.queue.add(id);
    } else if link.leaving.is_some()
        && (!is_outdated || proxy == Proxy::Refuses)
        && rancher.queue.paused_for(id, "leave")
    {
        rancher.links.edit(id, |link| {
            link.leaving = None;
            let can_dial = link.running.as_deref().map(Proxy::of) == Some(Proxy::Works);
            link.simulated = link.simulated.map(|is_up| is_up && can_dial);
        });
        rancher.queue.add(id);
    }
}
