//! Installs in the `local` cluster what Rancher would: resource types, settings, users and the webhook.

pub mod definitions;
mod features;
pub mod samples;
mod settings;

use std::time::Duration;

use anyhow::{Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::future::try_join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::access::{ADMIN, MEMBER, RESTRICTED};
use crate::client::Client;
use crate::controllers::owner::{binding, rule};
use crate::model::{cloud, management_object};
use crate::options::Options;
use crate::rancher::{CONTROLLER, MANAGEMENT, RBAC};

const STANDARD_USER: &str = "cattle-globalrole-user";
const SECRET_CREATOR: &str = "cattle-globalrole-user-secrets";

pub async fn install(local: &Client, options: &Options, url: &str, authority: &str) -> Result<()> {
    definitions::install(local, options.version).await?;
    let create = async |path: &str, objects: Vec<Value>| {
        try_join_all(objects.iter().map(|object| local.post(path, object))).await
    };
    let namespaces = ["cattle-system", "cattle-global-data", "cattle-ui-plugin-system", "fleet-default", "fleet-local"];
    create("/api/v1/namespaces", namespaces.map(|name| json!({"metadata": {"name": name}})).into()).await?;
    create("/api/v1/namespaces/cattle-global-data/secrets", cloud::credentials()).await?;
    create(&format!("{MANAGEMENT}/settings"), settings::settings(options, authority)).await?;
    create(&format!("{MANAGEMENT}/features"), features::features(options)).await?;
    let workspaces = ["fleet-default", "fleet-local"].map(|name| management_object("FleetWorkspace", name, json!({})));
    create(&format!("{MANAGEMENT}/fleetworkspaces"), workspaces.into()).await?;
    let users = vec![user(ADMIN, "admin"), user(RESTRICTED, "restricted"), user(MEMBER, "member")];
    create(&format!("{MANAGEMENT}/users"), users).await?;

    create(&format!("{RBAC}/clusterroles"), roles()).await?;
    let bindings = [(ADMIN, "cluster-admin"), (RESTRICTED, STANDARD_USER), (MEMBER, STANDARD_USER)];
    let bindings = bindings.map(|(user, role)| binding("", user, "ClusterRole", role, user));
    create(&format!("{RBAC}/clusterrolebindings"), bindings.into()).await?;
    for namespace in ["cattle-global-data", "fleet-default"] {
        let bindings = [RESTRICTED, MEMBER].map(|user| binding(namespace, user, "ClusterRole", SECRET_CREATOR, user));
        create(&format!("{RBAC}/namespaces/{namespace}/rolebindings"), bindings.into()).await?;
    }

    for kind in ["mutating", "validating"] {
        let path = format!("/apis/admissionregistration.k8s.io/v1/{kind}webhookconfigurations");
        local.post(&path, &webhooks(kind, url, authority)).await?;
    }
    Ok(())
}

/// Waits until the API server calls the webhook, which it starts to do a moment after its registration.
pub async fn wait_for_webhook(local: &Client) -> Result<()> {
    let path = format!("{MANAGEMENT}/clusters/local?dryRun=All");
    for _ in 0..600 {
        if local.request(Method::DELETE, &path, None).await?.status == 400 {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    bail!("the API server does not call the webhook")
}

fn user(id: &str, username: &str) -> Value {
    let fields = json!({"username": username, "displayName": username, "principalIds": [format!("local://{id}")], "enabled": true});
    management_object("User", id, fields)
}

fn roles() -> Vec<Value> {
    let (management, read) = ("management.cattle.io", ["get", "list", "watch"]);
    let mut own_user = rule(management, &["users"], &["get"]);
    own_user["resourceNames"] = json!([RESTRICTED, MEMBER]);
    vec![
        json!({"metadata": {"name": STANDARD_USER}, "rules": [
            rule(management, &["settings", "features"], &read),
            rule(management, &["clusters", "fleetworkspaces"], &["create"]),
            rule("provisioning.cattle.io", &["clusters"], &["create"]),
            own_user,
        ]}),
        json!({"metadata": {"name": SECRET_CREATOR}, "rules": [rule("", &["secrets"], &["create"])]}),
        json!({"metadata": {"name": "cluster-owner"}, "rules": [rule(management, &["clusterregistrationtokens", "projects"], &["*"])]}),
        json!({"metadata": {"name": "cluster-member"}, "rules": [rule(management, &["projects"], &read)]}),
    ]
}

fn webhooks(kind: &str, url: &str, authority: &str) -> Value {
    let webhooks = ["management.cattle.io", "provisioning.cattle.io"].map(|group| webhook(group, kind, url, authority));
    json!({"metadata": {"name": "rancher.cattle.io"}, "webhooks": webhooks})
}

fn webhook(group: &str, kind: &str, url: &str, authority: &str) -> Value {
    json!({
        "name": format!("rancher.cattle.io.clusters.{group}"),
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "timeoutSeconds": 30,
        "clientConfig": {"url": format!("{url}/testbed/webhook/{kind}"), "caBundle": BASE64_STANDARD.encode(authority)},
        // Sparing the controllers' own writes keeps thousands of sample clusters cheap.
        "matchConditions": [{"name": "not-rancher", "expression": format!("request.userInfo.username != '{CONTROLLER}'")}],
        "rules": [{
            "apiGroups": [group],
            "apiVersions": ["*"],
            "resources": ["clusters"],
            "operations": ["CREATE", "UPDATE", "DELETE"],
        }],
    })
}
