//! The live cluster list: list, watch, and list again whenever the watch ends.

use std::{collections::HashMap, time::Duration};

use drover_core::status::Summary;
use drover_model::{file::identity, text::json::Json};
use futures::{
    FutureExt, StreamExt,
    future::{Either, select},
};
use serde_json::{Value, json};

use crate::{
    Depth, Error, Rancher, Result,
    paging::parsed,
    read::{Parts, Resource, Texts, owner, used_fields},
};

/// Steve sends a ping every 30 seconds, so a longer silence is a dead connection.
const SILENCE: Duration = Duration::from_secs(75);
/// The pause before listing again after a watch that worked.
const SHORT_PAUSE: Duration = Duration::from_secs(1);
/// The pause after one that did not.
const LONG_PAUSE: Duration = Duration::from_secs(5);
/// How many clusters come ahead of the others. They fill a tall screen.
const FIRST: usize = 50;

/// News of the cluster list.
#[derive(Clone, Debug, PartialEq)]
pub enum Update {
    /// The first clusters of a long list, while the rest is on its way. They are made from one of each cluster's
    /// objects, so they have no settings or agents yet, and their kind is not certain.
    First(Vec<Summary>),
    /// The whole list, in place of any earlier one.
    All(Vec<Summary>),
    /// A cluster is new, or may have changed.
    Changed(Box<Summary>),
    /// The cluster with this id is gone.
    Removed(String),
    /// The list may be stale. It is read again shortly, and `All` follows.
    Interrupted(Error),
}

impl Rancher {
    /// Reports every cluster, and then every change, until this future is dropped. It ends only with an error that
    /// waiting cannot fix, such as an expired login.
    pub async fn watch(&self, report: &mut dyn FnMut(Update)) -> Error {
        let mut is_first = true;
        loop {
            let has_worked = match self.watch_once(std::mem::take(&mut is_first), report).await {
                Ok(has_worked) => has_worked,
                Err(error) if error.is_transient() => {
                    report(Update::Interrupted(error));
                    false
                }
                Err(error) => return error,
            };
            self.client().sleep(if has_worked { SHORT_PAUSE } else { LONG_PAUSE }).await;
        }
    }

    /// Lists, and follows the changes until the watch stops, which is routine. Says whether a watch started at all;
    /// where none can, listing again and again takes its place.
    async fn watch_once(&self, is_first: bool, report: &mut dyn FnMut(Update)) -> Result<bool> {
        let (mut known, mut all) = (Known::default(), Vec::new());
        let mut keep = |mut parts: Parts| {
            let id = parts.management.text("metadata.name").to_owned();
            let objects = [Some(&mut parts.management), parts.provisioning.as_mut(), parts.fleet.as_mut()];
            for (resource, object) in Resource::ALL.into_iter().zip(objects) {
                object.map(|object| known.put(resource, &id, object));
            }
            self.summary(parts).map(|summary| all.push(summary))
        };
        let first = async { if is_first { self.first(FIRST).await.ok() } else { None } };
        let revisions = match select(first.boxed_local(), self.snapshot(Depth::State, &mut keep)).await {
            Either::Left((first, snapshot)) => {
                // A short list is about to come whole, and would only flicker.
                if let Some(first) = first.filter(|first| first.texts.len() == FIRST) {
                    let alone = |management| {
                        let summary = self.summary(Parts { management, provisioning: None, fleet: None })?;
                        Ok(Summary { settings: Vec::new(), agents: Vec::new(), ..summary })
                    };
                    report(Update::First(first.items().map(alone).collect::<Result<_>>()?));
                }
                snapshot.await?
            }
            Either::Right((revisions, _)) => revisions?,
        };
        report(Update::All(all));

        let wanted = revisions.iter().map(|(resource, revision)| {
            json!({"resourceType": resource.steve_type(), "resourceVersion": revision}).to_string()
        });
        let (client, path) = (self.client(), format!("/v1/subscribe?{}", used_fields()));
        let Some(Ok(mut messages)) = client.within(SILENCE, client.transport.subscribe(&path, wanted.collect())).await
        else {
            return Ok(false);
        };
        let mut has_worked = false;
        while let Some(Some(message)) = client.within(SILENCE, messages.next()).await {
            let mut event = parsed(&message);
            let mut object = event.get_mut("data").map(Value::take).unwrap_or_default();
            match event.text("name") {
                "resource.start" => has_worked = true,
                "resource.stop" => break,
                "resource.error" => return Ok(false),
                // Someone who is only a member of a cluster may list it, but gets no events for it.
                "ping" if !self.context().reaches_local => break,
                "resource.remove" if object.text("type") == Resource::Management.steve_type() => {
                    known.remove(object.text("id"));
                    report(Update::Removed(object.text("id").into()));
                }
                "resource.create" | "resource.change" => {
                    let is_its_type = |resource: &Resource| resource.steve_type() == object.text("type");
                    let Some(resource) = Resource::ALL.into_iter().find(is_its_type) else { continue };
                    let id =
                        if resource == Resource::Management { object.text("id") } else { owner(&object) }.to_owned();
                    let is_copy = resource == Resource::Provisioning && identity::is_management_id(&id);
                    // A cluster's other objects may come before its management cluster.
                    if !is_copy
                        && known.put(resource, &id, &mut object)
                        && let Some(parts) = known.parts(&id)
                    {
                        report(Update::Changed(Box::new(self.summary(parts)?)));
                    }
                }
                _ => {}
            }
        }
        Ok(has_worked)
    }

    fn summary(&self, parts: Parts) -> Result<Summary> {
        Ok(Summary::of(self.server(), &self.observed(parts, Depth::State)?))
    }
}

/// What is kept of each object, since an event brings only one of a cluster's three.
#[derive(Default)]
struct Known(HashMap<Resource, Texts>);

impl Known {
    /// Trims `object` and keeps it. Says whether it is news.
    fn put(&mut self, resource: Resource, id: &str, object: &mut Value) -> bool {
        Summary::trim(object);
        let text = object.to_string();
        // The copy has no spare capacity.
        self.0.entry(resource).or_default().insert(id.into(), text.as_str().into()) != Some(text)
    }

    fn remove(&mut self, id: &str) {
        self.0.values_mut().for_each(|texts| drop(texts.remove(id)));
    }

    fn parts(&self, id: &str) -> Option<Parts> {
        let object = |resource| self.0.get(&resource)?.get(id).map(|text| parsed(text));
        Some(Parts {
            management: object(Resource::Management)?,
            provisioning: object(Resource::Provisioning),
            fleet: object(Resource::Fleet),
        })
    }
}
