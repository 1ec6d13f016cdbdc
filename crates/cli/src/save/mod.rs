//! Presenting a change: its plan, the question, its progress, and how each cluster fared.

mod progress;

use std::time::Duration;

use anyhow::{Result, bail};
use drover_model::{record::State, secret};
use drover_ops::{
    Consents, Event, Listener, Rancher,
    change::{Choices, ClusterOutcome, Ending, NoRecords, Outcome, Proposal, RecordStore, Run},
};
use progress::ProgressReporter;
use serde_json::{Value, json};

use crate::{
    confirm,
    files::Source,
    plan::Preview,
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

/// A proposal, with what the command's flags say about its run.
pub struct Job<'a> {
    pub proposal: Proposal,
    /// The file that its warnings are about.
    pub source: &'a Source,
    pub choices: Choices,
    pub consents: Consents,
    pub store: &'a dyn RecordStore,
    pub listener: Listener<'a>,
}

impl Args {
    pub fn choices(&self) -> Choices {
        Choices { wait: self.wait.map(Duration::from_secs), ..Choices::default() }
    }

    /// A job with no record, and no flags but these.
    pub fn job<'a>(&self, proposal: Proposal, source: &'a Source) -> Job<'a> {
        Job {
            proposal,
            source,
            choices: self.choices(),
            consents: Consents::default(),
            store: &NoRecords,
            listener: &|_| {},
        }
    }

    /// Shows the job, asks, runs it and prints its outcome.
    pub async fn run(&self, rancher: &Rancher, job: Job<'_>, output: Output) -> Result<()> {
        let Job { proposal, source, choices, consents, store, listener } = job;
        let preview = Preview::new(proposal.comparison(), source);
        let schedule = proposal.schedule(&choices)?;
        let changes = schedule.changes.clone();
        let preview = Preview { changes: &changes, not_checked: schedule.review().not_checked.clone(), ..preview };
        for (finding, stranded) in proposal.stranded() {
            let names: Vec<String> = stranded.iter().map(|change| secret::mask_message(change.name())).collect();
            report::say(format_args!("{}: {}", names.join(", "), finding.to_text().trim_end()));
        }
        report::preview("the plan", &preview.with_schedule(&schedule), output)?;
        let question = (!changes.is_empty()).then(|| format!("Make these changes in {}?", rancher.server().url));
        let consents = self.confirm.consent(schedule.review(), consents, question)?;

        let reporter = ProgressReporter::default();
        let run = Run::new(rancher, &proposal, schedule, consents)?;
        let print_event = |event: Event<'_>| {
            listener(event);
            reporter.report(event, &run);
        };
        let outcome = run.go(store, &print_event).await?;
        print_details(&outcome);
        if output == Output::Json {
            let (unchanged, others): (Vec<_>, Vec<_>) =
                outcome.clusters.iter().partition(|cluster| is_untouched(cluster));
            let mut result = preview.to_json();
            result["results"] = others.into_iter().map(to_json).collect();
            result["unchangedClusters"] =
                unchanged.into_iter().map(|cluster| json!({"name": cluster.name, "id": cluster.id})).collect();
            result["headline"] = outcome.headline().into();
            report::json(&result)?;
        }
        conclude(&outcome)
    }
}

/// Whether the plan had no change for it.
fn is_untouched(cluster: &ClusterOutcome) -> bool {
    cluster.state == State::Unchanged && !cluster.is_saved
}

fn print_details(outcome: &Outcome) {
    // A failed save has been printed when it happened.
    for cluster in outcome.clusters.iter().filter(|cluster| !cluster.detail.is_empty() && cluster.error.is_none()) {
        if !matches!(cluster.state, State::Done | State::Queued | State::Skipped) {
            report::say(format_args!("{}: {}: {}", cluster.state.title(), cluster.name, cluster.detail));
        }
        if let Some(command) = &cluster.recovery {
            report::say(format_args!("  if it stays away, recover it with:\n    {}", command.replace('\n', "\n    ")));
        }
    }
    outcome.caveat.iter().for_each(|caveat| report::say(format_args!("note: {caveat}")));
    if !outcome.clusters.iter().all(is_untouched) {
        report::say(outcome.tally());
    }
}

/// Prints the headline with the next step, as an error unless the run has done what was asked.
fn conclude(outcome: &Outcome) -> Result<()> {
    let can_go_on = outcome
        .clusters
        .iter()
        .any(|cluster| matches!(cluster.state, State::Queued | State::Unknown | State::Refused | State::Overwritten));
    let stuck =
        outcome.clusters.iter().find(|cluster| cluster.state == State::Stuck).and_then(|cluster| cluster.id.as_ref());
    let next = match (outcome.ending(), stuck) {
        (Ending::Done | Ending::Unchanged, _) => return Ok(()),
        (Ending::Stuck, Some(id)) => {
            format!(
                "\nsee why with `drover doctor {id}`; then undo, run this again, or add `--skip {id}` to go on without it"
            )
        }
        (Ending::Paused, _) => "; run it again to go on".into(),
        (Ending::NotApplied, _) if outcome.is_success() => "; `drover list` shows when it is".into(),
        (Ending::NotApplied, _) => "; `drover list` shows when it is, and `drover doctor NAME` why not".into(),
        _ if can_go_on => "; run it again to do the rest".into(),
        _ => String::new(),
    };
    if !outcome.is_success() {
        bail!("{}{next}", outcome.headline());
    }
    report::say(format_args!("{}{next}", outcome.headline()));
    Ok(())
}

fn to_json(cluster: &ClusterOutcome) -> Value {
    let mut result = json!({"name": cluster.name, "saved": cluster.is_saved, "state": cluster.state.title()});
    if let Some(id) = &cluster.id {
        result["id"] = id.as_str().into();
    }
    if cluster.is_saved {
        result["changedByOthers"] = json!(cluster.changed_by_others);
        result["agents"] = crate::list::agents_json(&cluster.agents);
    }
    if cluster.state.is_failure() {
        result["error"] = cluster.detail.as_str().into();
    }
    if let Some(command) = &cluster.recovery {
        result["recovery"] = command.as_str().into();
    }
    result
}
