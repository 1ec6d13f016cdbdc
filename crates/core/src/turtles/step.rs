//! One step of a plan: an object, and the state that it must reach. The same test leaves a step out of a plan and
//! ends it when it is carried out, so that a second run changes nothing.

use base64::prelude::{BASE64_STANDARD, Engine};
use drover_model::{
    secret,
    text::{json::Json, yaml},
    tree,
};
use serde_json::{Map, Value};

use super::{CHART, Target, found::has_argument};

/// One step.
#[derive(Clone, PartialEq)]
pub struct Step {
    /// What it does, for people.
    pub title: String,
    /// The object.
    pub target: Target,
    /// What happens to it.
    pub action: Action,
}

/// What happens to an object.
#[derive(Clone, PartialEq)]
pub enum Action {
    /// Gives it these fields, and creates it if need be.
    Ensure(Value),
    /// Gives it these fields, as a merge patch.
    Patch(Value),
    /// Gives a Secret these entries, and creates it if need be. Their values are never shown.
    Variables(Vec<(String, String)>),
    /// Merges these values into the built-in Turtles' entry in Rancher's ConfigMap.
    Configure(Value),
    /// Takes a finalizer off it.
    Unblock(&'static str),
    /// Deletes it, and waits until it is gone.
    Delete,
    /// Installs or upgrades a Helm release.
    Install(Chart),
    /// Uninstalls a Helm release.
    Uninstall,
    /// Waits until a Deployment has rolled out, with this text in its arguments.
    AwaitRollout(String),
    /// Waits until a condition is true.
    AwaitCondition(&'static str),
    /// Waits until a Fleet cluster's agent has called in.
    AwaitAgent,
    /// Waits until it is gone.
    AwaitGone,
}

/// A chart, and the values to put over those that its release has.
#[derive(Clone, PartialEq)]
pub struct Chart {
    /// Its repository's name in Rancher.
    pub repository: String,
    /// Its repository's address.
    pub url: String,
    /// Its name.
    pub name: &'static str,
    /// Its version.
    pub version: String,
    /// The values.
    pub values: Value,
}

/// What a step needs now.
pub enum Next<'a> {
    /// Nothing.
    Done,
    /// Time, for this reason.
    Wait(String),
    /// This object to be created.
    Create(Value),
    /// This merge patch.
    Patch(Value),
    /// The object to be deleted.
    Delete,
    /// Helm to install or upgrade the release.
    Install(&'a Chart),
    /// Helm to uninstall the release.
    Uninstall,
    /// It cannot be done, for this reason.
    Fail(String),
}

impl Step {
    /// What the step needs, given its object as it is now, or `Null`.
    pub fn next(&self, object: &Value) -> Next<'_> {
        let wait = |is_done, why: &str| if is_done { Next::Done } else { Next::Wait(secret::mask_message(why)) };
        match &self.action {
            Action::Ensure(fields) => self.ensure(object, fields.clone()),
            Action::Variables(variables) => {
                let mut fields = Value::Null;
                for (name, value) in variables {
                    fields["data"][name] = BASE64_STANDARD.encode(value).into();
                }
                self.ensure(object, fields)
            }
            Action::Configure(values) => self.configure(object, values),
            Action::Install(chart) => Next::Install(chart),
            Action::Delete | Action::Uninstall | Action::Unblock(_) | Action::AwaitGone if object.is_null() => {
                Next::Done
            }
            Action::Patch(_) if object.is_null() => Next::Fail(format!("there is no {}", self.target)),
            _ if object.is_null() => wait(false, "it does not exist yet"),
            Action::Patch(fields) => self.ensure(object, fields.clone()),
            Action::Unblock(finalizer) => {
                let all = object.items("metadata.finalizers");
                let rest: Vec<Value> = all.iter().filter(|own| own != finalizer).cloned().collect();
                let is_done = rest.len() == all.len();
                if is_done { Next::Done } else { guarded(object, nested(&["metadata", "finalizers"], rest.into())) }
            }
            Action::Delete if !object.has("metadata.deletionTimestamp") => Next::Delete,
            Action::Uninstall => Next::Uninstall,
            Action::Delete | Action::AwaitGone => wait(false, "it is still there"),
            Action::AwaitRollout(argument) if !argument.is_empty() && !has_argument(object, argument) => {
                wait(false, &format!("it does not have `{argument}` yet"))
            }
            Action::AwaitRollout(_) => unready(object).map_or(Next::Done, |why| wait(false, &why)),
            Action::AwaitCondition(name) => {
                wait(object.is(name), format!("not yet {name} {}", object.condition(name).text("message")).trim_end())
            }
            Action::AwaitAgent => wait(object.has("status.agent.lastSeen"), "its agent has not called in"),
        }
    }

    /// Whether it changes anything, or only waits.
    pub fn writes(&self) -> bool {
        use Action::{AwaitAgent, AwaitCondition, AwaitGone, AwaitRollout};
        !matches!(self.action, AwaitRollout(_) | AwaitCondition(_) | AwaitAgent | AwaitGone)
    }

    /// What is written, as YAML without secrets; empty where the title says it all.
    pub fn detail(&self) -> String {
        match &self.action {
            Action::Ensure(fields) | Action::Patch(fields) | Action::Configure(fields) if fields.is_null() => {
                String::new()
            }
            Action::Ensure(fields) | Action::Patch(fields) | Action::Configure(fields) => yaml::to_string(fields),
            Action::Install(chart) if !chart.values.is_null() => yaml::to_string(&chart.values),
            Action::Variables(variables) => {
                let shown = |name: &str| if super::install::FEATURES.contains(&name) { "\"true\"" } else { "(hidden)" };
                variables.iter().map(|(name, _)| format!("{name}: {}\n", shown(name))).collect()
            }
            _ => String::new(),
        }
    }

    /// The whole object that has only these fields.
    pub(super) fn object(&self, fields: &Value) -> Value {
        let Target { kind, namespace, name, .. } = &self.target;
        let mut object = nested(&["apiVersion"], kind.0.into());
        object["kind"] = kind.1.into();
        object["metadata"]["name"] = name.as_str().into();
        if !namespace.is_empty() {
            object["metadata"]["namespace"] = namespace.as_str().into();
        }
        merge(&mut object, fields);
        object
    }

    fn ensure(&self, object: &Value, fields: Value) -> Next<'_> {
        match object {
            Value::Null => Next::Create(self.object(&fields)),
            _ if has_fields(object, &fields) => Next::Done,
            _ => Next::Patch(fields),
        }
    }

