//! The objects that Rancher's import URL serves, built from Kubernetes' own types.

use std::collections::BTreeMap;

use k8s_openapi::{
    ByteString,
    api::{
        apps::v1::{Deployment, DeploymentSpec, DeploymentStrategy, RollingUpdateDeployment},
        core::v1::{
            Container, LocalObjectReference, Namespace, PodSpec, PodTemplateSpec, Secret, SecretVolumeSource, Service,
            ServiceAccount, ServicePort, ServiceSpec, Volume, VolumeMount,
        },
        policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec},
    },
    apimachinery::pkg::{
        apis::meta::v1::{LabelSelector, ObjectMeta},
        util::intstr::IntOrString,
    },
};
use md5::Md5;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{environment::environment, pull_secret, rbac};
use crate::{
    Capability, ClusterSecrets, Login, Server, effective,
    model::{Agent, Cluster, DisruptionBudget},
    yaml::value,
};

/// The namespace of the cluster agent.
pub const AGENT_NAMESPACE: &str = "cattle-system";
/// The name of the cluster agent's Deployment and Service.
pub const AGENT_NAME: &str = "cattle-cluster-agent";
pub(super) const SERVICE_ACCOUNT: &str = "cattle";

/// The agent's objects, in the order in which they can be created.
pub fn agent_objects(server: &Server, cluster: &Cluster, secrets: &ClusterSecrets) -> Vec<Value> {
    let token = secrets.token().unwrap_or_default();
    let credentials = credentials_name(server, token);
    let source = pull_secret::source_names(server, cluster, secrets).into_iter().next();
    let pull = source.map(|name| pull_secret::copy_name(&name)).zip(secrets.registry.as_ref());

    let mut objects = foundation(server);
    let data = [("url", server.url.as_str()), ("token", token), ("namespace", "")];
    objects.push(value(&Secret {
        metadata: named(&credentials),
        type_: Some("Opaque".into()),
        data: Some(data.map(|(key, text)| (key.into(), ByteString(text.into()))).into()),
        ..Default::default()
    }));
    if let Some((name, login)) = &pull {
        let labels = pair("management.cattle.io/cattle-cluster-agent-pull-secret", "true");
        let metadata = ObjectMeta { labels, ..named(name) };
        objects.push(value(&pull_secret::secret(metadata, pull_secret::registry(server, cluster), login)));
    }
    let scheduling = cluster.agent(Agent::Cluster).and_then(|own| own.scheduling_customization.as_ref());
    objects.extend(scheduling.and_then(|own| own.pod_disruption_budget.as_ref()).map(|own| value(&budget(own))));
    let pull = pull.as_ref().map(|(name, _)| name.as_str());
    objects.extend(workload(server, cluster, secrets.proxy.as_ref(), &credentials, pull));
    objects
}

/// The agent's rights, namespace and service account.
pub(crate) fn foundation(server: &Server) -> Vec<Value> {
    let account = ServiceAccount { metadata: named(SERVICE_ACCOUNT), ..Default::default() };
    rbac::objects().into_iter().chain([value(&namespace(server)), value(&account)]).collect()
}

/// The Deployment, which uses the Secrets named `credentials` and `pull`, and its Service.
pub(crate) fn workload(
    server: &Server,
    cluster: &Cluster,
    proxy: Option<&Login>,
    credentials: &str,
    pull: Option<&str>,
) -> [Value; 2] {
    [value(&deployment(pod(server, cluster, proxy, credentials, pull))), value(&service())]
}

fn credentials_name(server: &Server, token: &str) -> String {
    // The third part of both hashes is the credentials' namespace, which is empty for an import.
    let suffix = if server.version.has(Capability::NamedCredentials) {
        hex::encode(Sha256::digest(format!("{}.{token}.", server.url)))[..10].to_owned()
    } else {
        hex::encode(Md5::digest(format!("{}{token}", server.url)))[..7].to_owned()
    };
    format!("cattle-credentials-{suffix}")
}

fn namespace(server: &Server) -> Namespace {
    let options = server.namespace_options.clone().unwrap_or_default();
    let name = Some(AGENT_NAMESPACE.into());
    let metadata = ObjectMeta { name, labels: options.labels, annotations: options.annotations, ..Default::default() };
    Namespace { metadata, ..Default::default() }
}

