//! `drover connect --all`: every context of a source, with one plan and one question.

use std::{cell::RefCell, collections::HashMap, path::Path, time::Duration};

use anyhow::{Result, ensure};
use drover_core::bulk::Kind;
use drover_ops::{
    Consents, Event,
    connect::{self, State, Target},
};
use serde_json::{Value, json};

use super::{Args, notes};
use crate::{
    files::is_stdin,
    report::{self, Output, UsageError},
    rows::{Rows, context_note},
};

pub async fn run(args: &Args, source: &Path, output: Output) -> Result<()> {
    let rows = Rows::read(source, None, &args.except)?;
    let own = (rows.batch.kind == Kind::Kubeconfig).then_some(source);
    let kubeconfig = args.kubeconfig.as_deref().or(own);
    ensure!(!kubeconfig.is_some_and(is_stdin), UsageError("give the kubeconfig as a file".into()));
    ensure!(
        rows.batch.rows.iter().any(|row| !row.context.is_empty()),
        UsageError("it names no context; fill in the CSV that `drover import --template SOURCE` prints".into())
    );
    let rancher = args.connection.open().await?;
    let rows = rows.prepare(&rancher, None).await?;

    let shown = RefCell::new(HashMap::new());
    let print_plan = |event: Event<'_>| {
        if let Event::Target(target) = event {
            print_with_notes(target, &mut shown.borrow_mut());
        }
    };
    let proposal = connect::prepare_all(&rancher, &rows.rows, kubeconfig, &args.ignore.rules, &print_plan).await?;
    let installs = proposal.targets().iter().filter(|target| target.state == State::Install).count();
    let question = (installs > 0).then(|| {
        format!("This gives {} full control of {}. Go on?", rancher.server().url, report::count(installs, "cluster"))
    });
    let consents = args.confirm.consent(&proposal.review(), Consents::default(), question)?;
    let print_progress = |event: Event<'_>| {
        if let Event::Target(target) = event {
            report::say(line(target));
        }
    };
    let outcome =
        connect::run(&rancher, proposal, consents, Duration::from_secs(args.timeout), &print_progress).await?;
    outcome.error.iter().for_each(|error| report::say(format_args!("error: {error}")));

    match output {
        Output::Json => report::json(&json!({"results": outcome.targets.iter().map(to_json).collect::<Value>()}))?,
        Output::Text => report::data(outcome.targets.iter().map(|target| line(target) + "\n").collect::<String>())?,
    }
    let active = outcome.targets.iter().filter(|target| target.state == State::Active).count();
    let behind = report::count(outcome.behind(), "cluster");
    ensure!(outcome.behind() == 0, "{active} active, {behind} not active; run this again to do the rest");
    Ok(())
}

/// What many clusters have in common is printed once. `shown` has each such note with the first cluster's name.
fn print_with_notes(target: &Target, shown: &mut HashMap<String, String>) {
    report::say(line(target));
    let objects =
        (target.state == State::Install).then(|| format!("to create:\n  {}", target.to_create().join("\n  ")));
    for note in notes(target).into_iter().chain(objects) {
        let first = shown.entry(note.clone()).or_insert_with(|| target.name.clone());
        match note.split_once('\n') {
            Some((title, _)) if *first != target.name => report::say(format_args!("  {title} as for {first}")),
            _ => note.lines().for_each(|line| report::say(format_args!("  {line}"))),
        }
    }
}

fn detail(target: &Target) -> String {
    match &target.state {
        State::Failed(error) => report::with_advice(error),
        _ => target.detail.clone(),
    }
}

fn line(target: &Target) -> String {
    let detail = detail(target);
    let colon = if detail.is_empty() { "" } else { ": " };
    format!("{:7}  {}{}{colon}{detail}", target.state.key(), target.name, context_note(&target.context))
}

fn to_json(target: &Target) -> Value {
    json!({
        "name": target.name,
        "context": Some(&target.context).filter(|context| !context.is_empty()),
        "id": target.id,
        "state": target.state.key(),
        "detail": detail(target),
        "created": target.created,
    })
}
