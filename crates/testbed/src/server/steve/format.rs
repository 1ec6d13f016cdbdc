//! Turns a Kubernetes object into one of Steve's items.

use std::sync::Arc;

use serde_json::{Value, json};

use super::types::Type;
use crate::controllers::{tokens, twin};
use crate::json::Json;
use crate::model::{is_management_id, state};
use crate::rancher::{Rancher, setting_value};
use crate::server::call::Call;

pub struct Formatter {
    pub kind: Arc<Type>,
    rancher: Arc<Rancher>,
    include: Vec<String>,
    exclude: Vec<String>,
}

impl Formatter {
    pub fn new(call: &Call, kind: &Arc<Type>) -> Self {
        let paths = |name| call.parameters(name).map(str::to_owned).collect();
        Self {
            kind: Arc::clone(kind),
            rancher: Arc::clone(&call.rancher),
            include: paths("include"),
            exclude: paths("exclude"),
        }
    }

    pub fn format(&self, object: &Value) -> Value {
        let mut item = object.clone();
        item["metadata"]["state"] = state::summary(object);
        item["metadata"]["fields"] = json!([object.name(), object.at("metadata.creationTimestamp")]);
        item["metadata"]["relationships"] = Value::Null;
        let conditions = item.pointer_mut("/status/conditions").and_then(Value::as_array_mut);
        for condition in conditions.into_iter().flatten() {
            condition["error"] = (condition["reason"] == "Error").into();
            condition["transitioning"] = (condition["status"] == "Unknown").into();
        }
        match self.kind.id.as_str() {
            "management.cattle.io.cluster" => {
                item["metadata"]["state"] = state::summary_of_conditions(object);
                item["metadata"]["relationships"] = self.twin_of(object);
            }
            "management.cattle.io.setting" => item["value"] = setting_value(object).into(),
            "management.cattle.io.clusterregistrationtoken" => tokens::reveal(&self.rancher, &mut item),
            _ => {}
        }
        item.put("_type", object["type"].clone());

        if !self.include.is_empty() {
            let whole = std::mem::replace(&mut item, json!({}));
            self.include.iter().for_each(|path| item.put(path, whole.at(path).clone()));
        }
        self.exclude.iter().for_each(|path| item.put(path, Value::Null));

        let (key, url) = (object.key(), &self.rancher.url);
        let own = format!("{url}/v1/{}/{key}", self.kind.plural_id);
        item["links"] = json!({"self": own, "update": own, "remove": own, "view": format!("{url}{}", self.kind.resource.object(&key))});
        item["type"] = self.kind.id.as_str().into();
        item["id"] = key.into();
        item
    }

    /// The one relationship that is imitated. From 2.15 the dashboard finds a cluster's provisioning object by it.
    fn twin_of(&self, cluster: &Value) -> Value {
        let relationship = |twin: Arc<Value>| {
            let [id, kind] = if is_management_id(twin.name()) { ["toId", "toType"] } else { ["fromId", "fromType"] };
            json!({id: twin.key(), kind: "provisioning.cattle.io.cluster", "rel": "applies"})
        };
        twin::of(&self.rancher, cluster.name()).map(relationship).into_iter().collect()
    }
}
