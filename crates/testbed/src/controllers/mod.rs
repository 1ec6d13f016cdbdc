//! Rancher's controllers, as one pass over a cluster that runs whenever something of that cluster's changes.

mod agent;
mod bookkeeping;
mod cleanup;
pub mod connection;
pub mod downstream;
mod features;
mod fleet;
mod impersonation;
pub mod link;
mod namespace;
pub mod owner;
pub mod queue;
pub mod removal;
pub mod restart;
pub mod rollout;
pub mod tokens;
pub mod twin;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use self::downstream::Downstream;
use crate::json::Json;
use crate::model::state::{condition, set_true};
use crate::model::{management_object, shape};
use crate::rancher::{MANAGEMENT, Rancher};
use crate::store::{self, Store};

const WORKERS: usize = 8;

pub fn start(rancher: &Arc<Rancher>) {
    for _ in 0..WORKERS {
        let rancher = Arc::clone(rancher);
        tokio::spawn(async move {
            loop {
                let id = rancher.queue.take().await;
                let result = reconcile(&rancher, &id).await;
                rancher.queue.finish(&id, result);
            }
        });
    }
}

/// Waits until the controllers have seen every write so far and have nothing left to do.
pub async fn settle(rancher: &Rancher) -> Result<()> {
    let mut stores: Vec<_> = [&rancher.clusters, &rancher.twins, &rancher.tokens, &rancher.settings, &rancher.features]
        .into_iter()
        .chain([&rancher.role_bindings, &rancher.cluster_role_bindings, &rancher.secrets])
        .map(|store| (&rancher.local, store))
        .collect();
    if let Some(Downstream { client, deployments, nodes, secrets, accounts, jobs, .. }) = &rancher.downstream {
        stores.extend([deployments, nodes, secrets, accounts, jobs].map(|store| (client, store)));
    }
    for _ in 0..600 {
        rancher.queue.idle().await?;
        let mut is_current = true;
        for (client, store) in &stores {
            is_current = is_current && matches(store, &store::list(client, &store.resource.collection("")).await?.0);
        }
        if is_current && rancher.queue.is_idle() {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    anyhow::bail!("the controllers do not come to rest")
}

fn matches(store: &Store, objects: &[Value]) -> bool {
    let version = "metadata.resourceVersion";
    let is_known =
        |object: &Value| store.get(&object.key()).is_some_and(|known| known.at(version) == object.at(version));
    store.all().len() == objects.len() && objects.iter().all(is_known)
}

async fn reconcile(rancher: &Rancher, id: &str) -> Result<()> {
    if id == downstream::KEY {
        return downstream::reconcile(rancher).await;
    }
    removal::reconcile(rancher, id).await?;
    twin::create_management(rancher, id).await?;
    let Some(stored) = rancher.clusters.get(id) else { return Ok(()) };
    if stored.has("metadata.deletionTimestamp") {
        return removal::finalize(rancher, &stored).await;
    }

    let mut before = Value::clone(&stored);
    before["spec"] = shape::typed_spec(&stored["spec"]);
    let mut cluster = before.clone();
    if cluster.text("spec.fleetWorkspaceName").is_empty() && !crate::turtles::is_externally_managed(rancher, &cluster) {
        cluster.put("spec.fleetWorkspaceName", rancher.setting("fleet-default-workspace-name").into());
    }
    prepare_namespace(rancher, &mut cluster).await?;
    twin::copy_to_management(rancher, &mut cluster);
    tokens::reconcile(rancher, &cluster).await?;
    connection::reconcile(rancher, &mut cluster);
    agent::reconcile(rancher, &mut cluster).await;
    // Without pauses, as for the samples, the agent is up already; looking again saves a write.
    if !rancher.queue.has_pauses() {
        connection::reconcile(rancher, &mut cluster);
    }
    bookkeeping::reconcile(&mut cluster);
    save(rancher, &before, &mut cluster).await?;

    twin::update_twin(rancher, &cluster).await?;
    owner::reconcile(rancher, &cluster).await?;
    fleet::reconcile(rancher, &cluster).await
}

/// Makes the cluster's namespace and its two projects.
async fn prepare_namespace(rancher: &Rancher, cluster: &mut Value) -> Result<()> {
    if condition(cluster, "BackingNamespaceCreated") == "True" {
        return Ok(());
    }
    let id = cluster.name();
    let metadata = json!({"name": id, "annotations": {"management.cattle.io/system-namespace": "true"}});
    let namespace = rancher.namespaces.ensure(&json!({"metadata": metadata})).await?;
    ensure!(!namespace.has("metadata.deletionTimestamp"), "namespace {id} is still being deleted");
    let projects = rancher.store(&store::Resource::new(MANAGEMENT, "projects")).await?;
    for (name, title, role) in [("p-deflt", "Default", "default"), ("p-systm", "System", "system")] {
        let metadata =
            json!({"namespace": id, "labels": {format!("authz.management.cattle.io/{role}-project"): "true"}});
        let fields = json!({"metadata": metadata, "spec": {"clusterName": id, "displayName": title}});
        projects.ensure(&management_object("Project", name, fields)).await?;
    }
    set_true(cluster, &["BackingNamespaceCreated", "DefaultProjectCreated", "SystemProjectCreated"]);
    set_true(cluster, &["CreatorMadeOwner", "InitialRolesPopulated"]);
    Ok(())
}

/// Writes what the pass changed. Before 2.15 the status is no subresource, so each write respells the spec too.
pub async fn save(rancher: &Rancher, before: &Value, cluster: &mut Value) -> Result<()> {
    let has_subresource = rancher.version.since(15);
    let differs = |part: &str| before[part] != cluster[part];
    if differs("metadata") || differs("spec") || (differs("status") && !has_subresource) {
        let saved = rancher.clusters.replace(cluster).await?;
        cluster["metadata"] = saved["metadata"].clone();
    }
    if has_subresource {
        rancher.clusters.set_status(before, &cluster["status"]).await?;
    }
    Ok(())
}
