//! Registration tokens, which start empty, and keep their value in the status or, in later releases, in a Secret.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::downstream;
use crate::json::{Json, timestamp};
use crate::model::{ADMINISTRATED, management_object};
use crate::rancher::Rancher;
use crate::{manifest, random};

const DEFAULT: &str = "default-token";
const SYSTEM: &str = "system";
const ROTATION: &str = "crt-token-ttl-rotation";
const LIFETIME: &str = "crt-default-ttl-minutes";
const GRACE_PERIOD: &str = "crt-default-grace-period-minutes";
const PLACEHOLDER: &str = "{token}";
const COMMANDS: [&str; 7] = [
    "manifestUrl",
    "command",
    "insecureCommand",
    "nodeCommand",
    "insecureNodeCommand",
    "windowsNodeCommand",
    "insecureWindowsNodeCommand",
];

/// Makes `default-token` a step after it is missed, issues each token a step after it appears, and rotates it when it
/// has expired.
pub async fn reconcile(rancher: &Rancher, cluster: &Value) -> Result<()> {
    let id = cluster.name();
    if find(rancher, id, DEFAULT).is_none() && rancher.queue.paused_for(id, "token is missed") {
        rancher.tokens.ensure(&blank(id, DEFAULT)).await?;
    }
    for token in rancher.tokens.within(id) {
        let is_issued = !token.text("status.token").is_empty() || token.has("status.tokenSecretName");
        let has_expired = token.has("status.expiresAt") && *token.text("status.expiresAt") <= *timestamp(0);
        if is_issued && has_expired && rancher.feature(ROTATION) {
            rotate(rancher, &token).await?;
        } else if is_issued || rancher.queue.paused_for(id, token.name()) {
            issue(rancher, cluster, &token).await?;
        }
    }
    Ok(())
}

/// The value of the token that Rancher gives the agents it deploys, which is made if there is none.
pub async fn system_token(rancher: &Rancher, cluster: &Value) -> Result<String> {
    if let Some(value) = find_system_token(rancher, cluster.name()) {
        return Ok(value);
    }
    let token = rancher.tokens.ensure(&blank(cluster.name(), SYSTEM)).await?;
    issue(rancher, cluster, &token).await
}

/// The value of the `system` token. The numbered samples start faster with a made-up one, until it is rotated.
pub fn find_system_token(rancher: &Rancher, id: &str) -> Option<String> {
    match find(rancher, id, SYSTEM) {
        Some(token) => value_of(rancher, &token),
        None => rancher.links.get(id).is_numbered_sample.then(|| format!("simulated-{id}")),
    }
}

/// The cluster that a token's value belongs to. An empty `namespace` searches all.
pub fn cluster_of(rancher: &Rancher, namespace: &str, value: &str) -> Option<String> {
    let holder = if rancher.version.keeps_tokens_in_secrets() {
        let holds = |secret: &Value| secret.secret("token") == value || secret.secret("previousToken") == value;
        rancher
            .secrets
            .within(namespace)
            .into_iter()
            .find(|secret| secret.name().starts_with("crt-token-") && holds(secret))
    } else {
        rancher.tokens.within(namespace).into_iter().find(|token| token.text("status.token") == value)
    };
    holder.filter(|_| !value.is_empty()).map(|holder| holder.namespace().to_owned())
}

/// Puts the value from the Secret into a token, as Steve and Norman do.
pub fn reveal(rancher: &Rancher, token: &mut Value) {
    if !token.has("status.tokenSecretName") {
        return;
    }
    let value = stored_value(rancher, token);
    for field in COMMANDS {
        let command = token["status"].text(field).replace(PLACEHOLDER, &value);
        token["status"][field] = if value.is_empty() { "".into() } else { command.into() };
    }
    token["status"]["token"] = value.into();
}

pub async fn rotate_default(rancher: &Rancher, id: &str) -> Result<()> {
    let token = find(rancher, id, DEFAULT).context("the cluster has no token")?;
    rotate(rancher, &token).await
}

/// Rotates the `system` token, or makes it if there is none.
pub async fn rotate_system(rancher: &Rancher, id: &str) -> Result<()> {
    ensure!(rancher.clusters.get(id).is_some(), "there is no cluster {id}");
    match find(rancher, id, SYSTEM) {
        Some(token) => rotate(rancher, &token).await,
        None => rancher.tokens.ensure(&blank(id, SYSTEM)).await.map(drop),
    }
}

/// Gives a token a new value. With a Secret, the old value stays valid, as it does in the grace period.
async fn rotate(rancher: &Rancher, stored: &Value) -> Result<()> {
    let mut token = stored.clone();
    if let Some(secret) = rancher.secrets.get(&secret_key(stored)) {
        let mut secret = Value::clone(&secret);
        secret["stringData"] = json!({"token": random::text(54), "previousToken": secret.secret("token")});
        if token.has("status.expiresAt") {
            for (field, setting) in [("expiresAt", LIFETIME), ("gracePeriodExpiresAt", GRACE_PERIOD)] {
                let time = timestamp(rancher.setting(setting).parse()?);
                secret["stringData"][field] = time.as_str().into();
                token["status"][field] = time.into();
            }
        }
        // The token goes first, so that the pass which the Secret sets off does not find it expired again.
        rancher.tokens.replace(&token).await?;
        rancher.secrets.replace(&secret).await?;
    } else {
        token["status"]["token"] = random::text(54).into();
        rancher.tokens.replace(&token).await?;
    }
    Ok(())
}

