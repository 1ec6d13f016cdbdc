//! What differs between the clusters that a user describes and those that Rancher has, and how to close the gap.
//!
//! Editing one cluster is a [`Change`]. A cluster file is a [`Plan`] of many.

mod change;
mod compare;
mod conflict;
mod group;
mod layers;
mod pull_secrets;
mod recovery;
mod risk;
mod write;

use std::collections::{BTreeSet, HashMap, HashSet};

use drover_model::{
    file::{Cloud, Cluster, Route},
    inventory::Inventory,
    rancher::Observed,
    record::LeftOut,
    secrets_file::{Missing, Secrets},
    server::Server,
    text::wording::quoted,
    tree::{Path, Problems},
};
use layers::reach;

pub use change::Change;
pub(crate) use change::Edit;
pub use conflict::{Clash, Conflict, Keep};
pub use group::{Group, groups};
pub use layers::{Drift, Layers, Origin, Source, reach::profile_of};
pub use pull_secrets::{PullSecret, RegistryLogin};
pub use risk::Risk;
pub(crate) use risk::{can_cut_off, is_vital, steers_connection};
pub use write::{Creation, Write, is_synced};

/// What a plan must know about the Rancher that it is for, and about the user.
#[derive(Clone, Debug, PartialEq)]
pub struct Context {
    /// Rancher's address, version and settings.
    pub server: Server,
    /// Whether the user may reach Rancher's own cluster, which allows writes with a guard against concurrent edits.
    pub reaches_local: bool,
    /// Whether the feature `cluster-agent-scheduling-customization` is on.
    pub allows_scheduling: bool,
}

/// The changes that make Rancher agree with a cluster file.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// One change for each cluster that Drover can act on, those of the file first. Some may be empty.
    pub changes: Vec<Change>,
    /// What the file asks for that Drover leaves alone.
    pub warnings: Problems,
    /// The clusters that were asked for and cannot have their change, or all of it. The warnings name them too.
    pub left_out: Vec<LeftOut>,
    /// The Cluster API clusters that Turtles has yet to import, so that there is nothing to change.
    pub not_imported: Vec<LeftOut>,
    /// The secrets that were not given, for want of which clusters are left out.
    pub missing_secrets: BTreeSet<Missing>,
}

/// Plans a cluster file. Clusters that it does not reach, and fields that it leaves out, are left alone.
///
/// # Errors
/// Everything that could not be carried out, each at its place in the file.
pub fn plan(
    context: &Context,
    inventory: &Inventory,
    secrets: &Secrets,
    observed: &[Observed],
) -> Result<Plan, Problems> {
    let by_id: HashMap<&str, &Observed> = observed.iter().map(|found| (found.id(), found)).collect();
    let mut by_name: HashMap<String, Vec<&Observed>> = HashMap::new();
    for found in observed {
        by_name.entry(found.name().to_ascii_lowercase()).or_default().push(found);
    }
    by_name.values_mut().for_each(prefer_present);
    let (mut problems, mut changes, mut claimed) = (Problems::default(), Vec::new(), HashMap::new());
    let mut registered = HashMap::new();
    let mut not_imported = Vec::new();
    for (index, cluster) in inventory.clusters().iter().enumerate() {
        let path = inventory.path_of(cluster);
        let namesakes = by_name.get(&cluster.name).map_or(&[][..], Vec::as_slice);
        let with_id = cluster.id.as_deref().and_then(|id| by_id.get(id).copied());
        match problems.check(path.key("name"), counterpart(cluster, with_id, namesakes)) {
            Some(Some(found)) if found.is_removing() => {
                let advice = "wait until it is gone, and then run this again to create a new one";
                problems.error(path.key("name"), format!("Rancher is removing this cluster, {}; {advice}", found.id()));
            }
            Some(Some(found)) => {
                if let Some(other) = claimed.insert(found.id(), &cluster.name) {
                    problems.error(path.key("name"), format!("{} is this cluster too", quoted(other)));
                }
                left_alone(cluster, found, &path, &mut problems);
                let layers = Layers::of(inventory, Some(cluster), Some(found));
                let settled = layers.settled();
                let change = Change::update(context, found, &settled, &secrets.of(cluster), &path, &mut problems);
                if !layers.profiles().is_empty() && !change.is_empty() {
                    reach::check_settled(context, &settled, &path, &mut problems);
                }
                changes.push(change.given_by(&layers));
            }
            Some(None) if cluster.route() == Route::Capi => {
                let why = "Rancher Turtles has not imported it yet, and only Turtles can";
                problems.warn(path, format!("skipped: {why}"));
                not_imported.push(LeftOut { id: None, name: cluster.name.clone(), why: why.into() });
            }
            Some(None) => {
                let change = Change::create(context, cluster, &secrets.of(cluster), &path, &mut problems);
                // Rancher looks for a second registration before it saves, so it misses one made at the same moment.
                if let Some(other) =
                    change.creation().and_then(cloud_identity).and_then(|it| registered.insert(it, index))
                {
                    let other = quoted(&inventory.clusters()[other].name);
                    problems.error(path, format!("{other} registers this cloud cluster too"));
                }
                changes.push(change);
            }
            None => {}
        }
    }
    let unlisted: Vec<&Observed> =
        observed.iter().filter(|found| !claimed.contains_key(found.id()) && !found.is_removing()).collect();
    reach::check_reach(inventory, observed, &unlisted, &mut problems);
    let mut plan = problems.clone().or(Plan { changes, warnings: problems, not_imported, ..Plan::default() })?;
    if inventory.profiles().iter().any(|scoped| scoped.reaches_rancher) {
        reach::add_unlisted(context, inventory, secrets, &unlisted, &mut plan);
    }
    Ok(plan)
}

