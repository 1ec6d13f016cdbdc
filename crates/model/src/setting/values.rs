//! A cluster's settings with their values, spelled as Rancher stores them.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{AgentSetting, Setting};
use crate::{
    file::{Agent, Cluster},
    text::{
        json::{self, entries},
        wording::{quoted, suggest},
        yaml,
    },
    tree::{self, Node, Path, Problems},
};

/// Not a setting, but a name for `unset`: the login inside the proxy addresses that Rancher holds.
pub const PROXY_LOGIN: &str = "proxyLogin";

/// Settings and their values. `Null` is a setting that is to be absent.
pub type Values = BTreeMap<Setting, Value>;

/// The settings that `cluster` states.
pub fn stated(cluster: &Cluster) -> Values {
    let mut values = Values::new();
    for (section, value) in entries(&yaml::value(cluster)) {
        if let Some(setting) = Setting::from_parts(section, None) {
            values.insert(setting, value.clone());
        }
        for (key, value) in entries(value) {
            values.extend(Setting::from_parts(section, Some(key)).map(|setting| (setting, value.clone())));
        }
    }
    values.iter_mut().for_each(|(setting, value)| respell(setting, value));
    values
}

/// Reads JSON that has a cluster's shape. What the cluster file has no word for is passed over.
pub fn read_cluster(value: &Value) -> Cluster {
    let mut cluster: Cluster = tree::read(&Node::from(value), &Path::root(), &mut Problems::default());
    for agent in Agent::ALL {
        cluster.agent_mut(agent).iter_mut().for_each(|settings| settings.normalize());
    }
    cluster
}

/// Takes back what the cluster's profiles gave it and its `unset` list names.
pub fn drop_unset(cluster: &mut Cluster) {
    if cluster.unset.is_empty() {
        return;
    }
    let mut value = yaml::value(cluster);
    for name in &cluster.unset {
        json::put(&mut value, &Vec::from_iter(name.splitn(2, '.')), Value::Null);
    }
    *cluster = read_cluster(&value);
}

/// Checks a cluster's `unset` list against its own settings, before any profile applies.
pub(crate) fn check_unset(cluster: &Cluster, path: &Path, problems: &mut Problems) {
    const GROUPS: [&str; 5] = ["registry", "clusterAgent", "fleetAgent", "webhook", PROXY_LOGIN];
    const OTHERS: [&str; 6] =
        ["description", "agentImageOverride", "agentEnvVars", "labels.KEY", "annotations.KEY", "registry.pullSecrets"];
    for (index, name) in cluster.unset.iter().enumerate() {
        let refusal = match name.parse() {
            Ok(Setting::OptIn(_)) => "set it to true or false instead".into(),
            Ok(Setting::RegistryUrl) | Err(_) if !GROUPS.contains(&name.as_str()) => {
                let agent = name.split('.').next().and_then(Agent::with_key).unwrap_or(Agent::Cluster);
                let parts = AgentSetting::ALL.map(|part| Setting::Agent(agent, part).to_string());
                let choices: Vec<&str> =
                    OTHERS.into_iter().chain(GROUPS).chain(parts.iter().map(String::as_str)).collect();
                format!("{} is not a setting that can be removed; {}", quoted(name), suggest(name, &choices))
            }
            _ if stated(cluster).keys().any(|setting| setting.is_named(name)) => {
                format!("the cluster also sets {}", quoted(name))
            }
            _ => continue,
        };
        problems.error(path.index(index), refusal);
    }
}

fn respell(setting: &Setting, value: &mut Value) {
    if matches!(setting, Setting::Label(_) | Setting::Annotation(_)) {
        return;
    }
    json::omit_empty(value);
    let may_be_empty = matches!(setting, Setting::Agent(_, AgentSetting::Affinity));
    match value {
        // Norman trims it.
        Value::String(text) if !text.trim().is_empty() => *text = text.trim().into(),
        Value::String(_) => *value = Value::Null,
        Value::Array(items) if items.is_empty() => *value = Value::Null,
        Value::Object(map) if map.is_empty() && !may_be_empty => *value = Value::Null,
        _ => {}
    }
}
