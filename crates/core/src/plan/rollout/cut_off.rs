//! Clusters that an earlier run may have cut off, told from Rancher alone: the retry of a CI job often has no record.

use std::collections::HashMap;

use serde_json::Value;

use super::Rollout;
use crate::{
    model::Agent,
    plan::{
        Change, Field, Observed,
        layers::entry::{self, Entry},
        logins, risk,
    },
    redact,
};

/// The clusters that have lost their connection and already have a value that `changes` are to give to others, where
/// that value can cut an agent off and no connected cluster has it. `changes` are a whole plan's, the empty ones too.
pub fn cut_off(changes: &[Change]) -> Vec<Observed> {
    // The names of such values, and for each value how many connected clusters have it.
    let (mut names, mut holders) = (Vec::<(&Field, String)>::new(), HashMap::<String, usize>::new());
    let connected = changes.iter().filter(|change| change.base().is_some_and(Observed::has_tunnel));
    for edit in connected.flat_map(|change| &change.edits).filter(|edit| risk::can_cut_off(edit)) {
        let [before, after] = [&edit.before, &edit.after].map(|side| entry::all([(&edit.field, side)]));
        for name in before.iter().chain(&after).filter(|entry| risk::is_vital(entry)).map(Entry::name) {
            let had = spellings(&before, &name);
            // The address without its login counts only if that is new too.
            for wanted in spellings(&after, &name).into_iter().filter(|wanted| !had.contains(wanted)) {
                holders.insert(wanted, 0);
                if names.iter().all(|(_, known)| *known != name) {
                    names.push((&edit.field, name.clone()));
                }
            }
        }
    }
    let mut suspects = Vec::new();
    for base in changes.iter().filter_map(Change::base).filter(|base| base.has_connected()) {
        for (field, name) in &names {
            for value in spellings(&entry::all([(*field, base.value(field))]), name) {
                match holders.get_mut(&value) {
                    Some(count) if base.has_tunnel() => *count += usize::from(base.agents().contains(&Agent::Cluster)),
                    Some(_) => suspects.push((base, value)),
                    None => {}
                }
            }
        }
    }
    suspects.retain(|(_, value)| holders[value] == 0);
    suspects.dedup_by_key(|(base, _)| base.id());
    suspects.iter().map(|(base, _)| (*base).clone()).collect()
}

impl Rollout {
    /// The id of each cluster from [`cut_off`] that should keep this rollout from starting, with the reason. One that
    /// a record has among the `saved` does not, and none does where the user wants no waves.
    pub fn doubts<'a>(&self, cut_off: &'a [Observed], saved: &[(Change, bool)]) -> Vec<(&'a str, String)> {
        let is_recorded = |id: &str| saved.iter().any(|(change, _)| change.base().is_some_and(|base| base.id() == id));
        let why = "has these settings already and is disconnected, so they may have cut it off";
        let doubted = cut_off.iter().filter(|cluster| self.largest_wave > 0 && !is_recorded(cluster.id()));
        doubted.map(|cluster| (cluster.id(), format!("{} {why}", redact::message(cluster.name())))).collect()
    }
}

/// A name with the value that it has among `entries`, if any: whole, and without a login, which may be the cluster's own.
fn spellings(entries: &[Entry<'_>], name: &str) -> [String; 2] {
    let value = entries.iter().find(|entry| entry.name() == name).map_or(&Value::Null, |entry| entry.value);
    [format!("{name} {value}"), format!("{name} at {}", logins::without(value))]
}
