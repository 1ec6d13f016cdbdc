//! The rollout that this tab is carrying out. It outlives the page that shows it, and the dashboard's visit to Drover.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use drover_model::record::State;
use drover_ops::{
    Result,
    change::{Ending, Outcome, Run},
};

use super::record::BrowserRecords;
use crate::{
    browser,
    ui::{Function, spawn_local},
};

pub struct Current {
    pub run: Run,
    pub is_undo: bool,
    /// How it has ended; nothing while it runs.
    pub ended: RefCell<Option<Result<Outcome>>>,
    is_running: Cell<bool>,
    records: Rc<BrowserRecords>,
}

/// Where a rollout stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Running,
    Pausing,
    Stopped,
    Paused,
    Finished,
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

pub fn start(run: Run, records: Rc<BrowserRecords>, is_undo: bool) {
    let current = Rc::new(Current { run, is_undo, ended: RefCell::default(), is_running: Cell::default(), records });
    CURRENT.set(Some(current.clone()));
    current.go_on();
}

impl Current {
    /// Whether it is working with the record of this time.
    pub fn is_running_for(&self, time: u64) -> bool {
        self.is_running.get() && self.records.own() == Some(time)
    }

    pub fn phase(&self) -> Phase {
        let rollout = self.run.rollout();
        match &*self.ended.borrow() {
            None if self.run.is_paused() => Phase::Pausing,
            None => Phase::Running,
            Some(Err(_)) => Phase::Stopped,
            Some(Ok(outcome)) if outcome.is_halted() || outcome.ending() == Ending::Interrupted => Phase::Stopped,
            Some(Ok(_)) if !rollout.is_finished() || self.run.is_paused() && rollout.count(State::Saved) > 0 => {
                Phase::Paused
            }
            Some(Ok(_)) => Phase::Finished,
        }
    }

    /// Goes on from wherever it stopped.
    pub fn go_on(self: Rc<Self>) {
        if self.is_running.replace(true) {
            return;
        }
        self.ended.take();
        spawn_local(async move {
            let guard = browser::ask_before_unload(Function::new(|()| true));
            let ended = self.carry_out().await;
            self.ended.replace(Some(ended));
            guard.remove();
            self.is_running.set(false);
        });
    }

    async fn carry_out(&self) -> Result<Outcome> {
        let outcome = self.run.go(&*self.records, &|_| {}).await?;
        let is_all_saved = outcome.error.is_none() && self.run.rollout().is_finished();
        Ok(if is_all_saved { self.run.follow(&|_| {}).await } else { outcome })
    }
}

impl Phase {
    pub fn title(self) -> &'static str {
        match self {
            Self::Running => "Under way",
            Self::Pausing => "Pausing",
            Self::Stopped => "Stopped",
            Self::Paused => "Paused",
            Self::Finished => "Finished",
        }
    }
}
