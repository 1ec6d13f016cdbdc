//! What a component's pod asks of a node: Rancher's defaults for its version, and the user's settings on top.

use std::collections::HashMap;

use drover_model::{
    file::{Agent, Route},
    rancher::ClusterKind,
    server::effective,
    tree::{Node, Path},
    version::Capability,
};

use super::{Component, filter::spell};
use crate::check::{Case, objects::Amounts};

pub struct PodRequirements {
    pub component: Component,
    pub namespace: &'static str,
    /// The user's settings for it.
    pub own: Node,
    /// Whether a cluster's settings can change it.
    pub is_customizable: bool,
    /// Its tolerations at each stage of its life. It needs a node at every one.
    pub stages: Vec<Vec<Node>>,
    pub affinity: Node,
    /// What each of its containers requests.
    pub requests: Amounts,
    pub containers: i128,
    /// It can evict pods of a lower priority than this.
    pub preempts_below: i64,
}

impl PodRequirements {
    pub(super) fn new(case: &Case<'_>, component: Component) -> Self {
        let version = &case.server.version;
        let is_customizable = component.agent().is_some_and(|agent| agent.is_customizable(version));
        let defaults = match component.agent() {
            Some(agent) => Node::of(&effective::default_tolerations(agent, version)).items().to_vec(),
            None => helm_tolerations(version.has(Capability::HelmOnControlPlane)),
        };
        let own = match (&case.cluster, component.agent()) {
            (Some(cluster), Some(agent)) if is_customizable => Node::of(cluster).field(agent.key()).clone(),
            (_, Some(_)) => running_settings(case.snapshot.template(component), &defaults),
            (_, None) => Node::Null,
        };
        let is_local = case.kind() == Some(ClusterKind::Local);
        let has_connected =
            case.observed.as_ref().map_or(case.agent_has_connected(), |observed| observed.has_connected());
        let taints = control_plane_taints(case, component);
        let mut stages = match component {
            Component::Cluster if taints.is_empty() => vec![defaults],
            Component::Cluster if has_connected || is_installed_by_rancher(case) => vec![taints],
            Component::Cluster => vec![defaults, taints],
            Component::Fleet if !is_local || !version.has(Capability::WithoutRke1) => vec![defaults],
            // Once Rancher always passes the chart a list of tolerations, it no longer adds its own.
            Component::Webhook if is_customizable => vec![defaults],
            _ => vec![[defaults, taints].concat()],
        };
        // The API server gives these to every pod.
        let lenient =
            ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"].map(|key| exists(key, "NoExecute"));
        stages.iter_mut().for_each(|stage| stage.extend(own.list("appendTolerations").iter().chain(&lenient).cloned()));
        let affinity = match (own.field("overrideAffinity"), component.agent()) {
            (Node::Null, Some(agent)) => Node::of(&effective::default_affinity(agent, version, &case.server.settings)),
            (affinity, _) => affinity.clone(),
        };
        let class = own.at("schedulingCustomization.priorityClass");
        let has_class = has_connected || component.agent() != Some(Agent::Cluster);
        let preempts = class.exists() && has_class && class.string("preemptionPolicy") != "Never";
        Self {
            component,
            namespace: Component::NAMESPACES[if component == Component::Fleet { 1 + usize::from(is_local) } else { 0 }],
            is_customizable,
            stages,
            affinity,
            requests: Amounts::requested(own.field("overrideResourceRequirements")),
            containers: 1 + i128::from(component == Component::Fleet && !version.has(Capability::FleetAgentDeployment)),
            preempts_below: if preempts { class.string("value").parse().unwrap_or_default() } else { i64::MIN },
            own,
        }
    }
}

/// The narrowest toleration of a taint.
pub fn toleration_of(taint: &Node) -> Node {
    let operator = if taint.string("value").is_empty() { "Exists" } else { "Equal" };
    toleration(taint.string("key"), operator, taint.string("value"), taint.string("effect"))
}

fn toleration(key: &str, operator: &str, value: &str, effect: &str) -> Node {
    Node::of_texts(&[("key", key), ("operator", operator), ("value", value), ("effect", effect)])
}

fn exists(key: &str, effect: &str) -> Node {
    toleration(key, "Exists", "", effect)
}

fn helm_tolerations(runs_on_control_plane: bool) -> Vec<Node> {
    const ETCD: &str = "node-role.kubernetes.io/etcd";
    let mut list = vec![
        toleration("cattle.io/os", "Equal", "linux", "NoSchedule"),
        toleration("node-role.kubernetes.io/controlplane", "Equal", "true", "NoSchedule"),
        toleration("node.cloudprovider.kubernetes.io/uninitialized", "Equal", "true", "NoSchedule"),
        toleration(ETCD, "Equal", "true", "NoExecute"),
    ];
    if runs_on_control_plane {
        list.extend([exists("node-role.kubernetes.io/control-plane", "NoSchedule"), exists(ETCD, "NoExecute")]);
    }
    list
}

/// The tolerations that Rancher derives from the nodes whose role label is `true`. kubeadm's empty value does not count.
fn control_plane_taints(case: &Case<'_>, component: Component) -> Vec<Node> {
    let is_for_charts = matches!(component, Component::Webhook | Component::Helm);
    let roles = effective::control_plane_roles(&case.server.version);
    let roles = if is_for_charts { &roles[..2] } else { roles };
    let (mut tolerations, mut known) = (Vec::new(), HashMap::<String, usize>::new());
    for machine in case
        .snapshot
        .machines()
        .filter(|own| own.has_role && roles.iter().any(|role| own.labels.entry(role) == Some("true")))
    {
        let counts = |taint: &&Node| is_for_charts || !taint.string("key").starts_with("node.kubernetes.io");
        for taint in machine.taints.items().iter().filter(counts) {
            if known.insert(spell(taint), 0).is_none() {
                tolerations.push(toleration_of(taint));
            }
        }
    }
    tolerations
}

/// Such a cluster never runs the import manifest.
fn is_installed_by_rancher(case: &Case<'_>) -> bool {
    case.kind().is_some_and(ClusterKind::has_managed_nodes)
        || case.cluster.as_ref().is_some_and(|own| own.route() == Route::Custom)
}

/// The settings that would give the pod spec `running`, for when no cluster's settings tell them.
fn running_settings(running: &Node, defaults: &[Node]) -> Node {
    let is_added = |own: &&Node| {
        !own.has("tolerationSeconds") && !defaults.iter().any(|default| default.field("key") == own.field("key"))
    };
    let mut own = Node::Null;
    let added = running.list("tolerations").iter().filter(is_added).cloned().collect();
    own.set(&Path::of(&["appendTolerations"]), Node::List(added));
    own.set(&Path::of(&["overrideAffinity"]), running.field("affinity").clone());
    own.set(&Path::of(&["overrideResourceRequirements"]), running.container().field("resources").clone());
    own
}
