//! The cluster agent's variables, in Rancher's order.

use drover_model::{
    file::{Cluster, EnvVar, TlsMode, proxy},
    secrets_file::ClusterSecrets,
    server::Server,
    version::Capability,
};
use serde_json::json;

use super::{features, pull_secret};

pub(super) fn environment(
    server: &Server,
    cluster: &Cluster,
    secrets: &ClusterSecrets,
    credentials: &str,
    pull_secret: Option<&str>,
) -> Vec<EnvVar> {
    const STRICT_VERIFY: &str = "STRICT_VERIFY";
    let has = |capability| server.version.has(capability);
    let settings = &server.settings;
    let registry =
        if has(Capability::PullSecrets) { "CATTLE_SYSTEM_DEFAULT_REGISTRY" } else { "CATTLE_CLUSTER_REGISTRY" };
    let namespace_options = server.namespace_options.as_ref().map(|options| {
        pull_secret::go_json(&json!({"enabled": true, "annotations": options.annotations, "labels": options.labels}))
    });
    let [system_pull_secrets, agent_pull_secrets] = pull_secret::VARIABLES;
    let version = server.version.to_string();
    let ingress_domain = Some(settings.ingress_ip_domain.as_str()).filter(|domain| !domain.is_empty());
    let rancher = [
        ("CATTLE_IS_RKE", (!has(Capability::WithoutRke1)).then_some("false")),
        ("CATTLE_SERVER", Some(server.url.as_str())),
        ("CATTLE_CA_CHECKSUM", Some(&server.ca_checksum)),
        ("CATTLE_CLUSTER", Some("true")),
        ("CATTLE_K8S_MANAGED", Some("true")),
        (registry, Some(pull_secret::registry(server, cluster))),
        ("CATTLE_CREDENTIAL_NAME", has(Capability::NamedCredentials).then_some(credentials)),
        ("CATTLE_SUC_APP_NAME_OVERRIDE", has(Capability::WithoutRke1).then_some("")),
        ("RANCHER_NAMESPACE_OPTIONS", namespace_options.as_deref()),
        (system_pull_secrets, pull_secret),
        (agent_pull_secrets, pull_secret),
        ("CATTLE_SERVER_VERSION", Some(&version)),
        ("CATTLE_INSTALL_UUID", Some(&settings.install_uuid)),
        ("CATTLE_INGRESS_IP_DOMAIN", ingress_domain.or(Some("sslip.io"))),
    ];
    let mut variables = Vec::from_iter(features::variable(server, cluster));
    variables.extend(rancher.iter().filter_map(|(name, value)| Some(proxy::variable(name, (*value)?))));
    variables.extend(secrets.fill(cluster.env_vars()));
    if !variables.iter().any(|variable| variable.name == STRICT_VERIFY) {
        let is_strict = settings.agent_tls_mode.unwrap_or_default() == TlsMode::Strict;
        variables.push(proxy::variable(STRICT_VERIFY, is_strict.to_string()));
    }
    variables
}
