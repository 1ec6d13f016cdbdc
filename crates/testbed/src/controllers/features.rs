//! The features that Rancher gives a cluster's agent in `CATTLE_FEATURES`.

use serde_json::{Value, json};

use crate::json::Json;
use crate::model::VERSION_MANAGEMENT;
use crate::model::state::condition;
use crate::rancher::Rancher;

const UPGRADE_CONTROLLER: &str = "managed-system-upgrade-controller";

pub fn for_agent(rancher: &Rancher, cluster: &Value) -> Value {
    let is_pre_bootstrap =
        rancher.feature("provisioningprebootstrap") && condition(cluster, "PreBootstrapped") != "True";
    let mut features = json!({
        "fleet": false,
        UPGRADE_CONTROLLER: needs_upgrade_controller(rancher, cluster),
        "multi-cluster-management": false,
        "multi-cluster-management-agent": true,
        "provisioningprebootstrap": is_pre_bootstrap,
        "provisioningv2": false,
        "rke2": false,
        "ui-sql-cache": rancher.feature("ui-sql-cache"),
    });
    if !rancher.version.since(14) {
        features["embedded-cluster-api"] = false.into();
    }
    if rancher.version.since(13) {
        features["turtles"] = false.into();
    }
    features
}

fn needs_upgrade_controller(rancher: &Rancher, cluster: &Value) -> bool {
    let version = rancher.version;
    match cluster.text("status.driver") {
        "rke2" | "k3s" => {
            // Rancher makes no object for this feature, which is on unless someone else's says otherwise.
            let is_off = rancher.features.get(UPGRADE_CONTROLLER).is_some_and(|own| *own.at("spec.value") == false);
            let is_from_cluster_api = cluster.at("metadata.labels").get("cluster-api.cattle.io/owned").is_some();
            let is_managed = !version.since(11) || manages_version(rancher, cluster);
            !is_off && (is_managed || version.since(15) && is_from_cluster_api)
        }
        "imported" => version.since(12) && matches!(cluster.text("status.provider"), "rke2" | "k3s"),
        _ => false,
    }
}

fn manages_version(rancher: &Rancher, cluster: &Value) -> bool {
    match cluster.annotation(VERSION_MANAGEMENT) {
        "true" => true,
        "false" => false,
        _ => rancher.setting("imported-cluster-version-management") == "true",
    }
}
