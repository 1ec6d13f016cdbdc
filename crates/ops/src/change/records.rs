//! Where undo records are kept. The CLI has files and the page has the browser's storage; the rules are the same.

use std::any::Any;

use drover_model::record::Record;
use futures::future::LocalBoxFuture;

use crate::Result;

/// Keeps other runs away from a store's records until it is dropped, or its process or tab ends.
pub type Lock = Box<dyn Any>;

/// The records that one run goes on from, and the place of its own.
pub trait RecordStore {
    /// Takes the records for this run alone, across processes and tabs.
    ///
    /// # Errors
    /// [`Error::RecordInUse`](crate::Error::RecordInUse) at once if another run has them.
    fn lock(&self) -> LocalBoxFuture<'_, Result<Lock>>;

    /// The records for this Rancher, the newest first. Those before the last finished one may be left out.
    ///
    /// # Errors
    /// One cannot be read.
    fn read(&self) -> Result<Vec<Record>>;

    /// Keeps a new record, which is the newest from now on. No other is lost.
    ///
    /// # Errors
    /// It cannot be written.
    fn add(&self, record: &Record) -> Result<()>;

    /// Writes over the newest record.
    ///
    /// # Errors
    /// It cannot be written.
    fn replace(&self, record: &Record) -> Result<()>;

    /// Whether even the edit of a single cluster is recorded.
    fn keeps_every_run(&self) -> bool;
}

/// The store for the edit of one cluster, whose way back is [`Saved::undo`](crate::Saved::undo).
pub struct NoRecords;

impl RecordStore for NoRecords {
    fn lock(&self) -> LocalBoxFuture<'_, Result<Lock>> {
        Box::pin(async { Ok(Box::new(()) as Lock) })
    }

    fn read(&self) -> Result<Vec<Record>> {
        Ok(Vec::new())
    }

    fn add(&self, _: &Record) -> Result<()> {
        Ok(())
    }

    fn replace(&self, _: &Record) -> Result<()> {
        Ok(())
    }

    fn keeps_every_run(&self) -> bool {
        false
    }
}
