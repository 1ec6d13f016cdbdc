//! One cluster with its secrets taken out, and what every export needs to know about it.

use drover_model::{
    file::{Cluster, EnvVar, Route, identity, proxy},
    secret::{self, variable},
    secrets_file::ClusterSecrets,
    server::Server,
    tree::Problems,
};
use k8s_openapi::api::core::v1::{EnvVarSource, SecretKeySelector};
use serde_json::Value;

use crate::render::{self, Existence, Output, Request};

/// The user's Secret with Rancher's `url` and the `token`. The agent deletes Secrets named `cattle-credentials-…`
/// that it does not use, so this name must not start that way.
pub const CREDENTIALS: &str = "drover-credentials";
/// The user's Secret with the value of each variable that holds a secret.
pub const VARIABLES: &str = "drover-variables";
/// The user's Secret that logs in to the registry.
pub const REGISTRY: &str = "drover-registry";

/// What Helm, Argo CD and Flux each need to see to leave an object alone when it is removed from their care.
///
/// Every format writes them all, because Rancher copies a cluster's labels and annotations to its twin. A tool that
/// finds its own tracking label there would prune the twin, and that too deletes the cluster.
const KEEP: [(&str, &str); 6] = [
    ("argocd.argoproj.io/compare-options", "IgnoreExtraneous"),
    ("argocd.argoproj.io/sync-options", "Prune=false,Delete=false"),
    ("helm.sh/resource-policy", "keep"),
    ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
    // Otherwise Flux removes every field that was once set with kubectl.
    ("kustomize.toolkit.fluxcd.io/ssa", "Merge"),
    NO_SUBSTITUTION,
];

/// Stops Flux from treating a user's `${…}` as one of its variables.
pub const NO_SUBSTITUTION: (&str, &str) = ("kustomize.toolkit.fluxcd.io/substitute", "disabled");

/// The cluster that is exported. Nothing in here is secret, so nothing made from it can be.
pub struct Subject<'a> {
    pub server: &'a Server,
    pub cluster: Cluster,
    /// The variables that hold a secret. In `cluster`, each reads its value from [`VARIABLES`].
    pub secret_variables: Vec<String>,
    /// The names of the cluster's pull secrets on Rancher's side.
    pub pull_secrets: Vec<String>,
    pub existence: Existence,
}

impl<'a> Subject<'a> {
    /// Learns from the secrets, if there are any, only the cluster's id and which logins exist.
    pub fn new(request: &Request<'a>) -> Self {
        let (server, secrets) = (request.inventory.server(), request.secrets);
        let mut cluster = request.cluster.clone();
        cluster.id = render::known_id(request.cluster, secrets).map(Into::into);
        let pull_secrets = render::pull_secret::source_names(server, &cluster, secrets);
        if let Some(registry) = cluster.registry.as_mut().filter(|_| !pull_secrets.is_empty()) {
            registry.pull_secrets = Some(pull_secrets.clone());
        }
        let secret_variables = secret_variables(request);
        for variable in cluster.agent_env_vars.iter_mut().flatten() {
            if secret_variables.contains(&variable.name) {
                *variable = from_secret(&variable.name);
            }
        }
        Self { server, cluster, secret_variables, pull_secrets, existence: Existence::of(secrets) }
    }

    /// Whether the export installs the agent. On every other route, Rancher does.
    pub fn needs_bootstrap(&self) -> bool {
        self.cluster.route() == Route::Import && self.cluster.id.as_deref() != Some("local")
    }

    /// The objects for Rancher's own cluster, marked so that no tool prunes them, and what goes with them.
    pub fn rancher_side(&self) -> (Vec<Value>, Output) {
        let (mut objects, mut output) =
            render::rancher_side(self.server, &self.cluster, &ClusterSecrets::default(), self.existence);
        for object in &mut objects {
            for (key, text) in KEEP {
                object["metadata"]["annotations"][key] = text.into();
            }
        }
        for patch in &mut output.files {
            *patch = super::file(self.path(&patch.name), "", &patch.content);
        }
        output.notes.extend(self.notes());
        (objects, output)
    }

    /// What the user should know, whatever the format.
    pub fn notes(&self) -> impl Iterator<Item = &'static str> {
        let is_plain = |entry: &EnvVar| variable::names_proxy(&entry.name) && !proxy::value_of(entry).is_empty();
        let proxy = self.cluster.env_vars().iter().any(is_plain).then_some(
            "This export takes the proxy to need no login. If it needs one, give that login, or add \
             `proxyLogin: true` to the cluster; the export then asks for it without holding it.",
        );
        let unset = !self.cluster.unset.is_empty();
        proxy.into_iter().chain(unset.then_some("No export carries out `unset`. Use `drover apply` for that."))
    }

    /// The name of a file in the cluster's folder.
    pub fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.cluster.name)
    }

    /// The name of a release or an application. Helm allows 53 characters, so a long cluster name gives way to the id.
    pub fn release(&self, side: &str) -> String {
        let name = &self.cluster.name;
        let short =
            if name.len() > 38 { identity::id_of(&self.cluster, self.server.url.as_str()) } else { name.clone() };
        format!("drover-{short}-{side}")
    }
}

/// Finds what would stop any export. A variable's secret can be read from elsewhere, and one in other text cannot.
pub fn check(request: &Request) -> Result<(), Problems> {
    let Cluster { description, annotations, .. } = request.cluster;
    if description.iter().chain(annotations.values()).any(|text| secret::strip(text) != *text) {
        return request
            .refuse("its description or an annotation holds a password or a token, which must stay out of Git");
    }
    Ok(())
}

/// The names of the variables that hold a secret, whether it is in the cluster file, in the secrets, or yet to be given.
pub fn secret_variables(request: &Request) -> Vec<String> {
    let variables = request.secrets.fill(request.cluster.env_vars());
    let lacks_login = request.cluster.proxy_login && proxy::lacks_login(&variables);
    let is_secret = |(written, filled): &(&EnvVar, &EnvVar)| match proxy::value_of(written) {
        "" => false,
        variable::PLACEHOLDER => true,
        _ => {
            variable::is_secret(&filled.name, proxy::value_of(filled))
                || lacks_login && variable::names_proxy(&filled.name)
        }
    };
    request
        .cluster
        .env_vars()
        .iter()
        .zip(&variables)
        .filter(is_secret)
        .map(|(written, _)| written.name.clone())
        .collect()
}

fn from_secret(name: &str) -> EnvVar {
    let reference = SecretKeySelector { name: VARIABLES.into(), key: name.into(), optional: None };
    let source = EnvVarSource { secret_key_ref: Some(reference), ..Default::default() };
    EnvVar { name: name.into(), value: None, value_from: Some(source) }
}
