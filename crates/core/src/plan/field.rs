//! The settings of a cluster that can be edited, one by one: the unit of diffs, conflicts and undo.

use std::{collections::BTreeMap, fmt};

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::json::{self, entries};
use crate::{
    Problems,
    model::{Agent, Cluster, OptIn},
    tree::{self, Node, Path},
    validate,
    wording::{quoted, suggest},
    yaml,
};

pub(super) const ENV_VARS: &str = "agentEnvVars";
pub(super) const IMAGE_OVERRIDE: &str = "agentImageOverride";
pub(super) const REGISTRY_URL: &str = "registry.url";
pub(super) const PULL_SECRETS: &str = "registry.pullSecrets";
pub(super) const SCHEDULING: &str = "schedulingCustomization";
/// Not a field, but a name for `unset`: the login inside the proxy addresses that Rancher holds.
pub(super) const PROXY_LOGIN: &str = "proxyLogin";
/// The overrides that Rancher compares one by one, and then the rest of an agent's settings.
pub(super) const PARTS: [&str; 6] = [
    "appendTolerations",
    "overrideAffinity",
    "overrideResourceRequirements",
    SCHEDULING,
    "replicaCount",
    "podDisruptionBudget",
];
/// The settings that have no parts.
pub(super) const WHOLE: [&str; 5] =
    ["description", OptIn::VersionManagement.key(), OptIn::Day2Operations.key(), IMAGE_OVERRIDE, ENV_VARS];
const SECTIONS: [&str; 6] = ["labels", "annotations", "registry", "clusterAgent", "fleetAgent", "webhook"];

/// One setting, by its name in the cluster file: `description`, `labels.env`, `clusterAgent.overrideAffinity`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field(pub(super) String);

/// Settings and their values. `Null` is a setting that is to be absent.
pub(super) type Fields = BTreeMap<Field, Value>;

impl Field {
    /// The setting's name.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Where the setting stands in the cluster at `cluster`.
    pub fn path(&self, cluster: &Path) -> Path {
        self.steps().iter().fold(cluster.clone(), |path, key| path.key(key))
    }

    /// The agent whose own setting this is.
    pub fn agent(&self) -> Option<Agent> {
        Agent::ALL.into_iter().find(|agent| agent.key() == self.section())
    }

    pub(super) fn of(agent: Agent, part: &str) -> Self {
        Self(format!("{}.{part}", agent.key()))
    }

    /// The first part of its name, such as `labels` or `clusterAgent`.
    pub fn section(&self) -> &str {
        self.0.split_once('.').map_or(&self.0, |(section, _)| section)
    }

    pub(super) fn key(&self) -> &str {
        self.0.split_once('.').map_or("", |(_, key)| key)
    }

    pub(super) fn steps(&self) -> Vec<&str> {
        self.0.splitn(2, '.').collect()
    }

    /// Whether `name`, from an `unset` list, covers this setting.
    pub(super) fn is_named(&self, name: &str) -> bool {
        self.0 == name || self.section() == name
    }

    pub(super) fn exists(&self) -> bool {
        match self.section() {
            "labels" | "annotations" => !self.key().is_empty(),
            _ if self.agent().is_some() => PARTS.contains(&self.key()),
            _ => WHOLE.contains(&self.as_str()) || [REGISTRY_URL, PULL_SECRETS].contains(&self.as_str()),
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Serialize for Field {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

/// The settings that `cluster` states, spelled as Rancher stores them.
pub(super) fn stated(cluster: &Cluster) -> Fields {
    let mut fields = Fields::new();
    for (name, value) in entries(&yaml::value(cluster)) {
        if WHOLE.contains(&name.as_str()) {
            fields.insert(Field(name.clone()), value.clone());
        } else if SECTIONS.contains(&name.as_str()) {
            for (key, value) in entries(value) {
                fields.insert(Field(format!("{name}.{key}")), value.clone());
            }
        }
    }
    for (field, value) in fields.iter_mut().filter(|(field, _)| !SECTIONS[..2].contains(&field.section())) {
        json::omit_empty(value);
        match value {
            // Norman trims it.
            Value::String(text) if !text.trim().is_empty() => *text = text.trim().into(),
            Value::String(_) => *value = Value::Null,
            Value::Array(items) if items.is_empty() => *value = Value::Null,
            Value::Object(map) if map.is_empty() && field.key() != "overrideAffinity" => *value = Value::Null,
            _ => {}
        }
    }
    fields
}

/// Reads JSON that has a cluster's shape. What the cluster file has no word for is passed over.
pub(super) fn read_cluster(value: &Value) -> Cluster {
    let mut cluster: Cluster = tree::read(&Node::from(value), &Path::root(), &mut Problems::default());
    for agent in Agent::ALL {
        cluster.agent_mut(agent).iter_mut().for_each(|settings| validate::normalize(settings));
    }
    cluster
}

/// Checks a cluster's `unset` list against its own settings, before any profile applies.
pub(crate) fn check_unset(cluster: &Cluster, path: &Path, problems: &mut Problems) {
    const GROUPS: [&str; 5] = ["registry", "clusterAgent", "fleetAgent", "webhook", PROXY_LOGIN];
    for (index, name) in cluster.unset.iter().enumerate() {
        let field = Field(name.clone());
        let refusal = if OptIn::with_key(name).is_some() {
            "set it to true or false instead".into()
        } else if name == REGISTRY_URL || !field.exists() && !GROUPS.contains(&name.as_str()) {
            let agent = field.agent().unwrap_or(Agent::Cluster);
            let parts = PARTS.map(|part| Field::of(agent, part).0);
            let others = ["description", IMAGE_OVERRIDE, ENV_VARS, "labels.KEY", "annotations.KEY", PULL_SECRETS];
            let choices: Vec<&str> = others.into_iter().chain(GROUPS).chain(parts.iter().map(String::as_str)).collect();
            format!("{} is not a setting that can be removed; {}", quoted(name), suggest(name, &choices))
        } else if stated(cluster).keys().any(|field| field.is_named(name)) {
            format!("the cluster also sets {}", quoted(name))
        } else {
            continue;
        };
        problems.error(path.index(index), refusal);
    }
}

/// Takes back what the cluster's profiles gave it and its `unset` list names.
pub(crate) fn drop_unset(cluster: &mut Cluster) {
    if !cluster.unset.is_empty() {
        let mut value = yaml::value(cluster);
        cluster.unset.iter().for_each(|name| json::put(&mut value, &Field(name.clone()).steps(), Value::Null));
        *cluster = read_cluster(&value);
    }
}
