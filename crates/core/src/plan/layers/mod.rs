//! A cluster's agent settings in layers: what Rancher has, then each profile, then the cluster's own values.
//!
//! A setting that the cluster itself states is the file's whole. In any other, profiles change only what they name.

pub(crate) mod reach;

mod origin;

use drover_model::{
    file::{
        Cluster, Profile, Route,
        profile::{self, Order},
    },
    inventory::Inventory,
    rancher::Observed,
    setting::{self, entry, secrets},
    text::json,
};
pub use origin::{Drift, Origin, Source};
use serde_json::Value;

/// The layers of one cluster.
pub struct Layers<'a> {
    own: Cluster,
    /// Whether the file lists the cluster, and so describes more than its agents.
    is_listed: bool,
    profiles: Vec<&'a Profile>,
    base: Option<&'a Observed>,
}

impl<'a> Layers<'a> {
    /// The layers of a cluster that the file lists, that Rancher has, or both.
    pub fn of(inventory: &'a Inventory, listed: Option<&Cluster>, base: Option<&'a Observed>) -> Self {
        let name = listed.map_or_else(|| base.map_or("", Observed::name), |cluster| &cluster.name);
        let own = match listed {
            Some(cluster) => inventory.without_profiles(cluster),
            None => Cluster { name: name.into(), route: Some(Route::Existing), ..Cluster::default() },
        };
        let id = base.map_or_else(|| own.id.as_deref().unwrap_or_default(), Observed::id);
        let mut labels = base.map(|base| base.labels().clone()).unwrap_or_default();
        labels.retain(|key, _| !own.unset.iter().any(|name| name.strip_prefix("labels.") == Some(key)));
        labels.extend(own.labels.clone());
        let mut profiles = Vec::new();
        for scoped in inventory.profiles() {
            let is_reached = match listed {
                Some(_) => scoped.matches(name, id, if scoped.reaches_rancher { &labels } else { &own.labels }),
                None => scoped.reaches_rancher && base.is_some_and(|base| base.is_reached_by(scoped)),
            };
            if is_reached {
                profiles.push(&scoped.profile);
            }
        }
        Self { own, is_listed: listed.is_some(), profiles, base }
    }

    /// The layers of the cluster that a user named, in the file or in Rancher.
    ///
    /// # Errors
    /// There is none, or there are several of that name.
    pub fn named(inventory: &'a Inventory, observed: &'a [Observed], name: &str) -> Result<Self, String> {
        let listed = inventory.get(name);
        match super::find(observed, listed.and_then(|cluster| cluster.id.as_deref()).unwrap_or(name)) {
            Ok(base) => {
                let is_it = |cluster: &&Cluster| match &cluster.id {
                    Some(id) => id == base.id(),
                    None => cluster.name.eq_ignore_ascii_case(base.name()),
                };
                Ok(Self::of(inventory, inventory.clusters().iter().find(is_it), Some(base)))
            }
            Err(why) => listed.map(|cluster| Self::of(inventory, Some(cluster), None)).ok_or(why),
        }
    }

    /// The profiles that reach the cluster, in order.
    pub fn profiles(&self) -> &[&'a Profile] {
        &self.profiles
    }

    /// What the cluster is to have, in every setting that the file speaks of.
    pub(crate) fn settled(&self) -> Cluster {
        let mut cluster = self.own.clone();
        profile::inherit(&mut cluster, &self.profiles, Order::Own);
        setting::drop_unset(&mut cluster);
        let Some(base) = self.base.filter(|_| !self.profiles.is_empty()) else { return cluster };
        let (own, given, mut kept) = (setting::stated(&self.own), setting::stated(&cluster), Value::Null);
        let wanted = entry::all(&given);
        for (setting, value) in base.expose_values() {
            if own.contains_key(setting) || self.own.unset.iter().any(|name| setting.is_named(name)) {
                continue;
            }
            let mut entries = entry::all([(setting, value)]);
            let count = entries.len();
            entries.retain(|entry| self.remover(entry).is_none() || wanted.iter().any(|other| other.is(entry)));
            if entries.len() < count {
                cluster.unset.push(setting.to_string());
            }
            if entries.len() < count || given.contains_key(setting) {
                json::put(&mut kept, &setting.steps(), secrets::without_proxy_logins(&entry::join(&entries)));
            }
        }
        profile::inherit(&mut cluster, &[&Profile::of(&setting::read_cluster(&kept))], Order::Inherited);
        cluster
    }

    fn remover(&self, entry: &entry::Entry<'_>) -> Option<&'a Profile> {
        self.profiles.iter().copied().rfind(|profile| profile.unset.iter().any(|name| entry.is_named(name)))
    }
}
