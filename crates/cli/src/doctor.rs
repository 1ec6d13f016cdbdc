//! `drover doctor`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use drover_core::{
    ClusterSecrets, Draft,
    check::{self, Known, Question, Report, Snapshot},
    plan::{Change, Observed, Plan},
};
use drover_rancher::{Depth, Rancher, snapshot::Reach};
use futures::{StreamExt, TryStreamExt, stream};

use crate::{
    check::{examine, find},
    connection, evidence,
    files::{self, Source, is_stdin},
    plan::Pending,
    report::{self, Output, WrongCall},
    save,
};

const READ_AT_ONCE: usize = 16;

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
    /// Show the settings that mend the findings, ask, and save them in Rancher
    #[arg(long, requires = "name", conflicts_with = "report")]
    fix: bool,
    #[command(flatten)]
    save: save::Args,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: &Args, output: Output) -> Result<()> {
    let piped = args.evidence.from.iter().filter(|path| is_stdin(path));
    ensure!(piped.count() < 2, WrongCall("only one dump can be standard input".into()));
    let is_offline = args.evidence.is_given() && !args.fix && (args.name.is_none() || !args.connection.is_given());
    let reports = if is_offline {
        offline(args.name.as_deref(), &args.evidence.gather().await?.unwrap_or_default())?
    } else {
        let rancher = args.connection.open().await?;
        match &args.name {
            None => all(&rancher).await?,
            Some(name) => {
                let cluster = find(&rancher, name).await?;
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
        Some(path) if is_stdin(path) => report::data(ticket())?,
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
    ensure!(!(are_many && snapshot.has_agent()), WrongCall(ambiguous.into()));
    let names = if are_many { ids } else { vec![name.unwrap_or_default()] };
    Ok(names
        .into_iter()
        .map(|name| check::run(Question::After, snapshot, Known { name, ..Known::default() }))
        .collect())
}

async fn all(rancher: &Rancher) -> Result<Vec<Report>> {
    let clusters = rancher.clusters(Depth::State).await?;
    let reports = stream::iter(&clusters).map(async |cluster| {
        let mut snapshot = rancher.look_at(cluster, Reach::Agent).await;
        let observed = rancher.add_own_evidence(cluster, &mut snapshot).await?;
        let known = Known { server: Some(rancher.server()), observed: Some(&observed), ..Known::default() };
        Ok(check::run(Question::After, &snapshot, known))
    });
    reports.buffered(READ_AT_ONCE).try_collect().await
}

async fn fix(args: &Args, rancher: &Rancher, cluster: &Observed, found: Report, output: Output) -> Result<()> {
    if let Some(finding) =
        found.findings.iter().find(|finding| ["other-cluster", "other-server"].contains(&finding.rule))
    {
        report::say(finding.to_text().trim_end());
        bail!("nothing was changed: what was read may be of another cluster than {}", cluster.id());
    }
    let mut draft = cluster.draft();
    for finding in &found.findings {
        report::say(finding.to_text().trim_end());
        finding.fix.iter().for_each(|fix| fix.apply(&mut draft, &Draft::cluster_path(0)));
    }
    let change = draft.validate_for(rancher.server()).and_then(|inventory| {
        Change::edit(rancher.context(), cluster, &inventory.clusters()[0], &ClusterSecrets::default())
    });
    let change = change.map_err(|problems| anyhow!("nothing was changed: {problems}"))?;
    let is_mended =
        |finding: &&check::Finding| finding.fix.is_some() || finding.rule == "not-applied" && change.forces_deploy();
    let left = found.findings.len() - found.findings.iter().filter(is_mended).count();
    let pending = Pending::new(Plan { changes: vec![change], ..Plan::default() }, &Source::default());
    args.save.confirm(rancher, &pending, output)?;
    args.save.run(rancher, &pending, output).await?;
    ensure!(left == 0, "no setting mends {}", report::count(left, "finding"));
    Ok(())
}
