//! What could go wrong with a change, and the way back, to be shown before it is saved.

use drover_model::{
    file::{Agent, OptIn, proxy},
    rancher::ClusterKind,
    secret::variable,
    setting::{AgentSetting, Setting, entry::Entry, secrets},
    text::json::Json,
};
use serde::Serialize;
use serde_json::Value;

use super::{Change, Edit, recovery::Side};
use crate::{status::applied, turtles::Release};

const AFTER_CUT_OFF: &str = "Undo the change in Rancher. Only if the cluster is still disconnected a minute later, give its \
                             agent the values from before the change, with a kubeconfig that does not go through Rancher:";
const IF_CUT_OFF: &str = "If an earlier change has cut its agent off, saving cannot reach it. Save, and if the cluster stays \
                          disconnected, run this with a kubeconfig that does not go through Rancher:";

/// One risk of a change. It names no cluster, so that a risk shared by many is shown once.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Risk {
    /// Whether it takes more than an undo in Rancher to recover, or disturbs every node.
    pub is_severe: bool,
    /// What could happen.
    pub what: &'static str,
    /// How to recover.
    pub way_back: &'static str,
    /// The commands that `way_back` speaks of, one to a line. `CONTEXT` stands for the cluster's own kubeconfig context.
    pub command: Option<String>,
}

impl Change {
    /// The risks, the severe ones first.
    pub fn risks(&self) -> Vec<Risk> {
        let Some(base) = self.base().filter(|base| base.has_connected()) else {
            return Vec::from_iter(self.loses_secret());
        };
        let restarts = self.restarts();
        let any = |test: fn(&Edit) -> bool| self.edits.iter().any(test);
        let risk = |is_severe, what, way_back| Risk { is_severe, what, way_back, command: None };
        let worked_before = base.has_tunnel() && !self.is_undo;
        let (side, way_back) = if worked_before { (Side::Before, AFTER_CUT_OFF) } else { (Side::After, IF_CUT_OFF) };
        let cut_off = |what| Risk { command: Some(self.recovery(side)), ..risk(true, what, way_back) };
        let day2_choice = self.edits.iter().find(|edit| edit.setting == Setting::OptIn(OptIn::Day2Operations));
        let keeps_day2 = day2_choice.and_then(|edit| edit.after.as_bool()).unwrap_or(self.has_day2_operations);
        let reruns_installer = self.has_day2_operations && keeps_day2 && self.touches_node_plans();
        let has_copied_labels = base.kind() == ClusterKind::Capi && Release::of(base.version()).copies_labels();
        let restarts_agent = restarts.contains(&Agent::Cluster);
        let moves = |agent: Agent| restarts.contains(&agent) && (self.touches_agent(agent) || self.touches_registry());
        let risks = [
            (restarts_agent && any(changes_connection)).then(|| {
                cut_off(
                    "These variables decide how the agent reaches Rancher. If they are wrong, the new agent still \
                     replaces the working one, and Rancher can no longer reach the cluster to repair it.",
                )
            }),
            (restarts_agent && any(tightens_limits)).then(|| {
                cut_off(
                    "An agent with too low a limit starts, replaces the working one, and then fails. Rancher can \
                     then no longer reach the cluster to repair it.",
                )
            }),
            (restarts_agent && any(overrides_image)).then(|| {
                cut_off(
                    "An image that starts and does not connect still replaces the working agent. The agent also keeps \
                     this image when Rancher is upgraded.",
                )
            }),
            self.loses_secret(),
            self.rolls_nodes().then(|| {
                risk(
                    true,
                    "This is part of every node's plan, so Rancher rolls through all nodes and restarts RKE2 or K3s on each.",
                    "Undo the change, which rolls through all nodes again.",
                )
            }),
            reruns_installer.then(|| {
                risk(
                    true,
                    "This cluster has day-2 operations, so Rancher runs the installer of its system agent again on every node.",
                    "Undo the change, which runs the installer on every node again.",
                )
            }),
            (base.can_have_day2_operations() && keeps_day2 && !self.has_day2_operations).then(|| {
                risk(true, "Rancher installs its system agent on every node.", "Set `day2Operations: false`, which uninstalls it.")
            }),
            (self.has_day2_operations && !keeps_day2).then(|| {
                risk(
                    true,
                    "Rancher uninstalls its system agent from every node, and can no longer take or restore etcd \
                     snapshots. Leave `versionManagement` on until that has ended.",
                    "Set `day2Operations: true`, which installs it again.",
                )
            }),
            (base.kind() == ClusterKind::Legacy && self.touches(&Setting::Variables)).then(|| {
                risk(true, "On RKE1 this also replaces the agent on every node.", "Undo the change.")
            }),
            moves(Agent::Fleet).then(|| {
                risk(
                    false,
                    "Fleet deletes its agent before it starts the new one, so deployments stop until that runs.",
                    "Undo the change.",
                )
            }),
            (has_copied_labels && any(|edit| matches!(edit.setting, Setting::Label(_)))).then(|| {
                risk(
                    false,
                    "Turtles copies the Cluster API cluster's labels to Rancher, and so reverts a change to one of those.",
                    "Change such a label on the Cluster API cluster.",
                )
            }),
            (!restarts.is_empty() && !base.has_tunnel()).then(|| {
                risk(
                    false,
                    "The cluster is disconnected, so this is only saved. Rancher deploys it when the cluster is back.",
                    "Undo the change before then.",
                )
            }),
        ];
        risks.into_iter().flatten().collect()
    }

