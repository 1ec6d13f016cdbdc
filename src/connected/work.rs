//! Calls to Rancher, tied to the life of the component that made them.

use drover_ops::Error;
use futures::future::{AbortHandle, Abortable, FutureExt, LocalBoxFuture};

use super::failure;
use crate::ui::*;

/// Runs `work` until it ends or the calling component goes away.
fn while_shown(work: LocalBoxFuture<'static, ()>) {
    let (handle, registration) = AbortHandle::new_pair();
    on_cleanup(move || handle.abort());
    spawn_local(Abortable::new(work, registration).map(drop));
}

/// One call that the user waits for, and may try again.
#[derive(Clone, Copy)]
pub struct Work {
    is_running: RwSignal<bool>,
    error: RwSignal<Option<Error>>,
    attempt: Trigger,
}

impl Work {
    /// Starts the future that `start` gives, and starts it anew whenever a signal that `start` read changes.
    pub fn new(start: Box<dyn Fn() -> LocalBoxFuture<'static, Result<(), Error>>>) -> Self {
        let work = Self { is_running: RwSignal::new(true), error: RwSignal::new(None), attempt: Trigger::new() };
        effect(move || {
            work.attempt.track();
            work.error.set(None);
            work.is_running.set(true);
            let call = start();
            while_shown(Box::pin(async move {
                work.error.set(call.await.err());
                work.is_running.set(false);
            }));
        });
        work
    }

    pub fn is_running(self) -> bool {
        self.is_running.get()
    }

    /// Says what is being waited for, if `label` does, or why it failed.
    pub fn view(self, label: &'static str) -> View {
        live(move || match self.error.get() {
            Some(error) => (failure(&error), div("", button("", "Try again", move || self.attempt.notify()))).into(),
            None if self.is_running.get() && !label.is_empty() => waiting(label),
            None => ().into(),
        })
    }
}
