//! The cluster agent's Deployment.

use anyhow::{Result, ensure};
use drover_model::text::json::Json;
use serde_json::Value;

use crate::api::Api;

pub const NAMESPACE: &str = "/api/v1/namespaces/cattle-system";
pub const DEPLOYMENT: &str = "/apis/apps/v1/namespaces/cattle-system/deployments/cattle-cluster-agent";

pub struct Agent(pub Value);

impl Agent {
    /// Reads it from the Kubernetes API that is at `root`.
    pub async fn read(api: &Api, root: &str) -> Result<Self> {
        api.get(&format!("{root}{DEPLOYMENT}")).await.map(Self)
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        let container = self.0.items("spec.template.spec.containers").first()?;
        container.items("env").iter().find(|variable| variable["name"] == name).map(|variable| variable.text("value"))
    }

    pub fn tolerates(&self, key: &str) -> bool {
        self.0.items("spec.template.spec.tolerations").iter().any(|toleration| toleration["key"] == key)
    }

    /// Every pod is of the present template, and one at least is available. Rancher may add a replica at any time.
    pub fn ensure_rolled_out(&self) -> Result<()> {
        let status = &self.0["status"];
        let is_seen = status["observedGeneration"] == *self.0.at("metadata.generation");
        let is_replaced = status["updatedReplicas"] == status["replicas"];
        let is_available = status["availableReplicas"].as_u64() > Some(0);
        ensure!(is_seen && is_replaced && is_available, "the agent has not rolled out: {status}");
        Ok(())
    }

    /// Nothing has happened since `earlier` that restarts its pods.
    pub fn ensure_same_as(&self, earlier: &Self) -> Result<()> {
        for part in ["metadata.uid", "spec.template"] {
            let before = earlier.0.at(part);
            let now = self.0.at(part);
            ensure!(now == before, "the agent's {part} changed\nfrom {before}\nto   {now}");
        }
        Ok(())
    }
}
