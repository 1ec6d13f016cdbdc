//! How far the rollout under way has come, and the buttons that steer it.

use std::time::Duration;

use drover_core::plan::rollout::{Rollout, State, Step};
use leptos::prelude::set_interval_with_handle;

use super::run::{self, Current};
use crate::{connected::failure, host::Host, page::Page, ui::*};

/// How many clusters are listed by name.
const LISTED: usize = 50;
/// The tone of each of [`State::ALL`].
const TONES: [&str; 7] = ["error", "error", "info", "warning", "plain", "plain", "success"];

const RUNNING: &str = "Under way";
const PAUSING: &str = "Pausing";
const STUCK: &str = "Stopped";
const PAUSED: &str = "Paused";
const ENDED: &str = "Finished";

/// A word for where the rollout stands; empty if there is none.
pub fn phase() -> Memo<String> {
    let tick = ticker();
    memo(move || {
        tick.track();
        let word = |current: &Current| match (current.is_running.get(), &*current.rollout.borrow()) {
            (true, _) if current.is_paused.get() => PAUSING,
            (true, _) => RUNNING,
            (_, rollout) if rollout.count(State::Stuck) > 0 || current.error.borrow().is_some() => STUCK,
            (_, rollout) if rollout.is_finished() && rollout.count(State::Saved) == 0 => ENDED,
            _ => PAUSED,
        };
        run::current().map_or("", |current| word(&current)).into()
    })
}

/// Says on other pages that a rollout is not over.
pub fn reminder() -> View {
    let phase = phase();
    let word = move || match &*phase.get() {
        "" | ENDED => ().into(),
        STUCK => badge("error", STUCK),
        word => badge("info", word),
    };
    el("span", live(word)).polite()
}

pub fn progress(phase: Memo<String>) -> View {
    let (host, tick) = (Host::get(), ticker());
    let counts = move || {
        tick.track();
        let current = run::current()?;
        let rollout = current.rollout.borrow();
        let (mut counts, mut rows) = (Vec::new(), Vec::new());
        for (state, tone) in State::ALL.into_iter().zip(TONES) {
            let number = rollout.count(state);
            counts.insert(0, when(number > 0, || badge(tone, &format!("{number} {}", state.title()))));
            let is_listed = |step: &&Step| step.state == state && !matches!(state, State::Queued | State::Done);
            rows.extend(
                rollout.steps().iter().filter(is_listed).take(LISTED - rows.len()).map(|step| row(host, step, tone)),
            );
        }
        let (all, left) = (
            rollout.steps().len(),
            rollout.count(State::Queued) + rollout.count(State::Saved) + rollout.count(State::Stuck),
        );
        let bar =
            el("progress", ()).attr("max", &all.to_string()).attr("value", &(all - left).to_string()).label("Clusters");
        let wave = when(rollout.has_waves() && rollout.wave > 0, || el("span.muted", format!("Wave {}", rollout.wave)));
        let note = rollout.caveat().map(|caveat| banner("info", format!("{}.", sentence(&caveat))));
        let unlisted = all - rollout.count(State::Queued) - rollout.count(State::Done) - rows.len();
        let rest = when(unlisted > 0, || muted(&format!("And {unlisted} more.")));
        Some((bar, div("actions", (counts, wave)), note, when(!rows.is_empty(), || el("ul.members", rows)), rest))
    };
    // One button changes its job, so that the keyboard's focus stays on it.
    let steer = move || {
        if let Some(current) = run::current() {
            if current.is_running.get() { current.is_paused.set(true) } else { current.go_on() }
        }
    };
    let skip = move || {
        if let Some(current) = run::current() {
            current.rollout.borrow_mut().skip_stuck();
            current.go_on();
        }
    };
    let label = move || match &*phase.get() {
        RUNNING | PAUSING => "Pause",
        STUCK => "Try again",
        _ => "Resume",
    };
    let advice = move || {
        let current = run::current()?;
        let error = current.error.borrow().as_ref().map(failure);
        Some(match &*phase.get() {
            STUCK => error.unwrap_or_else(|| {
                let stuck = count(current.rollout.borrow().count(State::Stuck), "cluster");
                let advice = format!("{stuck} did not come back in time, so no more are changed. Open a stuck cluster to see why, or undo the rollout below.");
                (banner("error", advice), div("", button("", "Skip the stuck clusters and go on", skip))).into()
            }),
            RUNNING => muted("It goes on while this tab is open. If you close it, you can resume later."),
            PAUSED => muted("No more clusters are changed until you resume. Those that were changed stay so."),
            ENDED => {
                let list = button("", "See the clusters", move || host.go(&Page::Clusters(Default::default())));
                (outcome(&current.rollout.borrow(), current.is_undo), div("", list)).into()
            }
            _ => ().into(),
        })
    };
    let heading = move || {
        let is_undo = run::current().is_some_and(|current| current.is_undo);
        format!("{}: {}", if is_undo { "Undo" } else { "Rollout" }, phase.get().to_ascii_lowercase())
    };
    let is_shown = memo(move || !phase.get().is_empty());
    live(move || {
        when(is_shown.get(), || {
            let steering =
                button("", live(label), steer).live_attr("hidden", move || (phase.get() == ENDED).then_some(""));
            let top = div("actions apart", (el("h2", live(heading)).polite(), steering));
            el("section.panel.stack", (top, live(advice), live(counts))).label("Progress")
        })
    })
}

fn outcome(rollout: &Rollout, is_undo: bool) -> View {
    match [State::Refused, State::Waiting, State::Skipped].map(|state| rollout.count(state)) {
        [0, 0, 0] if is_undo => banner("success", "These changes are taken back."),
        [0, 0, 0] => banner("success", "Every cluster of this rollout has the change."),
        [0, _, 0] => banner("info", "The clusters that are waiting get the change when they connect."),
        [0, ..] => banner("warning", "The clusters that were skipped may not have the change."),
        [refused, ..] => banner("warning", format!("The change was refused on {}.", count(refused, "cluster"))),
    }
}

fn row(host: Host, step: &Step, tone: &'static str) -> View {
    let page = Page::Cluster(step.id.clone());
    let name = match step.id.is_empty() {
        true => step.name().into(),
        false => button("link", step.name(), move || host.go(&page)),
    };
    el("li", (div("actions", (badge(tone, &sentence(step.state.title())), name)), muted(&sentence(&step.detail))))
}

/// The rollout is no signal, since it changes thousands of times and outlives the page, so it is looked at by the clock.
fn ticker() -> Trigger {
    let tick = Trigger::new();
    if let Ok(timer) = set_interval_with_handle(move || tick.notify(), Duration::from_millis(200)) {
        on_cleanup(move || timer.clear());
    }
    tick
}
