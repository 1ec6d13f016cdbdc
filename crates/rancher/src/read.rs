//! Reads clusters through Steve, which serves every user, whatever their access to `local`.

use std::{collections::HashMap, time::Duration};

use drover_core::{
    Capability, Inventory, identity,
    plan::{Object, Observed, json::Json},
};
use futures::future::{LocalBoxFuture, try_join_all};
use serde_json::Value;

use crate::{
    Rancher, Result,
    client::escaped,
    paging::{List, parsed},
};

/// The management clusters in Kubernetes' own API, which only users with access to `local` may call.
pub(crate) const MANAGEMENT_CLUSTERS: &str = "/apis/management.cattle.io/v3/clusters";
/// Steve's names for a cluster's three objects.
pub(crate) const TYPES: [&str; 3] =
    ["management.cattle.io.cluster", "provisioning.cattle.io.cluster", "fleet.cattle.io.cluster"];
/// Up to this many clusters are read side by side, by id.
const FEW: usize = 16;
const LISTING: &str = "list the clusters";
/// The label that ties a Fleet cluster to its id.
const FLEET_OWNER: &str = "management.cattle.io/cluster-name";
/// The parts of those objects that Drover uses. The whole `spec` is needed, since a patch is made from it.
const USED: [(&str, &[&str]); 3] = [
    ("", &["spec"]),
    ("metadata.", &["name", "namespace", "uid", "resourceVersion", "labels", "annotations", "state"]),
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

impl Rancher {
    /// Every cluster that the user may see.
    ///
    /// # Errors
    /// Rancher cannot be reached, or refuses.
    pub async fn clusters(&self, depth: Depth) -> Result<Vec<Observed>> {
        let mut clusters = Vec::new();
        self.snapshot(depth, &mut |objects| clusters.push(self.observed(objects))).await?;
        Ok(clusters)
    }

    /// The clusters that a plan of `inventory` needs. A few that it gives by id are read without listing the others.
    ///
    /// # Errors
    /// As [`Rancher::clusters`].
    pub async fn clusters_for(&self, inventory: &Inventory, depth: Depth) -> Result<Vec<Observed>> {
        let is_id = |word: &&str| identity::is_management_id(word) || word.starts_with("c-m-");
        if let Some(ids) = inventory.ids().filter(|ids| ids.len() <= FEW && ids.iter().all(is_id)) {
            let read =
                async |id| if depth == Depth::State { self.cluster(id).await } else { self.settings_of(id).await };
            match try_join_all(ids.into_iter().map(read)).await {
                // It may be new, and then its name must be free.
                Err(error) if error.is_unseen() => {}
                found => return found,
            }
        }
        self.clusters(depth).await
    }

    /// One cluster, fresh and with its Fleet object. [`Observed::draft`] makes a form's document of it.
    ///
    /// # Errors
    /// As [`Rancher::clusters`]; [`Error::is_unseen`](crate::Error::is_unseen) if the user has no such cluster.
    pub async fn cluster(&self, id: &str) -> Result<Observed> {
        let cluster = self.settings_of(id).await?;
        let workspace = cluster.object(Object::Management).text("spec.fleetWorkspaceName");
        let name = Some(cluster.object(Object::Provisioning).text("metadata.name")).filter(|name| !name.is_empty());
        let fleet = self.part(TYPES[2], workspace, name.unwrap_or(id)).await?;
        Ok(cluster.with_fleet(fleet))
    }

    /// One cluster without its Fleet object. A read by id never comes from Steve's cache, which can lag.
    pub(crate) async fn settings_of(&self, id: &str) -> Result<Observed> {
        let path = format!("/v1/{}s/{}?{}", TYPES[0], escaped(id), used_fields());
        let management = self.client().get("read the cluster", path).await?;
        let mut twin = self.namesake(&management).await?;
        // The cluster may have been renamed or moved since its provisioning object made it.
        if twin.is_null() && !identity::is_management_id(id) {
            twin = take(&mut self.by_owner(1, "").await?.0, id);
        }
        Ok(Observed::new(&self.server().version, management, twin, Value::Null))
    }

    /// Gives each cluster's objects to `each`, in the order of [`TYPES`], and returns the revision of each type.
    pub(crate) fn snapshot<'a>(
        &'a self,
        depth: Depth,
        each: &'a mut dyn FnMut([Value; 3]),
    ) -> LocalBoxFuture<'a, Result<[Option<String>; 3]>> {
        Box::pin(async move {
            // Most provisioning objects are only copies of a management cluster. Those that matter have ids like this.
            let filter = match (self.has_sql_cache(), self.has_cache_queries()) {
                (false, _) => "&filter=status.clusterName%3Dc-m-",
                (true, true) => "&filter=status.clusterName~c-m-",
                (true, false) => "",
            };
            let fleet =
                async { if depth == Depth::State { self.by_owner(2, "").await } else { Ok(Default::default()) } };
            let (management, (mut twins, twins_revision), (mut fleet, fleet_revision)) =
                futures::try_join!(self.all(0, ""), self.by_owner(1, filter), fleet)?;
            let mut has_all_twins = filter.is_empty();
            for (index, text) in management.texts.into_iter().enumerate() {
                self.give_way(index).await;
                let management = parsed(&text);
                let id = management.text("metadata.name");
                let mut twin = Value::Null;
                if !identity::is_management_id(id) {
                    // An annotation can give a cluster any id.
                    if !has_all_twins && !id.contains("c-m-") {
                        (twins, has_all_twins) = (self.by_owner(1, "").await?.0, true);
                    }
                    twin = take(&mut twins, id);
                }
                // The lists are not one snapshot, so a cluster that was just made may be in only one of them.
                if twin.is_null() {
                    twin = self.namesake(&management).await?;
                }
                let fleet = take(&mut fleet, id);
                each([management, twin, fleet]);
            }
            Ok([management.revision, twins_revision, fleet_revision])
        })
    }

    /// The first `count` management clusters: by name where Steve can do that quickly, and else by id.
    pub(crate) async fn first(&self, count: usize) -> Result<List> {
        let sort = if self.has_cache_queries() { "&sort=spec.displayName" } else { "" };
        // Each of Steve's engines stops early for one of these two parameters.
        let path = format!("/v1/{}s?{}&limit={count}&pagesize={count}{sort}", TYPES[0], used_fields());
        let mut list = List::default();
        self.client().page(LISTING, path, &mut list).await?;
        Ok(list)
    }

    pub(crate) fn observed(&self, [management, twin, fleet]: [Value; 3]) -> Observed {
        Observed::new(&self.server().version, management, twin, fleet)
    }

    /// The provisioning object that made this management cluster, if it still goes by the same name.
    async fn namesake(&self, management: &Value) -> Result<Value> {
        let id = management.text("metadata.name");
        if identity::is_management_id(id) {
            return Ok(Value::Null);
        }
        let (workspace, name) = (management.text("spec.fleetWorkspaceName"), management.text("spec.displayName"));
        let twin = self.part(TYPES[1], workspace, name).await?;
        // Rancher records the id a moment after it has made the management cluster.
        Ok(if ["", id].contains(&owner(&twin)) { twin } else { Value::Null })
    }

    /// A provisioning or Fleet object, or `Null`.
    pub(crate) async fn part(&self, kind: &str, namespace: &str, name: &str) -> Result<Value> {
        if namespace.is_empty() {
            return Ok(Value::Null);
        }
        let path = format!("/v1/{kind}s/{}/{}?{}", escaped(namespace), escaped(name), used_fields());
        self.client().find("read the cluster", path).await
    }

    /// Every object of one of [`TYPES`] that passes `filter`, which is more of the query.
    pub(crate) async fn all(&self, kind: usize, filter: &str) -> Result<List> {
        // The SQL cache pages by offset, so a deletion between two pages would hide another cluster.
        let limit = if self.has_sql_cache() { "" } else { "&limit=500" };
        let path = format!("/v1/{}s?{}{filter}{limit}", TYPES[kind], used_fields());
        match self.client().pages(LISTING, path).await {
            // Steve hides a type from a user who has no object of it. Everyone has the management type.
            Err(error) if error.is_unseen() && kind != 0 => Ok(List::default()),
            other => other,
        }
    }

    /// As [`Rancher::all`], with the revision apart.
    fn by_owner<'a>(&'a self, kind: usize, filter: &'a str) -> LocalBoxFuture<'a, Result<(Texts, Option<String>)>> {
        Box::pin(async move {
            let (list, mut texts) = (self.all(kind, filter).await?, Texts::new());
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

fn take(texts: &mut Texts, id: &str) -> Value {
    texts.remove(id).map_or(Value::Null, |text| parsed(&text))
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
