//! One cluster of the cluster file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Ack, Agent, Aks, Cloud, Customization, DEFAULT_WORKSPACE, Eks, EnvVar, Gke, OptIn, Settings, file_struct};
use crate::version::Version;

file_struct! {
    "camelCase"
    /// A cluster, and how it comes into Rancher.
    pub struct Cluster {
        /// The name that Rancher shows: lower-case letters, digits and `-`.
        pub name: String,
        /// How it comes into Rancher.
        pub route: Option<Route>,
        /// Rancher's id, such as `c-7xk2p`, once it has one.
        pub id: Option<String>,
        /// A description.
        pub description: Option<String>,
        /// Labels. Profiles and Fleet select clusters by them.
        pub labels: BTreeMap<String, String>,
        /// Annotations.
        pub annotations: BTreeMap<String, String>,
        /// The Fleet workspace. The default is Rancher's setting `fleet-default-workspace-name`, usually `fleet-default`.
        pub fleet_workspace_name: Option<String>,
        /// Route `import`: may Rancher upgrade this RKE2 or K3s cluster? The default is no.
        pub version_management: Option<bool>,
        /// Routes `import` and `capi`: may Rancher put its system agent on every node of this RKE2 or K3s cluster, for
        /// etcd snapshots and encryption key rotation? Rancher 2.15 and later. The default for an import is no.
        pub day2_operations: Option<bool>,
        /// The cluster agent's whole image name, in place of Rancher's. The agent then keeps it when Rancher is upgraded.
        pub agent_image_override: Option<String>,
        /// A registry for this cluster, in place of Rancher's default.
        pub registry: Option<Registry>,
        /// Variables for the cluster agent and the Fleet agent. The value `(secret)` stands for one that is in the secrets.
        pub agent_env_vars: Option<Vec<EnvVar>>,
        /// Whether the proxy needs a login. That is in the secrets or in Rancher, and nothing is made without it.
        pub proxy_login: bool,
        /// Settings of the cluster agent.
        pub cluster_agent: Option<Box<Customization>>,
        /// Settings of the Fleet agent.
        pub fleet_agent: Option<Box<Customization>>,
        /// Settings of Rancher's webhook. Rancher 2.15 and later.
        pub webhook: Option<Box<Customization>>,
        /// Settings to remove from the cluster in Rancher, such as `labels.env` or `clusterAgent.overrideAffinity`.
        /// A setting that is merely left out is left alone.
        pub unset: Vec<String>,
        /// Route `register`: the EKS cluster.
        pub eks: Option<Box<Eks>>,
        /// Route `register`: the AKS cluster.
        pub aks: Option<Box<Aks>>,
        /// Route `register`: the GKE cluster.
        pub gke: Option<Box<Gke>>,
        /// Route `register`: the Alibaba ACK cluster. Rancher 2.13 and later.
        pub ack: Option<Box<Ack>>,
        /// Route `capi`: the namespace of the Cluster API cluster. The default is `default`.
        pub namespace: Option<String>,
        /// Route `custom`: the release to install, such as `v1.33.5+rke2r1` or `v1.33.5+k3s1`.
        pub kubernetes_version: Option<String>,
    }
}

file_struct! {
    "camelCase"
    /// A private registry. Its login goes in the secrets file.
    pub struct Registry {
        /// The host, with any port and path, such as `mirror.example.com:5000/docker.io`.
        pub url: String,
        /// Secrets in the Fleet workspace that log in to it. Rancher 2.15 and later.
        pub pull_secrets: Option<Vec<String>>,
    }
}

/// How a cluster comes into Rancher.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Route {
    /// Any existing cluster. Its owner keeps administering it.
    #[default]
    Import,
    /// An existing EKS, AKS, GKE or ACK cluster that Rancher should administer.
    Register,
    /// A Cluster API cluster, through Rancher Turtles.
    Capi,
    /// Machines with no Kubernetes yet.
    Custom,
    /// A cluster of any kind that Rancher already has. It is only edited, and never created.
    Existing,
}

impl Route {
    /// Every route that brings a cluster into Rancher.
    pub const ALL: [Self; 4] = [Self::Import, Self::Register, Self::Capi, Self::Custom];

