//! Rancher's cluster object, translated into a `rancher2_cluster`.

use serde_json::Value;

use super::{
    hcl::{self, Body},
    secret_variable,
};
use crate::{
    ClusterSecrets,
    export::subject::Subject,
    model::{Agent, Route},
    render,
    validate::EFFECTS,
};

/// Pairs of the provider's name for a field and Rancher's.
type Fields = &'static [(&'static str, &'static str)];

/// Each cloud's block in the provider and in Rancher, and the fields of its identity.
const CLOUDS: [(&str, &str, Fields); 3] = [
    (
        "eks_config_v2",
        "eksConfig",
        &[("cloud_credential_id", "amazonCredentialSecret"), ("name", "displayName"), ("region", "region")],
    ),
    (
        "aks_config_v2",
        "aksConfig",
        &[
            ("cloud_credential_id", "azureCredentialSecret"),
            ("name", "clusterName"),
            ("resource_group", "resourceGroup"),
            ("resource_location", "resourceLocation"),
        ],
    ),
    (
        "gke_config_v2",
        "gkeConfig",
        &[
            ("google_credential_secret", "googleCredentialSecret"),
            ("name", "clusterName"),
            ("project_id", "projectID"),
            ("region", "region"),
            ("zone", "zone"),
        ],
    ),
];

const FROZEN: &str = "Terraform never updates a registered EKS or GKE cluster: with any update the provider also sends empty \
                      cloud settings, which Rancher would enforce. Change its settings with `drover apply`.";
const NO_WEBHOOK: &str = "The rancher2 provider cannot set `webhook`. Set it with `drover apply`.";
const NO_PULL_SECRETS: &str = "The rancher2 provider cannot set `registry.pullSecrets`, and Rancher's agents cannot log in to \
                               the registry without them. Set them with `drover apply`, and again after Terraform \
                               updates the cluster.";
const NO_FLEET_SCHEDULING: &str = "Version 13 of the rancher2 provider cannot set the Fleet agent's `schedulingCustomization`. Set it with `drover apply`.";
const NO_OTHER_RESOURCES: &str = "The rancher2 provider cannot set resources other than CPU and memory. Set them with \
                                  `drover apply`, and again after Terraform updates the cluster.";
const NO_ZERO_SECONDS: &str =
    "The rancher2 provider cannot set `tolerationSeconds` below 1, so such a toleration is written with 1.";
const NO_ANY_EFFECT: &str = "The rancher2 provider has no toleration for every effect, so one is written for each.";

