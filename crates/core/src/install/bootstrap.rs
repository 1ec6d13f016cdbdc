//! Whether the agent manifest may go on a cluster. It never goes over an agent that has connected, or another's.

use base64::{Engine, prelude::BASE64_STANDARD};
use drover_model::{
    rancher::{ClusterKind, Observed},
    secrets_file::Registration,
    server::{Server, ServerUrl},
    text::{json::Json, wording::quoted},
};
use serde_json::Value;

use crate::render::AGENT_NAME;

/// What to do on a cluster that passed the checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Create those of the manifest's objects that are missing, and replace an agent that differs from it.
    Install,
    /// Nothing: its agent has connected, and is Rancher's to rewrite.
    Leave,
}

/// The name of the Secret that holds the token of the agent among `deployments`, if there is an agent.
pub fn credentials_name(deployments: &[Value]) -> Option<&str> {
    let volumes = agent(deployments)?.items("spec.template.spec.volumes");
    volumes.iter().map(|volume| volume.text("secret.secretName")).find(|name| name.starts_with("cattle-credentials"))
}

/// Judges the cluster that has these `deployments` in the agent's namespace, and `credentials` as its agent's Secret.
/// `tokens` are all the registration tokens of `cluster`.
///
/// # Errors
/// Why the manifest must not go there.
pub fn check(
    server: &Server,
    cluster: &Observed,
    tokens: &[Registration],
    deployments: &[Value],
    credentials: &Value,
) -> Result<Verdict, String> {
    if cluster.kind() == ClusterKind::Local || cluster.kind().has_managed_nodes() {
        return Err(format!("a cluster of kind {} does not get its agent from a manifest", cluster.kind().title()));
    }
    if deployments.iter().any(is_rancher) {
        return Err("that cluster hosts a Rancher, and an agent would fight with it over the same resources".into());
    }
    let Some(agent) = agent(deployments) else {
        return if cluster.has_connected() {
            Err("another cluster has already connected under this name, and this one would take its place".into())
        } else {
            Ok(Verdict::Install)
        };
    };
    let variables = containers(agent).iter().flat_map(|container| container.items("env"));
    let dialled =
        variables.rev().find(|variable| variable.text("name") == "CATTLE_SERVER").map(|url| url.text("value"));
    let dialled = dialled.unwrap_or_default();
    let token = BASE64_STANDARD.decode(credentials.text("data.token")).unwrap_or_default();
    if !dialled.parse().is_ok_and(|url: ServerUrl| url.is_same_server(&server.url)) {
        Err(format!("that cluster runs an agent for another Rancher, {}; remove it there first", quoted(dialled)))
    } else if !tokens.iter().any(|known| known.token.expose().as_bytes() == token) {
        Err("that cluster runs an agent for another cluster of this Rancher, or with a token that has been replaced"
            .into())
    } else {
        Ok(if cluster.has_connected() { Verdict::Leave } else { Verdict::Install })
    }
}

fn agent(deployments: &[Value]) -> Option<&Value> {
    deployments.iter().find(|deployment| deployment.text("metadata.name") == AGENT_NAME)
}

/// Whether this is a Rancher server's Deployment. It is named after its Helm release, so its image counts too.
pub fn is_rancher(deployment: &Value) -> bool {
    let is_server = |container: &Value| {
        let last = container.text("image").rsplit('/').next().unwrap_or_default();
        last.split([':', '@']).next() == Some("rancher")
    };
    deployment.text("metadata.name") == "rancher" || containers(deployment).iter().any(is_server)
}

fn containers(deployment: &Value) -> &[Value] {
    deployment.items("spec.template.spec.containers")
}
