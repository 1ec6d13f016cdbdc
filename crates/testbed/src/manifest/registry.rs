//! The registry that a cluster pulls from, and the Secrets that it pulls with.

use std::sync::Arc;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::json::Json;
use crate::model::is_management_id;
use crate::rancher::Rancher;

/// The registry that the agent is told about.
pub fn cluster_url(rancher: &Rancher, cluster: &Value) -> String {
    match cluster.text("spec.clusterSecrets.privateRegistryURL") {
        "" => import_url(rancher, cluster),
        url => url.to_owned(),
    }
}

/// The `agent-image` setting, in the cluster's registry.
pub fn agent_image(rancher: &Rancher, cluster: &Value) -> String {
    in_registry(&import_url(rancher, cluster), &rancher.setting("agent-image"))
}

pub fn in_registry(registry: &str, image: &str) -> String {
    if image.starts_with(registry) {
        return image.to_owned();
    }
    let library = if image.contains('/') { "" } else { "rancher/" };
    format!("{}/{library}{image}", registry.trim_end_matches('/'))
}

/// The downstream copies of the pull secrets. One that has no entry for the registry is left out.
pub fn pull_secrets(rancher: &Rancher, cluster: &Value) -> Result<Vec<Value>> {
    let url = import_url(rancher, cluster);
    let mut copies = Vec::new();
    for secret in originals(rancher, cluster)? {
        let name = secret.name();
        let Some((username, password)) = login(&secret, &url) else { continue };
        let auth = BASE64_STANDARD.encode(format!("{username}:{password}"));
        let [url, username, password] = [&url, &username, &password].map(|text| json!(text));
        let config =
            format!(r#"{{"auths":{{{url}:{{"username":{username},"password":{password},"auth":"{auth}"}}}}}}"#);
        copies.push(super::object(
            "v1",
            "Secret",
            &format!("{name}-rancher-managed-pull-secret"),
            json!({
                "metadata": {"labels": {"management.cattle.io/cattle-cluster-agent-pull-secret": "true"}},
                "type": "kubernetes.io/dockerconfigjson",
                "data": {".dockerconfigjson": BASE64_STANDARD.encode(config)},
            }),
        ));
    }
    Ok(copies)
}

/// A hash that changes with any of the cluster's pull secrets, if it has some.
pub fn pull_secrets_hash(rancher: &Rancher, cluster: &Value) -> Result<Option<String>> {
    let describe = |secret: &Arc<Value>| {
        format!("{}:{}={}", secret.namespace(), secret.name(), secret.text("metadata.resourceVersion"))
    };
    let versions: Vec<_> = originals(rancher, cluster)?.iter().map(describe).collect();
    Ok((!versions.is_empty()).then(|| hex::encode(Sha256::digest(versions.join(",")))))
}

/// The pull secrets in `local`, which imports have from 2.15. It is an error if one is missing.
fn originals(rancher: &Rancher, cluster: &Value) -> Result<Vec<Arc<Value>>> {
    if !rancher.version.since(15) || import_url(rancher, cluster).is_empty() || !is_management_id(cluster.name()) {
        return Ok(Vec::new());
    }
    let setting = rancher.setting("system-default-registry-pull-secrets");
    let (namespace, names): (_, Vec<_>) = if own_url(rancher, cluster).is_empty() {
        ("cattle-system", setting.split(',').map(str::trim).filter(|name| !name.is_empty()).collect())
    } else {
        let names = cluster.items("spec.importedConfig.privateRegistryPullSecrets").iter().map(|name| name.text(""));
        (cluster.text("spec.fleetWorkspaceName"), names.collect())
    };
    let find = |name| {
        rancher.secrets.get(&format!("{namespace}/{name}")).with_context(|| {
            format!("failed to get pull secret {name} in namespace {namespace} for cluster {}", cluster.name())
        })
    };
    names.into_iter().map(find).collect()
}

fn own_url<'a>(rancher: &Rancher, cluster: &'a Value) -> &'a str {
    if rancher.version.since(11) { cluster.text("spec.importedConfig.privateRegistryURL") } else { "" }
}

fn import_url(rancher: &Rancher, cluster: &Value) -> String {
    match own_url(rancher, cluster) {
        "" => rancher.setting("system-default-registry"),
        url => url.to_owned(),
    }
}

/// The user name and password in a Secret. A Docker configuration must name the registry exactly.
fn login(secret: &Value, registry: &str) -> Option<(String, String)> {
    if secret["type"] != "kubernetes.io/dockerconfigjson" {
        return Some((secret.secret("username"), secret.secret("password")));
    }
    let config: Value = serde_json::from_str(&secret.secret(".dockerconfigjson")).ok()?;
    let entry = config["auths"].get(registry)?;
    let auth = String::from_utf8(BASE64_STANDARD.decode(entry.text("auth")).ok()?).ok()?;
    let (username, password) = auth.split_once(':').unwrap_or((entry.text("username"), entry.text("password")));
    Some((username.to_owned(), password.to_owned()))
}
