//! Flattens a Kubernetes object into one of Norman's.

use serde_json::{Value, json};

use crate::controllers::tokens;
use crate::json::Json;
use crate::model::{CREATOR, shape, state};
use crate::rancher::{Rancher, setting_value};

pub fn format(rancher: &Rancher, kind: &str, object: &Value) -> Value {
    let mut object = object.clone();
    if kind == "clusterRegistrationToken" {
        tokens::reveal(rancher, &mut object);
    }
    let fields = object.entries("spec").chain(object.entries("status"));
    let mut item = json!({"name": object.name()});
    fields.for_each(|(field, value)| item[field] = value.clone());
    for (field, renamed) in [("displayName", "name"), ("clusterName", "clusterId")] {
        if let Some(value) = item.as_object_mut().and_then(|item| item.remove(field)) {
            item[renamed] = value;
        }
    }
    match kind {
        "cluster" => shape::tag(kind, &mut item),
        "cloudCredential" => describe_credential(&object, &mut item),
        "setting" => {
            item["value"] = setting_value(&object).into();
            item["default"] = object["default"].clone();
        }
        _ => {}
    }
    for (field, source) in
        [("labels", "labels"), ("annotations", "annotations"), ("created", "creationTimestamp"), ("uuid", "uid")]
    {
        item.put(field, object["metadata"][source].clone());
    }
    item.put("removed", object.at("metadata.deletionTimestamp").clone());
    if let Some(annotations) = item.get_mut("annotations").and_then(Value::as_object_mut) {
        annotations.remove(CREATOR);
    }
    item["creatorId"] = object.at("metadata.annotations")[CREATOR].clone();

    let state = state::summary(&object);
    item["state"] = state["name"].clone();
    item["transitioning"] = [("error", "error"), ("transitioning", "yes")]
        .into_iter()
        .find(|(flag, _)| state[flag] == true)
        .map_or("no", |(_, word)| word)
        .into();
    item["transitioningMessage"] = state["message"].clone();

    let id = object.key().replace('/', ":");
    let own = format!("{}/v3/{}s/{id}", rancher.url, kind.to_lowercase());
    item["actions"] = if kind == "cluster" {
        json!({"generateKubeconfig": format!("{own}?action=generateKubeconfig")})
    } else {
        json!({})
    };
    item["links"] = json!({"self": own, "update": own, "remove": own});
    item["type"] = kind.into();
    item["baseType"] = kind.into();
    item["id"] = id.into();
    item
}

/// A credential's Secret has keys such as `amazonec2credentialConfig-defaultRegion`. Passwords are left out.
fn describe_credential(secret: &Value, item: &mut Value) {
    item["name"] = secret.annotation("field.cattle.io/name").into();
    for (key, _) in secret.entries("data") {
        let Some((config, field)) = key.split_once('-') else { continue };
        item[config] = item[config].as_object().cloned().unwrap_or_default().into();
        if !["authEncodedJson", "clientSecret", "secretKey"].contains(&field) {
            item[config][field] = secret.secret(key).into();
        }
    }
}
