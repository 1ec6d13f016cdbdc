//! Each way to install Turtles, and to take it away again.

use base64::{Engine, prelude::BASE64_STANDARD};
use drover_model::text::json::Json;
use drover_testbed::{Effect, Fault, Moment};
use serde_json::{Value, json};

use crate::bed::{BINDING, Bed, MANAGEMENT, PASSWORD, WEBHOOKS};

const REPOSITORIES: &str = "/apis/catalog.cattle.io/v1/clusterrepos";
const TURTLES: (&str, &str) = ("rancher-turtles-system", "rancher-turtles-controller-manager");
const EMBEDDED: (&str, &str) = ("cattle-provisioning-capi-system", "capi-controller-manager");

#[tokio::test]
async fn a_bare_rancher_gets_everything_through_a_restart_and_is_left_as_it_was() {
    let bed = Bed::start(10, 12).await;
    bed.refuses("install --dry-run", 0, "Install cert-manager").await.says("Install Turtles 0.18.0");
    bed.refuses("install", 2, "add --yes").await;
    bed.refuses("import edge --yes", 1, "install it first").await;
    bed.run_as(&bed.testbed.facts().restricted_token, "status").await.ends(1).says("ask an administrator");

    // Longer than one request's retries, as a restart is.
    bed.testbed.inject(Fault::new(Effect::Status { code: 503, retry_after: None }).on("GET", "/operations").times(7));
    bed.testbed.inject(Fault::new(Effect::Drop(Moment::After)).on("POST", "/secrets").times(1));
    bed.twice("install --variable CLOUD_KEY").await.says("Rancher answered 503").says("CLOUD_KEY: (hidden)");
    let secret = bed.get("/api/v1/namespaces/capi-system/secrets/capi-env-variables").await;
    assert_eq!(secret["data"]["CLOUD_KEY"], BASE64_STANDARD.encode(PASSWORD));
    assert_eq!(secret["data"]["CLUSTER_TOPOLOGY"], BASE64_STANDARD.encode("true"));
    assert_eq!(*bed.values(1).await.at("rancherTurtles.features.addon-provider-fleet.enabled"), false);
    assert_eq!(bed.feature("embedded-cluster-api").await, false);
    bed.run("status").await.ends(0).says("Fleet owner of new imports: Rancher");

    let path = "/apis/apps/v1/namespaces/capi-system/deployments/capi-controller-manager";
    bed.local().patch(path, &json!({"metadata": {"annotations": {"testbed/stalled": "true"}}})).await.unwrap();
    bed.local().wait_until(path, |deployment| !deployment.has("status.availableReplicas")).await.unwrap();
    bed.refuses("install --timeout 3", 1, "capi-system/capi-controller-manager").await.says("not done after");
    bed.run("status").await.ends(1).says("PROBLEM: capi-system/capi-controller-manager: 0 of 1 pods");

    bed.add_cluster("stores", "edge", json!({})).await;
    bed.twice("import edge -n stores").await;
    let id = bed.cluster("edge").await["id"].take();
    bed.refuses("remove --yes", 2, "--accept-risks")
        .await
        .says("stores/edge")
        .says("rke2-bootstrap-system/rke2-bootstrap");
    bed.twice("remove").await;
    assert_eq!(bed.feature("embedded-cluster-api").await, true);
    assert!(bed.deployment(TURTLES.0, TURTLES.1).await.is_null());
    assert!(!bed.deployment(EMBEDDED.0, EMBEDDED.1).await.is_null());
    for path in [format!("{}/edge", bed.capi("stores")), format!("{MANAGEMENT}/clusters/{}", id.as_str().unwrap())] {
        let kept = bed.get(&path).await;
        // Rancher's cluster keeps Rancher's own finalizers.
        let is_ranchers =
            |name: &str| name.starts_with("controller.cattle.io/") || name.starts_with("wrangler.cattle.io/");
        let finalizers = kept.items("metadata.finalizers");
        assert!(kept.has("metadata.name"), "{kept}");
        assert!(finalizers.iter().all(|name| name.as_str().is_some_and(is_ranchers)), "{kept}");
    }
}

