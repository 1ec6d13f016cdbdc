//! Agent settings taken apart into what a profile adds, replaces and removes singly: one variable, one toleration,
//! one quantity.

use serde_json::Value;

use super::{AgentSetting, Setting};
use crate::{
    file::Agent,
    secret::variable::PLACEHOLDER,
    text::{
        json::{self, Json},
        wording::quoted,
    },
};

/// One such part.
pub struct Entry<'a> {
    /// The setting that it is a part of.
    pub setting: &'a Setting,
    /// Its name within the setting: a variable's name, a toleration's key, or `limits` and `memory`.
    pub steps: Vec<&'a str>,
    /// Its value.
    pub value: &'a Value,
}

impl Entry<'_> {
    /// Its name, as a profile's `unset` spells it.
    pub fn name(&self) -> String {
        self.steps.iter().fold(self.setting.to_string(), |name, step| format!("{name}.{step}"))
    }

    /// Whether `name` is its own or that of something which holds it. Keys hold dots, so a prefix is not enough.
    pub fn is_named(&self, name: &str) -> bool {
        let group = self.steps.first().map(|step| format!("{}.{step}", self.setting));
        self.setting.is_named(name) || group.as_deref() == Some(name) || self.name() == name
    }

    /// Whether both say the same. `Equal` is a toleration's default operator, and a secret's placeholder stands
    /// for any value.
    pub fn is(&self, other: &Entry<'_>) -> bool {
        let agrees = |key: &String| {
            let [a, b] = [self.value, other.value].map(|side| &side[key]);
            a == b || key == "operator" && [a, b].iter().all(|side| side.is_null() || **side == "Equal")
        };
        let is_toleration = matches!(self.setting, Setting::Agent(_, AgentSetting::Tolerations));
        let is_kept_secret = [self.value, other.value].iter().any(|side| side["value"] == PLACEHOLDER);
        (self.setting, &self.steps) == (other.setting, &other.steps)
            && (self.value == other.value
                || is_kept_secret
                || is_toleration && json::keys_of_both(self.value, other.value).all(agrees))
    }
}

/// The parts of `settings` that profiles can hold.
pub fn all<'a>(settings: impl IntoIterator<Item = (&'a Setting, &'a Value)>) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    settings.into_iter().for_each(|(setting, value)| split(setting, value, &mut entries));
    entries
}

/// The value that has just these parts of one field.
pub fn join(entries: &[Entry<'_>]) -> Value {
    let mut whole = Value::Null;
    for Entry { setting, steps, value } in entries {
        match &mut whole {
            Value::Array(items) => items.push((*value).clone()),
            _ if item_key(setting).is_some() => whole = vec![(*value).clone()].into(),
            _ => json::put(&mut whole, steps, (*value).clone()),
        }
    }
    whole
}

/// Checks one name of a profile's `unset` list.
pub(crate) fn check_name(name: &str) -> Result<(), String> {
    let is_within =
        |parent: &str| name.strip_prefix(parent).is_some_and(|rest| rest.len() > 1 && rest.starts_with('.'));
    let is_or_within = |parent: String| name == parent || is_within(&parent);
    let is_in = |setting: Setting| match setting {
        Setting::Variables | Setting::Agent(_, AgentSetting::Tolerations) => is_or_within(setting.to_string()),
        _ if setting.is_named(name) => true,
        Setting::Agent(_, AgentSetting::Resources) => {
            ["requests", "limits"].iter().any(|side| is_or_within(format!("{setting}.{side}")))
        }
        Setting::Agent(_, AgentSetting::Scheduling) => {
            ["priorityClass", "podDisruptionBudget"].iter().any(|part| name == format!("{setting}.{part}"))
        }
        _ => false,
    };
    let is_agents = |agent: Agent| AgentSetting::ALL.into_iter().any(|part| is_in(Setting::Agent(agent, part)));
    if is_in(Setting::Variables) || Agent::ALL.into_iter().any(is_agents) {
        return Ok(());
    }
    Err(format!(
        "{} is not an agent setting such as agentEnvVars.NAME, clusterAgent.appendTolerations.KEY or \
         fleetAgent.overrideAffinity",
        quoted(name)
    ))
}

fn split<'a>(setting: &'a Setting, value: &'a Value, entries: &mut Vec<Entry<'a>>) {
    let mut add = |steps, value| entries.push(Entry { setting, steps, value });
    if let Some(key) = item_key(setting) {
        value.as_array().into_iter().flatten().for_each(|item| add(vec![item.text(key)], item));
    } else if setting.agent().is_none() || value.is_null() {
    } else if matches!(setting, Setting::Agent(_, AgentSetting::Resources | AgentSetting::Scheduling)) {
        for (group, inner) in json::entries(value) {
            match json::is_string_map(group) {
                true => json::entries(inner).for_each(|(name, amount)| add(vec![group, name], amount)),
                false => add(vec![group], inner),
            }
        }
    } else {
        add(Vec::new(), value);
    }
}

/// What names an item of this field, if it is a list.
fn item_key(setting: &Setting) -> Option<&'static str> {
    match setting {
        Setting::Variables => Some("name"),
        Setting::Agent(_, AgentSetting::Tolerations) => Some("key"),
        _ => None,
    }
}
