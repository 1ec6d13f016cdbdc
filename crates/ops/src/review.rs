//! What stands between a proposal and its run. There is one rule for every use case and every interface.

use drover_model::{secrets_file::Missing, text::wording::count};

/// What the user must see before a proposal runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Review {
    /// What keeps it from running.
    pub blockers: Vec<Blocker>,
    /// The risks that take more than an undo to recover from, each as a sentence.
    pub severe_risks: Vec<String>,
    /// The checks that could not run, each as a sentence.
    pub not_checked: Vec<String>,
}

/// What keeps a proposal from running.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Blocker {
    /// This many clusters would have an agent that fits no node. [`Consents::allows_no_node`] lifts it.
    #[error("an agent would have no node on {}", count(*.0, "cluster"))]
    NoNode(usize),
    /// Only disconnected clusters have a value that is to be rolled out. [`Consents::has_other_cause`] lifts it.
    #[error("{name} has these settings already and is disconnected, so they may have cut it off")]
    CutOff {
        /// One such cluster's id.
        id: String,
        /// Its name.
        name: String,
    },
    /// A record keeps no secret, and this one was not given again.
    #[error("{0}")]
    MissingSecret(Missing),
    /// The cluster would not, or might not, survive.
    #[error("Drover deletes only a cluster that is sure to survive it")]
    MayDestroy,
    /// The review has severe risks. [`Consents::accepts_risks`] lifts it.
    #[error("the risks above have not been accepted")]
    SevereRisks,
}

/// What the user has agreed to, beyond running the proposal.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Consents {
    /// They accept the severe risks.
    pub accepts_risks: bool,
    /// An agent may be left with no node, as when an autoscaler will add one.
    pub allows_no_node: bool,
    /// The clusters that are disconnected have lost their connection for another reason.
    pub has_other_cause: bool,
}

impl Review {
    /// Checks that a proposal with this review may run. Every run begins with this.
    ///
    /// # Errors
    /// The first blocker that `consents` do not lift. Severe risks come last.
    pub fn check(&self, consents: Consents) -> Result<(), Blocker> {
        let is_lifted = |blocker: &&Blocker| match blocker {
            Blocker::NoNode(_) => consents.allows_no_node,
            Blocker::CutOff { .. } => consents.has_other_cause,
            Blocker::SevereRisks => consents.accepts_risks,
            Blocker::MissingSecret(_) | Blocker::MayDestroy => false,
        };
        let risks = (!self.severe_risks.is_empty()).then_some(&Blocker::SevereRisks);
        self.blockers.iter().chain(risks).find(|blocker| !is_lifted(blocker)).cloned().map_or(Ok(()), Err)
    }
}
