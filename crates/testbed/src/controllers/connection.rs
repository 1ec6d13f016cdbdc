//! Walks a management cluster from Pending to Active, and to Unavailable when its agent goes.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde_json::{Value, json};

use super::{restart, rollout, twin};
use crate::json::Json;
use crate::model::cloud::Cloud;
use crate::model::state::{condition, set_condition, set_true};
use crate::model::{ADMINISTRATED, VERSION_MANAGEMENT, newest_release};
use crate::rancher::Rancher;

/// How long a new record has no telling condition, and so reads `active`.
const NEW_STEPS: u32 = 2;
/// How long after `Ready` the cluster's version is recorded.
const VERSION_STEPS: u32 = 2;

pub fn reconcile(rancher: &Rancher, cluster: &mut Value) {
    let id = cluster.name().to_owned();
    if condition(cluster, "Connected").is_empty() {
        let is_held = rancher.holds_new_clusters.load(Ordering::Relaxed);
        if is_held || !rancher.queue.paused_for_steps(&id, "new", NEW_STEPS) {
            return;
        }
        begin(rancher, cluster);
    }
    register(rancher, cluster);
    rollout::advance_simulated(rancher, &id);
    restart::reconcile(rancher, &id);

    let link = rancher.links.get(&id);
    if link.has_tunnel() && condition(cluster, "Provisioned") != "True" {
        if cluster.text("status.driver").is_empty() {
            cluster.put("status.driver", "imported".into());
        }
        cluster.put("status.apiEndpoint", "https://10.43.0.1:443".into());
        cluster.put("status.serviceAccountTokenSecret", format!("cluster-serviceaccounttoken-{id}").into());
        set_true(cluster, &["Pending", "Provisioned"]);
    }
    let is_connected = link.is_connected() || *cluster.at("spec.internal") == true;
    let is_noticed = || condition(cluster, "Connected") == "True" || rancher.queue.paused_for(&id, "connected");
    if is_connected && is_noticed() {
        set_true(cluster, &["Connected"]);
        describe(rancher, cluster);
        become_ready(rancher, cluster);
    } else {
        set_condition(cluster, "Connected", "False", "", "");
        if condition(cluster, "Provisioned") == "True" {
            set_condition(cluster, "Ready", "False", "Disconnected", "Cluster agent is not connected");
        }
    }
}

pub fn set_new_clusters_held(rancher: &Rancher, held: bool) {
    rancher.holds_new_clusters.store(held, Ordering::Relaxed);
    rancher.queue.add_all();
}

/// Whether this is a cluster that Rancher is to build, and that has had no node yet. Rancher 2.15 gives such a record
/// no condition that says so.
pub fn silently_awaits_nodes(rancher: &Rancher, cluster: &Value) -> bool {
    let is_made_by_rancher = cluster.annotation(ADMINISTRATED) == "true";
    rancher.version.since(15) && is_made_by_rancher && condition(cluster, "Provisioned") != "True"
}

/// The version of Kubernetes that the cluster's API reports.
pub fn kubernetes_version(rancher: &Rancher, cluster: &Value) -> String {
    let version = match nodes(rancher, cluster) {
        Some(nodes) => nodes.first().map_or("", |node| node.text("status.nodeInfo.kubeletVersion")).to_owned(),
        None => simulated_version(rancher, cluster),
    };
    if version.is_empty() { format!("v1.{}.6", rancher.version.kubernetes_minor() - 1) } else { version }
}

/// The cluster's nodes, if it is the downstream cluster.
fn nodes(rancher: &Rancher, cluster: &Value) -> Option<Vec<Arc<Value>>> {
    let downstream = rancher.downstream.as_ref().filter(|_| rancher.links.get(cluster.name()).is_downstream)?;
    Some(downstream.nodes.all())
}

/// `Ready` follows `Connected` by a step, and the version comes later still.
fn become_ready(rancher: &Rancher, cluster: &mut Value) {
    let id = cluster.name().to_owned();
    if condition(cluster, "Ready") != "True" && !rancher.queue.paused_for(&id, "ready") {
        return;
    }
    set_true(cluster, &["Waiting", "Ready"]);
    if rancher.feature("provisioningprebootstrap") {
        set_true(cluster, &["PreBootstrapped"]);
    }
    match cluster.annotation("testbed/updating").to_owned().as_str() {
        "" => set_true(cluster, &["Updated"]),
        message => set_condition(cluster, "Updated", "Unknown", "Waiting", message),
    }
    if cluster.has("status.version") || rancher.queue.paused_for_steps(&id, "version", VERSION_STEPS) {
        cluster.put("status.version", json!({"gitVersion": kubernetes_version(rancher, cluster)}));
    }
}

