//! The rollout that this tab is carrying out. It outlives the page that shows it, and the dashboard's visit to Drover.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Duration,
};

use drover_core::plan::{
    rollout::{Rollout, State},
    undo,
};
use drover_rancher::{Error, Rancher, Run};

use super::Record;
use crate::{
    browser,
    ui::{Function, spawn_local},
};

pub struct Current {
    pub rollout: RefCell<Rollout>,
    pub is_undo: bool,
    pub is_running: Cell<bool>,
    pub is_paused: Cell<bool>,
    pub error: RefCell<Option<Error>>,
    /// Whole, unlike its stored copy.
    record: RefCell<Record>,
    patience: Duration,
    rancher: Rancher,
}

thread_local! {
    static CURRENT: RefCell<Option<Rc<Current>>> = const { RefCell::new(None) };
}

pub fn current() -> Option<Rc<Current>> {
    CURRENT.with_borrow(Clone::clone)
}

pub fn is_running() -> bool {
    current().is_some_and(|current| current.is_running.get())
}

/// A stored record, with what storage leaves out if this tab still has that.
pub fn whole(stored: &Record) -> Record {
    current()
        .filter(|current| current.record.borrow().time == stored.time)
        .map_or(stored.clone(), |own| own.record.borrow().clone())
}

pub fn start(rancher: Rancher, rollout: Rollout, record: Record, patience: Duration, is_undo: bool) {
    let record = record.into();
    let (is_running, is_paused, error) = Default::default();
    let current =
        Rc::new(Current { rollout: rollout.into(), is_undo, is_running, is_paused, error, record, patience, rancher });
    CURRENT.set(Some(current.clone()));
    current.go_on();
}

impl Current {
    pub fn is_running_for(&self, record: &Record) -> bool {
        self.is_running.get() && self.record.borrow().time == record.time
    }

    /// Goes on from wherever it stopped.
    pub fn go_on(self: Rc<Self>) {
        if self.is_running.replace(true) {
            return;
        }
        self.is_paused.set(false);
        self.error.take();
        self.rollout.borrow_mut().retry();
        spawn_local(async move {
            let guard = browser::ask_before_unload(Function::new(|()| true));
            self.error.replace(self.carry_out().await.err());
            guard.remove();
            self.is_running.set(false);
        });
    }

    /// A record that the browser would not store has been downloaded, in a form that needs no update.
    fn update_record(&self, rollout: &Rollout) {
        if !self.is_undo {
            let mut record = self.record.borrow_mut();
            record.content = undo::record(self.rancher.server(), rollout, &record.content);
            record.store();
        }
    }

    async fn carry_out(&self) -> Result<(), Error> {
        let rollout = &self.rollout;
        let mut run = Run {
            rollout,
            patience: self.patience,
            last_wave: None,
            is_paused: &|| self.is_paused.get(),
            record: &|rollout| {
                self.update_record(rollout);
                Ok(())
            },
            report: &|_| {},
        };
        self.rancher.roll_out(&run).await?;
        if !rollout.borrow().is_finished() {
            return Ok(());
        }
        if rollout.borrow().count(State::Refused) == 0 {
            let mut record = self.record.borrow_mut();
            undo::finish(&mut record.content);
            if self.is_undo {
                record.mark_undone();
            }
            record.store();
        }
        // Disconnected clusters may take days.
        let is_over = || self.is_paused.get() || rollout.borrow().count(State::Saved) == 0;
        run.is_paused = &is_over;
        self.rancher.await_agents(&run, true).await.map(drop)
    }
}
