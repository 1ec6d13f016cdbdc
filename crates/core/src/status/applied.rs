//! Saved is not applied, and applied is not running: how far each agent has come.

use drover_model::{
    file::Agent,
    rancher::Observed,
    secret,
    server::Server,
    setting::{self, AgentSetting, Setting, Values},
    text::json::{self, Json},
};
use serde::Serialize;
use serde_json::Value;

use super::{fleet, overlooked};
use crate::render::{self, pull_secret};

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
    /// What would tell was not looked at, or the user may not see it.
    Unknown,
    /// The cluster does not have this agent, so there is nothing to apply them to.
    Missing,
    /// They are on their way.
    Pending,
    /// They wait for the cluster to connect.
    Waiting,
    /// Rancher will not deploy them unless it is forced to.
    #[serde(rename = "not deployed")]
    NotDeployed,
    /// Rancher tried, and the cluster refused.
    Failed,
}

/// What is known of an agent's Deployment.
#[derive(Clone, Copy, Default)]
pub enum Workload<'a> {
    /// It was not looked at.
    #[default]
    Unseen,
    /// The cluster did not answer.
    Unreachable,
    /// The user may not read it.
    Hidden,
    /// There is none.
    Absent,
    /// The Deployment and its pods, which were read after it.
    Seen(&'a Value, &'a [Value]),
}

/// The Deployments that Rancher's tunnel shows. The Fleet agent reports to Fleet instead.
#[derive(Clone, Copy, Default)]
pub struct Workloads<'a> {
    /// The cluster agent's.
    pub cluster_agent: Workload<'a>,
    /// The webhook's.
    pub webhook: Workload<'a>,
}

impl Progress {
    /// A word for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::Applied => "applied",
            Self::Unknown => "unknown",
            Self::Missing => "missing",
            Self::Pending => "pending",
            Self::Waiting => "waiting",
            Self::NotDeployed => "not deployed",
            Self::Failed => "failed",
        }
    }

    /// Whether there is nothing left to wait for.
    pub fn is_done(self) -> bool {
        matches!(self, Self::Applied | Self::Unknown | Self::Missing)
    }
}

/// The state of each agent that `now` has. `earlier` is the cluster before a save, by which Fleet's answer to that
/// save is told from an older one.
pub fn agents(
    server: &Server,
    now: &Observed,
    earlier: Option<&Observed>,
    workloads: Workloads<'_>,
) -> Vec<AgentState> {
    let state = |agent| {
        let (progress, detail) = match agent {
            _ if now.is_removing() => (Progress::Waiting, "Rancher is removing the cluster"),
            _ if !now.has_connected() => (Progress::Waiting, "the cluster has not connected yet"),
            _ if !now.is_connected() => (Progress::Waiting, "the cluster is disconnected"),
            Agent::Cluster => match now.management().status.conditions.failed("AgentDeployed") {
                Some(failed) => {
                    return AgentState { agent, progress: Progress::Failed, detail: refusal(&failed.message) };
                }
                None => cluster_agent(server, now, earlier, workloads.cluster_agent),
            },
            Agent::Fleet => fleet::progress(server, now, earlier),
            Agent::Webhook => webhook(now, workloads.webhook),
        };
        AgentState { agent, progress, detail: detail.into() }
    };
    now.agents().into_iter().map(state).collect()
}

/// An agent's settings, from the JSON that one of Rancher's objects has for them.
pub(crate) fn settings(agent: Agent, customization: &Value) -> Values {
    if json::entries(customization).all(|(_, value)| value.is_null()) {
        return Values::new();
    }
    let mut values = setting::stated(&setting::read_cluster(&serde_json::json!({agent.key(): customization})));
    values.retain(|_, value| !value.is_null());
    values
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
    secret::mask_message(&kept.join(" "))
}

/// The settings that are saved for one agent.
pub(super) fn saved(now: &Observed, agent: Agent) -> Values {
    let own = now.expose_values().iter().filter(|(setting, _)| setting.agent() == Some(agent));
    own.map(|(setting, value)| (setting.clone(), value.clone())).collect()
}

/// Whether `given` are the user's variables, beside those that Rancher adds.
pub(super) fn has_variables(now: &Observed, given: &Value) -> bool {
    let [wanted, given] = [now.expose(&Setting::Variables), given].map(|list| {
        let is_users = |variable: &&Value| !RANCHERS_VARIABLES.contains(&variable.text("name"));
        let mut list: Value = list.as_array().into_iter().flatten().filter(is_users).cloned().collect();
        json::omit_empty(&mut list);
        list
    });
    wanted == given
}

/// Whether `list` has every item of `wanted`.
pub(crate) fn holds_all(list: &Value, wanted: &Value) -> bool {
    let items = list.as_array().map_or(&[][..], Vec::as_slice);
    wanted.as_array().into_iter().flatten().all(|item| items.contains(item))
}

