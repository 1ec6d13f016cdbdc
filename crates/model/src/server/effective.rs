//! What an agent's pod ends up with: Rancher's defaults for its version, and the user's settings on top.

use std::sync::OnceLock;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    file::{
        Affinity, Agent, Customization, DisruptionBudget, PriorityClass, ResourceRequirements, Settings, Toleration,
    },
    tree::{self, Node, Path, Problems},
    version::{Capability, Version},
};

/// The label that holds a node's operating system.
pub const OS_LABEL: &str = "kubernetes.io/os";

/// How the cluster agent's tolerations change after its first start.
pub const CONTROL_PLANE_NOTE: &str = "Once connected, Rancher swaps its own tolerations for the\ncontrol plane nodes' taints, if they have any. Yours stay.";

/// The parts of an agent's pod that decide where it runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Placement {
    /// Rancher's tolerations, then the appended ones.
    pub tolerations: Vec<Toleration>,
    /// The override, or else the default.
    pub affinity: Affinity,
    /// The node selector, which no setting changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_selector: Option<Value>,
    /// Requests and limits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<ResourceRequirements>,
    /// The priority class that Rancher creates and assigns once the cluster is connected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority_class_name: Option<&'static str>,
}

/// The placement of `agent` with `own` settings.
pub fn placement(agent: Agent, own: Option<&Customization>, version: &Version, settings: &Settings) -> Placement {
    let mut tolerations = default_tolerations(agent, version);
    tolerations.extend_from_slice(own.map(Customization::tolerations).unwrap_or_default());
    let affinity = own.and_then(|own| own.override_affinity.clone());
    let priority = own.and_then(|own| own.scheduling_customization.as_ref()?.priority_class.as_ref());
    let class = match agent {
        Agent::Cluster => Some("cattle-cluster-agent-priority-class"),
        Agent::Fleet => Some("fleet-agent-priority-class"),
        Agent::Webhook => None,
    };
    Placement {
        tolerations,
        affinity: affinity.unwrap_or_else(|| default_affinity(agent, version, settings)),
        node_selector: (agent != Agent::Cluster).then(|| json!({OS_LABEL: "linux"})),
        resources: own.and_then(|own| own.override_resource_requirements.clone()),
        priority_class_name: priority.and(class),
    }
}

/// The tolerations that Rancher always gives `agent`.
pub fn default_tolerations(agent: Agent, version: &Version) -> Vec<Toleration> {
    let toleration = |key: &str, operator: Option<&str>, value: Option<&str>| Toleration {
        key: Some(key.into()),
        operator: operator.map(Into::into),
        value: value.map(Into::into),
        effect: Some("NoSchedule".into()),
        toleration_seconds: None,
    };
    let linux = || toleration("cattle.io/os", Some("Equal"), Some("linux"));
    match agent {
        Agent::Cluster => {
            let (old_spelling, others) = control_plane_roles(version).split_at(1);
            let others = others.iter().map(|role| toleration(role, Some("Exists"), None));
            [toleration(old_spelling[0], None, Some("true"))].into_iter().chain(others).collect()
        }
        Agent::Fleet => {
            vec![toleration("node.cloudprovider.kubernetes.io/uninitialized", Some("Equal"), Some("true")), linux()]
        }
        Agent::Webhook => vec![linux()],
    }
}

/// The affinity that `agent` has unless it is overridden: Rancher's setting, or else that setting's default.
pub fn default_affinity(agent: Agent, version: &Version, settings: &Settings) -> Affinity {
    if let Ok(Some(affinity)) = affinity_setting(agent, settings, &Path::root()) {
        return affinity;
    }
    // Every cluster of a file asks for the same one.
    static CLUSTER: OnceLock<Affinity> = OnceLock::new();
    static CLUSTER_WITH_RKE1: OnceLock<Affinity> = OnceLock::new();
    static FLEET: OnceLock<Affinity> = OnceLock::new();
    let built = match agent {
        Agent::Cluster if version.has(Capability::WithoutRke1) => &CLUSTER,
        Agent::Cluster => &CLUSTER_WITH_RKE1,
        Agent::Fleet => &FLEET,
        Agent::Webhook => return Affinity::default(),
    };
    built.get_or_init(|| built_in_affinity(agent, version)).clone()
}

