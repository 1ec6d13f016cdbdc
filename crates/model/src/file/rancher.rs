//! What the cluster file says about the Rancher server.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::file_struct;
use crate::version::{Capability, Version};

file_struct! {
    "camelCase"
    /// The Rancher server.
    pub struct Rancher {
        /// Rancher's `server-url`: the address that agents dial.
        pub url: String,
        /// Rancher's full version, such as `v2.13.8`.
        pub version: String,
        /// The CA checksum that Rancher shows. It is checked against `cacerts`, or used in its place.
        pub ca_checksum: String,
        /// Rancher's settings, by their own names.
        pub settings: Settings,
        /// Rancher's feature flags, by their own names.
        pub features: Features,
        /// The `RANCHER_NAMESPACE_OPTIONS` that the server was started with. Rancher 2.14 and later.
        pub namespace_options: Option<NamespaceOptions>,
    }
}

file_struct! {
    "kebab-case"
    /// The settings that shape an agent. An absent or empty one has the default of that Rancher version.
    pub struct Settings {
        /// Which authorities the agent trusts. The default is `strict`.
        pub agent_tls_mode: Option<TlsMode>,
        /// The certificate of Rancher's private CA, as PEM, exactly as Rancher holds it.
        pub cacerts: String,
        /// The registry that all of Rancher's images come from.
        pub system_default_registry: String,
        /// The Secrets, separated by commas, that log in to that registry. Rancher 2.15 and later.
        pub system_default_registry_pull_secrets: String,
        /// The agent's image. The default is `rancher/rancher-agent` at Rancher's version.
        pub agent_image: String,
        /// The identifier of this Rancher installation.
        pub install_uuid: String,
        /// The wildcard DNS domain for ingresses. The default is `sslip.io`.
        pub ingress_ip_domain: String,
        /// The cluster agent's affinity, as JSON, where a cluster does not override it.
        pub cluster_agent_default_affinity: String,
        /// The Fleet agent's affinity, as JSON, where a cluster does not override it.
        pub fleet_agent_default_affinity: String,
        /// The image with Rancher's charts, which the agent copies at its start. Rancher 2.16 and later.
        pub charts_image: String,
        /// The Fleet workspace of a cluster that names none. The default is `fleet-default`.
        pub fleet_default_workspace_name: String,
        /// Whether an imported RKE2 or K3s cluster that does not choose has day-2 operations. The default is `true`.
        #[cfg_attr(feature = "schema", schemars(extend("type" = ["string", "boolean"])))]
        pub imported_cluster_day2_ops_enabled: String,
        /// The priority class that forms suggest for the cluster agent, as JSON.
        pub cluster_agent_default_priority_class: String,
        /// The disruption budget that forms suggest for the cluster agent, as JSON.
        pub cluster_agent_default_pod_disruption_budget: String,
        /// The priority class that forms suggest for the Fleet agent, as JSON.
        pub fleet_agent_default_priority_class: String,
        /// The disruption budget that forms suggest for the Fleet agent, as JSON.
        pub fleet_agent_default_pod_disruption_budget: String,
    }
}

/// The Fleet workspace that Rancher comes with.
pub const DEFAULT_WORKSPACE: &str = "fleet-default";

impl Settings {
    /// The Fleet workspace of a cluster that names none.
    pub fn default_workspace(&self) -> &str {
        if self.fleet_default_workspace_name.is_empty() {
            DEFAULT_WORKSPACE
        } else {
            &self.fleet_default_workspace_name
        }
    }

    /// The settings that a cluster file needs in order to render without a connection.
    pub fn for_rendering(&self) -> Self {
        let workspace = Some(self.default_workspace()).filter(|workspace| *workspace != DEFAULT_WORKSPACE);
        Self {
            fleet_default_workspace_name: workspace.unwrap_or_default().into(),
            imported_cluster_day2_ops_enabled: String::new(),
            cluster_agent_default_priority_class: String::new(),
            cluster_agent_default_pod_disruption_budget: String::new(),
            fleet_agent_default_priority_class: String::new(),
            fleet_agent_default_pod_disruption_budget: String::new(),
            ..self.clone()
        }
    }
}

file_struct! {
    "kebab-case"
    /// The feature flags that shape an agent. An absent one has the default of that Rancher version.
    pub struct Features {
        /// Whether lists are served from an SQL cache. The default is yes from Rancher 2.12.
        pub ui_sql_cache: Option<bool>,
        /// Whether Rancher installs its upgrade controller on RKE2 and K3s clusters. The default is yes.
        pub managed_system_upgrade_controller: Option<bool>,
        /// Whether imported RKE2 and K3s clusters can have day-2 operations. The default is yes.
        pub imported_day_2_ops: Option<bool>,
    }
}

impl Features {
    /// Whether Rancher serves lists from its SQL cache.
    pub fn has_sql_cache(&self, version: &Version) -> bool {
        version.has(Capability::SqlCacheAlways)
            || self.ui_sql_cache.unwrap_or(version.has(Capability::SqlCacheByDefault))
    }

    /// Whether Rancher installs its upgrade controller where it may upgrade a cluster.
    pub fn has_upgrade_controller(&self) -> bool {
        self.managed_system_upgrade_controller.unwrap_or(true)
    }

    /// Only the flags that differ from the defaults of `version`.
    pub fn without_defaults(&self, version: &Version) -> Self {
        let defaults = Self::default();
        Self {
            ui_sql_cache: self.ui_sql_cache.filter(|is_on| *is_on != defaults.has_sql_cache(version)),
            managed_system_upgrade_controller: (self.managed_system_upgrade_controller)
                .filter(|is_on| *is_on != defaults.has_upgrade_controller()),
            imported_day_2_ops: self.imported_day_2_ops.filter(|is_on| !is_on),
        }
    }
}

/// Which certificate authorities the agent trusts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum TlsMode {
    /// Only the one in `cacerts`.
    #[default]
    Strict,
    /// The public ones, and the one in `cacerts`.
    SystemStore,
}

file_struct! {
    "camelCase"
    /// Marks that Rancher puts on the namespaces that it creates.
    pub struct NamespaceOptions {
        /// Whether the marks are applied.
        pub enabled: bool,
        /// Annotations.
        pub annotations: Option<BTreeMap<String, String>>,
        /// Labels.
        pub labels: Option<BTreeMap<String, String>>,
    }
}
