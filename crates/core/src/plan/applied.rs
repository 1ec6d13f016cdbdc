//! Saved is not applied, and applied is not running: how far each agent has come.

use serde::Serialize;
use serde_json::Value;

use super::{
    Object, Observed,
    field::{self, ENV_VARS, Field, Fields, IMAGE_OVERRIDE, PARTS, REGISTRY_URL, SCHEDULING},
    json::{self, Json},
    pull_secrets,
};
use crate::{
    Capability, Server, effective,
    json::json,
    model::{Agent, bookkeeping::FORCE_DEPLOY},
    redact, render, yaml,
};

/// The variables that Rancher adds to the user's.
const RANCHERS_VARIABLES: [&str; 4] =
    ["CATTLE_SERVER_VERSION", "CATTLE_INSTALL_UUID", "CATTLE_INGRESS_IP_DOMAIN", "CATTLE_AGENT_VAR_DIR"];

/// How far one agent has come with its saved settings.
#[derive(Clone, Debug, PartialEq)]
pub struct AgentState {
    /// The agent.
    pub agent: Agent,
    /// How far it has come.
    pub progress: Progress,
    /// What was seen, as a phrase.
    pub detail: String,
}

/// How far saved settings have come, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Progress {
    /// Everything that can be seen agrees with them.
    Applied,
    /// The user may not see the object that would tell.
    Unknown,
    /// They are on their way.
    Pending,
    /// They wait for the cluster to connect.
    Waiting,
    /// Rancher will not deploy them unless it is forced to.
    Skipped,
    /// Rancher tried, and the cluster refused.
    Failed,
}

/// What is known of the cluster agent's Deployment.
#[derive(Clone, Copy)]
pub enum Workload<'a> {
    /// It was not looked at.
    Unseen,
    /// The cluster did not answer.
    Unreachable,
    /// The user may not read it, or there is none.
    Hidden,
    /// The Deployment and its pods, which were read after it.
    Seen(&'a Value, &'a [Value]),
}

impl Progress {
    /// A word for people.
    pub fn title(self) -> &'static str {
        ["applied", "unknown", "pending", "waiting", "not deployed", "failed"][self as usize]
    }

    /// Whether there is nothing left to wait for, and nothing wrong.
    pub fn is_done(self) -> bool {
        self <= Self::Unknown
    }
}

/// The state of each agent that `now` has. `earlier` is the cluster before a save, by which Fleet's answer to that
/// save is told from an older one.
pub fn agents(server: &Server, now: &Observed, earlier: Option<&Observed>, workload: Workload<'_>) -> Vec<AgentState> {
    let state = |agent| {
        let (progress, detail) = match agent {
            _ if now.is_removing() => (Progress::Waiting, "Rancher is removing the cluster".into()),
            _ if !now.has_connected() => (Progress::Waiting, "the cluster has not connected yet".into()),
            _ if !now.is_connected() => (Progress::Waiting, "the cluster is disconnected".into()),
            Agent::Cluster => cluster_agent(server, now, earlier, workload),
            Agent::Fleet => fleet_agent(server, now, earlier),
            Agent::Webhook if is_reported(now, agent) => (Progress::Applied, "handed to the webhook's chart".into()),
            Agent::Webhook => (Progress::Pending, "saved; Rancher has not deployed it yet".into()),
        };
        AgentState { agent, progress, detail }
    };
    now.agents().into_iter().map(state).collect()
}

/// Whether the cluster agent has saved settings that Rancher will not deploy unless it is forced to.
pub(crate) fn is_overlooked(cluster: &Observed) -> bool {
    is_skipped(cluster, cluster.fields())
}

/// Which of the three overrides the cluster agent would have with `fields`; `None` if it had no settings at all.
pub(super) fn overrides(cluster: &Observed, fields: &Fields) -> Option<[bool; 3]> {
    overrides_beside(&cluster.object(cluster.primary())["spec"][Agent::Cluster.rancher_field()], fields)
}

/// An empty map in the `stored` settings says nothing, and yet Rancher counts it as a setting.
fn overrides_beside(stored: &Value, fields: &Fields) -> Option<[bool; 3]> {
    let has = |part| fields.get(&Field::of(Agent::Cluster, part)).is_some_and(|value| !value.is_null());
    let is_husk = |part| stored.at(part).is_object() && !fields.contains_key(&Field::of(Agent::Cluster, part));
    (PARTS.into_iter().any(has) || [PARTS[2], SCHEDULING].into_iter().any(is_husk))
        .then(|| [PARTS[0], PARTS[1], PARTS[2]].map(has))
}

