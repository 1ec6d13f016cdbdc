//! Compares what the user wants with what Rancher has, and refuses what could not be carried out.

use serde_json::Value;

use super::{
    Change, ClusterKind, Context, Creation, Object, Observed,
    change::{Edit, Subject},
    field::{self, ENV_VARS, Field, Fields, PROXY_LOGIN, PULL_SECRETS, REGISTRY_URL, SCHEDULING},
    json::Json,
    logins, places, pull_secrets,
};
use crate::{
    ClusterSecrets, Draft, Problems,
    model::{Agent, Cluster, OptIn, Route},
    proxy, render,
    tree::Path,
};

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
        // Without the annotation Rancher goes ahead, so leaving a choice out must mean no.
        for opt_in in OptIn::ALL.into_iter().filter(|opt_in| loaded.opt_in(*opt_in).is_some()) {
            if desired.route().takes(opt_in.key()) {
                desired.opt_in_mut(opt_in).get_or_insert(false);
            }
        }
        let kept = field::stated(&desired);
        let is_removed = |field: &Field| !kept.contains_key(field) && OptIn::with_key(field.as_str()).is_none();
        let removed = field::stated(&loaded).into_keys().filter(is_removed);
        desired.unset.extend(removed.map(|field| field.0));
        let mut problems = Problems::default();
        let mut change = Self::update(context, base, &desired, secrets, &Draft::cluster_path(0), &mut problems);
        change.minds_cluster_agent = true;
        problems.or(change)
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
        let (mut fields, pull_secret) = wanted(context, cluster, secrets, None);
        problems.check(path.key(PROXY_LOGIN), check_login(cluster, &fields));
        fields.retain(|_, value| !value.is_null());
        let edits: Vec<Edit> =
            fields.into_iter().map(|(field, after)| Edit { field, before: Value::Null, after }).collect();
        for edit in &edits {
            problems.check(edit.field.path(path), check_scheduling(context, edit));
        }
        let object = render::cluster_object(&context.server, cluster, secrets, cluster.id.as_deref());
        let subject = Subject::New(Box::new(Creation { cluster: cluster.clone(), object }));
        Self {
            subject,
            edits,
            minds_cluster_agent: false,
            is_undo: false,
            has_day2_operations: false,
            pull_secret,
            profiles: Vec::new(),
        }
    }

    pub(super) fn update(
        context: &Context,
        base: &Observed,
        cluster: &Cluster,
        secrets: &ClusterSecrets,
        path: &Path,
        problems: &mut Problems,
    ) -> Self {
        let (mut fields, pull_secret) = wanted(context, cluster, secrets, Some(base));
        for field in base.fields().keys().filter(|field| cluster.unset.iter().any(|name| field.is_named(name))) {
            fields.entry(field.clone()).or_insert(Value::Null);
        }
        let variables = Field(ENV_VARS.into());
        if cluster.unset.iter().any(|name| name == PROXY_LOGIN) {
            fields.entry(variables.clone()).or_insert_with(|| logins::without(base.value(&variables)));
        } else if let Some(wanted) = fields.get_mut(&variables) {
            problems.check(variables.path(path), logins::keep(wanted, base.value(&variables)));
        }

        problems.check(path.key(PROXY_LOGIN), check_login(cluster, &fields));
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
        Self { minds_cluster_agent, pull_secret, ..Self::of_edits(&context.server, base, edits) }
    }
}

/// The settings that `cluster` and its secrets ask for, and the Secret that a registry login needs.
fn wanted(
    context: &Context,
    cluster: &Cluster,
    secrets: &ClusterSecrets,
    base: Option<&Observed>,
) -> (Fields, Option<Value>) {
    let mut cluster = cluster.clone();
    cluster.agent_env_vars = cluster.agent_env_vars.map(|list| proxy::with_login(&list, secrets.proxy.as_ref()));
    for opt_in in OptIn::ALL {
        if !cluster.can_opt_in(opt_in, &context.server.version) {
            *cluster.opt_in_mut(opt_in) = None;
        }
    }
    if let Some(base) = base.filter(|_| secrets.registry.is_some()) {
        // Rancher reads the Secret from the workspace that the cluster is in, whatever the file says.
        cluster.fleet_workspace_name = Some(base.workspace().into());
        pull_secrets::name_for_edit(&mut cluster, base);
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

fn check_login(cluster: &Cluster, fields: &Fields) -> Result<(), String> {
    let Some(variables) = fields.get(&Field(ENV_VARS.into())).filter(|_| cluster.proxy_login) else { return Ok(()) };
    let mut wanted = Value::Null;
    wanted[ENV_VARS] = variables.clone();
    if proxy::lacks_login(field::read_cluster(&wanted).env_vars()) { Err(proxy::NO_LOGIN.into()) } else { Ok(()) }
}

fn check_scheduling(context: &Context, edit: &Edit) -> Result<(), String> {
    let is_scheduling = edit.field.agent().is_some() && edit.field.key() == SCHEDULING;
    if is_scheduling && !edit.after.is_null() && !context.allows_scheduling {
        return Err("needs Rancher's feature cluster-agent-scheduling-customization, which is off".into());
    }
    Ok(())
}
