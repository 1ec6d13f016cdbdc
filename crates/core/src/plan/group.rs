//! Changes that do the same, shown once.

use drover_model::setting::{entry, secrets};
use indexmap::IndexMap;
use serde_json::Value;

use super::{Change, Edit};
use crate::diff::{self, Line, Mark};

/// Changes with the same effect, restarts and risks. What their clusters keep may differ.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    /// Their places in the plan.
    pub members: Vec<usize>,
    /// The diff. Where the clusters keep different things, it has only what changes.
    pub diff: Vec<Line>,
}

/// Groups `changes`, in the order in which each group first appears.
pub fn groups(changes: &[Change]) -> Vec<Group> {
    let mut alike = IndexMap::<String, Vec<usize>>::new();
    for (index, change) in changes.iter().enumerate() {
        alike.entry(signature(change)).or_default().push(index);
    }
    let group = |members: Vec<usize>| {
        let first = &changes[members[0]];
        let is_uniform = members.iter().all(|member| changes[*member].edits == first.edits);
        Group { members, diff: if is_uniform { first.diff() } else { brief(first) } }
    };
    alike.into_values().map(group).collect()
}

impl Change {
    /// What this change tries out: the kind of cluster, each value that it adds, and each thing that it removes.
    pub(crate) fn traits(&self) -> Vec<String> {
        let mut traits = vec![self.base().map_or("", |base| base.kind().title()).to_owned()];
        for edit in &self.edits {
            let [before, after] = essence(edit);
            let [removed, added] = [&before, &after].map(|side| entry::all([(&edit.setting, side)]));
            let mut names: Vec<String> =
                added.iter().map(|entry| format!("{} {}", entry.name(), entry.value)).collect();
            names.extend(removed.iter().map(entry::Entry::name));
            if names.is_empty() {
                names.push(format!("{} {after}", edit.setting));
            }
            for name in names {
                if !traits.contains(&name) {
                    traits.push(name);
                }
            }
        }
        traits
    }
}

fn signature(change: &Change) -> String {
    if change.base().is_none() {
        return change.name().into();
    }
    let mut parts =
        vec![change.forces_deploy().to_string(), change.rotates_login.to_string(), change.profiles.join(" ")];
    parts.extend(change.restarts().iter().map(|agent| agent.key().to_owned()));
    parts.extend(change.risks().iter().map(|risk| format!("{} {:?}", risk.what, risk.command)));
    for edit in &change.edits {
        let [before, after] = essence(edit);
        parts.push(format!("{} {before} {after}", edit.setting));
    }
    parts.join("\n")
}

/// Both sides of an edit, without the parts that they share.
fn essence(edit: &Edit) -> [Value; 2] {
    let [before, after] = [&edit.before, &edit.after].map(|side| entry::all([(&edit.setting, side)]));
    let rest = |side: &Value, other: &[entry::Entry<'_>]| {
        let mut entries = entry::all([(&edit.setting, side)]);
        entries.retain(|entry| !other.iter().any(|same| (&same.steps, same.value) == (&entry.steps, entry.value)));
        entry::join(&entries)
    };
    match [rest(&edit.before, &after), rest(&edit.after, &before)] {
        [Value::Null, Value::Null] => [edit.before.clone(), edit.after.clone()],
        sides => sides,
    }
}

fn brief(change: &Change) -> Vec<Line> {
    let mut lines = Vec::new();
    for edit in &change.edits {
        let [before, after] = essence(edit);
        let (before, after) = secrets::masked_pair(&before, &after);
        lines.push(Line { mark: Mark::Same, text: format!("{}:  # each cluster keeps the rest", edit.setting) });
        for Line { mark, text } in diff::lines(&diff::text(&before), &diff::text(&after)) {
            lines.push(Line { mark, text: format!("  {text}") });
        }
    }
    lines
}
