//! The cluster file as types. The doc comments here are also the JSON Schema's descriptions.
//!
//! Every field has a default, so that any draft can be read and all its problems found together. An optional field
//! that is absent means "leave alone", which differs from an empty one.

pub mod bookkeeping;
pub mod identity;
pub mod profile;
pub mod proxy;

mod agent;
mod cloud;
mod cluster;
mod opt_in;
mod rancher;

pub use agent::{Agent, Customization, DisruptionBudget, PriorityClass, Scheduling};
pub use cloud::{Ack, Aks, Cloud, Eks, Gke};
pub use cluster::{Cluster, Registry, Route};
pub use k8s_openapi::api::core::v1::{Affinity, EnvVar, ResourceRequirements, Toleration};
pub use opt_in::OptIn;
pub use rancher::{DEFAULT_WORKSPACE, Features, NamespaceOptions, Rancher, Settings, TlsMode};

/// The version of the cluster file's format.
pub const FORMAT_VERSION: i32 = 1;

/// Declares a struct of the cluster file, with the derives and serde options that they all share.
macro_rules! file_struct {
    ($case:literal $(#[$meta:meta])* pub struct $name:ident { $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(deny_unknown_fields))]
        #[serde(default, rename_all = $case)]
        pub struct $name {
            $($(#[$field_meta])* #[serde(skip_serializing_if = "crate::file::is_default")] pub $field: $type,)*
        }
    };
}
use file_struct;

file_struct! {
    "camelCase"
    /// Describes one Rancher and the clusters that belong in it. It never holds a secret.
    pub struct ClusterFile {
        /// The version of this format: 1.
        pub version: i32,
        /// The Rancher server.
        pub rancher: Rancher,
        /// Agent settings that many clusters share.
        pub profiles: Vec<Profile>,
        /// The clusters.
        pub clusters: Vec<Cluster>,
    }
}

file_struct! {
    "camelCase"
    /// Agent settings for every cluster whose labels match. Later profiles win, and a cluster's own values win over all.
    pub struct Profile {
        /// The profile's name.
        pub name: String,
        /// A label selector such as `env=prod,tier in (edge,store)`. An empty one matches every cluster.
        pub selector: Option<String>,
        /// Only these clusters, each by its name or id.
        pub clusters: Option<Vec<String>>,
        /// `file` reaches the clusters that this file lists, by its labels; `rancher` reaches all of Rancher's, by theirs.
        /// The default is `file`, unless the file has no `clusters`.
        #[cfg_attr(feature = "schema", schemars(extend("enum" = profile::SCOPES)))]
        pub scope: Option<String>,
        /// Variables for the cluster agent and the Fleet agent.
        pub agent_env_vars: Option<Vec<EnvVar>>,
        /// Settings of the cluster agent.
        pub cluster_agent: Option<Box<Customization>>,
        /// Settings of the Fleet agent.
        pub fleet_agent: Option<Box<Customization>>,
        /// Settings of Rancher's webhook. Rancher 2.15 and later.
        pub webhook: Option<Box<Customization>>,
        /// What to remove from the clusters in Rancher, such as `agentEnvVars.NAME` or `clusterAgent.appendTolerations.KEY`.
        pub unset: Vec<String>,
    }
}

impl Profile {
    /// An unnamed profile with the agent settings of `cluster`.
    pub fn of(cluster: &Cluster) -> Self {
        let [cluster_agent, fleet_agent, webhook] = Agent::ALL.map(|agent| cluster.agent(agent).cloned().map(Box::new));
        Self { agent_env_vars: cluster.agent_env_vars.clone(), cluster_agent, fleet_agent, webhook, ..Self::default() }
    }

    /// The place for the settings of one agent.
    pub(crate) fn agent_mut(&mut self, agent: Agent) -> &mut Option<Box<Customization>> {
        match agent {
            Agent::Cluster => &mut self.cluster_agent,
            Agent::Fleet => &mut self.fleet_agent,
            Agent::Webhook => &mut self.webhook,
        }
    }

    /// The settings of one agent.
    pub fn agent(&self, agent: Agent) -> Option<&Customization> {
        match agent {
            Agent::Cluster => self.cluster_agent.as_deref(),
            Agent::Fleet => self.fleet_agent.as_deref(),
            Agent::Webhook => self.webhook.as_deref(),
        }
    }
}

/// The JSON Schema of the cluster file.
#[cfg(feature = "schema")]
pub fn schema() -> serde_json::Value {
    use schemars::{generate::SchemaSettings, transform::RecursiveTransform};
    use serde_json::json;

    // Kubernetes' own types allow unknown keys and take quantities only as strings; the cluster file does neither.
    let as_drover_reads = RecursiveTransform(|schema: &mut schemars::Schema| {
        if schema.get("properties").is_some() {
            schema.insert("additionalProperties".into(), false.into());
        }
    });
    let generator = SchemaSettings::draft07().with_transform(as_drover_reads).into_generator();
    let mut schema = generator.into_root_schema_for::<ClusterFile>().to_value();
    schema["definitions"]["io.k8s.apimachinery.pkg.api.resource.Quantity"] =
        json!({"description": "A quantity such as 250m, 2, 512Mi or 1.5Gi.", "type": ["string", "number"]});
    schema["required"] = json!(["version"]);
    schema["properties"]["version"]["const"] = FORMAT_VERSION.into();
    schema["definitions"]["Cluster"]["required"] = json!(["name", "route"]);
    schema
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
