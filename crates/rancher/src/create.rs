//! Creates a cluster, so that no retry makes a second one.

use drover_core::{
    model::Route,
    plan::{Change, Creation, Observed, json::Json},
};
use serde_json::Value;

use crate::{
    Error, Rancher, Result,
    apply::{OWNER_DELAY, kept, provisioning_clusters},
    client::{ATTEMPTS, request},
    read::{MANAGEMENT_CLUSTERS, TYPES},
};

const CREATE: &str = "create the cluster";

impl Rancher {
    /// Creates the cluster, or finds the one that an earlier try made, and waits until the user can read it.
    pub(crate) async fn create(&self, change: &Change, creation: &Creation) -> Result<Observed> {
        let Creation { cluster, object } = creation;
        let id = match (cluster.route(), &cluster.id) {
            (Route::Custom, _) => {
                self.ensure(CREATE, provisioning_clusters(object), object).await?;
                None
            }
            (_, Some(id)) => {
                self.ensure(CREATE, MANAGEMENT_CLUSTERS.into(), &self.owned(object).await?).await?;
                Some(id.clone())
            }
            (_, None) => Some(self.create_through_norman(creation).await?),
        };
        let created =
            self.poll("show you the new cluster; if it stays hidden, someone else has one of this name", async || {
                let twin = || self.part(TYPES[1], cluster.workspace(&self.server().settings), &cluster.name);
                let id = if let Some(id) = &id { id.clone() } else { twin().await?.text("status.clusterName").into() };
                if id.is_empty() { Ok(None) } else { self.settings_of(&id).await.map(Some) }
            });
        let created = created.await?;
        if created.is_removing() {
            return Err(Error::Unusable(format!(
                "Rancher is still removing {}; try again once it is gone",
                created.id()
            )));
        } else if !created.is_described_by(cluster) || !created.name().eq_ignore_ascii_case(&cluster.name) {
            return Err(Error::Unfinished(format!("another cluster, {}, already has this name or id", created.id())));
        }
        kept(change, &created).map(|()| created)
    }

    /// Norman chooses the id, so after a doubtful answer only the name can tell whether the cluster was made.
    async fn create_through_norman(&self, creation: &Creation) -> Result<String> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            let post = request("POST", "/v3/clusters".into(), Some(&creation.norman(&self.server().settings)));
            let error = match self.client().json(CREATE, post).await {
                Ok(created) => return Ok(created.text("id").into()),
                Err(error) => error,
            };
            let is_taken = error.has_code("NotUnique") || error.to_string().contains("cluster already exists");
            if error.is_passing() {
                self.client().sleep(OWNER_DELAY).await;
            } else if !is_taken && error.status() != 409 {
                return Err(error);
            }
            match self.named(&creation.cluster.name).await?.into_iter().next() {
                Some(found) => return Ok(found.id),
                None if attempt == ATTEMPTS => return Err(error),
                None => self.client().back_off(attempt).await,
            }
        }
    }

    /// Norman makes its caller the owner of a new cluster. Through Kubernetes, the object must say who that is.
    async fn owned(&self, object: &Value) -> Result<Value> {
        let users = self.client().find("find out who you are", "/v3/users?me=true".into()).await?;
        let mut object = object.clone();
        if let Some(me) = users.items("data").iter().find(|user| user["me"] == true) {
            object["metadata"]["annotations"]["field.cattle.io/creatorId"] = me["id"].clone();
        }
        Ok(object)
    }
}
