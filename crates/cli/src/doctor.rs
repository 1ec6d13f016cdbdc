//! `drover doctor`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use drover_core::check::{self, Known, Question, Report, Snapshot};
use drover_model::rancher::Observed;
use drover_ops::{
    Rancher,
    diagnose::{self, Fix, examine},
};

use crate::{
    connection, evidence,
    files::{self, Source, is_stdin},
    report::{self, Output, UsageError},
    save,
};

/// Say why a cluster is not Active, and how to repair it
///
/// With a name it compares what Rancher believes with what the cluster runs. With only --from or --context it never
/// calls Rancher. With neither it looks at every cluster's agent, and so finds those that a new URL or CA left behind.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  drover doctor shop-eu --context shop-eu-admin --report ticket.txt
  kubectl -n cattle-system logs deploy/cattle-cluster-agent | drover doctor --from -
  drover doctor")]
pub struct Args {
    /// The cluster's name or id
    name: Option<String>,
    #[command(flatten)]
    evidence: evidence::Args,
    /// Write a report for a ticket, with secrets removed; - prints it in place of the result
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Show the settings that fix the findings, ask, and save them in Rancher
    #[arg(long, requires = "name", conflicts_with = "report")]
    fix: bool,
    #[command(flatten)]
    save: save::Args,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: &Args, output: Output) -> Result<()> {
    let piped = args.evidence.from.iter().filter(|path| is_stdin(path));
    ensure!(piped.count() < 2, UsageError("only one dump can be standard input".into()));
    let is_offline = args.evidence.is_given() && !args.fix && (args.name.is_none() || !args.connection.is_given());
    let reports = if is_offline {
        offline(args.name.as_deref(), &args.evidence.gather().await?.unwrap_or_default())?
    } else {
        let rancher = args.connection.open().await?;
        match &args.name {
            None => diagnose::examine_all(&rancher).await?,
            Some(name) => {
                let cluster = rancher.find(name).await?;
                let report = examine(&rancher, Question::After, &cluster, None, args.evidence.gather().await?).await?;
                if args.fix {
                    return fix(args, &rancher, &cluster, args.evidence.tailor(report), output).await;
                }
                vec![report]
            }
        }
    };
    let reports: Vec<Report> = reports.into_iter().map(|report| args.evidence.tailor(report)).collect();
    let ticket = || {
        reports
            .iter()
            .filter(|own| reports.len() == 1 || !own.findings.is_empty())
            .map(Report::to_ticket)
            .collect::<String>()
    };
    match &args.report {
        Some(path) if is_stdin(path) => report::document("report", ticket(), output)?,
        Some(path) => files::write(path, &ticket(), false).and_then(|()| evidence::print(&reports, output))?,
        None => evidence::print(&reports, output)?,
    }
    if args.name.is_some() && !args.evidence.is_given() && reports[0].is_incomplete {
        report::say("to look at the cluster itself, add --context CONTEXT, or give that output with --from");
    }
    evidence::verdict(&reports)
}

/// A dump of Rancher's own cluster may hold many clusters.
fn offline(name: Option<&str>, snapshot: &Snapshot) -> Result<Vec<Report>> {
    let ids: Vec<&str> = snapshot.cluster_ids().into_iter().filter(|id| *id != "local").collect();
    let are_many = name.is_none() && ids.len() > 1;
    let ambiguous = "the dumps hold several of Rancher's clusters and one agent; name the cluster that it belongs to";
    ensure!(!(are_many && snapshot.has_agent()), UsageError(ambiguous.into()));
    let names = if are_many { ids } else { vec![name.unwrap_or_default()] };
    Ok(names
        .into_iter()
        .map(|name| check::run(Question::After, snapshot, Known { name, ..Known::default() }))
        .collect())
}

async fn fix(args: &Args, rancher: &Rancher, cluster: &Observed, found: Report, output: Output) -> Result<()> {
    found.findings.iter().for_each(|finding| report::say(finding.to_text().trim_end()));
    let Fix { proposal, manual } =
        diagnose::prepare_fix(rancher, cluster, &found).await.map_err(|error| match error {
            drover_ops::Error::Invalid(problems) => anyhow!("nothing was changed: {problems}"),
            other => other.into(),
        })?;
    args.save.run(rancher, args.save.job(proposal, &Source::default()), output).await?;
    let need = if manual == 1 { "needs" } else { "need" };
    ensure!(manual == 0, "{} {need} a manual fix; see the steps above", report::count(manual, "finding"));
    Ok(())
}
