//! Renders one cluster, or many, in any format.

use std::collections::HashSet;

use drover_model::{file::Cluster, inventory::Inventory, secrets_file::Secrets, tree::Problems};

use super::Format;
use crate::render::{Output, Repository, Request, Usage};

/// Renders one cluster of `inventory`.
///
/// # Errors
/// A secret that this format needs is missing, the cluster needs an `id`, or the format cannot hold a setting safely.
pub fn render(inventory: &Inventory, cluster: &Cluster, secrets: &Secrets, format: Format) -> Result<Output, Problems> {
    let request = Request { inventory, cluster, secrets: &secrets.of(cluster), repository: &Repository::default() };
    format.check(&request).map(|()| format.render(&request))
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
    let refusals =
        clusters.iter().filter_map(|cluster| outputs.with_request(cluster, |request| format.check(request)).err());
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

    fn with_request<T>(&self, cluster: &Cluster, work: impl FnOnce(&Request) -> T) -> T {
        work(&Request {
            inventory: self.inventory,
            cluster,
            secrets: &self.secrets.of(cluster),
            repository: self.repository,
        })
    }
}

impl<'a> Iterator for Outputs<'a> {
    type Item = (&'a Cluster, Output);

    fn next(&mut self) -> Option<Self::Item> {
        let cluster = self.clusters.split_off_first()?;
        let mut output = self.with_request(cluster, |request| self.format.render(request));
        output.files.retain(|file| file.usage != Usage::SharedExport || self.shared.insert(file.name.clone()));
        Some((cluster, output))
    }
}
