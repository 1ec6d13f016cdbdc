//! Profiles: agent settings for all the clusters that a selector matches.

mod inherit;

use std::collections::{BTreeMap, HashSet};

use super::{Cluster, Profile};
use crate::kubernetes::Selector;

pub use inherit::{Order, inherit};

/// The values of a profile's `scope`.
pub const SCOPES: [&str; 2] = ["file", "rancher"];

/// A valid profile, and which clusters it is for.
#[derive(Clone, Debug, PartialEq)]
pub struct Scoped {
    /// The profile.
    pub profile: Profile,
    /// Whether it goes by the labels in Rancher, and so also reaches clusters that the file lacks.
    pub reaches_rancher: bool,
    selector: Selector,
    named: HashSet<String>,
}

impl Scoped {
    /// Unless the profile says otherwise, a file that lists clusters is about those alone.
    pub fn new(profile: Profile, selector: Selector, lists_clusters: bool) -> Self {
        let reaches_rancher = profile.scope.as_deref().map_or(!lists_clusters, |scope| scope == SCOPES[1]);
        let named = profile.clusters.iter().flatten().cloned().collect();
        Self { profile, reaches_rancher, selector, named }
    }

    /// Whether it is for the cluster with this name, id and labels.
    pub fn matches(&self, name: &str, id: &str, labels: &BTreeMap<String, String>) -> bool {
        self.selector.matches(labels) && (self.profile.clusters.is_none() || self.names(name) || self.names(id))
    }

    /// Whether it is for this cluster, by what the file says of it.
    pub fn matches_listed(&self, cluster: &Cluster) -> bool {
        self.matches(&cluster.name, cluster.id.as_deref().unwrap_or_default(), &cluster.labels)
    }

    /// Whether it would be for a cluster of Rancher's, if the file lacked that and the scope were `rancher`.
    /// Rancher's own cluster is like no other, so a selector alone never catches it.
    pub fn matches_unlisted(&self, name: &str, id: &str, labels: &BTreeMap<String, String>) -> bool {
        (id != "local" || self.names("local")) && self.matches(name, id, labels)
    }

    fn names(&self, name: &str) -> bool {
        self.named.contains(name)
    }
}
