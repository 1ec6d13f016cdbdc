//! What Drover adds for CAAPF.

use drover_model::{
    text::{json::Json, yaml},
    tree,
};
use drover_testbed::Method;
use serde_json::{Value, json};

use crate::bed::{BINDING, Bed};

const ROLE: &str = "/apis/rbac.authorization.k8s.io/v1/clusterroles/drover-caapf-psa";
const CONFIG_MAP: &str = "/api/v1/namespaces/fleet-addon-system/configmaps/fleet-addon-config";
const CONFIGS: &str = "/apis/addons.cluster.x-k8s.io/v1alpha1/fleetaddonconfigs";
const CONFIG: &str = "/apis/addons.cluster.x-k8s.io/v1alpha1/fleetaddonconfigs/fleet-addon-config";
const WITHOUT_HOST_NETWORK: &str = include_str!("../../../core/src/turtles/caapf.yaml");

#[tokio::test]
async fn it_gets_its_right_and_the_host_network_and_leaves_neither_behind() {
    let bed = Bed::start(15, 0).await;
    bed.twice("fleet caapf").await;
    assert_has_right(&bed).await;
    let settings = parse(bed.get(CONFIG_MAP).await.text("data.manifests"));
    assert_eq!(*settings.at("spec.cluster.hostNetwork"), true);
    assert_eq!(settings.items("spec.cluster.agentEnvVars")[0]["value"], ":18080");
    bed.local().post(CONFIGS, &settings).await.unwrap();

    bed.twice("fleet rancher").await;
    for path in [ROLE, BINDING, CONFIG_MAP, CONFIG] {
        assert!(bed.get(path).await.is_null(), "{path}");
    }
}

#[tokio::test]
async fn one_that_lacks_them_is_completed_and_keeps_the_users_settings() {
    let bed = Bed::start(15, 0).await;
    bed.twice("fleet caapf").await;
    let complete = bed.get(CONFIG_MAP).await["data"].take();

    strip(&bed, json!({})).await;
    bed.run("status").await.ends(1).says("PROBLEM: CAAPF's `updatepsa` binding");
    bed.refuses("fleet caapf --yes", 2, "restarts on its node's network").await;
    bed.twice("fleet caapf").await;
    assert_has_right(&bed).await;
    assert_eq!(bed.get(CONFIG_MAP).await["data"], complete);
    assert_eq!(bed.get(CONFIG).await["spec"], parse(complete.text("manifests"))["spec"]);
    bed.run("status").await.ends(0);

    let variables = json!([{"name": "MINE", "value": "kept"}]);
    strip(&bed, json!({"agentEnvVars": variables})).await;
    bed.twice("install").await.says("`agentEnvVars` are yours");
    assert_has_right(&bed).await;
    let config = bed.get(CONFIG).await;
    assert_eq!(*config.at("spec.cluster.hostNetwork"), true);
    assert_eq!(*config.at("spec.cluster.agentEnvVars"), variables);

    strip(&bed, json!({"hostNetwork": false})).await;
    bed.twice("fleet caapf").await;
    assert_eq!(*bed.get(CONFIG).await.at("spec.cluster.hostNetwork"), false);

    let own = json!({"manifests": "# The user's own settings."});
    bed.local().patch(CONFIG_MAP, &json!({"data": own})).await.unwrap();
    bed.refuses("fleet caapf", 0, "no changes").await;
    bed.twice("fleet rancher").await;
    assert_eq!(bed.get(CONFIG_MAP).await["data"], own);
    assert!(!bed.get(CONFIG).await.is_null());
}

/// Leaves CAAPF without its right and the host network, and with the user's `own` settings for its clusters.
async fn strip(bed: &Bed, own: Value) {
    for path in [ROLE, BINDING, CONFIG] {
        bed.local().request(Method::DELETE, path, None).await.unwrap();
    }
    bed.local().patch(CONFIG_MAP, &json!({"data": {"manifests": WITHOUT_HOST_NETWORK}})).await.unwrap();
    bed.local().post(CONFIGS, &parse(WITHOUT_HOST_NETWORK)).await.unwrap();
    bed.local().patch(CONFIG, &json!({"spec": {"cluster": own}})).await.unwrap();
}

/// Asks what Rancher's webhook asks.
async fn assert_has_right(bed: &Bed) {
    let review = json!({"spec": {
        "user": "system:serviceaccount:fleet-addon-system:caapf-controller-manager",
        "resourceAttributes": {"verb": "updatepsa", "group": "management.cattle.io", "resource": "projects"},
    }});
    let answer = bed.local().post("/apis/authorization.k8s.io/v1/subjectaccessreviews", &review).await.unwrap();
    assert_eq!(*answer.at("status.allowed"), true);
}

fn parse(text: &str) -> Value {
    yaml::value(&tree::parse(text).unwrap())
}
