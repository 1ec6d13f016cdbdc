//! The secrets that go with a cluster file, kept apart from it.

mod parse;
mod registration;

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

pub use parse::{ALL_CLUSTERS, Environment};
pub use registration::Registration;

use crate::{
    file::{Cluster, EnvVar, proxy},
    secret::{self, Login, Secret, variable},
    text::wording::quoted,
    tree::Problems,
};

/// A secrets file: each cluster's own secrets, and those that all share.
#[derive(Clone, Debug, Default)]
pub struct Secrets {
    clusters: HashMap<String, ClusterSecrets>,
    shared: Arc<Shared>,
    warnings: Problems,
}

/// One cluster's secrets.
#[derive(Clone, Debug, Default)]
pub struct ClusterSecrets {
    /// The registration token, with what came with it.
    pub registration: Option<Registration>,
    /// The login of the private registry.
    pub registry: Option<Login>,
    /// The login of the HTTP proxy.
    pub proxy: Option<Login>,
    /// The values of variables, by name.
    pub variables: BTreeMap<String, Secret>,
    shared: Arc<Shared>,
}

/// The secrets of all clusters. A login is filed under its address, so that it never goes to another.
#[derive(Debug, Default)]
struct Shared {
    /// By host and port.
    proxies: HashMap<String, Login>,
    registries: HashMap<String, Login>,
    variables: BTreeMap<String, Secret>,
}

/// A secret that a cluster needs and that was not given.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Missing {
    /// The login of the proxy at this address.
    #[error("the proxy needs a login; give it with the secrets, under `proxy`")]
    ProxyLogin(String),
    /// The value of the variable of this name.
    #[error("the value of {} is a secret; give it with the secrets, under `variables`", quoted(.0))]
    Variable(String),
}

impl Secrets {
    /// The secrets of one cluster alone.
    pub fn only(cluster: &str, secrets: ClusterSecrets) -> Self {
        Self { clusters: HashMap::from([(cluster.into(), secrets)]), ..Self::default() }
    }

    /// What is valid but probably not meant, each with its line.
    pub fn warnings(&self) -> &Problems {
        &self.warnings
    }

    /// One cluster's secrets, which may be none. Its own win over the shared ones.
    pub fn of(&self, cluster: &Cluster) -> ClusterSecrets {
        let mut secrets = self.named(&cluster.name);
        if let Some(registry) = cluster.registry.as_ref().filter(|_| secrets.registry.is_none()) {
            secrets.registry = self.shared.registries.get(&registry.url).cloned();
        }
        secrets
    }

    /// The secrets of the cluster of this name, without a shared registry login.
    pub fn named(&self, name: &str) -> ClusterSecrets {
        ClusterSecrets { shared: self.shared.clone(), ..self.clusters.get(name).cloned().unwrap_or_default() }
    }
}

impl ClusterSecrets {
    /// Secrets that hold only a registration token.
    pub fn with_registration(registration: Registration) -> Self {
        Self { registration: Some(registration), ..Self::default() }
    }

    /// The registration token.
    pub fn token(&self) -> Option<&str> {
        self.registration.as_ref().map(|registration| registration.token.expose().as_str())
    }

    /// The value of a secret variable, if it was given.
    pub fn variable(&self, name: &str) -> Option<&Secret> {
        self.variables.get(name).or_else(|| self.shared.variables.get(name))
    }

    /// A proxy's address, which has no login, with the one that was given for it.
    pub fn with_proxy_login(&self, address: &str) -> Option<Secret> {
        let shared = || self.shared.proxies.get(&proxy::host_and_port(address)?);
        Some(proxy::with_login(address, self.proxy.as_ref().or_else(shared)?).into())
    }

    /// The variables with the secrets that were given for them. The result must go nowhere but to an agent or Rancher.
    pub fn fill(&self, variables: &[EnvVar]) -> Vec<EnvVar> {
        let mut variables = variables.to_vec();
        for EnvVar { name, value, .. } in &mut variables {
            let secret = match value.as_deref() {
                None | Some("") => None,
                Some(variable::PLACEHOLDER) => self.variable(name).cloned(),
                Some(address) if variable::names_proxy(name) && secret::login_in_proxy(address).is_none() => {
                    self.with_proxy_login(address)
                }
                Some(_) => None,
            };
            if let Some(secret) = secret {
                *value = Some(secret.expose().clone());
            }
        }
        variables
    }
}

impl Missing {
    /// The first secret that `variables` still lack once they are filled. `needs_login` is the cluster's `proxyLogin`.
    pub fn among(variables: &[EnvVar], needs_login: bool) -> Option<Self> {
        if let Some(unfilled) = variables.iter().find(|entry| proxy::value_of(entry) == variable::PLACEHOLDER) {
            return Some(Self::Variable(unfilled.name.clone()));
        }
        let address = variables.iter().find(|entry| variable::names_proxy(&entry.name)).map(proxy::value_of)?;
        (needs_login && proxy::lacks_login(variables)).then(|| Self::ProxyLogin(address.into()))
    }
}
