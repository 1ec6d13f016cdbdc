//! Compares the agent manifest with the output of Rancher's own renderer, where that data is at hand.

use std::{collections::BTreeMap, env, fs, path::PathBuf};

use serde_json::{Value, json};

use crate::{drover, entries, objects};

#[test]
fn agent_manifests_equal_ranchers() {
    let Some(folder) = env::var_os("DROVER_REFERENCE_MANIFESTS").map(PathBuf::from) else {
        return eprintln!("skipped: there are no reference manifests; see docs/development.md");
    };
    let cases: Vec<PathBuf> = entries(&folder).into_iter().filter(|path| path.is_dir()).collect();
    assert!(!cases.is_empty());
    for case in cases {
        let ours = drover(&case, "render clusters.yaml --secrets secrets.yaml").ok();
        let ranchers = fs::read_to_string(case.join("agent.yaml")).unwrap();
        assert_eq!(comparable(&ours), comparable(&ranchers), "{}", case.display());
    }
}

/// The objects by kind and name, without what kubectl ignores.
fn comparable(stream: &str) -> BTreeMap<String, Value> {
    let keyed = |mut object: Value| {
        if object["kind"].as_str().unwrap().starts_with("ClusterRole") {
            object["metadata"]["namespace"] = Value::Null;
        }
        drop_empty(&mut object);
        (format!("{} {}", object["kind"], object["metadata"]["name"]), object)
    };
    objects(stream).into_iter().map(keyed).collect()
}

fn drop_empty(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_empty),
        Value::Object(entries) => entries.retain(|_, value| {
            drop_empty(value);
            ![json!(null), json!(""), json!({}), json!([])].contains(value)
        }),
        _ => {}
    }
}
