//! The feature flags that each release makes an object for, with the defaults of the community edition.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::model::management_object;
use crate::options::Options;
use crate::version::Version;

pub fn features(options: &Options) -> Vec<Value> {
    let defaults = defaults(options.version);
    let mut values: BTreeMap<_, _> = defaults.keys().map(|name| (*name, None)).collect();
    values.extend(options.features.iter().map(|(name, value)| (name.as_str(), Some(*value))));
    let feature = |(name, value)| {
        let default = defaults.get(name).copied().unwrap_or_default();
        let status = json!({"default": default, "dynamic": true, "description": "", "lockedValue": null});
        management_object("Feature", name, json!({"spec": {"value": value}, "status": status}))
    };
    values.into_iter().map(feature).collect()
}

/// Some features have no object, among them `turtles` and `embedded-cluster-api`.
fn defaults(version: Version) -> BTreeMap<&'static str, bool> {
    let mut defaults = BTreeMap::from([
        ("continuous-delivery", true),
        ("fleet", true),
        ("harvester", true),
        ("harvester-baremetal-container-workload", false),
        ("istio-virtual-service-ui", true),
        ("legacy", false),
        ("multi-cluster-management", true),
        ("provisioningprebootstrap", false),
        ("provisioningv2-fleet-workspace-back-population", version.since(15)),
        ("rke2", true),
        ("token-hashing", false),
        ("ui-sql-cache", version.since(12)),
        ("uiextension", true),
    ]);
    if version >= Version::new(10, 2) {
        defaults.insert("clean-stale-secrets", true);
    }
    if version.since(11) {
        defaults.insert("aggregated-roletemplates", false);
        defaults.insert("cluster-agent-scheduling-customization", false);
        defaults.insert("v2prov-etcd-snapshot-backpopulate", true);
    }
    if version.since(11) && !version.since(12) {
        defaults.insert("imperative-api-extension", true);
    }
    if version.since(12) {
        defaults.insert("oidc-provider", false);
        // From 2.14 the features of Rancher Prime default to true everywhere, and work only there.
        defaults.insert("rancher-scc-registration-extension", version.since(14));
    }
    if version.since(12) && !version.since(13) {
        defaults.insert("ext-kubeconfigs", true);
        defaults.insert("ext-tokens", true);
    }
    if version.since(13) {
        defaults.insert("cluster-autoscaling", version.since(14));
    }
    if version.since(14) {
        defaults.insert("consistent-hashing-cluster-ownership", false);
        defaults.insert("scim", false);
        defaults.insert("v3-public", true);
    }
    if version.since(15) {
        defaults.insert("cluster-shell", true);
        defaults.insert("hide-local-auth-provider", false);
        defaults.insert("imported-day-2-ops", true);
        defaults.insert("node-shell", true);
        defaults.insert("pod-shell", true);
    } else {
        defaults.insert("rke1-custom-node-cleanup", true);
        defaults.insert("rke1-ui", true);
    }
    if version.keeps_tokens_in_secrets() {
        defaults.insert("crt-token-ttl-rotation", version.since(15));
    }
    defaults
}
