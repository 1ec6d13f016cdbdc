//! The frame of a Kubernetes object.
//!
//! What users set has Kubernetes' own types. Whole objects do not: their metadata brings a date library and their pod
//! every kind of volume, which would make the page much larger.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value};

pub(super) struct Object<'a> {
    api_version: &'static str,
    kind: &'static str,
    metadata: Metadata<'a>,
}

#[derive(Default)]
pub(super) struct Metadata<'a> {
    pub name: &'a str,
    pub namespace: Option<&'a str>,
    pub labels: Value,
    pub annotations: Value,
}

impl<'a> Object<'a> {
    pub fn new(api_version: &'static str, kind: &'static str, metadata: Metadata<'a>) -> Self {
        Self { api_version, kind, metadata }
    }

    /// The whole object, with `body` after its metadata.
    pub fn with<const N: usize>(self, body: [(&str, Value); N]) -> Value {
        self.finish(body.into())
    }

    pub fn secret(metadata: Metadata<'a>, secret_type: &str, data: &[(&str, &str)]) -> Value {
        let data = data.iter().map(|(key, text)| (*key, BASE64_STANDARD.encode(text).into())).collect();
        Self::new("v1", "Secret", metadata).with([("data", object_of(data)), ("type", secret_type.into())])
    }

    fn finish(self, body: Vec<(&str, Value)>) -> Value {
        let Metadata { name, namespace, labels, annotations } = self.metadata;
        let metadata = present([
            ("annotations", annotations),
            ("labels", labels),
            ("name", name.into()),
            ("namespace", namespace.into()),
        ]);
        let mut fields =
            vec![("apiVersion", self.api_version.into()), ("kind", self.kind.into()), ("metadata", metadata)];
        fields.extend(body);
        object_of(fields)
    }
}

/// An object of the fields that have a value. Unlike `json!`, it moves the values instead of copying them.
pub(super) fn present<const N: usize>(fields: [(&str, Value); N]) -> Value {
    object_of(fields.into())
}

fn object_of(fields: Vec<(&str, Value)>) -> Value {
    let mut object = Map::with_capacity(fields.len());
    object.extend(fields.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.into(), value)));
    object.into()
}
