//! Where a cluster's images come from, and the Secret that logs in there.

use base64::{Engine, prelude::BASE64_STANDARD};
use drover_model::{
    file::{Cluster, identity::takes_registry_login},
    kubernetes::names,
    secret::Login,
    secrets_file::ClusterSecrets,
    server::Server,
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::object::{Metadata, Object};

/// The type of a Secret that logs in to a registry.
pub(crate) const TYPE: &str = "kubernetes.io/dockerconfigjson";
/// The agent's variables that name its pull secrets.
pub(crate) const VARIABLES: [&str; 2] = ["CATTLE_SYSTEM_DEFAULT_REGISTRY_PULL_SECRETS", "CATTLE_AGENT_PULL_SECRETS"];

/// The cluster's registry, else Rancher's; empty if there is neither.
pub(crate) fn registry<'a>(server: &'a Server, cluster: &'a Cluster) -> &'a str {
    cluster.registry.as_ref().map_or(&server.settings.system_default_registry, |registry| &registry.url)
}

/// The names of the pull secrets on Rancher's side. A login for the cluster's own registry implies one.
pub(crate) fn source_names(server: &Server, cluster: &Cluster, secrets: &ClusterSecrets) -> Vec<String> {
    if takes_registry_login(cluster, &server.version).is_err() || registry(server, cluster).is_empty() {
        return Vec::new();
    }
    match cluster.registry.as_ref().map(|registry| &registry.pull_secrets) {
        Some(Some(names)) if !names.is_empty() => names.clone(),
        Some(_) => secrets.registry.iter().map(|_| usual_name(cluster)).collect(),
        None => {
            let names = server.settings.system_default_registry_pull_secrets.split(',').map(str::trim);
            names.filter(|name| !name.is_empty()).map(Into::into).collect()
        }
    }
}

/// The name of the Secret that Drover makes of a login, unless the user names one.
pub(crate) fn usual_name(cluster: &Cluster) -> String {
    format!("{}-registry", cluster.name)
}

/// Checks that the agent manifest can hold every pull secret that Rancher's would.
pub(super) fn check(server: &Server, cluster: &Cluster, secrets: &ClusterSecrets) -> Result<(), String> {
    match (source_names(server, cluster, secrets).len(), &secrets.registry) {
        (0, _) | (1, Some(_)) => Ok(()),
        (1, None) => Err(format!("its registry needs a login: put it in the secrets, as `{}.registry`", cluster.name)),
        _ => {
            Err("has several pull secrets, and the secrets hold one login; name only the one for the agent's image"
                .into())
        }
    }
}

/// The name that Rancher gives its copy of a pull secret, shortened with a hash to 63 characters.
pub(crate) fn copy_name(source: &str) -> String {
    let name = format!("{source}-rancher-managed-pull-secret");
    if name.len() < 64 {
        return name;
    }
    let kept = if names::is_lower_alphanumeric(&name.as_bytes()[56]) { 57 } else { 56 };
    format!("{}-{}", &name[..kept], &hex::encode(Sha256::digest(&name))[..62 - kept])
}

pub(super) fn secret(metadata: Metadata, registry: &str, login: &Login) -> Value {
    let (username, password) = (&login.username, login.password.expose());
    let auth = BASE64_STANDARD.encode(format!("{username}:{password}"));
    let config = go_json(&json!({"auths": {registry: {"username": username, "password": password, "auth": auth}}}));
    Object::secret(metadata, TYPE, &[(".dockerconfigjson", &config)])
}

/// JSON as Go writes it, which also escapes the characters that matter in HTML.
pub(super) fn go_json(value: &Value) -> String {
    let escape = |text: String, c: char| text.replace(c, &format!("\\u{:04x}", u32::from(c)));
    ['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(value.to_string(), escape)
}
