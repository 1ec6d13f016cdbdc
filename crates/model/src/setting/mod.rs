//! The settings of a cluster that can be edited, one by one: the unit of diffs, conflicts and undo.

pub mod entry;
pub mod secrets;

mod values;

use std::{cmp::Ordering, fmt, str::FromStr};

use serde::{Deserialize, Serialize};
pub(crate) use values::check_unset;
pub use values::{PROXY_LOGIN, Values, drop_unset, read_cluster, stated};

use crate::{
    file::{Agent, OptIn},
    text::wording::quoted,
    tree::Path,
};

/// One setting. It is written as in the cluster file: `description`, `labels.env`, `clusterAgent.overrideAffinity`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Setting {
    /// The description.
    Description,
    /// The label with this key.
    Label(String),
    /// The annotation with this key.
    Annotation(String),
    /// Whether Rancher may do this to the cluster.
    OptIn(OptIn),
    /// The cluster agent's image.
    ImageOverride,
    /// The agents' environment variables.
    Variables,
    /// The private registry's address.
    RegistryUrl,
    /// The Secrets that log in to that registry.
    PullSecrets,
    /// One of an agent's own settings.
    Agent(Agent, AgentSetting),
}

/// A part of an agent's deployment customization.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AgentSetting {
    /// Its tolerations, besides Rancher's.
    Tolerations,
    /// Its affinity.
    Affinity,
    /// Its requests and limits.
    Resources,
    /// Its priority class and disruption budget.
    Scheduling,
    /// How many pods the webhook has.
    ReplicaCount,
    /// The webhook's disruption budget.
    DisruptionBudget,
}

impl AgentSetting {
    /// All of them.
    pub const ALL: [Self; 6] = [
        Self::Tolerations,
        Self::Affinity,
        Self::Resources,
        Self::Scheduling,
        Self::ReplicaCount,
        Self::DisruptionBudget,
    ];

    /// Its key in the cluster file and in Rancher's objects.
    pub fn key(self) -> &'static str {
        match self {
            Self::Tolerations => "appendTolerations",
            Self::Affinity => "overrideAffinity",
            Self::Resources => "overrideResourceRequirements",
            Self::Scheduling => "schedulingCustomization",
            Self::ReplicaCount => "replicaCount",
            Self::DisruptionBudget => "podDisruptionBudget",
        }
    }
}

impl Setting {
    /// The settings that need no key and belong to no agent.
    pub(crate) const PLAIN: [Self; 7] = [
        Self::Description,
        Self::OptIn(OptIn::VersionManagement),
        Self::OptIn(OptIn::Day2Operations),
        Self::ImageOverride,
        Self::Variables,
        Self::RegistryUrl,
        Self::PullSecrets,
    ];

    /// The first part of its name, such as `labels` or `clusterAgent`.
    pub fn section(&self) -> &'static str {
        match self {
            Self::Description => "description",
            Self::Label(_) => "labels",
            Self::Annotation(_) => "annotations",
            Self::OptIn(opt_in) => opt_in.key(),
            Self::ImageOverride => "agentImageOverride",
            Self::Variables => "agentEnvVars",
            Self::RegistryUrl | Self::PullSecrets => "registry",
            Self::Agent(agent, _) => agent.key(),
        }
    }

    /// The second part of its name, if it has one.
    pub fn key(&self) -> Option<&str> {
        match self {
            Self::Description | Self::OptIn(_) | Self::ImageOverride | Self::Variables => None,
            Self::Label(key) | Self::Annotation(key) => Some(key),
            Self::RegistryUrl => Some("url"),
            Self::PullSecrets => Some("pullSecrets"),
            Self::Agent(_, part) => Some(part.key()),
        }
    }

    /// The keys that lead to it in a cluster of the cluster file.
    pub fn steps(&self) -> Vec<&str> {
        [self.section()].into_iter().chain(self.key()).collect()
    }

    /// Where it stands in the cluster at `cluster`.
    pub fn path(&self, cluster: &Path) -> Path {
        self.steps().iter().fold(cluster.clone(), |path, key| path.key(key))
    }

    /// The agent whose own setting this is.
    pub fn agent(&self) -> Option<Agent> {
        if let Self::Agent(agent, _) = self { Some(*agent) } else { None }
    }

    /// Whether `name`, from an `unset` list, covers this setting.
    pub fn is_named(&self, name: &str) -> bool {
        match name.split_once('.') {
            Some((section, key)) => self.section() == section && self.key() == Some(key),
            None => self.section() == name,
        }
    }

    fn from_parts(section: &str, key: Option<&str>) -> Option<Self> {
        if let Some(agent) = Agent::with_key(section) {
            let part = AgentSetting::ALL.into_iter().find(|part| Some(part.key()) == key)?;
            return Some(Self::Agent(agent, part));
        }
        match (section, key) {
            (_, Some("")) => None,
            ("labels", Some(key)) => Some(Self::Label(key.into())),
            ("annotations", Some(key)) => Some(Self::Annotation(key.into())),
            _ => Self::PLAIN.into_iter().find(|setting| setting.section() == section && setting.key() == key),
        }
    }
}

/// Settings are ordered by their names.
impl Ord for Setting {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.section(), self.key()).cmp(&(other.section(), other.key()))
    }
}

impl PartialOrd for Setting {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl FromStr for Setting {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = match name.split_once('.') {
            Some((section, key)) => Self::from_parts(section, Some(key)),
            None => Self::from_parts(name, None),
        };
        found.ok_or_else(|| format!("{} is not a setting", quoted(name)))
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.steps().join("."))
    }
}

impl From<Setting> for String {
    fn from(setting: Setting) -> Self {
        setting.to_string()
    }
}

impl TryFrom<String> for Setting {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}
