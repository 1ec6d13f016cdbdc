//! Undo records in the browser's storage.

use drover_core::{Server, plan::undo};
use serde_json::Value;

use crate::browser;

/// Each record has a key of its own, so that two tabs never overwrite each other's.
const PREFIX: &str = "drover.rollout.v1 ";
/// How many finished ones are kept. In Rancher's dashboard, the storage is not Drover's alone.
const KEPT: usize = 5;
/// Marks a record that the page has taken back, so that its list can say so.
const UNDONE: &str = "undone";

#[derive(Clone)]
pub struct Record {
    /// When it was made, in milliseconds since 1970.
    pub time: u64,
    pub content: Value,
}

impl Record {
    pub fn new(content: Value) -> Self {
        Self { time: browser::now(), content }
    }

    /// A record from a file.
    pub fn read(server: &Server, text: &str) -> Result<Self, String> {
        let content = serde_json::from_str(text).unwrap_or_default();
        undo::check(server, &content).map_err(|problems| problems.to_string())?;
        Ok(Self::new(content))
    }

    /// This Rancher's records, the newest first.
    pub fn all(server: &Server) -> Vec<Self> {
        let mut records = Vec::<Self>::new();
        for (key, text) in browser::shared_under(PREFIX) {
            if let (Ok(time), Ok(record)) = (key.parse(), Self::read(server, &text)) {
                records.insert(records.partition_point(|other| other.time > time), Self { time, ..record });
            }
        }
        records
    }

    /// Makes room by forgetting the oldest finished records.
    pub fn prune(server: &Server) {
        Self::all(server).iter().filter(|record| undo::is_finished(&record.content)).skip(KEPT).for_each(Self::forget);
    }

    /// Stores it, and says whether the browser allowed that.
    pub fn store(&self) -> bool {
        browser::share(&self.key(), Some(&undo::for_storage(&self.content).to_string()))
    }

    pub fn mark_undone(&mut self) {
        self.content[UNDONE] = true.into();
    }

    pub fn is_undone(&self) -> bool {
        self.content[UNDONE] == true
    }

    pub fn forget(&self) {
        browser::share(&self.key(), None);
    }

    pub fn download(&self) {
        browser::download("drover-undo.json", undo::for_download(&self.content).to_string().as_bytes());
    }

    fn key(&self) -> String {
        format!("{PREFIX}{}", self.time)
    }
}
