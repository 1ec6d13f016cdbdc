//! Deletes a cluster from Rancher, and only one that survives it.

use drover_core::{
    check::detach::{self, Effect},
    plan::{Observed, json::Json},
};

use crate::{
    Error, Rancher, Result,
    client::{escaped, request},
    read::TYPES,
    snapshot::Reach,
};

/// What deleting a cluster would do.
#[derive(Clone, Debug, PartialEq)]
pub struct Departure {
    /// The cluster, as it is now.
    pub cluster: Observed,
    /// Whether it survives.
    pub effect: Effect,
    /// Why.
    pub reason: &'static str,
    /// The bundles that Fleet has deployed there, other than its own agent; `None` if the user may not see them.
    pub bundles: Option<Vec<String>>,
    /// The warning that Rancher's clean-up Job will find no node.
    pub job_warning: Option<&'static str>,
}

impl Rancher {
    /// Finds out what deleting a cluster would do.
    ///
    /// # Errors
    /// Rancher cannot be reached, or the cluster is gone.
    pub async fn departure(&self, id: &str) -> Result<Departure> {
        let cluster = self.try_tunnel(&self.cluster(id).await?).await;
        let (effect, reason) = detach::effect(&cluster, self.has_namesake(&cluster).await?);
        let job_warning = detach::job_warning(&self.look_at(&cluster, Reach::Nodes).await);
        Ok(Departure { bundles: self.bundles(&cluster).await?, job_warning, cluster, effect, reason })
    }

    /// Deletes a cluster, after looking once more that this only disconnects it, and waits until it is gone.
    ///
    /// # Errors
    /// It would or might be destroyed, or Rancher refuses or does not finish.
    pub async fn detach(&self, id: &str) -> Result<()> {
        let cluster = self.settings_of(id).await?;
        let (effect, reason) = detach::effect(&cluster, self.has_namesake(&cluster).await?);
        if effect != Effect::Disconnects {
            return Err(Error::Unusable(format!("will not detach it. {reason}")));
        }
        let call = request("DELETE", format!("/v3/clusters/{}", escaped(id)), None);
        self.client().text("delete the cluster", call).await?;
        let gone = self.poll("finish removing the cluster; `drover list` shows when it has", async || {
            match self.settings_of(id).await {
                Err(error) if error.is_unseen() => Ok(Some(())),
                found => found.map(|_| None),
            }
        });
        gone.await
    }

    /// Only Kubernetes' own API tells what is absent from what is hidden.
    async fn has_namesake(&self, cluster: &Observed) -> Result<Option<bool>> {
        const GROUP: &str = "/apis/cluster.x-k8s.io";
        const ACTION: &str = "look for a Cluster API cluster of the same name";
        let Some((namespace, name)) = detach::twin_of(cluster).filter(|_| self.context().reaches_local) else {
            return Ok(None);
        };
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

    async fn bundles(&self, cluster: &Observed) -> Result<Option<Vec<String>>> {
        let Some((workspace, name)) = detach::twin_of(cluster) else { return Ok(None) };
        let path = format!("/v1/{}s/{}/{}", TYPES[2], escaped(workspace), escaped(name));
        let fleet = self.client().find("read the Fleet cluster", path).await?;
        let namespace = fleet.text("status.namespace");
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
