//! Rancher's cluster object, translated into a `rancher2_cluster`.

use drover_model::{
    file::{Agent, Route, bookkeeping},
    secrets_file::ClusterSecrets,
    validate::EFFECTS,
    version::Capability,
};
use serde_json::Value;

use super::{
    hcl::{self, Body},
    secret_variable,
};
use crate::{export::subject::Subject, render};

/// Pairs of the provider's name for a field and Rancher's.
type Values = &'static [(&'static str, &'static str)];

/// Each cloud's block in the provider and in Rancher, and the fields of its identity.
const CLOUDS: [(&str, &str, Values); 3] = [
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

const AGENT_BLOCKS: [(Agent, &str); 2] = [
    (Agent::Cluster, "cluster_agent_deployment_customization"),
    (Agent::Fleet, "fleet_agent_deployment_customization"),
];

const FROZEN: &str = "Terraform never updates a registered EKS or GKE cluster: with any update the provider also sends empty \
                      cloud settings, which Rancher would enforce. Change its settings with `drover apply`.";
const NO_NEW_REGISTRY: &str = "The rancher2 provider waits in vain when it creates a cluster with a registry in Rancher 2.15 \
                               or later, so `registry` is not set there yet. After the first apply, put Rancher's id in \
                               the cluster file, render and apply again.";
const NO_RANCHER_KEYS: &str = "The rancher2 provider cannot set labels and annotations under cattle.io. Set them with kubectl on Rancher's cluster.";
const TRIMMED: &str =
    "Rancher trims the text that the rancher2 provider sends, so it is written without outer white space.";
const NO_WEBHOOK: &str = "The rancher2 provider cannot set `webhook`. Set it with `drover apply`.";
const NO_IMAGE_OVERRIDE: &str = "The rancher2 provider cannot set `agentImageOverride`. Set it with `drover apply`.";
const NO_PULL_SECRETS: &str = "The rancher2 provider cannot set `registry.pullSecrets`, and Rancher's agents cannot log in to \
                               the registry without them. Set them with `drover apply`.";
const NO_OTHER_RESOURCES: &str =
    "The rancher2 provider cannot set resources other than CPU and memory. Set them with `drover apply`.";
/// The resources that the provider can set.
const RESOURCES: [&str; 2] = ["cpu", "memory"];
const AGENTS_FROZEN: &str = "Terraform sets the agents' blocks only when it creates this cluster, because an update of \
                             them would erase the settings that the provider lacks. Change them with `drover apply`.";
const NEWER_PROVIDER: &str = "The Fleet agent's `schedulingCustomization` needs version 14.1 or later of the rancher2 \
                              provider. If yours is older, run `tofu init -upgrade`.";
const NO_ZERO_SECONDS: &str =
    "The rancher2 provider cannot set `tolerationSeconds` below 1, so such a toleration is written with 1.";
const NO_ANY_EFFECT: &str = "The rancher2 provider has no toleration for every effect, so one is written for each.";

/// The resource's body. Whatever the provider cannot express is added to `notes`.
pub fn resource(subject: &Subject, label: &str, is_adopted: bool, notes: &mut Vec<&'static str>) -> Body {
    let mut object =
        render::cluster_object(subject.server, &subject.cluster, &ClusterSecrets::default(), None, subject.existence);
    as_rancher_takes_it(&mut object, notes);
    // The provider waits for the state Provisioning, and the agent that would end Pending waits for the provider.
    if !is_adopted && subject.needs_bootstrap() && subject.server.version.has(Capability::PendingWithRegistry) {
        let registry = object["spec"].as_object_mut().and_then(|spec| spec.remove("importedConfig"));
        note(notes, NO_NEW_REGISTRY, registry.is_some());
    }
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
    for variable in spec["agentEnvVars"].as_array().into_iter().flatten() {
        let [name, text] = ["name", "value"].map(|key| variable[key].as_str().unwrap_or_default());
        let is_secret = variable.get("valueFrom").is_some();
        let value = if is_secret { secret_variable(label, name) } else { hcl::string(text) };
        body = body.block("agent_env_vars", Body::default().text("name", name).code("value", value));
    }

    // In the cluster file, an absent field means "leave alone". To the provider it means "remove".
    let optional =
        [("description", "description"), ("agent_env_vars", "agentEnvVars"), ("imported_config", "importedConfig")];
    let mut ignored: Vec<String> =
        optional.iter().filter(|(_, field)| spec.get(field).is_none()).map(|pair| pair.0.into()).collect();
    for (agent, block) in AGENT_BLOCKS {
        if let Some(settings) = spec.get(agent.rancher_field()) {
            body = body.block(block, customization(agent, settings, notes));
        }
    }
    note(notes, NO_WEBHOOK, subject.cluster.webhook.is_some());
    note(notes, NO_IMAGE_OVERRIDE, subject.cluster.agent_image_override.is_some());

    // To update an agent's block the provider replaces the cluster's whole spec, and no plan shows what that erases.
    let has_erasable = has_erasable(subject);
    for (agent, block) in AGENT_BLOCKS {
        let is_set = spec.get(agent.rancher_field()).is_some();
        note(notes, AGENTS_FROZEN, is_set && has_erasable);
        if !is_set || has_erasable {
            ignored.push(block.into());
        }
    }
    // The provider leaves alone only the keys under `cattle.io/` and `rancher.io/`, and would remove these each time.
    if object["metadata"].get("annotations").is_some() {
        ignored.extend(bookkeeping::REWRITTEN.map(|key| format!("annotations[{}]", hcl::string(key))));
    }

    let is_frozen = subject.cluster.eks.is_some() || subject.cluster.gke.is_some();
    note(notes, FROZEN, is_frozen);
    let mut lifecycle = Body::default().code("prevent_destroy", "true");
    if is_frozen {
        lifecycle = lifecycle.code("ignore_changes", "all");
    } else if !ignored.is_empty() {
        lifecycle = lifecycle.code("ignore_changes", hcl::list(ignored));
    }
    if subject.cluster.id.is_some() && subject.cluster.route() == Route::Import {
        // Adopted under the wrong route, a cloud cluster would be updated with empty cloud settings.
        let is_import = Body::default()
            .code("condition", r#"!contains(["AKS", "Alibaba", "EKS", "GKE"], self.driver)"#)
            .text("error_message", "Rancher administers this cluster in its cloud, so its route is not import.");
        lifecycle = lifecycle.block("postcondition", is_import);
    }
    body.block("lifecycle", lifecycle)
}

/// The provider uses the API that trims text and drops Rancher's own keys. Either would be a change in every plan.
fn as_rancher_takes_it(value: &mut Value, notes: &mut Vec<&'static str>) {
    if let Some(Value::Object(metadata)) = value.get_mut("metadata") {
        for marks in metadata.values_mut().filter_map(Value::as_object_mut) {
            let count = marks.len();
            marks.retain(|key, _| !key.contains("cattle.io/") || key.starts_with("field.cattle.io/"));
            note(notes, NO_RANCHER_KEYS, marks.len() < count);
        }
    }
    trim(value, notes);
}

fn trim(value: &mut Value, notes: &mut Vec<&'static str>) {
    match value {
        Value::String(text) if text.trim() != text => {
            *text = text.trim().into();
            note(notes, TRIMMED, true);
        }
        Value::Array(items) => items.iter_mut().for_each(|item| trim(item, notes)),
        Value::Object(fields) => fields.values_mut().for_each(|field| trim(field, notes)),
        _ => {}
    }
}

fn customization(agent: Agent, settings: &Value, notes: &mut Vec<&'static str>) -> Body {
    let mut body = Body::default();
    if let Some(affinity) = settings.get("overrideAffinity") {
        body = body.code("override_affinity", format!("jsonencode({})", hcl::expression(affinity)));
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
            let is_known = RESOURCES.contains(&name.as_str());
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
    if let Some(own) = settings.get("schedulingCustomization") {
        note(notes, NEWER_PROVIDER, agent == Agent::Fleet);
        body = body.block("scheduling_customization", scheduling(own));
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

fn copy(from: &Value, fields: Values) -> Body {
    fields.iter().fold(Body::default(), |body, (name, field)| body.set(name, &from[field]))
}

fn note(notes: &mut Vec<&'static str>, text: &'static str, applies: bool) {
    if applies && !notes.contains(&text) {
        notes.push(text);
    }
}

/// Whether the cluster has a setting that the provider lacks, and erases when it updates an agent's block.
fn has_erasable(Subject { cluster, pull_secrets, .. }: &Subject) -> bool {
    let has_other_resources = |agent: Agent| {
        let resources = cluster.agent(agent).and_then(|settings| settings.override_resource_requirements.as_ref());
        resources.is_some_and(|resources| {
            let mut names = resources.requests.iter().chain(&resources.limits).flat_map(|amounts| amounts.keys());
            resources.claims.is_some() || names.any(|name| !RESOURCES.contains(&name.as_str()))
        })
    };
    cluster.webhook.is_some()
        || cluster.agent_image_override.is_some()
        || cluster.registry.is_some() && !pull_secrets.is_empty()
        || Agent::ALL.into_iter().any(has_other_resources)
}
