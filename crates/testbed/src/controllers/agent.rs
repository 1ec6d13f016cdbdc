//! Decides when to deploy the cluster agent again, deploys it, and records what was applied.

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};

use super::downstream::Downstream;
use super::{rollout, tokens};
use crate::json::Json;
use crate::manifest::{self, BUDGET, NAMESPACE, PRIORITY_CLASS, Rewrite, registry};
use crate::model::state::{condition, set_condition, set_true};
use crate::model::{CLUSTER_AGENT, VERSION_MANAGEMENT, WEBHOOK};
use crate::rancher::Rancher;

const FORCE: &str = "io.cattle.agent.force.deploy";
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

    let downstream = rancher.downstream.as_ref().filter(|_| link.is_downstream);
    let taints = downstream.map(|downstream| control_plane_taints(rancher, downstream)).unwrap_or_default();
    let rewrite = Rewrite { image: image(rancher, cluster), features: features(rancher, cluster), taints };
    let variables = manifest::agent_variables(rancher, cluster);
    let is_due = condition(cluster, "AgentDeployed") != "True"
        || cluster.annotation(FORCE) == "true"
        || cluster.text("status.agentImage") != rewrite.image
        || *cluster.at("status.agentFeatures") != rewrite.features
        || cluster.items("status.appliedAgentEnvVars") != variables
        || link.taints != rewrite.taints
        || customization_changed(rancher, &cluster["spec"][CLUSTER_AGENT], cluster.at(APPLIED));
    // Rancher would try a refused manifest again and again. Here the next try waits for something to change.
    let attempt = json!([cluster["spec"], cluster.annotation(FORCE), rewrite.image, rewrite.taints, variables]);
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
    if cluster.annotation(FORCE) == "true" {
        cluster["metadata"]["annotations"][FORCE] = "false".into();
    }
    rancher.links.edit(&id, |link| (link.taints, link.refused) = (rewrite.taints, Value::Null));
    rancher.queue.add(&id);
}

/// From 2.11, each of the three overrides is compared only if both sides have it, so adding or removing one while
/// another stays goes unnoticed.
fn customization_changed(rancher: &Rancher, wanted: &Value, applied: &Value) -> bool {
    if !rancher.version.since(11) || wanted.is_null() {
        return wanted != applied;
    }
    let differs =
        |field: &str| wanted.has(field) && (applied.is_null() || applied.has(field) && wanted[field] != applied[field]);
    let scheduling = ["schedulingCustomization.priorityClass", "schedulingCustomization.podDisruptionBudget"];
    ["appendTolerations", "overrideAffinity", "overrideResourceRequirements"].into_iter().any(differs)
        || scheduling.iter().any(|path| wanted.at(path) != applied.at(path))
}

async fn deploy(rancher: &Rancher, cluster: &Value, rewrite: &Rewrite, downstream: Option<&Downstream>) -> Result<()> {
    let Some(downstream) = downstream else {
        // No agent reads a simulated cluster's token, so it is spared the `system` one.
        let objects = manifest::render(rancher, cluster, "simulated", Some(rewrite))?;
        let deployments = objects.into_iter().filter(|object| object["kind"] == "Deployment");
        deployments.for_each(|deployment| rollout::apply_simulated(rancher, cluster.name(), deployment));
        return Ok(());
    };
    let token = tokens::system_token(rancher, cluster).await?;
    let mut objects = manifest::render(rancher, cluster, &token, Some(rewrite))?;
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

fn features(rancher: &Rancher, cluster: &Value) -> Value {
    let is_managed = match cluster.annotation(VERSION_MANAGEMENT) {
        "" | "system-default" => rancher.setting("imported-cluster-version-management") != "false",
        choice => choice == "true",
    };
    let upgrades = match cluster.text("status.driver") {
        "rke2" | "k3s" => is_managed,
        _ => matches!(cluster.text("status.provider"), "rke2" | "k3s"),
    };
    let mut features = json!({
        "fleet": false,
        "managed-system-upgrade-controller": upgrades,
        "multi-cluster-management": false,
        "multi-cluster-management-agent": true,
        "provisioningprebootstrap": false,
        "provisioningv2": false,
        "rke2": false,
        "ui-sql-cache": rancher.feature("ui-sql-cache"),
    });
    for (exists, name) in [(!rancher.version.since(14), "embedded-cluster-api"), (rancher.version.since(13), "turtles")]
    {
        features.put(name, exists.then_some(false).into());
    }
    features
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
