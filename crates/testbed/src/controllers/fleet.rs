//! Writes each ready cluster's Fleet object, and plays Fleet redeploying its agent.

use anyhow::Result;
use serde_json::{Value, json};
use sha2::{Digest, Sha224};

use super::twin;
use crate::json::{Json, timestamp};
use crate::manifest::registry;
use crate::model::FLEET_AGENT;
use crate::model::state::condition;
use crate::rancher::Rancher;
use crate::version::Version;

const HASHED: [&str; 5] =
    ["agentTolerations", "agentAffinity", "agentResources", "agentEnvVars", "agentSchedulingCustomization"];

pub async fn reconcile(rancher: &Rancher, cluster: &Value) -> Result<()> {
    let id = cluster.name();
    if cluster.text("spec.fleetWorkspaceName").is_empty() {
        return Ok(());
    }
    let Some(twin) = twin::of(rancher, id).filter(|_| condition(cluster, "Ready") == "True") else { return Ok(()) };
    let labels = cluster.entries("metadata.labels").filter(|(key, _)| twin::is_exported(key));
    let mut labels: Value = labels.map(|(key, value)| (key, value.clone())).collect();
    labels["management.cattle.io/cluster-name"] = id.into();
    labels["management.cattle.io/cluster-display-name"] = cluster.text("spec.displayName").into();

    let metadata = json!({"name": twin.name(), "namespace": twin.namespace()});
    let blank = json!({"apiVersion": "fleet.cattle.io/v1alpha1", "kind": "Cluster", "metadata": metadata});
    let stored = rancher.fleet.get(&twin.key());
    let mut wanted = stored.as_deref().cloned().unwrap_or(blank);
    twin::copy_metadata(cluster, &mut wanted, twin::is_exported);
    twin::mark_owner(&mut wanted, "fleet-cluster", &twin);
    wanted["metadata"]["labels"] = labels;
    wanted["spec"] = spec(rancher, cluster, &twin)?;
    let fleet = match stored {
        None => rancher.fleet.ensure(&wanted).await?,
        Some(stored) if *stored == wanted => stored,
        Some(_) => rancher.fleet.replace(&wanted).await?,
    };
    rancher.fleet.set_status(&fleet, &next_status(rancher, id, &fleet)).await
}

fn spec(rancher: &Rancher, cluster: &Value, twin: &Value) -> Result<Value> {
    let customization = &cluster["spec"][FLEET_AGENT];
    let mut tolerations = customization.items("appendTolerations").to_vec();
    if rancher.version >= Version::new(13, 2) {
        tolerations.sort_by_key(|toleration| {
            ["key", "value", "operator", "effect"].map(|field| toleration.text(field).to_owned())
        });
    }
    let affinity = match &customization["overrideAffinity"] {
        Value::Null => serde_json::from_str(&rancher.setting("fleet-agent-default-affinity"))?,
        affinity => affinity.clone(),
    };
    let mut spec = json!({"kubeConfigSecret": format!("{}-kubeconfig", twin.name()), "agentAffinity": affinity});
    spec.put("agentTolerations", (!tolerations.is_empty()).then_some(tolerations).into());
    spec.put("agentResources", customization["overrideResourceRequirements"].clone());
    spec.put("agentEnvVars", cluster.at("spec.agentEnvVars").clone());
    spec.put("privateRepoURL", Some(registry::cluster_url(rancher, cluster)).filter(|url| !url.is_empty()).into());
    if rancher.version.since(14) {
        spec.put("agentSchedulingCustomization", twin["spec"][FLEET_AGENT]["schedulingCustomization"].clone());
    }
    Ok(spec)
}

/// Fleet notices a change, then replaces its agent, and then hears from the new one: a step each.
fn next_status(rancher: &Rancher, id: &str, fleet: &Value) -> Value {
    let mut status = if fleet.has("status") { fleet["status"].clone() } else { json!({}) };
    let before = status.clone();
    for field in HASHED {
        let hash = fleet["spec"].get(field).map(|value| hex::encode(Sha224::digest(value.to_string())));
        status.put(&format!("{field}Hash"), hash.into());
    }
    status.put("agentPrivateRepoURL", fleet.at("spec.privateRepoURL").clone());
    if status != before && fleet.has("status") {
        status["agentConfigChanged"] = true.into();
    } else if status.has("agentConfigChanged") {
        if rancher.queue.paused_for(id, "fleet agent removed") {
            status.put("agentConfigChanged", Value::Null);
            status["agent"] = json!({"lastSeen": null});
        }
    } else if !status.has("agent.lastSeen")
        && !rancher.links.get(id).is_stalled
        && rancher.queue.paused_for(id, "fleet agent seen")
    {
        status["agent"] = json!({"lastSeen": timestamp(0), "namespace": "cattle-fleet-system"});
    }
    status
}
