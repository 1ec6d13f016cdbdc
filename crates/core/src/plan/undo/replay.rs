//! Reads a record against the clusters as they are now: backwards to undo it, and forwards to resume it.

use std::collections::HashMap;

use serde_json::Value;

use super::{KEPT, PASSWORD, QUEUED, WAITING, WAVES, check, is_finished};
use crate::{
    Problems, Server,
    model::bookkeeping::REWRITTEN,
    plan::{
        Change, Field, Observed, Plan,
        change::Edit,
        json::{self, Json},
        logins, places,
    },
    redact::MASK,
    tree::Path,
    wording::quoted,
};

/// What is left of a recorded run.
#[derive(Clone, Debug, Default)]
pub struct Rest {
    /// The changes that are still to be made.
    pub plan: Plan,
    /// The changes that Rancher has, each with whether its cluster was connected before it.
    pub saved: Vec<(Change, bool)>,
}

/// The plan that takes a record back. A setting that someone has changed since is left alone, with a warning.
///
/// # Errors
/// It is not a record, or is one for another Rancher.
pub fn plan(server: &Server, record: &Value, observed: &[Observed]) -> Result<Plan, Problems> {
    let Rest { mut plan, saved } = replay(server, record, observed, true)?;
    plan.changes.extend(saved.into_iter().map(|(change, _)| Change { edits: Vec::new(), ..change }));
    Ok(plan)
}

/// How far a recorded run has come. A setting that someone has changed since is left alone, with a warning.
///
/// # Errors
/// As [`plan`].
pub fn rest(server: &Server, record: &Value, observed: &[Observed]) -> Result<Rest, Problems> {
    replay(server, record, observed, false)
}

/// What the runs since the last finished one have saved, which must come back before more is changed.
/// `records` has the newest first.
///
/// # Errors
/// As [`plan`].
pub fn unproven(server: &Server, records: &[Value], observed: &[Observed]) -> Result<Vec<(Change, bool)>, Problems> {
    let mut saved = Vec::new();
    for record in records.iter().take_while(|record| !is_finished(record)).filter(|record| record[WAVES] == true) {
        saved.append(&mut rest(server, record, observed)?.saved);
    }
    Ok(saved)
}

fn replay(server: &Server, record: &Value, observed: &[Observed], is_undo: bool) -> Result<Rest, Problems> {
    check(server, record)?;
    let by_id: HashMap<&str, &Observed> = observed.iter().map(|found| (found.id(), found)).collect();
    let (mut rest, mut places) = (Rest::default(), HashMap::<String, usize>::new());
    // For each cluster: the edits to make, those that it has, and whether it was connected.
    let mut found: Vec<(&Observed, [Vec<Edit>; 2], bool)> = Vec::new();
    for (index, entry) in record.items("edits").iter().enumerate() {
        let mut leave = |how: &str| {
            let [name, field] = ["name", "field"].map(|key| quoted(entry.text(key)));
            rest.plan.warnings.warn(Path::of(&["edits"]).index(index), format!("{field} of {name} {how}"));
            rest.plan.left_out += 1;
        };
        let cluster = by_id.get(entry.text("id")).ok_or("Rancher no longer shows the cluster");
        match cluster.and_then(|cluster| Ok((*cluster, step(entry, cluster, is_undo)?))) {
            _ if is_undo && entry.has(QUEUED) || is_rewritten(entry) => {}
            Ok((_, edit)) if entry.has(QUEUED) && edit.before == edit.after => {}
            Ok((cluster, edit)) => {
                if is_undo && entry.has(PASSWORD) {
                    leave("keeps its new password, since a record holds none; give the old one again");
                }
                let place = *places.entry(cluster.id().into()).or_insert(found.len());
                if place == found.len() {
                    found.push((cluster, Default::default(), !entry.has(WAITING)));
                }
                found[place].1[usize::from(edit.before == edit.after)].push(edit);
            }
            Err(why) => leave(&format!("is left alone: {why}")),
        }
    }
    for (cluster, [to_make, made], was_connected) in found {
        let saved = Change::of_edits(server, cluster, made);
        let mut change = Change { is_undo, ..Change::of_edits(server, cluster, to_make) };
        change.minds_cluster_agent |= saved.minds_cluster_agent;
        if change.is_empty() { rest.saved.push((saved, was_connected)) } else { rest.plan.changes.push(change) }
    }
    Ok(rest)
}

/// Whether this is an edit of an annotation that Rancher sets itself, and has put back since.
fn is_rewritten(entry: &Value) -> bool {
    entry.text("field").strip_prefix("annotations.").is_some_and(|key| REWRITTEN.contains(&key))
}

/// The edit from what the cluster has to the side that is wanted. Both are the same if it is there already.
fn step(entry: &Value, cluster: &Observed, is_undo: bool) -> Result<Edit, &'static str> {
    let field = Field(entry.text("field").into());
    if cluster.is_removing() {
        return Err("Rancher is removing the cluster");
    } else if !field.exists() || places::of(cluster, &field).is_empty() {
        return Err("the cluster has no such setting");
    }
    let now = cluster.value(&field);
    let [from, to] = if is_undo { ["after", "before"] } else { ["before", "after"] };
    let [from, to] = [from, to].map(|side| filled(entry.at(side), now));
    let is_hidden = |(recorded, now): (&Value, &Value)| {
        recorded == now || recorded["value"] == MASK && recorded["name"] == now["name"]
    };
    let may_be_now = |side: &Value| match (side.as_array(), now.as_array()) {
        (Some(side), Some(now)) => side.len() == now.len() && side.iter().zip(now).all(is_hidden),
        _ => logins::masked(now) == *side,
    };
    // Where only a secret changes, both sides look alike, and a wave that has begun is taken to have saved it.
    let is_there = to == *now || may_be_now(&to) && (!may_be_now(&from) || !is_undo);
    if is_there && !(entry.has(QUEUED) && may_be_now(&from)) {
        Ok(Edit { field, before: now.clone(), after: now.clone() })
    } else if !may_be_now(&from) {
        Err("someone has changed it since")
    } else if is_there || json::map_text(&to, &|text| text.replace(MASK, "")) != to {
        Err("it held a password, and a record keeps none; give it again")
    } else {
        Ok(Edit { field, before: now.clone(), after: to })
    }
}

/// A recorded value with what the record leaves out taken from the cluster, as far as it still has that.
fn filled(recorded: &Value, now: &Value) -> Value {
    let mut value = recorded.clone();
    if let Value::Array(variables) = &mut value {
        variables.retain_mut(|variable| {
            let namesake = || now.as_array()?.iter().find(|other| other["name"] == variable["name"]);
            !variable.has(KEPT) || namesake().map(|namesake| variable.clone_from(namesake)).is_some()
        });
    }
    logins::restore(&mut value, now);
    if value.as_array().is_some_and(Vec::is_empty) { Value::Null } else { value }
}
