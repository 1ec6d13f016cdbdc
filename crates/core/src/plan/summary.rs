//! One row of the cluster list.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{
    ClusterKind, Field, Observed,
    applied::{self, AgentState, Progress, Workload},
    json::Json,
    timeline,
};
use crate::{Server, model::bookkeeping::FORCE_DEPLOY};

/// The conditions and the annotations that a summary depends on.
const CONDITIONS: [&str; 3] = ["Ready", "Connected", "AgentDeployed"];
const ANNOTATIONS: [&str; 2] = [FORCE_DEPLOY, "provisioning.cattle.io/administrated"];
/// Words for the agent settings, by the end of their names.
const TITLES: [(&str, &str); 10] = [
    ("Tolerations", "tolerations"),
    ("Affinity", "affinity"),
    ("Requirements", "resources"),
    ("Customization", "scheduling"),
    ("Count", "replicas"),
    ("Budget", "budget"),
    ("Vars", "variables"),
    ("Override", "image"),
    ("url", "registry"),
    ("Secrets", "pull secrets"),
];

/// What a list shows of a cluster. It holds no setting's value, and so no password.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// Rancher's id.
    pub id: String,
    /// The name that Rancher shows.
    pub name: String,
    /// The kind of cluster.
    pub kind: ClusterKind,
    /// Rancher's word for its state, such as `active`.
    pub state: String,
    /// What Rancher says about that state.
    pub message: String,
    /// Whether Rancher counts that state as an error.
    pub has_error: bool,
    /// Whether Rancher reaches the cluster now.
    pub is_connected: bool,
    /// Whether an agent has ever called in.
    pub has_connected: bool,
    /// Whether it has been deleted, and is not gone yet.
    pub is_removing: bool,
    /// The distribution or cloud, such as `k3s` or `eks`, once Rancher knows it.
    pub provider: String,
    /// The Kubernetes version, once Rancher knows it.
    pub kubernetes_version: String,
    /// The tag of the agent image that Rancher last deployed.
    pub agent_version: String,
    /// The labels, Rancher's own included.
    pub labels: BTreeMap<String, String>,
    /// Which agent settings it has.
    pub settings: Vec<Field>,
    /// How far each agent has come with them, by Rancher's and Fleet's accounts.
    pub agents: Vec<AgentState>,
}

impl Summary {
    /// Summarises a cluster.
    pub fn of(server: &Server, cluster: &Observed) -> Self {
        let management = cluster.management();
        let is_agent_setting = |field: &&Field| {
            field.agent().is_some() || matches!(field.section(), "agentEnvVars" | "agentImageOverride" | "registry")
        };
        Self {
            id: cluster.id().into(),
            name: cluster.name().into(),
            kind: cluster.kind(),
            state: state(cluster).into(),
            message: applied::refusal(management.text("metadata.state.message")),
            has_error: *management.at("metadata.state.error") == true,
            is_connected: cluster.is_connected() && !cluster.is_removing(),
            is_removing: cluster.is_removing(),
            has_connected: cluster.has_connected(),
            provider: management.text("status.provider").into(),
            kubernetes_version: management.text("status.version.gitVersion").into(),
            agent_version: management.text("status.agentImage").rsplit_once(':').unwrap_or_default().1.into(),
            labels: cluster.labels(),
            settings: cluster.fields().keys().filter(is_agent_setting).cloned().collect(),
            agents: applied::agents(server, cluster, None, Workload::Unseen),
        }
    }

    /// Drops the bulk of what no summary depends on from one of a cluster's objects, so that thousands can be kept.
    pub fn trim(object: &mut Value) {
        if let Value::Object(map) = object {
            map.retain(|key, _| matches!(key.as_str(), "metadata" | "spec" | "status"));
        }
        if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
            metadata.retain(|key, _| !matches!(key.as_str(), "uid" | "resourceVersion" | "creationTimestamp"));
            if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
                annotations.retain(|key, _| ANNOTATIONS.contains(&key.as_str()));
            }
        }
        if let Some(Value::Array(conditions)) = object.get_mut("status").and_then(|status| status.get_mut("conditions"))
        {
            conditions.retain(|condition| CONDITIONS.contains(&condition.text("type")));
        }
    }

    /// Its agent settings in words, such as `tolerations, Fleet affinity`; `defaults` if it has none.
    pub(crate) fn setting_titles(&self) -> String {
        let title = |field: &Field| {
            let owner = field.agent().map_or("", |agent| ["", "Fleet ", "webhook "][agent as usize]);
            let known = TITLES.iter().find(|(ending, _)| field.as_str().ends_with(ending));
            format!("{owner}{}", known.map_or(field.key(), |(_, title)| title))
        };
        let titles: Vec<String> = self.settings.iter().map(title).collect();
        if titles.is_empty() { "defaults".into() } else { titles.join(", ") }
    }

    /// The progress of the agent that is furthest behind.
    pub fn progress(&self) -> Progress {
        self.agents.iter().map(|state| state.progress).max().unwrap_or(Progress::Applied)
    }
}

/// Rancher says `active` of any object that has no condition to the contrary, and so of one that never connected.
fn state(cluster: &Observed) -> &str {
    match cluster.management().text("metadata.state.name") {
        _ if cluster.is_removing() => "removing",
        "active" if timeline::is_active(cluster) => "active",
        "active" if cluster.management().is("AgentDeployed") => "unavailable",
        "active" => "pending",
        other => other,
    }
}
