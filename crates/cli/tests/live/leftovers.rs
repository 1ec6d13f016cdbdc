//! Takes off a downstream cluster what a journey and Rancher put there, without Drover's help.
//!
//! Rancher's own Job would take 75 seconds, and leave its users' rights behind.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use drover_model::text::json::Json;
use serde_json::{Value, json};

use crate::{api::Api, downstream::Downstream, suite::Suite};

const NAMESPACES: &str = "/api/v1/namespaces";
const PROJECT: &str = "field.cattle.io/projectId";

/// Where to look, in the order of removal: first what could put things back or block a deletion.
const COLLECTIONS: [&str; 9] = [
    "/apis/batch/v1/namespaces/default/jobs",
    "/apis/apps/v1/namespaces/cattle-system/deployments",
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
    "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations",
    "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
    "/apis/rbac.authorization.k8s.io/v1/clusterroles",
    "/apis/scheduling.k8s.io/v1/priorityclasses",
    "/api/v1/namespaces/default/serviceaccounts",
    NAMESPACES,
];

/// How the names start that Rancher and Drover give to objects that have no mark of Rancher's.
const PREFIXES: [&str; 6] = ["cattle-", "drover", "fleet-", "proxy-clusterrole-", "proxy-role-binding-", "rancher"];

/// The uids of what a cluster had before a journey. None of it is ever deleted.
pub struct Inventory(HashSet<String>);

impl Inventory {
    pub async fn take(api: &Api) -> Result<Self> {
        let mut uids = HashSet::new();
        for collection in COLLECTIONS {
            let list = api.get(collection).await?;
            uids.extend(list.items("items").iter().map(|object| object.text("metadata.uid").to_owned()));
        }
        Ok(Self(uids))
    }

    /// Deletes what is both new and Rancher's or Drover's, and waits until it is gone.
    pub async fn restore(&self, suite: &Suite, downstream: &Downstream) -> Result<()> {
        let sweep = async || {
            let found = self.sweep(&downstream.api).await?;
            downstream.set_tainted(false).await?;
            suite.finish_deletions().await?;
            ensure!(found.is_empty(), "it still has {}", found.join(", "));
            Ok(())
        };
        suite.pace.until("the downstream cluster to be clean", sweep).await
    }

    /// Gives the paths of what it found to delete.
    async fn sweep(&self, api: &Api) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for collection in COLLECTIONS {
            for object in api.get(collection).await?.items("items") {
                let path = format!("{collection}/{}", object.text("metadata.name"));
                let is_leftover = !self.0.contains(object.text("metadata.uid")) && is_ours(collection, object);
                if is_leftover || collection == NAMESPACES {
                    release(api, &path, object).await?;
                }
                if is_leftover {
                    // By default a Job's pod would outlive it.
                    api.delete(&format!("{path}?propagationPolicy=Background")).await?;
                    found.push(path);
                }
            }
        }
        Ok(found)
    }
}

fn is_ours(collection: &str, object: &Value) -> bool {
    let name = object.text("metadata.name");
    let marks = ["metadata.labels", "metadata.annotations"].into_iter().filter_map(|part| object.at(part).as_object());
    let is_marked = marks.flatten().any(|(key, _)| key.contains("cattle.io"));
    let is_named = PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    match collection {
        // Rancher marks every namespace, whoever made it. The agent makes `local` for itself.
        NAMESPACES => is_named || name == "local",
        _ => is_named || is_marked,
    }
}

/// Takes off Rancher's finalizers, which nothing would serve any more, and its ties to a project that is gone.
async fn release(api: &Api, path: &str, object: &Value) -> Result<()> {
    let finalizers = object.items("metadata.finalizers");
    let kept: Vec<&Value> = finalizers.iter().filter(|name| !name.to_string().contains("cattle.io")).collect();
    if kept.len() == finalizers.len() && object.annotation(PROJECT).is_empty() {
        return Ok(());
    }
    let annotations =
        json!({PROJECT: null, "cattle.io/status": null, "lifecycle.cattle.io/create.namespace-auth": null});
    let metadata = json!({"finalizers": kept, "labels": {PROJECT: null}, "annotations": annotations});
    api.patch(path, &json!({"metadata": metadata})).await.map(drop)
}
