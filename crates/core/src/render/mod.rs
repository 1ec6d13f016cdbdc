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

pub(crate) use agent::CLEANUP_JOB_EFFECT;
pub use agent::{AGENT_NAME, AGENT_NAMESPACE, CLEANUP_JOB, agent_objects};
pub use archive::archive;
pub use commands::NodeCommand;
pub(crate) use commands::node_commands;
pub(crate) use file::objects_file;
pub use file::{File, Output, Usage};
pub(crate) use rancher::{Existence, cluster_object, known_id, rancher_objects, registry_secret};
pub(crate) use sides::{check_id, rancher_side};

use drover_model::{
    file::Cluster,
    inventory::Inventory,
    secrets_file::{ClusterSecrets, Missing},
    tree::Problems,
};

/// Where an export will live in Git. Argo CD and Flux are told to look there.
#[derive(Clone, Debug, PartialEq)]
pub struct Repository {
    /// The repository's address. Only Argo CD needs it.
    pub url: String,
    /// The export's folder within it.
    pub path: String,
}

impl Default for Repository {
    fn default() -> Self {
        Self { url: "https://git.example.com/REPOSITORY.git".into(), path: "drover".into() }
    }
}

/// What a format is given to render one cluster.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub inventory: &'a Inventory,
    pub cluster: &'a Cluster,
    pub secrets: &'a ClusterSecrets,
    pub repository: &'a Repository,
}

impl Request<'_> {
    /// A secret that the cluster's variables need and that neither file gives.
    pub fn missing_secret(&self) -> Option<Missing> {
        Missing::among(&self.secrets.fill(self.cluster.env_vars()), self.cluster.proxy_login)
    }

    pub fn refuse(&self, message: &str) -> Result<(), Problems> {
        Err(Problems::one(self.inventory.path_of(self.cluster), message))
    }
}
