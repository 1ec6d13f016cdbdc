//! What Rancher knows of each cluster's agent only while it runs: whether there is a tunnel, and to what.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::downstream;
use super::restart::Gap;
use crate::rancher::Rancher;

#[derive(Default)]
pub struct Links(Mutex<HashMap<String, Link>>);

#[derive(Default, Clone)]
pub struct Link {
    /// Whether a simulated agent is up. Without one, only the downstream cluster's agent can connect.
    pub simulated: Option<bool>,
    /// A simulated agent's Deployment.
    pub deployment: Option<Arc<Value>>,
    /// The pod template that the agent's running pods have.
    pub running: Option<Arc<Value>>,
    /// The template of old pods that are shutting down, and still hold their tunnel.
    pub leaving: Option<Arc<Value>>,
    /// Whether the downstream cluster's agent holds a tunnel for this cluster.
    pub is_downstream: bool,
    pub is_stalled: bool,
    /// Whether this is one of the plain samples, of which there can be thousands.
    pub is_numbered_sample: bool,
    pub is_removal_held: bool,
    pub has_cleanup_job: bool,
    pub gap: Option<Gap>,
    /// The control-plane taints that the agent was last deployed for.
    pub taints: Vec<Value>,
    /// The inputs of the last deployment, if it failed.
    pub refused: Value,
}

impl Links {
    pub fn get(&self, id: &str) -> Link {
        self.0.lock().unwrap().get(id).cloned().unwrap_or_default()
    }

    pub fn edit(&self, id: &str, edit: impl FnOnce(&mut Link)) {
        edit(self.0.lock().unwrap().entry(id.to_owned()).or_default());
    }

    pub fn remove(&self, id: &str) {
        self.0.lock().unwrap().remove(id);
    }
}

impl Link {
    /// Whether Rancher can reach the cluster's API.
    pub fn has_tunnel(&self) -> bool {
        self.is_downstream || self.simulated == Some(true)
    }

    /// Whether Rancher calls the cluster connected. That takes a second tunnel, to a server inside the agent, which
    /// starts only when `CATTLE_FEATURES` says so. A bootstrap agent therefore has a tunnel but is not connected.
    pub fn is_connected(&self) -> bool {
        let has_features =
            self.running.as_ref().is_some_and(|pod| !super::rollout::variable(pod, "CATTLE_FEATURES").is_empty());
        let is_in_gap = self.gap.as_ref().is_some_and(|gap| gap.has_started);
        self.has_tunnel() && has_features && !is_in_gap
    }
}

pub fn set_connected(rancher: &Rancher, id: &str, connected: bool) {
    rancher.links.edit(id, |link| link.simulated = Some(connected));
    rancher.queue.add(id);
}

pub fn set_stalled(rancher: &Rancher, id: &str, stalled: bool) {
    rancher.links.edit(id, |link| link.is_stalled = stalled);
    rancher.queue.add(id);
    rancher.queue.add(downstream::KEY);
}
