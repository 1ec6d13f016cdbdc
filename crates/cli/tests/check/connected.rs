//! The commands with a Rancher.

use drover_model::text::json::Json;
use drover_testbed::{Method, Options, Testbed, Version};
use serde_json::json;

use crate::Drover;

const CLUSTERS: &str = "/apis/management.cattle.io/v3/clusters";

async fn start(version: Version, downstream: bool) -> (Testbed, Drover) {
    let testbed = Testbed::start(Options { version, downstream, step_millis: 50, ..Options::default() }).await.unwrap();
    let drover = Drover::of(&testbed, &testbed.facts().admin_token);
    (testbed, drover)
}

#[tokio::test]
async fn an_import_is_checked_before_it_connects_and_guarded_afterwards() {
    let (testbed, drover) = start(Version::NEWEST, true).await;
    let downstream = testbed.downstream().client();
    let status =
        json!({"allocatable": {"cpu": "2", "memory": "4Gi", "pods": "110"}, "nodeInfo": {"kubeletVersion": "v1.34.3"}});
    let spec = json!({"taints": [{"key": "dedicated", "value": "platform", "effect": "NoSchedule"}]});
    let node =
        json!({"metadata": {"name": "a", "labels": {"kubernetes.io/os": "linux"}}, "spec": spec, "status": status});
    downstream.post("/api/v1/nodes", &node).await.unwrap();
    drover.write("new.yaml", "version: 1\nclusters: [{name: not-created, route: import}]");
    drover.run("check new.yaml --context testbed").is(1, "4 findings");
    drover.run("connect new-lab --context testbed --yes").is(1, "no node fits").is(1, "nothing was changed");
    assert!(downstream.get("/api/v1/namespaces/cattle-system").await.is_err());

    drover.run("doctor new-lab --context testbed --fix").is(2, "+     key: dedicated");
    drover.run("doctor new-lab --context testbed --fix --yes").is(1, "2 findings need a manual fix");
    downstream.post("/api/v1/namespaces", &json!({"metadata": {"name": "cattle-system"}})).await.unwrap();
    let service = json!({"metadata": {"name": "rancher"}, "spec": {"ports": [{"port": 443}]}});
    downstream.post("/api/v1/namespaces/cattle-system/services", &service).await.unwrap();
    drover.run("connect new-lab --context testbed --yes").is(1, "hosts a Rancher");
    drover.run("connect new-lab --context testbed --yes --ignore hosts-rancher").is(0, "new-lab is active");
    testbed.settle().await.unwrap();
    drover.run("doctor shop-us --context testbed --fix --yes").is(1, "may be of another cluster");
    for arguments in ["doctor new-lab", "doctor new-lab --context testbed"] {
        drover.run(arguments).is(1, "Helm operations: no node").is(1, "1 finding\n");
    }
    assert!(drover.rules("check --cluster shop-us --context testbed").contains(&"other-cluster".into()));

    let before = testbed.local().client().get(&format!("{CLUSTERS}/c-pend1")).await.unwrap()["spec"].take();
    for settings in ["unset: [clusterAgent]", "fleetAgent: {overrideResourceRequirements: {requests: {cpu: 3}}}"] {
        drover.write("clusters.yaml", format!("version: 1\nclusters: [{{name: new-lab, route: import, {settings}}}]"));
        drover.run("check clusters.yaml").is(1, "agent: no node fits");
        drover.run("apply clusters.yaml --yes").is(1, "--allow-no-node");
    }
    assert_eq!(testbed.local().client().get(&format!("{CLUSTERS}/c-pend1")).await.unwrap()["spec"], before);
    drover.run("apply clusters.yaml --yes --allow-no-node").is(0, "1 saved");

    let agent = "/apis/apps/v1/namespaces/cattle-system/deployments/cattle-cluster-agent";
    let mut containers = downstream.get(agent).await.unwrap().at("spec.template.spec.containers").clone();
    containers[0]["env"].as_array_mut().unwrap().retain(|variable| variable["name"] != "CATTLE_FEATURES");
    downstream.patch(agent, &json!({"spec": {"template": {"spec": {"containers": containers}}}})).await.unwrap();
    assert_eq!(drover.rules("doctor new-lab --context testbed --ignore no-node"), ["bootstrap-reapplied"]);
}

