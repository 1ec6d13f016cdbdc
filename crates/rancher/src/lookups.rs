//! The objects beside a cluster that a change, or its deletion, depends on.

use drover_model::{rancher::Lookup, secret::Secret, text::json::Json};
use serde_json::Value;

use crate::{Rancher, Result, client::escaped, read::Resource};

impl Rancher {
    /// A Secret in Rancher's own cluster. Standard users may only create them.
    ///
    /// # Errors
    /// Rancher cannot be reached.
    pub async fn secret(&self, namespace: &str, name: &str) -> Result<Lookup<Secret<Value>>> {
        let found =
            self.client().look_up("read a pull secret", format!("{}/{}", secrets(namespace), escaped(name))).await?;
        found.try_map(|secret| Ok(Secret::new(secret.clone())))
    }

    /// Whether a Fleet workspace exists.
    ///
    /// # Errors
    /// Rancher cannot be reached.
    pub async fn workspace(&self, name: &str) -> Result<Lookup<()>> {
        let path = format!("/apis/management.cattle.io/v3/fleetworkspaces/{}", escaped(name));
        self.client().look_up("read a Fleet workspace", path).await?.try_map(|_| Ok(()))
    }

    /// Whether there is a Cluster API cluster of this name, if the user may know.
    ///
    /// # Errors
    /// Rancher cannot be reached.
    pub async fn has_capi_cluster(&self, namespace: &str, name: &str) -> Result<Option<bool>> {
        const GROUP: &str = "/apis/cluster.x-k8s.io";
        const ACTION: &str = "look for a Cluster API cluster of the same name";
        // Only Kubernetes' own API tells what is absent from what is hidden.
        if !self.context().reaches_local {
            return Ok(None);
        }
        let look = async {
            let group = self.client().get(ACTION, GROUP.into()).await?;
            let version = escaped(group.text("preferredVersion.version"));
            let path = format!("{GROUP}/{version}/namespaces/{}/clusters/{}", escaped(namespace), escaped(name));
            self.client().get(ACTION, path).await
        };
        match look.await {
            Ok(_) => Ok(Some(true)),
            Err(error) if error.is_unseen() => Ok((error.status() == 404).then_some(false)),
            Err(error) => Err(error),
        }
    }

    /// The bundles that Fleet has deployed to its cluster of this name, other than its agent; `None` if they are hidden.
    ///
    /// # Errors
    /// Rancher cannot be reached.
    pub async fn bundles(&self, workspace: &str, name: &str) -> Result<Option<Vec<String>>> {
        let path = format!("/v1/{}s/{}/{}", Resource::Fleet.steve_type(), escaped(workspace), escaped(name));
        let fleet = self.client().look_up("read the Fleet cluster", path).await?;
        let namespace = fleet.found().map_or("", |fleet| fleet.text("status.namespace"));
        if namespace.is_empty() {
            return Ok(None);
        }
        let path = format!("/v1/fleet.cattle.io.bundledeployments/{}?", escaped(namespace));
        let deployments = match self.client().list("list what Fleet has deployed", &path).await {
            Err(error) if error.is_unseen() => return Ok(None),
            other => other?,
        };
        let names = deployments.iter().map(|deployment| deployment.text("metadata.name"));
        Ok(Some(names.filter(|bundle| *bundle != format!("fleet-agent-{name}")).map(Into::into).collect()))
    }
}

/// The collection of a namespace's Secrets.
pub(crate) fn secrets(namespace: &str) -> String {
    format!("/api/v1/namespaces/{}/secrets", escaped(namespace))
}
