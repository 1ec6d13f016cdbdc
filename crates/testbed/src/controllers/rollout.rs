//! What a Deployment controller, a kubelet and the agent itself would make of the agent's Deployment.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::json::Json;
use crate::rancher::Rancher;

/// The status of a Deployment whose new pods run, or are still awaited beside any old ones.
pub fn status(deployment: &Value, is_done: bool, has_old_pods: bool) -> Value {
    let wanted = deployment.at("spec.replicas").as_u64().unwrap_or(1);
    let ready = if is_done || has_old_pods { wanted } else { 0 };
    let updated = if is_done || !has_old_pods { wanted } else { 1 };
    let total = if is_done { wanted } else { ready + updated };
    let (available, why) =
        if ready == wanted { ("True", "MinimumReplicasAvailable") } else { ("False", "MinimumReplicasUnavailable") };
    let progress = if is_done { "NewReplicaSetAvailable" } else { "ReplicaSetUpdated" };
    let mut status = json!({
        "observedGeneration": deployment.at("metadata.generation"),
        "conditions": [
            {"type": "Available", "status": available, "reason": why},
            {"type": "Progressing", "status": "True", "reason": progress},
        ],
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

/// The value of one of the agent's environment variables. The last of a name wins.
pub fn variable<'a>(pod: &'a Value, name: &str) -> &'a str {
    let variables = pod.at("spec.containers")[0].items("env");
    variables.iter().rfind(|variable| variable["name"] == name).map_or("", |variable| variable.text("value"))
}

/// Whether the agent's proxy works. One whose name ends in `.invalid` stands for a proxy that does not.
pub fn can_dial(pod: &Value) -> bool {
    !["HTTPS_PROXY", "https_proxy"]
        .iter()
        .any(|name| variable(pod, name).split([':', '/']).any(|part| part.ends_with(".invalid")))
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
        link.deployment = Some(Arc::new(deployment));
    });
}

/// Replaces a simulated agent's pods, a step after its Deployment changed. The old ones take a step more to end.
pub fn advance_simulated(rancher: &Rancher, id: &str) {
    let link = rancher.links.get(id);
    let Some(deployment) = link.deployment.filter(|_| !link.is_downstream && !link.is_stalled) else { return };
    let template = deployment.at("spec.template");
    if link.running.as_deref() != Some(template) && rancher.queue.paused_for(id, "rollout") {
        rancher.links.edit(id, |link| {
            link.leaving = link.running.replace(Arc::new(template.clone()));
            link.simulated = link.simulated.map(|is_up| is_up && (link.leaving.is_some() || can_dial(template)));
        });
        rancher.queue.add(id);
    } else if link.leaving.is_some()
        && link.running.as_deref() == Some(template)
        && rancher.queue.paused_for(id, "leave")
    {
        rancher.links.edit(id, |link| {
            link.leaving = None;
            link.simulated = link.simulated.map(|is_up| is_up && can_dial(template));
        });
        rancher.queue.add(id);
    }
}
