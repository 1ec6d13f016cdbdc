//! How far the Fleet agent has come with its settings, by what its Fleet cluster says.

use drover_model::{
    file::Agent,
    rancher::{FleetCluster, Lookup, Observed},
    server::{Server, effective},
    setting::{AgentSetting, Setting},
    text::yaml,
    version::Capability,
};
use serde_json::{Value, json};

use super::applied::{self, Progress};

pub(super) fn progress(server: &Server, now: &Observed, earlier: Option<&Observed>) -> (Progress, &'static str) {
    let fleet = match now.fleet() {
        Lookup::Found(fleet) => fleet,
        Lookup::Absent => return (Progress::Missing, "Rancher has made no Fleet cluster for it"),
        Lookup::Hidden | Lookup::NotRead => return (Progress::Unknown, "its Fleet cluster cannot be seen"),
    };
    let old = earlier.and_then(|earlier| earlier.fleet().found());
    let is_replacing = fleet.status.agent_config_changed;
    if !has_settings(server, now, fleet) || old.is_some_and(|old| !has_noticed(old, fleet)) {
        (Progress::Pending, "saved; Fleet has not taken it up yet")
    } else if fleet.status.agent.last_seen.is_none() {
        // Fleet forgets the last report when it replaces an agent.
        (Progress::Pending, "no agent has reported to Fleet; there may be none, or a new one may be starting")
    } else if is_replacing {
        (Progress::Pending, "Fleet is replacing its agent")
    } else {
        (Progress::Applied, "it has reported to Fleet")
    }
}

/// Whether each field that has changed since `old` has a new hash too.
fn has_noticed(old: &FleetCluster, new: &FleetCluster) -> bool {
    let mut pairs = hashed_fields(old).into_iter().zip(hashed_fields(new));
    pairs.all(|((old_value, old_hash), (new_value, new_hash))| old_value == new_value || old_hash != new_hash)
}

fn hashed_fields(FleetCluster { spec, status }: &FleetCluster) -> [(&Value, &String); 5] {
    [
        (&spec.agent_tolerations, &status.agent_tolerations_hash),
        (&spec.agent_affinity, &status.agent_affinity_hash),
        (&spec.agent_resources, &status.agent_resources_hash),
        (spec.agent_env_vars.expose(), &status.agent_env_vars_hash),
        (&spec.agent_scheduling_customization, &status.agent_scheduling_customization_hash),
    ]
}

/// Whether Rancher has copied the cluster's settings to its Fleet cluster.
fn has_settings(server: &Server, now: &Observed, FleetCluster { spec, .. }: &FleetCluster) -> bool {
    let mut wanted = applied::saved(now, Agent::Fleet);
    let mut affinity = &spec.agent_affinity;
    if !wanted.contains_key(&Setting::Agent(Agent::Fleet, AgentSetting::Affinity)) {
        // Most clusters have the setting's affinity to the letter, and a closer look would be a third of a list's work.
        if serde_json::from_str(&server.settings.fleet_agent_default_affinity).is_ok_and(|set: Value| set == *affinity)
        {
            affinity = &Value::Null;
        } else {
            let default = yaml::value(&effective::default_affinity(Agent::Fleet, &server.version, &server.settings));
            wanted.extend(applied::settings(Agent::Fleet, &json!({"overrideAffinity": default})));
        }
    }
    let customization = json!({
        "appendTolerations": spec.agent_tolerations,
        "overrideAffinity": affinity,
        "overrideResourceRequirements": spec.agent_resources,
        "schedulingCustomization": spec.agent_scheduling_customization,
    });
    let given = applied::settings(Agent::Fleet, &customization);
    let agrees = |part: AgentSetting| {
        let setting = Setting::Agent(Agent::Fleet, part);
        let given = given.get(&setting).unwrap_or(&Value::Null);
        let wanted = wanted.get(&setting).unwrap_or(&Value::Null);
        match part {
            // Rancher sorts them, and adds the control plane's taints on its own cluster.
            AgentSetting::Tolerations => {
                applied::holds_all(given, wanted) && (now.id() == "local" || applied::holds_all(wanted, given))
            }
            AgentSetting::Scheduling if !server.version.has(Capability::FleetAgentScheduling) => true,
            AgentSetting::ReplicaCount | AgentSetting::DisruptionBudget => true,
            _ => given == wanted,
        }
    };
    let registry = now.expose(&Setting::RegistryUrl).as_str();
    AgentSetting::ALL.into_iter().all(agrees)
        && applied::has_variables(now, spec.agent_env_vars.expose())
        && registry.is_none_or(|registry| registry == spec.private_repo_url)
}
