//! Nodes and their pods. What does not depend on the settings is worked out once, since the page tries new settings
//! on every keystroke.

use compact_str::CompactString;
use drover_model::{
    server::effective::{OS_LABEL, REQUIRED},
    tree::Node,
};

use super::objects::Amounts;

/// A Kubernetes node, and the pods on it.
#[derive(Clone, Default)]
pub(super) struct Machine {
    /// Empty for a node that only a pod has spoken of. It has no control characters.
    pub name: CompactString,
    pub labels: Node,
    pub taints: Node,
    pub is_cordoned: bool,
    /// A small number that it shares with the nodes that have the same taints and cordon.
    pub taint_set: usize,
    pub is_linux: bool,
    pub is_windows: bool,
    pub is_fargate: bool,
    /// Whether the cloud may take it away at any time.
    pub is_spot: bool,
    /// Whether any of its role labels is `true`.
    pub has_role: bool,
    pub kubelet: CompactString,
    pub allocatable: Amounts,
    pub residents: Vec<Resident>,
}

/// A pod that takes room on a node.
#[derive(Clone)]
pub(super) struct Resident {
    pub name: CompactString,
    pub namespace: CompactString,
    pub labels: Node,
    pub requests: Amounts,
    pub priority: i64,
    /// The terms of its required anti-affinity.
    pub anti_affinity: Node,
}

impl Machine {
    /// A node without its pods. `number` gives equal texts the same number.
    pub fn new(node: &Node, number: &mut dyn FnMut(String) -> usize) -> Self {
        let (labels, taints) = (node.at("metadata.labels"), node.at("spec.taints"));
        let is_cordoned = node.string("spec.unschedulable").eq_ignore_ascii_case("true");
        let parts = taints.items().iter().flat_map(|taint| ["key", "value", "effect"].map(|key| taint.string(key)));
        let is_role = |(key, value): &(CompactString, Node)| key.starts_with("node-role.") && value.as_str() == "true";
        Self {
            name: node.name().replace(char::is_control, " ").into(),
            labels: labels.clone(),
            taints: taints.clone(),
            is_cordoned,
            taint_set: number(parts.fold(is_cordoned.to_string(), |all, part| all + "\n" + part)),
            is_linux: labels.entry(OS_LABEL) == Some("linux"),
            is_windows: labels.entry(OS_LABEL) == Some("windows"),
            is_fargate: labels.entry("eks.amazonaws.com/compute-type") == Some("fargate"),
            is_spot: labels.entries().iter().any(|(key, value)| marks_spot(key, value.as_str())),
            has_role: labels.entries().iter().any(is_role),
            kubelet: node.string("status.nodeInfo.kubeletVersion").into(),
            allocatable: Amounts::of(node.at("status.allocatable")),
            residents: Vec::new(),
        }
    }

    /// Only its name tells an Autopilot node from any other of GKE's.
    pub fn is_autopilot(&self) -> bool {
        self.name.starts_with("gk3-")
    }
}

impl Resident {
    pub fn new(pod: &Node) -> Self {
        Self {
            name: pod.name().into(),
            namespace: pod.namespace().into(),
            labels: pod.at("metadata.labels").clone(),
            requests: Amounts::of_pod(pod.at("spec")),
            priority: pod.string("spec.priority").parse().unwrap_or_default(),
            anti_affinity: pod.at("spec.affinity.podAntiAffinity").field(REQUIRED).clone(),
        }
    }
}

/// Each cloud and autoscaler has its own label for a spot node.
fn marks_spot(key: &str, value: &str) -> bool {
    match key.rsplit('/').next().unwrap_or_default() {
        "capacityType" | "capacity-type" | "scalesetpriority" | "priority" | "lifecycle" | "node-lifecycle" => {
            value.eq_ignore_ascii_case("spot")
        }
        "gke-spot" | "gke-preemptible" => value == "true",
        _ => false,
    }
}
