//! Rancher 2.11.0 to 2.15.0 saves some edits of the cluster agent and never deploys them, unless it is forced to.

use drover_model::{
    file::Agent,
    rancher::Observed,
    setting::{AgentSetting, Setting, Values},
    version::Capability,
};
use serde_json::Value;

use super::applied;

/// Which of the three overrides the cluster agent has. Rancher compares only those that both old and new settings have.
#[derive(Clone, Copy, PartialEq)]
pub struct Overrides {
    has_tolerations: bool,
    has_affinity: bool,
    has_resources: bool,
}

/// Whether the cluster agent has saved settings that Rancher will not deploy unless it is forced to.
pub fn is_overlooked(cluster: &Observed) -> bool {
    would_overlook(cluster, cluster.expose_values())
}

/// Whether Rancher, left to itself, might never deploy `wanted` over what it last deployed.
pub fn would_overlook(cluster: &Observed, wanted: &Values) -> bool {
    let stored = &cluster.management().status.applied_cluster_agent_deployment_customization;
    let deployed = overrides_beside(stored, &applied::settings(Agent::Cluster, stored));
    overlooks_step(cluster, deployed, overrides(cluster, wanted)) && !cluster.is_deploy_forced()
}

/// The overrides that the cluster agent would have with `values`; `None` if it had no settings at all.
pub fn overrides(cluster: &Observed, values: &Values) -> Option<Overrides> {
    overrides_beside(&cluster.expose_object(cluster.primary())["spec"][Agent::Cluster.rancher_field()], values)
}

/// Whether Rancher overlooks the step from `old` overrides to `new` ones.
pub fn overlooks_step(cluster: &Observed, old: Option<Overrides>, new: Option<Overrides>) -> bool {
    let version = cluster.version();
    let has_flaw = version.has(Capability::PartialComparison) && !version.has(Capability::FullComparison);
    has_flaw && cluster.agents().contains(&Agent::Cluster) && old.zip(new).is_some_and(|(old, new)| old != new)
}

/// An empty map in the `stored` settings says nothing, and yet Rancher counts it as a setting.
fn overrides_beside(stored: &Value, values: &Values) -> Option<Overrides> {
    let value = |part| values.get(&Setting::Agent(Agent::Cluster, part));
    let has = |part| value(part).is_some_and(|value| !value.is_null());
    let is_empty_map = |part: AgentSetting| stored[part.key()].is_object() && value(part).is_none();
    let has_settings = AgentSetting::ALL.into_iter().any(has)
        || is_empty_map(AgentSetting::Resources)
        || is_empty_map(AgentSetting::Scheduling);
    has_settings.then(|| Overrides {
        has_tolerations: has(AgentSetting::Tolerations),
        has_affinity: has(AgentSetting::Affinity),
        has_resources: has(AgentSetting::Resources),
    })
}
