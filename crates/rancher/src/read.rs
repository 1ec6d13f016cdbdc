//! Reads clusters through Steve, which serves every user, whatever their access to `local`.

use std::{collections::HashMap, time::Duration};

use drover_model::{
    file::identity,
    rancher::{Lookup, Observed},
    text::json::Json,
    version::Capability,
};
use futures::future::LocalBoxFuture;
use serde_json::Value;

use crate::{
    Rancher, Result,
    client::escaped,
    paging::{List, parsed},
};

/// The management clusters in Kubernetes' own API, which only users with access to `local` may call.
pub(crate) const MANAGEMENT_CLUSTERS: &str = "/apis/management.cattle.io/v3/clusters";
pub(crate) const LISTING: &str = "list the clusters";
/// The label that ties a Fleet cluster to its id.
const FLEET_OWNER: &str = "management.cattle.io/cluster-name";
/// The parts of those objects that Drover uses. The whole `spec` is needed, since a patch is made from it.
const USED: [(&str, &[&str]); 3] = [
    ("", &["spec"]),
    (
        "metadata.",
        &[
            "name",
            "namespace",
            "uid",
            "resourceVersion",
            "labels",
            "annotations",
            "state",
            "creationTimestamp",
            "deletionTimestamp",
        ],
    ),
    (
        "status.",
        &[
            "conditions",
            "driver",
            "provider",
            "version.gitVersion",
            "agentImage",
            "appliedAgentEnvVars",
            "appliedClusterAgentDeploymentCustomization",
            "appliedWebhookDeploymentCustomization",
            "appliedClusterAgentImagePullSecretsHash",
            "clusterName",
            "agent",
            "agentConfigChanged",
            "agentTolerationsHash",
            "agentAffinityHash",
            "agentResourcesHash",
            "agentEnvVarsHash",
            "agentSchedulingCustomizationHash",
        ],
    ),
];

/// What is read besides [`USED`] of a single cluster.
const USED_OF_ONE: &str = "include=status.agentFeatures";

/// How much to read of each cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Enough to plan and to export.
    Settings,
    /// Also Fleet's objects, which tell whether the Fleet agent has its settings.
    State,
}

/// Objects as JSON text, which takes a tenth of a [`Value`]'s memory, by the id of their cluster.
pub(crate) type Texts = HashMap<String, String>;

/// One of a cluster's three objects.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Resource {
    Management,
    Provisioning,
    Fleet,
}

/// A cluster's objects, not read through their types yet.
pub(crate) struct Parts {
    pub management: Value,
    pub provisioning: Option<Value>,
    pub fleet: Option<Value>,
}

/// Where a watch goes on from, for each type that the user may list.
pub(crate) type Revisions = Vec<(Resource, String)>;

impl Resource {
    pub const ALL: [Self; 3] = [Self::Management, Self::Provisioning, Self::Fleet];

    pub fn steve_type(self) -> &'static str {
        match self {
            Self::Management => "management.cattle.io.cluster",
            Self::Provisioning => "provisioning.cattle.io.cluster",
            Self::Fleet => "fleet.cattle.io.cluster",
        }
    }
}

impl Rancher {
    /// Every cluster that the user may see, from Steve's cache. That can be minutes behind, so see [`crate::fresh`].
    pub(crate) async fn cached_clusters(&self, depth: Depth) -> Result<Vec<Observed>> {
        let mut clusters = Vec::new();
        self.snapshot(depth, &mut |parts| self.observed(parts, depth).map(|cluster| clusters.push(cluster))).await?;
        Ok(clusters)
    }

    /// One cluster, fresh and with its Fleet object. [`Observed::draft`] makes a form's document of it.
    ///
    /// # Errors
    /// As [`Rancher::clusters`]; [`Error::is_unseen`](crate::Error::is_unseen) if the user has no such cluster.
    pub async fn cluster(&self, id: &str) -> Result<Observed> {
        let cluster = self.settings_of(id).await?;
        let name = cluster.provisioning().map_or(id, |provisioning| &provisioning.metadata.name);
        let fleet = self.part(Resource::Fleet, &cluster.management().spec.fleet_workspace_name, name).await?;
        Ok(cluster.with_fleet(&fleet)?)
    }

