//! Puts back into a recorded value what the record leaves out: unchanged variables, and secrets.

use drover_model::{
    record::KEPT,
    secret::{MASK, variable},
    secrets_file::{ClusterSecrets, Missing},
    setting::secrets,
    text::json::Json,
};
use serde_json::Value;

/// `recorded` with the variables that its edit left alone taken from `now`, as far as that still has them.
///
/// The first records marked none of these, so there a masked variable that the `other` side has too counts as one,
/// unless the edit `changes_secret`.
pub(super) fn with_unchanged(recorded: &Value, other: &Value, changes_secret: bool, now: &Value) -> Value {
    let Some(recorded) = recorded.as_array() else { return recorded.clone() };
    let is_on_both_sides = |entry: &Value| other.as_array().is_some_and(|all| all.contains(entry));
    let fill = |entry: &Value| match namesake(now, entry) {
        current if entry.has(KEPT) => current.cloned(),
        Some(current) if is_login_of(entry, current) && is_on_both_sides(entry) && !changes_secret => {
            Some(current.clone())
        }
        _ => Some(entry.clone()),
    };
    or_null(recorded.iter().filter_map(fill).collect())
}

/// `value` with the secrets that were `given` for its masked variables, and those that are still missing.
/// A secret counts as missing if it `is_wrong` for its variable.
pub(super) fn with_secrets(
    value: &Value,
    given: &ClusterSecrets,
    is_wrong: impl Fn(&Value, &str) -> bool,
) -> (Value, Vec<Missing>) {
    let mut value = value.clone();
    let mut missing = Vec::new();
    for entry in value.as_array_mut().into_iter().flatten().filter(|entry| entry.text("value").contains(MASK)) {
        let name = entry.text("name");
        let bare = variable::without_proxy_login(name, entry.text("value"));
        let (found, lack) = match bare.contains(MASK) {
            true => (given.variable(name).cloned(), Missing::Variable(name.into())),
            false => (given.with_proxy_login(&bare), Missing::ProxyLogin(bare)),
        };
        match found.filter(|secret| !is_wrong(entry, secret.expose())).ok_or(lack) {
            Ok(secret) => entry["value"] = secret.expose().as_str().into(),
            Err(lack) if missing.contains(&lack) => {}
            Err(lack) => missing.push(lack),
        }
    }
    (value, missing)
}

/// `value` with each variable that is still masked as it is `now`, or absent if it is absent now.
pub(super) fn with_current_secrets(value: &Value, now: &Value) -> Value {
    let Some(variables) = value.as_array() else { return value.clone() };
    let fill =
        |entry: &Value| if secrets::has_mask(entry) { namesake(now, entry).cloned() } else { Some(entry.clone()) };
    or_null(variables.iter().filter_map(fill).collect())
}

/// Whether `masked` is the address of `current` with its login masked.
pub(super) fn is_login_of(masked: &Value, current: &Value) -> bool {
    masked["value"] != MASK && secrets::has_mask(masked) && secrets::could_be(masked, current)
}

pub(super) fn namesake<'a>(variables: &'a Value, entry: &Value) -> Option<&'a Value> {
    variables.as_array()?.iter().find(|other| other.has("name") && other["name"] == entry["name"])
}

fn or_null(items: Vec<Value>) -> Value {
    if items.is_empty() { Value::Null } else { items.into() }
}
