//! The commands that bring back an agent which a change has cut off from Rancher.
//!
//! They state the values that the agent is to have, so they are right whether or not Rancher has put those back
//! already. `kubectl rollout undo` is not: after Rancher's own undo it returns to the revision that failed.

use drover_model::{
    setting::{Setting, secrets},
    text::{
        json::{self, Json},
        shell_word,
    },
};
use serde_json::{Value, json};

use super::{Change, Edit, risk};
use crate::render::{AGENT_NAME, AGENT_NAMESPACE, agent::CONTAINER};

/// Which values of a change the agent is to have.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Before,
    After,
}

impl Change {
    /// The commands that give the cluster agent one side of the edits that can cut it off, one to a line.
    pub(crate) fn recovery(&self, side: Side) -> String {
        let (mut assignments, mut container) = (Vec::new(), Value::Null);
        for Edit { setting, before, after } in self.edits.iter().filter(|edit| risk::can_cut_off(edit)) {
            let (wanted, other) = if side == Side::Before { (before, after) } else { (after, before) };
            match setting {
                Setting::Variables => variables(wanted, other, &mut assignments, &mut container),
                Setting::ImageOverride => container["image"] = wanted.as_str().unwrap_or(self.deployed_image()).into(),
                _ => container["resources"] = replacing(wanted),
            }
        }
        let kubectl = format!("kubectl --context CONTEXT -n {AGENT_NAMESPACE}");
        let mut commands = Vec::new();
        if !assignments.is_empty() {
            commands.push(format!("{kubectl} set env deployment/{AGENT_NAME} {}", assignments.join(" ")));
        }
        if !container.is_null() {
            container["name"] = CONTAINER.into();
            let patch = json!({"spec": {"template": {"spec": {"containers": [container]}}}});
            commands.push(format!("{kubectl} patch deployment/{AGENT_NAME} -p {}", shell_word(&patch.to_string())));
        }
        commands.join("\n")
    }

    fn deployed_image(&self) -> &str {
        self.base().map_or("", |base| &base.management().status.agent_image)
    }
}

/// Adds the arguments of `kubectl set env` that turn the `other` variables into the `wanted` ones. That command cannot
/// write `valueFrom`, so such a variable goes into the container's patch.
fn variables(wanted: &Value, other: &Value, assignments: &mut Vec<String>, container: &mut Value) {
    let [wanted, other] = [wanted, other].map(|list| risk::connection_variables(list).collect::<Vec<_>>());
    let mut references = Vec::new();
    for variable in wanted.iter().filter(|variable| !other.contains(variable)) {
        let name = variable.text("name");
        if variable.has("valueFrom") {
            references.push(json!({"name": name, "value": Value::Null, "valueFrom": variable["valueFrom"]}));
        } else if secrets::masked(variable) == **variable {
            assignments.push(format!("{name}={}", shell_word(variable.text("value"))));
        } else {
            // The shell stops with this message unless the user has supplied the secret.
            let holder = format!("AGENT_{}", name.to_ascii_uppercase().replace(['-', '.'], "_"));
            assignments.push(format!("{name}=\"${{{holder}:?set it to the whole value of {name}, secret included}}\""));
        }
    }
    let is_wanted = |name: &str| wanted.iter().any(|variable| variable.text("name") == name);
    let names = other.iter().map(|variable| variable.text("name"));
    assignments.extend(names.filter(|name| !is_wanted(name)).map(|name| shell_word(&format!("{name}-"))));
    if !references.is_empty() {
        container["env"] = references.into();
    }
}

/// A map for a strategic merge patch, which takes the place of the whole one that is there.
fn replacing(map: &Value) -> Value {
    let mut patch = map.clone();
    json::put(&mut patch, &["$patch"], "replace".into());
    patch
}
