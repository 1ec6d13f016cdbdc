//! Turns a draft into an inventory, or into all of its problems at once.

mod affinity;
mod agent;
mod cloud;
mod cluster;
mod draft;
mod env;
mod profiles;
mod resources;
mod rewritten;
mod server;

use std::collections::{HashMap, HashSet};

use crate::{
    draft::Draft,
    file::{
        Agent, Cluster, ClusterFile, FORMAT_VERSION, Profile, identity,
        profile::{self, Order},
    },
    inventory::Inventory,
    server::Server,
    setting,
    text::wording::{quoted, suggest},
    tree::{self, Node, Path, Problem, Problems, Severity},
    version::Version,
};

pub use affinity::{LABEL_OPERATORS, NODE_OPERATORS};
pub use agent::{EFFECTS, customization};
pub use cluster::check_effective;
pub use env::env_vars;

/// The most clusters in one file.
pub const MAX_CLUSTERS: usize = 50_000;
/// What to say of a file that has more.
pub const TOO_MANY_CLUSTERS: &str = "more than the limit of 50,000 clusters; split the file";
const MAX_PROFILES: usize = 1_000;

/// Checks a whole file. `known` replaces what the file says about Rancher, which must not be another one.
pub(crate) fn cluster_file(document: &Node, known: Option<&Server>) -> Result<Inventory, Problems> {
    outline(document)?;
    let mut misshapen = Problems::default();
    let ClusterFile { rancher, profiles, mut clusters, .. } = tree::read(document, &Path::root(), &mut misshapen);

    let mut problems = Problems::default();
    rewritten::remove(&mut clusters, &mut problems);
    // Without a usable version, only what no release accepts is reported.
    let version = known.map(|server| server.version.clone()).or_else(|| rancher.version.parse().ok());
    let version = version.unwrap_or_else(Version::newest);
    known.iter().for_each(|known| server::check_same(&rancher, known, &mut problems));
    let server = known.cloned().or_else(|| server::server(rancher, &mut problems));
    let (profiles, mut own) = (profiles::check(profiles, document, &version, &mut problems), Vec::new());
    profiles::check_total(&profiles, document, &clusters)?;
    let is_warning = |problem: &Problem| problem.severity == Severity::Warning;
    let profiles_are_valid = problems.iter().all(is_warning);
    for (index, cluster) in clusters.iter_mut().enumerate() {
        let path = Draft::cluster_path(index);
        let known_problems = problems.len();
        cluster::check(cluster, &version, &path, &mut problems);
        let parts_are_valid = profiles_are_valid && problems[known_problems..].iter().all(is_warning);
        for agent in Agent::ALL {
            cluster.agent_mut(agent).iter_mut().for_each(|settings| settings.normalize());
        }
        own.extend((!profiles.is_empty()).then(|| Profile::of(cluster)));
        let matching = profiles.iter().filter(|scoped| scoped.matches_listed(cluster));
        let matching: Vec<&Profile> = matching.map(|scoped| &scoped.profile).collect();
        profile::inherit(cluster, &matching, Order::Own);
        setting::drop_unset(cluster);
        cluster::check_effective(cluster, !matching.is_empty() && parts_are_valid, &version, &path, &mut problems);
    }
    let clashes = check_unique(&clusters, server.as_ref(), &mut problems);

    // A value of the wrong shape was read as an empty one, so whatever else is said about it would mislead.
    let unread: HashSet<Vec<tree::Step>> = misshapen.iter().map(|problem| problem.path.steps().to_vec()).collect();
    let was_read = |steps: &[tree::Step]| (0..=steps.len()).all(|length| !unread.contains(&steps[..length]));
    misshapen.extend(problems.into_iter().filter(|problem| was_read(problem.path.steps())));
    match server {
        Some(server) if !misshapen.has_errors() => {
            Ok(Inventory::new(server, clusters, misshapen).with_profiles(profiles, own).with_clashes(clashes))
        }
        _ => Err(misshapen),
    }
}

/// Refuses, before any other work, a document that is no cluster file of this format or is past a limit.
pub fn outline(document: &Node) -> Result<(), Problems> {
    let refuse = |key: &str, message: String| Err(Problems::one(Path::of(&[key]), message));
    let format = document.field("version").as_str();
    if ["version", "rancher", "clusters"].iter().all(|key| *document.field(key) == Node::Null) {
        Err(Problems::one(Path::root(), "not a cluster file: it has no `version`, `rancher` or `clusters`"))
    } else if format.is_empty() {
        refuse("version", format!("required: start the file with `version: {FORMAT_VERSION}`"))
    } else if format != FORMAT_VERSION.to_string() {
        let hint = "Rancher's own version goes under `rancher`";
        refuse("version", format!("this Drover reads format {FORMAT_VERSION}, not {}; {hint}", quoted(format)))
    } else if document.field("clusters").items().len() > MAX_CLUSTERS {
        refuse("clusters", TOO_MANY_CLUSTERS.into())
    } else if document.field("profiles").items().len() > MAX_PROFILES {
        refuse("profiles", "more than the limit of 1,000 profiles".into())
    } else {
        Ok(())
    }
}

/// Gives the clusters whose id would be an earlier one's, by name, each with the place of that one.
fn check_unique(clusters: &[Cluster], server: Option<&Server>, problems: &mut Problems) -> HashMap<String, usize> {
    let (mut names, mut ids, mut clashes) = (HashMap::new(), HashMap::new(), HashMap::new());
    for (index, cluster) in clusters.iter().enumerate() {
        let path = || Draft::cluster_path(index);
        let id = server.map(|server| identity::id_of(cluster, server.url.as_str())).or_else(|| cluster.id.clone());
        if let Some(first) = names.insert(&cluster.name, index).filter(|_| !cluster.name.is_empty()) {
            problems.error(path().key("name"), format!("clusters[{first}] has this name too"));
        } else if let Some(first) = id.and_then(|id| ids.insert(id, index)) {
            match (&cluster.id, &clusters[first].id) {
                (Some(_), Some(_)) => problems.error(path().key("id"), format!("clusters[{first}] has this id too")),
                _ if cluster.name.is_empty() => {}
                _ => {
                    problems.warn(path().key("id"), identity::clash(&clusters[first]));
                    clashes.insert(cluster.name.clone(), first);
                }
            }
        }
    }
    clashes
}

/// Checks a word against the ones that Kubernetes or Rancher accepts.
fn one_of(word: &str, choices: &[&str]) -> Result<(), String> {
    match word {
        _ if choices.contains(&word) => Ok(()),
        "" => Err(format!("required: one of {}", choices.join(", "))),
        _ => Err(format!("{} is not valid; {}", quoted(word), suggest(word, choices))),
    }
}

/// The items of an optional list, each with its path.
fn each<T>(list: &Option<Vec<T>>, path: Path) -> impl Iterator<Item = (Path, &T)> {
    list.iter().flatten().enumerate().map(move |(index, item)| (path.index(index), item))
}
