//! What is printed while a rollout is under way.

use std::{
    cell::{Cell, RefCell},
    time::{Duration, Instant},
};

use drover_core::rollout::{Rollout, Step};
use drover_model::{file::Route, setting::Setting};
use drover_ops::{Event, change::Run};

use crate::report;

const PRINTED_EVERY: Duration = Duration::from_secs(2);

/// Prints each failure and creation, each wave, and now and then the counts.
#[derive(Default)]
pub struct ProgressReporter {
    /// When the counts were last due, and in which wave.
    last: Cell<Option<(Instant, usize)>>,
    line: RefCell<String>,
}

impl ProgressReporter {
    pub fn report(&self, event: Event<'_>, run: &Run) {
        match event {
            Event::Recorded if run.rollout().candidates().next().is_some() => {
                report::say("stop it at any time: the same command goes on");
            }
            Event::Written { step } => print_write(step),
            Event::Cluster { rollout, .. } => self.print_counts(rollout),
            other => report::event(other),
        }
    }

    fn print_counts(&self, rollout: &Rollout) {
        let is_due = self.last.get().is_none_or(|(then, wave)| then.elapsed() >= PRINTED_EVERY || wave != rollout.wave);
        if !is_due {
            return;
        }
        if rollout.has_waves() || self.last.get().is_some() {
            let line = rollout.progress();
            if self.line.replace(line.clone()) != line {
                report::say(line);
            }
        }
        self.last.set(Some((Instant::now(), rollout.wave)));
    }
}

fn print_write(step: &Step) {
    let (name, id) = (step.name(), &step.id);
    match step.change.creation().map(|creation| creation.cluster.route()) {
        _ if !step.is_saved => report::say(format_args!("error: {name}: {}", step.detail)),
        Some(_) if step.state == drover_model::record::State::Unchanged => {
            report::say(format_args!("{name} ({id}) was there already"));
        }
        Some(Route::Import) => {
            report::say(format_args!("created {name} ({id}); next: drover connect {name} --context CONTEXT"));
        }
        Some(Route::Custom) => {
            report::say(format_args!("created {name} ({id}); for the node commands: drover connect {name} --print"));
        }
        Some(_) => report::say(format_args!("created {name} ({id})")),
        None => {}
    }
    if !step.changed_by_others.is_empty() {
        let settings: Vec<String> = step.changed_by_others.iter().map(Setting::to_string).collect();
        report::warn(format_args!("someone else changed {} of {name} at the same moment", settings.join(", ")));
    }
}
