//! The live cluster list: list, watch, and list again whenever the watch ends.

use std::{collections::HashMap, time::Duration};

use drover_core::{
    identity,
    plan::{Object, Observed, Summary, json::Json},
};
use futures::StreamExt;
use serde_json::{Value, json};

use crate::{
    Depth, Error, Rancher, Result,
    read::{TYPES, owner, used_fields},
};

/// Steve sends a ping every 30 seconds, so a longer silence is a dead connection.
const SILENCE: Duration = Duration::from_secs(75);
/// The pause before listing again, after a watch that worked and after one that did not.
const PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(5)];

/// News of the cluster list.
#[derive(Clone, Debug, PartialEq)]
pub enum Update {
    /// The whole list, in place of any earlier one.
    All(Vec<Summary>),
    /// A cluster is new or has changed.
    Changed(Box<Summary>),
    /// The cluster with this id is gone.
    Removed(String),
    /// The list may be stale. It is read again shortly, and `All` follows.
    Interrupted(Error),
}

impl Rancher {
    /// Reports every cluster, and then every change, until this future is dropped. It ends only with an error that
    /// waiting cannot mend, such as an expired login.
    pub async fn watch(&self, report: &mut dyn FnMut(Update)) -> Error {
        loop {
            let has_worked = match self.watch_once(report).await {
                Ok(has_worked) => has_worked,
                Err(error) if error.is_passing() => {
                    report(Update::Interrupted(error));
                    false
                }
                Err(error) => return error,
            };
            self.client().sleep(PAUSES[usize::from(!has_worked)]).await;
        }
    }

    /// Lists, and follows the changes until the watch stops, which is routine. Says whether a watch started at all;
    /// where none can, listing again and again takes its place.
    async fn watch_once(&self, report: &mut dyn FnMut(Update)) -> Result<bool> {
        let (clusters, revisions) = self.snapshot(Depth::State).await?;
        report(Update::All(clusters.iter().map(|cluster| Summary::of(self.server(), cluster)).collect()));
        let mut known: HashMap<String, Observed> =
            clusters.into_iter().map(|found| (found.id().into(), found)).collect();

        let wanted = TYPES.iter().zip(revisions).filter_map(|(kind, revision)| {
            Some(json!({"resourceType": kind, "resourceVersion": revision?}).to_string())
        });
        let (client, path) = (self.client(), format!("/v1/subscribe?{}", used_fields()));
        let Some(Ok(mut messages)) = client.within(SILENCE, client.transport.subscribe(&path, wanted.collect())).await
        else {
            return Ok(false);
        };
        let mut has_worked = false;
        while let Some(Some(message)) = client.within(SILENCE, messages.next()).await {
            let mut event: Value = serde_json::from_str(&message).unwrap_or_default();
            let object = event.get_mut("data").map(Value::take).unwrap_or_default();
            match event.text("name") {
                "resource.start" => has_worked = true,
                "resource.stop" => break,
                "resource.error" => return Ok(false),
                // Someone who is only a member of a cluster may list it, but gets no events for it.
                "ping" if !self.context().reaches_local => break,
                "resource.remove" if object.text("type") == TYPES[0] => {
                    known.remove(object.text("id"));
                    report(Update::Removed(object.text("id").into()));
                }
                "resource.create" | "resource.change" => {
                    if let Some(cluster) = self.merge(&known, object).await? {
                        let summary = Summary::of(self.server(), &cluster);
                        let old = known.insert(summary.id.clone(), cluster);
                        if old.is_none_or(|old| Summary::of(self.server(), &old) != summary) {
                            report(Update::Changed(Box::new(summary)));
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(has_worked)
    }

    /// The cluster that a changed object belongs to, with that object in it.
    async fn merge(&self, known: &HashMap<String, Observed>, object: Value) -> Result<Option<Observed>> {
        let kind = TYPES.iter().position(|kind| *kind == object.text("type"));
        let id = if kind == Some(0) { object.text("id") } else { owner(&object) };
        let is_own_primary = identity::is_management_id(id);
        Ok(match (kind, known.get(id)) {
            (Some(0), Some(cluster)) => Some(cluster.with(Object::Management, object)),
            (Some(0), None) if is_own_primary => {
                Some(Observed::new(&self.server().version, object, Value::Null, Value::Null))
            }
            // Its provisioning object came first, and went by unclaimed.
            (Some(0), None) => match self.cluster(id).await {
                Err(error) if error.is_unseen() => None,
                other => Some(other?),
            },
            (Some(1), Some(cluster)) if !is_own_primary => Some(cluster.with(Object::Provisioning, object)),
            (Some(2), Some(cluster)) => Some(cluster.with_fleet(object)),
            _ => None,
        })
    }
}
