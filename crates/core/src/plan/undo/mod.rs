//! A record of changes, written before they are made. It takes them back, and lets an interrupted run go on.

mod replay;

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{
    Change,
    field::ENV_VARS,
    json::{self, Json},
    logins,
};
use crate::{
    Problems, Server, ServerUrl, count,
    problem::quoted,
    redact::{self, MASK},
    tree::Path,
};
pub use replay::{Rest, plan, rest, unproven};

const KIND: &str = "DroverUndoRecord";
const FORMAT_VERSION: u8 = 1;
/// Marks the edits of a cluster that was disconnected before it was changed, so that no wave waits for it.
const WAITING: &str = "waiting";
/// Marks a variable that an edit does not change, and that is recorded by its name alone.
const KEPT: &str = "kept";
/// Marks a record whose run has nothing left to resume.
const FINISHED: &str = "finished";

/// The record of `changes`: each edited setting with both values, passwords masked. Creations are not recorded.
/// It keeps the other edits of `earlier`, the record of a run that these changes go on with, or `Null`.
pub fn record(server: &Server, changes: &[Change], earlier: &Value) -> Value {
    let mut edits = earlier.items("edits").to_vec();
    let places = index(earlier);
    for (change, base) in changes.iter().filter_map(|change| Some((change, change.base()?))) {
        for edit in &change.edits {
            let mut entry = Value::Null;
            for (key, value) in [
                ("id", base.id().into()),
                ("name", base.name().into()),
                ("field", edit.field.as_str().into()),
                ("before", logins::masked(&edit.before)),
                ("after", logins::masked(&edit.after)),
            ] {
                entry[key] = value;
            }
            if !base.is_connected() {
                entry[WAITING] = true.into();
            }
            match places.get(&key(&entry)) {
                Some(place) => edits[*place] = entry,
                None => edits.push(entry),
            }
        }
    }
    let mut record = json!({"kind": KIND, "version": FORMAT_VERSION, "rancher": server.url.as_str()});
    record["edits"] = edits.into();
    record
}

/// Whether `old` already has everything in `new`, as it does when an interrupted run is resumed.
pub fn covers(old: &Value, new: &Value) -> bool {
    let known = index(old);
    let is_known = |edit: &Value| {
        let same = known.get(&key(edit)).map(|place| &old.items("edits")[*place]);
        same.is_some_and(|same| same["before"] == edit["before"] && same["after"] == edit["after"])
    };
    old.at("rancher") == new.at("rancher") && new.items("edits").iter().all(is_known)
}

/// A record fit for a browser's storage. Any variable of Rancher's may be a secret, so it has none that the edit
/// leaves as it is, and not the earlier value of one whose name suggests a secret.
pub fn for_storage(record: &Value) -> Value {
    let mut record = record.clone();
    for edit in record["edits"].as_array_mut().into_iter().flatten().filter(|edit| edit["field"] == ENV_VARS) {
        let whole = edit.clone();
        for (side, other) in [("before", "after"), ("after", "before")] {
            for variable in edit[side].as_array_mut().into_iter().flatten() {
                if whole.items(other).contains(variable) {
                    *variable = json!({"name": variable["name"], KEPT: true});
                } else if side == "before" && variable.has("value") && redact::names_secret(variable.text("name")) {
                    variable["value"] = MASK.into();
                }
            }
        }
    }
    record
}

/// Notes that a record's run has nothing left to resume.
pub fn finish(record: &mut Value) {
    json::put(record, &[FINISHED], true.into());
}

/// Whether [`finish`] has been called on it.
pub fn is_finished(record: &Value) -> bool {
    record[FINISHED] == true
}

/// What a record is about, as a phrase.
pub fn describe(record: &Value) -> String {
    let (mut fields, mut clusters) = (Vec::new(), HashMap::<String, usize>::new());
    for edit in record.items("edits") {
        clusters.insert(edit.text("id").into(), 0);
        let field = quoted(edit.text("field"));
        if fields.len() < 5 && !fields.contains(&field) {
            fields.push(field);
        }
    }
    format!("{}: {}", count(clusters.len(), "cluster"), fields.join(", "))
}

/// Checks that this is a record, and one for this Rancher.
///
/// # Errors
/// It is not.
pub fn check(server: &Server, record: &Value) -> Result<(), Problems> {
    let url = record.text("rancher");
    let refuse = |key: &str, message: &str| Err(Problems::one(Path::of(&[key]), message));
    if record.text("kind") != KIND {
        Err(Problems::one(Path::root(), "not a record that `drover apply --record` wrote"))
    } else if *record.at("version") != FORMAT_VERSION {
        refuse("version", "this record is in the format of a newer Drover")
    } else if !url.parse().is_ok_and(|url: ServerUrl| url.is_same_server(&server.url)) {
        refuse("rancher", &format!("this record is for {}, not {}", quoted(url), server.url))
    } else if !record.at("edits").is_array() || !record.items("edits").iter().all(Value::is_object) {
        refuse("edits", "must be a list of edits")
    } else {
        Ok(())
    }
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
