//! The request bodies that carry out a change, for Kubernetes and for Norman.

use drover_model::{
    file::{Agent, Cluster, Settings, bookkeeping::FORCE_DEPLOY, identity},
    rancher::{
        Object, Observed,
        places::{self, Place},
    },
    secret::Secret,
    setting::Setting,
    text::json::{self, Json},
};
use serde_json::{Value, json};

use super::Change;
use crate::status::applied;

/// How deep a setting lies in an object, as in `spec`, an agent, its tolerations.
const SETTING_DEPTH: usize = 3;

/// A cluster that is to be created.
#[derive(Clone, PartialEq)]
pub struct Creation {
    /// The cluster as the user described it.
    pub cluster: Cluster,
    /// Its primary object. It may hold a proxy's password.
    pub object: Secret<Value>,
}

/// One write to one of a cluster's objects. Its bodies may hold a proxy's password.
pub struct Write {
    /// The object.
    pub object: Object,
    before: Value,
    after: Value,
}

impl Change {
    /// The writes to an existing cluster, in order. Nearly always there is one.
    ///
    /// Where the provisioning object is primary, a forced deploy is not among them: that is [`Write::force_deploy`],
    /// once [`is_synced`].
    pub fn writes(&self) -> Vec<Write> {
        let Some(base) = self.base() else { return Vec::new() };
        let mut management = Write::to(base, Object::Management);
        let mut provisioning = Write::to(base, Object::Provisioning);
        for edit in &self.edits {
            // Annotations are strings.
            let value = edit.after.as_bool().map_or_else(|| edit.after.clone(), |flag| flag.to_string().into());
            for Place { object, path } in places::of(base, &edit.setting) {
                let after = match object {
                    Object::Management => &mut management.after,
                    Object::Provisioning => &mut provisioning.after,
                };
                json::put(after, &path, value.clone());
                // Rancher notices that an agent's settings are gone only if no empty map is left behind.
                let is_emptied = json::entries(json::get(after, &path[..2])).all(|(_, part)| part.is_null());
                if edit.setting.agent().is_some() && is_emptied {
                    json::put(after, &path[..2], Value::Null);
                }
            }
        }
        if base.primary() == Object::Management {
            if self.forces_deploy() {
                management.force();
            }
            // An import that began as a provisioning cluster has its images pinned, which would beat the registry.
            if self.touches(&Setting::RegistryUrl) && !identity::is_management_id(base.id()) {
                json::put(&mut management.after, &["spec", "desiredAgentImage"], "".into());
                if management.before.has("spec.desiredAssetsImage") {
                    json::put(&mut management.after, &["spec", "desiredAssetsImage"], "".into());
                }
            }
        }
        [management, provisioning].into_iter().filter(|write| write.before != write.after).collect()
    }
}

/// Whether a cluster's management object has the cluster agent's settings of its primary object yet.
pub fn is_synced(cluster: &Observed) -> bool {
    let settings_in = |object| {
        applied::settings(Agent::Cluster, &cluster.expose_object(object)["spec"][Agent::Cluster.rancher_field()])
    };
    settings_in(cluster.primary()) == settings_in(Object::Management)
}

impl Write {
    /// The write that only forces a deploy. On a provisioning object the annotation would be copied back for ever.
    pub fn force_deploy(observed: &Observed) -> Self {
        let mut write = Self::to(observed, Object::Management);
        write.force();
        write
    }

    /// A JSON Patch that fails if anyone has changed the same settings, however often the status was rewritten.
    pub fn patch_if_unchanged(&self) -> Value {
        let mut operations = vec![operation("test", "/metadata/uid", self.before.at("metadata.uid"))];
        compare(&self.before, &self.after, "", 0, &mut operations);
        operations.into()
    }

    /// A JSON Patch that fails with a conflict if the object has been written at all. A failed test does not say
    /// that it was the cause, so this is for the attempts after one.
    pub fn patch_if_unwritten(&self) -> Value {
        let version = self.before.at("metadata.resourceVersion");
        let mut operations = vec![operation("replace", "/metadata/resourceVersion", version)];
        compare(&self.before, &self.after, "", 0, &mut operations);
        operations.retain(|operation| operation.text("op") != "test");
        operations.into()
    }

    /// The body of Norman's `PUT`, which must carry the name, and replaces labels and annotations whole.
    pub fn norman(&self) -> Value {
        let mut body = norman_merge(self.before.at("spec"), self.after.at("spec"));
        body["name"] = self.before.at("spec.displayName").clone();
        for key in ["labels", "annotations"] {
            if self.before["metadata"][key] != self.after["metadata"][key] {
                body[key] = self.after["metadata"][key].clone();
            }
        }
        body
    }

    fn to(observed: &Observed, object: Object) -> Self {
        Self { object, before: observed.expose_object(object).clone(), after: observed.expose_object(object).clone() }
    }

    fn force(&mut self) {
        json::put(&mut self.after, &["metadata", "annotations", FORCE_DEPLOY], "true".into());
    }
}

impl Creation {
    /// The body of Norman's `POST`, where the spec, the labels and the annotations lie at the top.
    pub fn norman(&self, settings: &Settings) -> Value {
        let mut body = self.object.expose().at("spec").clone();
        // Naming a workspace takes a right that standard users lack, even for the one that Rancher would choose.
        if body.text("fleetWorkspaceName") == settings.default_workspace() {
            json::put(&mut body, &["fleetWorkspaceName"], Value::Null);
        }
        json::put(&mut body, &["displayName"], Value::Null);
        body["type"] = "cluster".into();
        body["name"] = self.cluster.name.as_str().into();
        for key in ["labels", "annotations"] {
            json::put(&mut body, &[key], self.object.expose()["metadata"][key].clone());
        }
        body
    }
}

/// Adds a test and a change for each setting that differs. Kubernetes reads a missing key as `null` in a test.
fn compare(before: &Value, after: &Value, pointer: &str, depth: usize, operations: &mut Vec<Value>) {
    if before == after {
        return;
    }
    if depth < SETTING_DEPTH && before.is_object() && after.is_object() {
        for key in json::keys_of_both(before, after) {
            let pointer = format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
            compare(&before[key], &after[key], &pointer, depth + 1, operations);
        }
    } else {
        operations.push(operation("test", pointer, before));
        operations.push(operation(if after.is_null() { "remove" } else { "add" }, pointer, after));
    }
}

fn operation(name: &str, pointer: &str, value: &Value) -> Value {
    json!({"op": name, "path": pointer, "value": value})
}

/// What differs, in Norman's terms: structs merge key by key, so a removal is spelled out, and a string as `""`.
fn norman_merge(before: &Value, after: &Value) -> Value {
    let changed = json::keys_of_both(before, after).filter(|key| before[key] != after[key]);
    let entry = |key: &String| match (&before[key], &after[key]) {
        (Value::String(_), Value::Null) => (key.clone(), "".into()),
        (old @ Value::Object(_), new @ Value::Object(_)) if !json::is_string_map(key) => {
            (key.clone(), norman_merge(old, new))
        }
        (_, new) => (key.clone(), new.clone()),
    };
    changed.map(entry).collect()
}
