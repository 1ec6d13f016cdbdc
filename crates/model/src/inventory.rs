//! A cluster file that passed validation.

use std::collections::{BTreeSet, HashMap};

use crate::{
    file::{Cluster, Profile, profile::Scoped},
    server::Server,
    text::wording::{quoted, suggest},
    tree::{Path, Problems},
};

/// Valid clusters, with their profiles applied and their quantities spelled as Rancher spells them.
#[derive(Clone, Debug, PartialEq)]
pub struct Inventory {
    server: Server,
    clusters: Vec<Cluster>,
    indexes: HashMap<String, usize>,
    warnings: Problems,
    profiles: Vec<Scoped>,
    /// Each cluster's own agent settings, if there are profiles.
    own: Vec<Profile>,
    /// The clusters whose id would be an earlier one's, by name, each with the place of that one.
    clashes: HashMap<String, usize>,
}

impl Inventory {
    pub(crate) fn new(server: Server, clusters: Vec<Cluster>, warnings: Problems) -> Self {
        let indexes = clusters.iter().enumerate().map(|(index, cluster)| (cluster.name.clone(), index)).collect();
        Self { server, clusters, indexes, warnings, profiles: Vec::new(), own: Vec::new(), clashes: HashMap::new() }
    }

    /// An inventory of one cluster as Rancher has it, which is not checked again.
    pub fn of_one(server: Server, cluster: Cluster) -> Self {
        Self::new(server, vec![cluster], Problems::default())
    }

    pub(crate) fn with_profiles(self, profiles: Vec<Scoped>, own: Vec<Profile>) -> Self {
        Self { profiles, own, ..self }
    }

    pub(crate) fn with_clashes(self, clashes: HashMap<String, usize>) -> Self {
        Self { clashes, ..self }
    }

    /// The earlier cluster whose id this one would have too.
    pub fn clash_of(&self, cluster: &Cluster) -> Option<&Cluster> {
        self.clashes.get(&cluster.name).map(|index| &self.clusters[*index])
    }

    /// The profiles, in the file's order.
    pub fn profiles(&self) -> &[Scoped] {
        &self.profiles
    }

    /// A cluster of this inventory as the file states it.
    pub fn without_profiles(&self, cluster: &Cluster) -> Cluster {
        let own = self.indexes.get(&cluster.name).and_then(|index| self.own.get(*index)).cloned();
        let Some(Profile { agent_env_vars, cluster_agent, fleet_agent, webhook, .. }) = own else {
            return cluster.clone();
        };
        Cluster { agent_env_vars, cluster_agent, fleet_agent, webhook, ..cluster.clone() }
    }

    /// The Rancher server.
    pub fn server(&self) -> &Server {
        &self.server
    }

    /// The clusters, in the file's order.
    pub fn clusters(&self) -> &[Cluster] {
        &self.clusters
    }

    /// Every cluster that the file can reach, unless it lists one without an id or a profile goes by labels alone.
    /// Those that a profile gives may be names.
    pub fn ids(&self) -> Option<BTreeSet<&str>> {
        let mut ids = self.clusters.iter().map(|cluster| cluster.id.as_deref()).collect::<Option<BTreeSet<_>>>()?;
        for scoped in &self.profiles {
            ids.extend(scoped.profile.clusters.as_ref()?.iter().map(String::as_str));
        }
        Some(ids)
    }

    /// What is valid but probably not meant.
    pub fn warnings(&self) -> &Problems {
        &self.warnings
    }

    /// The cluster of that name, if there is one.
    pub fn get(&self, name: &str) -> Option<&Cluster> {
        self.indexes.get(name).map(|index| &self.clusters[*index])
    }

    /// The cluster that a user named.
    ///
    /// # Errors
    /// A message that suggests the likeliest name.
    pub fn find(&self, name: &str) -> Result<&Cluster, String> {
        self.get(name).ok_or_else(|| {
            let names: Vec<&str> = self.clusters.iter().map(|cluster| cluster.name.as_str()).collect();
            let advice = suggest(name, &names);
            let advice = if advice.len() > 200 { "check its spelling" } else { &advice };
            format!("the cluster file has no cluster {}; {advice}", quoted(name))
        })
    }

    /// Where a cluster of this inventory stands in the file.
    pub fn path_of(&self, cluster: &Cluster) -> Path {
        self.indexes.get(&cluster.name).map_or_else(Path::root, |index| crate::draft::Draft::cluster_path(*index))
    }
}
