//! `/k8s/clusters/ID`: the real downstream cluster's API, or the few answers that a simulated cluster has.

use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::{Value, json};

use super::call::{Answer, Call, Refusal, ok};
use super::kubernetes;
use crate::controllers::link::Link;
use crate::controllers::rollout;
use crate::json::Json;
use crate::manifest::{AGENT, NAMESPACE};

pub async fn route(call: &Call, id: &str) -> Answer {
    let user = call.user()?;
    let failure = |status: StatusCode, code: &str, message: &str| {
        Ok((status, json!({"Code": {"Code": code, "Status": status.as_u16()}, "Message": message}).to_string())
            .into_response())
    };
    if !call.may("get", id) {
        return Ok(
            Refusal::new(403, "Forbidden", format!("clusters.management.cattle.io \"{id}\" is forbidden")).as_status()
        );
    }
    let Some(cluster) = call.rancher.clusters.get(id) else {
        return failure(StatusCode::NOT_FOUND, "NotFound", "No cluster available");
    };
    let link = call.rancher.links.get(id);
    if !link.has_tunnel() {
        return failure(StatusCode::SERVICE_UNAVAILABLE, "ClusterUnavailable", "cluster agent disconnected");
    }

    let segments = &call.segments()[3..];
    let is_open_to_members = call.method() == "GET" && matches!(segments, ["version"] | ["api", "v1", "nodes", ..]);
    if !is_open_to_members && !call.may("update", id) {
        return Ok(Refusal::new(403, "Forbidden", format!("User \"{}\" is only a member of this cluster", user.id))
            .as_status());
    }
    match call.rancher.downstream.as_ref().filter(|_| link.is_downstream) {
        Some(downstream) => kubernetes::forward(call, &downstream.client, &format!("/{}", segments.join("/"))).await,
        None if call.method() != "GET" => {
            Ok(Refusal::new(405, "MethodNotAllowed", "a simulated cluster is read-only").as_status())
        }
        None => match simulate(&cluster, &link, segments) {
            Some(body) => ok(&body),
            None => Ok(Refusal::new(404, "NotFound", "the server could not find the requested resource").as_status()),
        },
    }
}

fn simulate(cluster: &Value, link: &Link, segments: &[&str]) -> Option<Value> {
    let list = |api_version: &str, kind: &str, items: Vec<Value>| json!({"apiVersion": api_version, "kind": format!("{kind}List"), "metadata": {"resourceVersion": "1"}, "items": items});
    let deployment = link.deployment.as_deref().cloned().map(|mut deployment| {
        let is_done = link.running.as_deref() == Some(deployment.at("spec.template"));
        deployment["status"] = rollout::status(&deployment, is_done, link.running.is_some());
        deployment
    });
    let version = cluster.text("status.version.gitVersion");
    Some(match segments {
        ["version"] => json!({"major": "1", "minor": version.split('.').nth(1), "gitVersion": version}),
        ["api", "v1", "nodes"] => list("v1", "Node", (1..=3).map(|number| node(number, version)).collect()),
        ["api", "v1", "namespaces", NAMESPACE] => {
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}})
        }
        ["apis", "apps", "v1", "namespaces", NAMESPACE, "deployments", AGENT] => deployment?,
        ["apis", "apps", "v1", "namespaces", NAMESPACE, "deployments"] | ["apis", "apps", "v1", "deployments"] => {
            list("apps/v1", "Deployment", deployment.into_iter().collect())
        }
        ["api", "v1", "namespaces", NAMESPACE, "pods"] | ["api", "v1", "pods"] => {
            let running = link.running.iter().flat_map(|template| [1, 2].map(|number| pod(number, template)));
            let leaving = link.leaving.iter().map(|template| {
                let mut pod = pod(3, template);
                pod["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z".into();
                pod
            });
            list("v1", "Pod", running.chain(leaving).collect())
        }
        _ => return None,
    })
}

fn node(number: u32, version: &str) -> Value {
    let name = format!("node-{number}");
    let labels = json!({"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "beta.kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"});
    let size = json!({"cpu": "4", "memory": "16Gi", "pods": "110"});
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "spec": {}, "status": {
        "capacity": size,
        "allocatable": size,
        "conditions": [{"type": "Ready", "status": "True"}],
        "nodeInfo": {"kubeletVersion": version, "operatingSystem": "linux", "architecture": "amd64"},
    }})
}

fn pod(number: u32, template: &Value) -> Value {
    let container = &template.at("spec.containers")[0];
    let state = json!({"name": container["name"], "image": container["image"], "imageID": "", "ready": true, "restartCount": 0, "state": {"running": {}}});
    let status =
        json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}], "containerStatuses": [state]});
    let metadata =
        json!({"name": format!("{AGENT}-{number}"), "namespace": NAMESPACE, "labels": template.at("metadata.labels")});
    let mut pod =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"], "status": status});
    pod["spec"]["nodeName"] = format!("node-{number}").into();
    pod
}
