//! Tells which layer each of a cluster's agent settings comes from, and whether Rancher has it.

use serde_json::Value;

use super::{Layers, entry};
use crate::{
    model::Cluster,
    plan::{
        Observed,
        field::{self, Fields},
        logins,
    },
    profile::{self, Order},
};

/// One effective value, and the layer that it comes from.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    /// Its name, such as `agentEnvVars.NO_PROXY`.
    pub setting: String,
    /// The value, without any password.
    pub value: Value,
    /// `profile NAME`, `the cluster's entry`, or `Rancher` for one that the file leaves alone.
    pub source: String,
    /// How Rancher differs: `missing`, `differs`, `to be removed`, or nothing.
    pub drift: &'static str,
}

impl Layers<'_> {
    /// Every agent setting that the cluster has or is to have, with where it comes from.
    pub fn origins(&self) -> Vec<Origin> {
        let plain = |cluster: &Cluster| -> Fields {
            let mut fields = field::stated(cluster);
            fields.values_mut().for_each(|value| *value = logins::without(value));
            fields
        };
        let mut layers = vec![("the cluster's entry".to_owned(), plain(&self.own))];
        for profile in self.profiles.iter().rev() {
            let mut alone = Cluster::default();
            profile::inherit(&mut alone, &[profile], Order::Own);
            layers.push((format!("profile {}", profile.name), plain(&alone)));
        }
        let settled = self.settled();
        let (now, mut effective) = (plain(&self.base.map(Observed::cluster).unwrap_or_default()), plain(&settled));
        for (field, value) in now.iter().filter(|(field, _)| !settled.unset.iter().any(|name| field.is_named(name))) {
            effective.entry(field.clone()).or_insert_with(|| value.clone());
        }
        let (now, effective, mut origins) = (entry::all(&now), entry::all(&effective), Vec::new());
        let is_replaced = |old: &entry::Entry<'_>, new: &entry::Entry<'_>| {
            old.name() == new.name() && !effective.iter().any(|kept| kept.is(old)) && !now.iter().any(|had| had.is(new))
        };
        let mut add = |entry: &entry::Entry<'_>, source: &str, drift| {
            origins.push(Origin {
                setting: entry.name(),
                value: logins::hidden(entry.value),
                source: source.into(),
                drift,
            });
        };
        for entry in &effective {
            let layer = layers.iter().find(|(_, fields)| entry::all(fields).iter().any(|other| other.is(entry)));
            let drift = match self.base {
                Some(_) if now.iter().any(|old| is_replaced(old, entry)) => "differs",
                Some(_) if !now.iter().any(|old| old.is(entry)) => "missing",
                _ => "",
            };
            add(entry, layer.map_or("Rancher", |(source, _)| source), drift);
        }
        for old in now.iter().filter(|old| !effective.iter().any(|new| new.is(old) || is_replaced(old, new))) {
            let remover = self.remover(old).map(|profile| format!("profile {}", profile.name));
            add(old, remover.as_ref().unwrap_or(&layers[0].0), "to be removed");
        }
        origins
    }
}

impl Origin {
    /// The value on one line: a variable's value alone, a quantity, or else JSON.
    pub fn text(&self) -> String {
        let value = if self.value["name"].is_string() && self.value["valueFrom"].is_null() {
            &self.value["value"]
        } else {
            &self.value
        };
        value.as_str().map_or_else(|| if value.is_null() { String::new() } else { value.to_string() }, Into::into)
    }
}
