//! One row of the cluster list.

use std::collections::BTreeMap;

use super::{
    ClusterKind, Field, Observed,
    applied::{self, AgentState, Progress, Workload},
    json::Json,
};
use crate::{Server, redact};

/// What a list shows of a cluster. It holds no setting's value, and so no password.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// Rancher's id.
    pub id: String,
    /// The name that Rancher shows.
    pub name: String,
    /// The kind of cluster.
    pub kind: ClusterKind,
    /// The state that Rancher's dashboard shows, such as `active`.
    pub state: String,
    /// What Rancher says about that state.
    pub message: String,
    /// Whether Rancher reaches the cluster now.
    pub is_connected: bool,
    /// Whether an agent has ever called in.
    pub has_connected: bool,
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
        let is_agent_setting =
            |field: &&Field| field.agent().is_some() || matches!(field.section(), "agentEnvVars" | "registry");
        Self {
            id: cluster.id().into(),
            name: cluster.name().into(),
            kind: cluster.kind(),
            state: management.text("metadata.state.name").into(),
            message: redact::message(management.text("metadata.state.message")),
            is_connected: cluster.is_connected(),
            has_connected: cluster.has_connected(),
            provider: management.text("status.provider").into(),
            kubernetes_version: management.text("status.version.gitVersion").into(),
            agent_version: management.text("status.agentImage").rsplit_once(':').unwrap_or_default().1.into(),
            labels: cluster.labels(),
            settings: cluster.fields().keys().filter(is_agent_setting).cloned().collect(),
            agents: applied::agents(server, cluster, None, Workload::Unseen),
        }
    }

    /// The progress of the agent that is furthest behind.
    pub fn progress(&self) -> Progress {
        self.agents.iter().map(|state| state.progress).max().unwrap_or(Progress::Applied)
    }
}
