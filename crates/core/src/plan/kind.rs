//! What kind of cluster one of Rancher's objects stands for.

use serde::Serialize;
use serde_json::Value;

use super::json::Json;
use crate::model::{Cloud, Route};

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
    pub(super) fn of(management: &Value, provisioning: &Value) -> Self {
        let spec = management.at("spec");
        if spec["internal"] == true {
            Self::Local
        } else if let Some(cloud) = Cloud::ALL.into_iter().map(Cloud::config_field).find(|cloud| spec.has(cloud)) {
            if spec[cloud]["imported"] == true { Self::Registered } else { Self::Hosted }
        } else if spec.has("rancherKubernetesEngineConfig") || spec.has("genericEngineConfig") {
            Self::Legacy
        } else if !provisioning.items("spec.rkeConfig.machinePools").is_empty() {
            Self::NodeDriver
        } else if provisioning.has("spec.rkeConfig")
            || management.annotation("provisioning.cattle.io/administrated") == "true"
        {
            Self::Custom
        } else if management.at("metadata.labels").get("cluster-api.cattle.io/owned").is_some() {
            Self::Capi
        } else {
            Self::Imported
        }
    }

    /// The kind's name for people.
    pub fn title(self) -> &'static str {
        ["Local", "Imported", "Registered", "Cluster API", "Custom", "Node driver", "Hosted", "Legacy"][self as usize]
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
    pub(crate) fn has_managed_nodes(self) -> bool {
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
