//! The five kinds of cluster that Rancher knows, side by side.

use serde::Serialize;

/// What every kind gets, as opposed to administering the cluster.
pub const WORKLOADS: &str = "Every kind gets the same for running workloads: sign-in and access control, the \
    dashboard and kubectl, apps, monitoring and Fleet. The kinds differ only in who administers the cluster itself.";

/// What the kinds are compared on. [`Kind::facts`] answers these in order.
pub const ASPECTS: [&str; 5] =
    ["Nodes are made by", "Kubernetes is installed by", "Administered in", "Rancher can", "Deleting it in Rancher"];

/// A kind of cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Rancher makes the machines and installs Kubernetes.
    NodeDriver,
    /// The user makes the machines, and Rancher installs Kubernetes.
    Custom,
    /// Rancher has a cloud create the cluster.
    Hosted,
    /// An existing cluster that only runs Rancher's agent.
    Imported,
    /// An existing cloud cluster that Rancher administers.
    Registered,
}

/// One layer of a cluster, and who owns it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layer {
    /// The layer.
    pub name: &'static str,
    /// Its owner.
    pub owner: &'static str,
    /// Whether that owner is Rancher.
    pub is_ranchers: bool,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 5] = [Self::NodeDriver, Self::Custom, Self::Hosted, Self::Imported, Self::Registered];

    /// The kind's name.
    pub fn title(self) -> &'static str {
        match self {
            Self::NodeDriver => "Node driver",
            Self::Custom => "Custom",
            Self::Hosted => "Hosted",
            Self::Imported => "Imported",
            Self::Registered => "Registered hosted",
        }
    }

    /// The kind's answer to each of [`ASPECTS`].
    pub fn facts(self) -> [&'static str; 5] {
        match self {
            Self::NodeDriver => [
                "Rancher",
                "Rancher (RKE2 or K3s)",
                "Rancher",
                "Upgrade, add and remove machines, back up etcd, rotate certificates",
                "Destroys the machines",
            ],
            Self::Custom => [
                "You",
                "Rancher (RKE2 or K3s)",
                "Rancher",
                "Upgrade, back up etcd, rotate certificates",
                "Destroys the cluster; the machines stay",
            ],
            Self::Hosted => [
                "The cloud, when Rancher asks",
                "The cloud (EKS, AKS, GKE)",
                "Rancher",
                "Upgrade, change node pools",
                "Destroys the cloud cluster",
            ],
            Self::Imported => [
                "You",
                "You, or any vendor",
                "Your own tools",
                "On RKE2 and K3s, if you opt in: upgrade and, from 2.15, back up etcd and rotate encryption keys",
                "Disconnects it; the cluster stays",
            ],
            Self::Registered => [
                "The cloud, when you or Rancher ask",
                "The cloud (EKS, AKS, GKE, ACK)",
                "Rancher, and the cloud for what Rancher does not manage",
                "Upgrade, change node pools",
                "Disconnects it; the cluster stays",
            ],
        }
    }

    /// Whether deleting the cluster in Rancher destroys it.
    pub fn is_destroyed_by_deletion(self) -> bool {
        !matches!(self, Self::Imported | Self::Registered)
    }
}

impl super::Advice {
    /// Who owns each layer of the cluster under this advice, from the top down.
    pub fn layers(&self) -> [Layer; 4] {
        const RANCHER: &str = "Rancher";
        const THROUGH_CLOUD: &str = "Rancher, through the cloud";
        let [version, nodes, existence] = match self.kind {
            _ if self.route == Some(drover_model::file::Route::Capi) => ["Cluster API"; 3],
            Kind::Imported => [if self.version_management { RANCHER } else { "You" }, "You", "You"],
            Kind::Registered => [THROUGH_CLOUD, THROUGH_CLOUD, "You"],
            Kind::Hosted => [THROUGH_CLOUD; 3],
            Kind::Custom => [RANCHER, "You", RANCHER],
            Kind::NodeDriver => [RANCHER; 3],
        };
        [
            ("Workloads and access", RANCHER),
            ("Kubernetes upgrades", version),
            ("Nodes", nodes),
            ("Deleting the cluster", existence),
        ]
        .map(|(name, owner)| Layer { name, owner, is_ranchers: owner.starts_with(RANCHER) })
    }
}
