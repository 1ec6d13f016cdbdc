//! Who puts the Fleet agent on a cluster: Rancher, or the Cluster API add-on provider for Fleet (CAAPF).

use drover_model::{
    rancher::{Object, Observed},
    text::json::Json,
};
use serde_json::Value;

/// The annotation that keeps Rancher from giving a new cluster a Fleet workspace.
pub const EXTERNALLY_MANAGED: &str = "provisioning.cattle.io/externally-managed";
/// The label that ties Rancher's own Fleet cluster to its id.
pub const RANCHERS_LABEL: &str = "management.cattle.io/cluster-name";

/// Who really deploys a cluster's Fleet agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// Rancher, with the cluster's Fleet agent settings.
    Rancher,
    /// The add-on provider.
    Caapf,
    /// Both have a Fleet cluster for it, and each overwrites the other's agent.
    Both,
    /// Rancher was told not to, and the add-on provider does not.
    Nobody,
}

impl Owner {
    pub(super) fn of(rancher_abstains: bool, has_caapf: bool) -> Self {
        match (rancher_abstains, has_caapf) {
            (false, false) => Self::Rancher,
            (false, true) => Self::Both,
            (true, true) => Self::Caapf,
            (true, false) => Self::Nobody,
        }
    }

    /// The owner's name in JSON.
    pub fn key(self) -> &'static str {
        match self {
            Self::Rancher => "rancher",
            Self::Caapf => "caapf",
            Self::Both => "both",
            Self::Nobody => "nobody",
        }
    }

    /// The owner's name for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::Rancher => "Rancher",
            Self::Caapf => "CAAPF",
            Self::Both => "Both",
            Self::Nobody => "Nobody",
        }
    }

    /// What is wrong, unless there is exactly one owner.
    pub fn problem(self) -> Option<&'static str> {
        match self {
            Self::Both => Some("has two Fleet clusters, Rancher's and CAAPF's, which overwrite each other's agent"),
            Self::Nobody => Some("has no Fleet cluster, so Fleet deploys nothing there"),
            Self::Rancher | Self::Caapf => None,
        }
    }
}

/// The owner for a management cluster, given the `fleet.cattle.io` clusters of every namespace.
pub fn owner(management: &Value, fleet_clusters: &[Value]) -> Owner {
    Owner::of(is_left_to_others(management), caapf_cluster(management, fleet_clusters).is_some())
}

/// Whether Rancher deploys no Fleet agent. The annotation only stops an empty workspace from being filled in, so it
/// means nothing on a cluster that has one.
pub(crate) fn is_left_to_others(management: &Value) -> bool {
    let annotation = management.annotation(EXTERNALLY_MANAGED);
    management.text("spec.fleetWorkspaceName").is_empty()
        && !(annotation.is_empty() || annotation.eq_ignore_ascii_case("false"))
}

/// What to tell someone who edits the Fleet agent's settings, if they would do nothing.
pub fn settings_notice(cluster: &Observed) -> Option<&'static str> {
    is_left_to_others(cluster.expose_object(Object::Management)).then_some(
        "Fleet agent settings have no effect on this cluster: it has no Fleet workspace, so Rancher deploys no Fleet \
         agent. Where CAAPF deploys one, its settings are in the FleetAddonConfig `fleet-addon-config`.",
    )
}

/// The namespace and name of the Cluster API cluster that Turtles made a management cluster for.
pub fn source(management: &Value) -> (&str, &str) {
    let label = |key| super::found::label(management, key);
    (label(super::OWNER_NAMESPACE_LABEL), label(super::OWNER_LABEL))
}

/// CAAPF's Fleet cluster, which has the Cluster API cluster's namespace and name.
pub(super) fn caapf_cluster<'a>(management: &Value, fleet_clusters: &'a [Value]) -> Option<&'a Value> {
    fleet_clusters.iter().find(|fleet| {
        super::found::place(fleet) == source(management) && super::found::label(fleet, RANCHERS_LABEL).is_empty()
    })
}
