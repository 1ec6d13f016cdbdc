//! The change to one cluster: which settings get which values.

use std::fmt;

use drover_model::{
    file::{Agent, Cluster},
    rancher::Observed,
    secret::{MASK, Secret},
    server::Server,
    setting::{self, Setting, secrets},
    text::{json, yaml},
};
use serde_json::Value;

use super::{Creation, Layers};
use crate::{
    diff::{self, Line},
    status::overlooked,
};

/// What is to happen to one cluster. Nothing that it shows holds a secret.
#[derive(Clone, PartialEq)]
pub struct Change {
    pub(crate) subject: Subject,
    pub(crate) edits: Vec<Edit>,
    /// Whether the user has a say on the cluster agent, so that settings which Rancher skipped are deployed too.
    pub(crate) minds_cluster_agent: bool,
    /// Whether it takes an earlier change back. Its new values are then the ones that worked.
    pub(crate) is_undo: bool,
    /// Whether the cluster has Rancher's system agent on its nodes, for day-2 operations.
    pub(crate) has_day2_operations: bool,
    /// The Secret that holds a registry login, to be created if it is missing.
    pub(crate) pull_secret: Option<Secret<Value>>,
    /// Whether Rancher has that Secret with another login, or has lost it, so that it is written and deployed again.
    pub(crate) rotates_login: bool,
    /// The names of the profiles that reach the cluster.
    pub(crate) profiles: Vec<String>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Subject {
    New(Box<Creation>),
    Existing(Observed),
}

#[derive(Clone, PartialEq)]
pub(crate) struct Edit {
    pub setting: Setting,
    pub before: Value,
    pub after: Value,
}

impl Change {
    /// The change that takes this one back, given the cluster as it was saved. Creating a cluster has none.
    pub fn inverse(&self, server: &Server, saved: &Observed) -> Option<Self> {
        self.base()?;
        let swap = |edit: &Edit| Edit {
            setting: edit.setting.clone(),
            before: edit.after.clone(),
            after: edit.before.clone(),
        };
        let edits = self.edits.iter().map(swap).collect();
        Some(Self { is_undo: !self.is_undo, ..Self::of_edits(server, saved, edits) })
    }

    /// The cluster's name.
    pub fn name(&self) -> &str {
        match &self.subject {
            Subject::New(creation) => &creation.cluster.name,
            Subject::Existing(base) => base.name(),
        }
    }

    /// The cluster as it was when this was planned, unless it is still to be created.
    pub fn base(&self) -> Option<&Observed> {
        if let Subject::Existing(base) = &self.subject { Some(base) } else { None }
    }

    /// What is to be created, unless the cluster exists.
    pub fn creation(&self) -> Option<&Creation> {
        if let Subject::New(creation) = &self.subject { Some(creation) } else { None }
    }

    /// The settings that an existing cluster has after this change, without passwords.
    pub fn outcome(&self) -> Option<Cluster> {
        let mut cluster = yaml::value(&self.base()?.cluster());
        self.edits
            .iter()
            .for_each(|edit| json::put(&mut cluster, &edit.setting.steps(), secrets::for_file(&edit.after)));
        Some(setting::read_cluster(&cluster))
    }

    /// Whether there is nothing to do.
    pub fn is_empty(&self) -> bool {
        self.base().is_some() && self.edits.is_empty() && !self.rotates_login && !self.forces_deploy()
    }

    /// The settings that change.
    pub fn settings(&self) -> Vec<&Setting> {
        self.edits.iter().map(|edit| &edit.setting).collect()
    }

    /// The settings that change, as lines of the cluster file; for a new cluster, the objects that are created.
    pub fn diff(&self) -> Vec<Line> {
        if let Some(objects) = self.objects() {
            return diff::lines("", &objects);
        }
        let (mut before, mut after) = (Value::Null, Value::Null);
        for edit in &self.edits {
            let (old, new) = secrets::masked_pair(&edit.before, &edit.after);
            json::put(&mut before, &edit.setting.steps(), old);
            json::put(&mut after, &edit.setting.steps(), new);
        }
        if self.rotates_login {
            json::put(&mut before, &["registry", "login"], MASK.into());
            json::put(&mut after, &["registry", "login"], format!("{MASK}(new)").into());
        }
        diff::lines(&diff::text(&before), &diff::text(&after))
    }

