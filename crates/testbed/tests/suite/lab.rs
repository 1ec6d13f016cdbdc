//! An import of the real downstream cluster, and the calls that several tests make on a cluster.

use std::process::Command;

use anyhow::{Context, Result};
use drover_testbed::{Method, Testbed, condition};
use serde_json::{Value, json};

use crate::{CLUSTERS, MANAGEMENT, run};

pub const DEPLOYMENT: &str = "/apis/apps/v1/namespaces/cattle-system/deployments/cattle-cluster-agent";

/// Creates a record through Norman, and gives its id.
pub async fn create(testbed: &Testbed, name: &str) -> Result<String> {
    let created = testbed.admin().post("/v3/clusters", &json!({"name": name})).await?;
    Ok(created["id"].as_str().context("no id")?.to_owned())
}

/// Creates a record and connects the downstream cluster to it.
pub async fn import(testbed: &Testbed, name: &str) -> Result<String> {
    let id = create(testbed, name).await?;
    apply(testbed, &manifest(testbed, &id).await?)?;
    assert_eq!(state(testbed, &id).await?, "active");
    assert_eq!(condition(&stored(testbed, &id).await?, "Ready"), "True");
    Ok(id)
}

/// The manifest of `default-token`, once there is one.
pub async fn manifest(testbed: &Testbed, id: &str) -> Result<String> {
    let path = format!("/v3/clusterregistrationtokens/{id}:default-token");
    let token = testbed.admin().wait_until(&path, |token| token["manifestUrl"].is_string()).await?;
    let url = token["manifestUrl"].as_str().context("no URL")?;
    let manifest = testbed.admin().with_token("").get(url.trim_start_matches("https://rancher.example.com")).await?;
    Ok(manifest.as_str().context("no manifest")?.to_owned())
}

pub fn apply(testbed: &Testbed, manifest: &str) -> Result<String> {
    let downstream = testbed.downstream();
    let directory = tempfile::tempdir()?;
    std::fs::write(directory.path().join("agent.yaml"), manifest)?;
    let mut kubectl = Command::new("kubectl");
    kubectl.args(["apply", "--filename=agent.yaml", "--cache-dir=cache", "--context", downstream.context()]);
    run(kubectl.arg("--kubeconfig").arg(downstream.kubeconfig()).current_dir(&directory))
}

/// The management cluster as it is stored now.
pub async fn stored(testbed: &Testbed, id: &str) -> Result<Value> {
    testbed.local().client().get(&format!("{MANAGEMENT}/{id}")).await
}

/// Steve's state for a cluster once the controllers are done.
pub async fn state(testbed: &Testbed, id: &str) -> Result<Value> {
    testbed.settle().await?;
    Ok(testbed.admin().get(&format!("{CLUSTERS}/{id}")).await?["metadata"]["state"]["name"].clone())
}

/// Patches a management cluster, and gives it as it is once the controllers are done.
pub async fn edit(testbed: &Testbed, id: &str, patch: Value) -> Result<Value> {
    testbed.admin().patch(&format!("{MANAGEMENT}/{id}"), &patch).await?;
    testbed.settle().await?;
    stored(testbed, id).await
}

pub async fn set_variable(testbed: &Testbed, id: &str, name: &str, value: &str) -> Result<Value> {
    edit(testbed, id, json!({"spec": {"agentEnvVars": [{"name": name, "value": value}]}})).await
}

/// The agent's Deployment, read through the tunnel.
pub async fn deployment(testbed: &Testbed, id: &str) -> Result<Value> {
    testbed.admin().get(&format!("/k8s/clusters/{id}{DEPLOYMENT}")).await
}

pub fn container(deployment: &Value) -> &Value {
    &deployment["spec"]["template"]["spec"]["containers"][0]
}

pub fn variable<'a>(deployment: &'a Value, name: &str) -> &'a Value {
    &find(&container(deployment)["env"], "name", name)["value"]
}

/// The first item of a list with the given value in a field, or null.
pub fn find<'a>(list: &'a Value, field: &str, value: &str) -> &'a Value {
    list.as_array().into_iter().flatten().find(|item| item[field] == value).unwrap_or(&Value::Null)
}

/// Calls a route under `/testbed`.
pub async fn control(testbed: &Testbed, route: &str) -> Result<()> {
    testbed.admin().request(Method::POST, &format!("/testbed/{route}"), None).await?.success().map(drop)
}

pub async fn status_of(client: &drover_testbed::Client, path: &str) -> Result<u16> {
    Ok(client.request(Method::GET, path, None).await?.status)
}
