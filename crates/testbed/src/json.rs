//! Short ways to read and edit Kubernetes objects held as JSON.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

/// Reading treats anything absent as empty, as Go does. Paths are separated by dots.
pub trait Json {
    fn at(&self, path: &str) -> &Value;

    /// Sets a value, making parents as needed. Null removes it.
    fn put(&mut self, path: &str, value: Value);

    fn text(&self, path: &str) -> &str {
        self.at(path).as_str().unwrap_or_default()
    }

    fn items(&self, path: &str) -> &[Value] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }

    fn entries(&self, path: &str) -> impl Iterator<Item = (&String, &Value)> {
        self.at(path).as_object().into_iter().flat_map(Map::iter)
    }

    fn has(&self, path: &str) -> bool {
        !self.at(path).is_null()
    }

    fn name(&self) -> &str {
        self.text("metadata.name")
    }

    fn namespace(&self) -> &str {
        self.text("metadata.namespace")
    }

    /// `namespace/name`, or the name alone for an object without a namespace.
    fn key(&self) -> String {
        if self.namespace().is_empty() { self.name().into() } else { format!("{}/{}", self.namespace(), self.name()) }
    }

    fn annotation(&self, key: &str) -> &str {
        self.at("metadata.annotations")[key].as_str().unwrap_or_default()
    }

    /// One decoded entry of a Secret.
    fn secret(&self, key: &str) -> String {
        let bytes = BASE64_STANDARD.decode(self.at("data")[key].as_str().unwrap_or_default());
        String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
    }
}

impl Json for Value {
    fn at(&self, path: &str) -> &Value {
        path.split('.').filter(|key| !key.is_empty()).fold(self, |value, key| &value[key])
    }

    fn put(&mut self, path: &str, value: Value) {
        if value.is_null() && !self.is_object() {
            return;
        }
        match (path.split_once('.'), value) {
            (Some((key, rest)), Value::Null) => self.get_mut(key).into_iter().for_each(|v| v.put(rest, Value::Null)),
            (Some((key, rest)), value) => self[key].put(rest, value),
            (None, Value::Null) => drop(self.as_object_mut().map(|object| object.remove(path))),
            (None, value) => self[path] = value,
        }
    }
}

/// The time so many minutes from now, as Kubernetes writes it.
pub fn timestamp(minutes: i64) -> String {
    let time = OffsetDateTime::now_utc().truncate_to_second() + time::Duration::minutes(minutes);
    time.format(&Rfc3339).expect("the present can be written as RFC 3339")
}