    /// The objects that a new cluster is made of, as YAML with the secrets masked.
    pub fn objects(&self) -> Option<String> {
        let mut objects: Vec<Value> = self.pull_secret.iter().map(|secret| secret.expose().clone()).collect();
        objects.iter_mut().for_each(|secret| secret["data"] = MASK.into());
        objects.push(secrets::masked(self.creation()?.object.expose()));
        Some(yaml::documents(&objects))
    }

    /// Whether it takes an earlier change back.
    pub fn is_undo(&self) -> bool {
        self.is_undo
    }

    /// The agents that get new pods. A cluster that has never connected has none to restart.
    pub fn restarts(&self) -> Vec<Agent> {
        if self.base().is_some_and(Observed::has_connected) { self.agents() } else { Vec::new() }
    }

    /// The agents of an existing cluster whose settings change.
    pub fn agents(&self) -> Vec<Agent> {
        let Some(base) = self.base() else { return Vec::new() };
        let restarts = |agent: &Agent| {
            let is_shared = self.touches(&Setting::Variables) && *agent != Agent::Webhook || self.touches_registry();
            let is_redeployed =
                *agent == Agent::Cluster && (self.forces_deploy() || self.touches(&Setting::ImageOverride));
            is_shared || is_redeployed || self.touches_agent(*agent)
        };
        base.agents().into_iter().filter(restarts).collect()
    }

    /// Whether Rancher must be told to deploy the cluster agent, since it would not notice that it should.
    pub fn forces_deploy(&self) -> bool {
        if self.rotates_login {
            return self.base().is_some_and(Observed::has_connected);
        }
        let Some(base) = self.base().filter(|_| self.minds_cluster_agent) else { return false };
        let saved = overlooked::overrides(base, base.expose_values());
        let mut values = base.expose_values().clone();
        values.extend(self.edits.iter().map(|edit| (edit.setting.clone(), edit.after.clone())));
        let wanted = overlooked::overrides(base, &values);
        // What is saved now may be deployed before this write lands, so it counts as applied too.
        overlooked::would_overlook(base, &values)
            || overlooked::overlooks_step(base, saved, wanted) && base.has_connected()
    }

    /// The settings that `saved` does not have as this change wants them.
    pub fn missing_from(&self, saved: &Observed) -> Vec<&Setting> {
        self.edits.iter().filter(|edit| *saved.expose(&edit.setting) != edit.after).map(|edit| &edit.setting).collect()
    }

    /// The settings, other than its own, that differ between this change's base and `saved`.
    pub fn changed_by_others(&self, saved: &Observed) -> Vec<Setting> {
        let Some(base) = self.base() else { return Vec::new() };
        let (before, after) = (setting::stated(&base.cluster()), setting::stated(&saved.cluster()));
        let added = after.keys().filter(|setting| !before.contains_key(setting));
        let differs = |setting: &&Setting| before.get(setting) != after.get(setting) && !self.touches(setting);
        before.keys().chain(added).filter(differs).cloned().collect()
    }

    /// The names of the profiles that reach the cluster, in order.
    pub fn profiles(&self) -> &[String] {
        &self.profiles
    }

    pub(crate) fn given_by(self, layers: &Layers<'_>) -> Self {
        Self { profiles: layers.profiles().iter().map(|profile| profile.name.clone()).collect(), ..self }
    }

    pub(crate) fn touches(&self, setting: &Setting) -> bool {
        self.edits.iter().any(|edit| edit.setting == *setting)
    }

    pub(crate) fn touches_agent(&self, agent: Agent) -> bool {
        self.edits.iter().any(|edit| edit.setting.agent() == Some(agent))
    }

    pub(crate) fn touches_registry(&self) -> bool {
        self.touches(&Setting::RegistryUrl) || self.touches(&Setting::PullSecrets)
    }

    pub(crate) fn of_edits(server: &Server, base: &Observed, edits: Vec<Edit>) -> Self {
        let minds_cluster_agent = edits.iter().any(|edit| edit.setting.agent() == Some(Agent::Cluster));
        Self {
            subject: Subject::Existing(base.clone()),
            edits,
            minds_cluster_agent,
            is_undo: false,
            has_day2_operations: base.has_day2_operations(server),
            pull_secret: None,
            rotates_login: false,
            profiles: Vec::new(),
        }
    }
}

impl fmt::Debug for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Change({}, {:?})", self.name(), self.settings())
    }
}
