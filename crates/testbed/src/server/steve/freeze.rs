//! Steve's cache when it stops following Kubernetes: lists and subscriptions go stale, and reads by id do not.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;
use tokio::sync::watch;

use crate::json::Json;
use crate::rancher::Rancher;
use crate::store::{self, Resource};

/// While the cache is frozen, the snapshots by the path of their collection.
#[derive(Default)]
pub struct Freeze(watch::Sender<Option<HashMap<String, Arc<Snapshot>>>>);

pub struct Snapshot {
    pub objects: Vec<Arc<Value>>,
    pub revision: String,
}

impl Freeze {
    /// Freezes every resource that is cached now. Any other freezes when it is first listed.
    pub async fn start(&self, rancher: &Rancher) -> Result<()> {
        let mut snapshots = HashMap::new();
        for resource in rancher.cached_resources().await {
            snapshots.insert(resource.collection(""), Snapshot::take(rancher, &resource).await?);
        }
        self.0.send_replace(Some(snapshots));
        Ok(())
    }

    pub fn thaw(&self) {
        self.0.send_replace(None);
    }

    /// Waits until the cache is not frozen.
    pub async fn thawed(&self) {
        let _ = self.0.subscribe().wait_for(Option::is_none).await;
    }

    /// What a resource's list holds, if the cache is frozen.
    pub async fn snapshot(&self, rancher: &Rancher, resource: &Resource) -> Result<Option<Arc<Snapshot>>> {
        let path = resource.collection("");
        match &*self.0.borrow() {
            None => return Ok(None),
            Some(snapshots) if snapshots.contains_key(&path) => return Ok(snapshots.get(&path).cloned()),
            Some(_) => {}
        }
        let snapshot = Snapshot::take(rancher, resource).await?;
        self.0.send_modify(|frozen| {
            if let Some(snapshots) = frozen {
                snapshots.insert(path, Arc::clone(&snapshot));
            }
        });
        Ok(Some(snapshot))
    }
}

impl Snapshot {
    async fn take(rancher: &Rancher, resource: &Resource) -> Result<Arc<Self>> {
        let (objects, metadata) = store::list(&rancher.local, &resource.collection("")).await?;
        let objects = objects.into_iter().map(Arc::new).collect();
        Ok(Arc::new(Self { objects, revision: metadata.text("resourceVersion").to_owned() }))
    }

    /// The objects in a namespace. An empty namespace means all.
    pub fn within(&self, namespace: &str) -> Vec<Arc<Value>> {
        self.objects.iter().filter(|object| namespace.is_empty() || object.namespace() == namespace).cloned().collect()
    }
}
