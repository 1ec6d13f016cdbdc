//! The stand-in as the suite's Rancher, and the parts of a real cluster that it lacks.

use anyhow::Result;
use drover_model::text::json::Json;
use drover_testbed::{Client, Method, Options, Testbed};
use serde_json::json;

use crate::{settings::Target, suite::Suite};

/// What the journeys put into namespaces, each as its API's root and its plural.
const CONTENTS: [(&str, &str); 9] = [
    ("/apis/apps/v1", "deployments"),
    ("/apis/batch/v1", "jobs"),
    ("/apis/rbac.authorization.k8s.io/v1", "rolebindings"),
    ("/apis/rbac.authorization.k8s.io/v1", "roles"),
    ("/api/v1", "configmaps"),
    ("/api/v1", "pods"),
    ("/api/v1", "secrets"),
    ("/api/v1", "serviceaccounts"),
    ("/api/v1", "services"),
];

pub struct StandIn(pub Testbed);

impl StandIn {
    pub async fn suite() -> Result<Suite> {
        let stand_in = Self::start().await?;
        Suite::open(stand_in.target(), Some(stand_in)).await
    }

    pub async fn start() -> Result<Self> {
        let testbed = Testbed::start(Options { samples: 0, step_millis: 50, ..Options::default() }).await?;
        let node = json!({
            "metadata": {"name": "node-1", "labels": {"kubernetes.io/os": "linux"}},
            "status": {
                "allocatable": {"cpu": "4", "memory": "8Gi", "pods": "110"},
                "conditions": [{"type": "Ready", "status": "True"}],
                "nodeInfo": {"kubeletVersion": "v1.34.3"},
            },
        });
        testbed.downstream().client().post("/api/v1/nodes", &node).await?;
        Ok(Self(testbed))
    }

    pub fn target(&self) -> Target {
        let facts = self.0.facts();
        Target {
            url: facts.url.clone(),
            ca_file: Some(facts.ca_file.clone()),
            admin_token: facts.admin_token.clone(),
            owner_token: Some(facts.restricted_token.clone()),
            kubeconfig: self.0.downstream().kubeconfig(),
            contexts: vec![facts.context.clone()],
            plays_jobs: true,
        }
    }

    /// Plays the namespace controller of the downstream cluster.
    pub async fn finish_deletions(&self) -> Result<()> {
        let client = self.0.downstream().client();
        let namespaces = client.get("/api/v1/namespaces").await?;
        for namespace in namespaces.items("items").iter().filter(|one| one.has("metadata.deletionTimestamp")) {
            let name = namespace.text("metadata.name");
            empty(client, name).await?;
            let mut finished = namespace.clone();
            finished["spec"]["finalizers"] = json!([]);
            // Callers look again, so losing a race for the namespace is harmless.
            client.request(Method::PUT, &format!("/api/v1/namespaces/{name}/finalize"), Some(&finished)).await?;
        }
        Ok(())
    }
}

async fn empty(client: &Client, namespace: &str) -> Result<()> {
    for (root, plural) in CONTENTS {
        let path = format!("{root}/namespaces/{namespace}/{plural}?propagationPolicy=Background");
        client.request(Method::DELETE, &path, None).await?.success()?;
    }
    Ok(())
}
