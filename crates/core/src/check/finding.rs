//! What a rule reports: what was seen, the cause, and the next step.

use drover_model::{
    draft::Draft,
    text::yaml,
    tree::{Node, Path},
};
use serde::Serialize;

/// One thing that is, or may be, wrong.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// The id of the rule that found it.
    pub rule: &'static str,
    /// How much it matters.
    pub severity: Level,
    /// The evidence.
    pub seen: String,
    /// Why that happens.
    pub cause: String,
    /// What to do.
    pub next: String,
    /// The commands that `next` speaks of, one to a line. `CONTEXT` stands for the cluster's own kubeconfig context,
    /// and `LOCAL` for that of Rancher's cluster.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub command: String,
    /// The settings that fix it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<Fix>,
}

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// It stops an agent, or will.
    Error,
    /// The cluster can connect, but something is amiss.
    Warning,
    /// The evidence does not settle it.
    Unsettled,
}

/// Part of a cluster in the cluster file. Each setting in it replaces that setting whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Fix(Node);

/// The findings so far, and the rule that is running.
#[derive(Default)]
pub(super) struct Found {
    pub rule: &'static str,
    pub list: Vec<Finding>,
}

impl Level {
    /// A word for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Unsettled => "unsettled",
        }
    }
}

impl Fix {
    /// Writes the settings into the cluster at `cluster`.
    pub fn apply(&self, draft: &mut Draft, cluster: &Path) {
        for (section, value) in self.0.entries() {
            match value {
                Node::Map(settings) => {
                    settings.iter().for_each(|(key, value)| draft.set(&cluster.key(section).key(key), value.clone()));
                }
                _ => draft.set(&cluster.key(section), value.clone()),
            }
        }
    }

    /// The settings as lines of the cluster file.
    pub fn to_yaml(&self) -> String {
        yaml::to_string(&yaml::value(&self.0))
    }

    pub(super) fn with(mut self, path: &[&str], value: Node) -> Self {
        self.0.set(&Path::of(path), value);
        self
    }
}

impl Finding {
    pub(super) fn run(&mut self, command: &str) {
        self.command = command.into();
    }
}

impl Found {
    pub fn add(&mut self, severity: Level, seen: &str, cause: &str, next: &str) -> &mut Finding {
        let (seen, cause, next) = (seen.into(), cause.into(), next.into());
        self.list.push_mut(Finding { rule: self.rule, severity, seen, cause, next, command: String::new(), fix: None })
    }

    pub fn has(&self, rule: &str) -> bool {
        self.list.iter().any(|finding| finding.rule == rule)
    }
}