/// The resource's body. Whatever the provider cannot express is added to `notes`.
pub fn resource(subject: &Subject, label: &str, notes: &mut Vec<&'static str>) -> Body {
    let object = render::cluster_object(subject.server, &subject.cluster, &ClusterSecrets::default(), None);
    let spec = &object["spec"];
    let plain =
        &[("name", "displayName"), ("description", "description"), ("fleet_workspace_name", "fleetWorkspaceName")];
    let mut body = copy(spec, plain);
    for key in ["labels", "annotations"] {
        body = body.set(key, &object["metadata"][key]);
    }
    for (block, field, fields) in CLOUDS {
        if let Some(cloud) = spec.get(field) {
            body = body.block(block, copy(cloud, fields).set("imported", &cloud["imported"]));
        }
    }
    if let Some(registry) = spec.get("importedConfig") {
        body = body.block("imported_config", copy(registry, &[("private_registry_url", "privateRegistryURL")]));
        note(notes, NO_PULL_SECRETS, registry.get("privateRegistryPullSecrets").is_some());
    }
    for variable in subject.cluster.env_vars() {
        let value = if subject.secret_variables.contains(&variable.name) {
            secret_variable(label, &variable.name)
        } else {
            hcl::string(crate::proxy::value_of(variable))
        };
        body = body.block("agent_env_vars", Body::default().text("name", &variable.name).code("value", value));
    }

    // In the cluster file, an absent field means "leave alone". To the provider it means "remove".
    let optional =
        [("description", "description"), ("agent_env_vars", "agentEnvVars"), ("imported_config", "importedConfig")];
    let mut ignored: Vec<&str> =
        optional.iter().filter(|(_, field)| spec.get(field).is_none()).map(|pair| pair.0).collect();
    for (agent, block) in [
        (Agent::Cluster, "cluster_agent_deployment_customization"),
        (Agent::Fleet, "fleet_agent_deployment_customization"),
    ] {
        match spec.get(agent.rancher_field()) {
            Some(settings) => body = body.block(block, customization(agent, settings, notes)),
            None => ignored.push(block),
        }
    }
    note(notes, NO_WEBHOOK, subject.cluster.webhook.is_some());

    let is_frozen = subject.cluster.eks.is_some() || subject.cluster.gke.is_some();
    note(notes, FROZEN, is_frozen);
    let mut lifecycle = Body::default().code("prevent_destroy", "true");
    if is_frozen {
        lifecycle = lifecycle.code("ignore_changes", "all");
    } else if !ignored.is_empty() {
        lifecycle = lifecycle.code("ignore_changes", hcl::list(ignored.into_iter().map(Into::into)));
    }
    if subject.cluster.id.is_some() && subject.cluster.route() == Route::Import {
        // Adopted under the wrong route, a cloud cluster would be updated with empty cloud settings.
        let is_import = Body::default()
            .code("condition", r#"!contains(["AKS", "EKS", "GKE"], self.driver)"#)
            .text("error_message", "Rancher administers this cluster in its cloud, so its route is not import.");
        lifecycle = lifecycle.block("postcondition", is_import);
    }
    body.block("lifecycle", lifecycle)
}

fn customization(agent: Agent, settings: &Value, notes: &mut Vec<&'static str>) -> Body {
    let mut body = Body::default();
    if let Some(affinity) = settings.get("overrideAffinity") {
        body = body.code("override_affinity", format!("jsonencode({})", hcl::expression(&as_read_back(affinity))));
    }
    for toleration in settings["appendTolerations"].as_array().into_iter().flatten() {
        let effect = toleration["effect"].as_str();
        let seconds = toleration["tolerationSeconds"].as_i64();
        note(notes, NO_ANY_EFFECT, effect.is_none());
        note(notes, NO_ZERO_SECONDS, seconds.is_some_and(|seconds| seconds < 1));
        for effect in EFFECTS.into_iter().filter(|known| effect.is_none_or(|effect| effect == *known)) {
            let block = Body::default()
                .text("key", toleration["key"].as_str().unwrap_or_default())
                .set("operator", &toleration["operator"])
                .set("value", &toleration["value"])
                .text("effect", effect)
                .set("seconds", &seconds.map(|seconds| seconds.max(1)).into());
            body = body.block("append_tolerations", block);
        }
    }
    let resources = &settings["overrideResourceRequirements"];
    let mut amounts = Body::default();
    let mut has_amounts = false;
    for (side, word) in [("requests", "request"), ("limits", "limit")] {
        for (name, amount) in resources[side].as_object().into_iter().flatten() {
            let is_known = ["cpu", "memory"].contains(&name.as_str());
            note(notes, NO_OTHER_RESOURCES, !is_known);
            if is_known {
                (amounts, has_amounts) = (amounts.set(&format!("{name}_{word}"), amount), true);
            }
        }
    }
    note(notes, NO_OTHER_RESOURCES, resources.get("claims").is_some());
    if has_amounts {
        body = body.block("override_resource_requirements", amounts);
    }
    match settings.get("schedulingCustomization") {
        Some(own) if agent == Agent::Cluster => body = body.block("scheduling_customization", scheduling(own)),
        own => note(notes, NO_FLEET_SCHEDULING, own.is_some()),
    }
    body
}

fn scheduling(settings: &Value) -> Body {
    let mut body = Body::default();
    if let Some(class) = settings.get("priorityClass") {
        let value = class["value"].as_i64().unwrap_or_default();
        body = body.block(
            "priority_class",
            copy(class, &[("preemption_policy", "preemptionPolicy")]).set("value", &value.into()),
        );
    }
    if let Some(budget) = settings.get("podDisruptionBudget") {
        let fields = &[("min_available", "minAvailable"), ("max_unavailable", "maxUnavailable")];
        body = body.block("pod_disruption_budget", copy(budget, fields));
    }
    body
}

/// The provider compares affinities as text, and reads one back without its empty fields.
fn as_read_back(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(as_read_back).collect(),
        Value::Object(fields) => {
            let kept = fields.iter().filter_map(|(name, field)| match field {
                Value::Object(labels) if name == "matchLabels" => (!labels.is_empty()).then(|| (name, field.clone())),
                _ if field == "" || field.as_array().is_some_and(Vec::is_empty) => None,
                _ => Some((name, as_read_back(field))),
            });
            kept.collect()
        }
        _ => value.clone(),
    }
}

fn copy(from: &Value, fields: Fields) -> Body {
    fields.iter().fold(Body::default(), |body, (name, field)| body.set(name, &from[field]))
}

fn note(notes: &mut Vec<&'static str>, text: &'static str, applies: bool) {
    if applies && !notes.contains(&text) {
        notes.push(text);
    }
}
