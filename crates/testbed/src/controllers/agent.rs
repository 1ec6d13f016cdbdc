//! Decides when to deploy the cluster agent again, deploys it, and records what was applied.

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::downstream::Downstream;
use super::{features, impersonation, rollout, tokens};
use crate::json::Json;
use crate::manifest::{self, BUDGET, NAMESPACE, PRIORITY_CLASS, Rewrite, registry};
use crate::model::state::{condition, set_condition, set_true};
use crate::model::{CLUSTER_AGENT, WEBHOOK};
use crate::rancher::Rancher;

const FORCE: &str = "io.cattle.agent.force.deploy";
const TOKEN_HASH: &str = "io.cattle.agent.registration-token-hash";
const PULL_SECRETS_HASH: &str = "status.appliedClusterAgentImagePullSecretsHash";
const APPLIED: &str = "status.appliedClusterAgentDeploymentCustomization";

pub async fn reconcile(rancher: &Rancher, cluster: &mut Value) {
    let id = cluster.name().to_owned();
    let link = rancher.links.get(&id);
    if !link.has_tunnel() || condition(cluster, "Provisioned") != "True" {
        return;
    }
    set_true(cluster, &["SystemAccountCreated"]);
    if rancher.version.since(15) {
        cluster.put("status.appliedWebhookDeploymentCustomization", unless_empty(&cluster["spec"][WEBHOOK]));
    }
    if *cluster.at("spec.internal") == true {
        return;
    }

    // A missing pull secret stops Rancher before it touches the agent or the condition.
    let Ok(pull_secrets_hash) = registry::pull_secrets_hash(rancher, cluster) else { return };
    // The first deployment makes the `system` token, so it takes a second one to record the hash.
    let new_token_hash = token_hash(rancher, &id).filter(|hash| hash != cluster.annotation(TOKEN_HASH));
    let downstream = rancher.downstream.as_ref().filter(|_| link.is_downstream);
    let taints = downstream.map(|downstream| control_plane_taints(rancher, downstream)).unwrap_or_default();
    let rewrite = Rewrite { image: image(rancher, cluster), features: features::for_agent(rancher, cluster), taints };
    let variables = manifest::agent_variables(rancher, cluster);
    let is_due = condition(cluster, "AgentDeployed") != "True"
        || cluster.annotation(FORCE) == "true"
        || cluster.text("status.agentImage") != rewrite.image
        || *cluster.at("status.agentFeatures") != rewrite.features
        || cluster.items("status.appliedAgentEnvVars") != variables
        || link.taints != rewrite.taints
        || new_token_hash.is_some()
        || cluster.at(PULL_SECRETS_HASH).as_str() != pull_secrets_hash.as_deref()
        || customization_changed(rancher, &cluster["spec"][CLUSTER_AGENT], cluster.at(APPLIED));
    // Rancher would try a refused manifest again and again. Here the next try waits for something to change.
    let attempt = json!([
        cluster["spec"],
        cluster.annotation(FORCE),
        rewrite.image,
        rewrite.taints,
        variables,
        pull_secrets_hash
    ]);
    if !is_due || link.refused == attempt || !rancher.queue.paused_for(&id, "deploy") {
        return;
    }

    if let Err(error) = deploy(rancher, cluster, &rewrite, downstream).await {
        let message = format!("Error while applying agent YAML, it will be retried automatically: {error:#}");
        set_condition(cluster, "AgentDeployed", "False", "Error", &message);
        return rancher.links.edit(&id, |link| link.refused = attempt);
    }
    set_true(cluster, &["AgentDeployed"]);
    let customization = &cluster["spec"][CLUSTER_AGENT];
    cluster.put(APPLIED, if rancher.version.since(11) { unless_empty(customization) } else { customization.clone() });
    cluster.put("status.agentImage", rewrite.image.into());
    cluster.put("status.agentFeatures", rewrite.features);
    cluster.put("status.appliedAgentEnvVars", variables.into());
    cluster.put(PULL_SECRETS_HASH, pull_secrets_hash.into());
    if let Some(hash) = new_token_hash {
        cluster["metadata"]["annotations"][TOKEN_HASH] = hash.into();
    }
    if cluster.annotation(FORCE) == "true" {
        cluster["metadata"]["annotations"][FORCE] = "false".into();
    }
    rancher.links.edit(&id, |link| (link.taints, link.refused) = (rewrite.taints, Value::Null));
    rancher.queue.add(&id);
}

