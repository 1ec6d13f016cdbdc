//! Turns a valid cluster into files. The same input always gives the same bytes.

pub(crate) mod agent;
pub(crate) mod features;
pub(crate) mod pull_secret;
pub(crate) mod sides;

mod archive;
mod commands;
mod environment;
mod file;
mod object;
mod rancher;
mod rbac;

use std::collections::HashSet;

pub use agent::{AGENT_NAME, AGENT_NAMESPACE, agent_objects};
pub use archive::archive;
pub(crate) use commands::node_commands;
pub use commands::{NodeCommand, shell_word};
pub(crate) use file::objects_file;
pub use file::{File, Output, Usage};
pub use rancher::VERSION_MANAGEMENT;
pub(crate) use rancher::{cluster_object, known_id, rancher_objects};
pub(crate) use sides::{check_id, rancher_side};

pub use crate::export::format::Format;
use crate::{ClusterSecrets, Inventory, Problems, Secrets, export::Repository, model::Cluster};

/// What a format is given to render one cluster.
pub(crate) struct Request<'a> {
    pub inventory: &'a Inventory,
    pub cluster: &'a Cluster,
    pub secrets: &'a ClusterSecrets,
    pub repository: &'a Repository,
}

impl Request<'_> {
    /// Whether the proxy needs a login that neither file gives.
    pub fn lacks_login(&self) -> bool {
        self.cluster.proxy_login && self.secrets.proxy.is_none() && crate::proxy::lacks_login(self.cluster.env_vars())
    }

    pub fn refuse(&self, message: &str) -> Result<(), Problems> {
        Err(Problems::one(self.inventory.path_of(self.cluster), message))
    }
}

/// Renders one cluster of `inventory`.
///
/// # Errors
/// A secret that this format needs is missing, the cluster needs an `id`, or the format cannot hold a setting safely.
pub fn render(inventory: &Inventory, cluster: &Cluster, secrets: &Secrets, format: Format) -> Result<Output, Problems> {
    let request = Request { inventory, cluster, secrets: secrets.of(cluster), repository: &Repository::default() };
    format.check(&request).map(|()| format.render(&request))
}

/// Finds what would stop [`render`], without rendering.
///
/// # Errors
/// As [`render`].
pub fn check(inventory: &Inventory, cluster: &Cluster, secrets: &Secrets, format: Format) -> Result<(), Problems> {
    format.check(&Request { inventory, cluster, secrets: secrets.of(cluster), repository: &Repository::default() })
}

/// Renders `clusters` of `inventory`, each only when it is asked for. A file that they share comes with the first.
///
/// # Errors
/// What would stop any of them, so that a run over many clusters writes all or nothing.
pub fn render_all<'a>(
    inventory: &'a Inventory,
    clusters: &'a [Cluster],
    secrets: &'a Secrets,
    format: Format,
    repository: &'a Repository,
) -> Result<Outputs<'a>, Problems> {
    let outputs = Outputs { inventory, clusters, secrets, format, repository, shared: HashSet::new() };
    let refusals = clusters.iter().filter_map(|cluster| format.check(&outputs.request(cluster)).err());
    refusals.flatten().collect::<Problems>().or(outputs)
}

/// Clusters that have passed a format's checks. Iterating renders them.
#[derive(Clone)]
pub struct Outputs<'a> {
    inventory: &'a Inventory,
    clusters: &'a [Cluster],
    secrets: &'a Secrets,
    format: Format,
    repository: &'a Repository,
    shared: HashSet<String>,
}

impl<'a> Outputs<'a> {
    /// Parts of `size` clusters, to render side by side. Each brings its own copy of the shared files.
    pub fn parts(&self, size: usize) -> Vec<Self> {
        self.clusters.chunks(size).map(|clusters| Self { clusters, ..self.clone() }).collect()
    }

    fn request(&self, cluster: &'a Cluster) -> Request<'a> {
        Request { inventory: self.inventory, cluster, secrets: self.secrets.of(cluster), repository: self.repository }
    }
}

impl<'a> Iterator for Outputs<'a> {
    type Item = (&'a Cluster, Output);

    fn next(&mut self) -> Option<Self::Item> {
        let cluster = self.clusters.split_off_first()?;
        let mut output = self.format.render(&self.request(cluster));
        output.files.retain(|file| file.usage != Usage::SharedExport || self.shared.insert(file.name.clone()));
        Some((cluster, output))
    }
}
