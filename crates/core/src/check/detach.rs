//! Leaving Rancher: whether deleting a cluster there disconnects or destroys it, and the clean-up afterwards.

use drover_model::{
    file::identity,
    rancher::{ClusterKind, Observed, ProvisioningCluster},
};
use serde::Serialize;

use super::{Snapshot, machine::Machine};
use crate::render::CLEANUP_JOB_EFFECT;

/// The drivers of clusters that Rancher only connects to.
const IMPORT_DRIVERS: [&str; 6] = ["", "imported", "k3s", "k3os", "rke2", "rancherd"];

/// What deleting a cluster in Rancher does to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// The cluster and its workloads stay.
    Disconnects,
    /// The cluster, or its machines, go too.
    Destroys,
    /// What can be seen does not tell.
    Unknown,
}

/// One step of the clean-up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Step {
    /// What it does, and why it comes here.
    pub what: &'static str,
    /// The command. `CONTEXT` stands for the cluster's own kubeconfig context.
    pub command: &'static str,
}

const JOB_HAS_NO_NODE: &str = "The clean-up Job tolerates no taint, and no node of this cluster would take it. It will wait, \
    and delete whichever agent is there once a node does. Delete it with the first clean-up step.";
const NO_JOB: &str = "Rancher has no tunnel to the cluster, so it leaves everything there behind. It keeps trying for about \
    two minutes, and starts its clean-up Job if the agent comes back in that time.";

/// Deletes Rancher's clean-up Job with its rights.
pub(super) const DELETE_JOB: Step = Step {
    what: "Delete Rancher's clean-up Job and its rights. A Job that has not run yet would delete the agent of a later import.",
    command: "kubectl --context CONTEXT -n default get jobs,clusterrolebindings,clusterroles,serviceaccounts -o name | grep /cattle-cleanup- | xargs -r kubectl --context CONTEXT -n default delete --ignore-not-found",
};

/// Deletes the configurations of Rancher's webhook.
pub(super) const DELETE_WEBHOOKS: Step = Step {
    what: "Remove the webhook's configurations. With its Service gone, they block changes to namespaces and Secrets.",
    command: "kubectl --context CONTEXT delete validatingwebhookconfiguration,mutatingwebhookconfiguration rancher.cattle.io --ignore-not-found",
};

/// The clean-up, in order. Each step is harmless where Rancher's own Job has done it.
pub const CLEAN_UP: [Step; 9] = [
    DELETE_JOB,
    Step {
        what: "Check that the cluster does not host a Rancher. If this finds a Service, stop here.",
        command: "kubectl --context CONTEXT -n cattle-system get service rancher --ignore-not-found",
    },
    Step {
        what: "Stop the agent and the webhook, which would put back what the next step removes.",
        command: "kubectl --context CONTEXT -n cattle-system delete deployment cattle-cluster-agent rancher-webhook --ignore-not-found",
    },
    DELETE_WEBHOOKS,
    Step {
        what: "Take away Rancher's rights.",
        command: "kubectl --context CONTEXT delete clusterrolebinding cattle-admin-binding proxy-role-binding-kubernetes-master rancher-webhook cattle-unauthenticated --ignore-not-found",
    },
    Step {
        what: "Take away the rights with which Rancher acts as its users.",
        command: "kubectl --context CONTEXT get clusterrolebindings,clusterroles -o name | grep /cattle-impersonation- | xargs -r kubectl --context CONTEXT delete --ignore-not-found",
    },
    Step {
        what: "Take away the rights that Rancher gave the cluster's members. They would work again after a new import.",
        command: "kubectl --context CONTEXT delete clusterrolebindings,rolebindings --all-namespaces -l authz.cluster.cattle.io/rtb-owner-updated",
    },
    Step {
        what: "Take Rancher's finalizer and its projects off every namespace. The finalizer would keep a namespace from being deleted.",
        command: r#"kubectl --context CONTEXT get namespaces -o name | xargs kubectl --context CONTEXT patch -p '{"metadata":{"$deleteFromPrimitiveList/finalizers":["controller.cattle.io/namespace-auth"],"labels":{"field.cattle.io/projectId":null},"annotations":{"field.cattle.io/projectId":null,"cattle.io/status":null,"lifecycle.cattle.io/create.namespace-auth":null}}}'"#,
    },
    Step {
        what: "Delete Rancher's namespaces, with all that they hold. If one stays, `drover check` names what holds it.",
        command: "kubectl --context CONTEXT delete namespace cattle-fleet-system cattle-impersonation-system cattle-system --ignore-not-found --wait=false",
    },
];

