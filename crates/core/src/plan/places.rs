//! Where in Rancher's objects each setting lives, for every kind of cluster.

use serde_json::Value;

use super::{
    ClusterKind, Object, Observed,
    field::{ENV_VARS, Field, IMAGE_OVERRIDE, PARTS, PULL_SECRETS, REGISTRY_URL, SCHEDULING, WHOLE},
    json::{self, Json},
};
use crate::{
    Capability, identity,
    model::{Agent, OptIn},
};

const NODE_REGISTRY: &str = "system-default-registry";

/// A path of keys and indexes in one of a cluster's objects.
pub(super) type Place = (Object, Vec<String>);

/// The places that hold `field`, in the order in which they are written. The last is the one that takes effect.
/// There are none where this cluster cannot have it.
pub(super) fn of(observed: &Observed, field: &Field) -> Vec<Place> {
    let (primary, version) = (observed.primary(), observed.version());
    let at = |path: &[&str]| -> Vec<Place> { vec![(primary, path.iter().map(|step| (*step).to_owned()).collect())] };
    let is_management = primary == Object::Management;
    if let Some(agent) = field.agent() {
        let mut places = at(&["spec", &agent.rancher_field(), field.key()]);
        // Fleet reads this one from the provisioning cluster, and nothing copies it there for such an import.
        if *field == Field::of(Agent::Fleet, SCHEDULING) && is_management && !identity::is_management_id(observed.id())
        {
            places.push((Object::Provisioning, places[0].1.clone()));
        }
        return places;
    }
    if let Some(opt_in) = OptIn::with_key(field.as_str()) {
        let has_choice = observed.kind().route().takes(opt_in.key()) && version.has(opt_in.capability());
        return if has_choice { at(&["metadata", "annotations", opt_in.annotation()]) } else { Vec::new() };
    }
    match field.as_str() {
        "description" if is_management => at(&["spec", "description"]),
        "description" => at(&["metadata", "annotations", "field.cattle.io/description"]),
        IMAGE_OVERRIDE if is_management && observed.kind() != ClusterKind::Local => at(&["spec", IMAGE_OVERRIDE]),
        ENV_VARS => at(&["spec", ENV_VARS]),
        REGISTRY_URL if observed.kind().has_managed_nodes() => {
            // Rancher's own form keeps it in a configuration for all machines; the global one wins over that.
            let config = observed.object(primary).at("spec.rkeConfig");
            let holds = |entry: &Value| !entry.has("machineLabelSelector") && entry.at("config").has(NODE_REGISTRY);
            let shared = config.items("machineSelectorConfig").iter().position(holds).map(|index| {
                at(&["spec", "rkeConfig", "machineSelectorConfig", &index.to_string(), "config", NODE_REGISTRY])
            });
            let global = at(&["spec", "rkeConfig", "machineGlobalConfig", NODE_REGISTRY]);
            match shared {
                Some(shared) if config.at("machineGlobalConfig").has(NODE_REGISTRY) => [shared, global].concat(),
                Some(shared) => shared,
                None => global,
            }
        }
        REGISTRY_URL if is_management && version.has(Capability::ClusterRegistry) => {
            at(&["spec", "importedConfig", "privateRegistryURL"])
        }
        PULL_SECRETS if identity::is_management_id(observed.id()) && version.has(Capability::PullSecrets) => {
            at(&["spec", "importedConfig", "privateRegistryPullSecrets"])
        }
        _ if matches!(field.section(), "labels" | "annotations") => at(&["metadata", field.section(), field.key()]),
        _ => Vec::new(),
    }
}

/// The cluster's settings in the shape of the cluster file, passwords included.
pub(super) fn read(observed: &Observed) -> Value {
    let mut cluster = Value::Null;
    for section in ["labels", "annotations"] {
        json::put(&mut cluster, &[section], observed.object(observed.primary())["metadata"][section].clone());
    }
    let own = WHOLE.into_iter().chain([REGISTRY_URL, PULL_SECRETS]).map(|name| Field(name.into()));
    let is_customized = |agent: &Agent| {
        let field = agent.rancher_field();
        [Object::Management, Object::Provisioning].iter().any(|object| observed.object(*object)["spec"].has(&field))
    };
    let agents =
        Agent::ALL.into_iter().filter(is_customized).flat_map(|agent| PARTS.map(|part| Field::of(agent, part)));
    for field in own.chain(agents) {
        let Some((object, path)) = of(observed, &field).pop() else { continue };
        let value = json::get(observed.object(object), &path);
        // `system-default` leaves the choice to Rancher, which the cluster file says by saying nothing.
        if OptIn::with_key(field.as_str()).is_none() || matches!(value.as_str(), Some("true" | "false")) {
            json::put(&mut cluster, &field.steps(), value.clone());
        }
    }
    cluster
}
