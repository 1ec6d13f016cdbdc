//! One edited setting in a record, and how far its cluster has come.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{is_false, mark};
use crate::{
    file::Cluster,
    rancher::Observed,
    setting::{Setting, secrets},
    text::json,
    tree::{self, Node, Path, Problems},
};

/// Marks a variable that an edit does not change, and that is recorded by its name alone.
pub const KEPT: &str = "kept";

/// One setting of one cluster, with both of its values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedEdit {
    /// The cluster's id.
    pub id: String,
    /// Its name.
    pub name: String,
    /// The setting.
    #[serde(rename = "field")]
    pub setting: Setting,
    /// The old value, secrets masked. It is `null` for none, and may not be left out.
    #[serde(deserialize_with = "Value::deserialize")]
    pub before: Value,
    /// The new value, in the same way.
    #[serde(deserialize_with = "Value::deserialize")]
    pub after: Value,
    /// Whether the cluster was disconnected before it was changed, so that no wave waits for it.
    #[serde(rename = "waiting", default, skip_serializing_if = "is_false", deserialize_with = "mark")]
    pub was_disconnected: bool,
    /// Whether its wave has not begun. If the cluster has the new value, that is someone else's doing.
    #[serde(rename = "queued", default, skip_serializing_if = "is_false", deserialize_with = "mark")]
    pub is_queued: bool,
    /// Whether it removes or replaces a secret.
    #[serde(rename = "password", default, skip_serializing_if = "is_false", deserialize_with = "mark")]
    pub drops_secret: bool,
    /// How far the cluster had come when the record was last written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<State>,
}

/// How far one cluster of a run has come, in the order in which people want to see them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// It has the change, and has not come back. This stops the rollout.
    Stuck,
    /// Rancher's answer was lost, so it may have the change.
    Unknown,
    /// It was saved, and no longer has the change: someone else has written over it.
    Overwritten,
    /// Rancher refused the change, or someone had changed the same setting first.
    Refused,
    /// It cannot have the change, or all of it, or it has been deleted.
    LeftOut,
    /// Saved; its new agents have not been seen running yet.
    Saved,
    /// Saved for a cluster that is disconnected.
    Waiting,
    /// The user has taken it out of the rollout.
    Skipped,
    /// Not changed yet.
    Queued,
    /// It already was as wanted.
    Unchanged,
    /// Read back with the change, and any new agents run and are connected.
    Done,
}

impl State {
    /// Every state.
    pub const ALL: [Self; 11] = [
        Self::Stuck,
        Self::Unknown,
        Self::Overwritten,
        Self::Refused,
        Self::LeftOut,
        Self::Saved,
        Self::Waiting,
        Self::Skipped,
        Self::Queued,
        Self::Unchanged,
        Self::Done,
    ];

    /// A word for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::Stuck => "stuck",
            Self::Unknown => "unknown",
            Self::Overwritten => "overwritten",
            Self::Refused => "refused",
            Self::LeftOut => "left out",
            Self::Saved => "saved",
            Self::Waiting => "waiting",
            Self::Skipped => "skipped",
            Self::Queued => "queued",
            Self::Unchanged => "unchanged",
            Self::Done => "done",
        }
    }

    /// Whether the cluster is not, or not surely, as the user asked.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Stuck | Self::Unknown | Self::Overwritten | Self::Refused | Self::LeftOut)
    }

    /// Whether Rancher was seen to have the change.
    pub fn is_saved(self) -> bool {
        matches!(self, Self::Stuck | Self::Saved | Self::Waiting | Self::Done)
    }
}

impl RecordedEdit {
    /// An edit of `cluster` whose wave has not begun. No secret of either value gets into it.
    pub fn new(cluster: &Observed, setting: &Setting, before: &Value, after: &Value) -> Self {
        Self {
            id: cluster.id().into(),
            name: cluster.name().into(),
            setting: setting.clone(),
            before: side(setting, before, after),
            after: side(setting, after, before),
            was_disconnected: false,
            is_queued: true,
            drops_secret: secrets::is_dropped(before, after),
            state: None,
        }
    }

    /// Whether both are the same edit, however far each has come.
    pub fn is_same(&self, other: &Self) -> bool {
        let is_same = |a: &Value, b: &Value| a == b || secrets::masked(a) == secrets::masked(b);
        self.id == other.id
            && self.setting == other.setting
            && is_same(&self.before, &other.before)
            && is_same(&self.after, &other.after)
    }

    pub(super) fn masked(&self) -> Self {
        Self {
            before: secrets::masked(&self.before),
            after: secrets::masked(&self.after),
            drops_secret: self.drops_secret || secrets::is_dropped(&self.before, &self.after),
            ..self.clone()
        }
    }

    /// Checks that both values have the type of the setting, since an undo writes them to Rancher.
    pub(super) fn check(&self, path: &Path, problems: &mut Problems) {
        for (key, value) in [("before", &self.before), ("after", &self.after)] {
            if !has_type(&self.setting, value) {
                problems.error(path.key(key), format!("this is not a value of `{}`", self.setting));
            }
        }
    }
}

/// One side of an edit. Any variable may be a secret, so those that the `other` side has too go by their names.
fn side(setting: &Setting, own: &Value, other: &Value) -> Value {
    let mut value = secrets::masked(own);
    for (index, variable) in value.as_array_mut().into_iter().flatten().enumerate() {
        if *setting == Setting::Variables && other.as_array().is_some_and(|all| all.contains(&own[index])) {
            *variable = json!({"name": variable["name"], KEPT: true});
        }
    }
    value
}

fn has_type(setting: &Setting, value: &Value) -> bool {
    if value.is_null() {
        return true;
    }
    let mut value = value.clone();
    for variable in value.as_array_mut().into_iter().flatten().filter(|variable| variable[KEPT] == true) {
        json::put(variable, &[KEPT], Value::Null);
    }
    let mut cluster = Value::Null;
    json::put(&mut cluster, &setting.steps(), value);
    // Serde refuses a number for a text, and the cluster file's own reader refuses a key that it does not know.
    let mut problems = Problems::default();
    tree::read::<Cluster>(&Node::from(&cluster), &Path::root(), &mut problems);
    Cluster::deserialize(&cluster).is_ok() && !problems.has_errors()
}
