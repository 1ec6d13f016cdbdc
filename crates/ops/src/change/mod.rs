//! Creating and changing clusters: one edit, a cluster file, a rollout of profiles, and their undo.
//!
//! A `prepare_…` function gives a [`Proposal`]. With the user's [`Choices`] that gives a [`Schedule`], whose review
//! they must see. A [`Run`] carries it out, and gives an [`Outcome`].

mod compare;
mod outcome;
mod prepare;
mod proposal;
mod records;
mod run;

pub use compare::{Comparison, Extra, File, Strictness, compare};
pub use outcome::{ClusterOutcome, Ending, Outcome};
pub use prepare::{prepare_edit, prepare_file, prepare_resume, prepare_undo};
pub use proposal::{Choices, Proposal, Schedule};
pub use records::{Lock, NoRecords, RecordStore};
pub use run::{Run, save};
