//! The change to one cluster: which settings get which values.

use std::fmt;

use serde_json::Value;

use super::{
    ClusterKind, Context, Creation, Line, Object, Observed, applied, diff,
    field::{self, ENV_VARS, Field, Fields, PROXY_LOGIN, PULL_SECRETS, REGISTRY_URL, SCHEDULING},
    json::{self, Json},
    logins, places,
};
use crate::{
    Capability, ClusterSecrets, Draft, Problems,
    model::{Agent, Cluster, Route},
    proxy, render,
    tree::Path,
    yaml,
};

/// What is to happen to one cluster. Nothing that it shows holds a password.
#[derive(Clone, PartialEq)]
pub struct Change {
    pub(super) subject: Subject,
    pub(super) edits: Vec<Edit>,
    /// Whether the user has a say on the cluster agent, so that settings which Rancher skipped are deployed too.
    pub(super) minds_cluster_agent: bool,
    /// The Secret that holds a registry login, to be created if it is missing.
    pub(super) pull_secret: Option<Value>,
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
    /// The change from `base` to `desired`, which is the validated cluster of an edited [`Observed::draft`].
    /// Here, unlike in a cluster file, a setting that was loaded and is now missing is removed.
    ///
    /// # Errors
    /// What this cluster or this user cannot have, at the paths of that draft.
    pub fn edit(
        context: &Context,
        base: &Observed,
        desired: &Cluster,
        secrets: &ClusterSecrets,
    ) -> Result<Self, Problems> {
        let (loaded, mut desired) = (base.cluster(), desired.clone());
        // Without the annotation Rancher upgrades the cluster, so leaving the choice out must mean no.
        desired.version_management = desired.version_management.or(loaded.version_management.and(Some(false)));
        let kept = field::stated(&desired);
        let removed = field::stated(&loaded).into_keys().filter(|field| !kept.contains_key(field));
        desired.unset.extend(removed.map(|field| field.0));
        let mut problems = Problems::default();
        let mut change = Self::update(context, base, &desired, secrets, &Draft::cluster_path(0), &mut problems);
        change.minds_cluster_agent = true;
        problems.or(change)
    }

    /// The change that takes this one back, given the cluster as it was saved. Creating a cluster has none.
    pub fn inverse(&self, saved: &Observed) -> Option<Self> {
        self.base()?;
        let swap =
            |edit: &Edit| Edit { field: edit.field.clone(), before: edit.after.clone(), after: edit.before.clone() };
        Some(Self::of_edits(saved, self.edits.iter().map(swap).collect()))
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
            let (old, mut new) = (logins::masked(&edit.before), logins::masked(&edit.after));
            if old == new {
                new = json::map_text(&new, &|text| text.replace("•@", "•(new)@"));
            }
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
        let Some(base) = self.base().filter(|base| base.has_connected()) else { return Vec::new() };
        let restarts = |agent: &Agent| {
            let is_shared = self.touches(ENV_VARS) && *agent != Agent::Webhook || self.touches("registry");
            is_shared || self.touches(agent.key()) || *agent == Agent::Cluster && self.forces_deploy()
        };
        base.agents().into_iter().filter(restarts).collect()
    }

