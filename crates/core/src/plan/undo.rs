//! A record of changes, written before they are made. It takes them back, and lets an interrupted run go on.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{
    Change, Field, Observed, Plan,
    change::Edit,
    field::ENV_VARS,
    json::{self, Json},
    logins, places,
};
use crate::{
    Problems, Server, ServerUrl,
    problem::quoted,
    redact::{self, MASK},
    tree::Path,
};

const KIND: &str = "DroverUndoRecord";
const FORMAT_VERSION: u8 = 1;
/// Marks the edits of a cluster that was disconnected before it was changed, so that no wave waits for it.
const WAITING: &str = "waiting";
/// Marks a variable that an edit does not change, and that is recorded by its name alone.
const KEPT: &str = "kept";

/// What is left of a recorded run.
#[derive(Clone, Debug, Default)]
pub struct Rest {
    /// The changes that are still to be made.
    pub plan: Plan,
    /// The changes that Rancher has, each with whether its cluster was connected before it.
    pub saved: Vec<(Change, bool)>,
}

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

/// The plan that takes a record back. A setting that someone has changed since is left alone, with a warning.
///
/// # Errors
/// It is not a record, or is one for another Rancher.
pub fn plan(server: &Server, record: &Value, observed: &[Observed]) -> Result<Plan, Problems> {
    let Rest { mut plan, saved } = replay(server, record, observed, ["after", "before"])?;
    plan.changes.extend(saved.into_iter().map(|(change, _)| Change { edits: Vec::new(), ..change }));
    Ok(plan)
}

/// How far a recorded run has come. A setting that someone has changed since is left alone, with a warning.
///
/// # Errors
/// As [`plan`].
pub fn rest(server: &Server, record: &Value, observed: &[Observed]) -> Result<Rest, Problems> {
    replay(server, record, observed, ["before", "after"])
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

/// Plans each edit from the first of `sides` to the second.
fn replay(server: &Server, record: &Value, observed: &[Observed], sides: [&str; 2]) -> Result<Rest, Problems> {
    check(server, record)?;
    let by_id: HashMap<&str, &Observed> = observed.iter().map(|found| (found.id(), found)).collect();
    let (mut rest, mut places) = (Rest::default(), HashMap::<String, usize>::new());
    // For each cluster: the edits to make, those that it has, and whether it was connected.
    let mut found: Vec<(&Observed, [Vec<Edit>; 2], bool)> = Vec::new();
    for (index, entry) in record.items("edits").iter().enumerate() {
        let cluster = by_id.get(entry.text("id")).ok_or("Rancher no longer shows the cluster");
        match cluster.and_then(|cluster| Ok((*cluster, step(entry, cluster, sides)?))) {
            Ok((cluster, edit)) => {
                let place = *places.entry(cluster.id().into()).or_insert(found.len());
                if place == found.len() {
                    found.push((cluster, Default::default(), !entry.has(WAITING)));
                }
                found[place].1[usize::from(edit.before == edit.after)].push(edit);
            }
            Err(why) => {
                let [name, field] = ["name", "field"].map(|key| quoted(entry.text(key)));
                let message = format!("{field} of {name} is left alone: {why}");
                rest.plan.warnings.warn(Path::of(&["edits"]).index(index), message);
                rest.plan.left_out += 1;
            }
        }
    }
    for (cluster, [to_make, made], was_connected) in found {
        let saved = Change::of_edits(cluster, made);
        let mut change = Change::of_edits(cluster, to_make);
        change.minds_cluster_agent |= saved.minds_cluster_agent;
        if change.is_empty() { rest.saved.push((saved, was_connected)) } else { rest.plan.changes.push(change) }
    }
    Ok(rest)
}

/// The edit from what the cluster has to the entry's second side. Both are the same if it is there already.
fn step(entry: &Value, cluster: &Observed, sides: [&str; 2]) -> Result<Edit, &'static str> {
    let field = Field(entry.text("field").into());
    if !field.exists() || places::of(cluster, &field).is_empty() {
        return Err("the cluster has no such setting");
    }
    let now = cluster.value(&field);
    let [from, to] = sides.map(|side| filled(entry.at(side), now));
    if to == *now || logins::masked(now) == to {
        return Ok(Edit { field, before: now.clone(), after: now.clone() });
    }
    let is_hidden = |(recorded, now): (&Value, &Value)| {
        recorded == now || recorded["value"] == MASK && recorded["name"] == now["name"]
    };
    let is_unchanged = match (from.as_array(), now.as_array()) {
        (Some(from), Some(now)) => from.len() == now.len() && from.iter().zip(now).all(is_hidden),
        _ => logins::masked(now) == from,
    };
    if !is_unchanged {
        Err("someone has changed it since")
    } else if json::map_text(&to, &|text| text.replace(MASK, "")) != to {
        Err("it held a password, and a record keeps none; set it with `drover apply`")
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