/// The cluster that a user named, by its id or its name.
///
/// # Errors
/// There is none, or there are several of that name.
pub fn find<'a>(observed: &'a [Observed], name: &str) -> Result<&'a Observed, String> {
    let mut namesakes: Vec<&Observed> = observed.iter().filter(|found| found.name() == name).collect();
    prefer_present(&mut namesakes);
    match (observed.iter().find(|found| found.id() == name), &namesakes[..]) {
        (Some(found), _) | (None, &[found]) => Ok(found),
        (None, []) => Err(not_found(name)),
        (None, several) => Err(ambiguous(several)),
    }
}

/// What to say of a name or an id that none of the user's clusters has.
pub fn not_found(name: &str) -> String {
    format!("cluster {} was not found, or you lack access", quoted(name))
}

/// Drops the clusters that are being removed, unless there is no other of their name.
fn prefer_present(namesakes: &mut Vec<&Observed>) {
    if namesakes.iter().any(|found| !found.is_removing()) {
        namesakes.retain(|found| !found.is_removing());
    }
}

/// Whether a plan of `inventory` could be about a cluster, going by what is known of it so far.
pub fn reach_of(inventory: &Inventory) -> impl Fn(&Observed) -> bool {
    let ids: HashSet<&str> = inventory.clusters().iter().filter_map(|cluster| cluster.id.as_deref()).collect();
    move |found| {
        let is_listed = ids.contains(found.id()) || inventory.get(&found.name().to_ascii_lowercase()).is_some();
        is_listed || inventory.profiles().iter().any(|scoped| scoped.reaches_rancher && found.is_reached_by(scoped))
    }
}

/// The cluster in Rancher that `cluster` describes, or none if it is still to be created.
fn counterpart<'a>(
    cluster: &Cluster,
    with_id: Option<&'a Observed>,
    namesakes: &[&'a Observed],
) -> Result<Option<&'a Observed>, String> {
    match (&cluster.id, with_id, namesakes) {
        (Some(id), Some(found), _) if *id == cluster.name || found.name().eq_ignore_ascii_case(&cluster.name) => {
            Ok(Some(found))
        }
        (Some(id), Some(found), _) => Err(format!(
            "Rancher calls {id} {}, and Drover never renames; correct the name or the id",
            quoted(found.name())
        )),
        (Some(id), None, [other, ..]) => Err(format!("Rancher's cluster of this name is {}, not {id}", other.id())),
        (_, _, []) if cluster.route() == Route::Existing => {
            Err("this cluster was not found, or you lack access to it, and route `existing` never creates one".into())
        }
        (_, _, []) => Ok(None),
        (None, _, [found]) if found.is_described_by(cluster) => Ok(Some(found)),
        (None, _, [found]) => Err(format!(
            "Rancher has another cluster of this name ({}, {}); choose another name, or edit that one by its id",
            found.id(),
            found.kind().title()
        )),
        (None, _, several) => Err(ambiguous(several)),
    }
}

/// What tells a cluster that is to be registered from every other in the clouds.
fn cloud_identity(creation: &Creation) -> Option<String> {
    let configs = Cloud::ALL.map(|cloud| &creation.object.expose()["spec"][cloud.config_field()]);
    configs.iter().find(|config| !config.is_null()).map(ToString::to_string)
}

fn ambiguous(several: &[&Observed]) -> String {
    let ids: Vec<&str> = several.iter().map(|found| found.id()).collect();
    format!("several clusters have this name ({}); give the id of one", ids.join(", "))
}

/// Warns of the fields that count only when a cluster is created, where they differ from Rancher's.
fn left_alone(cluster: &Cluster, found: &Observed, path: &Path, problems: &mut Problems) {
    let theirs = found.cluster();
    let differs = |ours: &Option<String>, theirs: &str| ours.as_deref().is_some_and(|ours| ours != theirs);
    let release = theirs.kubernetes_version.as_deref().unwrap_or_default();
    for (key, is_different, reason) in [
        ("fleetWorkspaceName", differs(&cluster.fleet_workspace_name, found.workspace()), "move a cluster"),
        ("kubernetesVersion", differs(&cluster.kubernetes_version, release), "upgrade a cluster"),
        (
            "route",
            !found.is_described_by(cluster),
            "change its kind or its cloud identity; to start again, use `drover detach`",
        ),
    ] {
        if is_different {
            problems.warn(path.key(key), format!("differs from Rancher and is left alone: Drover does not {reason}"));
        }
    }
}
