//! Settings, with the defaults of each release.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::model::{management_object, newest_release};
use crate::options::Options;
use crate::version::Version;

const BUDGET: &str = r#"{"minAvailable":"1","maxUnavailable":"0"}"#;

pub fn settings(options: &Options, authority: &str) -> Vec<Value> {
    let version = options.version;
    let newest = version.kubernetes_minor();
    let priority = |value: u32| json!({"preemptionPolicy": "PreemptLowerPriority", "value": value}).to_string();
    let fleet_affinity = json!({"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [preference("fleet.cattle.io/agent", 1)]}});
    let defaults = [
        (true, "agent-image", format!("rancher/rancher-agent:{version}")),
        (true, "agent-tls-mode", "strict".into()),
        (true, "cluster-agent-default-affinity", cluster_agent_affinity(version).to_string()),
        (true, "first-login", "true".into()),
        (true, "fleet-agent-default-affinity", fleet_affinity.to_string()),
        (true, "fleet-default-workspace-name", "fleet-default".into()),
        (true, "ingress-ip-domain", "sslip.io".into()),
        (true, "k3s-default-version", newest_release(version, "k3s").replacen('v', "", 1)),
        (true, "k8s-version", String::new()),
        (true, "rke2-default-version", newest_release(version, "rke2").replacen('v', "", 1)),
        (true, "system-default-registry", String::new()),
        (true, "ui-brand", String::new()),
        (true, "ui-k8s-supported-versions-range", format!(">=v1.{}.x <=v1.{newest}.x", newest - 2)),
        (true, "ui-pl", "rancher".into()),
        (version.since(11), "cluster-agent-default-pod-disruption-budget", BUDGET.into()),
        (version.since(11), "cluster-agent-default-priority-class", priority(1_000_000_000)),
        (version.since(11), "imported-cluster-version-management", "true".into()),
        (version.since(14), "fleet-agent-default-pod-disruption-budget", BUDGET.into()),
        (version.since(14), "fleet-agent-default-priority-class", priority(999_999_999)),
        (version.since(15), "imported-cluster-day2-ops-enabled", "true".into()),
        (version.since(15), "system-default-registry-pull-secrets", String::new()),
        (version.keeps_tokens_in_secrets(), "crt-default-grace-period-minutes", "180".into()),
        (version.keeps_tokens_in_secrets(), "crt-default-ttl-minutes", "43200".into()),
    ];
    let values = [
        ("cacerts", authority.trim_end()),
        ("eula-agreed", "2024-01-01T00:00:00.000Z"),
        ("first-login", "false"),
        ("install-uuid", "7d0c5f0e-52c1-4b0a-9d57-1b6f3a8e4c22"),
        ("server-url", &options.server_url),
        ("server-version", &version.to_string()),
    ];
    let mut settings = BTreeMap::<&str, (&str, &str)>::new();
    for (_, name, default) in defaults.iter().filter(|(exists, ..)| *exists) {
        settings.entry(name).or_default().0 = default;
    }
    for (name, value) in values.into_iter().chain(options.settings.iter().map(|(name, value)| (&**name, &**value))) {
        settings.entry(name).or_default().1 = value;
    }
    let setting = |(name, (default, value))| {
        management_object(
            "Setting",
            name,
            json!({"default": default, "value": value, "customized": false, "source": ""}),
        )
    };
    settings.into_iter().map(setting).collect()
}

fn cluster_agent_affinity(version: Version) -> Value {
    let (system_label, roles): (_, &[_]) = if version.since(12) {
        ("kubernetes.io/os", &["controlplane", "control-plane"])
    } else {
        ("beta.kubernetes.io/os", &["controlplane", "control-plane", "master"])
    };
    let mut preferred: Vec<_> =
        roles.iter().map(|role| preference(&format!("node-role.kubernetes.io/{role}"), 100)).collect();
    preferred.push(preference("cattle.io/cluster-agent", 1));
    let apart = json!({"labelSelector": expression("app", "In", "cattle-cluster-agent"), "topologyKey": "kubernetes.io/hostname"});
    json!({
        "nodeAffinity": {
            "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [expression(system_label, "NotIn", "windows")]},
            "preferredDuringSchedulingIgnoredDuringExecution": preferred,
        },
        "podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": apart}]},
    })
}

fn preference(label: &str, weight: u32) -> Value {
    json!({"weight": weight, "preference": expression(label, "In", "true")})
}

fn expression(key: &str, operator: &str, value: &str) -> Value {
    json!({"matchExpressions": [{"key": key, "operator": operator, "values": [value]}]})
}
