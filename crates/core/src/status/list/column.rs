//! The list's columns, and how each sorts.

use std::{fmt, str::FromStr};

use drover_model::text::wording::suggest;

use crate::status::Summary;

/// A column of the list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Column {
    /// The name that Rancher shows.
    #[default]
    Name,
    /// Rancher's word for its state.
    State,
    /// The kind of cluster.
    Kind,
    /// The version of Kubernetes.
    Kubernetes,
    /// The version of the agent.
    Agent,
    /// Which agent settings it has.
    Settings,
    /// How far its agents have come with them.
    Progress,
}

/// The order of a list, written as `state` or `-state`. Equal rows go by name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Order {
    /// The column that decides.
    pub column: Column,
    /// Whether the greatest comes first.
    pub is_descending: bool,
}

impl Column {
    /// All of them, from left to right.
    pub const ALL: [Self; 7] =
        [Self::Name, Self::State, Self::Kind, Self::Kubernetes, Self::Agent, Self::Settings, Self::Progress];

    /// Its name in an address and on the command line.
    pub fn key(self) -> &'static str {
        match self {
            Self::Name => "name",
            Self::State => "state",
            Self::Kind => "kind",
            Self::Kubernetes => "kubernetes",
            Self::Agent => "agent",
            Self::Settings => "settings",
            Self::Progress => "progress",
        }
    }

    /// What this column says of `cluster`.
    pub fn text(self, cluster: &Summary) -> String {
        match self {
            Self::Name => &cluster.name,
            Self::State => &cluster.state,
            Self::Kind => cluster.kind.title(),
            Self::Kubernetes => &cluster.kubernetes_version,
            Self::Agent => &cluster.agent_version,
            Self::Settings => return cluster.setting_titles(),
            Self::Progress => cluster.progress().title(),
        }
        .into()
    }

    /// Text that sorts as people expect: whatever the letter case, `v1.9` before `v1.10`, and the best progress first.
    pub(super) fn sort_key(self, cluster: &Summary, lowercase: fn(&str) -> String) -> String {
        if self == Self::Progress {
            return char::from(cluster.progress() as u8).into();
        }
        let (text, mut key) = (lowercase(&self.text(cluster)), String::new());
        for part in text.split_inclusive(|c: char| !c.is_ascii_digit()) {
            // A number's length goes before it, so the longer number is the greater.
            let digits = part.bytes().take_while(u8::is_ascii_digit).count();
            if digits > 0 {
                key.push('0');
                key.push(char::from(digits as u8));
            }
            key.push_str(part);
        }
        key
    }
}

impl FromStr for Order {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let key = text.strip_prefix('-').unwrap_or(text);
        let column = Column::ALL.into_iter().find(|known| known.key() == key);
        Ok(Self {
            column: column.ok_or_else(|| suggest(key, &Column::ALL.map(Column::key)))?,
            is_descending: key != text,
        })
    }
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_descending { "-" } else { "" }, self.column.key())
    }
}
