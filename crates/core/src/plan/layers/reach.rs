//! Plans the clusters that only a profile reaches, and makes a profile of one.

use std::collections::HashMap;

use super::Layers;
use crate::{
    ClusterSecrets, Index, Inventory, Problems, Severity,
    model::{Cluster, Profile, Route},
    plan::{Change, Context, Observed, Plan},
    proxy, redact,
    tree::Path,
    validate,
    wording::quoted,
};

/// Adds a change for each of `unlisted` that a profile reaches. The user did not pick these one by one, so one that
/// cannot have the settings is left out, and does not stop the rest.
pub(in crate::plan) fn add_unlisted(context: &Context, inventory: &Inventory, unlisted: &[&Observed], plan: &mut Plan) {
    let (mut remarks, mut alike) = (Vec::new(), Index::default());
    for base in unlisted {
        let layers = Layers::of(inventory, None, Some(base));
        if layers.profiles().is_empty() {
            continue;
        }
        let (mut cluster, mut problems) = (layers.settled(), Problems::default());
        let change = Change::update(context, base, &cluster, &ClusterSecrets::default(), &Path::root(), &mut problems);
        if !change.is_empty() {
            // The route decides what a cluster can take, and `existing` could be any.
            cluster.route = Some(if base.kind().has_managed_nodes() { Route::Custom } else { base.kind().route() });
            validate::check_effective(&cluster, true, &context.server.version, &Path::root(), &mut problems);
        }
        for problem in problems.iter() {
            let remark = format!("{}{problem}", if problem.severity == Severity::Error { "left out: " } else { "" });
            alike.add(remark.clone(), remarks.len());
            remarks.push((remark, base));
        }
        match problems.has_errors() {
            true => plan.left_out += 1,
            false => plan.changes.push(change.given_by(&layers)),
        }
    }
    for group in alike.into_groups() {
        let ((remark, first), others) = (&remarks[group[0]], group.len() - 1);
        let others = if others > 0 { format!(" and {others} more") } else { String::new() };
        plan.warnings.warn(Path::of(&["profiles"]), format!("{}{others}: {remark}", quoted(first.name())));
    }
}

/// Warns of the profiles that reach fewer clusters than their author may think.
pub(in crate::plan) fn check_reach(
    inventory: &Inventory,
    all: &[Observed],
    unlisted: &[&Observed],
    problems: &mut Problems,
) {
    let mut known = HashMap::<String, usize>::new();
    if inventory.profiles().iter().any(|scoped| scoped.profile.clusters.is_some()) {
        for name in all.iter().flat_map(|found| [found.id(), found.name()]) {
            known.insert(name.into(), 0);
        }
    }
    for (index, scoped) in inventory.profiles().iter().enumerate() {
        let path = Path::of(&["profiles"]).index(index);
        for (index, name) in scoped.profile.clusters.iter().flatten().enumerate() {
            if !known.contains_key(name) && inventory.get(name).is_none() {
                let message = format!("Rancher shows you no cluster {}", quoted(name));
                problems.warn(path.key("clusters").index(index), message);
            }
        }
        let matches = |found: &Observed| scoped.reaches(found);
        if scoped.reaches_rancher && inventory.clusters().is_empty() && !all.iter().any(matches) {
            problems.warn(path, "matches no cluster that Rancher shows you");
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
pub(in crate::plan) fn check_settled(context: &Context, cluster: &Cluster, path: &Path, problems: &mut Problems) {
    let mut found = Problems::default();
    validate::check_effective(cluster, true, &context.server.version, path, &mut found);
    problems.extend(found.errors().cloned());
}

/// A profile with the agent settings of `cluster`, and a line for each thing that it leaves out.
pub fn profile_of(cluster: &Observed) -> (Profile, Vec<String>) {
    let (own, mut omissions) = (cluster.cluster(), Vec::new());
    let mut profile = Profile { name: own.name.clone(), ..Profile::of(&own) };
    if let Some(variables) = &mut profile.agent_env_vars {
        variables.retain(|variable| {
            let is_secret = redact::names_secret(&variable.name) && !proxy::value_of(variable).is_empty();
            if is_secret {
                omissions.push(format!("{} is left out, as it may be a secret", quoted(&variable.name)));
            }
            !is_secret
        });
    }
    if cluster.has_proxy_login() {
        omissions.push("the proxy's login is left out; a cluster keeps one that it has for the same address".into());
    }
    (profile, omissions)
}
