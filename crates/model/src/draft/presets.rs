//! Ready-made placements for the common cases. Each adds to what is already set, and adds nothing the second time.

use serde_json::json;

use super::Draft;
use crate::{
    file::{Agent, Settings},
    kubernetes::names,
    server::effective::{self, REQUIRED},
    tree::{Node, Path},
    version::Version,
};

/// The labels by which the clouds and Karpenter mark nodes that can be taken away, with the marking values.
const SPOT_LABELS: [(&str, &str); 6] = [
    ("eks.amazonaws.com/capacityType", "SPOT"),
    ("karpenter.sh/capacity-type", "spot"),
    ("kubernetes.azure.com/scalesetpriority", "spot"),
    ("cloud.google.com/gke-spot", "true"),
    ("cloud.google.com/gke-preemptible", "true"),
    ("node.kubernetes.io/lifecycle", "spot"),
];

/// A common placement.
#[derive(Clone, Debug, PartialEq)]
pub enum Preset {
    /// Run only on the nodes that have this label, and tolerate the taint of the same key and value.
    DedicatedPool {
        /// The key of the label and the taint.
        key: String,
        /// Their value.
        value: String,
    },
    /// Run only on control plane nodes.
    ControlPlaneOnly,
    /// Never run on spot or preemptible nodes.
    NoSpotNodes,
}

impl Preset {
    /// The dedicated pool that `key=value` names. A taint's `:NoSchedule` may follow.
    ///
    /// # Errors
    /// Why the text is not a label.
    pub fn dedicated_pool(text: &str) -> Result<Self, String> {
        let pair = text.trim().trim_end_matches(":NoSchedule").split_once('=');
        let (key, value) = pair.ok_or("Write the pool as `key=value`, such as `dedicated=platform`.")?;
        let (key, value) = (key.trim(), value.trim());
        names::label_key(key).and_then(|()| names::label_value(value))?;
        Ok(Self::DedicatedPool { key: key.into(), value: value.into() })
    }

    /// Adds the preset to the settings of `agent` in the cluster at `cluster`. An affinity that is not overridden
    /// yet starts from the default, so that Rancher's own rules are kept.
    pub fn apply(&self, draft: &mut Draft, cluster: &Path, agent: Agent, version: &Version, settings: &Settings) {
        const CONTROL_PLANE: &str = "node-role.kubernetes.io/control-plane";
        let (tolerations, rules) = match self {
            Self::DedicatedPool { key, value } => (
                vec![json!({"key": key, "operator": "Equal", "value": value, "effect": "NoSchedule"})],
                vec![json!({"key": key, "operator": "In", "values": [value]})],
            ),
            Self::ControlPlaneOnly => (
                // RKE2 and K3s servers often carry the last two taints as well.
                [
                    (CONTROL_PLANE, "NoSchedule"),
                    ("node-role.kubernetes.io/etcd", "NoExecute"),
                    ("CriticalAddonsOnly", "NoExecute"),
                ]
                .map(|(key, effect)| json!({"key": key, "operator": "Exists", "effect": effect}))
                .into(),
                vec![json!({"key": CONTROL_PLANE, "operator": "Exists"})],
            ),
            Self::NoSpotNodes => (
                vec![],
                SPOT_LABELS.map(|(key, value)| json!({"key": key, "operator": "NotIn", "values": [value]})).into(),
            ),
        };
        let own = cluster.key(agent.key());
        tolerations.iter().for_each(|toleration| add(draft, &own.key("appendTolerations"), toleration.into()));

        let affinity = own.key("overrideAffinity");
        if *draft.get(&affinity) == Node::Null {
            draft.set(&affinity, Node::of(&effective::default_affinity(agent, version, settings)));
        }
        // Terms are alternatives, so a rule holds only if every term has it.
        let terms = affinity.key("nodeAffinity").key(REQUIRED).key("nodeSelectorTerms");
        for term in 0..draft.get(&terms).items().len().max(1) {
            if let Self::DedicatedPool { key, .. } = self {
                // No node has two values for one label, so another pool of the same key is replaced.
                let list = terms.index(term).key("matchExpressions");
                let is_pool =
                    |rule: &Node| rule.field("key").as_str() == key && rule.field("operator").as_str() == "In";
                if let Some(index) = draft.get(&list).items().iter().position(is_pool) {
                    draft.set(&list.index(index), Node::from(&rules[0]));
                }
            }
            rules.iter().for_each(|rule| add(draft, &terms.index(term).key("matchExpressions"), rule.into()));
        }
    }
}

fn add(draft: &mut Draft, list: &Path, item: Node) {
    let items = draft.get(list).items();
    // JSON objects compare equal whatever the order of their keys.
    let wanted = crate::text::yaml::value(&item);
    if !items.iter().any(|known| crate::text::yaml::value(known) == wanted) {
        draft.set(&list.index(items.len()), item);
    }
}
