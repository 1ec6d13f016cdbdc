//! What a use case reports while it works.

use drover_core::{
    bulk::Row,
    rollout::{Rollout, Step},
};

/// Hears each event as it happens.
pub type Listener<'a> = &'a dyn Fn(Event<'_>);

/// News of a use case that is under way.
#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// One more of many clusters has been looked at.
    Progress {
        /// What is being done, such as `checking where the agents would run`.
        work: &'static str,
        /// How many are done.
        done: usize,
        /// How many there are.
        total: usize,
    },
    /// The undo records hold the way back, and the first change is about to be made.
    Recorded,
    /// The write for one cluster of a rollout has ended, well or badly.
    Written {
        /// The cluster.
        step: &'a Step,
    },
    /// A cluster of a rollout has been saved, has failed or has been looked at.
    Cluster {
        /// The rollout.
        rollout: &'a Rollout,
        /// The cluster's place in it.
        index: usize,
    },
    /// A row of an import has been created, or has failed.
    Row {
        /// The row.
        row: &'a Row,
        /// How many are done.
        done: usize,
        /// How many there are.
        total: usize,
    },
    /// A cluster that is being connected has come to a new state.
    #[cfg(not(target_arch = "wasm32"))]
    Target(&'a crate::connect::Target),
    /// The step of a Turtles plan at this place has begun.
    Step(usize),
    /// Why the work has not ended yet. It is reported each time that the reason changes.
    Waiting(&'a str),
}
