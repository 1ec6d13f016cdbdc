//! Existing clusters as a cluster file that plans to no changes.

use std::collections::HashMap;

use drover_model::{
    draft::Draft,
    file::{Cluster, ClusterFile, FORMAT_VERSION, Rancher, Route},
    rancher::Observed,
    server::Server,
    setting::{self, Setting},
    tree::{Node, Path, Step},
};

/// A cluster file, and what could not go into it.
#[derive(Clone, Debug, PartialEq)]
pub struct Export {
    /// The file. It holds no secret.
    pub draft: Draft,
    /// One line for each setting or cluster that was left out, and will so be left alone.
    pub omissions: Vec<String>,
}

/// Describes `observed`, sorted by name.
pub fn cluster_file(server: &Server, observed: &[Observed]) -> Export {
    let (removing, present): (Vec<&Observed>, Vec<&Observed>) = observed.iter().partition(|found| found.is_removing());
    let omission = |found: &&Observed| format!("{}: the cluster is left out: Rancher is removing it", found.id());
    let mut omissions: Vec<String> = removing.iter().map(omission).collect();
    let mut clusters: Vec<Cluster> = present.into_iter().map(|found| describe(server, found, &mut omissions)).collect();
    clusters.sort_by(|a, b| (&a.name, &a.id).cmp(&(&b.name, &b.id)));
    // Rancher's names can repeat and the file's cannot, so such clusters go by their ids.
    let mut counts: HashMap<String, usize> = HashMap::new();
    clusters.iter().for_each(|cluster| *counts.entry(cluster.name.clone()).or_default() += 1);
    for cluster in clusters.iter_mut().filter(|cluster| counts[&cluster.name] > 1) {
        cluster.name = cluster.id.clone().unwrap_or_default();
    }
    let rancher = Rancher {
        url: server.url.to_string(),
        version: server.version.to_string(),
        settings: server.settings.for_rendering(),
        features: server.features.without_defaults(&server.version),
        ..Rancher::default()
    };
    let file = ClusterFile { version: FORMAT_VERSION, rancher, clusters, ..ClusterFile::default() };
    let mut export = Export { draft: Node::of(&file).into(), omissions };
    while export.omit_invalid(server) {}
    export
}

fn describe(server: &Server, found: &Observed, omissions: &mut Vec<String>) -> Cluster {
    let mut cluster = Cluster { proxy_login: found.has_proxy_login(), ..found.cluster() };
    if cluster.workspace(&server.settings) != found.workspace() {
        cluster.fleet_workspace_name = Some(found.workspace().into());
    }
    // Only a variable can say that its value is a secret. Other text is never altered, so it is left out whole.
    for (setting, value) in setting::stated(&cluster) {
        if setting != Setting::Variables && value != *found.expose(&setting) {
            omissions.push(format!("{}: {setting} is left out: it holds a secret", cluster.name));
            cluster.unset.push(setting.to_string());
        }
    }
    setting::drop_unset(&mut cluster);
    Cluster { unset: Vec::new(), ..cluster }
}

impl Export {
    /// Rancher stores what the file refuses, such as a toleration that no pod could have. Fixes the first problem
    /// of each cluster, and says whether there was any.
    fn omit_invalid(&mut self, server: &Server) -> bool {
        let problems = self.draft.validate_for(server).err().unwrap_or_default();
        let mut first = std::collections::BTreeMap::new();
        for problem in problems.errors() {
            if let [_, Step::Index(index), Step::Key(key), ..] = problem.path.steps() {
                first.entry(*index).or_insert((key.as_str(), problem));
            }
        }
        // From the end, so that dropping a cluster moves none that is still to be mended.
        for (index, (key, problem)) in first.iter().rev() {
            let cluster = Draft::cluster_path(*index);
            let [name, id, route] = ["name", "id", "route"].map(|key| self.draft.get(&cluster.key(key)).clone());
            let mut omit = |draft: &mut Draft, what: &str, path: &Path| {
                self.omissions.push(format!("{}: {what} is left out: {}", name.as_str(), problem.message));
                draft.set(path, Node::Null);
            };
            let is_about_creation = ["name", "id", "route"].contains(key) || !Route::Existing.takes(key);
            if is_about_creation && route.as_str() != Route::Existing.key() {
                self.draft.set(&cluster.key("route"), Node::text(Route::Existing.key()));
                Route::OWN_FIELDS.iter().for_each(|key| self.draft.set(&cluster.key(key), Node::Null));
            } else if *key == "name" && name != id {
                self.draft.set(&cluster.key("name"), id);
            } else if is_about_creation || *self.draft.get(&cluster.key(key)) == Node::Null {
                omit(&mut self.draft, "the cluster", &cluster);
            } else {
                omit(&mut self.draft, key, &cluster.key(key));
            }
        }
        !first.is_empty()
    }
}
