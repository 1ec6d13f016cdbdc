//! The calls that the use cases make, answered as Rancher does.

use drover_model::{file::bookkeeping::CREATOR, text::json::Json};
use drover_rancher::transport::Request;
use serde_json::{Value, json};

use super::{
    User, World,
    world::{NOW, id},
};

type Answer = (u16, Value);

pub fn answer(world: &mut World, user: User, request: &Request) -> Answer {
    let path = request.path.split('?').next().unwrap().replace("%2E", ".");
    let segments: Vec<&str> = path.split('/').skip(1).collect();
    let body: Value = request.body.as_deref().map_or(Value::Null, |body| serde_json::from_str(body).unwrap());
    let login = format!("{user:?}").to_lowercase();
    let all = || world.clusters.values();
    match (request.method, &segments[..]) {
        ("GET", ["v1", "management.cattle.io.settings"]) => list(
            [
                ("server-url", "https://rancher.example.com"),
                ("server-version", "v2.15.0"),
                ("agent-tls-mode", "system-store"),
                ("install-uuid", &world.install_uuid),
            ]
            .map(|(id, value)| json!({"id": id, "value": value})),
        ),
        ("GET", ["v3", "users"]) => list([json!({"id": format!("u-{login}"), "username": login, "me": true})]),
        ("GET", ["v1", "management.cattle.io.clusters"]) => {
            list(world.stale_list.clone().unwrap_or_else(|| all().cloned().collect()))
        }
        ("GET", ["v1", "management.cattle.io.clusters", id]) => found(world.clusters.get(*id)),
        ("GET", ["v1", _]) => list([]),
        ("GET", ["v3", "clusters"]) => list(all().map(outline)),
        ("POST", ["v3", "clusters"]) => create(world, user, body),
        ("PUT", ["v3", "clusters", id]) => put(world, user, id, body),
        ("GET", ["k8s", "clusters", id, rest @ ..]) => downstream(world, id, rest),
        (_, ["apis" | "api", ..]) if user != User::Admin => (403, json!({"reason": "Forbidden"})),
        ("GET", ["apis", _, _, "clusters", "local"] | ["apis", _, _, "fleetworkspaces", "fleet-default"]) => {
            (200, json!({}))
        }
        ("GET", ["apis", _, _, "clusters"]) => (200, json!({"items": all().collect::<Vec<_>>()})),
        ("PATCH", ["apis", _, _, "clusters", id]) => patch(world, id, &body),
        ("GET", ["api", "v1", "namespaces", _, "secrets", name]) => found(world.secrets.get(*name)),
        ("POST", ["api", "v1", "namespaces", _, "secrets"])
            if world.secrets.contains_key(body.text("metadata.name")) =>
        {
            (409, json!({"reason": "AlreadyExists"}))
        }
        ("POST" | "PUT", ["api", "v1", "namespaces", _, "secrets", ..]) => {
            world.secrets.insert(body.text("metadata.name").into(), body.clone());
            (200, body)
        }
        ("GET", _) => found(None),
        (method, _) => panic!("the fake Rancher does not know {method} {path}"),
    }
}

fn list(items: impl IntoIterator<Item = Value>) -> Answer {
    (200, json!({"data": items.into_iter().collect::<Value>()}))
}

fn found(object: Option<&Value>) -> Answer {
    object.map_or((404, json!({"reason": "NotFound"})), |object| (200, object.clone()))
}

fn outline(cluster: &Value) -> Value {
    let metadata = &cluster["metadata"];
    json!({"id": metadata["name"], "name": cluster.at("spec.displayName"), "state": metadata["state"]["name"], "labels": metadata["labels"]})
}

/// Kubernetes' JSON Patch, in which a test for `null` passes where there is nothing.
fn patch(world: &mut World, id: &str, operations: &Value) -> Answer {
    let Some(old) = world.clusters.get(id) else { return found(None) };
    let mut cluster = old.clone();
    for operation in operations.as_array().unwrap() {
        let has_passed = match operation.text("op") {
            "test" => *cluster.pointer(operation.text("path")).unwrap_or(&Value::Null) == operation["value"],
            _ => json_patch::patch(&mut cluster, &[serde_json::from_value(operation.clone()).unwrap()]).is_ok(),
        };
        if !has_passed {
            return (422, json!({"reason": "Invalid"}));
        }
    }
    if cluster.at("metadata.resourceVersion") != old.at("metadata.resourceVersion") {
        return (409, json!({"reason": "Conflict"}));
    }
    (200, world.store(cluster, Some(User::Admin)))
}

/// Norman has no guard: the last writer wins.
fn put(world: &mut World, user: User, id: &str, body: Value) -> Answer {
    let Some(mut cluster) = world.clusters.get(id).cloned() else { return found(None) };
    merge(&mut cluster, body);
    (200, outline(&world.store(cluster, Some(user))))
}

/// Norman refuses only a name that its caller can see.
fn create(world: &mut World, user: User, body: Value) -> Answer {
    let creator = format!("u-{user:?}").to_lowercase();
    let is_seen = |cluster: &&Value| ["", &creator].contains(&cluster.annotation(CREATOR)) || user == User::Admin;
    if world.clusters.values().filter(is_seen).any(|cluster| *cluster.at("spec.displayName") == body["name"]) {
        return (422, json!({"code": "NotUnique"}));
    }
    let id = id(world.history.len());
    let metadata = json!({"name": id, "uid": id, "creationTimestamp": NOW, "state": {"name": "pending"}});
    let mut cluster = json!({"metadata": metadata, "spec": {"fleetWorkspaceName": "fleet-default"}});
    merge(&mut cluster, body);
    cluster["metadata"]["annotations"][CREATOR] = creator.into();
    (201, outline(&world.store(cluster, Some(user))))
}

fn merge(cluster: &mut Value, mut body: Value) {
    let fields = body.as_object_mut().unwrap();
    fields.remove("type");
    cluster["spec"]["displayName"] = fields.remove("name").unwrap();
    for key in ["labels", "annotations"] {
        if let Some(map) = fields.remove(key) {
            cluster["metadata"][key] = map;
        }
    }
    json_patch::merge(&mut cluster["spec"], &body);
}

/// A cluster of one node.
fn downstream(world: &World, id: &str, path: &[&str]) -> Answer {
    match path {
        ["apis", "apps", "v1", "namespaces", _, "deployments", _] => {
            let available = u8::from(!world.stalled.contains(id));
            (200, json!({"status": {"replicas": 1, "updatedReplicas": 1, "availableReplicas": available}}))
        }
        ["api", "v1", "nodes"] => {
            let size = json!({"cpu": "4", "memory": "16Gi", "pods": "110"});
            let status = json!({"allocatable": size, "conditions": [{"type": "Ready", "status": "True"}]});
            let node = json!({"metadata": {"name": "node", "labels": {"kubernetes.io/os": "linux"}}, "status": status});
            (200, json!({"apiVersion": "v1", "kind": "NodeList", "items": [node]}))
        }
        ["api", "v1", .., "pods"] => (200, json!({"apiVersion": "v1", "kind": "PodList", "items": []})),
        _ => found(None),
    }
}
