//! The agent's objects as an export creates them: once, and on Secrets that the user supplies.

use drover_model::secrets_file::ClusterSecrets;
use serde_json::Value;

use super::subject::{CREDENTIALS, REGISTRY, Subject};
use crate::render;

/// The agent, split at the one object that Rancher must be left to own.
pub struct Bootstrap {
    /// The namespace, the rights and the Service, in the order in which they can be created.
    pub support: Vec<Value>,
    /// Created last, so that its presence means that all else is there.
    pub deployment: Value,
}

impl Bootstrap {
    pub fn new(subject: &Subject) -> Self {
        let pull = (!subject.pull_secrets.is_empty()).then_some(REGISTRY);
        let [deployment, service] =
            render::agent::workload(subject.server, &subject.cluster, &ClusterSecrets::default(), CREDENTIALS, pull);
        let mut support = render::agent::foundation(subject.server);
        support.push(service);
        Self { support, deployment }
    }
}
