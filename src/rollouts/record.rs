//! Undo records in the browser's storage.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
};

use drover_model::{record::Record, server::Server};
use drover_ops::{
    Error, Result,
    change::{Lock, RecordStore},
};
use futures::future::LocalBoxFuture;

use crate::{browser, ui::Notices};

/// Each record has a key of its own, so that two tabs never overwrite each other's.
const PREFIX: &str = "drover.rollout.v1 ";
/// How many finished ones are kept. In Rancher's dashboard, the storage is not Drover's alone.
const KEPT: usize = 5;

thread_local! {
    /// The records that the browser would not store, by their times. Each has been downloaded.
    static UNSTORED: RefCell<BTreeMap<u64, Record>> = const { RefCell::new(BTreeMap::new()) };
}

/// A record with its place in the storage.
#[derive(Clone)]
pub struct Stored {
    /// When it was stored first, in milliseconds since 1970.
    pub time: u64,
    pub record: Record,
}

/// One Rancher's records, for one run.
pub struct BrowserRecords {
    server: Server,
    /// The time of the record that the user chose, or that this run has added. It counts as the newest.
    own: Cell<Option<u64>>,
    notices: Notices,
}

impl Stored {
    /// A record that has no place yet.
    pub fn new(record: Record) -> Self {
        Self { time: browser::now(), record }
    }

    /// This Rancher's records, the newest first.
    pub fn all(server: &Server) -> Vec<Self> {
        let parse = |(key, text): (String, String)| Some((key.parse().ok()?, Record::parse(&text).ok()?));
        let mut records: BTreeMap<u64, Record> = browser::shared_under(PREFIX).into_iter().filter_map(parse).collect();
        records.extend(UNSTORED.with_borrow(Clone::clone));
        let own = records.into_iter().rev().filter(|(_, record)| record.check_server(server).is_ok());
        own.map(|(time, record)| Self { time, record }).collect()
    }

    /// Stores it, and says whether the browser allowed that.
    pub fn store(&self) -> bool {
        serde_json::to_string(&self.record.masked()).is_ok_and(|text| browser::share(&self.key(), Some(&text)))
    }

    pub fn forget(&self) {
        UNSTORED.with_borrow_mut(|unstored| unstored.remove(&self.time));
        browser::share(&self.key(), None);
    }

    pub fn download(&self) {
        browser::download("drover-undo.json", self.record.for_download().to_json().as_bytes());
    }

    fn key(&self) -> String {
        format!("{PREFIX}{}", self.time)
    }
}

impl BrowserRecords {
    pub fn new(server: &Server, chosen: Option<u64>, notices: Notices) -> Self {
        Self { server: server.clone(), own: Cell::new(chosen), notices }
    }

    /// The time of the record that the run works with.
    pub fn own(&self) -> Option<u64> {
        self.own.get()
    }

    fn keep(&self, stored: Stored) {
        self.own.set(Some(stored.time));
        let was_downloaded = UNSTORED.with_borrow_mut(|unstored| unstored.remove(&stored.time)).is_some();
        if stored.store() {
            return;
        } else if !was_downloaded {
            stored.download();
            self.notices.say("This browser will not keep the undo record, so it was downloaded. Keep that file.");
        }
        UNSTORED.with_borrow_mut(|unstored| unstored.insert(stored.time, stored.record));
    }
}

impl RecordStore for BrowserRecords {
    fn lock(&self) -> LocalBoxFuture<'_, Result<Lock>> {
        Box::pin(async {
            let refusal =
                "nothing was changed: this browser cannot keep other tabs away from the undo record; use HTTPS";
            let lock = browser::try_lock(&format!("{PREFIX}{}", self.server.url)).await;
            let lock = lock.map_err(|_| Error::Store(refusal.into(), None))?;
            Ok(Box::new(lock.ok_or(Error::RecordInUse)?) as Lock)
        })
    }

    fn read(&self) -> Result<Vec<Record>> {
        let mut all = Stored::all(&self.server);
        if let Some(own) = self.own.get() {
            let place = all.iter().position(|stored| stored.time == own);
            all[..=place.ok_or_else(|| Error::Store("the undo record has been forgotten".into(), None))?]
                .rotate_right(1);
        }
        Ok(all.into_iter().map(|stored| stored.record).collect())
    }

    fn add(&self, record: &Record) -> Result<()> {
        let finished = Stored::all(&self.server).into_iter().filter(|stored| stored.record.is_finished);
        finished.skip(KEPT).for_each(|stored| stored.forget());
        self.keep(Stored::new(record.clone()));
        Ok(())
    }

    fn replace(&self, record: &Record) -> Result<()> {
        if let Some(time) = self.own.get().or_else(|| Some(Stored::all(&self.server).first()?.time)) {
            self.keep(Stored { time, record: record.clone() });
        }
        Ok(())
    }

    fn keeps_every_run(&self) -> bool {
        true
    }
}