#[tokio::test]
async fn an_operator_and_a_cert_manager_of_the_users_own_are_left_alone() {
    let bed = Bed::start(11, 3).await;
    bed.refuses("install --own-operator --chart-version 0.21.0 --yes", 1, "install yours first").await;
    add_deployment(&bed, "capi-operator-system", json!({"clusterctl.cluster.x-k8s.io/core": "capi-operator"})).await;
    add_deployment(&bed, "certificates", json!({"app.kubernetes.io/name": "cert-manager"})).await;
    bed.refuses("install --yes", 1, "already runs in `capi-operator-system`").await;
    add_repository(&bed, "no-hooks").await;

    bed.twice("install --own-operator --chart-version 0.21.0").await.omits("cert-manager").omits("Add the chart repo");
    let operator = json!({"enabled": false, "cluster-api": {"enabled": false}, "cleanup": false});
    assert_eq!(bed.values(1).await["cluster-api-operator"], operator);
    assert_way_is_clear(&bed).await;
    bed.refuses("fleet rancher --yes", 1, "always leaves Fleet to CAAPF").await;
    assert_eq!(bed.get(BINDING).await["subjects"][0]["namespace"], TURTLES.0);

    bed.twice("remove").await;
    assert!(bed.get(BINDING).await.is_null());
    assert_eq!(bed.feature("embedded-cluster-api").await, false);
    assert!(!bed.deployment("capi-operator-system", "own").await.is_null());
}

#[tokio::test]
async fn a_failed_install_is_finished_and_then_handed_over() {
    let bed = Bed::start(12, 3).await;
    let install = "install --secret mine --chart-version 0.24.2";
    bed.refuses(&format!("{install} --yes"), 1, "there is no Secret `mine`").await;
    bed.add_namespace("capi-system").await;
    let secret = json!({"metadata": {"name": "mine"}, "stringData": {"KEPT": "yes"}});
    bed.local().post("/api/v1/namespaces/capi-system/secrets", &secret).await.unwrap();
    add_repository(&bed, "hooks").await;
    bed.run(&format!("{install} --yes")).await.ends(1).says("Helm failed (exit code: 123)");
    bed.run("status").await.ends(1).says("0.24.2, failed");

    bed.local().patch(&format!("{REPOSITORIES}/mine"), &json!({"metadata": {"annotations": null}})).await.unwrap();
    bed.twice(install).await;
    assert_way_is_clear(&bed).await;
    let data = bed.get("/api/v1/namespaces/capi-system/secrets/mine").await["data"].take();
    assert!(data.has("KEPT") && data.has("EXP_MACHINE_POOL"), "{data}");

    bed.twice("hand-over").await.says("Upgrade Turtles to 0.24.3");
    assert_eq!(bed.values(3).await.text("cluster-api-operator.cluster-api.configSecret.name"), "mine");
    let definition = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/capiproviders.turtles-capi.cattle.io";
    assert_eq!(bed.get(definition).await.annotation("meta.helm.sh/release-namespace"), "cattle-turtles-system");
    assert!(bed.deployment(TURTLES.0, TURTLES.1).await.is_null());
    assert_eq!(bed.feature("embedded-cluster-api").await, false);
}

#[tokio::test]
async fn the_built_in_turtles_of_2_13_is_switched_by_features() {
    let bed = Bed::start(13, 8).await;
    bed.run("status").await.ends(1).says("PROBLEM: Fleet owner of new imports: Nobody");
    bed.twice("remove").await;
    assert_eq!([bed.feature("turtles").await, bed.feature("embedded-cluster-api").await], [false, true]);
    bed.twice("install").await.says("no chart to install");
    assert!(bed.deployment(EMBEDDED.0, EMBEDDED.1).await.is_null());
    bed.twice("fleet caapf").await;
    bed.run("status").await.ends(0).says("Fleet owner of new imports: CAAPF");
    bed.twice("remove").await.says("Remove CAAPF");
    assert!(bed.deployment("fleet-addon-system", "caapf-controller-manager").await.is_null());
    assert!(bed.get(BINDING).await.is_null());
}

async fn assert_way_is_clear(bed: &Bed) {
    assert_eq!(bed.feature("embedded-cluster-api").await, false);
    assert!(bed.get(&format!("{WEBHOOKS}/mutating-webhook-configuration")).await.is_null());
    assert!(bed.deployment(EMBEDDED.0, EMBEDDED.1).await.is_null());
}

async fn add_repository(bed: &Bed, mishap: &str) {
    let metadata = json!({"name": "mine", "annotations": {"testbed/mishap": mishap}});
    let spec = json!({"url": "https://rancher.github.io/turtles"});
    let repository =
        json!({"apiVersion": "catalog.cattle.io/v1", "kind": "ClusterRepo", "metadata": metadata, "spec": spec});
    bed.local().post(REPOSITORIES, &repository).await.unwrap();
}

async fn add_deployment(bed: &Bed, namespace: &str, labels: Value) {
    let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "own", "image": "own"}]}});
    let spec = json!({"selector": {"matchLabels": labels}, "template": pod});
    bed.add_namespace(namespace).await;
    let deployment = json!({"metadata": {"name": "own", "labels": labels}, "spec": spec});
    bed.local().post(&format!("/apis/apps/v1/namespaces/{namespace}/deployments"), &deployment).await.unwrap();
}
