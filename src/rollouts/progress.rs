//! How far the rollout under way has come, and the buttons that steer it.

use std::time::Duration;

use drover_model::record::State;
use drover_ops::change::{ClusterOutcome, Ending, Outcome};
use leptos::prelude::set_interval_with_handle;

use super::run::{self, Current, Phase};
use crate::{connected::failure, host::Host, page::Page, ui::*};

/// How many clusters are listed by name.
const LISTED: usize = 50;

/// Where the rollout stands, if there is one.
pub fn phase() -> Memo<Option<Phase>> {
    let tick = ticker();
    memo(move || {
        tick.track();
        run::current().map(|current| current.phase())
    })
}

/// Says on other pages that a rollout is not over.
pub fn reminder() -> View {
    let phase = phase();
    let word = move || match phase.get() {
        None | Some(Phase::Finished) => ().into(),
        Some(Phase::Stopped) => badge("error", Phase::Stopped.title()),
        Some(phase) => badge("info", phase.title()),
    };
    el("span", live(word)).polite()
}

pub fn progress(phase: Memo<Option<Phase>>) -> View {
    let (host, tick) = (Host::get(), ticker());
    let counts = move || {
        tick.track();
        run::current().map(|current| counts(host, &current))
    };
    // One button changes its job, so that the keyboard's focus stays on it.
    let steer = move || match run::current() {
        Some(current) if run::is_running() => current.run.pause(),
        Some(current) => current.go_on(),
        None => {}
    };
    let label = move || match phase.get() {
        Some(Phase::Running | Phase::Pausing) => "Pause",
        Some(Phase::Paused) => "Resume",
        _ => "Try again",
    };
    let is_over = move || {
        let has_open = |current: std::rc::Rc<Current>| {
            [State::Unknown, State::Saved].iter().any(|state| current.run.rollout().count(*state) > 0)
        };
        phase.get() == Some(Phase::Finished) && !run::current().is_some_and(has_open)
    };
    let advice = move || {
        tick.track();
        let current = run::current()?;
        Some((phase.get()?, current.ended.borrow().clone()))
    };
    let advice = memo(advice);
    let heading = move || {
        let is_undo = run::current().is_some_and(|current| current.is_undo);
        let phase = phase.get().map_or("", Phase::title).to_ascii_lowercase();
        format!("{}: {phase}", if is_undo { "Undo" } else { "Rollout" })
    };
    let is_shown = memo(move || phase.get().is_some());
    live(move || {
        when(is_shown.get(), || {
            let steering = button("", live(label), steer).live_attr("hidden", move || is_over().then_some(""));
            let top = div("actions apart", (el("h2", live(heading)).polite(), steering));
            let advice = live(move || advice.get().map(|(phase, ended)| conclusion(host, phase, ended)));
            el("section.panel.stack", (top, advice, live(counts))).label("Progress")
        })
    })
}

/// What has happened, and what the user can do next.
fn conclusion(host: Host, phase: Phase, ended: Option<drover_ops::Result<Outcome>>) -> View {
    let outcome = match ended {
        None => return muted("It goes on while this tab is open. If you close it, you can resume later."),
        Some(Err(error)) => return failure(&error),
        Some(Ok(outcome)) => outcome,
    };
    let has_skipped = outcome.clusters.iter().any(|cluster| cluster.state == State::Skipped);
    let tone = match outcome.ending() {
        Ending::Interrupted | Ending::Stuck | Ending::Failed => "error",
        Ending::Done if has_skipped => "warning",
        Ending::Done => "success",
        Ending::Paused | Ending::NotApplied | Ending::Unchanged => "info",
    };
    let skip = || {
        if let Some(current) = run::current() {
            current.run.skip_halting();
            current.go_on();
        }
    };
    let next = match phase {
        Phase::Stopped if outcome.is_halted() => (
            muted("Open a cluster to see why, or undo the rollout below."),
            div("", button("", "Skip these clusters and go on", skip)),
        )
            .into(),
        Phase::Paused => muted("No more clusters are changed until you resume. Those that were changed stay so."),
        Phase::Finished => {
            div("", button("", "See the clusters", move || host.go(&Page::Clusters(Default::default()))))
        }
        _ => ().into(),
    };
    (banner(tone, full_sentence(&outcome.headline())), next).into()
}

fn counts(host: Host, current: &Current) -> View {
    let outcome = current.run.so_far();
    let in_state = |state| outcome.clusters.iter().filter(move |cluster| cluster.state == state);
    let badges = each(State::ALL.into_iter().rev(), |state| {
        let number = in_state(state).count();
        when(number > 0, || badge(tone(state), &format!("{number} {}", state.title())))
    });
    let is_listed = |state: &State| !matches!(state, State::Queued | State::Done | State::Unchanged);
    let listed: Vec<_> = State::ALL.into_iter().filter(is_listed).flat_map(in_state).collect();
    let rows =
        when(!listed.is_empty(), || el("ul.members", each(listed.iter().take(LISTED), |cluster| row(host, cluster))));
    let rest = when(listed.len() > LISTED, || muted(&format!("And {} more.", listed.len() - LISTED)));

    let rollout = current.run.rollout();
    let all = rollout.steps().len();
    let left: usize = [State::Queued, State::Saved, State::Stuck].into_iter().map(|state| rollout.count(state)).sum();
    let bar =
        el("progress", ()).attr("max", &all.to_string()).attr("value", &(all - left).to_string()).label("Clusters");
    let wave = when(rollout.has_waves() && rollout.wave > 0, || el("span.muted", format!("Wave {}", rollout.wave)));
    let note = outcome.caveat.as_ref().map(|caveat| banner("info", full_sentence(caveat)));
    (bar, div("actions", (badges, wave)), note, rows, rest).into()
}

fn row(host: Host, cluster: &ClusterOutcome) -> View {
    let name = match cluster.id.clone().map(Page::Cluster) {
        Some(page) => button("link", &cluster.name, move || host.go(&page)),
        None => (&cluster.name).into(),
    };
    let state = badge(tone(cluster.state), &sentence(cluster.state.title()));
    let recovery = cluster.recovery.as_deref().map(|text| (hint("If it stays away, recover it with:"), command(text)));
    el("li", (div("actions", (state, name)), muted(&sentence(&cluster.detail)), recovery))
}

fn tone(state: State) -> &'static str {
    match state {
        State::Stuck | State::Unknown | State::Overwritten | State::Refused | State::LeftOut => "error",
        State::Saved => "info",
        State::Waiting => "warning",
        State::Skipped | State::Queued | State::Unchanged => "plain",
        State::Done => "success",
    }
}

/// The rollout is no signal, since it changes thousands of times and outlives the page, so it is looked at by the clock.
fn ticker() -> Trigger {
    let tick = Trigger::new();
    if let Ok(timer) = set_interval_with_handle(move || tick.notify(), Duration::from_millis(200)) {
        on_cleanup(move || timer.clear());
    }
    tick
}
