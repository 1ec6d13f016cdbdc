//! The stages that a new cluster passes on its way to Active.

use drover_model::rancher::{ClusterKind, Observed};
use serde::Serialize;

use super::applied;

/// One stage.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stage {
    /// What has happened once it is done.
    pub title: &'static str,
    /// Where the cluster stands.
    pub state: StageState,
    /// For the current stage: what it waits for, and what Rancher says.
    pub detail: String,
}

/// Where a cluster stands with regard to a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StageState {
    /// Past it.
    Done,
    /// Waiting at it.
    Current,
    /// Waiting at it, and Rancher reports an error.
    Failing,
    /// Not there yet.
    Later,
}

/// The cluster's stages, in order. It is Active when all are done.
pub fn stages(cluster: &Observed) -> Vec<Stage> {
    let conditions = &cluster.management().status.conditions;
    let (first, waits_for) = match cluster.kind() {
        ClusterKind::Custom | ClusterKind::NodeDriver => {
            ("Nodes have joined", "Nothing starts until etcd, control plane and worker each have a node.")
        }
        _ if needs_manifest(cluster) => ("The agent has called in", "It does once its manifest is on the cluster."),
        ClusterKind::Capi => ("The agent has called in", "Rancher Turtles puts the agent on the cluster."),
        _ => ("Rancher has installed its agent", "Rancher reaches the cluster with the cloud credential."),
    };
    let has_agent = conditions.is_true("AgentDeployed") || cluster.kind() == ClusterKind::Local;
    let steps = [
        ("Created in Rancher", !cluster.is_removing(), "It has been deleted, and Rancher is removing it."),
        (first, cluster.has_connected() || conditions.is_true("Ready"), waits_for),
        (
            "Rancher reaches the cluster's API",
            conditions.is_true("Ready") || has_agent,
            "Rancher checks every 15 seconds.",
        ),
        ("Rancher has configured the agent", has_agent, "Rancher rewrites the agent, so its pods restart once."),
        ("Active", cluster.is_connected(), "Waiting for the agent to connect."),
    ];
    let current = steps.iter().position(|(_, is_done, _)| !is_done).unwrap_or(steps.len());
    let state = cluster.primary_metadata().map(|metadata| metadata.state.clone()).unwrap_or_default();
    let refusal = conditions.failed("AgentDeployed");
    let stage = |(index, (title, _, waits_for)): (usize, (&'static str, bool, &str))| {
        if index != current {
            let state = if index < current { StageState::Done } else { StageState::Later };
            return Stage { title, state, detail: String::new() };
        }
        let detail = match refusal.map_or(&state.message, |refusal| &refusal.message).as_str() {
            "" => waits_for.into(),
            message => format!("{waits_for} Rancher says: {}", applied::refusal(message)),
        };
        let is_failing = refusal.is_some() || state.error || cluster.is_removing();
        Stage { title, state: if is_failing { StageState::Failing } else { StageState::Current }, detail }
    };
    steps.into_iter().enumerate().map(stage).collect()
}

/// Whether the cluster is Active: connected, and running the agent that Rancher configured.
pub fn is_active(cluster: &Observed) -> bool {
    stages(cluster).iter().all(|stage| stage.state == StageState::Done)
}

/// Whether someone must put the agent manifest on the cluster. Rancher cannot do so behind a private cloud endpoint.
pub fn needs_manifest(cluster: &Observed) -> bool {
    let waiting = cluster.management().status.conditions.get("Waiting");
    cluster.kind() == ClusterKind::Imported
        || waiting.is_some_and(|waiting| waiting.message.contains("waiting for cluster agent to be deployed"))
}
