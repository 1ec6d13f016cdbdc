//! Small definitions of Rancher's resource types, with the scope and status subresource of the real ones.

use anyhow::Result;
use futures::future::try_join_all;
use serde_json::{Map, Value, json};

use crate::client::Client;
use crate::json::Json;
use crate::version::Version;

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

pub async fn install(local: &Client, version: Version) -> Result<()> {
    let management = "management.cattle.io/v3";
    let definitions = [
        definition(management, "Cluster", "Cluster", version.since(15), anything()),
        definition(management, "ClusterRegistrationToken", "Namespaced", false, anything()),
        definition(management, "Setting", "Cluster", false, anything()),
        definition(management, "Feature", "Cluster", false, anything()),
        definition(management, "FleetWorkspace", "Cluster", false, anything()),
        definition(management, "Project", "Namespaced", false, anything()),
        definition(management, "User", "Cluster", false, anything()),
        definition("provisioning.cattle.io/v1", "Cluster", "Namespaced", true, provisioning_schema(version)),
        definition("fleet.cattle.io/v1alpha1", "Cluster", "Namespaced", true, anything()),
        definition("catalog.cattle.io/v1", "UIPlugin", "Namespaced", true, anything()),
    ];
    establish(local, &definitions).await
}

/// Adds resource types, and waits until they are served.
pub async fn establish(local: &Client, definitions: &[Value]) -> Result<()> {
    try_join_all(definitions.iter().map(async |definition| {
        local.post(DEFINITIONS, definition).await?;
        let (group, plural) = (definition.text("spec.group"), definition.text("spec.names.plural"));
        let served = definition.items("spec.versions")[0].text("name");
        local.wait_until(&format!("/apis/{group}/{served}/{plural}"), |_| true).await
    }))
    .await?;
    Ok(())
}

pub fn definition(api_version: &str, kind: &str, scope: &str, has_status: bool, schema: Value) -> Value {
    let (group, version) = api_version.split_once('/').unwrap_or_default();
    let plural = format!("{}s", kind.to_lowercase());
    let subresources = if has_status { json!({"status": {}}) } else { json!({}) };
    json!({"metadata": {"name": format!("{plural}.{group}")}, "spec": {
        "group": group,
        "scope": scope,
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": version, "served": true, "storage": true, "subresources": subresources, "schema": {"openAPIV3Schema": schema}}],
    }})
}

pub fn anything() -> Value {
    json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

/// Prunes what the real schema prunes at the top of `spec` and in environment variables.
fn provisioning_schema(version: Version) -> Value {
    let text = json!({"type": "string"});
    let mut spec = Map::new();
    for name in [
        "rkeConfig",
        "localClusterAuthEndpoint",
        "clusterAgentDeploymentCustomization",
        "fleetAgentDeploymentCustomization",
    ] {
        spec.insert(name.into(), anything());
    }
    if version.since(15) {
        spec.insert("webhookDeploymentCustomization".into(), anything());
    }
    for name in
        ["kubernetesVersion", "cloudCredentialSecretName", "defaultPodSecurityAdmissionConfigurationTemplateName"]
    {
        spec.insert(name.into(), text.clone());
    }
    let variable = json!({"type": "object", "properties": {"name": text, "value": text}});
    spec.insert("agentEnvVars".into(), json!({"type": "array", "items": variable}));
    json!({"type": "object", "properties": {"spec": {"type": "object", "properties": spec}, "status": anything()}})
}
