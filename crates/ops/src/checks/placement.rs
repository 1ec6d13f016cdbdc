//! Asks, before anything is saved, whether each agent would still have a node.

use std::cell::Cell;

use drover_core::{
    check::{self, Finding},
    plan::Change,
};
use drover_rancher::{Rancher, snapshot::Reach};

use crate::{Event, Listener};

/// What the placement check has found for one change.
#[derive(Clone, Debug, PartialEq)]
pub enum Placement {
    /// Every agent that restarts has a node.
    Fits,
    /// These agents would have none.
    Stranded(Vec<Finding>),
    /// The cluster is connected and its nodes could not be read, and the change could leave an agent with none.
    Failed,
    /// No node was seen, and either the cluster has none to show or the change takes none away.
    Unseen,
}

/// The placement after each of `changes`.
pub async fn placement(rancher: &Rancher, changes: &[Change], listener: Listener<'_>) -> Vec<Placement> {
    let done = Cell::new(0);
    let look = async |change: &Change| {
        let placement = after(rancher, change).await;
        done.update(|done| done + 1);
        listener(Event::Progress {
            work: "checking where the agents would run",
            done: done.get(),
            total: changes.len(),
        });
        placement
    };
    rancher.client().map_concurrent(changes, look).await
}

async fn after(rancher: &Rancher, change: &Change) -> Placement {
    let Some(base) = change.base().filter(|_| !change.restarts().is_empty()) else { return Placement::Fits };
    let snapshot = rancher.look_at(base, if check::counts_pods(change) { Reach::Room } else { Reach::Nodes }).await;
    if snapshot.node_count() == 0 {
        let has_failed = base.has_tunnel() && !snapshot.has("Node");
        return if has_failed && change.moves_agents() { Placement::Failed } else { Placement::Unseen };
    }
    let findings = check::stranded(rancher.server(), change, &snapshot);
    if findings.is_empty() { Placement::Fits } else { Placement::Stranded(findings) }
}
