//! Keeps the passwords that Rancher holds out of sight, and in place.
//!
//! A proxy's password is part of a variable's value. The cluster file has that value without the login, and the two
//! count as equal.

use serde_json::Value;

use super::json::{self, Json};
use crate::{certificate, problem::quoted, redact};

/// `value` for people to read.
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
            !old.is_empty() && [old, &redact::strip(without_key(old))].contains(&value)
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
