//! A record of changes, written before they are made. It takes them back, and lets an interrupted run go on.

mod replay;

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::{
    change::Edit,
    field::ENV_VARS,
    json::{self, Json},
    logins,
    rollout::{Rollout, State},
};
use crate::{Problems, Server, ServerUrl, count, json::json, tree::Path, wording::quoted};
pub use replay::{Rest, plan, rest, unproven};

const KIND: &str = "DroverUndoRecord";
const FORMAT_VERSION: u8 = 1;
/// Marks the edits of a cluster that was disconnected before it was changed, so that no wave waits for it.
const WAITING: &str = "waiting";
/// Marks the edits of a cluster whose wave has not begun. If it has them, that is someone else's doing.
const QUEUED: &str = "queued";
/// Marks an edit that removes or replaces a password.
const PASSWORD: &str = "password";
/// Marks a record that has all these marks, so that the next run can tell what to wait for.
const WAVES: &str = "waves";
/// Marks a variable that an edit does not change, and that is recorded by its name alone.
const KEPT: &str = "kept";
/// Marks a record whose run has nothing left to resume.
const FINISHED: &str = "finished";
/// Marks a finished record whose run had some changes refused. The run that makes those adds to it.
const REFUSED: &str = "refused";

/// The record of a rollout: each edited setting with both values, passwords masked. Creations are not recorded.
/// It keeps the other edits of `earlier`, the record of a run that this one goes on with, or `Null`.
pub fn record(server: &Server, rollout: &Rollout, earlier: &Value) -> Value {
    let (mut edits, places) = (earlier.items("edits").to_vec(), index(earlier));
    for step in rollout.steps().iter().filter(|step| step.is_begun || step.state == State::Queued) {
        let Some(base) = step.change.base() else { continue };
        for edit in &step.change.edits {
            let mut entry = Value::Null;
            for (key, value) in [
                ("id", base.id().into()),
                ("name", base.name().into()),
                ("field", edit.field.as_str().into()),
                ("before", side(edit, &edit.before, &edit.after)),
                ("after", side(edit, &edit.after, &edit.before)),
            ] {
                entry[key] = value;
            }
            let is_dropped = logins::is_dropped(&edit.before, &edit.after);
            for (mark, is_so) in [(WAITING, !step.was_connected), (QUEUED, !step.is_begun), (PASSWORD, is_dropped)] {
                json::put(&mut entry, &[mark], is_so.then_some(true).into());
            }
            match places.get(&key(&entry)) {
                Some(place) => edits[*place] = entry,
                None => edits.push(entry),
            }
        }
    }
    let mut record = json!({"kind": KIND, "version": FORMAT_VERSION, "rancher": server.url.as_str()});
    record[WAVES] = true.into();
    record["edits"] = edits.into();
    record
}

/// Whether `new` goes on with the run of `old`: that one has work left, and already has everything in `new`.
pub fn covers(old: &Value, new: &Value) -> bool {
    let known = index(old);
    let is_known = |edit: &Value| {
        let same = known.get(&key(edit)).map(|place| &old.items("edits")[*place]);
        same.is_some_and(|same| same["before"] == edit["before"] && same["after"] == edit["after"])
    };
    let has_work_left = !is_finished(old) || old[REFUSED] == true;
    has_work_left && old.at("rancher") == new.at("rancher") && new.items("edits").iter().all(is_known)
}

/// A record fit for a browser's storage: it lacks the values of variables that are named like secrets.
pub fn for_storage(record: &Value) -> Value {
    with_each_edit(record, &|edit| {
        ["before", "after"].into_iter().for_each(|side| edit[side] = logins::hidden(&edit[side]));
    })
}

/// A copy that still takes everything back if the run goes on without it.
pub fn for_download(record: &Value) -> Value {
    with_each_edit(record, &|edit| json::put(edit, &[QUEUED], Value::Null))
}

/// Notes that a record's run has nothing left to resume.
pub fn finish(record: &mut Value) {
    json::put(record, &[FINISHED], true.into());
}

/// Notes on a finished record that not all of its changes were made.
pub fn note_refusals(record: &mut Value) {
    json::put(record, &[REFUSED], true.into());
}

/// Whether [`finish`] has been called on it.
pub fn is_finished(record: &Value) -> bool {
    record[FINISHED] == true
}

/// The ids of the clusters in a record.
pub fn ids(record: &Value) -> BTreeSet<&str> {
    record.items("edits").iter().map(|edit| edit.text("id")).collect()
}

/// What a record is about, as a phrase.
pub fn describe(record: &Value) -> String {
    let mut fields = Vec::new();
    for edit in record.items("edits") {
        let field = quoted(edit.text("field"));
        if fields.len() < 5 && !fields.contains(&field) {
            fields.push(field);
        }
    }
    format!("{}: {}", count(ids(record).len(), "cluster"), fields.join(", "))
}

/// Checks that this is a record, and one for this Rancher.
///
/// # Errors
/// It is not.
pub fn check(server: &Server, record: &Value) -> Result<(), Problems> {
    let url = record.text("rancher");
    let refuse = |key: &str, message: &str| Err(Problems::one(Path::of(&[key]), message));
    if record.text("kind") != KIND {
        Err(Problems::one(Path::root(), "not an undo record"))
    } else if *record.at("version") != FORMAT_VERSION {
        refuse("version", "this Drover reads only records whose version is the number 1")
    } else if !url.parse().is_ok_and(|url: ServerUrl| url.is_same_server(&server.url)) {
        refuse("rancher", &format!("this record is for {}, not {}", quoted(url), server.url))
    } else if !record.at("edits").is_array() || !record.items("edits").iter().all(Value::is_object) {
        refuse("edits", "must be a list of edits")
    } else {
        Ok(())
    }
}

/// One side of an edit. Any variable may be a secret, so those that the `other` side has too go by their names.
fn side(edit: &Edit, own: &Value, other: &Value) -> Value {
    let mut value = logins::masked(own);
    for (index, variable) in value.as_array_mut().into_iter().flatten().enumerate() {
        if edit.field.as_str() == ENV_VARS && other.as_array().is_some_and(|all| all.contains(&own[index])) {
            *variable = json!({"name": variable["name"], KEPT: true});
        }
    }
    value
}

fn with_each_edit(record: &Value, change: &dyn Fn(&mut Value)) -> Value {
    let mut record = record.clone();
    record["edits"].as_array_mut().into_iter().flatten().for_each(change);
    record
}

fn index(record: &Value) -> HashMap<String, usize> {
    let mut places = HashMap::new();
    for (place, edit) in record.items("edits").iter().enumerate() {
        places.insert(key(edit), place);
    }
    places
}

fn key(edit: &Value) -> String {
    format!("{} {}", edit.text("id"), edit.text("field"))
}
