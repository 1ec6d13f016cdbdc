//! Compares the agent manifest with what Rancher renders. The one difference that is meant is `CATTLE_FEATURES`.

use std::{collections::BTreeMap, env, fs, path::PathBuf};

use serde_json::{Value, json};

use crate::{drover, entries, objects};

const FEATURES: &str = "CATTLE_FEATURES";

#[test]
#[ignore = "needs the output of Rancher's renderer in DROVER_REFERENCE_MANIFESTS; see docs/development.md"]
fn agent_manifests_equal_ranchers_but_for_the_features() {
    let folder = PathBuf::from(env::var_os("DROVER_REFERENCE_MANIFESTS").expect("DROVER_REFERENCE_MANIFESTS is set"));
    let cases: Vec<PathBuf> = entries(&folder).into_iter().filter(|path| path.is_dir()).collect();
    assert!(!cases.is_empty());
    for case in cases {
        let mut ours = objects(&drover(&case, "render clusters.yaml --secrets secrets.yaml").ok());
        assert_eq!(variables(&mut ours).remove(0)["name"], FEATURES, "{}", case.display());
        let ranchers = objects(&fs::read_to_string(case.join("agent.yaml")).unwrap());
        assert_eq!(comparable(ours), comparable(ranchers), "{}", case.display());
    }
}

/// The values are those of `GetDesiredFeatures` in each line's `pkg/systemtemplate`. A real 2.15.0 deployed its row.
#[test]
fn the_agent_has_the_features_that_its_rancher_would_deploy() {
    let value = |before: &str, upgrades: bool, after: &str| {
        format!(
            "{before}fleet=false,managed-system-upgrade-controller={upgrades},multi-cluster-management=false,\
             multi-cluster-management-agent=true,provisioningprebootstrap=false,provisioningv2=false,rke2=false,{after}"
        )
    };
    let (embedded, opted_in) = ("embedded-cluster-api=false,", "versionManagement: true");
    let own = "agentEnvVars: [{name: CATTLE_FEATURES, value: fleet=true}]";
    let cases = [
        ("v2.10.12", "", "", value(embedded, false, "ui-sql-cache=false")),
        ("v2.11.16", "", "", value(embedded, false, "ui-sql-cache=false")),
        ("v2.11.16", "ui-sql-cache: true", opted_in, value(embedded, true, "ui-sql-cache=true")),
        ("v2.12.12", "", "", value(embedded, false, "ui-sql-cache=true")),
        ("v2.13.8", "", "", value(embedded, false, "turtles=false,ui-sql-cache=true")),
        ("v2.14.4", "ui-sql-cache: false", "", value("", false, "turtles=false,ui-sql-cache=false")),
        ("v2.15.0", "", "", value("", false, "turtles=false,ui-sql-cache=true")),
        ("v2.15.0", "managed-system-upgrade-controller: false", opted_in, value("", false, "turtles=false,ui-sql-cache=true")),
        ("v2.16.0", "", "", value("", false, "turtles=false")),
        ("v2.15.0", "", own, "fleet=true".into()),
    ];
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("secrets.yaml"), "shop: {token: bcdfghjklmnpqrstvwxz2456789}").unwrap();
    for (version, features, cluster, expected) in cases {
        let file = format!(
            "version: 1\nclusters: [{{name: shop, route: import, {cluster}}}]\n\
             rancher: {{url: rancher.example.com, version: {version}, features: {{{features}}}, \
             settings: {{agent-tls-mode: system-store}}}}"
        );
        fs::write(folder.path().join("clusters.yaml"), file).unwrap();
        let mut manifest = objects(&drover(folder.path(), "render clusters.yaml --secrets secrets.yaml").ok());
        let mut given = variables(&mut manifest).clone();
        given.retain(|variable| variable["name"] == FEATURES);
        assert_eq!(given, [json!({"name": FEATURES, "value": expected})], "{version} {features} {cluster}");
    }
}

fn variables(manifest: &mut [Value]) -> &mut Vec<Value> {
    let deployment = manifest.iter_mut().find(|object| object["kind"] == "Deployment").unwrap();
    deployment["spec"]["template"]["spec"]["containers"][0]["env"].as_array_mut().unwrap()
}

/// The objects by kind and name, without what kubectl ignores.
fn comparable(objects: Vec<Value>) -> BTreeMap<String, Value> {
    let keyed = |mut object: Value| {
        if object["kind"].as_str().unwrap().starts_with("ClusterRole") {
            object["metadata"]["namespace"] = Value::Null;
        }
        drop_empty(&mut object);
        (format!("{} {}", object["kind"], object["metadata"]["name"]), object)
    };
    objects.into_iter().map(keyed).collect()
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
