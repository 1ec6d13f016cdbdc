//! The clusters as they are now.
//!
//! Steve's lists are quick, but come from a cache that can be minutes behind. So each is compared with a small listing
//! that is not cached, and a cluster that this does not vouch for is read again by its id.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use drover_core::plan;
use drover_model::{
    file::identity,
    inventory::Inventory,
    rancher::{Object, Observed},
};
use serde::Deserialize;

use crate::{
    Depth, Error, Rancher, Result,
    client::request,
    read::{LISTING, MANAGEMENT_CLUSTERS},
};

/// Up to this many clusters are read by their ids alone, without listing the others.
const FEW: usize = 16;
/// Asks Kubernetes for the objects' metadata alone.
const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// What an uncached listing says of one cluster.
enum Entry {
    /// Kubernetes gives the version of the whole object, but only to users with access to `local`.
    Version(String),
    /// Norman serves everyone, and gives no version.
    Outline(Outline),
}

/// A cluster in Norman's list.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Outline {
    id: String,
    name: String,
    state: String,
    labels: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
struct NormanList {
    data: Vec<Outline>,
}

#[derive(Deserialize)]
struct KubernetesList {
    items: Vec<KubernetesObject>,
}

#[derive(Deserialize)]
struct KubernetesObject {
    metadata: Metadata,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    name: String,
    resource_version: String,
}

impl Rancher {
    /// Every cluster that the user may see. Which clusters there are, and their names, labels and states, are current.
    ///
    /// # Errors
    /// Rancher cannot be reached, or refuses.
    pub async fn clusters(&self, depth: Depth) -> Result<Vec<Observed>> {
        self.clusters_with_settings(depth, &|_| false).await
    }

    /// As [`Rancher::clusters`], and the settings of those that are `needed` are current too.
    ///
    /// # Errors
    /// Rancher cannot be reached, or refuses.
    pub async fn clusters_with_settings(
        &self,
        depth: Depth,
        needed: &dyn Fn(&Observed) -> bool,
    ) -> Result<Vec<Observed>> {
        let (cached, mut entries) = futures::try_join!(self.cached_clusters(depth), self.entries())?;
        let (mut clusters, mut doubted) = (Vec::new(), Vec::new());
        for cluster in cached {
            match entries.remove(cluster.id()) {
                Some(entry) if entry.vouches_for(&cluster, needed) => clusters.push(cluster),
                // One that the listing lacks has been deleted, or was made between the two calls.
                _ => doubted.push(cluster.id().to_owned()),
            }
        }
        doubted.extend(entries.into_keys());
        clusters.extend(self.by_ids(&doubted, depth).await?);
        clusters.sort_by(|a, b| a.id().cmp(b.id()));
        Ok(clusters)
    }

    /// The clusters that a plan of `inventory` needs, and those that are `named` by their names or ids, ready to plan.
    ///
    /// # Errors
    /// Rancher cannot be reached, or refuses.
    pub async fn clusters_for(
        &self,
        inventory: &Inventory,
        named: &BTreeSet<&str>,
        depth: Depth,
    ) -> Result<Vec<Observed>> {
        let is_reached = plan::reach_of(inventory);
        let needed =
            |cluster: &Observed| is_reached(cluster) || named.contains(cluster.id()) || named.contains(cluster.name());
        let is_id = |word: &&str| identity::is_management_id(word) || word.starts_with("c-m-");
        let ids = inventory.ids().map(|ids| &ids | named);
        if let Some(ids) = ids.filter(|ids| ids.len() <= FEW && ids.iter().all(is_id)) {
            let found = self.by_ids(&Vec::from_iter(&ids), depth).await?;
            // One that is missing may be new, and then its name must be free.
            if found.len() == ids.len() {
                return Ok(self.notice_restarts(found, &needed).await);
            }
        }
        self.clusters_to_plan(depth, &needed).await
    }

    /// At least those of these clusters that still exist, ready to plan.
    ///
    /// # Errors
    /// Rancher cannot be reached, or refuses.
    pub async fn clusters_among(&self, ids: &BTreeSet<&str>, depth: Depth) -> Result<Vec<Observed>> {
        let needed = |cluster: &Observed| ids.contains(cluster.id());
        if ids.len() > FEW {
            return self.clusters_to_plan(depth, &needed).await;
        }
        Ok(self.notice_restarts(self.by_ids(&Vec::from_iter(ids), depth).await?, &needed).await)
    }

