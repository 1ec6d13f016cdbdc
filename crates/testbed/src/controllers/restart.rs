//! The short while in which Rancher can call a cluster disconnected after a healthy restart of its agent.

use std::sync::Arc;

use serde_json::Value;

use crate::rancher::Rancher;

const GAP_STEPS: u32 = 6;

/// How a cluster that shows as disconnected after a restart comes back.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reconnect {
    /// After six steps.
    ByItself,
    /// When `release_restart` is called.
    WhenReleased,
}

/// A disconnect that a test has asked for.
#[derive(Clone)]
pub struct Gap {
    reconnect: Reconnect,
    /// The template of the pods that ran when the test asked.
    old_pods: Option<Arc<Value>>,
    pub has_started: bool,
}

pub fn disconnect_at_next(rancher: &Rancher, id: &str, reconnect: Reconnect) {
    rancher.links.edit(id, |link| {
        link.gap = Some(Gap { reconnect, old_pods: link.running.clone(), has_started: false });
    });
}

pub fn release(rancher: &Rancher, id: &str) {
    rancher.links.edit(id, |link| link.gap = None);
    rancher.queue.add(id);
}

/// Starts the gap a step after the new pods are ready, and ends it some steps later.
pub fn reconcile(rancher: &Rancher, id: &str) {
    let link = rancher.links.get(id);
    let Some(gap) = link.gap else { return };
    if gap.has_started {
        if gap.reconnect == Reconnect::ByItself && rancher.queue.paused_for_steps(id, "gap ends", GAP_STEPS) {
            release(rancher, id);
        }
    } else if link.running != gap.old_pods && rancher.queue.paused_for(id, "gap starts") {
        rancher.links.edit(id, |link| link.gap.iter_mut().for_each(|gap| gap.has_started = true));
        rancher.queue.add(id);
    }
}