#[tokio::test]
async fn healthy_clusters_have_no_finding_until_the_address_changes() {
    let (testbed, drover) = start(Version::OLDEST, false).await;
    testbed.settle().await.unwrap();
    for name in
        ["shop-eu", "store-k3s", "payments", "billing", "search", "analytics", "edge-rke2", "build", "warehouse"]
    {
        assert_eq!(drover.rules(&format!("doctor {name}")), [""; 0], "{name}");
        assert_eq!(drover.rules(&format!("check --cluster {name}")), [""; 0], "{name}");
    }
    drover.run("doctor local").is(0, "No findings");
    Drover::of(&testbed, &testbed.facts().restricted_token).run("doctor search").is(0, "cannot be read");
    drover.run("doctor").is(1, "== new-lab").is(1, "== old-lab").is(1, "Findings on 2 of 14 clusters");
    let setting = "/apis/management.cattle.io/v3/settings/server-url";
    testbed.local().client().patch(setting, &json!({"value": "https://new.example.com"})).await.unwrap();
    assert_eq!(drover.rules("doctor").iter().filter(|rule| *rule == "other-server").count(), 11);
}

#[tokio::test]
async fn detach_deletes_only_what_survives() {
    let (testbed, drover) = start(Version::NEWEST, false).await;
    let local = testbed.local().client();
    for (group, plural, kind, version) in [
        ("cluster.x-k8s.io", "clusters", "Cluster", "v1beta2"),
        ("fleet.cattle.io", "bundledeployments", "BundleDeployment", "v1alpha1"),
    ] {
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let versions = json!([{"name": version, "served": true, "storage": true, "schema": schema}]);
        let spec = json!({"group": group, "scope": "Namespaced", "names": {"plural": plural, "kind": kind}, "versions": versions});
        let definition = json!({"metadata": {"name": format!("{plural}.{group}")}, "spec": spec});
        local
            .request(Method::POST, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", Some(&definition))
            .await
            .unwrap();
        let path = format!("/apis/{group}/{version}/namespaces/fleet-default/{plural}");
        local.wait_until(&path, |_| true).await.unwrap();
        let object =
            json!({"apiVersion": format!("{group}/{version}"), "kind": kind, "metadata": {"name": "warehouse"}});
        local.post(&path, &object).await.unwrap();
    }
    let fleet = "/apis/fleet.cattle.io/v1alpha1/namespaces/fleet-default/clusters/c-shpeu/status";
    local.patch(fleet, &json!({"status": {"namespace": "fleet-default"}})).await.unwrap();
    testbed.clear_requests();
    for name in ["local", "analytics", "build", "edge-rke2"] {
        drover.run(&format!("detach {name} --yes")).is(1, "DESTROYS");
    }
    drover.run("detach warehouse --yes").is(1, "A Cluster API cluster has the same");
    drover.run("detach shop-eu --dry-run").is(0, "only disconnects").is(0, "\n  warehouse\n").is(0, "9. Delete");
    drover.run("detach shop-eu").is(2, "--yes");
    assert!(testbed.requests().iter().all(|request| request.method == "GET"));

    drover.run("detach payments --yes").is(0, "stays in the cloud");
    drover.run("detach old-lab --yes -o json").is(0, "leaves everything").is(0, "\"detached\": true");
    Drover::of(&testbed, &testbed.facts().restricted_token).run("detach shop-us --yes").is(0, "detached c-shpus");
    assert_eq!(local.get(CLUSTERS).await.unwrap().items("items").len(), 11, "each was gone when `detach` ended");
}
