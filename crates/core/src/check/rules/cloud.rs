//! What Rancher enforces on a cloud cluster: every field of its configuration that is not null.

use drover_model::{file::Cloud, text::json::Json};
use serde_json::Value;

use crate::check::{Case, Found, Level};

/// The fields that say which cluster it is, or that no operator changes on an existing one.
const IDENTITY: [&str; 11] = [
    "imported",
    "displayName",
    "clusterName",
    "clusterId",
    "region",
    "regionId",
    "zone",
    "projectID",
    "resourceGroup",
    "resourceLocation",
    "type",
];
const POOLS: [&str; 2] = ["nodeGroups", "nodePools"];
const ALIGN: &str = "Before any other edit, make Rancher's configuration match the cloud, or set the field to null so \
                     that Rancher leaves it alone.";

pub fn managed(case: &Case<'_>) -> Vec<String> {
    let Some((cloud, config, _)) = sides(case) else { return Vec::new() };
    enforced(config).map(|(key, _)| format!("{cloud}Config.{key}")).collect()
}

pub fn drift(case: &Case<'_>, found: &mut Found) {
    let Some((cloud, config, upstream)) = sides(case).filter(|(_, _, upstream)| !upstream.is_null()) else { return };
    let (mut lost, mut changed) = (Vec::new(), Vec::new());
    for (key, wanted) in enforced(config) {
        if !POOLS.contains(&key.as_str()) {
            compare(key, wanted, &upstream[key], &mut changed);
            continue;
        }
        for actual in upstream.items(key) {
            match config.items(key).iter().find(|pool| name_of(pool) == name_of(actual)) {
                Some(pool) => compare(&format!("{key}.{}", name_of(actual)), pool, actual, &mut changed),
                None => lost.push(name_of(actual)),
            }
        }
        let is_gone = |pool: &&Value| !upstream.items(key).iter().any(|actual| name_of(actual) == name_of(pool));
        let gone = config.items(key).iter().filter(is_gone);
        changed.extend(gone.map(|pool| format!("`{key}.{}` is in Rancher and not in the cloud", name_of(pool))));
    }
    let edit = "kubectl --context LOCAL edit clusters.management.cattle.io CLUSTER_ID";
    if !lost.is_empty() {
        let seen = format!("The cloud has pools that `{cloud}Config` lacks: `{}`.", lost.join("`, `"));
        let cause = "Rancher enforces its list. It copies the cloud's every five minutes, but an edit before that, or \
                     while that fails, deletes them with their nodes.";
        found.add(Level::Error, &seen, cause, ALIGN).run(edit);
    }
    if !changed.is_empty() {
        let seen = format!("`{cloud}Config` differs from the cloud: {}.", changed.join("; "));
        let cause = "An update may be under way. If not, an edit before Rancher has copied the cloud's values puts its \
                     own back. A cloud refuses an older version, and updates then fail.";
        found.add(Level::Warning, &seen, cause, ALIGN).run(edit);
    }
}

/// The cloud's short name, what Rancher wants, and what it last saw there.
fn sides<'a>(case: &'a Case<'_>) -> Option<(&'static str, &'a Value, &'a Value)> {
    Cloud::ALL.into_iter().map(Cloud::rancher_prefix).find_map(|cloud| {
        let [config, upstream] = [format!("spec.{cloud}Config"), format!("status.{cloud}Status.upstreamSpec")]
            .map(|path| case.management_json().at(&path));
        config.is_object().then_some((cloud, config, upstream))
    })
}

fn enforced(config: &Value) -> impl Iterator<Item = (&String, &Value)> {
    config.as_object().into_iter().flatten().filter(|(key, value)| {
        !value.is_null() && *value != "" && !IDENTITY.contains(&key.as_str()) && !key.ends_with("CredentialSecret")
    })
}

fn name_of(pool: &Value) -> &str {
    pool["name"].as_str().unwrap_or(pool.text("nodegroupName"))
}

fn compare(path: &str, wanted: &Value, actual: &Value, changed: &mut Vec<String>) {
    let is_same = match (wanted, actual) {
        (Value::Null, _) | (_, Value::Null) => true,
        (Value::Object(_), _) if path.ends_with("tags") || path.ends_with("labels") => wanted == actual,
        (Value::Object(fields), _) => {
            return fields.iter().for_each(|(key, own)| compare(&format!("{path}.{key}"), own, &actual[key], changed));
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().all(|item| theirs.contains(item))
        }
        // A version may leave out its patch.
        (Value::String(ours), Value::String(theirs)) => {
            ours.is_empty() || ours == theirs || path.ends_with("ersion") && theirs.starts_with(&format!("{ours}."))
        }
        _ => wanted == actual,
    };
    if !is_same && path.ends_with("userData") {
        // A node's start-up script often holds secrets.
        changed.push(format!("`{path}` differs"));
    } else if !is_same {
        changed.push(format!("`{path}` is `{wanted}` in Rancher and `{actual}` in the cloud"));
    }
}
