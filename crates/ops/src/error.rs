//! Why a use case, or its part for one cluster, has failed. Each message is complete without its source.

use drover_core::plan::Conflict;
use drover_model::{text::wording::quoted, tree::Problems};
use drover_rancher::Cause;

use crate::Blocker;

/// Why a use case has failed. No error holds a secret.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A call to Rancher, or to a cluster, has failed.
    #[error("{0}")]
    Rancher(#[from] drover_rancher::Error),
    /// The cluster file or the record asks for what cannot be done.
    #[error("{0}")]
    Invalid(#[from] Problems),
    /// The proposal may not run.
    #[error("nothing was changed: {0}")]
    Blocked(#[from] Blocker),
    /// What was asked for makes no sense for these clusters. It holds the whole message.
    #[error("{0}")]
    Refused(String),
    /// Someone else changed the same settings. Go on with [`Conflict::resolve`].
    #[error("{0}")]
    Conflict(Box<Conflict>),
    /// The cluster is no longer there.
    #[error("it has been deleted from Rancher, or you no longer have access")]
    Gone,
    /// The write was accepted, and the cluster that was read back lacks these settings.
    #[error(
        "it does not have {} as you gave it: Rancher dropped or altered it, or someone wrote at the same moment",
        .0.join(", ")
    )]
    NotKept(Vec<String>),
    /// Someone else's cluster has the name or the id of one that was to be created.
    #[error("the name or id of {} is taken by another cluster", quoted(.0))]
    NameTaken(String),
    /// Clusters were created, and others have their names. It holds each such name with the ids.
    #[error(
        "another run created clusters of the same names at the same moment, so Rancher now has several: {}; keep one of \
         each, and remove the others with `drover detach ID`",
        .0.join(", ")
    )]
    Duplicates(Vec<String>),
    /// A check has found an error on the cluster. It holds the rule's id.
    #[error("nothing was changed: the check `{0}` has found an error")]
    Finding(&'static str),
    /// Another process or tab is working from the same undo record.
    #[error(
        "nothing was changed: a rollout or an undo with this record is still running; stop it, or wait until it ends"
    )]
    RecordInUse,
    /// Another run has written the undo records since the proposal was made from them.
    #[error("nothing was changed: another run has used the undo record since this plan was made; plan again")]
    RecordChanged,
    /// The undo record cannot be read or written. It holds the whole message.
    #[error("{0}")]
    Store(String, #[source] Option<Cause>),
    /// A step of a Turtles plan has failed.
    #[error("stopped at step {number}, {target}; a second run goes on from there: {source}")]
    Step {
        /// The step's number, from 1.
        number: usize,
        /// Its object.
        target: String,
        /// Why.
        source: drover_rancher::Error,
    },
}

impl Error {
    /// The error of a call to Rancher, if this is one.
    pub(crate) fn of_rancher(&self) -> Option<&drover_rancher::Error> {
        if let Self::Rancher(error) = self { Some(error) } else { None }
    }

    /// Whether Rancher itself is lost for now, whichever cluster is asked for.
    pub(crate) fn is_outage(&self) -> bool {
        self.of_rancher().is_some_and(|error| error.is_transient() || error.is_login_expired())
    }
}