    /// Every cluster. Those that are `needed` are ready to plan: their settings are current, and a restart of their
    /// agent is not taken for a disconnection.
    ///
    /// # Errors
    /// Rancher cannot be reached, or refuses.
    pub async fn clusters_to_plan(&self, depth: Depth, needed: &dyn Fn(&Observed) -> bool) -> Result<Vec<Observed>> {
        Ok(self.notice_restarts(self.clusters_with_settings(depth, needed).await?, needed).await)
    }

    /// At least those of these clusters that still exist, as they are now.
    ///
    /// # Errors
    /// Rancher cannot be reached, or refuses.
    pub async fn current_among(&self, ids: &BTreeSet<&str>) -> Result<Vec<Observed>> {
        if ids.len() > FEW {
            return self.clusters_with_settings(Depth::Settings, &|cluster| ids.contains(cluster.id())).await;
        }
        self.read_back(&Vec::from_iter(ids)).await
    }

    /// Those of these clusters that still exist, each read by its id. No list is current for what was just written.
    ///
    /// # Errors
    /// Rancher cannot be reached, or refuses.
    pub async fn read_back(&self, ids: &[impl AsRef<str>]) -> Result<Vec<Observed>> {
        self.by_ids(ids, Depth::Settings).await
    }

    /// The cluster that a user named, by its id or its name.
    ///
    /// # Errors
    /// Rancher cannot be reached, or has no such cluster or several.
    pub async fn find(&self, name: &str) -> Result<Observed> {
        let clusters = self.clusters(Depth::Settings).await?;
        self.cluster(plan::find(&clusters, name).map_err(Error::Unusable)?.id()).await
    }

    /// The ids of the clusters that are not being removed, by their names in lower case.
    ///
    /// # Errors
    /// Rancher cannot be reached, or refuses.
    pub async fn ids_by_name(&self) -> Result<HashMap<String, Vec<String>>> {
        let mut ids: HashMap<String, Vec<String>> = HashMap::new();
        for outline in self.outlines().await?.into_iter().filter(|outline| !outline.is_removing()) {
            ids.entry(outline.name.to_ascii_lowercase()).or_default().push(outline.id);
        }
        Ok(ids)
    }

    async fn by_ids(&self, ids: &[impl AsRef<str>], depth: Depth) -> Result<Vec<Observed>> {
        let read = self.client().map_concurrent(ids, async |id| match depth {
            Depth::Settings => self.settings_of(id.as_ref()).await,
            Depth::State => self.cluster(id.as_ref()).await,
        });
        read.await.into_iter().filter(|found| !found.as_ref().is_err_and(Error::is_unseen)).collect()
    }

    async fn entries(&self) -> Result<HashMap<String, Entry>> {
        if self.context().reaches_local {
            let mut get = request("GET", MANAGEMENT_CLUSTERS.into(), None);
            get.headers = vec![("accept", METADATA_ONLY.into())];
            match self.client().read::<KubernetesList>(LISTING, get).await {
                // A member of `local` may read some clusters and not list them all.
                Err(error) if error.is_unseen() => {}
                list => {
                    let entry =
                        |KubernetesObject { metadata }| (metadata.name, Entry::Version(metadata.resource_version));
                    return Ok(list?.items.into_iter().map(entry).collect());
                }
            }
        }
        let entry = |outline: Outline| (outline.id.clone(), Entry::Outline(outline));
        Ok(self.outlines().await?.into_iter().map(entry).collect())
    }

    async fn outlines(&self) -> Result<Vec<Outline>> {
        let get = request("GET", "/v3/clusters?limit=-1".into(), None);
        Ok(self.client().read::<NormanList>(LISTING, get).await?.data)
    }
}

impl Entry {
    /// Whether the cached cluster is current enough.
    fn vouches_for(&self, cached: &Observed, needed: &dyn Fn(&Observed) -> bool) -> bool {
        let metadata = &cached.management().metadata;
        match self {
            Self::Version(version) => {
                // The version says nothing of a provisioning object.
                let has_settings = cached.primary() == Object::Management || !needed(cached);
                *version == metadata.resource_version && has_settings
            }
            Self::Outline(Outline { name, state, labels, .. }) => {
                name == cached.name()
                    && *state == metadata.state.name
                    && labels.clone().unwrap_or_default() == *cached.labels()
                    && !needed(cached)
            }
        }
    }
}

impl Outline {
    fn is_removing(&self) -> bool {
        self.state == "removing"
    }
}
