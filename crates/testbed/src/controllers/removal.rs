//! Deleting either of a cluster's objects deletes the rest. Nothing else collects garbage on this API server.

use anyhow::Result;
use serde_json::Value;

use super::owner::CLUSTER_LABEL;
use super::queue::Removed;
use super::{bookkeeping, cleanup, downstream, namespace};
use crate::json::Json;
use crate::model::state::condition;
use crate::rancher::{MANAGEMENT, Rancher};
use crate::store::Resource;

const STEPS: u32 = 3;
const STEPS_WITHOUT_TUNNEL: u32 = 6;

/// Deletes what belonged to an object that has gone.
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
    rancher.queue.forget_pauses(id);
    rancher.queue.add(downstream::KEY);

    for store in [&rancher.cluster_role_bindings, &rancher.cluster_roles, &rancher.role_bindings, &rancher.roles] {
        for object in store.all().iter().filter(|object| object.at("metadata.labels")[CLUSTER_LABEL] == id) {
            store.delete(&object.key()).await?;
        }
    }
    let contents =
        [rancher.tokens.resource.clone(), rancher.secrets.resource.clone(), Resource::new(MANAGEMENT, "projects")];
    namespace::delete(&rancher.local, id, &contents).await
}

/// Leaves the clean-up Job if there is a tunnel, and lets a deleted cluster go after some steps.
pub async fn finalize(rancher: &Rancher, cluster: &Value) -> Result<()> {
    let id = cluster.name();
    let link = rancher.links.get(id);
    let needs_job = link.is_downstream && !link.has_cleanup_job && cleanup::is_wanted(cluster);
    if let Some(downstream) = rancher.downstream.as_ref().filter(|_| needs_job) {
        cleanup::create(rancher, downstream, cluster).await?;
        rancher.links.edit(id, |link| link.has_cleanup_job = true);
    }

    let own = bookkeeping::own_finalizers();
    let mut others = cluster.items("metadata.finalizers").to_vec();
    others.retain(|finalizer| !own.contains(finalizer));
    if link.is_removal_held || others == cluster.items("metadata.finalizers") {
        return Ok(());
    }
    // Rancher keeps trying to reach a cluster that has connected before.
    let is_over = if condition(cluster, "Provisioned") == "True" && !link.has_tunnel() {
        rancher.queue.paused_for_steps(id, "removal without a tunnel", STEPS_WITHOUT_TUNNEL)
    } else {
        rancher.queue.paused_for_steps(id, "removal", STEPS)
    };
    if is_over {
        let mut cluster = cluster.clone();
        cluster.put("metadata.finalizers", others.into());
        rancher.clusters.replace(&cluster).await?;
    }
    Ok(())
}

pub fn set_held(rancher: &Rancher, id: &str, held: bool) {
    rancher.links.edit(id, |link| link.is_removal_held = held);
    rancher.queue.add(id);
}
