//! The rule for secrets, applied to the value of a setting or to a whole object.

use serde_json::Value;

use crate::{
    secret::{self, MASK, variable},
    text::json::Json,
};

/// `value` for a diff or a record.
pub fn masked(value: &Value) -> Value {
    let mask = |text: &str| if secret::holds_private_key(text) { MASK.into() } else { secret::mask(text) };
    convert(value, variable::masked, mask)
}

/// `value` for the cluster file.
pub fn for_file(value: &Value) -> Value {
    convert(value, variable::for_file, secret::strip)
}

/// `value` without the logins in its proxy addresses. Other secrets stay.
pub fn without_proxy_logins(value: &Value) -> Value {
    convert(value, variable::without_proxy_login, |text| text.into())
}

/// Both sides of an edit for people to read. A secret that changes says so.
pub fn masked_pair(before: &Value, after: &Value) -> (Value, Value) {
    let old = masked(before);
    let mut new = masked(after);
    for (index, variable) in new.as_array_mut().into_iter().flatten().enumerate() {
        let is_new = !holds(before, &after[index]);
        if is_new && holds(&old, variable) {
            variable["value"] = variable.text("value").replace(MASK, &format!("{MASK}(new)")).into();
        }
    }
    (old, new)
}

/// Whether `before` has a secret that `after` lacks, so that no record could bring it back.
pub fn is_dropped(before: &Value, after: &Value) -> bool {
    match before {
        Value::Array(items) => items.iter().any(|item| masked(item) != *item && !holds(after, item)),
        _ => masked(before) != *before,
    }
}

/// Whether `value` has a mask in place of a secret.
pub fn has_mask(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains(MASK),
        Value::Array(items) => items.iter().any(has_mask),
        Value::Object(map) => map.values().any(has_mask),
        _ => false,
    }
}

/// Whether `actual` is a value that masking may have turned into `masked`.
pub fn could_be(masked: &Value, actual: &Value) -> bool {
    match (masked, actual) {
        (Value::String(masked), Value::String(actual)) => secret::could_be(masked, actual),
        (Value::Array(masked), Value::Array(actual)) => {
            masked.len() == actual.len() && masked.iter().zip(actual).all(|(masked, actual)| could_be(masked, actual))
        }
        (Value::Object(masked), Value::Object(fields)) => {
            masked.len() == fields.len() && masked.iter().all(|(key, masked)| could_be(masked, &actual[key]))
        }
        _ => masked == actual,
    }
}

fn holds(list: &Value, item: &Value) -> bool {
    list.as_array().is_some_and(|items| items.contains(item))
}

/// `value` with each variable's value passed through `in_variable`, and every other text through `in_text`.
fn convert(value: &Value, in_variable: fn(&str, &str) -> String, in_text: fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => in_text(text).into(),
        Value::Array(items) => items.iter().map(|item| convert(item, in_variable, in_text)).collect(),
        Value::Object(map) => {
            let name = value["name"].as_str();
            let field = |(key, field): (&String, &Value)| match name.zip(field.as_str()) {
                Some((name, text)) if key == "value" => (key.clone(), in_variable(name, text).into()),
                _ => (key.clone(), convert(field, in_variable, in_text)),
            };
            map.iter().map(field).collect()
        }
        other => other.clone(),
    }
}
