//! Deleting either of a cluster's objects deletes the rest. Nothing else collects garbage on this API server.

use anyhow::Result;
use reqwest::Method;
use serde_json::json;

use super::downstream;
use super::owner::CLUSTER_LABEL;
use super::queue::Removed;
use crate::json::Json;
use crate::rancher::{MANAGEMENT, Rancher};

pub async fn reconcile(rancher: &Rancher, id: &str) -> Result<()> {
    let Some(removed) = rancher.queue.take_removal(id) else { return Ok(()) };
    if let Some(key) = rancher.queue.forget_twin(id) {
        rancher.fleet.delete(&key).await?;
        if removed == Removed::Management {
            rancher.twins.delete(&key).await?;
        }
    }
    if removed == Removed::Twin {
        return rancher.clusters.delete(id).await;
    }
    rancher.links.remove(id);
    rancher.queue.add(downstream::KEY);

    for store in [&rancher.cluster_role_bindings, &rancher.cluster_roles, &rancher.role_bindings, &rancher.roles] {
        for object in store.all().iter().filter(|object| object.at("metadata.labels")[CLUSTER_LABEL] == id) {
            store.delete(&object.key()).await?;
        }
    }
    for (root, plural) in [(MANAGEMENT, "clusterregistrationtokens"), (MANAGEMENT, "projects"), ("/api/v1", "secrets")]
    {
        rancher.local.request(Method::DELETE, &format!("{root}/namespaces/{id}/{plural}"), None).await?;
    }
    let path = rancher.namespaces.resource.object(id);
    let mut namespace = rancher.local.request(Method::DELETE, &path, None).await?.body;
    if namespace["kind"] == "Namespace" {
        namespace["spec"] = json!({"finalizers": []});
        rancher.local.request(Method::PUT, &format!("{path}/finalize"), Some(&namespace)).await?.success()?;
    }
    Ok(())
}
