//! The RBAC that Rancher adds to the downstream cluster outside the agent's manifest, and never removes.

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};

use super::owner::rule;
use crate::access::ADMIN;
use crate::client::Client;
use crate::rancher::RBAC;

const NAMESPACE: &str = "cattle-impersonation-system";

pub async fn install(client: &Client) -> Result<()> {
    let name = format!("cattle-impersonation-{ADMIN}");
    create(client, "/api/v1/namespaces", json!({"metadata": {"name": NAMESPACE}})).await?;
    let accounts = format!("/api/v1/namespaces/{NAMESPACE}/serviceaccounts");
    create(client, &accounts, json!({"metadata": {"name": name}})).await?;

    let mut impersonate = rule("", &["users"], &["impersonate"]);
    impersonate["resourceNames"] = json!([ADMIN]);
    grant(client, &name, impersonate, json!({"kind": "ServiceAccount", "name": name, "namespace": NAMESPACE})).await?;

    let mut read_settings = rule("management.cattle.io", &["settings"], &["get"]);
    read_settings["resourceNames"] = json!(["first-login", "ui-pl", "ui-brand"]);
    let anyone = json!({"kind": "Group", "name": "system:unauthenticated"});
    grant(client, "cattle-unauthenticated", read_settings, anyone).await
}

async fn grant(client: &Client, name: &str, rule: Value, subject: Value) -> Result<()> {
    let metadata = json!({"name": name});
    create(client, &format!("{RBAC}/clusterroles"), json!({"metadata": metadata, "rules": [rule]})).await?;
    let role = json!({"kind": "ClusterRole", "name": name});
    let binding = json!({"metadata": metadata, "roleRef": role, "subjects": [subject]});
    create(client, &format!("{RBAC}/clusterrolebindings"), binding).await
}

/// Creates an object, unless an earlier import left it.
async fn create(client: &Client, collection: &str, object: Value) -> Result<()> {
    let reply = client.request(Method::POST, collection, Some(&object)).await?;
    if reply.status != 409 {
        reply.success()?;
    }
    Ok(())
}
