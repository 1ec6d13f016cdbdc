//! Undo records in memory. They pass through their text, as those of the CLI and the page do.

use std::{
    cell::RefCell,
    rc::{Rc, Weak},
};

use drover_model::record::Record;
use drover_ops::{
    Error, Result,
    change::{Lock, RecordStore},
};
use futures::future::LocalBoxFuture;

#[derive(Default)]
pub struct Store {
    /// The newest first.
    pub texts: RefCell<Vec<String>>,
    holder: RefCell<Weak<()>>,
}

impl Store {
    pub fn newest(&self) -> Record {
        self.read().unwrap().remove(0)
    }
}

impl RecordStore for Store {
    fn lock(&self) -> LocalBoxFuture<'_, Result<Lock>> {
        Box::pin(async {
            if self.holder.borrow().strong_count() > 0 {
                return Err(Error::RecordInUse);
            }
            let lock = Rc::new(());
            self.holder.replace(Rc::downgrade(&lock));
            Ok(Box::new(lock) as Lock)
        })
    }

    fn read(&self) -> Result<Vec<Record>> {
        self.texts.borrow().iter().map(|text| Ok(Record::parse(text)?)).collect()
    }

    fn add(&self, record: &Record) -> Result<()> {
        self.texts.borrow_mut().insert(0, record.to_json());
        Ok(())
    }

    fn replace(&self, record: &Record) -> Result<()> {
        self.texts.borrow_mut()[0] = record.to_json();
        Ok(())
    }

    fn keeps_every_run(&self) -> bool {
        true
    }
}
