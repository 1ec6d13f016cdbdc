//! What would be lost if Drover went away now, so that the browser or the host can ask first.

use crate::{browser, import::Import, rollouts, ui::*};

/// Has the browser ask before it closes or reloads the tab. A rollout sees to that itself, since it outlives the view.
pub fn guard(import: Import) {
    let guard = browser::ask_before_unload(Function::new(move |()| !loss(import).is_empty()));
    on_cleanup(move || guard.remove());
}

/// What the user should know before a host removes Drover and keeps the tab; empty if there is nothing.
pub fn warning(import: Import) -> String {
    let rollout = "The rollout goes on while this tab stays open. Open Drover again to follow it or pause it. ";
    [loss(import), if rollouts::is_running() { rollout } else { "" }].concat()
}

fn loss(import: Import) -> &'static str {
    if untrack(|| import.is_busy()) {
        "The import is not finished, and will stop. "
    } else if import.connection.has_edits() {
        "Your unsaved edits to a cluster will be lost. "
    } else {
        ""
    }
}
