//! The change to one cluster: which settings get which values.

use std::fmt;

use serde_json::Value;

use super::{
    Creation, Layers, Line, Observed, applied, diff,
    field::{self, ENV_VARS, Field, IMAGE_OVERRIDE},
    json, logins,
};
use crate::{
    Server,
    model::{Agent, Cluster},
    yaml,
};

/// What is to happen to one cluster. Nothing that it shows holds a password.
#[derive(Clone, PartialEq)]
pub struct Change {
    pub(super) subject: Subject,
    pub(super) edits: Vec<Edit>,
    /// Whether the user has a say on the cluster agent, so that settings which Rancher skipped are deployed too.
    pub(super) minds_cluster_agent: bool,
    /// Whether it takes an earlier change back. Its new values are then the ones that worked.
    pub(super) is_undo: bool,
    /// Whether the cluster has Rancher's system agent on its nodes, for day-2 operations.
    pub(super) has_day2_operations: bool,
    /// The Secret that holds a registry login, to be created if it is missing.
    pub(super) pull_secret: Option<Value>,
    /// The names of the profiles that reach the cluster.
    pub(super) profiles: Vec<String>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Subject {
    New(Box<Creation>),
    Existing(Observed),
}

#[derive(Clone, PartialEq)]
pub(super) struct Edit {
    pub field: Field,
    pub before: Value,
    pub after: Value,
}

impl Change {
    /// The change that takes this one back, given the cluster as it was saved. Creating a cluster has none.
    pub fn inverse(&self, server: &Server, saved: &Observed) -> Option<Self> {
        self.base()?;
        let swap =
            |edit: &Edit| Edit { field: edit.field.clone(), before: edit.after.clone(), after: edit.before.clone() };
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
        self.edits.iter().for_each(|edit| json::put(&mut cluster, &edit.field.steps(), logins::without(&edit.after)));
        Some(field::read_cluster(&cluster))
    }

    /// Whether there is nothing to do.
    pub fn is_empty(&self) -> bool {
        self.base().is_some() && self.edits.is_empty() && !self.forces_deploy()
    }

    /// The settings that change.
    pub fn fields(&self) -> Vec<&Field> {
        self.edits.iter().map(|edit| &edit.field).collect()
    }

    /// The settings that change, as lines of the cluster file; for a new cluster, the objects that are created.
    pub fn diff(&self) -> Vec<Line> {
        if let Some(objects) = self.objects() {
            return diff::lines("", &objects);
        }
        let (mut before, mut after) = (Value::Null, Value::Null);
        for edit in &self.edits {
            let [old, new] = logins::shown(&edit.before, &edit.after);
            json::put(&mut before, &edit.field.steps(), old);
            json::put(&mut after, &edit.field.steps(), new);
        }
        diff::lines(&diff::text(&before), &diff::text(&after))
    }

    /// The objects that a new cluster is made of, as YAML with the secrets masked.
    pub fn objects(&self) -> Option<String> {
        let mut objects: Vec<Value> = self.pull_secret.iter().cloned().collect();
        objects.iter_mut().for_each(|secret| secret["data"] = crate::redact::MASK.into());
        objects.push(logins::masked(&self.creation()?.object));
        Some(yaml::documents(&objects))
    }

    /// The Secret with the registry's login. It is created first, unless it exists.
    pub fn pull_secret(&self) -> Option<&Value> {
        self.pull_secret.as_ref()
    }

    /// The agents that get new pods. A cluster that has never connected has none to restart.
    pub fn restarts(&self) -> Vec<Agent> {
        if self.base().is_some_and(Observed::has_connected) { self.agents() } else { Vec::new() }
    }

    /// The agents of an existing cluster whose settings change.
    pub fn agents(&self) -> Vec<Agent> {
        let Some(base) = self.base() else { return Vec::new() };
        let restarts = |agent: &Agent| {
            let is_shared = self.touches(ENV_VARS) && *agent != Agent::Webhook || self.touches("registry");
            let is_redeployed = *agent == Agent::Cluster && (self.forces_deploy() || self.touches(IMAGE_OVERRIDE));
            is_shared || is_redeployed || self.touches(agent.key())
        };
        base.agents().into_iter().filter(restarts).collect()
    }

    /// Whether Rancher must be told to deploy the cluster agent, since it would not notice that it should.
    pub fn forces_deploy(&self) -> bool {
        let Some(base) = self.base().filter(|_| self.minds_cluster_agent) else { return false };
        let saved = applied::overrides(base, base.fields());
        let mut fields = base.fields().clone();
        fields.extend(self.edits.iter().map(|edit| (edit.field.clone(), edit.after.clone())));
        let wanted = applied::overrides(base, &fields);
        // What is saved now may be deployed before this write lands, so it counts as applied too.
        applied::is_skipped(base, &fields) || applied::would_skip(base, saved, wanted) && base.has_connected()
    }

    /// The settings that `saved` does not have as this change wants them.
    pub fn missing_from(&self, saved: &Observed) -> Vec<&Field> {
        self.edits.iter().filter(|edit| *saved.value(&edit.field) != edit.after).map(|edit| &edit.field).collect()
    }

    /// The settings, other than its own, that differ between this change's base and `saved`.
    pub fn changed_by_others(&self, saved: &Observed) -> Vec<Field> {
        let Some(base) = self.base() else { return Vec::new() };
        let (before, after) = (field::stated(&base.cluster()), field::stated(&saved.cluster()));
        let added = after.keys().filter(|field| !before.contains_key(field));
        let differs = |field: &&Field| before.get(field) != after.get(field) && !self.touches(field.as_str());
        before.keys().chain(added).filter(differs).cloned().collect()
    }

    /// The names of the profiles that reach the cluster, in order.
    pub fn profiles(&self) -> &[String] {
        &self.profiles
    }

    pub(super) fn given_by(self, layers: &Layers<'_>) -> Self {
        Self { profiles: layers.profiles().iter().map(|profile| profile.name.clone()).collect(), ..self }
    }

    pub(super) fn touches(&self, name: &str) -> bool {
        self.edits.iter().any(|edit| edit.field.is_named(name))
    }

    pub(super) fn of_edits(server: &Server, base: &Observed, edits: Vec<Edit>) -> Self {
        let minds_cluster_agent = edits.iter().any(|edit| edit.field.agent() == Some(Agent::Cluster));
        Self {
            subject: Subject::Existing(base.clone()),
            edits,
            minds_cluster_agent,
            is_undo: false,
            has_day2_operations: base.has_day2_operations(server),
            pull_secret: None,
            profiles: Vec::new(),
        }
    }
}

impl fmt::Debug for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Change({}, {:?})", self.name(), self.fields())
    }
}
