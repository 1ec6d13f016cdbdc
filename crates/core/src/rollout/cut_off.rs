//! Clusters that an earlier run may have cut off, told from Rancher alone: the retry of a CI job often has no record.

use std::collections::HashMap;

use drover_model::{
    file::Agent,
    rancher::Observed,
    setting::{
        Setting,
        entry::{self, Entry},
        secrets,
    },
};
use serde_json::Value;

use crate::plan::{self, Change};

/// The clusters that have lost their connection and already have a value that `changes` are to give to others, where
/// that value can cut an agent off and no connected cluster has it. `changes` are a whole plan's, the empty ones too.
pub fn cut_off(changes: &[Change]) -> Vec<Observed> {
    // The names of such values, and for each value how many connected clusters have it.
    let (mut names, mut holders) = (Vec::<(&Setting, String)>::new(), HashMap::<String, usize>::new());
    let connected = changes.iter().filter(|change| change.base().is_some_and(Observed::has_tunnel));
    for edit in connected.flat_map(|change| &change.edits).filter(|edit| plan::can_cut_off(edit)) {
        let [before, after] = [&edit.before, &edit.after].map(|side| entry::all([(&edit.setting, side)]));
        for name in before.iter().chain(&after).filter(|entry| plan::is_vital(entry)).map(Entry::name) {
            let had = spellings(&before, &name);
            // The address without its login counts only if that is new too.
            for wanted in spellings(&after, &name).into_iter().filter(|wanted| !had.contains(wanted)) {
                holders.insert(wanted, 0);
                if names.iter().all(|(_, known)| *known != name) {
                    names.push((&edit.setting, name.clone()));
                }
            }
        }
    }
    let mut suspects = Vec::new();
    for base in changes.iter().filter_map(Change::base).filter(|base| base.has_connected()) {
        for (setting, name) in &names {
            for value in spellings(&entry::all([(*setting, base.expose(setting))]), name) {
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

/// A name with the value that it has among `entries`, if any: whole, and without a login, which may be the cluster's own.
fn spellings(entries: &[Entry<'_>], name: &str) -> [String; 2] {
    let value = entries.iter().find(|entry| entry.name() == name).map_or(&Value::Null, |entry| entry.value);
    [format!("{name} {value}"), format!("{name} at {}", secrets::without_proxy_logins(value))]
}
