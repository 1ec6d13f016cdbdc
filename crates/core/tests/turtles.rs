//! Turtles' rules for set-ups that the test bed does not play.

use drover_core::turtles::{
    self, Action, Found, Install, Next, Plan, Release, Task,
    fleet::{self, EXTERNALLY_MANAGED, Owner},
};
use drover_model::{
    rancher::{Lookup, Observed},
    version::Version,
};
use serde_json::{Value, json};

/// The plan for a Rancher that has these objects, each with its `kind`.
fn plan(version: &str, task: &Task, objects: &[Value]) -> Result<Plan, String> {
    let mut found = Found::new(version.parse().unwrap());
    while let Some(target) = found.unread(Some(task)).into_iter().next() {
        let own = objects.iter().filter(|object| object["kind"] == target.kind.1).cloned().collect();
        found.add(target, own);
    }
    turtles::plan(&found, task)
}

fn deployment(namespace: &str, name: &str) -> Value {
    json!({"kind": "Deployment", "metadata": {"namespace": namespace, "name": name}})
}

#[test]
fn each_rancher_has_its_release_and_its_gate() {
    for (rancher, release, gate) in [
        ("2.10.1", "0.17.0", Some("addon-provider-fleet")),
        ("2.10.2", "0.18.0", Some("addon-provider-fleet")),
        ("2.12.0", "0.23.0", None),
        ("2.12.2", "0.24.2", None),
        ("2.12.3", "0.24.5", None),
        ("2.14.0", "0.26.0", None),
        ("2.14.1", "0.26.1", Some("use-caapf")),
        ("2.15.0", "0.27.0", Some("use-caapf")),
    ] {
        let found = Release::of(&rancher.parse().unwrap());
        assert_eq!((found.to_string().as_str(), found.gate()), (release, gate), "{rancher}");
    }
}

#[test]
fn the_workspace_decides_who_owns_fleet() {
    let labels = json!({
        "cluster-api.cattle.io/capi-cluster-owner": "edge",
        "cluster-api.cattle.io/capi-cluster-owner-ns": "stores",
    });
    for (annotation, workspace, fleet_namespace, owner) in [
        ("true", "fleet-default", "other", Owner::Rancher),
        ("False", "", "other", Owner::Rancher),
        ("true", "fleet-default", "stores", Owner::Both),
        ("", "fleet-default", "stores", Owner::Both),
        ("yes", "", "stores", Owner::Caapf),
        ("true", "", "other", Owner::Nobody),
    ] {
        let metadata = json!({"labels": labels, "annotations": {EXTERNALLY_MANAGED: annotation}});
        let management = json!({"metadata": metadata, "spec": {"fleetWorkspaceName": workspace}});
        let fleet_cluster = json!({"metadata": {"namespace": fleet_namespace, "name": "edge"}});
        assert_eq!(fleet::owner(&management, &[fleet_cluster]), owner);
        let cluster = Observed::new(&Version::newest(), management, Lookup::NotRead, Lookup::NotRead).unwrap();
        assert_eq!(fleet::settings_notice(&cluster).is_some(), matches!(owner, Owner::Caapf | Owner::Nobody));
    }
}

#[test]
fn what_someone_else_installed_is_never_deleted_without_consent() {
    let webhook = json!({
        "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": "mutating-webhook-configuration"},
        "webhooks": [{"clientConfig": {"service": {"namespace": "shop"}}}],
    });
    let objects = [webhook, deployment("capi-system", "capi-controller-manager")];
    let install = plan("2.12.3", &Task::Install(Install::default()), &objects).unwrap();
    assert!(install.steps.iter().all(|step| step.action != Action::Delete));
    for (plan, name) in [
        (&install, "shop"),
        (&install, "capi-system/capi-controller-manager"),
        (&plan("2.12.3", &Task::Remove, &objects).unwrap(), "capi-system/capi-controller-manager"),
    ] {
        assert!(plan.risks.iter().any(|risk| risk.contains(name)), "{:?}", plan.risks);
    }
}

#[test]
fn a_provider_that_a_chart_owns_is_not_deleted() {
    let annotations = json!({"meta.helm.sh/release-name": "rancher-turtles-providers"});
    let provider = json!({"kind": "CAPIProvider", "metadata": {"name": "fleet", "annotations": annotations}});
    let objects = [provider, deployment("cattle-turtles-system", "rancher-turtles-controller-manager")];
    assert!(plan("2.15.0", &Task::Fleet(false), &objects).err().unwrap().contains("addonFleet.enabled=false"));
}

#[test]
fn ranchers_config_map_keeps_its_values_and_is_not_written_when_unreadable() {
    let plan = turtles::plan(&Found::offline("2.15.0".parse().unwrap()), &Task::Fleet(true)).unwrap();
    let next = |text: &str| {
        plan.steps[0].next(&json!({"metadata": {"resourceVersion": "7"}, "data": {"rancher-turtles": text}}))
    };
    let Next::Patch(patch) = next("image: {tag: \"1.10\"}\nreplicas: 2") else { panic!("it is not patched") };
    let merged = "image:\n  tag: \"1.10\"\nreplicas: 2\nfeatures:\n  use-caapf:\n    enabled: true\n";
    assert_eq!(patch, json!({"data": {"rancher-turtles": merged}, "metadata": {"resourceVersion": "7"}}));
    assert!(matches!(next(merged), Next::Done));
    assert!(matches!(next("features: ["), Next::Fail(_)));
}

#[test]
fn a_value_that_an_offline_script_would_drop_is_refused() {
    let task = Task::Install(Install { variables: vec![("EXP_EKS".into(), "true".into())], ..Install::default() });
    let refusal = turtles::plan(&Found::offline("2.12.3".parse().unwrap()), &task).err().unwrap();
    assert!(refusal.contains("give only its name"), "{refusal}");
}