    /// The commands that bring the cluster agent back if this change has cut it off, or is too late to reach it.
    pub fn recovery_command(&self) -> Option<String> {
        self.risks().into_iter().find_map(|risk| risk.command)
    }

    fn loses_secret(&self) -> Option<Risk> {
        let is_lost =
            self.rotates_login || self.edits.iter().any(|edit| secrets::is_dropped(&edit.before, &edit.after));
        is_lost.then_some(Risk {
            is_severe: true,
            what: "This removes or replaces a password or another secret. An undo record keeps none, so undo cannot restore it.",
            way_back: "Have the old one at hand, and give it again.",
            command: None,
        })
    }

    /// Whether it could leave an agent with no node: it removes a toleration, or sets an affinity or resources.
    pub fn moves_agents(&self) -> bool {
        use AgentSetting::{Affinity, Resources, Tolerations};
        self.edits.iter().any(|edit| match edit.setting {
            Setting::Agent(_, Tolerations) => !applied::holds_all(&edit.after, &edit.before),
            Setting::Agent(_, Affinity | Resources) => !edit.after.is_null(),
            _ => false,
        })
    }

    /// Whether it changes the plan of every node of an RKE2 or K3s cluster that Rancher runs.
    pub(crate) fn rolls_nodes(&self) -> bool {
        self.base().is_some_and(|base| base.kind().has_managed_nodes()) && self.touches_node_plans()
    }

    /// Whether it changes a setting that Rancher passes on to its system agent.
    fn touches_node_plans(&self) -> bool {
        self.touches(&Setting::Variables) || self.touches(&Setting::RegistryUrl)
    }
}

/// Whether an edit can replace a working agent with one that cannot connect.
pub(crate) fn can_cut_off(edit: &Edit) -> bool {
    changes_connection(edit) || tightens_limits(edit) || overrides_image(edit)
}

/// Whether this is a part of such an edit that can do so.
pub(crate) fn is_vital(entry: &Entry<'_>) -> bool {
    let first = entry.steps.first().copied().unwrap_or_default();
    if *entry.setting == Setting::Variables { steers_connection(first) } else { first == "limits" }
}

/// Whether the agent's connection depends on this variable: the proxy, trust, or Rancher's own.
pub(crate) fn steers_connection(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let prefixes =
        ["CATTLE_", "SSL_", "CURL_", "KUBERNETES_", "GODEBUG", "STRICT_VERIFY", "ALL_PROXY", proxy::NO_PROXY];
    variable::names_proxy(&name) || prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// Those of a list of variables that the agent's connection depends on.
pub(crate) fn connection_variables(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten().filter(|variable| steers_connection(variable.text("name")))
}

fn changes_connection(edit: &Edit) -> bool {
    let [before, after] = [&edit.before, &edit.after].map(|list| connection_variables(list).collect::<Vec<_>>());
    let is_same = before.len() == after.len() && before.iter().all(|variable| after.contains(variable));
    edit.setting == Setting::Variables && !is_same
}

fn overrides_image(edit: &Edit) -> bool {
    edit.setting == Setting::ImageOverride && !edit.after.is_null()
}

fn tightens_limits(edit: &Edit) -> bool {
    let is_lower = |resource: &str| {
        let limit = |side: &Value| {
            side.at("limits").text(resource).parse::<drover_model::kubernetes::Amount>().ok().map(|a| a.millis())
        };
        limit(&edit.after).is_some_and(|new| limit(&edit.before).is_none_or(|old| new < old))
    };
    edit.setting == Setting::Agent(Agent::Cluster, AgentSetting::Resources)
        && ["memory", "cpu"].into_iter().any(is_lower)
}
