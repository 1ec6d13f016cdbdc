//! The objects that Rancher's import URL serves, with the agent's [features](super::features) added.

use drover_model::{
    file::{Agent, Cluster, DisruptionBudget},
    secrets_file::ClusterSecrets,
    server::{Server, effective},
    version::Capability,
};
use md5::Md5;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    environment::environment,
    object::{Metadata, Object, present},
    pull_secret, rbac,
};

/// The namespace of the cluster agent.
pub const AGENT_NAMESPACE: &str = "cattle-system";
/// The name of the cluster agent's Deployment and Service.
pub const AGENT_NAME: &str = "cattle-cluster-agent";
/// What the names of Rancher's clean-up Job and its rights start with. The Job is in the namespace `default`, and
/// deletes any agent that is there when it runs.
pub const CLEANUP_JOB: &str = "cattle-cleanup-";
/// What Rancher does to a connected cluster that is deleted from it.
pub(crate) const CLEANUP_JOB_EFFECT: &str = "Rancher starts a clean-up Job on the cluster. About a minute later it deletes `cattle-system`, \
    `cattle-fleet-system`, `cattle-impersonation-system`, `cattle-prometheus`, `cattle-logging` and \
    `cattle-turtles-system` with all that they hold, even if the cluster has been imported again by then. It has ended \
    when `kubectl -n default get jobs` no longer lists it. Kubeconfigs that go through Rancher stop working, so have one \
    that does not.";
pub(crate) const CONTAINER: &str = "cluster-register";
pub(super) const SERVICE_ACCOUNT: &str = "cattle";

/// The agent's objects, in the order in which they can be created.
pub fn agent_objects(server: &Server, cluster: &Cluster, secrets: &ClusterSecrets) -> Vec<Value> {
    let token = secrets.token().unwrap_or_default();
    let credentials = credentials_name(server, token);
    let source = pull_secret::source_names(server, cluster, secrets).into_iter().next();
    let pull = source.map(|name| pull_secret::copy_name(&name)).zip(secrets.registry.as_ref());

    let mut objects = foundation(server);
    let data = [("namespace", ""), ("token", token), ("url", server.url.as_str())];
    objects.push(Object::secret(named(&credentials), "Opaque", &data));
    if let Some((name, login)) = &pull {
        let labels = json!({"management.cattle.io/cattle-cluster-agent-pull-secret": "true"});
        objects.push(pull_secret::secret(
            Metadata { labels, ..named(name) },
            pull_secret::registry(server, cluster),
            login,
        ));
    }
    let scheduling = cluster.agent(Agent::Cluster).and_then(|own| own.scheduling_customization.as_ref());
    objects.extend(scheduling.and_then(|own| own.pod_disruption_budget.as_ref()).map(budget));
    let pull = pull.as_ref().map(|(name, _)| name.as_str());
    objects.extend(workload(server, cluster, secrets, &credentials, pull));
    objects
}

/// The agent's rights, namespace and service account.
pub(crate) fn foundation(server: &Server) -> Vec<Value> {
    let options = server.namespace_options.clone().unwrap_or_default();
    let (labels, annotations) = (json!(options.labels), json!(options.annotations));
    let namespace = Metadata { name: AGENT_NAMESPACE, namespace: None, labels, annotations };
    let mut objects = rbac::objects();
    objects.push(Object::new("v1", "Namespace", namespace).with([]));
    objects.push(Object::new("v1", "ServiceAccount", named(SERVICE_ACCOUNT)).with([]));
    objects
}

/// The Deployment, which uses the Secrets named `credentials` and `pull`, and its Service.
pub(crate) fn workload(
    server: &Server,
    cluster: &Cluster,
    secrets: &ClusterSecrets,
    credentials: &str,
    pull: Option<&str>,
) -> [Value; 2] {
    [deployment(pod(server, cluster, secrets, credentials, pull)), service()]
}

/// The name of the Secret in which a manifest holds `token`. Rancher's own deployment uses another.
pub(crate) fn credentials_name(server: &Server, token: &str) -> String {
    // The third part of both hashes is the credentials' namespace, which is empty for an import.
    let suffix = if server.version.has(Capability::NamedCredentials) {
        hex::encode(Sha256::digest(format!("{}.{token}.", server.url)))[..10].to_owned()
    } else {
        hex::encode(Md5::digest(format!("{}{token}", server.url)))[..7].to_owned()
    };
    format!("cattle-credentials-{suffix}")
}

