//! The Secrets with which a cluster logs in to its registry.
//!
//! Rancher accepts any name. While a Secret is missing it deploys nothing to the cluster, and it drops one that has no
//! entry for the registry's exact address. It reports neither.

use base64::{Engine, prelude::BASE64_STANDARD};
use drover_model::{
    file::{Cluster, Registry},
    rancher::Observed,
    secret::Secret,
    server::Server,
    setting::Setting,
    text::{
        json::{self, Json},
        wording::quoted,
    },
};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::Change;
use crate::render::pull_secret;

const DOCKER_CONFIG: &str = ".dockerconfigjson";
/// The types of Secret that hold one login, for whichever registry the cluster has.
const PLAIN_LOGINS: [&str; 2] = ["kubernetes.io/basic-auth", "rke.cattle.io/auth-config"];

/// A Secret in Rancher's own cluster that a change relies on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PullSecret {
    /// Its namespace, which is the cluster's Fleet workspace.
    pub namespace: String,
    /// Its name.
    pub name: String,
    /// The registry that it must log in to.
    pub registry: String,
}

impl PullSecret {
    /// Checks the Secret as Rancher has it, which is `None` if there is none.
    ///
    /// # Errors
    /// Why Rancher could not use it.
    pub fn check(&self, secret: Option<&Value>) -> Result<(), String> {
        let title = format!("the pull secret {}/{}", self.namespace, self.name);
        let Some(secret) = secret else {
            return Err(format!("{title} does not exist, and Rancher deploys no agent without it; create it first"));
        };
        match secret.text("type") {
            pull_secret::TYPE if self.is_in(secret) => Ok(()),
            pull_secret::TYPE => Err(format!(
                "{title} has no entry for exactly {}, so Rancher would not use it; add one, or name another Secret",
                quoted(&self.registry)
            )),
            other if PLAIN_LOGINS.contains(&other) => Ok(()),
            other => Err(format!("{title} has the type {}, and Rancher needs {}", quoted(other), pull_secret::TYPE)),
        }
    }

    fn is_in(&self, secret: &Value) -> bool {
        !docker_config(secret)["auths"][&self.registry].is_null()
    }
}

/// A registry login that came with the secrets, as the Secret that is to hold it.
pub struct RegistryLogin<'a>(&'a Secret<Value>);

impl RegistryLogin<'_> {
    /// The Secret's namespace.
    pub fn namespace(&self) -> &str {
        self.0.expose().text("metadata.namespace")
    }

    /// The Secret's name.
    pub fn name(&self) -> &str {
        self.0.expose().text("metadata.name")
    }

    /// The Secret to create.
    pub fn new_secret(&self) -> &Secret<Value> {
        self.0
    }

    /// `stored` with this login in place of the one that it has for the registry; `None` if it has this login already.
    /// Its entries for other registries stay.
    pub fn rotated(&self, stored: &Value) -> Option<Secret<Value>> {
        let wanted = docker_config(self.0.expose());
        let (registry, login) = wanted["auths"].as_object()?.iter().next()?;
        let mut rotated = stored.clone();
        if PLAIN_LOGINS.contains(&stored.text("type")) {
            for key in ["username", "password"] {
                rotated["data"][key] = BASE64_STANDARD.encode(login.text(key)).into();
            }
        } else {
            let mut config = docker_config(stored);
            let old = &config["auths"][registry];
            let has_parts = old["username"] == login["username"] && old["password"] == login["password"];
            if has_parts || old["auth"] == login["auth"] {
                return None;
            }
            json::put(&mut config, &["auths", registry], login.clone());
            rotated["data"][DOCKER_CONFIG] = BASE64_STANDARD.encode(config.to_string()).into();
        }
        (rotated != *stored).then(|| Secret::new(rotated))
    }
}

impl Change {
    /// The registry login that came with the secrets. Its Secret is created first, unless it exists.
    pub fn registry_login(&self) -> Option<RegistryLogin<'_>> {
        self.pull_secret.as_ref().map(RegistryLogin)
    }

    /// Whether its Secret is needed for this change: the cluster is new, or gets that Secret, or a new login.
    pub fn needs_registry_login(&self) -> bool {
        self.creation().is_some() || self.touches(&Setting::PullSecrets) || self.rotates_login
    }

    /// Makes the change write that login over the one that Rancher has, and deploy the agent with it.
    pub fn rotate_login(&mut self) {
        self.rotates_login = true;
    }

    /// Whether it replaces a registry login.
    pub fn rotates_login(&self) -> bool {
        self.rotates_login
    }

    /// The pull secrets that the cluster has after this change, if the change sets its registry.
    pub fn relies_on(&self, server: &Server) -> Vec<PullSecret> {
        if !self.touches_registry() {
            return Vec::new();
        }
        let namespace = match (self.base(), self.creation()) {
            (Some(base), _) => base.workspace(),
            (None, Some(creation)) => creation.cluster.workspace(&server.settings),
            (None, None) => return Vec::new(),
        };
        let after = |setting: Setting| {
            let edit = self.edits.iter().find(|edit| edit.setting == setting);
            edit.map(|edit| &edit.after).or_else(|| Some(self.base()?.expose(&setting)))
        };
        let Some(registry) = after(Setting::RegistryUrl).and_then(Value::as_str) else { return Vec::new() };
        let names =
            after(Setting::PullSecrets).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        names
            .map(|name| PullSecret { namespace: namespace.into(), name: name.into(), registry: registry.into() })
            .collect()
    }
}

/// Names the Secret for the login of an existing cluster, unless the user has named one.
///
/// Most users may create a Secret but not change one, so a new address gets a new Secret.
pub(crate) fn name_for_edit(cluster: &mut Cluster, base: &Observed) {
    let usual = pull_secret::usual_name(cluster);
    let Some(registry) = cluster.registry.as_mut().filter(|registry| registry.pull_secrets.is_none()) else { return };
    let Some(Registry { url, pull_secrets: Some(names) }) = base.cluster().registry else { return };
    let for_address = format!("{usual}-{}", &hex::encode(Sha256::digest(&registry.url))[..6]);
    if url != registry.url || names == [for_address.as_str()] {
        registry.pull_secrets = Some(vec![for_address]);
    }
}

fn docker_config(secret: &Value) -> Value {
    let encoded = secret["data"][DOCKER_CONFIG].as_str().unwrap_or_default();
    serde_json::from_slice(&BASE64_STANDARD.decode(encoded).unwrap_or_default()).unwrap_or_default()
}
