//! Reads a record against the clusters as they are now.

use std::collections::HashMap;

use drover_model::{
    file::bookkeeping::REWRITTEN,
    rancher::{Observed, places},
    record::{LeftOut, Record, RecordedEdit, State},
    secrets_file::{ClusterSecrets, Missing, Secrets},
    server::Server,
    setting::{Setting, secrets},
    text::{json::Json, wording::quoted},
    tree::Path,
};
use indexmap::IndexMap;
use serde_json::Value;

use super::values;
use crate::{
    plan::{self, Change, Edit, Plan},
    rollout::Earlier,
};

/// What is left of a recorded run.
#[derive(Clone, Debug, Default)]
pub struct Rest {
    /// The changes that are still to be made.
    pub plan: Plan,
    /// The changes that Rancher has, or may have.
    pub saved: Vec<Earlier>,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Undo,
    Resume,
}

/// What one recorded edit amounts to now.
#[derive(Default)]
struct Replayed {
    /// The edit to make. Both of its sides are the same if the cluster is there already.
    edit: Option<Edit>,
    /// What cannot be done, as the end of a sentence about the setting.
    remark: Option<String>,
    missing: Vec<Missing>,
}

/// The edits of one cluster.
struct Edits<'a> {
    cluster: &'a Observed,
    to_make: Vec<Edit>,
    made: Vec<Edit>,
    was_connected: bool,
}

/// The plan that takes a record back. A setting that someone has changed since is left out, and so is a secret that
/// is not among `secrets`.
pub fn plan(server: &Server, record: &Record, secrets: &Secrets, observed: &[Observed]) -> Rest {
    let mut rest = replay(server, record, secrets, observed, Direction::Undo);
    let already_undone = rest.saved.drain(..).map(|earlier| Change { edits: Vec::new(), ..earlier.change });
    rest.plan.changes.extend(already_undone);
    for LeftOut { name, why, .. } in &record.irreversible {
        rest.plan.warnings.warn(Path::of(&["irreversible"]), format!("{}: {why}", quoted(name)));
    }
    rest.plan.left_out.extend(record.irreversible.iter().cloned());
    rest
}

/// How far a recorded run has come. It leaves out the same as [`plan`].
pub fn rest(server: &Server, record: &Record, secrets: &Secrets, observed: &[Observed]) -> Rest {
    replay(server, record, secrets, observed, Direction::Resume)
}

/// What the runs since the last finished one have saved, which must come back before more is changed.
/// `records` has the newest first.
pub fn unproven(server: &Server, records: &[Record], observed: &[Observed]) -> Vec<Earlier> {
    let unfinished = records.iter().take_while(|record| !record.is_finished).filter(|record| record.has_waves);
    unfinished.flat_map(|record| rest(server, record, &Secrets::default(), observed).saved).collect()
}

fn replay(server: &Server, record: &Record, secrets: &Secrets, observed: &[Observed], direction: Direction) -> Rest {
    let by_id: HashMap<&str, &Observed> = observed.iter().map(|found| (found.id(), found)).collect();
    let mut rest = Rest::default();
    let mut by_cluster = IndexMap::<&str, Edits>::new();
    for (index, entry) in record.edits.iter().enumerate() {
        if direction == Direction::Undo && entry.is_queued || is_rewritten(&entry.setting) {
            continue;
        }
        let cluster = by_id.get(entry.id.as_str()).copied();
        let replayed = match cluster {
            None => Replayed::left_alone("the cluster was not found, or you lack access"),
            Some(cluster) if cluster.is_removing() => Replayed::left_alone("Rancher is removing the cluster"),
            Some(cluster) if places::of(cluster, &entry.setting).is_empty() => {
                Replayed::left_alone("the cluster has no such setting")
            }
            Some(cluster) => Replayed::of(
                entry,
                cluster.expose(&entry.setting),
                &secrets.named(&entry.name),
                direction,
                record.is_undone,
            ),
        };
        rest.plan.missing_secrets.extend(replayed.missing);
        if let Some(remark) = replayed.remark {
            let setting = quoted(&entry.setting.to_string());
            rest.plan
                .warnings
                .warn(Path::of(&["edits"]).index(index), format!("{setting} of {} {remark}", quoted(&entry.name)));
            rest.plan.left_out.push(LeftOut {
                id: Some(entry.id.clone()),
                name: entry.name.clone(),
                why: format!("{setting} {remark}"),
            });
        }
        let Some((cluster, edit)) = cluster.zip(replayed.edit) else { continue };
        let is_made = edit.before == edit.after;
        let new = || Edits { cluster, to_make: Vec::new(), made: Vec::new(), was_connected: !entry.was_disconnected };
        let edits = by_cluster.entry(cluster.id()).or_insert_with(new);
        if !is_made {
            edits.to_make.push(edit);
        } else if !entry.is_queued {
            // If a cluster has the change before its wave has begun, that is someone else's doing.
            edits.made.push(edit);
        }
    }
    for Edits { cluster, to_make, made, was_connected } in by_cluster.into_values() {
        let was_changed = !made.is_empty();
        let saved = Change::of_edits(server, cluster, made);
        let mut change = Change { is_undo: direction == Direction::Undo, ..Change::of_edits(server, cluster, to_make) };
        change.minds_cluster_agent |= saved.minds_cluster_agent;
        if change.is_empty() && was_changed {
            rest.saved.push(Earlier { change: saved, was_connected });
        } else {
            rest.plan.changes.push(change);
        }
    }
    rest
}

