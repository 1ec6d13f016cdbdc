//! The objects that describe a cluster to Rancher.

use drover_model::{
    file::{Agent, Cluster, OptIn, Route, identity},
    secrets_file::ClusterSecrets,
    server::Server,
    text::yaml::value,
    version::Capability,
};
use serde_json::{Value, json};

use super::{
    object::{Metadata, Object, present},
    pull_secret,
};

const MANAGEMENT: &str = "management.cattle.io/v3";

/// Whether Rancher is known to have a cluster already.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Existence {
    /// It has, so its object gets only what the user chose.
    Exists,
    /// Applying its object may create it, so that also switches off what Rancher would do unasked.
    MayBeNew,
}

impl Existence {
    /// Only Rancher can have issued a token that came inside a command.
    pub fn of(secrets: &ClusterSecrets) -> Self {
        let is_issued = secrets.registration.as_ref().is_some_and(|registration| registration.server.is_some());
        if is_issued { Self::Exists } else { Self::MayBeNew }
    }
}

/// Everything to apply to Rancher's own cluster: any pull secret, the cluster, and a token that Drover chose.
pub(crate) fn rancher_objects(
    server: &Server,
    cluster: &Cluster,
    secrets: &ClusterSecrets,
    existence: Existence,
) -> Vec<Value> {
    let id = known_id(cluster, secrets);
    // A management cluster is known by its id, and a provisioning one by its name, so only the first needs one made up.
    let derived = (cluster.route() != Route::Custom).then(|| identity::id_of(cluster, server.url.as_str()));
    let mut objects = Vec::from_iter(registry_secret(server, cluster, secrets));
    objects.push(cluster_object(server, cluster, secrets, id.or(derived.as_deref()), existence));

    // Rancher already knows a token that it has issued.
    let is_chosen = existence == Existence::MayBeNew;
    if let Some((id, token)) = id.zip(secrets.token()).filter(|_| is_chosen && cluster.route() != Route::Capi) {
        objects.extend(token_objects(server, id, token));
    }
    objects
}

/// The Secret in Rancher's own cluster that holds the login of the cluster's registry, if one was given.
pub(crate) fn registry_secret(server: &Server, cluster: &Cluster, secrets: &ClusterSecrets) -> Option<Value> {
    let (registry, login) = cluster.registry.as_ref().zip(secrets.registry.as_ref())?;
    let name = pull_secret::source_names(server, cluster, secrets).into_iter().next()?;
    let metadata =
        Metadata { name: &name, namespace: Some(cluster.workspace(&server.settings)), ..Metadata::default() };
    Some(pull_secret::secret(metadata, &registry.url, login))
}

/// Makes Rancher accept `token` from the cluster `id`.
fn token_objects(server: &Server, id: &str, token: &str) -> Vec<Value> {
    let inside = |name| Metadata { name, namespace: Some(id), ..Metadata::default() };
    // Rancher makes this namespace a moment after the cluster, too late for the token, and accepts ours.
    let annotations = json!({"management.cattle.io/system-namespace": "true"});
    let mut objects =
        vec![Object::new("v1", "Namespace", Metadata { name: id, annotations, ..Metadata::default() }).with([])];
    // These releases would move `status.token` into the Secret themselves, and a second apply would then conflict.
    let status = if server.version.has(Capability::TokenSecrets) {
        objects.push(Object::secret(inside("crt-token-drover"), "Opaque", &[("token", token)]));
        json!({"tokenSecretName": "crt-token-drover"})
    } else {
        json!({"token": token})
    };
    // Rancher races to create `default-token` and `system`, so ours has a name of its own.
    let registration = Object::new(MANAGEMENT, "ClusterRegistrationToken", inside("drover"));
    objects.push(registration.with([("spec", json!({"clusterName": id})), ("status", status)]));
    objects
}