/// Whether Rancher overlooks the step from `old` overrides to `new` ones: it compares only those that both have.
pub(super) fn would_skip(cluster: &Observed, old: Option<[bool; 3]>, new: Option<[bool; 3]>) -> bool {
    let version = cluster.version();
    let has_flaw = version.has(Capability::PartialComparison) && !version.has(Capability::FullComparison);
    has_flaw && cluster.agents().contains(&Agent::Cluster) && old.zip(new).is_some_and(|(old, new)| old != new)
}

/// Whether Rancher, left to itself, might never deploy `fields` over what it last deployed.
pub(super) fn is_skipped(cluster: &Observed, fields: &Fields) -> bool {
    let stored = cluster.management().at("status.appliedClusterAgentDeploymentCustomization");
    let deployed = overrides_beside(stored, &reported(cluster, Agent::Cluster));
    would_skip(cluster, deployed, overrides(cluster, fields)) && cluster.management().annotation(FORCE_DEPLOY) != "true"
}

/// An agent's settings, from the JSON that one of Rancher's objects has for them.
pub(super) fn settings(agent: Agent, customization: &Value) -> Fields {
    if json::entries(customization).all(|(_, value)| value.is_null()) {
        return Fields::new();
    }
    comparable(&json!({agent.key(): customization}))
}

fn cluster_agent(
    server: &Server,
    now: &Observed,
    earlier: Option<&Observed>,
    workload: Workload<'_>,
) -> (Progress, String) {
    let management = now.management();
    let deployed = management.condition("AgentDeployed");
    let is_deployed = management.is("AgentDeployed")
        && management.annotation(FORCE_DEPLOY) != "true"
        && is_reported(now, Agent::Cluster)
        && has_image(server, now, earlier)
        && has_variables(now, management.at("status.appliedAgentEnvVars"));
    let lacks_pull_secrets = !pull_secrets::names(now).is_empty()
        && management.text("status.appliedClusterAgentImagePullSecretsHash").is_empty();
    let (progress, detail) = match workload {
        _ if deployed.text("status") == "False" => return (Progress::Failed, refusal(deployed.text("message"))),
        _ if lacks_pull_secrets => (
            Progress::Pending,
            "saved; Rancher has not deployed its pull secrets, and deploys nothing while one of them is missing",
        ),
        _ if is_skipped(now, now.fields()) => (Progress::Skipped, "saved, but Rancher overlooks this kind of edit"),
        _ if !is_deployed => (Progress::Pending, "saved; Rancher has not deployed it yet"),
        Workload::Unseen => (Progress::Applied, "deployed, says Rancher"),
        Workload::Unreachable => (Progress::Pending, "deployed, but the cluster does not answer"),
        Workload::Hidden => (Progress::Unknown, "deployed, says Rancher; its pods cannot be seen"),
        Workload::Seen(deployment, _) if !pull_secrets::are_deployed(now, deployment) => (
            Progress::Pending,
            "it lacks a pull secret; Rancher cannot use one that is missing or has no entry for the registry's exact address",
        ),
        Workload::Seen(deployment, _) if !is_rolled_out(deployment) => {
            (Progress::Pending, "deployed; its new pods are not running yet")
        }
        // The agent has no readiness probe, so only an answer without an old pod proves that a new one has a tunnel.
        Workload::Seen(_, pods) if pods.iter().any(|pod| pod.has("metadata.deletionTimestamp") && pod.is("Ready")) => {
            (Progress::Pending, "its new pods run, but an old one may still hold the connection")
        }
        Workload::Seen(..) => (Progress::Applied, "its new pods are running"),
    };
    (progress, detail.into())
}

/// Why the cluster refused the agent's manifest. Rancher's message has kubectl's line for every object before that.
pub(crate) fn refusal(message: &str) -> String {
    let mut kept: Vec<&str> = Vec::new();
    for word in message.split_whitespace() {
        let ends_line = ["unchanged", "configured", "created"].contains(&word);
        if ends_line && kept.last().is_some_and(|object| object.contains('/')) {
            kept.pop();
        } else {
            kept.push(word);
        }
    }
    redact::message(&kept.join(" "))
}

/// Whether the image that Rancher last deployed is the one that the cluster's settings ask for.
fn has_image(server: &Server, now: &Observed, earlier: Option<&Observed>) -> bool {
    let (image, field) = (now.management().text("status.agentImage"), Field(IMAGE_OVERRIDE.into()));
    if let Some(chosen) = now.value(&field).as_str() {
        return image == chosen;
    }
    let registry = now.value(&Field(REGISTRY_URL.into())).as_str().unwrap_or_default().trim_end_matches('/');
    // An override that has been removed may have named the very image that Rancher would choose.
    let is_ranchers_own = || image == render::agent::image(server, &now.cluster());
    let is_old_override = earlier.is_some_and(|earlier| *earlier.value(&field) == image) && !is_ranchers_own();
    image.starts_with(registry) && !is_old_override
}

