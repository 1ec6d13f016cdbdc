//! Keeps the passwords that Rancher holds out of sight, and in place.
//!
//! A proxy's password is part of a variable's value. The cluster file has that value without the login, and the two
//! count as equal.

use serde_json::Value;

use super::json::{self, Json};
use crate::{certificate, redact, wording::quoted};

/// Both sides of an edit for people to read. A secret that changes says so.
pub(super) fn shown(before: &Value, after: &Value) -> [Value; 2] {
    let [old, mut new] = [before, after].map(|side| hidden(&masked(side)));
    for (index, variable) in new.as_array_mut().into_iter().flatten().enumerate() {
        let is_new = !before.as_array().is_some_and(|all| all.contains(&after[index]));
        if is_new && old.as_array().is_some_and(|all| all.contains(variable)) {
            *variable = json::map_text(variable, &|text| text.replace(redact::MASK, &format!("{}(new)", redact::MASK)));
        }
    }
    [old, new]
}

/// A variable, or a list of them, without the value of any that is named like a secret.
pub(super) fn hidden(value: &Value) -> Value {
    let mut value = value.clone();
    match &mut value {
        Value::Array(items) => items.iter_mut().for_each(|item| *item = hidden(item)),
        item if item.has("value") && redact::names_secret(item.text("name")) => item["value"] = redact::MASK.into(),
        _ => {}
    }
    value
}

/// Whether `before` has a password that `after` lacks.
pub(super) fn is_dropped(before: &Value, after: &Value) -> bool {
    let is_kept = |variable: &Value| after.as_array().is_some_and(|all| all.contains(variable));
    before.as_array().is_some_and(|all| all.iter().any(|variable| masked(variable) != *variable && !is_kept(variable)))
}

/// `value` without the secrets that show by their form.
pub(super) fn masked(value: &Value) -> Value {
    json::map_text(value, &|text| redact::redact(without_key(text)))
}

/// `value` for the cluster file.
pub(super) fn without(value: &Value) -> Value {
    json::map_text(value, &|text| redact::strip(without_key(text)))
}

/// Gives `wanted` variables the logins that `current` ones have for the same address.
///
/// # Errors
/// A variable would lose its login, which would cut the agent off. It is never carried to another address, since
/// that would send the password to a host that it was not meant for.
pub(super) fn keep(wanted: &mut Value, current: &Value) -> Result<(), String> {
    let current = current.as_array().map_or(&[][..], Vec::as_slice);
    for variable in wanted.as_array_mut().into_iter().flatten() {
        let (name, value) = (variable.text("name"), variable.text("value"));
        let namesake = current.iter().find(|old| old.text("name") == name);
        let is_same = |old: &&Value| {
            let old = old.text("value");
            let bare = redact::strip(without_key(old));
            // An address gets the scheme that it lacked along with its login.
            let short = bare.strip_prefix("http://").filter(|_| bare != old).unwrap_or(old);
            !old.is_empty() && [old, &bare, short].contains(&value)
        };
        let had_login = namesake.is_some_and(|old| redact::login_in(old.text("value")).is_some());
        match namesake.into_iter().chain(current).find(is_same) {
            Some(old) => variable["value"] = old["value"].clone(),
            None if had_login && !value.is_empty() && redact::login_in(value).is_none() => {
                return Err(format!(
                    "Rancher holds a login for {}, and it is not sent to a new address; give the login with the \
                     secrets, under `proxy`, or drop it with `unset: [proxyLogin]`",
                    quoted(name)
                ));
            }
            None => {}
        }
    }
    Ok(())
}

/// Gives masked `variables` back the passwords that `current` ones still have.
pub(super) fn restore(variables: &mut Value, current: &Value) {
    for variable in variables.as_array_mut().into_iter().flatten() {
        if let Some(old) = current.as_array().into_iter().flatten().find(|old| masked(old) == *variable) {
            variable.clone_from(old);
        }
    }
}

fn without_key(text: &str) -> &str {
    if certificate::holds_private_key(text) { redact::MASK } else { text }
}