    /// One cluster without its Fleet object. A read by id never comes from Steve's cache, which can lag.
    ///
    /// # Errors
    /// As [`Rancher::cluster`].
    pub async fn settings_of(&self, id: &str) -> Result<Observed> {
        let path =
            format!("/v1/{}s/{}?{}&{USED_OF_ONE}", Resource::Management.steve_type(), escaped(id), used_fields());
        let management = self.client().get("read the cluster", path).await?;
        let mut provisioning = self.namesake(&management).await?;
        // The cluster may have been renamed or moved since its provisioning object made it.
        if provisioning.is_none() && !identity::is_management_id(id) {
            provisioning = take(&mut self.by_owner(Resource::Provisioning, "").await?.0, id);
        }
        self.observed(Parts { management, provisioning, fleet: None }, Depth::Settings)
    }

    /// The id of the cluster that a provisioning object has made, once it has and the user may see that.
    ///
    /// # Errors
    /// Rancher cannot be reached.
    pub async fn id_of_provisioned(&self, namespace: &str, name: &str) -> Result<Option<String>> {
        let provisioning = self.part(Resource::Provisioning, namespace, name).await?;
        Ok(provisioning.found().map(owner).filter(|id| !id.is_empty()).map(Into::into))
    }

    /// Gives each cluster's objects to `each`.
    pub(crate) fn snapshot<'a>(
        &'a self,
        depth: Depth,
        each: &'a mut dyn FnMut(Parts) -> Result<()>,
    ) -> LocalBoxFuture<'a, Result<Revisions>> {
        Box::pin(async move {
            // Most provisioning objects are only copies of a management cluster. Those that matter have ids like this.
            let filter = match (self.has_sql_cache(), self.has_cache_queries()) {
                (false, _) => "&filter=status.clusterName%3Dc-m-",
                (true, true) => "&filter=status.clusterName~c-m-",
                (true, false) => "",
            };
            let fleet = async {
                if depth == Depth::State { self.by_owner(Resource::Fleet, "").await } else { Ok(Default::default()) }
            };
            let (management, (mut provisioned, provisioning_revision), (mut fleet, fleet_revision)) = futures::try_join!(
                self.all(Resource::Management, ""),
                self.by_owner(Resource::Provisioning, filter),
                fleet
            )?;
            let mut is_filtered = !filter.is_empty();
            for (index, text) in management.texts.into_iter().enumerate() {
                self.give_way(index).await;
                let management = parsed(&text);
                let id = management.text("metadata.name");
                let mut provisioning = None;
                if !identity::is_management_id(id) {
                    // An annotation can give a cluster any id.
                    if is_filtered && !id.contains("c-m-") {
                        provisioned = self.by_owner(Resource::Provisioning, "").await?.0;
                        is_filtered = false;
                    }
                    provisioning = take(&mut provisioned, id);
                }
                // The lists are not one snapshot, so a cluster that was just made may be in only one of them.
                if provisioning.is_none() {
                    provisioning = self.namesake(&management).await?;
                }
                let fleet = take(&mut fleet, id);
                each(Parts { management, provisioning, fleet })?;
            }
            let revisions = Resource::ALL.into_iter().zip([management.revision, provisioning_revision, fleet_revision]);
            Ok(revisions.filter_map(|(resource, revision)| Some((resource, revision?))).collect())
        })
    }

    /// The first `count` management clusters: by name where Steve can do that quickly, and else by id.
    pub(crate) async fn first(&self, count: usize) -> Result<List> {
        let sort = if self.has_cache_queries() { "&sort=spec.displayName" } else { "" };
        // Each of Steve's engines stops early for one of these two parameters.
        let path = format!(
            "/v1/{}s?{}&limit={count}&pagesize={count}{sort}",
            Resource::Management.steve_type(),
            used_fields()
        );
        let mut list = List::default();
        self.client().page(LISTING, path, &mut list).await?;
        Ok(list)
    }

    /// Reads a cluster's objects through their types. A list does not tell what is absent from what is hidden.
    pub(crate) fn observed(&self, Parts { management, provisioning, fleet }: Parts, depth: Depth) -> Result<Observed> {
        let is_copy = identity::is_management_id(management.text("metadata.name"));
        let lookup = |object: Option<Value>, is_read: bool| match object {
            Some(object) => Lookup::Found(object),
            None if is_read => Lookup::Hidden,
            None => Lookup::NotRead,
        };
        Ok(Observed::new(
            &self.server().version,
            management,
            lookup(provisioning, !is_copy),
            lookup(fleet, depth == Depth::State),
        )?)
    }

    /// The provisioning object that made this management cluster, if it still goes by the same name.
    async fn namesake(&self, management: &Value) -> Result<Option<Value>> {
        let id = management.text("metadata.name");
        if identity::is_management_id(id) {
            return Ok(None);
        }
        let workspace = management.text("spec.fleetWorkspaceName");
        match self.part(Resource::Provisioning, workspace, management.text("spec.displayName")).await? {
            // Rancher records the id a moment after it has made the management cluster.
            Lookup::Found(provisioning) if ["", id].contains(&owner(&provisioning)) => Ok(Some(provisioning)),
            _ => Ok(None),
        }
    }

    /// A provisioning or Fleet object. A cluster without a workspace has neither.
    async fn part(&self, resource: Resource, namespace: &str, name: &str) -> Result<Lookup<Value>> {
        if namespace.is_empty() {
            return Ok(Lookup::Absent);
        }
        let path = format!("/v1/{}s/{}/{}?{}", resource.steve_type(), escaped(namespace), escaped(name), used_fields());
        self.client().look_up("read the cluster", path).await
    }

    /// Every object of one type that passes `filter`, which is more of the query.
    async fn all(&self, resource: Resource, filter: &str) -> Result<List> {
        // The SQL cache pages by offset, so a deletion between two pages would hide another cluster.
        let limit = if self.has_sql_cache() { "" } else { "&limit=500" };
        let path = format!("/v1/{}s?{}{filter}{limit}", resource.steve_type(), used_fields());
        match self.client().pages(LISTING, path).await {
            // Steve hides a type from a user who has no object of it. Everyone has the management type.
            Err(error) if error.is_unseen() && resource != Resource::Management => Ok(List::default()),
            other => other,
        }
    }

    /// As [`Rancher::all`], with the revision apart.
    fn by_owner<'a>(
        &'a self,
        resource: Resource,
        filter: &'a str,
    ) -> LocalBoxFuture<'a, Result<(Texts, Option<String>)>> {
        Box::pin(async move {
            let list = self.all(resource, filter).await?;
            let mut texts = Texts::new();
            for (index, text) in list.texts.into_iter().enumerate() {
                self.give_way(index).await;
                texts.insert(owner(&parsed(&text)).into(), text);
            }
            Ok((texts, list.revision))
        })
    }

    /// Which engine answers Steve's lists.
    fn has_sql_cache(&self) -> bool {
        self.server().features.has_sql_cache(&self.server().version)
    }

    fn has_cache_queries(&self) -> bool {
        self.has_sql_cache() && self.server().version.has(Capability::CacheQueries)
    }

    /// Lets a page draw and take keys now and then, during work on thousands of objects.
    async fn give_way(&self, index: usize) {
        if index % 400 == 399 {
            self.client().sleep(Duration::ZERO).await;
        }
    }
}

fn take(texts: &mut Texts, id: &str) -> Option<Value> {
    texts.remove(id).map(|text| parsed(&text))
}

/// The id of the cluster that a provisioning or Fleet object belongs to.
pub(crate) fn owner(object: &Value) -> &str {
    let label = || object.at("metadata.labels")[FLEET_OWNER].as_str();
    object.at("status.clusterName").as_str().or_else(label).unwrap_or_default()
}

/// The query that trims Steve's answers to [`USED`].
pub(crate) fn used_fields() -> String {
    let paths = USED.iter().flat_map(|(section, keys)| keys.iter().map(move |key| format!("include={section}{key}")));
    paths.collect::<Vec<_>>().join("&")
}
