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
}

impl Cloud {
    /// Every cloud.
    pub const ALL: [Self; 3] = [Self::Eks, Self::Aks, Self::Gke];

    /// The cloud's key in the cluster file.
    pub fn key(self) -> &'static str {
        ["eks", "aks", "gke"][self as usize]
    }

    /// The cloud's product name.
    pub fn title(self) -> &'static str {
        ["Amazon EKS", "Azure AKS", "Google GKE"][self as usize]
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
