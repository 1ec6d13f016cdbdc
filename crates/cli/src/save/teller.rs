//! What is said while a rollout is under way.

use std::{
    cell::{Cell, RefCell},
    time::{Duration, Instant},
};

use drover_core::{
    model::Route,
    plan::{Field, rollout::Rollout},
};

use crate::report;

/// How often progress is told.
const TOLD_EVERY: Duration = Duration::from_secs(2);

/// Tells of each failure and creation, of each wave, and now and then of the rest.
#[derive(Default)]
pub struct Teller {
    last: Cell<Option<(Instant, usize)>>,
    line: RefCell<String>,
}

impl Teller {
    pub fn tell(&self, rollout: &Rollout, index: usize) {
        let step = &rollout.steps()[index];
        let (name, id) = (step.name(), &step.id);
        match step.change.creation().map(|creation| creation.cluster.route()) {
            _ if !step.is_saved => report::say(format_args!("error: {name}: {}", step.detail)),
            Some(Route::Import) => {
                report::say(format_args!("created {name} ({id}); next: drover connect {name} --context CONTEXT"));
            }
            Some(Route::Custom) => {
                report::say(format_args!(
                    "created {name} ({id}); for the node commands: drover connect {name} --print"
                ));
            }
            Some(_) => report::say(format_args!("created {name} ({id})")),
            None => {}
        }
        if step.agents.is_empty() && !step.changed_by_others.is_empty() {
            let fields: Vec<&str> = step.changed_by_others.iter().map(Field::as_str).collect();
            report::warn(format_args!("someone else changed {} of {name} at the same moment", fields.join(", ")));
        }
        let is_due = self.last.get().is_none_or(|(then, wave)| then.elapsed() >= TOLD_EVERY || wave != rollout.wave);
        if is_due && (rollout.has_waves() || self.last.get().is_some()) {
            let line = rollout.progress();
            if self.line.replace(line.clone()) != line {
                report::say(line);
            }
        }
        if is_due {
            self.last.set(Some((Instant::now(), rollout.wave)));
        }
    }
}
