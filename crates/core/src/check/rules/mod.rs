//! The rules, by what they look at.

pub mod agent;
pub mod cloud;
pub mod cluster;
pub mod messages;
pub mod nodes;
pub mod rancher;
pub mod signs;

/// Makes Rancher deploy its agent again, through the tunnel.
const FORCE: &str = "kubectl --context LOCAL annotate --overwrite clusters.management.cattle.io CLUSTER_ID io.cattle.agent.force.deploy=true";
/// Replaces an agent that cannot reach Rancher, and then has Rancher finish it.
const REPAIR: &str = "drover connect CLUSTER_NAME --print | kubectl --context CONTEXT apply -f -\n\
    kubectl --context LOCAL annotate --overwrite clusters.management.cattle.io CLUSTER_ID io.cattle.agent.force.deploy=true";
const REPAIR_NEXT: &str = "Apply Rancher's current manifest this once, then have Rancher deploy its agent again.";
