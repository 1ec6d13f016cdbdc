//! What the fake Rancher holds, and held.

use std::collections::{BTreeMap, BTreeSet};

use drover_model::text::json::{self, Json};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::User;

pub const TOLERATIONS: &str = "spec.clusterAgentDeploymentCustomization.appendTolerations";
/// Rancher's clock stands still.
pub const DATE: &str = "Mon, 04 May 2026 10:42:00 GMT";
pub const NOW: &str = "2026-05-04T10:42:00Z";

#[derive(Default)]
pub struct World {
    /// The management clusters, by id.
    pub clusters: BTreeMap<String, Value>,
    /// What Steve's lists give while its cache is behind.
    pub stale_list: Option<Vec<Value>>,
    /// The clusters whose new pods never start.
    pub stalled: BTreeSet<String>,
    /// The Secrets of Rancher's own cluster, by name.
    pub secrets: BTreeMap<String, Value>,
    pub install_uuid: String,
    /// Every version of every cluster.
    pub history: Vec<Version>,
}

pub struct Version {
    pub time: Instant,
    /// Nobody for an edit from outside Drover.
    pub author: Option<User>,
    pub cluster: Value,
}

pub fn id(number: usize) -> String {
    format!("c-{number:05}")
}

impl World {
    pub(super) fn with(clusters: usize) -> Self {
        let mut world = Self { install_uuid: "first".into(), ..Self::default() };
        for number in 0..clusters {
            let conditions =
                ["Ready", "Connected", "AgentDeployed"].map(|kind| json!({"type": kind, "status": "True"}));
            let cluster = json!({
                "metadata": {"name": id(number), "uid": id(number), "state": {"name": "active"}},
                "spec": {"displayName": format!("site-{number}"), "fleetWorkspaceName": "fleet-default"},
                "status": {"conditions": conditions, "driver": "imported", "agentImage": "rancher/rancher-agent:v2.15.0"},
            });
            world.store(cluster, None);
        }
        world
    }

    /// Stores a cluster, and at once does what Rancher's controllers would.
    pub fn store(&mut self, mut cluster: Value, author: Option<User>) -> Value {
        cluster["metadata"]["resourceVersion"] = self.history.len().to_string().into();
        let stored = cluster.clone();
        let spec = stored.at("spec");
        let is_forced = cluster.annotation("io.cattle.agent.force.deploy") == "true";
        if is_forced {
            cluster["metadata"]["annotations"]["io.cattle.agent.force.deploy"] = "false".into();
            cluster["metadata"]["resourceVersion"] = format!("{}+", self.history.len()).into();
        }
        json::put(&mut cluster, &["status", "appliedAgentEnvVars"], spec["agentEnvVars"].clone());
        let customization = spec["clusterAgentDeploymentCustomization"].clone();
        json::put(&mut cluster, &["status", "appliedClusterAgentDeploymentCustomization"], customization);
        self.clusters.insert(stored.text("metadata.name").into(), cluster);
        self.history.push(Version { time: Instant::now(), author, cluster: stored.clone() });
        stored
    }

    /// An edit from outside Drover, as a merge patch.
    pub fn meddle(&mut self, number: usize, patch: &Value) {
        let mut cluster = self.clusters[&id(number)].clone();
        json_patch::merge(&mut cluster, patch);
        self.store(cluster, None);
    }

    pub fn value(&self, number: usize, path: &str) -> Value {
        self.clusters[&id(number)].at(path).clone()
    }

    /// How many clusters tolerate this key.
    pub fn tolerating(&self, key: &str) -> usize {
        self.clusters.values().filter(|cluster| cluster.items(TOLERATIONS).iter().any(|own| own["key"] == key)).count()
    }

    /// How many writes Drover has made.
    pub fn writes(&self) -> usize {
        self.history.iter().filter(|version| version.author.is_some()).count()
    }
}
