//! What goes on a cluster that Rancher knows: the agent manifest, checked against Rancher's, or the node commands.

use std::collections::BTreeMap;

use drover_model::{
    file::{Agent, Cluster, Route},
    inventory::Inventory,
    rancher::{ClusterKind, Object, Observed},
    secret::Secret,
    secrets_file::{ClusterSecrets, Registration, Secrets},
    server::Server,
    setting,
    text::{
        json::{self, Json},
        yaml,
    },
    tree::{self, Path, Problems},
};
use serde_json::{Value, json};

use crate::{
    diff::{self, Line, Mark},
    export::{self, Format},
    render::{self, File, Usage, features, pull_secret},
};

/// The lines shown on each side of a difference.
const CONTEXT_LINES: usize = 3;
const LOGIN_LEFT_OUT: &str = "Rancher left a pull secret out of the manifest, so the agent's image may not be pulled. It \
    does that when the Secret has no entry for the registry's exact address.";

/// What to put on a cluster, or run on its machines.
#[derive(Clone)]
pub struct Install {
    /// The manifest or the node commands. It holds the registration token.
    pub file: File,
    /// The manifest's objects, in the order in which they can be created. Node commands have none.
    pub objects: Secret<Vec<Value>>,
    /// How Rancher's manifest differs from the one that Drover renders, masked. If it does, `file` is Rancher's.
    pub difference: Vec<Line>,
    /// What the manifest lacks, as sentences.
    pub warning: Option<&'static str>,
}

/// Compares the manifest that Rancher serves with Drover's own, and takes Rancher's if they differ. Either way the
/// agent gets its features.
///
/// # Errors
/// What Rancher served is not an agent manifest.
pub fn agent(server: &Server, cluster: &Observed, token: Registration, served: &str) -> Result<Install, Problems> {
    let documents = tree::parse_documents(served)?;
    let mut objects: Vec<Value> = documents.iter().map(yaml::value).filter(|object| object.has("kind")).collect();
    let (settings, secrets) = as_rancher_renders(cluster, Route::Import, token);
    let variables = agent_variables(&mut objects).ok_or_else(|| Problems::one(Path::root(), "it has no Deployment"))?;
    if !variables.iter().any(|variable| variable.text("name") == features::NAME) {
        variables.splice(..0, features::variable(server, &settings).iter().map(yaml::value));
    }
    let own = render::agent_objects(server, &settings, &secrets);
    let name = format!("{}.agent.yaml", settings.name);
    let theirs =
        render::objects_file(name.clone(), &render::sides::agent_header(&settings), &objects, Usage::Bootstrap);
    let ours = render::objects_file(name, "", &own, Usage::Bootstrap);

    let mut difference = around_changes(diff::lines(&comparable(&own), &comparable(&without_logins(&objects))));
    difference.iter_mut().for_each(|line| line.text = ours.mask(&theirs.mask(&line.text)));
    let logins = objects.iter().filter(|object| is_pull_secret(object)).count();
    let lacks_login = logins < pull_secret::source_names(server, &settings, &secrets).len();
    let is_own = difference.is_empty() && logins == 0;
    let file = if is_own { rendered(server, settings, secrets).unwrap_or(theirs) } else { theirs };
    Ok(Install { file, objects: Secret::new(objects), difference, warning: lacks_login.then_some(LOGIN_LEFT_OUT) })
}

/// The node commands of a custom cluster; nothing for any other kind.
pub fn nodes(server: &Server, cluster: &Observed, token: Registration) -> Option<Install> {
    let (settings, secrets) = as_rancher_renders(cluster, Route::Custom, token);
    let file = rendered(server, settings, secrets).filter(|_| cluster.kind() == ClusterKind::Custom)?;
    Some(Install { file, objects: Secret::default(), difference: Vec::new(), warning: None })
}

/// Rancher renders from the management object, whichever is primary, with any password in place.
fn as_rancher_renders(cluster: &Observed, route: Route, token: Registration) -> (Cluster, ClusterSecrets) {
    let spec = cluster.expose_object(Object::Management).at("spec");
    let own = json!({"agentEnvVars": spec["agentEnvVars"], "clusterAgent": spec[Agent::Cluster.rancher_field()]});
    let Cluster { agent_env_vars, cluster_agent, .. } = setting::read_cluster(&own);
    let mut settings = Cluster { route: Some(route), agent_env_vars, cluster_agent, ..cluster.cluster() };
    // Once Rancher knows the distribution, it has decided whether the agent installs the upgrade controller.
    let decided = cluster.management().status.agent_features.get(features::UPGRADE_CONTROLLER).copied();
    settings.version_management = decided.or(settings.version_management);
    (settings, ClusterSecrets::with_registration(token))
}

fn rendered(server: &Server, cluster: Cluster, own: ClusterSecrets) -> Option<File> {
    let secrets = Secrets::only(&cluster.name, own);
    let inventory = Inventory::of_one(server.clone(), cluster);
    export::render(&inventory, &inventory.clusters()[0], &secrets, Format::Agent).ok()?.files.pop()
}

fn agent_pod(objects: &mut [Value]) -> Option<&mut Value> {
    objects.iter_mut().find(|object| object.text("kind") == "Deployment")?.pointer_mut("/spec/template/spec")
}

fn agent_variables(objects: &mut [Value]) -> Option<&mut Vec<Value>> {
    agent_pod(objects)?.pointer_mut("/containers/0/env")?.as_array_mut()
}

fn is_pull_secret(object: &Value) -> bool {
    object.text("type") == pull_secret::TYPE
}

/// The objects without the registry's logins, which only Rancher knows.
fn without_logins(objects: &[Value]) -> Vec<Value> {
    let mut objects: Vec<Value> = objects.iter().filter(|object| !is_pull_secret(object)).cloned().collect();
    if let Some(pod) = agent_pod(&mut objects) {
        json::put(pod, &["imagePullSecrets"], Value::Null);
    }
    if let Some(variables) = agent_variables(&mut objects) {
        variables.retain(|variable| !pull_secret::VARIABLES.contains(&variable.text("name")));
    }
    objects
}

/// The objects as YAML in which only what Kubernetes would store differently shows.
fn comparable(objects: &[Value]) -> String {
    let by_kind = objects.iter().enumerate().map(|(index, object)| ((object.text("kind"), index), sorted(object)));
    let mut objects: Vec<Value> = by_kind.collect::<BTreeMap<_, _>>().into_values().collect();
    for object in objects.iter_mut().filter(|object| object.text("kind").starts_with("ClusterRole")) {
        json::put(object, &["metadata", "namespace"], Value::Null);
    }
    objects.iter_mut().for_each(json::omit_empty);
    yaml::documents(&objects)
}

fn sorted(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(sorted).collect(),
        Value::Object(map) => {
            let entries: BTreeMap<&String, &Value> = map.iter().collect();
            let entries = entries.into_iter().map(|(key, value)| (key.clone(), sorted(value)));
            entries.filter(|(_, value)| !value.as_object().is_some_and(|map| map.is_empty())).collect()
        }
        other => other.clone(),
    }
}

fn around_changes(lines: Vec<Line>) -> Vec<Line> {
    let is_near = |index: usize| {
        let nearby = &lines[index.saturating_sub(CONTEXT_LINES)..lines.len().min(index + CONTEXT_LINES + 1)];
        nearby.iter().any(|line| line.mark != Mark::Same)
    };
    (0..lines.len()).filter(|index| is_near(*index)).map(|index| lines[index].clone()).collect()
}
