//! What Rancher does to an imported RKE2 or K3s cluster unless it is told not to. With Drover, the user opts in.

use crate::version::Capability;

/// One such behaviour. Each is a field of the cluster file, and an annotation in Rancher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OptIn {
    /// Rancher may upgrade Kubernetes.
    VersionManagement,
    /// Rancher puts its system agent on every node, for etcd snapshots and encryption key rotation.
    Day2Operations,
}

impl OptIn {
    /// All of them.
    pub const ALL: [Self; 2] = [Self::VersionManagement, Self::Day2Operations];

    /// The one that has this field in the cluster file.
    pub fn with_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|opt_in| opt_in.key() == key)
    }

    /// Its field in the cluster file.
    pub const fn key(self) -> &'static str {
        match self {
            Self::VersionManagement => "versionManagement",
            Self::Day2Operations => "day2Operations",
        }
    }

    /// Its annotation on the management cluster. Any value but `true` or `false` leaves the choice to Rancher.
    pub fn annotation(self) -> &'static str {
        match self {
            Self::VersionManagement => "rancher.io/imported-cluster-version-management",
            Self::Day2Operations => "rancher.io/operations-enabled",
        }
    }

    /// What a release needs to read that annotation.
    pub fn capability(self) -> Capability {
        match self {
            Self::VersionManagement => Capability::VersionManagement,
            Self::Day2Operations => Capability::Day2Operations,
        }
    }
}
