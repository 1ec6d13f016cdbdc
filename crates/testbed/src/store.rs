//! A watched copy of all objects of one resource, with writes that show in it at once.

use std::collections::BTreeMap;
use std::sync::{Arc, RwLock};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::StreamExt;
use reqwest::Method;
use serde_json::{Value, json};

use crate::client::Client;
use crate::json::Json;

/// Hears of each changed object, and whether the change removed it.
pub type Listener = Box<dyn Fn(&Value, bool) + Send + Sync>;

/// Where a resource lives, such as `/apis/apps/v1` and `deployments`.
#[derive(Debug, Clone)]
pub struct Resource {
    pub root: String,
    pub plural: String,
}

impl Resource {
    pub fn new(root: &str, plural: &str) -> Self {
        Self { root: root.to_owned(), plural: plural.to_owned() }
    }

    pub fn group(&self) -> &str {
        self.root.strip_prefix("/apis/").and_then(|rest| rest.split('/').next()).unwrap_or_default()
    }

    /// The path of a collection. An empty namespace means all, or none.
    pub fn collection(&self, namespace: &str) -> String {
        let Self { root, plural } = self;
        if namespace.is_empty() {
            format!("{root}/{plural}")
        } else {
            format!("{root}/namespaces/{namespace}/{plural}")
        }
    }

    /// The path of `name` or `namespace/name`.
    pub fn object(&self, key: &str) -> String {
        let (namespace, name) = key.split_once('/').unwrap_or(("", key));
        format!("{}/{name}", self.collection(namespace))
    }
}

/// Lists a collection, giving each item the `apiVersion` and `kind` that built-in lists leave out.
pub async fn list(client: &Client, path: &str) -> Result<(Vec<Value>, Value)> {
    let mut list = client.get(path).await?;
    let mut items = list["items"].as_array_mut().map(std::mem::take).unwrap_or_default();
    for item in &mut items {
        item["apiVersion"] = list["apiVersion"].clone();
        item["kind"] = list.text("kind").trim_end_matches("List").into();
    }
    Ok((items, list["metadata"].take()))
}

pub struct Store {
    pub resource: Resource,
    client: Client,
    listener: Listener,
    contents: RwLock<Contents>,
}

#[derive(Default)]
struct Contents {
    objects: BTreeMap<String, Arc<Value>>,
    /// How far the watch has come.
    revision: u64,
}

impl Store {
    /// Lists the resource, then follows it for as long as the runtime lives.
    pub async fn start(client: &Client, resource: Resource, listener: Listener) -> Result<Arc<Self>> {
        let store = Arc::new(Self { resource, client: client.clone(), listener, contents: RwLock::default() });
        store.relist().await?;
        let follower = Arc::clone(&store);
        tokio::spawn(async move {
            loop {
                let _ = follower.follow().await;
                tokio::time::sleep(Duration::from_millis(200)).await;
                let _ = follower.relist().await;
            }
        });
        Ok(store)
    }

    pub fn get(&self, key: &str) -> Option<Arc<Value>> {
        self.contents.read().unwrap().objects.get(key).cloned()
    }

    /// The objects in a namespace, in order of key. An empty namespace means all.
    pub fn within(&self, namespace: &str) -> Vec<Arc<Value>> {
        let prefix = if namespace.is_empty() { String::new() } else { format!("{namespace}/") };
        let contents = self.contents.read().unwrap();
        let matching = contents.objects.range(prefix.clone()..).take_while(|(key, _)| key.starts_with(&prefix));
        matching.map(|(_, object)| Arc::clone(object)).collect()
    }

    pub fn all(&self) -> Vec<Arc<Value>> {
        self.within("")
    }

    pub fn revision(&self) -> u64 {
        self.contents.read().unwrap().revision
    }

    /// Creates an object unless one of that name exists.
    pub async fn ensure(&self, object: &Value) -> Result<Arc<Value>> {
        if let Some(existing) = self.get(&object.key()) {
            return Ok(existing);
        }
        Ok(self.written(self.client.post(&self.resource.collection(object.namespace()), object).await?))
    }

    /// Replaces an object, unless it changed since it was read.
    pub async fn replace(&self, object: &Value) -> Result<Arc<Value>> {
        let path = self.resource.object(&object.key());
        let reply = self.client.request(Method::PUT, &path, Some(object)).await?;
        Ok(self.written(reply.success().with_context(|| format!("PUT {path}"))?))
    }

    /// Replaces an object's status subresource, if it differs.
    pub async fn set_status(&self, object: &Value, status: &Value) -> Result<()> {
        if object["status"] != *status {
            let path = format!("{}/status", self.resource.object(&object.key()));
            self.written(self.client.patch(&path, &json!([{"op": "add", "path": "/status", "value": status}])).await?);
        }
        Ok(())
    }

    /// Deletes an object if it exists.
    pub async fn delete(&self, key: &str) -> Result<()> {
        let reply = self.client.request(Method::DELETE, &self.resource.object(key), None).await?;
        ensure!(reply.status < 300 || reply.status == 404, "cannot delete {key}: {}", reply.body);
        Ok(())
    }

    async fn relist(&self) -> Result<()> {
        let (items, metadata) = list(&self.client, &self.resource.collection("")).await?;
        let revision: u64 = metadata.text("resourceVersion").parse()?;
        let mut missing = self.contents.read().unwrap().objects.clone();
        for item in items {
            missing.remove(&item.key());
            self.record(&Arc::new(item), false, None);
        }
        for object in missing.values().filter(|object| revision_of(object) <= revision) {
            self.record(object, true, None);
        }
        self.contents.write().unwrap().revision = revision;
        Ok(())
    }

    async fn follow(&self) -> Result<()> {
        let path = format!("{}?watch=true&resourceVersion={}", self.resource.collection(""), self.revision());
        let mut events = self.client.watch(&path).await?;
        while let Some(mut event) = events.next().await {
            ensure!(event["type"] != "ERROR", "the watch failed");
            let object = Arc::new(event["object"].take());
            self.record(&object, event["type"] == "DELETED", Some(revision_of(&object)));
        }
        Ok(())
    }

    /// Takes in the reply to a write.
    pub fn written(&self, object: Value) -> Arc<Value> {
        let object = Arc::new(object);
        self.record(&object, false, None);
        object
    }

    /// Keeps a state of an object unless a later one is known. A write's reply and its watch event race each other.
    fn record(&self, object: &Arc<Value>, removed: bool, watched_to: Option<u64>) {
        let (key, revision) = (object.key(), revision_of(object));
        let mut contents = self.contents.write().unwrap();
        let known = contents.objects.get(&key).map(|known| revision_of(known));
        let is_news =
            if removed { known <= Some(revision) } else { known < Some(revision) && contents.revision < revision };
        contents.revision = watched_to.unwrap_or(contents.revision);
        if !is_news {
            return;
        }
        if removed {
            contents.objects.remove(&key);
        } else {
            contents.objects.insert(key, Arc::clone(object));
        }
        // The listener runs under the lock, so that whoever sees the change also sees what it set off.
        (self.listener)(object, removed);
    }
}

fn revision_of(object: &Value) -> u64 {
    object.text("metadata.resourceVersion").parse().unwrap_or_default()
}
