//! The identity of a cloud cluster. Nothing else about it is ever sent, since Rancher enforces every field it is given.

use super::file_struct;

/// A cloud whose clusters can be registered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cloud {
    /// Amazon EKS.
    Eks,
    /// Azure AKS.
    Aks,
    /// Google GKE.
    Gke,
    /// Alibaba ACK.
    Ack,
}

impl Cloud {
    /// Every cloud.
    pub const ALL: [Self; 4] = [Self::Eks, Self::Aks, Self::Gke, Self::Ack];

    /// The cloud's key in the cluster file.
    pub fn key(self) -> &'static str {
        match self {
            Self::Eks => "eks",
            Self::Aks => "aks",
            Self::Gke => "gke",
            Self::Ack => "ack",
        }
    }

    /// What the cloud's fields in Rancher's cluster object start with, as in `eksConfig` and `eksStatus`.
    pub fn rancher_prefix(self) -> &'static str {
        if self == Self::Ack { "ali" } else { self.key() }
    }

    /// The cloud's field in the `spec` of Rancher's cluster object.
    pub fn config_field(self) -> String {
        format!("{}Config", self.rancher_prefix())
    }

    /// The fields of a cluster's identity: each one's key in the cluster file, and its name in that configuration.
    pub fn identity_fields(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Eks => &[("credential", "amazonCredentialSecret"), ("name", "displayName"), ("region", "region")],
            Self::Aks => &[
                ("credential", "azureCredentialSecret"),
                ("name", "clusterName"),
                ("resourceGroup", "resourceGroup"),
                ("resourceLocation", "resourceLocation"),
            ],
            Self::Gke => &[
                ("credential", "googleCredentialSecret"),
                ("name", "clusterName"),
                ("projectID", "projectID"),
                ("region", "region"),
                ("zone", "zone"),
            ],
            Self::Ack => &[
                ("credential", "alibabaCredentialSecret"),
                ("name", "clusterName"),
                ("clusterId", "clusterId"),
                ("region", "regionId"),
            ],
        }
    }

    /// The cloud's product name.
    pub fn title(self) -> &'static str {
        match self {
            Self::Eks => "Amazon EKS",
            Self::Aks => "Azure AKS",
            Self::Gke => "Google GKE",
            Self::Ack => "Alibaba ACK",
        }
    }
}

file_struct! {
    "camelCase"
    /// An existing EKS cluster.
    pub struct Eks {
        /// The cluster's name in EKS.
        pub name: String,
        /// The region, such as `eu-west-1`.
        pub region: String,
        /// Rancher's cloud credential, such as `cattle-global-data:cc-8d7fq`.
        pub credential: String,
    }
}

file_struct! {
    "camelCase"
    /// An existing AKS cluster.
    pub struct Aks {
        /// The cluster's name in AKS.
        pub name: String,
        /// The resource group.
        pub resource_group: String,
        /// The location, such as `westeurope`.
        pub resource_location: String,
        /// Rancher's cloud credential, such as `cattle-global-data:cc-8d7fq`.
        pub credential: String,
    }
}

file_struct! {
    "camelCase"
    /// An existing GKE cluster.
    pub struct Gke {
        /// The cluster's name in GKE.
        pub name: String,
        /// The project.
        #[serde(rename = "projectID")]
        pub project_id: String,
        /// The region of a regional cluster, such as `europe-west4`.
        pub region: String,
        /// The zone of a zonal cluster, such as `europe-west4-a`.
        pub zone: String,
        /// Rancher's cloud credential, such as `cattle-global-data:cc-8d7fq`.
        pub credential: String,
    }
}

file_struct! {
    "camelCase"
    /// An existing Alibaba ACK cluster. Rancher's Alibaba operator must be switched on.
    pub struct Ack {
        /// The cluster's name in ACK.
        pub name: String,
        /// The cluster's id in ACK.
        pub cluster_id: String,
        /// The region, such as `cn-hangzhou`.
        pub region: String,
        /// Rancher's cloud credential, such as `cattle-global-data:cc-8d7fq`.
        pub credential: String,
    }
}
