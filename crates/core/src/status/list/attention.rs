//! Why a cluster needs attention.

use std::str::FromStr;

use drover_model::text::wording::suggest;

use crate::status::{Summary, applied::Progress};

/// A reason to look at a cluster. One cluster may have several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Attention {
    /// Any of the others.
    Any,
    /// Rancher once reached it, and does not now.
    Disconnected,
    /// It is connected, but Rancher reports an error.
    Error,
    /// It refused its agent's settings.
    Failed,
    /// Rancher will not deploy its agent's settings unless it is forced to.
    NotDeployed,
    /// Its agents' settings are on their way.
    Pending,
    /// No agent has called in yet.
    NeverConnected,
    /// It has been deleted, and is not gone yet.
    Removing,
}

impl Attention {
    /// All of them, the gravest first.
    pub const ALL: [Self; 8] = [
        Self::Any,
        Self::Disconnected,
        Self::Error,
        Self::Failed,
        Self::NotDeployed,
        Self::Pending,
        Self::NeverConnected,
        Self::Removing,
    ];

    /// Whether `cluster` has this reason.
    pub fn concerns(self, cluster: &Summary) -> bool {
        let has = |progress| cluster.agents.iter().any(|agent| agent.progress == progress);
        match self {
            Self::Any => Self::ALL[1..].iter().any(|reason| reason.concerns(cluster)),
            Self::Removing => cluster.is_removing,
            _ if cluster.is_removing => false,
            Self::Disconnected => cluster.has_connected && !cluster.is_connected,
            Self::Error => cluster.is_connected && cluster.has_error,
            Self::Failed => has(Progress::Failed),
            Self::NotDeployed => has(Progress::NotDeployed),
            Self::Pending => has(Progress::Pending),
            Self::NeverConnected => !cluster.has_connected,
        }
    }

    /// Its name in an address and on the command line.
    pub fn key(self) -> &'static str {
        match self {
            Self::Any => "any",
            Self::Disconnected => "disconnected",
            Self::Error => "error",
            Self::Failed => "failed",
            Self::NotDeployed => "not-deployed",
            Self::Pending => "pending",
            Self::NeverConnected => "never-connected",
            Self::Removing => "removing",
        }
    }

    /// Says that `count` clusters have this reason.
    pub fn phrase(self, count: usize) -> String {
        let words = match self {
            Self::Any if count == 1 => "needs attention",
            Self::Any => "need attention",
            Self::Disconnected => "disconnected",
            Self::Error => "in error",
            Self::Failed => "with failed settings",
            Self::NotDeployed => "with settings not deployed",
            Self::Pending => "with settings pending",
            Self::NeverConnected => "never connected",
            Self::Removing => "being removed",
        };
        format!("{count} {words}")
    }
}

impl FromStr for Attention {
    type Err = String;

    fn from_str(key: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|known| known.key() == key).ok_or_else(|| suggest(key, &Self::ALL.map(Self::key)))
    }
}
