//! Where in Rancher's objects each setting lives, for every kind of cluster.

use serde_json::Value;

use super::{ClusterKind, Object, Observed};
use crate::{
    file::{Agent, identity},
    setting::{AgentSetting, Setting},
    text::json::{self, Json},
    version::Capability,
};

const NODE_REGISTRY: &str = "system-default-registry";

/// A path of keys and indexes in one of a cluster's objects.
#[derive(Clone)]
pub struct Place {
    /// The object.
    pub object: Object,
    /// The path.
    pub path: Vec<String>,
}

/// The places that hold `setting`, in the order in which they are written. The last is the one that takes effect.
/// There are none where this cluster cannot have it.
pub fn of(observed: &Observed, setting: &Setting) -> Vec<Place> {
    let version = observed.version();
    let is_management = observed.primary() == Object::Management;
    let has_management_id = identity::is_management_id(observed.id());
    let at = |path: &[&str]| vec![primary(observed, path)];
    match setting {
        Setting::Agent(agent, part) => {
            let mut places = at(&["spec", &agent.rancher_field(), part.key()]);
            // Fleet reads this one from the provisioning cluster, and nothing copies it there for such an import.
            if (*agent, *part) == (Agent::Fleet, AgentSetting::Scheduling) && is_management && !has_management_id {
                places.push(Place { object: Object::Provisioning, path: places[0].path.clone() });
            }
            places
        }
        Setting::OptIn(opt_in) if observed.kind().route().takes(opt_in.key()) && version.has(opt_in.capability()) => {
            at(&["metadata", "annotations", opt_in.annotation()])
        }
        Setting::Label(key) | Setting::Annotation(key) => at(&["metadata", setting.section(), key]),
        Setting::Description if is_management => at(&["spec", "description"]),
        Setting::Description => at(&["metadata", "annotations", "field.cattle.io/description"]),
        Setting::ImageOverride if is_management && observed.kind() != ClusterKind::Local => {
            at(&["spec", "agentImageOverride"])
        }
        Setting::Variables => at(&["spec", "agentEnvVars"]),
        Setting::RegistryUrl if observed.kind().has_managed_nodes() => node_registry(observed),
        Setting::RegistryUrl if is_management && version.has(Capability::ClusterRegistry) => {
            at(&["spec", "importedConfig", "privateRegistryURL"])
        }
        Setting::PullSecrets if has_management_id && version.has(Capability::PullSecrets) => {
            at(&["spec", "importedConfig", "privateRegistryPullSecrets"])
        }
        Setting::OptIn(_) | Setting::ImageOverride | Setting::RegistryUrl | Setting::PullSecrets => Vec::new(),
    }
}

/// The cluster's settings in the shape of the cluster file, secrets included.
pub(super) fn read(observed: &Observed) -> Value {
    let mut cluster = Value::Null;
    for section in ["labels", "annotations"] {
        json::put(&mut cluster, &[section], observed.expose_object(observed.primary())["metadata"][section].clone());
    }
    let is_customized = |agent: &Agent| {
        let field = agent.rancher_field();
        [Object::Management, Object::Provisioning]
            .iter()
            .any(|object| observed.expose_object(*object)["spec"].has(&field))
    };
    let customized = Agent::ALL.into_iter().filter(is_customized);
    let of_agents = customized.flat_map(|agent| AgentSetting::ALL.map(|part| Setting::Agent(agent, part)));
    for setting in Setting::PLAIN.into_iter().chain(of_agents) {
        let Some(Place { object, path }) = of(observed, &setting).pop() else { continue };
        let value = json::get(observed.expose_object(object), &path);
        // `system-default` leaves the choice to Rancher, which the cluster file says by saying nothing.
        let is_left_to_rancher =
            matches!(setting, Setting::OptIn(_)) && !matches!(value.as_str(), Some("true" | "false"));
        if !is_left_to_rancher {
            json::put(&mut cluster, &setting.steps(), value.clone());
        }
    }
    cluster
}

/// Rancher's own form keeps the registry in a configuration for all machines. The global one wins over that.
fn node_registry(observed: &Observed) -> Vec<Place> {
    let config = observed.expose_object(observed.primary()).at("spec.rkeConfig");
    let holds = |entry: &Value| !entry.has("machineLabelSelector") && entry.at("config").has(NODE_REGISTRY);
    let shared = config.items("machineSelectorConfig").iter().position(holds).map(|index| {
        primary(observed, &["spec", "rkeConfig", "machineSelectorConfig", &index.to_string(), "config", NODE_REGISTRY])
    });
    let global = primary(observed, &["spec", "rkeConfig", "machineGlobalConfig", NODE_REGISTRY]);
    match shared {
        Some(shared) if config.at("machineGlobalConfig").has(NODE_REGISTRY) => vec![shared, global],
        Some(shared) => vec![shared],
        None => vec![global],
    }
}

fn primary(observed: &Observed, path: &[&str]) -> Place {
    Place { object: observed.primary(), path: path.iter().map(|step| (*step).to_owned()).collect() }
}
