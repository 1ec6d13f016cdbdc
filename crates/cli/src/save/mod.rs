//! Carrying out a plan: asking, saving, waiting, and telling how each cluster fared.

mod teller;

use std::{cell::RefCell, time::Duration};

use anyhow::{Result, anyhow, bail, ensure};
use drover_core::plan::rollout::{PATIENCE, Rollout, State, Step};
use drover_rancher::{Depth, Error, Rancher, Run};
use serde_json::{Value, json};
use teller::Teller;

use crate::{
    confirm,
    plan::Pending,
    record::Record,
    report::{self, Output},
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    confirm: confirm::Args,
    /// Wait until all changed agents run with their new settings, disconnected ones too; as in --wait=60 [default: 600]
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
    pub fn waits(&self) -> bool {
        self.wait.is_some()
    }

    /// To know Fleet's answer to a change, one must have seen its state before.
    pub fn depth(&self) -> Depth {
        if self.wait.is_some() { Depth::State } else { Depth::Settings }
    }

    pub fn confirm(&self, rancher: &Rancher, pending: &Pending, output: Output) -> Result<()> {
        report::preview("the plan", &pending.to_text(), output)?;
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
            report::must_arrive(report::json(&result))?;
        }
        let total = rollout.steps().len() - count(State::Skipped);
        let saved = rollout.steps().iter().filter(|step| step.is_saved).count();
        let rest = format!("{saved} of {} saved; run it again to do the rest", report::count(total, "change"));
        outcome.map_err(|error| match error {
            Error::Duplicates(_) => anyhow!("{error}"),
            _ => anyhow!("{error}\n{rest}"),
        })?;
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
            ensure!(self.wait.is_none(), "{message}, and `drover doctor NAME` why not");
            report::say(message);
        }
        Ok(())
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
