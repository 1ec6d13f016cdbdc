//! Plans the clusters that only a profile reaches, and makes a profile of one.

use std::collections::HashSet;

use drover_model::{
    file::{Cluster, Profile, Route, proxy},
    inventory::Inventory,
    rancher::Observed,
    record::LeftOut,
    secret::variable,
    secrets_file::{ClusterSecrets, Missing, Secrets},
    text::wording::quoted,
    tree::{Path, Problems, Severity},
    validate,
};
use indexmap::IndexMap;

use super::Layers;
use crate::plan::{Change, Context, Plan, not_found};

/// Adds a change for each of `unlisted` that a profile reaches. The user did not pick these one by one, so one that
/// cannot have the settings is left out, and does not stop the rest.
pub(crate) fn add_unlisted(
    context: &Context,
    inventory: &Inventory,
    secrets: &Secrets,
    unlisted: &[&Observed],
    plan: &mut Plan,
) {
    let mut remarks = IndexMap::<String, Vec<&Observed>>::new();
    for base in unlisted {
        let layers = Layers::of(inventory, None, Some(base));
        if layers.profiles().is_empty() {
            continue;
        }
        let (mut cluster, mut problems) = (layers.settled(), Problems::default());
        let own = secrets.named(base.name());
        let change = Change::update(context, base, &cluster, &own, &Path::root(), &mut problems);
        if !change.is_empty() {
            // The route decides what a cluster can take, and `existing` could be any.
            cluster.route = Some(if base.kind().has_managed_nodes() { Route::Custom } else { base.kind().route() });
            validate::check_effective(&cluster, true, &context.server.version, &Path::root(), &mut problems);
        }
        for problem in problems.iter() {
            let remark = format!("{}{problem}", if problem.severity == Severity::Error { "left out: " } else { "" });
            remarks.entry(remark).or_default().push(base);
        }
        if problems.has_errors() {
            plan.missing_secrets.extend(missing_secret(base, &cluster, &own));
        }
        match problems.errors().next() {
            Some(error) => plan.left_out.push(LeftOut {
                id: Some(base.id().into()),
                name: base.name().into(),
                why: error.to_string(),
            }),
            None => plan.changes.push(change.given_by(&layers)),
        }
    }
    for (remark, clusters) in remarks {
        let others = if clusters.len() > 1 { format!(" and {} more", clusters.len() - 1) } else { String::new() };
        plan.warnings.warn(Path::of(&["profiles"]), format!("{}{others}: {remark}", quoted(clusters[0].name())));
    }
}

/// The secret that `wanted` needs, and that neither the cluster as it is nor `secrets` have.
fn missing_secret(base: &Observed, wanted: &Cluster, secrets: &ClusterSecrets) -> Option<Missing> {
    let current = base.cluster();
    let mut changed = secrets.fill(wanted.env_vars());
    changed.retain(|entry| !current.env_vars().contains(entry));
    Missing::among(&changed, wanted.proxy_login || base.has_proxy_login())
}

/// Warns of the profiles that reach fewer clusters than their author may think.
pub(crate) fn check_reach(inventory: &Inventory, all: &[Observed], unlisted: &[&Observed], problems: &mut Problems) {
    let mut known = HashSet::new();
    if inventory.profiles().iter().any(|scoped| scoped.profile.clusters.is_some()) {
        known.extend(all.iter().flat_map(|found| [found.id(), found.name()]));
    }
    for (index, scoped) in inventory.profiles().iter().enumerate() {
        let path = Path::of(&["profiles"]).index(index);
        for (index, name) in scoped.profile.clusters.iter().flatten().enumerate() {
            if !known.contains(name.as_str()) && inventory.get(name).is_none() {
                let message = not_found(name);
                problems.warn(path.key("clusters").index(index), message);
            }
        }
        let matches = |found: &Observed| found.is_reached_by(scoped);
        if scoped.reaches_rancher && inventory.clusters().is_empty() && !all.iter().any(matches) {
            problems.warn(path, "matches no cluster that you have access to");
        } else if !scoped.reaches_rancher
            && scoped.profile.scope.is_none()
            && unlisted.iter().any(|found| matches(found))
        {
            let choice = "add `scope: rancher` to reach them, or `scope: file` to say that they are not meant";
            problems.warn(path, format!("also matches clusters that this file lacks; {choice}"));
        }
    }
}

/// Checks a listed cluster once its profiles lie over what Rancher has. The file alone has been checked already.
pub(crate) fn check_settled(context: &Context, cluster: &Cluster, path: &Path, problems: &mut Problems) {
    let mut found = Problems::default();
    validate::check_effective(cluster, true, &context.server.version, path, &mut found);
    problems.extend(found.errors().cloned());
}

/// A profile with the agent settings of `cluster`, and a line for each thing that it leaves out.
pub fn profile_of(cluster: &Observed) -> (Profile, Vec<String>) {
    let (own, mut omissions) = (cluster.cluster(), Vec::new());
    let mut profile = Profile { name: own.name.clone(), ..Profile::of(&own) };
    if let Some(variables) = &mut profile.agent_env_vars {
        for secret in variables.extract_if(.., |entry| proxy::value_of(entry) == variable::PLACEHOLDER) {
            omissions.push(format!("{} is left out, as it may be a secret", quoted(&secret.name)));
        }
    }
    if cluster.has_proxy_login() {
        omissions.push("the proxy's login is left out; a cluster keeps one that it has for the same address".into());
    }
    (profile, omissions)
}
