//! A cluster's agent settings in layers: what Rancher has, then each profile, then the cluster's own values.
//!
//! A setting that the cluster itself states is the file's whole. In any other, profiles change only what they name.

pub(super) mod entry;
pub(super) mod reach;

mod origin;

pub use origin::Origin;
use serde_json::Value;

use super::{Observed, field, json, logins};
use crate::{
    Inventory,
    model::{Cluster, Profile, Route},
    profile::{self, Order},
};

/// The layers of one cluster.
pub struct Layers<'a> {
    own: Cluster,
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
        let mut labels = base.map(Observed::labels).unwrap_or_default();
        labels.retain(|key, _| !own.unset.iter().any(|name| name.strip_prefix("labels.") == Some(key)));
        labels.extend(own.labels.clone());
        let mut profiles = Vec::new();
        for scoped in inventory.profiles() {
            let is_reached = match listed {
                Some(_) => scoped.matches(name, id, if scoped.reaches_rancher { &labels } else { &own.labels }),
                None => scoped.reaches_rancher && base.is_some_and(|base| scoped.reaches(base)),
            };
            if is_reached {
                profiles.push(&scoped.profile);
            }
        }
        Self { own, profiles, base }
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
        field::drop_unset(&mut cluster);
        let Some(base) = self.base.filter(|_| !self.profiles.is_empty()) else { return cluster };
        let (own, given, mut kept) = (field::stated(&self.own), field::stated(&cluster), Value::Null);
        let wanted = entry::all(&given);
        for (field, value) in base.fields() {
            if own.contains_key(field) || self.own.unset.iter().any(|name| field.is_named(name)) {
                continue;
            }
            let mut entries = entry::all([(field, value)]);
            let count = entries.len();
            entries.retain(|entry| self.remover(entry).is_none() || wanted.iter().any(|other| other.is(entry)));
            if entries.len() < count {
                cluster.unset.push(field.0.clone());
            }
            if entries.len() < count || given.contains_key(field) {
                json::put(&mut kept, &field.steps(), logins::without(&entry::join(&entries)));
            }
        }
        profile::inherit(&mut cluster, &[&Profile::of(&field::read_cluster(&kept))], Order::Inherited);
        cluster
    }

    fn remover(&self, entry: &entry::Entry<'_>) -> Option<&'a Profile> {
        self.profiles.iter().copied().rfind(|profile| profile.unset.iter().any(|name| entry.is_named(name)))
    }
}