fn find(rancher: &Rancher, id: &str, name: &str) -> Option<Arc<Value>> {
    rancher.tokens.get(&format!("{id}/{name}"))
}

/// A token's value, wherever the release keeps it.
fn value_of(rancher: &Rancher, token: &Value) -> Option<String> {
    [stored_value(rancher, token), token.text("status.token").to_owned()].into_iter().find(|value| !value.is_empty())
}

fn blank(id: &str, name: &str) -> Value {
    let fields = json!({"metadata": {"namespace": id}, "spec": {"clusterName": id}, "status": {"token": ""}});
    management_object("ClusterRegistrationToken", name, fields)
}

/// Gives a token a value, if it has none, and current commands.
async fn issue(rancher: &Rancher, cluster: &Value, stored: &Value) -> Result<String> {
    let mut token = stored.clone();
    let value = value_of(rancher, stored).unwrap_or_else(|| random::text(54));
    let shown = if rancher.version.keeps_tokens_in_secrets() {
        let name = format!("crt-token-{}", stored.name());
        let mut data = json!({"token": value});
        if rancher.feature(ROTATION) && !token.has("status.expiresAt") {
            data["expiresAt"] = timestamp(rancher.setting(LIFETIME).parse()?).into();
            token.put("status.expiresAt", data["expiresAt"].clone());
        }
        let secret = json!({"metadata": {"name": name, "namespace": stored.namespace()}, "stringData": data});
        // A Secret that the token does not name yet is overwritten.
        if !stored.has("status.tokenSecretName") && rancher.secrets.get(&secret.key()).is_some() {
            rancher.secrets.replace(&secret).await?;
        }
        rancher.secrets.ensure(&secret).await?;
        token.put("status.tokenSecretName", name.into());
        token.put("status.token", "".into());
        PLACEHOLDER
    } else {
        token.put("status.token", value.as_str().into());
        &value
    };
    for (field, command) in COMMANDS.into_iter().zip(commands(rancher, cluster, shown)) {
        token["status"][field] = command.into();
    }
    if token != *stored {
        rancher.tokens.replace(&token).await?;
        // An agent may have been waiting for this token.
        rancher.queue.add(downstream::KEY);
    }
    Ok(value)
}

fn secret_key(token: &Value) -> String {
    format!("{}/{}", token.namespace(), token.text("status.tokenSecretName"))
}

fn stored_value(rancher: &Rancher, token: &Value) -> String {
    rancher.secrets.get(&secret_key(token)).map(|secret| secret.secret("token")).unwrap_or_default()
}

fn commands(rancher: &Rancher, cluster: &Value, token: &str) -> [String; 7] {
    let server = rancher.setting("server-url");
    if server.is_empty() {
        return Default::default();
    }
    let url = format!("{server}/v3/import/{token}_{}.yaml", cluster.name());
    let variables = |before: &str, after: &str| {
        let set = cluster.items("spec.agentEnvVars").iter().filter(|variable| !variable.text("value").is_empty());
        let words =
            set.map(|variable| format!("{before}{}=\"{}\"{after}", variable.text("name"), variable.text("value")));
        words.collect::<Vec<_>>().join(" ")
    };
    let checksum = manifest::ca_checksum(rancher);
    let check = |flag: &str| if checksum.is_empty() { String::new() } else { format!(" {flag} {checksum}") };
    let is_rke1 = !rancher.version.since(12) && cluster.annotation(ADMINISTRATED) != "true";
    let linux = |insecure: &str| {
        let (variables, check) = (variables("", ""), check("--ca-checksum"));
        if is_rke1 {
            let image = rancher.setting("agent-image");
            return format!(
                "sudo docker run -d --privileged --restart=unless-stopped --net=host {image} --server {server} --token {token}{check}"
            );
        }
        format!(
            "{variables} curl{insecure} -fL {server}/system-agent-install.sh | sudo {variables} sh -s - \
             --server {server} --label 'cattle.io/os=linux' --token {token}{check}"
        )
    };
    let windows = |insecure: &str| {
        format!(
            "{} curl.exe{insecure} -fL {server}/wins-agent-install.ps1 -o install.ps1; Set-ExecutionPolicy Bypass -Scope \
             Process -Force; ./install.ps1 -Server {server} -Label 'cattle.io/os=windows' -Token {token} -Worker{}",
            variables("$env:", ";"),
            check("-CaChecksum"),
        )
    };
    let (apply, piped) =
        (format!("kubectl apply -f {url}"), format!("curl --insecure -sfL {url} | kubectl apply -f -"));
    [url, apply, piped, linux(""), linux(" --insecure"), windows(""), windows(" --insecure")]
}