/// The hash of the `system` token, if the cluster has one and the release tracks it.
fn token_hash(rancher: &Rancher, id: &str) -> Option<String> {
    let token = tokens::find_system_token(rancher, id).filter(|_| rancher.version.tracks_token_hash())?;
    Some(hex::encode(Sha256::digest(token))[..10].to_owned())
}

/// Some releases compare each of the three overrides only if both sides have it, so adding or removing one while
/// another stays goes unnoticed.
fn customization_changed(rancher: &Rancher, wanted: &Value, applied: &Value) -> bool {
    if !rancher.version.since(11) || wanted.is_null() {
        return wanted != applied;
    }
    let differs = |field: &str| {
        let is_on_both_sides = wanted.has(field) && applied.has(field);
        let is_compared = !rancher.version.overlooks_overrides() || applied.is_null() || is_on_both_sides;
        is_compared && wanted[field] != applied[field]
    };
    let scheduling = ["schedulingCustomization.priorityClass", "schedulingCustomization.podDisruptionBudget"];
    ["appendTolerations", "overrideAffinity", "overrideResourceRequirements"].into_iter().any(differs)
        || scheduling.iter().any(|path| wanted.at(path) != applied.at(path))
}

async fn deploy(rancher: &Rancher, cluster: &Value, rewrite: &Rewrite, downstream: Option<&Downstream>) -> Result<()> {
    let token = tokens::system_token(rancher, cluster).await?;
    let mut objects = manifest::render(rancher, cluster, &token, Some(rewrite))?;
    let Some(downstream) = downstream else {
        let deployments = objects.into_iter().filter(|object| object["kind"] == "Deployment");
        deployments.for_each(|deployment| rollout::apply_simulated(rancher, cluster.name(), deployment));
        return Ok(());
    };
    if condition(cluster, "AgentDeployed").is_empty() {
        impersonation::install(&downstream.client).await?;
    }
    let (wanted, applied) = (manifest::scheduling(rancher, cluster), &cluster.at(APPLIED)["schedulingCustomization"]);
    for (field, path) in [
        ("priorityClass", format!("/apis/scheduling.k8s.io/v1/priorityclasses/{PRIORITY_CLASS}")),
        ("podDisruptionBudget", format!("/apis/policy/v1/namespaces/{NAMESPACE}/poddisruptionbudgets/{BUDGET}")),
    ] {
        if wanted[field] != applied[field] {
            downstream.client.request(Method::DELETE, &path, None).await?;
        }
    }
    if wanted.has("priorityClass") {
        let mut class = json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": PRIORITY_CLASS}});
        wanted.entries("priorityClass").for_each(|(field, value)| class[field] = value.clone());
        objects.insert(0, class);
    }
    downstream.apply(&objects).await
}

fn image(rancher: &Rancher, cluster: &Value) -> String {
    let chosen = ["spec.agentImageOverride", "spec.desiredAgentImage"].map(|field| cluster.text(field));
    let chosen = chosen.into_iter().find(|image| !matches!(*image, "" | "fixed"));
    chosen.map_or_else(|| registry::agent_image(rancher, cluster), str::to_owned)
}

/// Only nodes whose role label has the value `true` count, which leaves out kubeadm's.
fn control_plane_taints(rancher: &Rancher, downstream: &Downstream) -> Vec<Value> {
    let roles: &[_] = if rancher.version.since(12) {
        &["control-plane", "controlplane"]
    } else {
        &["control-plane", "controlplane", "master"]
    };
    let mut taints = Vec::new();
    for node in downstream.nodes.all() {
        if roles.iter().any(|role| node.at("metadata.labels")[format!("node-role.kubernetes.io/{role}")] == "true") {
            for taint in node.items("spec.taints") {
                if !taint.text("key").starts_with("node.kubernetes.io") && !taints.contains(taint) {
                    taints.push(taint.clone());
                }
            }
        }
    }
    taints
}

fn unless_empty(customization: &Value) -> Value {
    if customization.entries("").next().is_some() { customization.clone() } else { Value::Null }
}
