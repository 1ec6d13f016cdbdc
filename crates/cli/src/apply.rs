//! `drover apply` and `drover undo`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use drover_core::{plan::undo, redact};
use drover_rancher::Rancher;
use futures::{StreamExt, stream};
use serde_json::Value;

use crate::{
    connection,
    files::{self, Source},
    input,
    plan::Pending,
    report::{self, Output},
    save,
};

/// Make Rancher agree with a cluster file
///
/// It shows the plan and asks. Clusters that the file lacks, and settings that it leaves out, are left alone.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  drover apply clusters.yaml
  drover apply clusters.yaml --yes --record undo.json --wait")]
pub struct Args {
    #[command(flatten)]
    input: input::Args,
    /// Before the first change, write the record that `drover undo` takes
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Save settings even if they leave an agent with no node, as when an autoscaler will add one
    #[arg(long)]
    allow_no_node: bool,
    #[command(flatten)]
    save: save::Args,
    #[command(flatten)]
    connection: connection::Args,
}

/// Take back the edits of an earlier `apply --record`
///
/// A setting that someone has changed since is left alone, and no cluster is deleted.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  drover undo undo.json")]
pub struct UndoArgs {
    /// The record
    record: PathBuf,
    #[command(flatten)]
    save: save::Args,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: &Args, output: Output) -> Result<()> {
    let rancher = args.connection.open().await?;
    let pending = Pending::of_file(&rancher, &args.input, args.save.depth()).await?;
    refuse_stranding(&rancher, &pending, args.allow_no_node).await?;
    args.save.confirm(&rancher, &pending, output)?;
    if let Some(path) = args.record.as_deref().filter(|_| !pending.changes.is_empty()) {
        keep_record(&rancher, &pending, path)?;
    }
    args.save.run(&rancher, &pending, output).await
}

pub async fn undo(args: &UndoArgs, output: Output) -> Result<()> {
    let source = Source::read(&args.record)?;
    let record = read_record(&source)?;
    let rancher = args.connection.open().await?;
    let plan = undo::plan(rancher.server(), &record, &rancher.clusters(args.save.depth()).await?);
    let plan = plan.map_err(|found| source.blame(found))?;
    let left = plan.warnings.len();
    let pending = Pending::new(plan, &source);
    args.save.confirm(&rancher, &pending, output)?;
    args.save.run(&rancher, &pending, output).await?;
    ensure!(left == 0, "{} could not be taken back", report::count(left, "setting"));
    Ok(())
}

/// Rancher would call such settings applied, and the cluster would lose its agent at the next drain.
async fn refuse_stranding(rancher: &Rancher, pending: &Pending, is_allowed: bool) -> Result<()> {
    const READ_AT_ONCE: usize = 32;
    let looks = stream::iter(&pending.changes).map(async |change| (change, rancher.stranded(change).await));
    let (mut looks, mut stranded, mut unseen) = (looks.buffered(READ_AT_ONCE), 0, 0);
    while let Some((change, findings)) = looks.next().await {
        unseen += usize::from(findings.is_none());
        let findings = findings.unwrap_or_default();
        stranded += usize::from(!findings.is_empty());
        for finding in findings {
            report::say(format_args!("{}: {}", redact::message(change.name()), finding.to_text().trim_end()));
        }
    }
    if unseen > 0 {
        report::say(format_args!(
            "note: no node can be seen on {}, so placement is unchecked",
            report::count(unseen, "cluster")
        ));
    }
    ensure!(
        stranded == 0 || is_allowed,
        "nothing was changed: an agent would have no node on {}; if an autoscaler will add one, add --allow-no-node",
        report::count(stranded, "cluster")
    );
    Ok(())
}

/// A record is never replaced, since it may be the only way back from an earlier run.
fn keep_record(rancher: &Rancher, pending: &Pending, path: &Path) -> Result<()> {
    let record = undo::record(rancher.server(), &pending.changes);
    if path.exists() {
        let is_resumed = undo::covers(&read_record(&Source::read(path)?)?, &record);
        ensure!(is_resumed, "nothing was changed: {} records other changes; name a new file", path.display());
        return Ok(());
    }
    files::write(path, &format!("{record:#}\n"), true)
}

fn read_record(source: &Source) -> Result<Value> {
    serde_json::from_str(&source.text).with_context(|| format!("{} is not an undo record", source.name))
}