fn begin(rancher: &Rancher, cluster: &mut Value) {
    cluster.put("status.driver", "".into());
    set_condition(cluster, "Connected", "False", "", "");
    if silently_awaits_nodes(rancher, cluster) {
        let version = simulated_version(rancher, cluster);
        return cluster.put("status.provider", distribution(&version).into());
    }
    // Up to 2.14, Norman takes any `…Config` field to mean that the cluster is not waiting for an import command.
    let has_config = cluster.entries("spec").any(|(field, _)| field.ends_with("Config"));
    let is_from_norman = cluster.at("metadata.labels")["cattle.io/creator"] == "norman";
    let is_made_by_rancher = cluster.annotation(ADMINISTRATED) == "true";
    let is_pending = !(is_made_by_rancher || has_config && is_from_norman && !rancher.version.since(15));
    set_condition(cluster, "Pending", if is_pending { "Unknown" } else { "True" }, "", "");
    let nodes = "waiting for at least one control plane, etcd, and worker node to be registered";
    set_condition(cluster, "Provisioned", "Unknown", "", if is_made_by_rancher { nodes } else { "" });
    set_condition(cluster, "Waiting", "Unknown", "", "Waiting for API to be available");
}

/// Plays the cloud operators, which install the agent themselves.
fn register(rancher: &Rancher, cluster: &mut Value) {
    let Some(cloud) = Cloud::of(&cluster["spec"]) else { return };
    let id = cluster.name().to_owned();
    cluster.put("status.driver", cloud.name.to_uppercase().into());
    let config = &mut cluster["spec"][cloud.config_field()];
    for field in cloud.unmanaged {
        config[field] = config[field].take();
    }
    let mut upstream = config.clone();
    if upstream["imported"] == true && !cloud.has_cluster(&upstream) {
        let message = format!("cluster [{}] was not found", upstream.text(cloud.name_field));
        return set_condition(cluster, "Provisioned", "False", "Error", &message);
    }
    let has_agent = rancher.links.get(&id).simulated.is_some();
    if has_agent || rancher.queue.paused_for(&id, "cloud") {
        upstream["kubernetesVersion"] = format!("1.{}", rancher.version.kubernetes_minor() - 1).into();
        cluster.put(&format!("status.{}Status.upstreamSpec", cloud.name), upstream);
        rancher.links.edit(&id, |link| link.simulated = link.simulated.or(Some(true)));
    }
}

/// Records what Rancher learns from the cluster's API.
fn describe(rancher: &Rancher, cluster: &mut Value) {
    let version = kubernetes_version(rancher, cluster);
    let node_count = nodes(rancher, cluster).map_or(3, |nodes| nodes.len());
    let distribution = distribution(&version);
    let provider = Cloud::of(&cluster["spec"]).map(|cloud| cloud.name).or(distribution);
    cluster.put("status.nodeCount", node_count.into());
    if let Some(provider) = provider {
        cluster.put("status.provider", provider.into());
        cluster["metadata"]["labels"]["provider.cattle.io"] = provider.into();
    }
    if let Some(distribution) = distribution.filter(|_| cluster.annotation(ADMINISTRATED) != "true") {
        cluster.put("status.driver", distribution.into());
        let field = format!("spec.{distribution}Config.kubernetesVersion");
        if !cluster.has(&field) {
            cluster.put(&field, version.into());
        }
        if rancher.version.since(11) && cluster.annotation(VERSION_MANAGEMENT).is_empty() {
            cluster["metadata"]["annotations"][VERSION_MANAGEMENT] = "system-default".into();
        }
    }
}

fn distribution(version: &str) -> Option<&'static str> {
    ["rke2", "k3s"].into_iter().find(|name| version.contains(&format!("+{name}")))
}

/// The version that a simulated cluster's provisioning object or provider label implies, if any.
fn simulated_version(rancher: &Rancher, cluster: &Value) -> String {
    let twin = twin::of(rancher, cluster.name()).filter(|twin| twin.has("spec.rkeConfig"));
    match (twin, cluster.at("metadata.labels")["provider.cattle.io"].text("")) {
        (Some(twin), _) => twin.text("spec.kubernetesVersion").to_owned(),
        (None, distribution @ ("rke2" | "k3s")) => newest_release(rancher.version, distribution),
        _ => String::new(),
    }
}