fn budget(own: &DisruptionBudget) -> PodDisruptionBudget {
    let amount = |text: &str| {
        let amount = text.parse().map_or_else(|_| IntOrString::String(text.into()), IntOrString::Int);
        (!DisruptionBudget::is_unset(text)).then_some(amount)
    };
    PodDisruptionBudget {
        metadata: named("cattle-cluster-agent-pod-disruption-budget"),
        spec: Some(PodDisruptionBudgetSpec {
            min_available: amount(&own.min_available),
            max_unavailable: amount(&own.max_unavailable),
            selector: Some(selector()),
            ..Default::default()
        }),
        status: None,
    }
}

fn pod(server: &Server, cluster: &Cluster, proxy: Option<&Login>, credentials: &str, pull: Option<&str>) -> PodSpec {
    const VOLUME: &str = "cattle-credentials";
    let placement =
        effective::placement(Agent::Cluster, cluster.agent(Agent::Cluster), &server.version, &server.settings);
    let mount = VolumeMount {
        name: VOLUME.into(),
        mount_path: format!("/{VOLUME}"),
        read_only: Some(true),
        ..Default::default()
    };
    let container = Container {
        name: "cluster-register".into(),
        image: Some(image(server, cluster)),
        image_pull_policy: Some("IfNotPresent".into()),
        env: Some(environment(server, cluster, proxy, credentials, pull)),
        resources: placement.resources,
        volume_mounts: Some(vec![mount]),
        ..Default::default()
    };
    let secret =
        SecretVolumeSource { secret_name: Some(credentials.into()), default_mode: Some(0o500), ..Default::default() };
    PodSpec {
        affinity: Some(placement.affinity),
        tolerations: Some(placement.tolerations),
        service_account_name: Some(SERVICE_ACCOUNT.into()),
        containers: vec![container],
        image_pull_secrets: pull.map(|name| vec![LocalObjectReference { name: name.into() }]),
        volumes: Some(vec![Volume { name: VOLUME.into(), secret: Some(secret), ..Default::default() }]),
        ..Default::default()
    }
}

fn image(server: &Server, cluster: &Cluster) -> String {
    let image = match server.settings.agent_image.as_str() {
        "" => format!("rancher/rancher-agent:{}", server.version),
        image => image.to_owned(),
    };
    let registry = pull_secret::registry(server, cluster);
    if image.starts_with(registry) {
        return image;
    }
    let organisation = if image.contains('/') { "" } else { "rancher/" };
    format!("{}/{organisation}{image}", registry.trim_end_matches('/'))
}

fn deployment(pod: PodSpec) -> Deployment {
    let rolling_update =
        RollingUpdateDeployment { max_unavailable: Some(IntOrString::Int(0)), max_surge: Some(IntOrString::Int(1)) };
    let labels = ObjectMeta { labels: selector().match_labels, ..Default::default() };
    Deployment {
        metadata: ObjectMeta { annotations: pair("management.cattle.io/scale-available", "2"), ..named(AGENT_NAME) },
        spec: Some(DeploymentSpec {
            selector: selector(),
            strategy: Some(DeploymentStrategy {
                type_: Some("RollingUpdate".into()),
                rolling_update: Some(rolling_update),
            }),
            template: PodTemplateSpec { metadata: Some(labels), spec: Some(pod) },
            ..Default::default()
        }),
        status: None,
    }
}

fn service() -> Service {
    let ports = [("http", 80, 80), ("https-internal", 443, 444)].map(|(name, port, target)| ServicePort {
        name: Some(name.into()),
        port,
        target_port: Some(IntOrString::Int(target)),
        protocol: Some("TCP".into()),
        ..Default::default()
    });
    let spec = ServiceSpec { ports: Some(ports.into()), selector: selector().match_labels, ..Default::default() };
    Service { metadata: named(AGENT_NAME), spec: Some(spec), status: None }
}

fn selector() -> LabelSelector {
    LabelSelector { match_labels: pair("app", AGENT_NAME), match_expressions: None }
}

fn named(name: &str) -> ObjectMeta {
    ObjectMeta { name: Some(name.into()), namespace: Some(AGENT_NAMESPACE.into()), ..Default::default() }
}

pub(super) fn pair(key: &str, value: &str) -> Option<BTreeMap<String, String>> {
    Some([(key.into(), value.into())].into())
}
