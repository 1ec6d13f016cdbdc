//! One row of the cluster list.

use std::collections::BTreeMap;

use drover_model::{
    file::{Agent, bookkeeping::FORCE_DEPLOY},
    rancher::{ClusterKind, ManagementCluster, Observed},
    server::Server,
    setting::{AgentSetting, Setting},
    text::json::Json,
};
use serde_json::Value;

use super::{
    applied::{self, AgentState, Progress, Workloads},
    timeline,
};

/// The conditions and the annotations that a summary depends on.
const CONDITIONS: [&str; 3] = ["Ready", "Connected", "AgentDeployed"];
const ANNOTATIONS: [&str; 2] = [FORCE_DEPLOY, "provisioning.cattle.io/administrated"];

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
    pub settings: Vec<Setting>,
    /// How far each agent has come with them, by Rancher's and Fleet's accounts.
    pub agents: Vec<AgentState>,
}

impl Summary {
    /// Summarises a cluster.
    pub fn of(server: &Server, cluster: &Observed) -> Self {
        let ManagementCluster { metadata, status, .. } = cluster.management();
        Self {
            id: cluster.id().into(),
            name: cluster.name().into(),
            kind: cluster.kind(),
            state: state(cluster).into(),
            message: applied::refusal(&metadata.state.message),
            has_error: metadata.state.error,
            is_connected: cluster.is_connected() && !cluster.is_removing(),
            is_removing: cluster.is_removing(),
            has_connected: cluster.has_connected(),
            provider: status.provider.clone(),
            kubernetes_version: status.version.as_ref().map(|version| version.git_version.clone()).unwrap_or_default(),
            agent_version: status.agent_image.rsplit_once(':').unwrap_or_default().1.into(),
            labels: cluster.labels().clone(),
            settings: cluster.expose_values().keys().filter(|setting| title(setting).is_some()).cloned().collect(),
            agents: applied::agents(server, cluster, None, Workloads::default()),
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
        let titles: Vec<String> = self.settings.iter().filter_map(title).collect();
        if titles.is_empty() { "defaults".into() } else { titles.join(", ") }
    }

    /// The progress of the agent that is furthest behind.
    pub fn progress(&self) -> Progress {
        // A list does not look at the webhook, which matters only where it has settings.
        let has_webhook_settings = self.settings.iter().any(|setting| setting.agent() == Some(Agent::Webhook));
        let counts = |state: &&AgentState| {
            state.agent != Agent::Webhook || state.progress != Progress::Unknown || has_webhook_settings
        };
        self.agents.iter().filter(counts).map(|state| state.progress).max().unwrap_or(Progress::Applied)
    }
}

/// A setting in a word or two, if it shapes an agent.
fn title(setting: &Setting) -> Option<String> {
    let (agent, part) = match setting {
        Setting::Description | Setting::Label(_) | Setting::Annotation(_) | Setting::OptIn(_) => return None,
        Setting::Variables => return Some("variables".into()),
        Setting::ImageOverride => return Some("image".into()),
        Setting::RegistryUrl => return Some("registry".into()),
        Setting::PullSecrets => return Some("pull secrets".into()),
        Setting::Agent(agent, part) => (agent, part),
    };
    let owner = match agent {
        Agent::Cluster => "",
        Agent::Fleet => "Fleet ",
        Agent::Webhook => "webhook ",
    };
    let word = match part {
        AgentSetting::Tolerations => "tolerations",
        AgentSetting::Affinity => "affinity",
        AgentSetting::Resources => "resources",
        AgentSetting::Scheduling => "scheduling",
        AgentSetting::ReplicaCount => "replicas",
        AgentSetting::DisruptionBudget => "budget",
    };
    Some(format!("{owner}{word}"))
}

/// Rancher says `active` of any object that has no condition to the contrary, and so of one that never connected.
fn state(cluster: &Observed) -> &str {
    let ManagementCluster { metadata, status, .. } = cluster.management();
    match metadata.state.name.as_str() {
        _ if cluster.is_removing() => "removing",
        "active" if timeline::is_active(cluster) => "active",
        "active" if status.conditions.is_true("AgentDeployed") => "unavailable",
        "active" => "pending",
        other => other,
    }
}