fn budget(own: &DisruptionBudget) -> Value {
    let amount = |text: &str| match text.parse::<u32>() {
        _ if DisruptionBudget::is_unset(text) => Value::Null,
        Ok(number) => number.into(),
        Err(_) => text.into(),
    };
    let spec = present([
        ("maxUnavailable", amount(&own.max_unavailable)),
        ("minAvailable", amount(&own.min_available)),
        ("selector", json!({"matchLabels": labels()})),
    ]);
    Object::new("policy/v1", "PodDisruptionBudget", named("cattle-cluster-agent-pod-disruption-budget"))
        .with([("spec", spec)])
}

fn pod(server: &Server, cluster: &Cluster, secrets: &ClusterSecrets, credentials: &str, pull: Option<&str>) -> Value {
    const VOLUME: &str = "cattle-credentials";
    let placement =
        effective::placement(Agent::Cluster, cluster.agent(Agent::Cluster), &server.version, &server.settings);
    let mut mounts = vec![json!({"mountPath": "/cattle-credentials", "name": VOLUME, "readOnly": true})];
    let mut volumes = vec![json!({"name": VOLUME, "secret": {"defaultMode": 0o500, "secretName": credentials}})];
    let mut init_containers = Value::Null;
    if let Some(image) = charts_image(server, cluster) {
        const CHARTS: &str = "rancher-charts";
        mounts.insert(0, json!({"mountPath": "/var/lib/rancher-data/local-catalogs/v2", "name": CHARTS}));
        volumes.insert(0, json!({"emptyDir": {}, "name": CHARTS}));
        init_containers = json!([{
            "image": image,
            "imagePullPolicy": "IfNotPresent",
            "name": "rancher-charts-copy",
            "volumeMounts": [{"mountPath": "/charts", "name": CHARTS}],
        }]);
    }
    let container = present([
        ("env", json!(environment(server, cluster, secrets, credentials, pull))),
        ("image", image(server, cluster).into()),
        ("imagePullPolicy", "IfNotPresent".into()),
        ("name", CONTAINER.into()),
        ("resources", json!(placement.resources)),
        ("volumeMounts", mounts.into()),
    ]);
    present([
        ("affinity", json!(placement.affinity)),
        ("containers", vec![container].into()),
        ("imagePullSecrets", pull.map(|name| json!([{"name": name}])).into()),
        ("initContainers", init_containers),
        ("serviceAccountName", SERVICE_ACCOUNT.into()),
        ("tolerations", json!(placement.tolerations)),
        ("volumes", volumes.into()),
    ])
}

/// The image of the first agent. Rancher's manifest ignores a cluster's `agentImageOverride`, and so does this.
pub(crate) fn image(server: &Server, cluster: &Cluster) -> String {
    match server.settings.agent_image.as_str() {
        "" => in_registry(server, cluster, &format!("rancher/rancher-agent:{}", server.version)),
        image => in_registry(server, cluster, image),
    }
}

/// The image that the agent copies Rancher's charts from, if this Rancher has one.
pub(crate) fn charts_image(server: &Server, cluster: &Cluster) -> Option<String> {
    let image = &server.settings.charts_image;
    (server.version.has(Capability::ChartsImage) && !image.is_empty()).then(|| in_registry(server, cluster, image))
}

fn in_registry(server: &Server, cluster: &Cluster, image: &str) -> String {
    let registry = pull_secret::registry(server, cluster);
    if image.starts_with(registry) {
        return image.into();
    }
    let organisation = if image.contains('/') { "" } else { "rancher/" };
    format!("{}/{organisation}{image}", registry.trim_end_matches('/'))
}

fn deployment(pod: Value) -> Value {
    let spec = present([
        ("selector", json!({"matchLabels": labels()})),
        ("strategy", json!({"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}, "type": "RollingUpdate"})),
        ("template", present([("metadata", json!({"labels": labels()})), ("spec", pod)])),
    ]);
    let annotations = json!({"management.cattle.io/scale-available": "2"});
    Object::new("apps/v1", "Deployment", Metadata { annotations, ..named(AGENT_NAME) }).with([("spec", spec)])
}

fn service() -> Value {
    let port = |name: &str, port: u16, target: u16| json!({"name": name, "port": port, "protocol": "TCP", "targetPort": target});
    let spec = json!({"ports": [port("http", 80, 80), port("https-internal", 443, 444)], "selector": labels()});
    Object::new("v1", "Service", named(AGENT_NAME)).with([("spec", spec)])
}

fn labels() -> Value {
    json!({"app": AGENT_NAME})
}

fn named(name: &str) -> Metadata<'_> {
    Metadata { name, namespace: Some(AGENT_NAMESPACE), ..Metadata::default() }
}
