//! The Secrets with which a cluster logs in to its registry.
//!
//! Rancher accepts any name. While a Secret is missing it deploys nothing to the cluster, and it drops one that has no
//! entry for the registry's exact address. It reports neither.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{
    Change, Observed,
    field::{Field, PULL_SECRETS, REGISTRY_URL},
    json::Json,
};
use crate::{
    Server,
    model::{Cluster, Registry},
    render::pull_secret,
    wording::quoted,
};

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
        let encoded = secret["data"][".dockerconfigjson"].as_str().unwrap_or_default();
        let config = BASE64_STANDARD.decode(encoded).unwrap_or_default();
        serde_json::from_slice(&config).is_ok_and(|config: Value| !config["auths"][&self.registry].is_null())
    }
}

impl Change {
    /// The pull secrets that the cluster has after this change, if the change sets its registry.
    pub fn relies_on(&self, server: &Server) -> Vec<PullSecret> {
        if !self.touches("registry") {
            return Vec::new();
        }
        let namespace = match (self.base(), self.creation()) {
            (Some(base), _) => base.workspace(),
            (None, Some(creation)) => creation.cluster.workspace(&server.settings),
            (None, None) => return Vec::new(),
        };
        let after = |name: &str| {
            let edit = self.edits.iter().find(|edit| edit.field.as_str() == name);
            edit.map(|edit| &edit.after).or_else(|| Some(self.base()?.value(&Field(name.into()))))
        };
        let Some(registry) = after(REGISTRY_URL).and_then(Value::as_str) else { return Vec::new() };
        let names = after(PULL_SECRETS).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        names
            .map(|name| PullSecret { namespace: namespace.into(), name: name.into(), registry: registry.into() })
            .collect()
    }
}

/// Names the Secret for the login of an existing cluster, unless the user has named one.
///
/// Most users may create a Secret but not change one, so a new address gets a new Secret.
pub(super) fn name_for_edit(cluster: &mut Cluster, base: &Observed) {
    let usual = pull_secret::usual_name(cluster);
    let Some(registry) = cluster.registry.as_mut().filter(|registry| registry.pull_secrets.is_none()) else { return };
    let Some(Registry { url, pull_secrets: Some(names) }) = base.cluster().registry else { return };
    let for_address = format!("{usual}-{}", &hex::encode(Sha256::digest(&registry.url))[..6]);
    if url != registry.url || names == [for_address.as_str()] {
        registry.pull_secrets = Some(vec![for_address]);
    }
}

/// The names of the cluster's own pull secrets.
pub(super) fn names(cluster: &Observed) -> Vec<&str> {
    let has_registry = !cluster.value(&Field(REGISTRY_URL.into())).is_null();
    let names = cluster.value(&Field(PULL_SECRETS.into())).as_array().filter(|_| has_registry);
    names.into_iter().flatten().filter_map(Value::as_str).collect()
}

/// Whether the agent's Deployment has all of them.
pub(super) fn are_deployed(cluster: &Observed, deployment: &Value) -> bool {
    let deployed = deployment.items("spec.template.spec.imagePullSecrets");
    let is_deployed = |name: &str| deployed.iter().any(|secret| secret.text("name") == pull_secret::copy_name(name));
    names(cluster).into_iter().all(is_deployed)
}
