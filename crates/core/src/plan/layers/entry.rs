//! Agent settings taken apart into what a profile adds, replaces and removes singly: one variable, one toleration,
//! one quantity.

use serde_json::Value;

use crate::{
    model::Agent,
    plan::{
        field::{ENV_VARS, Field, PARTS, SCHEDULING},
        json::{self, Json},
    },
    wording::quoted,
};

/// One such part.
pub(in crate::plan) struct Entry<'a> {
    pub field: &'a Field,
    /// Its name within the field: a variable's name, a toleration's key, or `limits` and `memory`.
    pub steps: Vec<&'a str>,
    pub value: &'a Value,
}

impl Entry<'_> {
    /// Its name, as a profile's `unset` spells it.
    pub fn name(&self) -> String {
        self.steps.iter().fold(self.field.0.clone(), |name, step| format!("{name}.{step}"))
    }

    /// Whether `name` is its own or that of something which holds it. Keys hold dots, so a prefix is not enough.
    pub fn is_named(&self, name: &str) -> bool {
        let group = self.steps.first().map(|step| format!("{}.{step}", self.field));
        self.field.is_named(name) || group.as_deref() == Some(name) || self.name() == name
    }

    /// Whether both say the same. `Equal` is a toleration's default operator.
    pub fn is(&self, other: &Entry<'_>) -> bool {
        let agrees = |key: &String| {
            let [a, b] = [self.value, other.value].map(|side| &side[key]);
            a == b || key == "operator" && [a, b].iter().all(|side| side.is_null() || **side == "Equal")
        };
        let is_toleration = self.field.key() == PARTS[0];
        (self.field, &self.steps) == (other.field, &other.steps)
            && (self.value == other.value || is_toleration && json::keys_of_both(self.value, other.value).all(agrees))
    }
}

/// The parts of `fields` that profiles can hold.
pub(in crate::plan) fn all<'a>(fields: impl IntoIterator<Item = (&'a Field, &'a Value)>) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    fields.into_iter().for_each(|(field, value)| split(field, value, &mut entries));
    entries
}

/// The value that has just these parts of one field.
pub(in crate::plan) fn join(entries: &[Entry<'_>]) -> Value {
    let mut whole = Value::Null;
    for Entry { field, steps, value } in entries {
        match &mut whole {
            Value::Array(items) => items.push((*value).clone()),
            _ if item_key(field).is_some() => whole = vec![(*value).clone()].into(),
            _ => json::put(&mut whole, steps, (*value).clone()),
        }
    }
    whole
}

/// Checks one name of a profile's `unset` list.
pub(crate) fn check_name(name: &str) -> Result<(), String> {
    let is_within = |field: &str| name.strip_prefix(field).is_some_and(|rest| rest.len() > 1 && rest.starts_with('.'));
    let is_agents = |agent: &Agent| {
        let fields = PARTS.map(|part| Field::of(*agent, part).0);
        let in_resources =
            |side| name == format!("{}.{side}", fields[2]) || is_within(&format!("{}.{side}", fields[2]));
        name == agent.key()
            || fields.iter().any(|field| field == name)
            || is_within(&fields[0])
            || ["requests", "limits"].into_iter().any(in_resources)
            || ["priorityClass", PARTS[5]].iter().any(|part| name == format!("{}.{part}", fields[3]))
    };
    if name == ENV_VARS || is_within(ENV_VARS) || Agent::ALL.iter().any(is_agents) {
        return Ok(());
    }
    Err(format!(
        "{} is not an agent setting such as agentEnvVars.NAME, clusterAgent.appendTolerations.KEY or \
         fleetAgent.overrideAffinity",
        quoted(name)
    ))
}

fn split<'a>(field: &'a Field, value: &'a Value, entries: &mut Vec<Entry<'a>>) {
    let mut add = |steps, value| entries.push(Entry { field, steps, value });
    if let Some(key) = item_key(field) {
        value.as_array().into_iter().flatten().for_each(|item| add(vec![item.text(key)], item));
    } else if field.agent().is_none() || value.is_null() {
    } else if [PARTS[2], SCHEDULING].contains(&field.key()) {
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
fn item_key(field: &Field) -> Option<&'static str> {
    let is_tolerations = field.agent().is_some() && field.key() == PARTS[0];
    if field.as_str() == ENV_VARS { Some("name") } else { is_tolerations.then_some("key") }
}