    /// Whether Rancher must be told to deploy the cluster agent, since it would not notice that it should.
    pub fn forces_deploy(&self) -> bool {
        let Some(base) = self.base().filter(|_| self.minds_cluster_agent) else { return false };
        let saved = applied::overrides(base.fields());
        let mut fields = base.fields().clone();
        fields.extend(self.edits.iter().map(|edit| (edit.field.clone(), edit.after.clone())));
        let wanted = applied::overrides(&fields);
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

    pub(super) fn touches(&self, name: &str) -> bool {
        self.edits.iter().any(|edit| edit.field.is_named(name))
    }

    pub(super) fn of_edits(base: &Observed, edits: Vec<Edit>) -> Self {
        let minds_cluster_agent = edits.iter().any(|edit| edit.field.agent() == Some(Agent::Cluster));
        Self { subject: Subject::Existing(base.clone()), edits, minds_cluster_agent, pull_secret: None }
    }

    pub(super) fn create(
        context: &Context,
        cluster: &Cluster,
        secrets: &ClusterSecrets,
        path: &Path,
        problems: &mut Problems,
    ) -> Self {
        let may_choose_id =
            cluster.route() == Route::Custom || cluster.route() == Route::Import && context.reaches_local;
        let is_usable =
            |id: &str| may_choose_id && id != "local" && (cluster.route() == Route::Custom) == id.starts_with("c-m-");
        if cluster.id.as_deref().is_some_and(|id| !is_usable(id)) {
            let fix = "remove `id` to create the cluster, and Rancher will choose one";
            problems.error(path.key("id"), format!("Rancher shows you no cluster with this id; {fix}"));
        }
        let (mut fields, pull_secret) = wanted(context, cluster, secrets);
        fields.retain(|_, value| !value.is_null());
        let edits: Vec<Edit> =
            fields.into_iter().map(|(field, after)| Edit { field, before: Value::Null, after }).collect();
        for edit in &edits {
            problems.check(edit.field.path(path), check_scheduling(context, edit));
        }
        let object = render::cluster_object(&context.server, cluster, secrets, cluster.id.as_deref());
        let subject = Subject::New(Box::new(Creation { cluster: cluster.clone(), object }));
        Self { subject, edits, minds_cluster_agent: false, pull_secret }
    }

    pub(super) fn update(
        context: &Context,
        base: &Observed,
        cluster: &Cluster,
        secrets: &ClusterSecrets,
        path: &Path,
        problems: &mut Problems,
    ) -> Self {
        let (mut fields, pull_secret) = wanted(context, cluster, secrets);
        for field in base.fields().keys().filter(|field| cluster.unset.iter().any(|name| field.is_named(name))) {
            fields.entry(field.clone()).or_insert(Value::Null);
        }
        let variables = Field(ENV_VARS.into());
        if cluster.unset.iter().any(|name| name == PROXY_LOGIN) {
            fields.entry(variables.clone()).or_insert_with(|| logins::without(base.value(&variables)));
        } else if let Some(wanted) = fields.get_mut(&variables) {
            problems.check(variables.path(path), logins::keep(wanted, base.value(&variables)));
        }

        let minds_cluster_agent = cluster.cluster_agent.is_some()
            || cluster.unset.iter().any(|name| Field(name.clone()).agent() == Some(Agent::Cluster));
        let mut edits = Vec::new();
        for (field, after) in fields {
            let before = base.value(&field).clone();
            if after != before && (field == variables || after != logins::without(&before)) {
                let edit = Edit { field, before, after };
                problems
                    .check(edit.field.path(path), check(context, base, &edit).and(check_scheduling(context, &edit)));
                edits.push(edit);
            }
        }
        let pull_secret = pull_secret.filter(|_| edits.iter().any(|edit| edit.field.as_str() == PULL_SECRETS));
        Self { subject: Subject::Existing(base.clone()), edits, minds_cluster_agent, pull_secret }
    }
}

impl fmt::Debug for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Change({}, {:?})", self.name(), self.fields())
    }
}

/// The settings that `cluster` and its secrets ask for, and the Secret that a registry login needs.
fn wanted(context: &Context, cluster: &Cluster, secrets: &ClusterSecrets) -> (Fields, Option<Value>) {
    let mut cluster = cluster.clone();
    cluster.agent_env_vars = cluster.agent_env_vars.map(|list| proxy::with_login(&list, secrets.proxy.as_ref()));
    if cluster.route() != Route::Import || !context.server.version.has(Capability::VersionManagement) {
        cluster.version_management = None;
    }
    let objects = secrets.registry.as_ref().map(|_| render::rancher_objects(&context.server, &cluster, secrets));
    let pull_secret = objects.into_iter().flatten().find(|object| object.text("kind") == "Secret");
    if let Some((registry, secret)) = cluster.registry.as_mut().zip(pull_secret.as_ref()) {
        registry.pull_secrets.get_or_insert_with(|| vec![secret.text("metadata.name").into()]);
    }
    (field::stated(&cluster), pull_secret)
}

/// Refuses what Rancher would save and ignore, or drop without a word.
fn check(context: &Context, base: &Observed, edit: &Edit) -> Result<(), String> {
    let (field, places) = (&edit.field, places::of(base, &edit.field));
    let key = field.key();
    let is_protected = matches!(field.section(), "labels" | "annotations")
        && key.contains("cattle.io/")
        && (edit.after.is_null() || !key.starts_with("field.cattle.io/") || key.ends_with("/creatorId"));
    let has_reference = edit.after.as_array().into_iter().flatten().any(|variable| variable.has("valueFrom"));
    let refusal = match base.primary() {
        _ if places.is_empty() && field.as_str() == REGISTRY_URL => {
            "this kind of cluster can have one from Rancher 2.11"
        }
        _ if places.is_empty() => "this kind of cluster cannot have it",
        _ if places.iter().any(|(object, _)| base.object(*object).is_null()) => {
            "Rancher takes it from the cluster's provisioning object, which you cannot see; ask for ownership"
        }
        _ if base.kind() == ClusterKind::Local && field.agent() == Some(Agent::Cluster) && !edit.after.is_null() => {
            "Rancher's own cluster has no cluster agent"
        }
        Object::Provisioning if has_reference => "this kind of cluster takes only a plain `value`, not `valueFrom`",
        Object::Management if is_protected && !context.reaches_local => {
            "Rancher lets only users with access to its `local` cluster change such a key"
        }
        _ => return Ok(()),
    };
    Err(refusal.into())
}

fn check_scheduling(context: &Context, edit: &Edit) -> Result<(), String> {
    let is_scheduling = edit.field.agent().is_some() && edit.field.key() == SCHEDULING;
    if is_scheduling && !edit.after.is_null() && !context.allows_scheduling {
        return Err("needs Rancher's feature cluster-agent-scheduling-customization, which is off".into());
    }
    Ok(())
}
