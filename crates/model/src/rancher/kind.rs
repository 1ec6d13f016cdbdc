//! What kind of cluster one of Rancher's objects stands for.

use serde::Serialize;

use super::{ManagementCluster, ProvisioningCluster};
use crate::file::{Cloud, Route};

/// The kind of a cluster that Rancher has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClusterKind {
    /// The cluster that Rancher itself runs on. It has no cluster agent.
    Local,
    /// An existing cluster that only runs Rancher's agent.
    Imported,
    /// An existing cloud cluster that Rancher administers.
    Registered,
    /// A Cluster API cluster that Rancher Turtles imported.
    Capi,
    /// RKE2 or K3s that Rancher installed on the user's machines.
    Custom,
    /// RKE2 or K3s on machines that Rancher made.
    NodeDriver,
    /// A cloud cluster that Rancher created.
    Hosted,
    /// RKE1, or a cluster of an old cloud driver.
    Legacy,
}

impl ClusterKind {
    /// The order of these tests matters, and `status.driver` is no help: Rancher's own RKE2 clusters say `imported`.
    pub(super) fn of(management: &ManagementCluster, provisioning: Option<&ProvisioningCluster>) -> Self {
        let ManagementCluster { metadata, spec, .. } = management;
        let rke = provisioning.and_then(|provisioning| provisioning.spec.rke_config.as_ref());
        if spec.internal {
            Self::Local
        } else if let Some((_, config)) = spec.cloud() {
            if config.imported { Self::Registered } else { Self::Hosted }
        } else if spec.rancher_kubernetes_engine_config.is_some() || spec.generic_engine_config.is_some() {
            Self::Legacy
        } else if rke.is_some_and(|rke| !rke.machine_pools.is_empty()) {
            Self::NodeDriver
        } else if rke.is_some() || metadata.annotation("provisioning.cattle.io/administrated") == Some("true") {
            Self::Custom
        } else if metadata.labels.contains_key("cluster-api.cattle.io/owned") {
            Self::Capi
        } else {
            Self::Imported
        }
    }

    /// The kind's name for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::Local => "Local",
            Self::Imported => "Imported",
            Self::Registered => "Registered",
            Self::Capi => "Cluster API",
            Self::Custom => "Custom",
            Self::NodeDriver => "Node driver",
            Self::Hosted => "Hosted",
            Self::Legacy => "Legacy",
        }
    }

    /// The route that describes such a cluster in the cluster file.
    pub fn route(self) -> Route {
        match self {
            Self::Imported => Route::Import,
            Self::Registered => Route::Register,
            Self::Capi => Route::Capi,
            Self::Custom => Route::Custom,
            Self::Local | Self::NodeDriver | Self::Hosted | Self::Legacy => Route::Existing,
        }
    }

    /// Whether Rancher installs RKE2 or K3s on the nodes, so that some settings reach every one of them.
    pub fn has_managed_nodes(self) -> bool {
        matches!(self, Self::Custom | Self::NodeDriver)
    }
}

/// What Rancher can change in the cloud once a cluster is registered. Drover itself asks for none of it.
pub fn registered_powers(cloud: Cloud) -> &'static [&'static str] {
    const UPGRADE: &str = "Upgrade Kubernetes on the control plane and the nodes";
    const POOLS: &str = "Add, resize and delete node pools";
    match cloud {
        Cloud::Eks => &[
            UPGRADE,
            "Add, resize and delete managed node groups",
            "Open or close the API endpoint's public and private access",
            "Change control plane logging and the cluster's tags",
        ],
        Cloud::Aks => &[
            UPGRADE,
            POOLS,
            "Change the addresses that may reach the API server",
            "Change the monitoring and HTTP routing add-ons, and the cluster's tags",
        ],
        Cloud::Ack => &[UPGRADE, POOLS],
        Cloud::Gke => &[
            UPGRADE,
            POOLS,
            "Change the networks that may reach the control plane",
            "Change add-ons, network policy, logging, monitoring, zones, the maintenance window and labels",
        ],
    }
}