/// The cluster's primary object, with only the fields that the user chose: a management cluster or a
/// provisioning one. Without `id`, Rancher is left to choose one.
pub(crate) fn cluster_object(
    server: &Server,
    cluster: &Cluster,
    secrets: &ClusterSecrets,
    id: Option<&str>,
    existence: Existence,
) -> Value {
    let mut annotations = cluster.annotations.clone();
    let mut annotate = |key: &str, text: Option<&str>| annotations.extend(text.map(|text| (key.into(), text.into())));
    let namespace = cluster.workspace(&server.settings);
    let provisioning =
        |spec| ("provisioning.cattle.io/v1", json!({"name": cluster.name, "namespace": namespace}), spec);
    // Rancher 2.10's own form makes an import as a provisioning cluster, and copies that over the management one.
    let is_copied =
        id.is_some_and(|id| !identity::is_management_id(id)) && !server.version.has(Capability::ManagementLeadsImports);
    if cluster.route() == Route::Custom || is_copied {
        annotate("provisioning.cattle.io/management-cluster-name", id);
        annotate("field.cattle.io/description", cluster.description.as_deref());
    }
    let (api_version, mut metadata, mut spec) = if cluster.route() == Route::Custom {
        let config = match &cluster.registry {
            Some(registry) => json!({"machineGlobalConfig": {"system-default-registry": registry.url}}),
            None => json!({}),
        };
        provisioning(json!({"kubernetesVersion": cluster.kubernetes_version, "rkeConfig": config}))
    } else if is_copied {
        provisioning(json!({}))
    } else {
        for opt_in in OptIn::ALL.into_iter().filter(|opt_in| cluster.can_opt_in(*opt_in, &server.version)) {
            // Without the annotation Rancher goes ahead, so an import says no unless the user says yes.
            let is_new_import = cluster.route() == Route::Import && existence == Existence::MayBeNew;
            let says_no = is_new_import && !cluster.annotations.contains_key(opt_in.annotation());
            let choice = cluster.opt_in(opt_in).or(says_no.then_some(false));
            annotate(opt_in.annotation(), choice.map(|is_on| is_on.to_string()).as_deref());
        }
        (MANAGEMENT, present([("name", json!(id))]), management_spec(server, cluster, secrets))
    };
    for (key, entries) in [("labels", &cluster.labels), ("annotations", &annotations)] {
        if !entries.is_empty() {
            metadata[key] = json!(entries);
        }
    }
    if cluster.agent_env_vars.is_some() {
        spec["agentEnvVars"] = as_stored(value(&secrets.fill(cluster.env_vars())));
    }
    for agent in Agent::ALL {
        if let Some(settings) = cluster.agent(agent) {
            let mut settings = value(settings);
            if let Some(affinity) = settings.get_mut("overrideAffinity") {
                *affinity = as_stored(affinity.take());
            }
            spec[agent.rancher_field()] = settings;
        }
    }
    json!({"apiVersion": api_version, "kind": "Cluster", "metadata": metadata, "spec": spec})
}

/// The id that the file or the pasted import command gives.
pub(crate) fn known_id<'a>(cluster: &'a Cluster, secrets: &'a ClusterSecrets) -> Option<&'a str> {
    cluster.id.as_deref().or_else(|| secrets.registration.as_ref()?.id.as_deref())
}

/// Rancher enforces every field of a cloud's block on the cloud, even an empty list, so these hold identity only.
/// Without `imported`, Rancher would create the cloud cluster, and later delete it.
fn management_spec(server: &Server, cluster: &Cluster, secrets: &ClusterSecrets) -> Value {
    let registry = cluster.registry.as_ref().map(|registry| {
        let names = Some(pull_secret::source_names(server, cluster, secrets)).filter(|names| !names.is_empty());
        present([("privateRegistryURL", json!(registry.url)), ("privateRegistryPullSecrets", json!(names))])
    });
    let mut spec = present([
        ("displayName", json!(cluster.name)),
        ("description", json!(cluster.description)),
        ("fleetWorkspaceName", json!(cluster.fleet_workspace_name)),
        ("agentImageOverride", json!(cluster.agent_image_override)),
        ("importedConfig", json!(registry)),
    ]);
    for cloud in cluster.clouds() {
        let (identity, mut config) = (&value(cluster)[cloud.key()], json!({"imported": true}));
        for (key, field) in cloud.identity_fields().iter().filter(|(key, _)| !identity[key].is_null()) {
            config[field] = identity[key].clone();
        }
        spec[cloud.config_field()] = config;
    }
    spec
}

/// Variables or an affinity without their empty fields, which Rancher's next write would drop. Server-side apply
/// would then find a conflict, and Terraform a change.
fn as_stored(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(as_stored).collect(),
        Value::Object(fields) => {
            let kept = fields.into_iter().filter_map(|(name, field)| match &field {
                Value::Object(labels) if name == "matchLabels" => (!labels.is_empty()).then_some((name, field)),
                _ if field == "" || field.as_array().is_some_and(Vec::is_empty) => None,
                _ => Some((name, as_stored(field))),
            });
            kept.collect()
        }
        _ => value,
    }
}
