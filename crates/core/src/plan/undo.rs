//! A record of changes, written before they are made, and the plan that takes them back.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{
    Change, Field, Observed, Plan,
    change::Edit,
    field::ENV_VARS,
    json::{self, Json},
    logins, places,
};
use crate::{Problems, Server, ServerUrl, problem::quoted, redact::MASK, tree::Path};

const KIND: &str = "DroverUndoRecord";
const FORMAT_VERSION: u8 = 1;

/// The record of `changes`: each edited setting with both values, passwords masked. Creations are not recorded.
pub fn record(server: &Server, changes: &[Change]) -> Value {
    let mut edits = Vec::new();
    for (change, base) in changes.iter().filter_map(|change| Some((change, change.base()?))) {
        edits.extend(change.edits.iter().map(|edit| {
            let [before, after] = [&edit.before, &edit.after].map(logins::masked);
            json!({"id": base.id(), "name": base.name(), "field": edit.field, "before": before, "after": after})
        }));
    }
    json!({"kind": KIND, "version": FORMAT_VERSION, "rancher": server.url.as_str(), "edits": edits})
}

/// Whether `old` already has everything in `new`, as it does when an interrupted run is resumed.
pub fn covers(old: &Value, new: &Value) -> bool {
    let known: HashMap<_, _> =
        old.items("edits").iter().map(|edit| ((edit.text("id"), edit.text("field")), edit)).collect();
    let is_known = |edit: &Value| known.get(&(edit.text("id"), edit.text("field"))) == Some(&edit);
    old.at("rancher") == new.at("rancher") && new.items("edits").iter().all(is_known)
}

/// The plan that takes a record back. A setting that someone has changed since is left alone, with a warning.
///
/// # Errors
/// It is not a record, or is one for another Rancher.
pub fn plan(server: &Server, record: &Value, observed: &[Observed]) -> Result<Plan, Problems> {
    let url = record.text("rancher");
    if record.text("kind") != KIND {
        return Err(Problems::one(Path::root(), "not a record that `drover apply --record` wrote"));
    } else if *record.at("version") != FORMAT_VERSION {
        return Err(Problems::one(Path::of(&["version"]), "this record is in the format of a newer Drover"));
    } else if !url.parse().is_ok_and(|url: ServerUrl| url.is_same_server(&server.url)) {
        return Err(Problems::one(
            Path::of(&["rancher"]),
            format!("this record is for {}, not {}", quoted(url), server.url),
        ));
    }
    let by_id: HashMap<&str, &Observed> = observed.iter().map(|found| (found.id(), found)).collect();
    let (mut plan, mut index) = (Plan::default(), 0);
    for entries in record.items("edits").chunk_by(|a, b| a.at("id") == b.at("id")) {
        let cluster = by_id.get(entries[0].text("id"));
        let mut edits = Vec::new();
        for entry in entries {
            match cluster.ok_or("Rancher no longer shows the cluster".into()).and_then(|found| reverse(entry, found)) {
                Ok(edit) => edits.extend(edit),
                Err(why) => {
                    let [name, field] = ["name", "field"].map(|key| quoted(entry.text(key)));
                    plan.warnings
                        .warn(Path::of(&["edits"]).index(index), format!("{field} of {name} is left alone: {why}"));
                }
            }
            index += 1;
        }
        plan.changes.extend(cluster.map(|cluster| {
            let minds_cluster_agent = entries.iter().any(|entry| entry.text("field").starts_with("clusterAgent."));
            Change { minds_cluster_agent, ..Change::of_edits(cluster, edits) }
        }));
    }
    Ok(plan)
}

fn reverse(entry: &Value, cluster: &Observed) -> Result<Option<Edit>, String> {
    let field = Field(entry.text("field").into());
    if !field.exists() || places::of(cluster, &field).is_empty() {
        return Err("the cluster has no such setting".into());
    }
    let (now, mut earlier) = (cluster.value(&field), entry.at("before").clone());
    if logins::masked(now) == earlier {
        return Ok(None);
    } else if logins::masked(now) != *entry.at("after") {
        return Err("someone has changed it since".into());
    }
    if field.as_str() == ENV_VARS {
        logins::restore(&mut earlier, now);
    }
    if json::map_text(&earlier, &|text| text.replace(MASK, "")) != earlier {
        return Err("it held a password, and a record keeps none; set it with `drover apply`".into());
    }
    Ok(Some(Edit { field, before: now.clone(), after: earlier }))
}
