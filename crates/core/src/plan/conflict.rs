//! What happens when someone else has changed a cluster since a change was planned.

use std::fmt;

use drover_model::{
    rancher::Observed,
    secret::Secret,
    setting::{AgentSetting, Setting, secrets},
};
use serde_json::Value;

use super::{Change, Edit, change::Subject};
use crate::diff;

/// Settings that both the user and someone else have changed, each to another value. None was overwritten.
#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    /// The settings.
    pub clashes: Vec<Clash>,
    /// The change as it would be if the user won every clash.
    ours: Change,
}

/// One setting and its three values, as YAML with secrets masked. An absent value is empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Clash {
    /// The setting.
    pub setting: Setting,
    /// Its value when the change was planned.
    pub base: String,
    /// What Rancher has now.
    pub theirs: String,
    /// What the user wants.
    pub mine: String,
    /// The list with the items that each side added, and without those that either removed. Only lists have one.
    merged: Option<Secret<Value>>,
}

/// What to keep of a setting that both have changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    /// What Rancher has now.
    Theirs,
    /// What the user wants.
    Mine,
    /// Both sides' changes to a list.
    Both,
}

impl Clash {
    /// Whether [`Keep::Both`] is possible.
    pub fn can_keep_both(&self) -> bool {
        self.merged.is_some()
    }
}

impl Change {
    /// This change, for the cluster as it is now. What is already done drops out, and other people's edits stay.
    ///
    /// # Errors
    /// Someone changed one of the same settings.
    pub fn rebase(&self, current: &Observed) -> Result<Self, Box<Conflict>> {
        let (mut edits, mut clashes) = (Vec::new(), Vec::new());
        for Edit { setting, before, after } in
            self.edits.iter().filter(|edit| *current.expose(&edit.setting) != edit.after)
        {
            let now = current.expose(setting);
            if now != before {
                let [base, theirs, mine] = [before, now, after].map(|value| diff::text(&secrets::masked(value)));
                let merged = merge(setting, before, now, after).map(Secret::new);
                clashes.push(Clash { setting: setting.clone(), base, theirs, mine, merged });
            }
            edits.push(Edit { setting: setting.clone(), before: now.clone(), after: after.clone() });
        }
        let ours = Self { subject: Subject::Existing(current.clone()), edits, ..self.clone() };
        if clashes.is_empty() { Ok(ours) } else { Err(Box::new(Conflict { clashes, ours })) }
    }
}

impl Conflict {
    /// The change to go on with, given what to keep of each clash. It is empty if only theirs is kept.
    pub fn resolve(&self, keep: impl Fn(&Clash) -> Keep) -> Change {
        let mut change = self.ours.clone();
        for edit in &mut change.edits {
            let Some(clash) = self.clashes.iter().find(|clash| clash.setting == edit.setting) else { continue };
            match (keep(clash), &clash.merged) {
                (Keep::Mine, _) => {}
                (Keep::Both, Some(merged)) => edit.after = merged.expose().clone(),
                (Keep::Theirs | Keep::Both, _) => edit.after = edit.before.clone(),
            }
        }
        change.edits.retain(|edit| edit.before != edit.after);
        change
    }
}

/// Their list with the user's additions and removals. Where both set one variable, the user's value wins.
fn merge(setting: &Setting, base: &Value, theirs: &Value, mine: &Value) -> Option<Value> {
    if !matches!(setting, Setting::Variables | Setting::PullSecrets | Setting::Agent(_, AgentSetting::Tolerations)) {
        return None;
    }
    let [base, theirs, mine] = [base, theirs, mine].map(|list| list.as_array().cloned().unwrap_or_default());
    let added: Vec<Value> =
        mine.iter().filter(|item| !base.contains(item) && !theirs.contains(item)).cloned().collect();
    let is_removed = |item: &Value| base.contains(item) && !mine.contains(item);
    let is_replaced =
        |item: &Value| *setting == Setting::Variables && added.iter().any(|new| new["name"] == item["name"]);
    let mut merged: Vec<Value> = theirs.into_iter().filter(|item| !is_removed(item) && !is_replaced(item)).collect();
    merged.extend(added);
    Some(if merged.is_empty() { Value::Null } else { merged.into() })
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("someone else changed the same settings meanwhile, so theirs were kept")?;
        for Clash { setting, theirs, mine, .. } in &self.clashes {
            for (owner, value) in [("in Rancher", theirs), ("yours", mine)] {
                let value = if value.is_empty() { "(not set)" } else { value.trim_end() };
                write!(f, "\n  {setting}, {owner}:\n    {}", value.replace('\n', "\n    "))?;
            }
        }
        Ok(())
    }
}
