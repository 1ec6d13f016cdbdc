//! Carrying out a plan: asking, saving, waiting, and telling how each cluster fared.

use std::{
    cell::{Cell, RefCell},
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow, bail, ensure};
use drover_core::{
    model::Route,
    plan::{
        Field,
        rollout::{PATIENCE, Rollout, State, Step},
    },
};
use drover_rancher::{Depth, Rancher, Run};
use serde_json::{Value, json};

use crate::{
    confirm,
    plan::Pending,
    record::Record,
    report::{self, Output},
};

/// How often progress is told.
const TOLD_EVERY: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    confirm: confirm::Args,
    /// Wait until all changed agents run with their new settings, disconnected ones too [default: 600]
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, require_equals = true, default_missing_value = "600")]
    wait: Option<u64>,
}

/// The user's limits on waves, and where they are recorded.
#[derive(Clone, Copy, Default)]
pub struct Pace<'a> {
    pub wave_timeout: Option<u64>,
    pub pause_after: Option<usize>,
    pub record: Option<&'a Record>,
}

impl Args {
    /// To know Fleet's answer to a change, one must have seen its state before.
    pub fn depth(&self) -> Depth {
        if self.wait.is_some() { Depth::State } else { Depth::Settings }
    }

    pub fn confirm(&self, rancher: &Rancher, pending: &Pending, output: Output) -> Result<()> {
        match output {
            // A closed pipe must not pass for success here, since nothing has been changed yet.
            Output::Text => report::data(pending.to_text()).map_err(|why| anyhow!("cannot show the plan: {why}"))?,
            Output::Json => report::say(pending.to_text().trim_end()),
        }
        match pending.changes.len() {
            0 => Ok(()),
            _ => self.confirm.ask(&format!("Make these changes in {}?", rancher.server().url)),
        }
    }

    /// Saves everything at once.
    pub async fn run(&self, rancher: &Rancher, pending: &Pending, output: Output) -> Result<()> {
        self.roll_out(rancher, pending, Rollout::new(&pending.changes, &[], None), Pace::default(), output).await.1
    }

    /// Takes a rollout as far as it goes, and gives it back with the verdict.
    pub async fn roll_out(
        &self,
        rancher: &Rancher,
        pending: &Pending,
        rollout: Rollout,
        pace: Pace<'_>,
        output: Output,
    ) -> (Rollout, Result<()>) {
        let (rollout, teller) = (RefCell::new(rollout), Teller::default());
        let mut run = Run {
            rollout: &rollout,
            patience: Duration::from_secs(pace.wave_timeout.or(self.wait).unwrap_or(PATIENCE)),
            last_wave: pace.pause_after,
            is_paused: &|| false,
            record: &|rollout| {
                let written = pace.record.map_or(Ok(()), |record| record.write(rancher.server(), rollout));
                written.map_err(|why| format!("{why:#}"))
            },
            report: &|index| teller.tell(&rollout.borrow(), index),
        };
        let mut outcome = rancher.roll_out(&run).await;
        if let Some(seconds) = self.wait.filter(|_| outcome.is_ok() && rollout.borrow().is_finished()) {
            run.patience = Duration::from_secs(seconds);
            outcome = rancher.await_agents(&run, true).await.map(drop);
        }
        let rollout = rollout.take();
        let verdict = self.conclude(pending, &rollout, outcome, output);
        (rollout, verdict)
    }

    fn conclude(
        &self,
        pending: &Pending,
        rollout: &Rollout,
        outcome: drover_rancher::Result<()>,
        output: Output,
    ) -> Result<()> {
        let count = |state| rollout.count(state);
        for step in rollout.steps().iter().filter(|step| !step.detail.is_empty()) {
            if matches!(step.state, State::Stuck | State::Saved | State::Waiting) {
                report::say(format_args!("{}: {}: {}", step.state.title(), step.name(), step.detail));
            }
        }
        rollout.caveat().iter().for_each(|caveat| report::say(format_args!("note: {caveat}")));
        if !rollout.steps().is_empty() {
            report::say(rollout.tally());
        }
        if output == Output::Json {
            let mut result = pending.to_json();
            result["results"] = rollout.steps().iter().map(to_json).collect();
            report::json(&result).map_err(|why| anyhow!("cannot print the result: {why}"))?;
        }
        let total = rollout.steps().len() - count(State::Skipped);
        let saved = rollout.steps().iter().filter(|step| step.is_saved).count();
        let rest = format!("{saved} of {} saved; run it again to do the rest", report::count(total, "change"));
        outcome.map_err(|error| anyhow!("{error}\n{rest}"))?;
        if let Some(stuck) = rollout.steps().iter().find(|step| step.state == State::Stuck && step.is_saved) {
            bail!(
                "stopped: {} did not come back, so {} left unchanged\n\
                 see why with `drover doctor {id}`; then undo, run this again, or add `--skip {id}` to go on without it",
                report::count(count(State::Stuck), "cluster"),
                report::count(count(State::Queued), "other"),
                id = stuck.id
            );
        }
        ensure!(count(State::Refused) + count(State::Stuck) == 0, rest);
        let behind = count(State::Saved) + count(State::Waiting);
        if count(State::Queued) > 0 {
            report::say("paused; run it again to go on");
        } else if behind > 0 {
            let behind = report::count(behind, "cluster");
            let message = format!("saved, but not yet applied on {behind}; `drover list` shows when it is");
            ensure!(self.wait.is_none(), message);
            report::say(message);
        }
        Ok(())
    }
}

/// Tells of each failure and creation, of each wave, and now and then of the rest.
#[derive(Default)]
struct Teller {
    last: Cell<Option<(Instant, usize)>>,
    line: RefCell<String>,
}

impl Teller {
    fn tell(&self, rollout: &Rollout, index: usize) {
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
            report::say(format_args!(
                "warning: someone else changed {} of {name} at the same moment",
                fields.join(", ")
            ));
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

fn to_json(step: &Step) -> Value {
    let mut result = json!({"name": step.name(), "saved": step.is_saved, "state": step.state.title()});
    if step.is_saved {
        result["id"] = step.id.as_str().into();
        result["changedByOthers"] = json!(step.changed_by_others);
        result["agents"] = crate::list::agents_json(&step.agents);
    } else if !step.detail.is_empty() {
        result["error"] = step.detail.as_str().into();
    }
    result
}
