//! The annotations and finalizers that Rancher's controllers leave on a management cluster.

use serde_json::{Value, json};

use crate::json::Json;
use crate::model::CREATOR;

/// The controllers that each leave an annotation and a finalizer.
const LIFECYCLES: [&str; 4] = [
    "cluster-agent-controller-cleanup",
    "cluster-scoped-gc",
    "cluster-provisioner-controller",
    "mgmt-cluster-rbac-remove",
];

pub fn reconcile(cluster: &mut Value) {
    let mut finalizers = cluster.items("metadata.finalizers").to_vec();
    for finalizer in own_finalizers() {
        if !finalizers.contains(&finalizer) {
            finalizers.push(finalizer);
        }
    }
    cluster.put("metadata.finalizers", finalizers.into());

    let created: &[&str] = if cluster.annotation(CREATOR).is_empty() { &[] } else { &["cluster-owner"] };
    let bindings = json!({"created": created, "required": ["cluster-owner"]});
    let version = cluster.text("status.version.gitVersion").trim_start_matches('v').to_owned();
    let annotations = &mut cluster["metadata"]["annotations"];
    annotations["authz.management.cattle.io/creator-role-bindings"] = bindings.to_string().into();
    annotations["authz.management.cattle.io/initial-sync"] = "true".into();
    for lifecycle in LIFECYCLES {
        annotations[format!("lifecycle.cattle.io/create.{lifecycle}")] = "true".into();
    }
    if !version.is_empty() {
        annotations["management.cattle.io/current-cluster-controllers-version"] = version.into();
        annotations["provisioner.cattle.io/ke-driver-update"] = "updated".into();
    }
}

/// The finalizers that keep a deleted cluster until Rancher has removed it.
pub fn own_finalizers() -> Vec<Value> {
    let mut finalizers = vec![json!("wrangler.cattle.io/mgmt-cluster-remove")];
    finalizers.extend(LIFECYCLES.map(|lifecycle| json!(format!("controller.cattle.io/{lifecycle}"))));
    finalizers
}
