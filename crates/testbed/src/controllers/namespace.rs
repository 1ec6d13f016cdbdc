//! Deletes namespaces, on API servers that have no namespace controller.

use anyhow::Result;
use reqwest::Method;
use serde_json::json;

use crate::client::Client;
use crate::json::Json;
use crate::server::steve::types;
use crate::store::Resource;

/// Deletes a namespace, if it exists, and everything in it.
pub async fn delete_whole(client: &Client, name: &str) -> Result<()> {
    if client.request(Method::GET, &path(name), None).await?.status == 404 {
        return Ok(());
    }
    let types = types::discover(client).await?;
    let namespaced = types.iter().filter(|kind| kind.is_namespaced);
    let resources: Vec<_> = namespaced.map(|kind| kind.resource.clone()).collect();
    delete(client, name, &resources).await
}

/// Deletes a namespace that holds objects of the given resources only.
pub async fn delete(client: &Client, name: &str, resources: &[Resource]) -> Result<()> {
    let mut namespace = client.request(Method::DELETE, &path(name), None).await?.body;
    for resource in resources {
        let collection = format!("{}?gracePeriodSeconds=0&propagationPolicy=Background", resource.collection(name));
        client.request(Method::DELETE, &collection, None).await?;
    }
    if namespace["kind"] == "Namespace" {
        namespace["spec"] = json!({"finalizers": []});
        namespace.put("metadata.finalizers", json!([]));
        client.request(Method::PUT, &format!("{}/finalize", path(name)), Some(&namespace)).await?.success()?;
    }
    Ok(())
}

fn path(name: &str) -> String {
    format!("/api/v1/namespaces/{name}")
}