fn fleet_agent(server: &Server, now: &Observed, earlier: Option<&Observed>) -> (Progress, String) {
    const HASHED: [&str; 5] =
        ["agentTolerations", "agentAffinity", "agentResources", "agentEnvVars", "agentSchedulingCustomization"];
    let (fleet, old) = (now.fleet(), earlier.map_or(&Value::Null, Observed::fleet));
    let is_noticed = |field: &str| {
        let hash = format!("status.{field}Hash");
        old.is_null() || old["spec"][field] == fleet["spec"][field] || old.at(&hash) != fleet.at(&hash)
    };
    let is_back = *fleet.at("status.agentConfigChanged") != true && fleet.has("status.agent.lastSeen");
    let (progress, detail) = if fleet.is_null() {
        (Progress::Unknown, "its Fleet cluster cannot be seen")
    } else if !fleet_has_settings(server, now) || !HASHED.into_iter().all(is_noticed) {
        (Progress::Pending, "saved; Fleet has not taken it up yet")
    } else if !is_back {
        (Progress::Pending, "Fleet is replacing its agent")
    } else {
        (Progress::Applied, "it has reported to Fleet")
    };
    (progress, detail.into())
}

fn fleet_has_settings(server: &Server, now: &Observed) -> bool {
    let spec = now.fleet().at("spec");
    let names = ["agentTolerations", "agentAffinity", "agentResources", "agentSchedulingCustomization"];
    let (mut given, mut wanted) = (names.map(|name| spec.at(name).clone()), saved(now, Agent::Fleet));
    if !wanted.contains_key(&Field::of(Agent::Fleet, PARTS[1])) {
        // Most clusters have the setting's affinity to the letter, and a closer look would be a third of a list's work.
        if serde_json::from_str(&server.settings.fleet_agent_default_affinity).is_ok_and(|set: Value| set == given[1]) {
            given[1] = Value::Null;
        } else {
            let default = yaml::value(&effective::default_affinity(Agent::Fleet, &server.version, &server.settings));
            wanted.extend(settings(Agent::Fleet, &json!({"overrideAffinity": default})));
        }
    }
    let given = settings(Agent::Fleet, &PARTS.into_iter().zip(given).collect());
    let agrees = |part: &&str| {
        let field = Field::of(Agent::Fleet, part);
        let [given, wanted] = [&given, &wanted].map(|side| side.get(&field).unwrap_or(&Value::Null));
        let lacks = |list: &Value, other: &Value| {
            other.as_array().into_iter().flatten().any(|item| !list.as_array().is_some_and(|list| list.contains(item)))
        };
        match *part {
            // Rancher sorts them, and adds the control plane's taints on its own cluster.
            "appendTolerations" => !lacks(given, wanted) && (now.id() == "local" || !lacks(wanted, given)),
            SCHEDULING if !server.version.has(Capability::FleetAgentScheduling) => true,
            _ => given == wanted,
        }
    };
    let registry = now.value(&Field(REGISTRY_URL.into()));
    PARTS[..4].iter().all(agrees)
        && has_variables(now, spec.at(ENV_VARS))
        && (registry.is_null() || spec.at("privateRepoURL") == registry)
}

fn saved(now: &Observed, agent: Agent) -> Fields {
    let own = now.fields().iter().filter(|(field, _)| field.agent() == Some(agent));
    own.map(|(field, value)| (field.clone(), value.clone())).collect()
}

fn reported(now: &Observed, agent: Agent) -> Fields {
    let name = if agent == Agent::Cluster { "ClusterAgent" } else { "Webhook" };
    settings(agent, now.object(Object::Management).at(&format!("status.applied{name}DeploymentCustomization")))
}

fn is_reported(now: &Observed, agent: Agent) -> bool {
    saved(now, agent) == reported(now, agent)
}

fn has_variables(now: &Observed, given: &Value) -> bool {
    let [wanted, given] = [now.value(&Field(ENV_VARS.into())), given].map(|list| {
        let is_users = |variable: &&Value| !RANCHERS_VARIABLES.contains(&variable.text("name"));
        let mut list: Value = list.as_array().into_iter().flatten().filter(is_users).cloned().collect();
        json::omit_empty(&mut list);
        list
    });
    wanted == given
}

fn comparable(cluster: &Value) -> Fields {
    let mut fields = field::stated(&field::read_cluster(cluster));
    fields.retain(|_, value| !value.is_null());
    fields
}

/// The same test as `kubectl rollout status`.
fn is_rolled_out(deployment: &Value) -> bool {
    let count = |path| deployment.at(path).as_u64().unwrap_or_default();
    let updated = count("status.updatedReplicas");
    count("status.observedGeneration") >= count("metadata.generation")
        && updated >= count("spec.replicas").max(1)
        && count("status.replicas") <= updated
        && count("status.availableReplicas") >= updated
}
