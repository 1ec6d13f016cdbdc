//! Carrying out a plan: asking, saving, waiting, and telling how each cluster fared.

use std::{cell::RefCell, time::Duration};

use anyhow::{Result, anyhow, ensure};
use drover_core::{
    model::Route,
    plan::{
        Change, Field,
        applied::{AgentState, Progress},
    },
    redact,
};
use drover_rancher::{Depth, Rancher, Saved};
use futures::{StreamExt, stream};
use serde_json::{Value, json};

use crate::{
    confirm,
    plan::Pending,
    report::{self, Output},
};

/// Progress takes about this many lines, however many clusters there are.
const PROGRESS_LINES: usize = 20;
const WATCHED_AT_ONCE: usize = 16;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    confirm: confirm::Args,
    /// Wait until the changed agents run with their new settings [default: 600]
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, require_equals = true, default_missing_value = "600")]
    wait: Option<u64>,
}

/// How one cluster fared.
struct Outcome {
    name: String,
    saved: drover_rancher::Result<Saved>,
    agents: RefCell<Vec<AgentState>>,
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

    pub async fn run(&self, rancher: &Rancher, pending: &Pending, output: Output) -> Result<()> {
        let (total, mut outcomes) = (pending.changes.len(), Vec::new());
        let mut note = |change: &Change, saved| {
            let outcome = Outcome { name: redact::message(change.name()), saved, agents: RefCell::default() };
            outcome.announce(change, outcomes.len() + 1, total);
            outcomes.push(outcome);
        };
        rancher.apply_all(&pending.changes, &mut note).await;
        let saved = outcomes.iter().filter(|outcome| outcome.saved.is_ok()).count();
        let behind = match self.wait {
            Some(seconds) => wait(rancher, &outcomes, Duration::from_secs(seconds)).await,
            None => 0,
        };
        if output == Output::Json {
            let mut result = pending.to_json();
            result["results"] = outcomes.iter().map(Outcome::to_json).collect();
            report::json(&result).map_err(|why| anyhow!("cannot print the result: {why}"))?;
        }
        ensure!(saved == total, "{saved} of {} saved; run it again to do the rest", report::count(total, "change"));
        ensure!(
            behind == 0,
            "saved, but not yet applied on {}; `drover list` shows when it is",
            report::count(behind, "cluster")
        );
        if self.wait.is_none() && outcomes.iter().any(|outcome| outcome.edited().is_some()) {
            report::say("saved is not yet applied; `drover list` shows when it is");
        }
        Ok(())
    }
}

/// Follows the edited clusters, and counts those that have not caught up in time.
async fn wait(rancher: &Rancher, outcomes: &[Outcome], limit: Duration) -> usize {
    let mut edited: Vec<_> = outcomes.iter().filter_map(|outcome| Some((outcome, outcome.edited()?))).collect();
    // A disconnected cluster may never finish, so it must not keep the others from being looked at.
    edited.sort_by_key(|(_, saved)| !saved.cluster.is_connected());
    let follow = stream::iter(&edited).for_each_concurrent(WATCHED_AT_ONCE, async |(outcome, saved)| {
        match rancher.follow(saved, &mut |agents| drop(outcome.agents.replace(agents.into()))).await {
            Ok(()) => report::say(format_args!("applied on {}{}", outcome.name, outcome.caveats())),
            Err(error) => report::say(format_args!("error: {}: {error}", outcome.name)),
        }
    });
    // Running out of time is told below, cluster by cluster.
    let _ = tokio::time::timeout(limit, follow).await;
    let behind = edited.iter().filter(|(outcome, _)| !outcome.is_applied());
    behind
        .inspect(|(outcome, _)| report::say(format_args!("still waiting for {}{}", outcome.name, outcome.caveats())))
        .count()
}

impl Outcome {
    fn edited(&self) -> Option<&Saved> {
        self.saved.as_ref().ok().filter(|saved| saved.undo.is_some())
    }

    fn is_applied(&self) -> bool {
        let agents = self.agents.borrow();
        !agents.is_empty() && agents.iter().all(|state| state.progress.is_done())
    }

    fn caveats(&self) -> String {
        let agents = self.agents.borrow();
        let others = agents.iter().filter(|state| state.progress != Progress::Applied);
        others.map(|state| format!("\n  {}: {}", state.agent.title(), state.detail)).collect()
    }

    fn announce(&self, change: &Change, done: usize, total: usize) {
        let name = &self.name;
        let saved = match &self.saved {
            Ok(saved) => saved,
            Err(error) => return report::say(format_args!("[{done}/{total}] error: {name}: {error}")),
        };
        let id = saved.cluster.id();
        match change.creation().map(|creation| creation.cluster.route()) {
            Some(route) => report::say(format_args!(
                "[{done}/{total}] created {name} ({id}){}",
                match route {
                    Route::Import => format!("; next: drover connect {name} --context CONTEXT"),
                    Route::Custom => format!("; for the node commands: drover connect {name} --print"),
                    _ => String::new(),
                }
            )),
            None if done == total || done.is_multiple_of(total.div_ceil(PROGRESS_LINES)) => {
                report::say(format_args!("[{done}/{total}] saved {name}"));
            }
            None => {}
        }
        if !saved.changed_by_others.is_empty() {
            let fields: Vec<&str> = saved.changed_by_others.iter().map(Field::as_str).collect();
            report::say(format_args!(
                "warning: someone else changed {} of {name} at the same moment",
                fields.join(", ")
            ));
        }
    }

    fn to_json(&self) -> Value {
        match &self.saved {
            Err(error) => json!({"name": self.name, "saved": false, "error": error.to_string()}),
            Ok(saved) => json!({
                "name": self.name,
                "id": saved.cluster.id(),
                "saved": true,
                "changedByOthers": saved.changed_by_others,
                "agents": crate::list::agents_json(&self.agents.borrow()),
            }),
        }
    }
}
