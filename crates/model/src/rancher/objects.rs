//! The fields that Drover reads of Rancher's three objects for a cluster.
//!
//! Go leaves out what is empty, so an absent field has its default. A field of the wrong type is [`Malformed`].

#![expect(missing_docs, reason = "the fields have Rancher's own names and meanings")]

use std::collections::BTreeMap;

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::Value;

use crate::{file::Cloud, secret::Secret};

/// What came of looking for an object.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Lookup<T> {
    /// It was read.
    Found(T),
    /// It does not exist.
    Absent,
    /// The user may not see it, or whether it exists.
    Hidden,
    /// It was not asked for.
    #[default]
    NotRead,
}

/// One of Rancher's objects has a field of the wrong type. The value is not quoted, as it may be a secret.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("Rancher's object {name} is malformed at `{path}`")]
pub struct Malformed {
    pub name: String,
    pub path: String,
}

/// The `management.cattle.io` cluster, which every cluster has.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct ManagementCluster {
    pub metadata: Metadata,
    pub spec: ManagementSpec,
    #[serde(deserialize_with = "or_default")]
    pub status: ManagementStatus,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ManagementSpec {
    pub display_name: String,
    #[serde(deserialize_with = "or_default")]
    pub fleet_workspace_name: String,
    pub desired_agent_image: String,
    /// Whether Rancher itself runs on the cluster.
    pub internal: bool,
    pub eks_config: Option<CloudConfig>,
    pub aks_config: Option<CloudConfig>,
    pub gke_config: Option<CloudConfig>,
    pub ali_config: Option<CloudConfig>,
    pub rancher_kubernetes_engine_config: Option<IgnoredAny>,
    pub generic_engine_config: Option<IgnoredAny>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct CloudConfig {
    /// Whether the cluster was there before Rancher.
    #[serde(deserialize_with = "or_default")]
    pub imported: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ManagementStatus {
    #[serde(deserialize_with = "or_default")]
    pub conditions: Conditions,
    pub driver: String,
    pub provider: String,
    pub version: Option<KubernetesVersion>,
    pub agent_image: String,
    #[serde(deserialize_with = "or_default")]
    pub agent_features: BTreeMap<String, bool>,
    pub applied_agent_env_vars: Secret<Value>,
    pub applied_cluster_agent_deployment_customization: Value,
    pub applied_webhook_deployment_customization: Value,
    pub applied_cluster_agent_image_pull_secrets_hash: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KubernetesVersion {
    pub git_version: String,
}

/// The `provisioning.cattle.io` cluster. It leads for RKE2 and K3s that Rancher installs, and is a copy otherwise.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct ProvisioningCluster {
    pub metadata: Metadata,
    pub spec: ProvisioningSpec,
    #[serde(deserialize_with = "or_default")]
    pub status: ProvisioningStatus,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ProvisioningSpec {
    pub kubernetes_version: Option<String>,
    pub rke_config: Option<RkeConfig>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RkeConfig {
    #[serde(deserialize_with = "or_default")]
    pub machine_pools: Vec<IgnoredAny>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct ProvisioningStatus {
    #[serde(deserialize_with = "or_default")]
    pub conditions: Conditions,
}

/// The `fleet.cattle.io` cluster, which Rancher gives the Fleet agent's settings.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct FleetCluster {
    pub spec: FleetSpec,
    #[serde(deserialize_with = "or_default")]
    pub status: FleetStatus,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FleetSpec {
    pub agent_tolerations: Value,
    pub agent_affinity: Value,
    pub agent_resources: Value,
    pub agent_scheduling_customization: Value,
    pub agent_env_vars: Secret<Value>,
    #[serde(rename = "privateRepoURL")]
    pub private_repo_url: String,
}

/// Each hash changes when Fleet has taken up the field of the spec that it is named after.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FleetStatus {
    #[serde(deserialize_with = "or_default")]
    pub agent: FleetAgentStatus,
    pub agent_config_changed: bool,
    pub agent_tolerations_hash: String,
    pub agent_affinity_hash: String,
    pub agent_resources_hash: String,
    pub agent_scheduling_customization_hash: String,
    pub agent_env_vars_hash: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FleetAgentStatus {
    pub last_seen: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub namespace: String,
    pub resource_version: String,
    #[serde(deserialize_with = "or_default")]
    pub labels: BTreeMap<String, String>,
    /// kubectl keeps a copy of the whole spec in one of these.
    #[serde(deserialize_with = "or_default")]
    annotations: Secret<BTreeMap<String, String>>,
    #[serde(deserialize_with = "or_default")]
    pub creation_timestamp: String,
    pub deletion_timestamp: Option<String>,
    /// Steve's summary. Kubernetes' own API has none.
    pub state: State,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct State {
    pub name: String,
    pub message: String,
    pub error: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Conditions(Vec<Condition>);

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    pub name: String,
    pub status: String,
    pub message: String,
    #[serde(deserialize_with = "or_default")]
    pub last_update_time: String,
}

impl<T> Lookup<T> {
    /// The object, if it was read.
    pub fn found(&self) -> Option<&T> {
        if let Self::Found(object) = self { Some(object) } else { None }
    }

    /// The same result, with a found object converted.
    ///
    /// # Errors
    /// That of `convert`.
    pub fn try_map<U, E>(&self, convert: impl FnOnce(&T) -> Result<U, E>) -> Result<Lookup<U>, E> {
        Ok(match self {
            Self::Found(object) => Lookup::Found(convert(object)?),
            Self::Absent => Lookup::Absent,
            Self::Hidden => Lookup::Hidden,
            Self::NotRead => Lookup::NotRead,
        })
    }
}

impl ManagementSpec {
    /// The cloud that Rancher administers the cluster in, with its configuration.
    pub fn cloud(&self) -> Option<(Cloud, &CloudConfig)> {
        Cloud::ALL.into_iter().find_map(|cloud| {
            let config = match cloud {
                Cloud::Eks => &self.eks_config,
                Cloud::Aks => &self.aks_config,
                Cloud::Gke => &self.gke_config,
                Cloud::Ack => &self.ali_config,
            };
            Some((cloud, config.as_ref()?))
        })
    }
}

impl Metadata {
    /// The annotation `key`.
    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.expose().get(key).map(String::as_str)
    }
}

impl Conditions {
    /// The condition of this type.
    pub fn get(&self, name: &str) -> Option<&Condition> {
        self.0.iter().find(|condition| condition.name == name)
    }

    /// Whether the condition of this type is true.
    pub fn is_true(&self, name: &str) -> bool {
        self.get(name).is_some_and(|condition| condition.status == "True")
    }

    /// The condition of this type, if it is false.
    pub fn failed(&self, name: &str) -> Option<&Condition> {
        self.get(name).filter(|condition| condition.status == "False")
    }

    /// All of them.
    pub fn iter(&self) -> impl Iterator<Item = &Condition> {
        self.0.iter()
    }
}

pub(super) fn typed<T: DeserializeOwned>(object: &Value) -> Result<T, Malformed> {
    // Keeping track of the path doubles the work, so it is done only once there is a fault to place.
    T::deserialize(object).or_else(|_| serde_path_to_error::deserialize(object)).map_err(|error| Malformed {
        name: object["metadata"]["name"].as_str().unwrap_or_default().into(),
        path: error.path().to_string(),
    })
}

/// Go writes an empty list, map or time as `null`.
fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}
