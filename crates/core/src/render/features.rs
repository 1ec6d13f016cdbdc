//! `CATTLE_FEATURES`, without which an agent opens only one of its two tunnels.
//!
//! Rancher's import manifest lacks it, and Rancher adds it when it rewrites the agent. So applying that manifest again
//! disconnects the cluster. Drover's manifests carry it from the start.

use drover_model::{
    file::{Cluster, EnvVar, proxy},
    server::Server,
    version::Capability,
};

/// The variable's name.
pub(crate) const NAME: &str = "CATTLE_FEATURES";
/// The feature that has the agent install the upgrade controller of RKE2 and K3s.
pub(crate) const UPGRADE_CONTROLLER: &str = "managed-system-upgrade-controller";

/// The variable as `GetDesiredFeatures` in Rancher's `pkg/systemtemplate` gives it, unless the user sets their own.
pub(crate) fn variable(server: &Server, cluster: &Cluster) -> Option<EnvVar> {
    if cluster.env_vars().iter().any(|variable| variable.name == NAME) {
        return None;
    }
    let has = |capability| server.version.has(capability);
    let is_upgraded = cluster.version_management == Some(true) && server.features.has_upgrade_controller();
    let has_sql_cache = server.features.has_sql_cache(&server.version);
    let features = [
        ("embedded-cluster-api", (!has(Capability::WithoutEmbeddedClusterApi)).then_some(false)),
        ("fleet", Some(false)),
        (UPGRADE_CONTROLLER, Some(is_upgraded)),
        ("multi-cluster-management", Some(false)),
        ("multi-cluster-management-agent", Some(true)),
        // Rancher sets this only during a first connection, and an agent that has it stays disconnected.
        ("provisioningprebootstrap", Some(false)),
        ("provisioningv2", Some(false)),
        ("rke2", Some(false)),
        ("turtles", has(Capability::TurtlesFeature).then_some(false)),
        ("ui-sql-cache", (!has(Capability::SqlCacheAlways)).then_some(has_sql_cache)),
    ];
    let pairs: Vec<String> =
        features.iter().filter_map(|(name, is_on)| Some(format!("{name}={}", (*is_on)?))).collect();
    Some(proxy::variable(NAME, pairs.join(",")))
}
