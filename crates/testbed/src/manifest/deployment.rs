//! The cluster agent's Deployment.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{
    AGENT, PRIORITY_CLASS, Rewrite, agent_variables, ca_checksum, namespace_labels, object, registry, scheduling,
};
use crate::json::Json;
use crate::model::{CLUSTER_AGENT, is_management_id};
use crate::rancher::Rancher;

pub fn render(
    rancher: &Rancher,
    cluster: &Value,
    credentials: &str,
    pull_secrets: &[Value],
    rewrite: Option<&Rewrite>,
) -> Result<Value> {
    let customization = &cluster["spec"][CLUSTER_AGENT];
    let affinity = match &customization["overrideAffinity"] {
        Value::Null => serde_json::from_str(&rancher.setting("cluster-agent-default-affinity"))
            .context("failed to unmarshal node affinity")?,
        affinity => affinity.clone(),
    };
    let mut tolerations = match rewrite {
        Some(rewrite) if !rewrite.taints.is_empty() => rewrite.taints.iter().map(toleration).collect(),
        _ => default_tolerations(rancher),
    };
    tolerations.extend_from_slice(customization.items("appendTolerations"));

    let mut container = json!({
        "name": "cluster-register",
        "imagePullPolicy": "IfNotPresent",
        "env": variables(rancher, cluster, credentials, pull_secrets, rewrite),
        "image": rewrite.map_or_else(|| registry::agent_image(rancher, cluster), |rewrite| rewrite.image.clone()),
        "volumeMounts": [{"name": "cattle-credentials", "mountPath": "/cattle-credentials", "readOnly": true}],
    });
    container.put("resources", customization["overrideResourceRequirements"].clone());
    let mut pod = json!({
        "affinity": affinity,
        "serviceAccountName": "cattle",
        "tolerations": tolerations,
        "containers": [container],
        "volumes": [{"name": "cattle-credentials", "secret": {"secretName": credentials, "defaultMode": 320}}],
    });
    if rewrite.is_some() && scheduling(rancher, cluster).has("priorityClass") {
        pod["priorityClassName"] = PRIORITY_CLASS.into();
    }
    if !pull_secrets.is_empty() {
        pod["imagePullSecrets"] = pull_secrets.iter().map(|secret| json!({"name": secret.name()})).collect();
    }
    Ok(object(
        "apps/v1",
        "Deployment",
        AGENT,
        json!({
            "metadata": {"annotations": {"management.cattle.io/scale-available": "2"}},
            "spec": {
                "selector": {"matchLabels": {"app": AGENT}},
                "template": {"metadata": {"labels": {"app": AGENT}}, "spec": pod},
                "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 0, "maxSurge": 1}},
            },
        }),
    ))
}

fn variables(
    rancher: &Rancher,
    cluster: &Value,
    credentials: &str,
    pull_secrets: &[Value],
    rewrite: Option<&Rewrite>,
) -> Vec<Value> {
    let version = rancher.version;
    let features = rewrite.into_iter().flat_map(|rewrite| rewrite.features.entries(""));
    let mut features: Vec<_> = features.collect();
    features.sort_by_key(|(name, _)| *name);
    let features = features.iter().map(|(name, is_on)| format!("{name}={is_on}")).collect::<Vec<_>>().join(",");
    let registry_variable =
        if version.since(15) { "CATTLE_SYSTEM_DEFAULT_REGISTRY" } else { "CATTLE_CLUSTER_REGISTRY" };
    let secret_names = pull_secrets.iter().map(Json::name).collect::<Vec<_>>().join(",");
    let labels = namespace_labels(rancher);
    let namespace_options = format!(r#"{{"enabled":true,"annotations":null,"labels":{labels}}}"#);
    let own = [
        (rewrite.is_some(), "CATTLE_FEATURES", features),
        (!version.since(12), "CATTLE_IS_RKE", "false".into()),
        (true, "CATTLE_SERVER", rancher.setting("server-url")),
        (true, "CATTLE_CA_CHECKSUM", ca_checksum(rancher)),
        (true, "CATTLE_CLUSTER", "true".into()),
        (true, "CATTLE_K8S_MANAGED", "true".into()),
        (true, registry_variable, registry::cluster_url(rancher, cluster)),
        (version.names_credentials_by_sha256(), "CATTLE_CREDENTIAL_NAME", credentials.into()),
        (version.since(12), "CATTLE_SUC_APP_NAME_OVERRIDE", upgrade_controller_name(cluster)),
        (version.since(14) && !labels.is_null(), "RANCHER_NAMESPACE_OPTIONS", namespace_options),
        (
            !pull_secrets.is_empty() && is_management_id(cluster.name()),
            "CATTLE_SYSTEM_DEFAULT_REGISTRY_PULL_SECRETS",
            secret_names.clone(),
        ),
        (!pull_secrets.is_empty(), "CATTLE_AGENT_PULL_SECRETS", secret_names),
    ];
    let own = own
        .into_iter()
        .filter(|(is_present, ..)| *is_present)
        .map(|(_, name, value)| json!({"name": name, "value": value}));
    let mut variables: Vec<_> = own.chain(agent_variables(rancher, cluster)).collect();
    if !variables.iter().any(|variable| variable["name"] == "STRICT_VERIFY") {
        let is_strict = rancher.setting("agent-tls-mode") == "strict";
        variables.push(json!({"name": "STRICT_VERIFY", "value": is_strict.to_string()}));
    }
    variables
}

/// Only the RKE2 and K3s clusters that Rancher made have one.
fn upgrade_controller_name(cluster: &Value) -> String {
    if cluster.text("status.driver") != "imported" || !matches!(cluster.text("status.provider"), "rke2" | "k3s") {
        return String::new();
    }
    format!("mcc-{}-managed-system-upgrade-controller", cluster.text("spec.displayName"))
}

fn default_tolerations(rancher: &Rancher) -> Vec<Value> {
    let exists = |role: &str| json!({"effect": "NoSchedule", "key": format!("node-role.kubernetes.io/{role}"), "operator": "Exists"});
    let first = json!({"effect": "NoSchedule", "key": "node-role.kubernetes.io/controlplane", "value": "true"});
    let mut tolerations = vec![first, exists("control-plane")];
    tolerations.extend((!rancher.version.since(12)).then(|| exists("master")));
    tolerations
}

fn toleration(taint: &Value) -> Value {
    match taint.text("value") {
        "" => json!({"key": taint["key"], "effect": taint["effect"], "operator": "Exists"}),
        value => json!({"key": taint["key"], "effect": taint["effect"], "operator": "Equal", "value": value}),
    }
}