/// Whether this is an annotation that Rancher sets itself, and has put back since.
fn is_rewritten(setting: &Setting) -> bool {
    matches!(setting, Setting::Annotation(key) if REWRITTEN.contains(&key.as_str()))
}

impl Replayed {
    /// The step from the value that the cluster has `now` to the side of `entry` that is wanted.
    fn of(entry: &RecordedEdit, now: &Value, given: &ClusterSecrets, direction: Direction, is_undone: bool) -> Self {
        let before = values::with_unchanged(&entry.before, &entry.after, entry.drops_secret, now);
        let after = values::with_unchanged(&entry.after, &entry.before, entry.drops_secret, now);
        let (from, to) = match direction {
            Direction::Undo => (after, before),
            Direction::Resume => (before, after),
        };
        // The secrets at hand may be those that the run rolled out, and those take nothing back.
        let is_new_secret = |variable: &Value, secret: &str| {
            let was_replaced = direction == Direction::Undo && values::namesake(&from, variable) == Some(variable);
            was_replaced
                && !is_undone
                && values::namesake(now, variable).is_some_and(|current| current["value"] == secret)
        };
        let (to, missing) = values::with_secrets(&to, given, is_new_secret);
        let edit_to = |after: Value| Some(Edit { setting: entry.setting.clone(), before: now.clone(), after });
        let may_be_at_start = secrets::could_be(&from, now);
        let may_be_at_end = secrets::could_be(&to, now);
        let is_known_saved = direction == Direction::Resume && entry.state.is_some_and(State::is_saved);

        if to == *now
            || may_be_at_end && (!may_be_at_start || is_known_saved) && !keeps_new_secret(&to, &from, direction)
        {
            Self { edit: edit_to(now.clone()), ..Self::default() }
        } else if may_be_at_start && !secrets::has_mask(&to) {
            Self { edit: edit_to(to), ..Self::default() }
        } else if direction == Direction::Undo
            && let Some(partly) = without_secrets(&to, now, may_be_at_start)
        {
            Self {
                edit: edit_to(partly),
                remark: Some(format!("is not taken back in full: {}", lack(&missing))),
                missing,
            }
        } else if may_be_at_start {
            // Where only a secret changes, both sides look alike, so a wave that has begun may have saved it.
            let edit = edit_to(now.clone()).filter(|_| may_be_at_end);
            Self { edit, missing: missing.clone(), ..Self::left_alone(&lack(&missing)) }
        } else if direction == Direction::Undo && entry.state == Some(State::Refused) {
            Self { edit: edit_to(now.clone()), ..Self::default() }
        } else {
            Self::left_alone("someone has changed it since")
        }
    }

    fn left_alone(why: &str) -> Self {
        Self { remark: Some(format!("is left alone: {why}")), ..Self::default() }
    }
}

/// Whether an undo that looks done may have left a replaced secret in place: both sides mask one variable alike.
fn keeps_new_secret(to: &Value, from: &Value, direction: Direction) -> bool {
    let is_replaced = |entry: &Value| secrets::has_mask(entry) && values::namesake(from, entry) == Some(entry);
    direction == Direction::Undo && to.as_array().is_some_and(|variables| variables.iter().any(is_replaced))
}

/// As much of `to` as an undo can restore without its secrets. There is none if someone else has changed the variables,
/// or if the agent's connection depends on a secret that is gone: half of a proxy's settings could cut it off.
fn without_secrets(to: &Value, now: &Value, may_be_at_start: bool) -> Option<Value> {
    let masked: Vec<&Value> = to.as_array()?.iter().filter(|entry| secrets::has_mask(entry)).collect();
    let is_harmless = |entry: &&Value| {
        !plan::steers_connection(entry.text("name"))
            || values::namesake(now, entry).is_some_and(|current| values::is_login_of(entry, current))
    };
    let partly = values::with_current_secrets(to, now);
    (!masked.is_empty() && masked.iter().all(is_harmless) && (may_be_at_start || partly == *now)).then_some(partly)
}

fn lack(missing: &[Missing]) -> String {
    let name = |missing: &Missing| match missing {
        Missing::ProxyLogin(_) => "the proxy's password".into(),
        Missing::Variable(name) => format!("the value of {}", quoted(name)),
    };
    match Vec::from_iter(missing.iter().map(name)).join(" and ") {
        names if names.is_empty() => "it held a secret, and a record keeps none; set it again".into(),
        names => format!("a record keeps no secret, so {names} must be given again"),
    }
}
