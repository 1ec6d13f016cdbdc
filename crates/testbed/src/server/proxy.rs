//! `/k8s/clusters/ID`: the real downstream cluster's API, or the few answers that a simulated cluster has.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::{Value, json};

use super::call::{Answer, Call, Refusal, ok};
use super::kubernetes;
use crate::controllers::connection;
use crate::controllers::link::Link;
use crate::controllers::rollout::Proxy;
use crate::json::Json;
use crate::manifest::{AGENT, NAMESPACE};
use crate::model::state::condition;
use crate::rancher::Rancher;

pub async fn route(call: &Call, id: &str) -> Answer {
    let user = call.user()?;
    let subject = format!("clusters.management.cattle.io \"{id}\"");
    if !call.may("get", id) {
        let message = format!("{subject} is forbidden: User \"{}\" cannot get resource \"clusters\"", user.id);
        return failure(StatusCode::FORBIDDEN, "Forbidden", &message);
    }
    let Some(cluster) = call.rancher.clusters.get(id).filter(|cluster| !cluster.has("metadata.deletionTimestamp"))
    else {
        return failure(StatusCode::NOT_FOUND, "NotFound", &format!("{subject} not found"));
    };
    if condition(&cluster, "Provisioned") != "True" {
        return failure(StatusCode::SERVICE_UNAVAILABLE, "ClusterUnavailable", "cluster not provisioned");
    }
    let Some(link) = wait_for_tunnel(&call.rancher, id).await else {
        let message = "error trying to reach service: cluster agent disconnected";
        return Ok((StatusCode::INTERNAL_SERVER_ERROR, message).into_response());
    };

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
        None => match simulate(&connection::kubernetes_version(&call.rancher, &cluster), &cluster, &link, segments) {
            Some(body) => ok(&body),
            None => Ok(Refusal::new(404, "NotFound", "the server could not find the requested resource").as_status()),
        },
    }
}

/// The proxy's own errors are JSON, but are sent as plain text.
fn failure(status: StatusCode, code: &str, message: &str) -> Answer {
    let body =
        json!({"Code": {"Code": code, "Status": status.as_u16()}, "Message": message, "Cause": null, "FieldName": ""});
    Ok((status, body.to_string()).into_response())
}

/// Rancher holds a call for a while, in case the agent comes back.
async fn wait_for_tunnel(rancher: &Rancher, id: &str) -> Option<Link> {
    let hang = Duration::from_millis(rancher.tunnel_hang_millis.load(Ordering::Relaxed));
    let started = Instant::now();
    loop {
        let link = rancher.links.get(id);
        if link.has_tunnel() {
            return Some(link);
        }
        if started.elapsed() >= hang {
            return None;
        }
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}

fn simulate(version: &str, cluster: &Value, link: &Link, segments: &[&str]) -> Option<Value> {
    let list = |api_version: &str, kind: &str, items: Vec<Value>| json!({"apiVersion": api_version, "kind": format!("{kind}List"), "metadata": {"resourceVersion": "1"}, "items": items});
    let deployment = link.deployment.as_deref().cloned();
    Some(match segments {
        ["version"] => json!({"major": "1", "minor": version.split('.').nth(1), "gitVersion": version}),
        ["api", "v1", "nodes"] => list("v1", "Node", (1..=3).map(|number| node(number, version)).collect()),
        ["api", "v1", "namespaces", NAMESPACE] => {
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}})
        }
        ["apis", "apps", "v1", "namespaces", NAMESPACE, "deployments", AGENT] => deployment?,
        ["apis", "apps", "v1", "namespaces", NAMESPACE, "deployments", name @ "rancher-webhook"] => {
            let settings = cluster.at("status.appliedWebhookDeploymentCustomization");
            let replicas = settings["replicaCount"].as_u64().unwrap_or(1);
            let container = json!({"name": name, "resources": settings["overrideResourceRequirements"]});
            let pod = json!({
                "tolerations": settings["appendTolerations"],
                "affinity": settings["overrideAffinity"],
                "containers": [container],
            });
            let spec = json!({"replicas": replicas, "template": {"spec": pod}});
            let status = json!({"replicas": replicas, "updatedReplicas": replicas, "availableReplicas": replicas});
            let metadata = json!({"name": name, "namespace": NAMESPACE});
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec, "status": status})
        }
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
            let wanted = deployment.iter().map(|deployment| deployment.at("spec.template"));
            let crashing = wanted.filter(|template| Proxy::of(template) == Proxy::Refuses).map(crashing_pod);
            list("v1", "Pod", running.chain(leaving).chain(crashing).collect())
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

fn crashing_pod(template: &Value) -> Value {
    let mut pod = pod(3, template);
    pod["metadata"]["name"] = format!("{AGENT}-4").into();
    pod["status"]["conditions"] = json!([{"type": "Ready", "status": "False", "reason": "ContainersNotReady"}]);
    let container = &mut pod["status"]["containerStatuses"][0];
    container["ready"] = false.into();
    container["restartCount"] = 3.into();
    container["state"] = json!({"waiting": {"reason": "CrashLoopBackOff"}});
    container["lastState"] = json!({"terminated": {"exitCode": 1, "reason": "Error"}});
    pod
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
