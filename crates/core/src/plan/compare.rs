//! Compares what the user wants with what Rancher has, and refuses what could not be carried out.

use drover_model::{
    draft::Draft,
    file::{Agent, Cluster, OptIn, Route},
    rancher::{ClusterKind, Object, Observed, places},
    secret::{self, Secret, variable},
    secrets_file::{ClusterSecrets, Missing},
    setting::{self, AgentSetting, PROXY_LOGIN, Setting, Values, secrets},
    text::{json::Json, wording::quoted},
    tree::{Path, Problems},
};
use serde_json::{Value, json};

use super::{Change, Context, Creation, Edit, change::Subject, pull_secrets};
use crate::render::{self, Existence};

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
        let kept = setting::stated(&desired);
        let is_removed = |setting: &Setting| !kept.contains_key(setting) && !matches!(setting, Setting::OptIn(_));
        let removed = setting::stated(&loaded).into_keys().filter(is_removed);
        desired.unset.extend(removed.map(String::from));
        let mut problems = Problems::default();
        let mut change = Self::update(context, base, &desired, secrets, &Draft::cluster_path(0), &mut problems);
        change.minds_cluster_agent = true;
        problems.or(change)
    }

    pub(crate) fn create(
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
            problems
                .error(path.key("id"), format!("no cluster with this id was found, or you lack access to it; {fix}"));
        }
        let (mut values, pull_secret) = wanted(context, cluster, secrets, None);
        check_secrets(cluster, &values, path, problems);
        values.retain(|_, value| !value.is_null());
        let edits: Vec<Edit> =
            values.into_iter().map(|(setting, after)| Edit { setting, before: Value::Null, after }).collect();
        for edit in &edits {
            problems.check(edit.setting.path(path), check_scheduling(context, edit).and(check_unmasked(edit)));
        }
        let object =
            render::cluster_object(&context.server, cluster, secrets, cluster.id.as_deref(), Existence::MayBeNew);
        let subject = Subject::New(Box::new(Creation { cluster: cluster.clone(), object: Secret::new(object) }));
        Self {
            subject,
            edits,
            minds_cluster_agent: false,
            is_undo: false,
            has_day2_operations: false,
            pull_secret,
            rotates_login: false,
            profiles: Vec::new(),
        }
    }

    pub(crate) fn update(
        context: &Context,
        base: &Observed,
        cluster: &Cluster,
        secrets: &ClusterSecrets,
        path: &Path,
        problems: &mut Problems,
    ) -> Self {
        let (mut values, pull_secret) = wanted(context, cluster, secrets, Some(base));
        for setting in
            base.expose_values().keys().filter(|setting| cluster.unset.iter().any(|name| setting.is_named(name)))
        {
            values.entry(setting.clone()).or_insert(Value::Null);
        }
        let current = base.expose(&Setting::Variables);
        let drops_login = cluster.unset.iter().any(|name| name == PROXY_LOGIN);
        if drops_login {
            values.entry(Setting::Variables).or_insert_with(|| secrets::without_proxy_logins(current));
        }
        if let Some(wanted) = values.get_mut(&Setting::Variables) {
            let current = if drops_login { &secrets::without_proxy_logins(current) } else { current };
            problems.check(Setting::Variables.path(path), keep_secrets(wanted, current));
        }
        check_secrets(cluster, &values, path, problems);

        let is_cluster_agents = |name: &String| name.split('.').next() == Some(Agent::Cluster.key());
        let minds_cluster_agent = cluster.cluster_agent.is_some() || cluster.unset.iter().any(is_cluster_agents);
        let mut edits = Vec::new();
        for (setting, after) in values {
            let before = base.expose(&setting).clone();
            // A form shows other text without the secret in it, and that is no edit.
            let is_as_shown = setting != Setting::Variables && after == secrets::for_file(&before);
            if after != before && !is_as_shown {
                let edit = Edit { setting, before, after };
                let checked =
                    check(context, base, &edit).and(check_scheduling(context, &edit)).and(check_unmasked(&edit));
                problems.check(edit.setting.path(path), checked);
                edits.push(edit);
            }
        }
        Self { minds_cluster_agent, pull_secret, ..Self::of_edits(&context.server, base, edits) }
    }
}

/// The settings that `cluster` and its secrets ask for, and the Secret that a registry login needs.
fn wanted(
    context: &Context,
    cluster: &Cluster,
    secrets: &ClusterSecrets,
    base: Option<&Observed>,
) -> (Values, Option<Secret<Value>>) {
    let mut cluster = cluster.clone();
    cluster.agent_env_vars = cluster.agent_env_vars.map(|list| secrets.fill(&list));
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
    let pull_secret = render::registry_secret(&context.server, &cluster, secrets);
    if let Some((registry, secret)) = cluster.registry.as_mut().zip(pull_secret.as_ref()) {
        registry.pull_secrets.get_or_insert_with(|| vec![secret.text("metadata.name").into()]);
    }
    (setting::stated(&cluster), pull_secret.map(Secret::new))
}