    /// The fields that a cluster on route `existing` cannot have.
    pub const OWN_FIELDS: [&str; 8] =
        ["eks", "aks", "gke", "ack", "namespace", "kubernetesVersion", "versionManagement", "day2Operations"];

    /// The route's name in the cluster file.
    pub fn key(self) -> &'static str {
        match self {
            Self::Import => "import",
            Self::Register => "register",
            Self::Capi => "capi",
            Self::Custom => "custom",
            Self::Existing => "existing",
        }
    }

    /// Whether a cluster on this route can have the field `key`.
    pub fn takes(self, key: &str) -> bool {
        match key {
            "eks" | "aks" | "gke" | "ack" => self == Self::Register,
            "namespace" => self == Self::Capi,
            "kubernetesVersion" => self == Self::Custom,
            "versionManagement" => self == Self::Import,
            "day2Operations" => matches!(self, Self::Import | Self::Capi),
            _ => true,
        }
    }
}

impl Cluster {
    /// The route. A validated cluster always names one.
    pub fn route(&self) -> Route {
        self.route.unwrap_or_default()
    }

    /// The settings of one agent.
    pub fn agent(&self, agent: Agent) -> Option<&Customization> {
        match agent {
            Agent::Cluster => self.cluster_agent.as_deref(),
            Agent::Fleet => self.fleet_agent.as_deref(),
            Agent::Webhook => self.webhook.as_deref(),
        }
    }

    /// The place for the settings of one agent.
    pub(crate) fn agent_mut(&mut self, agent: Agent) -> &mut Option<Box<Customization>> {
        match agent {
            Agent::Cluster => &mut self.cluster_agent,
            Agent::Fleet => &mut self.fleet_agent,
            Agent::Webhook => &mut self.webhook,
        }
    }

    /// The user's choice, if they made one.
    pub fn opt_in(&self, opt_in: OptIn) -> Option<bool> {
        match opt_in {
            OptIn::VersionManagement => self.version_management,
            OptIn::Day2Operations => self.day2_operations,
        }
    }

    /// Whether a cluster on its route has this choice in `version`.
    pub fn can_opt_in(&self, opt_in: OptIn, version: &Version) -> bool {
        self.route().takes(opt_in.key()) && version.has(opt_in.capability())
    }

    /// The place for that choice.
    pub fn opt_in_mut(&mut self, opt_in: OptIn) -> &mut Option<bool> {
        match opt_in {
            OptIn::VersionManagement => &mut self.version_management,
            OptIn::Day2Operations => &mut self.day2_operations,
        }
    }

    /// Whether it sets anything that shapes its agents.
    pub fn shapes_agents(&self) -> bool {
        self.registry.is_some()
            || self.agent_image_override.is_some()
            || !self.env_vars().is_empty()
            || Agent::ALL.iter().any(|agent| self.agent(*agent).is_some())
    }

    /// Whether it says more than which cluster it is.
    pub fn has_settings(&self) -> bool {
        let has_marks = !self.labels.is_empty() || !self.annotations.is_empty() || self.description.is_some();
        let has_chosen = OptIn::ALL.iter().any(|opt_in| self.opt_in(*opt_in).is_some());
        has_marks || has_chosen || self.shapes_agents() || self.fleet_workspace_name.is_some()
    }

    /// The agents' variables.
    pub fn env_vars(&self) -> &[EnvVar] {
        self.agent_env_vars.as_deref().unwrap_or_default()
    }

    /// The clouds that the cluster names. A validated cluster names one on route `register`, and else none.
    pub fn clouds(&self) -> impl Iterator<Item = Cloud> {
        let named = [self.eks.is_some(), self.aks.is_some(), self.gke.is_some(), self.ack.is_some()];
        Cloud::ALL.into_iter().zip(named).filter_map(|(cloud, is_named)| is_named.then_some(cloud))
    }

    /// The Fleet workspace, which is also the namespace of a custom cluster and of pull secrets.
    pub fn workspace<'a>(&'a self, settings: &'a Settings) -> &'a str {
        // Rancher's setting fills in a management cluster's workspace. A custom cluster is created in a namespace.
        let default = if self.route() == Route::Custom { DEFAULT_WORKSPACE } else { settings.default_workspace() };
        self.fleet_workspace_name.as_deref().unwrap_or(default)
    }
}
