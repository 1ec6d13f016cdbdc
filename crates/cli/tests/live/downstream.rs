//! A throwaway cluster that the suite was given.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use drover_model::text::json::Json;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::{
    agent,
    api::{self, Api},
};

/// The name that the exports' READMEs give to the cluster's context.
pub const CLUSTER: &str = "CLUSTER";
pub const KUBE_SYSTEM: &str = "/api/v1/namespaces/kube-system";
/// The key of the one taint that journeys put on nodes.
pub const TAINT: &str = "drover-live";

/// What shows that a cluster is not the suite's to use, and why.
const SIGNS_OF_USE: [(&str, &str); 4] = [
    ("/api/v1/namespaces/cattle-system/services/rancher", "it hosts a Rancher"),
    ("/apis/apps/v1/namespaces/cattle-system/deployments/rancher", "it hosts a Rancher"),
    (agent::DEPLOYMENT, "it already has an agent"),
    (agent::NAMESPACE, "it already has the namespace cattle-system"),
];

pub struct Downstream {
    /// The name under which it was given.
    pub context: String,
    /// It has this cluster alone, as [`CLUSTER`], so no command can reach another of the user's.
    pub kubeconfig: Value,
    pub api: Api,
    /// The uid of `kube-system`, which tells it from every other cluster.
    pub identity: String,
}

impl Downstream {
    pub async fn open(file: &Path, context: &str) -> Result<Self> {
        let mut view = Command::new("kubectl");
        view.arg("--kubeconfig").arg(file).args(["--context", context]);
        view.args(["config", "view", "--minify", "--flatten", "--output=json"]);
        let output = view.output().await.context("cannot run kubectl")?;
        ensure!(output.status.success(), "{}: {}", file.display(), String::from_utf8_lossy(&output.stderr));
        let own: Value = serde_json::from_slice(&output.stdout)?;

        let kubeconfig = api::kubeconfig(CLUSTER, &own["clusters"][0]["cluster"], &own["users"][0]["user"]);
        let api = Api::open(&kubeconfig).await?;
        let system = api.get(KUBE_SYSTEM).await.with_context(|| format!("cannot reach the context `{context}`"))?;
        Ok(Self { context: context.to_owned(), kubeconfig, api, identity: system.text("metadata.uid").to_owned() })
    }

    pub async fn ensure_unused(&self) -> Result<()> {
        for (path, reason) in SIGNS_OF_USE {
            ensure!(self.api.find(path).await?.is_none(), "will not use the context `{}`: {reason}", self.context);
        }
        if let Some(job) = self.unfinished_clean_up_jobs().await?.first() {
            bail!("will not use the context `{}`: Rancher's Job default/{job} has not ended", self.context);
        }
        Ok(())
    }

    /// Keeps new pods off every node unless they tolerate [`TAINT`], or lets them on again.
    pub async fn set_tainted(&self, is_tainted: bool) -> Result<()> {
        for node in self.api.get("/api/v1/nodes").await?.items("items") {
            let mut taints = node.items("spec.taints").to_vec();
            taints.retain(|taint| taint["key"] != TAINT);
            if is_tainted {
                taints.push(json!({"key": TAINT, "effect": "NoSchedule"}));
            }
            if taints != node.items("spec.taints") {
                let path = format!("/api/v1/nodes/{}", node.text("metadata.name"));
                self.api.patch(&path, &json!({"spec": {"taints": taints}})).await?;
            }
        }
        Ok(())
    }

    /// The names of the Jobs with which Rancher has yet to clean up after a deleted cluster.
    pub async fn unfinished_clean_up_jobs(&self) -> Result<Vec<String>> {
        let jobs = self.api.get("/apis/batch/v1/namespaces/default/jobs").await?;
        let unfinished = jobs.items("items").iter().filter(|job| !job.is("Complete") && !job.is("Failed"));
        let names = unfinished.map(|job| job.text("metadata.name"));
        Ok(names.filter(|name| name.starts_with("cattle-cleanup-")).map(String::from).collect())
    }
}