/// The namespace and name of the cluster's provisioning object, if they are known. Rancher deletes any Cluster API
/// cluster that has the same.
pub fn provisioning_name(cluster: &Observed) -> Option<(&str, &str)> {
    if let Some(ProvisioningCluster { metadata, .. }) = cluster.provisioning() {
        return Some((&metadata.namespace, &metadata.name));
    }
    match cluster.management().spec.fleet_workspace_name.as_str() {
        _ if !identity::is_management_id(cluster.id()) => None,
        "" => Some(("default", cluster.id())),
        workspace => Some((workspace, cluster.id())),
    }
}

/// What deletion does, and why. `has_namesake` says whether there is a Cluster API cluster at [`provisioning_name`], if the
/// user may know.
pub fn effect(cluster: &Observed, has_namesake: Option<bool>) -> (Effect, &'static str) {
    let driver = cluster.management().status.driver.as_str();
    match (cluster.kind(), has_namesake) {
        (ClusterKind::Local, _) => (Effect::Destroys, "Rancher itself runs on this cluster."),
        (ClusterKind::Hosted, _) => (Effect::Destroys, "Rancher created it in the cloud, and would delete it there."),
        (ClusterKind::Legacy, _) => (Effect::Destroys, "Rancher created it, and would take it down."),
        (ClusterKind::NodeDriver, _) => (Effect::Destroys, "Rancher created its machines, and would delete them."),
        (ClusterKind::Custom, _) => {
            (Effect::Destroys, "Rancher administers its nodes, and would drop all that it needs to run them.")
        }
        (_, Some(true)) => (
            Effect::Destroys,
            "A Cluster API cluster has the same namespace and name as its provisioning object, and Rancher would \
             delete that cluster with its machines.",
        ),
        // Nobody gives a Cluster API cluster the name of an id, but the other provisioning objects have chosen names.
        (_, None) if !identity::is_management_id(cluster.id()) => (
            Effect::Unknown,
            "Rancher would also delete any Cluster API cluster of the same namespace and name, and you may not see \
             whether there is one. Ask an administrator to detach it.",
        ),
        (ClusterKind::Registered, _) => (Effect::Disconnects, "It was registered, so it stays in the cloud."),
        _ if !IMPORT_DRIVERS.contains(&driver) => (Effect::Unknown, "Drover does not know this cluster's driver."),
        (ClusterKind::Capi, _) => {
            (Effect::Disconnects, "The Cluster API cluster stays, and Turtles marks it so as not to import it again.")
        }
        (ClusterKind::Imported, _) => (Effect::Disconnects, "It was imported, so it keeps running."),
    }
}

/// What Rancher itself removes from the cluster.
pub fn own_clean_up(cluster: &Observed) -> &'static str {
    if cluster.has_tunnel() {
        CLEANUP_JOB_EFFECT
    } else if cluster.has_connected() {
        NO_JOB
    } else {
        "The cluster has never connected, so Rancher removes nothing from it."
    }
}

/// The warning that Rancher's clean-up Job will find no node among those of `snapshot`, if that is so.
pub fn job_warning(snapshot: &Snapshot) -> Option<&'static str> {
    let takes_job = |machine: &Machine| {
        let is_tainted = machine.taints.items().iter().any(|taint| taint.string("effect") != "PreferNoSchedule");
        !is_tainted && !machine.is_cordoned && !machine.is_windows
    };
    (snapshot.node_count() > 0 && !snapshot.machines().any(takes_job)).then_some(JOB_HAS_NO_NODE)
}
