//! Imports, and the owner of each cluster's Fleet agent.

use drover_model::text::json::Json;
use drover_testbed::Method;
use serde_json::json;

use crate::bed::{Bed, MANAGEMENT};

const CONFIG: &str = "/api/v1/namespaces/cattle-system/configmaps/rancher-config";
const FLEET: &str = "/apis/fleet.cattle.io/v1alpha1";
const LABEL: &str = "cluster-api.cattle.io/rancher-auto-import";

#[tokio::test]
async fn a_namespace_is_imported_without_those_that_must_stay_out() {
    let bed = Bed::start(15, 0).await;
    bed.refuses("remove --yes --accept-risks", 1, "needs Turtles").await;
    bed.add_cluster("stores", "one", json!({})).await;
    bed.add_cluster("stores", "shy", json!({"metadata": {"labels": {LABEL: "false"}}})).await;
    bed.add_cluster("stores", "gone", json!({"metadata": {"annotations": {"imported": "true"}}})).await;
    bed.add_cluster("stores", "young", json!({"status": null})).await;
    bed.add_cluster("fleet-default", "own", json!({"spec": {"controlPlaneRef": {"kind": "RKEControlPlane"}}})).await;
    bed.refuses("import --all -n fleet-default --yes", 1, "a second time").await;
    bed.refuses("import none -n stores --yes", 1, "has no clusters.cluster.x-k8s.io stores/none").await;

    bed.twice("import --all -n stores").await.says("`stores/shy` opts out").says("`stores/gone` was deleted");
    let states = [("one", "Active"), ("shy", "Not imported"), ("young", "Waiting for the control plane")];
    for (name, state) in states {
        assert_eq!(bed.cluster(name).await["state"], state);
    }
    bed.twice("import gone -n stores").await;
    assert_eq!(bed.cluster("gone").await["state"], "Active");
    bed.run("status").await.ends(0).omits("fleet-default/own");
}

#[tokio::test]
async fn all_four_owners_are_told_apart_and_mended() {
    let bed = Bed::start(15, 0).await;
    let owner = async |name| bed.cluster(name).await["fleetOwner"].take();
    let configure = async |text: &str, argument: &str| {
        bed.local().patch(CONFIG, &json!({"data": {"rancher-turtles": text}})).await.unwrap();
        let path = "/apis/apps/v1/namespaces/cattle-turtles-system/deployments/rancher-turtles-controller-manager";
        bed.local().wait_until(path, |turtles| turtles["spec"].to_string().contains(argument)).await.unwrap();
    };
    for name in ["early", "late"] {
        bed.add_cluster("stores", name, json!({})).await;
    }
    bed.twice("import early -n stores").await;
    configure("managerArguments: [--v=4]\nfeatures: {use-caapf: {enabled: true}}", "use-caapf=true").await;
    bed.twice("import late -n stores").await.says("get no Fleet agent");
    // Both have the annotation by now, but only one was imported without a workspace.
    assert_eq!([owner("early").await, owner("late").await], ["rancher", "nobody"]);

    bed.add_namespace("fleet-addon-system").await;
    let providers = "/apis/turtles-capi.cattle.io/v1alpha1/namespaces/fleet-addon-system/capiproviders";
    let provider =
        json!({"apiVersion": "turtles-capi.cattle.io/v1alpha1", "kind": "CAPIProvider", "metadata": {"name": "fleet"}});
    bed.local().post(providers, &provider).await.unwrap();
    let fleet_clusters = format!("{FLEET}/namespaces/stores/clusters");
    bed.local().wait_until(&fleet_clusters, |list| list.items("items").len() == 2).await.unwrap();
    assert_eq!([owner("early").await, owner("late").await], ["both", "caapf"]);
    bed.run("status").await.ends(1).says("two Fleet clusters");

    let [early, late] = [bed.cluster("early").await, bed.cluster("late").await];
    add_bundle(&bed, "monitoring", "fleet-default", early.text("id")).await;
    add_bundle(&bed, "shop", "stores", "late").await;
    let shown = bed.refuses("fleet caapf --yes", 2, "`stores/early` is deleted from Rancher").await;
    shown.says("`fleet-default/monitoring` (Deployment apps/monitoring)").omits("shop");
    bed.twice("fleet caapf").await;
    assert_eq!([owner("early").await, owner("late").await], ["caapf", "caapf"]);
    assert_eq!(bed.cluster("late").await["id"], late["id"]);
    assert!(bed.get(&format!("{MANAGEMENT}/clusters/{}", early.text("id"))).await.is_null());

    bed.twice("fleet rancher").await.says("`stores/shop` (Deployment apps/shop)");
    assert_eq!([owner("early").await, owner("late").await], ["rancher", "rancher"]);
    assert_eq!(bed.cluster("late").await["id"], late["id"]);
    let config = bed.get(CONFIG).await;
    assert!(config["data"].text("rancher-turtles").contains("--v=4"), "{config}");
    assert_eq!(bed.local().request(Method::GET, &format!("{providers}/fleet"), None).await.unwrap().status, 404);

    bed.twice("fleet caapf").await.says("Add CAAPF");
    assert_eq!([owner("early").await, owner("late").await], ["caapf", "caapf"]);
}

#[tokio::test]
async fn the_early_gate_is_changed_without_losing_the_releases_values() {
    let bed = Bed::start(11, 3).await;
    bed.add_cluster("stores", "edge", json!({})).await;
    bed.twice("install --chart-version 0.19.0 --fleet caapf").await;
    bed.twice("import edge -n stores").await;
    bed.local().wait_until(&format!("{FLEET}/namespaces/stores/clusters/edge"), |_| true).await.unwrap();
    assert_eq!(bed.cluster("edge").await["fleetOwner"], "caapf");

    bed.twice("fleet rancher").await;
    let features = json!({"addon-provider-fleet": {"enabled": false}, "agent-tls-mode": {"enabled": true}});
    assert_eq!(bed.values(2).await, json!({"rancherTurtles": {"features": features}}));
    assert_eq!(bed.cluster("edge").await["fleetOwner"], "rancher");
    let cluster = bed.get(&format!("{}/edge", bed.capi("stores"))).await;
    assert_eq!(cluster["metadata"]["finalizers"], json!(["capicluster.turtles.cattle.io"]));
}

async fn add_bundle(bed: &Bed, name: &str, namespace: &str, cluster: &str) {
    let labels = json!({
        "fleet.cattle.io/bundle-name": name,
        "fleet.cattle.io/bundle-namespace": namespace,
        "fleet.cattle.io/cluster": cluster,
        "fleet.cattle.io/cluster-namespace": namespace,
    });
    let deployment = json!({
        "apiVersion": "fleet.cattle.io/v1alpha1",
        "kind": "BundleDeployment",
        "metadata": {"name": name, "labels": labels},
        "status": {"resources": [{"kind": "Deployment", "namespace": "apps", "name": name}]},
    });
    bed.local().post(&format!("{FLEET}/namespaces/{namespace}/bundledeployments"), &deployment).await.unwrap();
}
