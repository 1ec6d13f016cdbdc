//! Reads and changes Rancher's objects as JSON, so that fields which Drover does not know survive.

use serde_json::{Map, Value};

/// Reading by a path of keys, such as `status.version.gitVersion`. What is absent reads as empty.
pub trait Json {
    /// The value at `path`, or `Null`.
    fn at(&self, path: &str) -> &Value;

    /// The string at `path`.
    fn text(&self, path: &str) -> &str {
        self.at(path).as_str().unwrap_or_default()
    }

    /// The items of the list at `path`.
    fn items(&self, path: &str) -> &[Value] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }

    /// Whether there is a value at `path`.
    fn has(&self, path: &str) -> bool {
        !self.at(path).is_null()
    }

    /// The annotation `key`.
    fn annotation(&self, key: &str) -> &str {
        self.at("metadata.annotations")[key].as_str().unwrap_or_default()
    }

    /// The condition of this type, or `Null`.
    fn condition(&self, name: &str) -> &Value {
        self.items("status.conditions").iter().find(|found| found.text("type") == name).unwrap_or(&Value::Null)
    }

    /// Whether the condition of this type is true.
    fn is(&self, name: &str) -> bool {
        self.condition(name).text("status") == "True"
    }
}

impl Json for Value {
    fn at(&self, path: &str) -> &Value {
        path.split('.').fold(self, |value, key| &value[key])
    }
}

/// The entries of a map; none for anything else.
pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The keys that either map has, each once.
pub fn keys_of_both<'a>(a: &'a Value, b: &'a Value) -> impl Iterator<Item = &'a String> {
    entries(a).chain(entries(b).filter(|(key, _)| a.get(key).is_none())).map(|(key, _)| key)
}

/// The value at a path of keys and list indexes, or `Null`.
pub fn get<'a>(object: &'a Value, path: &[String]) -> &'a Value {
    path.iter().fold(object, |value, step| match step.parse::<usize>() {
        Ok(index) if value.is_array() => &value[index],
        _ => &value[step],
    })
}

/// Puts `value` at `path`, making the maps that lead there. `Null` removes the entry.
pub fn put(object: &mut Value, path: &[impl AsRef<str>], value: Value) {
    let Some((step, rest)) = path.split_first() else { return *object = value };
    let step = step.as_ref();
    match object {
        Value::Array(items) => {
            if let Some(item) = step.parse().ok().and_then(|index: usize| items.get_mut(index)) {
                put(item, rest, value);
            }
        }
        Value::Object(map) if !value.is_null() => put(map.entry(step).or_insert(Value::Null), rest, value),
        Value::Object(map) if rest.is_empty() => drop(map.shift_remove(step)),
        Value::Object(map) => map.get_mut(step).into_iter().for_each(|inner| put(inner, rest, Value::Null)),
        _ if value.is_null() => {}
        _ => {
            *object = Map::new().into();
            put(object, path, value);
        }
    }
}

/// Drops what Go leaves out when Rancher rewrites an object, so that both spellings compare equal.
/// Empty maps stay, since an empty affinity or selector means something.
pub fn omit_empty(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(omit_empty),
        Value::Object(map) => map.retain(|key, value| {
            if key != "matchLabels" {
                omit_empty(value);
            }
            match value {
                Value::Null => false,
                Value::String(text) => !(text.is_empty() || key == "divisor" && text == "0"),
                Value::Array(items) => !items.is_empty(),
                Value::Object(inner) => !(inner.is_empty() && is_string_map(key)),
                _ => true,
            }
        }),
        _ => {}
    }
}

/// Whether the field `key` of an agent's settings is a map of strings, and not a struct.
pub fn is_string_map(key: &str) -> bool {
    matches!(key, "limits" | "requests" | "matchLabels")
}
