//! One of a journey's clusters, and what can be read back about it from Rancher and from the cluster itself.

use anyhow::{Result, ensure};
use drover_model::text::json::Json;
use serde_json::Value;

use crate::{
    agent::Agent,
    downstream::{Downstream, KUBE_SYSTEM},
    rancher::CLUSTERS,
    suite::Suite,
};

pub struct Cluster<'a> {
    pub suite: &'a Suite,
    pub name: String,
    pub id: String,
    /// None if the stand-in simulates its agent.
    pub downstream: Option<&'a Downstream>,
}

impl Cluster<'_> {
    /// Rancher's management cluster.
    pub async fn record(&self) -> Result<Value> {
        self.suite.rancher.api.get(&format!("{CLUSTERS}/{}", self.id)).await
    }

    /// The value that Rancher has saved for one of the agents' variables.
    pub async fn saved_variable(&self, name: &str) -> Result<Option<String>> {
        let record = self.record().await?;
        let variable = record.items("spec.agentEnvVars").iter().find(|variable| variable["name"] == name);
        Ok(variable.map(|variable| variable.text("value").to_owned()))
    }

    /// Whether Rancher has saved this toleration for the cluster agent.
    pub async fn has_saved_toleration(&self, key: &str) -> Result<bool> {
        let record = self.record().await?;
        let tolerations = record.items("spec.clusterAgentDeploymentCustomization.appendTolerations");
        Ok(tolerations.iter().any(|toleration| toleration["key"] == key))
    }

    pub async fn agent(&self) -> Result<Agent> {
        match self.downstream {
            Some(downstream) => Agent::read(&downstream.api, "").await,
            None => Agent::read(&self.suite.rancher.api, &self.tunnel()).await,
        }
    }

    /// Rancher's `state` reads `active` too early, so this goes by the conditions.
    pub async fn ensure_active(&self) -> Result<()> {
        let record = self.record().await?;
        ensure!(!record.has("metadata.deletionTimestamp"), "{} is being removed", self.name);
        for condition in ["AgentDeployed", "Connected", "Ready"] {
            ensure!(record.is(condition), "{} is not {condition}: {}", self.name, record.condition(condition));
        }
        Ok(())
    }

    /// Waits until it is active, its agent has rolled out, and Rancher's tunnel leads to the right cluster.
    pub async fn active(&self) -> Result<Agent> {
        let check = async || {
            self.ensure_active().await?;
            let agent = self.agent().await?;
            agent.ensure_rolled_out()?;
            if let Some(downstream) = self.downstream {
                let seen = self.suite.rancher.api.get(&format!("{}{KUBE_SYSTEM}", self.tunnel())).await?;
                ensure!(seen.text("metadata.uid") == downstream.identity, "the tunnel leads to another cluster");
            }
            Ok(agent)
        };
        self.suite.pace.until(&format!("{} to be active", self.name), check).await
    }

    /// Waits until it is active and Rancher has stopped rewriting the agent, which it does twice after an import.
    pub async fn settled(&self) -> Result<Agent> {
        let pace = self.suite.pace;
        let check = async || {
            let agent = self.active().await?;
            pace.throughout(pace.quiet, async || self.ensure_untouched(&agent).await).await?;
            Ok(agent)
        };
        pace.until(&format!("Rancher to leave the agent of {} alone", self.name), check).await
    }

    /// Watches that it stays active, with the agent that it had.
    pub async fn stays_untouched(&self, earlier: &Agent) -> Result<()> {
        let pace = self.suite.pace;
        pace.throughout(pace.watch, async || self.ensure_untouched(earlier).await).await?;
        let ids = self.suite.rancher.ids_of(&self.name).await?;
        ensure!(ids == [self.id.as_str()], "Rancher now has {ids:?} under the name {}", self.name);
        Ok(())
    }

    async fn ensure_untouched(&self, earlier: &Agent) -> Result<()> {
        self.agent().await?.ensure_same_as(earlier)?;
        self.ensure_active().await
    }

    fn tunnel(&self) -> String {
        format!("/k8s/clusters/{}", self.id)
    }
}