    fn configure(&self, object: &Value, values: &Value) -> Next<'_> {
        let mut all = match tree::parse(object["data"][CHART].as_str().unwrap_or_default()) {
            Ok(node) => yaml::value(&node),
            Err(why) => return Next::Fail(format!("`{CHART}` in {} is not YAML: {why}", self.target)),
        };
        if has_fields(&all, values) {
            return Next::Done;
        }
        merge(&mut all, values);
        let fields = nested(&["data", CHART], yaml::to_string(&all).into());
        if object.is_null() { Next::Create(self.object(&fields)) } else { guarded(object, fields) }
    }
}

/// Applies a JSON merge patch. A patch that is `Null` as a whole changes nothing.
pub fn merge(object: &mut Value, patch: &Value) {
    for (key, value) in patch.as_object().into_iter().flatten() {
        if !object.is_object() {
            *object = Map::new().into();
        }
        match value {
            Value::Null => drop(object.as_object_mut().map(|map| map.shift_remove(key))),
            Value::Object(_) => merge(&mut object[key], value),
            _ => object[key] = value.clone(),
        }
    }
}

/// `value` under a path of keys.
pub(super) fn nested(path: &[&str], value: Value) -> Value {
    let mut whole = Value::Null;
    *path.iter().fold(&mut whole, |inner, key| &mut inner[*key]) = value;
    whole
}

/// Why a Deployment has not rolled out, if it has not.
pub(super) fn unready(deployment: &Value) -> Option<String> {
    let count = |path| deployment.at(path).as_u64().unwrap_or_default();
    let (wanted, available) = (count("spec.replicas"), count("status.availableReplicas"));
    let is_current = count("status.observedGeneration") >= count("metadata.generation")
        && count("status.updatedReplicas") == wanted
        && count("status.replicas") == wanted;
    let state = if is_current { "" } else { ", and its rollout is not finished" };
    (!is_current || available < wanted.max(1)).then(|| format!("{available} of {wanted} pods are available{state}"))
}

fn has_fields(object: &Value, fields: &Value) -> bool {
    fields.as_object().into_iter().flatten().all(|(key, value)| match value {
        Value::Object(_) => has_fields(&object[key], value),
        _ => object[key] == *value,
    })
}

/// A patch that replaces a whole list or text must fail if someone else has written since the read.
fn guarded(object: &Value, mut patch: Value) -> Next<'static> {
    patch["metadata"]["resourceVersion"] = object.at("metadata.resourceVersion").clone();
    Next::Patch(patch)
}