/// Refuses what Rancher would save and ignore, or drop without a word.
fn check(context: &Context, base: &Observed, edit: &Edit) -> Result<(), String> {
    let (setting, places) = (&edit.setting, places::of(base, &edit.setting));
    let is_protected = match setting {
        Setting::Label(key) | Setting::Annotation(key) if key.contains("cattle.io/") => {
            edit.after.is_null() || !key.starts_with("field.cattle.io/") || key.ends_with("/creatorId")
        }
        _ => false,
    };
    let has_reference = edit.after.as_array().into_iter().flatten().any(|variable| variable.has("valueFrom"));
    let refusal = match base.primary() {
        _ if places.is_empty() && *setting == Setting::RegistryUrl => {
            "this kind of cluster can have one from Rancher 2.11"
        }
        _ if places.is_empty() => "this kind of cluster cannot have it",
        _ if places.iter().any(|place| base.expose_object(place.object).is_null()) => {
            "Rancher takes it from the cluster's provisioning object, which you cannot see; ask for ownership"
        }
        _ if base.kind() == ClusterKind::Local && setting.agent() == Some(Agent::Cluster) && !edit.after.is_null() => {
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

/// Refuses variables that still lack a secret, once both the secrets file and Rancher have given theirs.
fn check_secrets(cluster: &Cluster, values: &Values, path: &Path, problems: &mut Problems) {
    let Some(variables) = values.get(&Setting::Variables) else { return };
    let wanted = setting::read_cluster(&json!({"agentEnvVars": variables}));
    match Missing::among(wanted.env_vars(), cluster.proxy_login) {
        Some(missing @ Missing::ProxyLogin(_)) => problems.error(path.key(PROXY_LOGIN), missing.to_string()),
        Some(missing @ Missing::Variable(_)) => problems.error(Setting::Variables.path(path), missing.to_string()),
        None => {}
    }
}

/// Gives `wanted` variables the secrets that `current` ones have, where the file leaves those out.
///
/// # Errors
/// A proxy would lose its login, which would cut the agent off. A login is never carried to another address, since
/// that would send the password to a host that it was not meant for.
fn keep_secrets(wanted: &mut Value, current: &Value) -> Result<(), String> {
    let current = current.as_array().map_or(&[][..], Vec::as_slice);
    for entry in wanted.as_array_mut().into_iter().flatten() {
        let name = entry.text("name");
        let value = entry.text("value");
        let namesake = current.iter().find(|old| old.text("name") == name);
        let has_login = |address: &str| variable::names_proxy(name) && secret::login_in_proxy(address).is_some();
        let kept = match value {
            "" => None,
            variable::PLACEHOLDER => namesake.filter(|old| old.has("value")),
            _ => namesake.into_iter().chain(current).find(|old| is_without_secret(value, old)),
        };
        match kept {
            Some(old) => entry["value"] = old["value"].clone(),
            None if namesake.is_some_and(|old| has_login(old.text("value")))
                && !value.is_empty()
                && !has_login(value) =>
            {
                return Err(format!(
                    "Rancher holds a login for {}, and it is not sent to a new address; give the login with the \
                     secrets, under `proxy`, or drop it with `unset: [proxyLogin]`",
                    quoted(name)
                ));
            }
            None => {}
        }
    }
    Ok(())
}

/// Whether `value` is that of the variable `old`, with or without the login or token in it.
fn is_without_secret(value: &str, old: &Value) -> bool {
    let whole = old.text("value");
    let bare = secret::strip(&variable::without_proxy_login(old.text("name"), whole));
    // An address gets the scheme that it lacked along with its login.
    let short = bare.strip_prefix("http://").filter(|_| bare != whole);
    value == whole || value == bare || Some(value) == short
}

fn check_unmasked(edit: &Edit) -> Result<(), String> {
    if secrets::has_mask(&edit.after) && !secrets::has_mask(&edit.before) {
        return Err(
            "the dots stand for a secret that was hidden, and Rancher has another value; give the real one".into()
        );
    }
    Ok(())
}

fn check_scheduling(context: &Context, edit: &Edit) -> Result<(), String> {
    let is_scheduling = matches!(edit.setting, Setting::Agent(_, AgentSetting::Scheduling));
    if is_scheduling && !edit.after.is_null() && !context.allows_scheduling {
        return Err("needs Rancher's feature cluster-agent-scheduling-customization, which is off".into());
    }
    Ok(())
}