fn built_in_affinity(agent: Agent, version: &Version) -> Affinity {
    let rule = |key: &str, operator: &str, value: &str| json!({"matchExpressions": [{"key": key, "operator": operator, "values": [value]}]});
    let prefer = |weight: u8, label: &str| json!({"weight": weight, "preference": rule(label, "In", "true")});
    let affinity = match agent {
        Agent::Cluster => {
            let os = if version.has(Capability::WithoutRke1) { OS_LABEL } else { "beta.kubernetes.io/os" };
            let roles = control_plane_roles(version).iter().map(|role| prefer(100, role));
            let preferred: Vec<Value> = roles.chain([prefer(1, "cattle.io/cluster-agent")]).collect();
            let apart = json!({
                "labelSelector": rule("app", "In", "cattle-cluster-agent"),
                "topologyKey": "kubernetes.io/hostname",
            });
            json!({
                "nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [rule(os, "NotIn", "windows")]}, PREFERRED: preferred},
                "podAntiAffinity": {PREFERRED: [{"weight": 100, "podAffinityTerm": apart}]},
            })
        }
        Agent::Fleet => json!({"nodeAffinity": {PREFERRED: [prefer(1, "fleet.cattle.io/agent")]}}),
        Agent::Webhook => json!({}),
    };
    tree::read(&Node::from(&affinity), &Path::root(), &mut Problems::default())
}

/// The priority class that Rancher suggests for `agent`: its setting, or else that setting's default.
pub fn default_priority(agent: Agent, settings: &Settings) -> PriorityClass {
    let (setting, value) = match agent {
        Agent::Cluster => (&settings.cluster_agent_default_priority_class, 1_000_000_000),
        Agent::Fleet | Agent::Webhook => (&settings.fleet_agent_default_priority_class, 999_999_999),
    };
    let built_in = PriorityClass { value, preemption_policy: Some("PreemptLowerPriority".into()) };
    read_setting(setting, &Path::root()).ok().flatten().unwrap_or(built_in)
}

/// The disruption budget that Rancher suggests for `agent`: its setting, or else that setting's default.
pub fn default_budget(agent: Agent, settings: &Settings) -> DisruptionBudget {
    let setting = match agent {
        Agent::Cluster => &settings.cluster_agent_default_pod_disruption_budget,
        Agent::Fleet => &settings.fleet_agent_default_pod_disruption_budget,
        Agent::Webhook => "",
    };
    let built_in = DisruptionBudget { min_available: "1".into(), max_unavailable: "0".into() };
    read_setting(setting, &Path::root()).ok().flatten().unwrap_or(built_in)
}

/// The key of an affinity's hard rules.
pub const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
/// The key of an affinity's preferences.
pub const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

/// The labels and taints that mark control plane nodes, as far as `version` knows them.
pub fn control_plane_roles(version: &Version) -> &'static [&'static str] {
    const ROLES: [&str; 3] = [
        "node-role.kubernetes.io/controlplane",
        "node-role.kubernetes.io/control-plane",
        "node-role.kubernetes.io/master",
    ];
    if version.has(Capability::WithoutRke1) { &ROLES[..2] } else { &ROLES }
}

/// Reads the setting that holds `agent`'s default affinity. Its problems are reported at `path`.
pub(crate) fn affinity_setting(agent: Agent, settings: &Settings, path: &Path) -> Result<Option<Affinity>, Problems> {
    let text = match agent {
        Agent::Cluster => &settings.cluster_agent_default_affinity,
        Agent::Fleet => &settings.fleet_agent_default_affinity,
        Agent::Webhook => "",
    };
    read_setting(text, path)
}

/// Reads a setting whose value is JSON, unless it is empty.
fn read_setting<T: DeserializeOwned + Default>(text: &str, path: &Path) -> Result<Option<T>, Problems> {
    let text = text.trim();
    if text.is_empty() {
        return Ok(None);
    }
    let document = tree::parse(text).map_err(|syntax| Problems::one(path.clone(), syntax.to_string()))?;
    let mut problems = Problems::default();
    let value = tree::read(&document, path, &mut problems);
    problems.or(Some(value))
}
