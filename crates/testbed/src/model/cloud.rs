//! A made-up account at each of the three clouds.

use serde_json::{Value, json};

use crate::access::ADMIN;
use crate::json::Json;
use crate::model::CREATOR;

pub struct Cloud {
    /// The prefix of its fields on a cluster, such as `eks` in `eksConfig`.
    pub name: &'static str,
    /// The kind of its credentials.
    pub driver: &'static str,
    pub credential_field: &'static str,
    pub name_field: &'static str,
    /// Where its clusters are. The first entry is the one that tells clusters of one name apart.
    pub place: &'static [(&'static str, &'static str)],
    pub clusters: &'static [&'static str],
    /// Fields that Rancher writes out as null, which means that the cloud's value stands.
    pub unmanaged: &'static [&'static str],
    credential: (&'static str, &'static str),
}

pub static CLOUDS: [Cloud; 3] = [
    Cloud {
        name: "eks",
        driver: "amazonec2",
        credential_field: "amazonCredentialSecret",
        name_field: "displayName",
        place: &[("region", "eu-west-1")],
        clusters: &["analytics", "checkout", "ledger", "payments"],
        unmanaged: &[
            "kubernetesVersion",
            "loggingTypes",
            "nodeGroups",
            "privateAccess",
            "publicAccess",
            "subnets",
            "tags",
        ],
        credential: ("defaultRegion", "eu-west-1"),
    },
    Cloud {
        name: "aks",
        driver: "azure",
        credential_field: "azureCredentialSecret",
        name_field: "clusterName",
        place: &[("resourceGroup", "platform"), ("resourceLocation", "westeurope")],
        clusters: &["billing", "invoices"],
        unmanaged: &["kubernetesVersion", "nodePools", "privateCluster", "tags"],
        credential: ("subscriptionId", "00000000-0000-4000-8000-000000000000"),
    },
    Cloud {
        name: "gke",
        driver: "google",
        credential_field: "googleCredentialSecret",
        name_field: "clusterName",
        place: &[("zone", "europe-west1-b"), ("projectID", "example-project")],
        clusters: &["catalog", "search"],
        unmanaged: &["clusterAddons", "kubernetesVersion", "labels", "locations", "nodePools"],
        credential: ("authEncodedJson", r#"{"type":"service_account","project_id":"example-project"}"#),
    },
];

impl Cloud {
    pub fn named(name: &str) -> &'static Self {
        CLOUDS.iter().find(|cloud| cloud.name == name).expect("the name is that of a cloud")
    }

    /// The cloud that a cluster's spec is configured for.
    pub fn of(spec: &Value) -> Option<&'static Self> {
        CLOUDS.iter().find(|cloud| spec.has(&cloud.config_field()))
    }

    pub fn config_field(&self) -> String {
        format!("{}Config", self.name)
    }

    /// Whether the account has the cluster that a configuration names.
    pub fn has_cluster(&self, config: &Value) -> bool {
        self.clusters.contains(&config.text(self.name_field))
            && self.place.iter().all(|(field, value)| config[field] == *value)
    }
}

/// The configuration that registers one of a cloud's clusters.
pub fn identity(cloud: &str, cluster: &str) -> Value {
    let cloud = Cloud::named(cloud);
    let credential = format!("cattle-global-data:cc-{}01", cloud.name);
    let mut config = json!({"imported": true, cloud.credential_field: credential, cloud.name_field: cluster});
    cloud.place.iter().for_each(|(field, value)| config[field] = json!(value));
    config
}

/// The Secrets of the cloud credentials: `cc-eks01` and so on for the administrator, `cc-eks02` for the other user.
pub fn credentials() -> Vec<Value> {
    let owners = [("01", ADMIN, "production"), ("02", crate::access::RESTRICTED, "team")];
    let secret = |cloud: &Cloud, (number, owner, purpose): (&str, &str, &str)| {
        let (field, value) = cloud.credential;
        let annotations = json!({CREATOR: owner, "field.cattle.io/name": format!("{}-{purpose}", cloud.name), "provisioning.cattle.io/driver": cloud.driver});
        json!({
            "metadata": {"name": format!("cc-{}{number}", cloud.name), "annotations": annotations},
            "stringData": {format!("{}credentialConfig-{field}", cloud.driver): value},
        })
    };
    CLOUDS.iter().flat_map(|cloud| owners.map(|owner| secret(cloud, owner))).collect()
}
