//! Every write to Rancher. Each call sends one request, and none decides whether it should be sent.

use drover_core::plan::{Creation, Write};
use drover_model::{
    file::bookkeeping::CREATOR,
    rancher::{Object, Observed},
    secret::Secret,
    text::json::Json,
};
use serde_json::Value;

use crate::{
    Error, Rancher, Result,
    client::{escaped, request},
    lookups::secrets,
    read::MANAGEMENT_CLUSTERS,
};

const CHANGE: &str = "change the cluster";
const CREATE: &str = "create the cluster";
const SAVE_LOGIN: &str = "save the registry's login";

/// Writes to one Rancher. Every call fails if Rancher cannot be reached or refuses.
#[derive(Clone, Copy)]
pub struct Writer<'a>(pub &'a Rancher);

/// What makes a patch fail if someone else has written first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    /// The settings still have their old values, however often the status was rewritten.
    Values,
    /// The object has not been written at all. Only this failure can be told from others, as a conflict.
    Version,
}

impl Writer<'_> {
    /// Patches one of a cluster's objects, and gives the cluster with that object as Kubernetes has stored it.
    pub async fn patch(self, cluster: &Observed, write: &Write, guard: Guard) -> Result<Observed> {
        let path = match (write.object, cluster.provisioning()) {
            (Object::Provisioning, Some(provisioning)) => {
                let metadata = &provisioning.metadata;
                format!("{}/{}", provisioning_clusters(&metadata.namespace), escaped(&metadata.name))
            }
            (Object::Provisioning, None) => {
                return Err(Error::Unusable("you may not see the cluster's provisioning object".into()));
            }
            (Object::Management, _) => format!("{MANAGEMENT_CLUSTERS}/{}", escaped(cluster.id())),
        };
        let patch = match guard {
            Guard::Values => write.patch_if_unchanged(),
            Guard::Version => write.patch_if_unwritten(),
        };
        let stored =
            self.0.client().json(CHANGE, request("PATCH", format!("{path}?fieldManager=drover"), Some(&patch))).await?;
        Ok(cluster.with(write.object, stored)?)
    }

    /// Changes a management cluster through Norman, which has no guard.
    pub async fn put(self, id: &str, write: &Write) -> Result<()> {
        self.send(CHANGE, "PUT", format!("/v3/clusters/{}", escaped(id)), Some(&write.norman())).await
    }

    /// Creates a management cluster through Norman, and gives the id that Rancher chose.
    pub async fn create_through_norman(self, creation: &Creation) -> Result<String> {
        let post = request("POST", "/v3/clusters".into(), Some(&creation.norman(&self.0.server().settings)));
        Ok(self.0.client().json(CREATE, post).await?.text("id").into())
    }

    /// Creates a management cluster with the id that its object has.
    pub async fn create_with_id(self, creation: &Creation) -> Result<()> {
        // Norman makes its caller the owner of a new cluster. Through Kubernetes, the object must say who that is.
        let mut object = creation.object.expose().clone();
        if let Some(user) = self.0.user().await? {
            object["metadata"]["annotations"][CREATOR] = user.id.as_str().into();
        }
        self.send(CREATE, "POST", MANAGEMENT_CLUSTERS.into(), Some(&object)).await
    }

    /// Creates a provisioning cluster.
    pub async fn create_provisioning(self, creation: &Creation) -> Result<()> {
        let object = creation.object.expose();
        self.send(CREATE, "POST", provisioning_clusters(object.text("metadata.namespace")), Some(object)).await
    }

    /// Deletes a cluster from Rancher.
    pub async fn delete_cluster(self, id: &str) -> Result<()> {
        self.send("delete the cluster", "DELETE", format!("/v3/clusters/{}", escaped(id)), None).await
    }

    /// Creates a Secret in Rancher's own cluster.
    pub async fn create_secret(self, secret: &Secret<Value>) -> Result<()> {
        let secret = secret.expose();
        self.send(SAVE_LOGIN, "POST", secrets(secret.text("metadata.namespace")), Some(secret)).await
    }

    /// Replaces such a Secret, unless it has been written since it was read.
    pub async fn replace_secret(self, secret: &Secret<Value>) -> Result<()> {
        let secret = secret.expose();
        let path = format!("{}/{}", secrets(secret.text("metadata.namespace")), escaped(secret.text("metadata.name")));
        self.send(SAVE_LOGIN, "PUT", path, Some(secret)).await
    }

    async fn send(self, action: &'static str, method: &'static str, path: String, body: Option<&Value>) -> Result<()> {
        self.0.client().text(action, request(method, path, body)).await.map(drop)
    }
}

fn provisioning_clusters(namespace: &str) -> String {
    format!("/apis/provisioning.cattle.io/v1/namespaces/{}/clusters", escaped(namespace))
}
