//! Tells which layer each of a cluster's agent settings comes from, and whether Rancher has it.

use std::fmt;

use drover_model::{
    file::{
        Cluster,
        profile::{self, Order},
    },
    rancher::Observed,
    setting::{self, Setting, Values, entry, secrets},
};
use serde_json::Value;

use super::Layers;

/// One effective value, and the layer that it comes from.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    /// Its name, such as `agentEnvVars.NO_PROXY`.
    pub setting: String,
    /// The value, with any secret masked.
    pub value: Value,
    /// The layer.
    pub source: Source,
    /// How Rancher differs, if it does.
    pub drift: Option<Drift>,
}

/// A layer of a cluster's settings.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// The cluster's own entry in the file.
    Entry,
    /// The profile of this name.
    Profile(String),
    /// Rancher has the value, and the file leaves it alone.
    Rancher,
}

/// How Rancher differs from the file in one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drift {
    /// Rancher lacks it.
    Missing,
    /// Rancher has another.
    Differs,
    /// Rancher has it, and the file removes it.
    ToBeRemoved,
}

impl Drift {
    /// A phrase for people and programs.
    pub fn title(self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::Differs => "differs",
            Self::ToBeRemoved => "to be removed",
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Entry => f.write_str("the cluster's entry"),
            Self::Profile(name) => write!(f, "profile {name}"),
            Self::Rancher => f.write_str("Rancher"),
        }
    }
}

impl Layers<'_> {
    /// The names of the settings that Rancher has and the file says nothing of.
    pub fn left_alone(&self) -> Vec<String> {
        let of_agents = self.origins().into_iter().filter(|origin| origin.source == Source::Rancher);
        let mut names: Vec<String> = of_agents.map(|origin| origin.setting).collect();
        let stated = setting::stated(&self.own);
        for setting in setting::stated(&self.base.map(Observed::cluster).unwrap_or_default()).into_keys() {
            let is_of_agents = matches!(setting, Setting::Variables | Setting::Agent(..));
            let is_stated = stated.contains_key(&setting) || self.own.unset.iter().any(|name| setting.is_named(name));
            if self.is_listed && !is_of_agents && !is_stated {
                names.push(setting.to_string());
            }
        }
        names
    }

    /// Every agent setting that the cluster has or is to have, with where it comes from.
    pub fn origins(&self) -> Vec<Origin> {
        let plain = |cluster: &Cluster| -> Values {
            let mut values = setting::stated(cluster);
            values.values_mut().for_each(|value| *value = secrets::without_proxy_logins(value));
            values
        };
        let mut layers = vec![(Source::Entry, plain(&self.own))];
        for profile in self.profiles.iter().rev() {
            let mut alone = Cluster::default();
            profile::inherit(&mut alone, &[profile], Order::Own);
            layers.push((Source::Profile(profile.name.clone()), plain(&alone)));
        }
        let settled = self.settled();
        let mut now = self.base.map(|base| base.expose_values().clone()).unwrap_or_default();
        now.values_mut().for_each(|value| *value = secrets::without_proxy_logins(value));
        let mut effective = plain(&settled);
        for (setting, value) in
            now.iter().filter(|(setting, _)| !settled.unset.iter().any(|name| setting.is_named(name)))
        {
            effective.entry(setting.clone()).or_insert_with(|| value.clone());
        }
        let (now, effective, mut origins) = (entry::all(&now), entry::all(&effective), Vec::new());
        let is_replaced = |old: &entry::Entry<'_>, new: &entry::Entry<'_>| {
            old.name() == new.name() && !effective.iter().any(|kept| kept.is(old)) && !now.iter().any(|had| had.is(new))
        };
        let mut add = |entry: &entry::Entry<'_>, source: &Source, drift| {
            origins.push(Origin {
                setting: entry.name(),
                value: secrets::masked(entry.value),
                source: source.clone(),
                drift,
            });
        };
        for entry in &effective {
            let layer = layers.iter().find(|(_, values)| entry::all(values).iter().any(|other| other.is(entry)));
            let drift = match self.base {
                Some(_) if now.iter().any(|old| is_replaced(old, entry)) => Some(Drift::Differs),
                Some(_) if !now.iter().any(|old| old.is(entry)) => Some(Drift::Missing),
                _ => None,
            };
            add(entry, layer.map_or(&Source::Rancher, |(source, _)| source), drift);
        }
        for old in now.iter().filter(|old| !effective.iter().any(|new| new.is(old) || is_replaced(old, new))) {
            let remover = self.remover(old).map(|profile| Source::Profile(profile.name.clone()));
            add(old, remover.as_ref().unwrap_or(&Source::Entry), Some(Drift::ToBeRemoved));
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