fn cluster_agent(
    server: &Server,
    now: &Observed,
    earlier: Option<&Observed>,
    workload: Workload<'_>,
) -> (Progress, &'static str) {
    let status = &now.management().status;
    let is_deployed = status.conditions.is_true("AgentDeployed")
        && !now.is_deploy_forced()
        && saved(now, Agent::Cluster)
            == settings(Agent::Cluster, &status.applied_cluster_agent_deployment_customization)
        && has_image(server, now, earlier)
        && has_variables(now, status.applied_agent_env_vars.expose());
    let lacks_pull_secrets =
        !pull_secrets(now).is_empty() && status.applied_cluster_agent_image_pull_secrets_hash.is_empty();
    match workload {
        _ if lacks_pull_secrets => (
            Progress::Pending,
            "saved; Rancher has not deployed its pull secrets, and deploys nothing while one of them is missing",
        ),
        _ if overlooked::is_overlooked(now) => {
            (Progress::NotDeployed, "saved, but Rancher overlooks this kind of edit")
        }
        _ if !is_deployed => (Progress::Pending, "saved; Rancher has not deployed it yet"),
        Workload::Unseen => (Progress::Applied, "deployed, says Rancher"),
        Workload::Unreachable => (Progress::Pending, "deployed, but the cluster does not answer"),
        Workload::Hidden | Workload::Absent => (Progress::Unknown, "deployed, says Rancher; its pods cannot be seen"),
        Workload::Seen(deployment, _) if !has_pull_secrets(now, deployment) => (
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
    }
}

/// Rancher reports only that it has passed the settings to the webhook's chart, even if that is never installed.
fn webhook(now: &Observed, workload: Workload<'_>) -> (Progress, &'static str) {
    let wanted = saved(now, Agent::Webhook);
    let reported = settings(Agent::Webhook, &now.management().status.applied_webhook_deployment_customization);
    match workload {
        _ if wanted != reported => (Progress::Pending, "saved; Rancher has not deployed it yet"),
        Workload::Unseen | Workload::Hidden => (Progress::Unknown, "saved, not verified"),
        Workload::Unreachable => (Progress::Pending, "saved, but the cluster does not answer"),
        Workload::Absent => (Progress::Missing, "the cluster has no Deployment `rancher-webhook`"),
        Workload::Seen(deployment, _) if !webhook_has(&wanted, deployment) => {
            (Progress::Pending, "saved; its Deployment does not have the settings yet")
        }
        Workload::Seen(deployment, _) if !is_rolled_out(deployment) => (Progress::Pending, "its pods are not running"),
        Workload::Seen(..) => (Progress::Applied, "its pods are running"),
    }
}

fn webhook_has(wanted: &Values, deployment: &Value) -> bool {
    let pod = deployment.at("spec.template.spec");
    let customization = serde_json::json!({
        "appendTolerations": pod["tolerations"],
        "overrideAffinity": pod["affinity"],
        "overrideResourceRequirements": pod["containers"][0]["resources"],
        "replicaCount": deployment.at("spec.replicas"),
    });
    let deployed = settings(Agent::Webhook, &customization);
    wanted.iter().all(|(setting, value)| {
        let deployed = deployed.get(setting).unwrap_or(&Value::Null);
        match setting {
            Setting::Agent(_, AgentSetting::Tolerations) => holds_all(deployed, value),
            // The budget is another object, and the chart leaves an empty affinity out.
            Setting::Agent(_, AgentSetting::DisruptionBudget) => true,
            _ => deployed == value || deployed.is_null() && value.as_object().is_some_and(|map| map.is_empty()),
        }
    })
}

/// Whether the image that Rancher last deployed is the one that the cluster's settings ask for.
fn has_image(server: &Server, now: &Observed, earlier: Option<&Observed>) -> bool {
    let image = now.management().status.agent_image.as_str();
    if let Some(chosen) = now.expose(&Setting::ImageOverride).as_str() {
        return image == chosen;
    }
    let registry = now.expose(&Setting::RegistryUrl).as_str().unwrap_or_default().trim_end_matches('/');
    // An override that has been removed may have named the very image that Rancher would choose.
    let is_ranchers_own = || image == render::agent::image(server, &now.cluster());
    let is_old_override =
        earlier.is_some_and(|earlier| *earlier.expose(&Setting::ImageOverride) == image) && !is_ranchers_own();
    image.starts_with(registry) && !is_old_override
}

/// The names of the cluster's own pull secrets.
fn pull_secrets(cluster: &Observed) -> Vec<&str> {
    let has_registry = !cluster.expose(&Setting::RegistryUrl).is_null();
    let names = cluster.expose(&Setting::PullSecrets).as_array().filter(|_| has_registry);
    names.into_iter().flatten().filter_map(Value::as_str).collect()
}

fn has_pull_secrets(cluster: &Observed, deployment: &Value) -> bool {
    let deployed = deployment.items("spec.template.spec.imagePullSecrets");
    let is_deployed = |name: &str| deployed.iter().any(|secret| secret.text("name") == pull_secret::copy_name(name));
    pull_secrets(cluster).into_iter().all(is_deployed)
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
