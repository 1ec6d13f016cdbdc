//! Whether Rancher can still reach a cluster that it calls disconnected.
//!
//! A healthy restart of the agent can read as disconnected for half a minute, and an agent without its features does so
//! for good. Rancher deploys to both, so a change must be checked and awaited there as on any connected cluster.

use std::time::Duration;

use drover_model::rancher::Observed;

use crate::{
    Rancher,
    client::{escaped, request},
};

/// Rancher holds a call until the agent is back, or for half a minute. A restarting agent is back sooner than this.
const PATIENCE: Duration = Duration::from_secs(10);
/// A cluster that has been disconnected for longer is not merely restarting.
const RESTART: Duration = Duration::from_secs(120);

impl Rancher {
    /// The cluster with what its tunnel says, if Rancher calls it disconnected.
    pub async fn try_tunnel(&self, cluster: &Observed) -> Observed {
        if cluster.has_tunnel() || !cluster.has_connected() || cluster.is_removing() {
            return cluster.clone();
        }
        let call = request("GET", format!("/k8s/clusters/{}/version", escaped(cluster.id())), None);
        match self.client().within(PATIENCE, self.client().text("reach the cluster", call)).await {
            Some(Ok(_)) => cluster.with_tunnel(),
            _ => cluster.clone(),
        }
    }

    /// As [`Rancher::try_tunnel`], but only for a cluster that has just disconnected. Trying all would take minutes
    /// where hundreds are switched off.
    pub async fn notice_restart(&self, cluster: &Observed) -> Observed {
        let since = cluster.management().status.conditions.get("Ready").map_or("", |ready| &ready.last_update_time);
        if self.client().is_recent(since, RESTART) { self.try_tunnel(cluster).await } else { cluster.clone() }
    }

    /// As [`Rancher::notice_restart`], for those of many clusters that are `needed`.
    pub(crate) async fn notice_restarts(
        &self,
        clusters: Vec<Observed>,
        needed: &dyn Fn(&Observed) -> bool,
    ) -> Vec<Observed> {
        let tried = self.client().map_concurrent(&clusters, async |cluster| {
            if !cluster.is_connected() && needed(cluster) {
                self.notice_restart(cluster).await
            } else {
                cluster.clone()
            }
        });
        tried.await
    }
}
