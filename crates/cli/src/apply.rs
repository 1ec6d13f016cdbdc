//! `drover apply` and `drover undo`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use drover_core::{
    plan::{
        self, Change,
        rollout::{self, Rollout, State},
        undo,
    },
    redact,
    render::shell_word,
};
use drover_rancher::{Depth, Rancher};

use crate::{
    connection,
    files::Source,
    input,
    plan::Pending,
    record::{self, Records},
    report::{self, Output},
    save::{self, Pace},
};

/// Make Rancher agree with a cluster file
///
/// It shows the plan and asks. Clusters that the file does not reach, and settings that it leaves out, are left alone.
/// Where the agents of several clusters restart, it goes in waves from a canary, and stops if one does not come back.
/// Stop it at any time: the same command goes on.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  drover apply clusters.yaml
  drover apply profiles.yaml --canary shop-eu --pause-after 1
  drover apply clusters.yaml --yes --record undo.json --wait")]
pub struct Args {
    #[command(flatten)]
    input: input::Args,
    /// Where to write the record that `drover undo` takes [default: Drover's own folder, if several clusters change]
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Save settings even if they leave an agent with no node, as when an autoscaler will add one
    #[arg(long)]
    allow_no_node: bool,
    /// Neither change nor wait for this cluster, by its name or id; may be repeated
    #[arg(long, value_name = "NAME")]
    skip: Vec<String>,
    #[command(flatten)]
    save: save::Args,
    #[command(flatten)]
    connection: connection::Args,
    #[command(flatten)]
    waves: Waves,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Waves")]
struct Waves {
    /// The cluster to change first, by its name or id
    #[arg(long, value_name = "NAME")]
    canary: Option<String>,
    /// The most clusters in one wave
    #[arg(long, value_name = "COUNT", default_value_t = rollout::LARGEST_WAVE, value_parser = positive())]
    wave_size: usize,
    /// How long a wave may take to come back [default: as --wait, or 600]
    #[arg(long, value_name = "SECONDS")]
    wave_timeout: Option<u64>,
    /// Pause once this many waves have come back; 1 tries only the canary
    #[arg(long, value_name = "COUNT", value_parser = positive())]
    pause_after: Option<usize>,
    /// Save everything at once, with no canary
    #[arg(long, conflicts_with_all = ["canary", "wave_size", "wave_timeout", "pause_after"])]
    no_waves: bool,
}

/// Take back the edits of an earlier `apply`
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
    let (rancher, waves) = (args.connection.open().await?, &args.waves);
    let server = rancher.server();
    let depth = if waves.no_waves { args.save.depth() } else { Depth::State };
    let mut records = match &args.record {
        Some(path) => Records::chosen(path)?,
        None => Records::of_file(server, &args.input.file)?,
    };
    // These may name clusters that the file no longer reaches.
    let named = records.ids().chain(args.skip.iter().chain(&waves.canary).map(String::as_str)).collect();
    let (mut pending, clusters) = Pending::of_file(&rancher, &args.input, depth, &named).await?;
    let id_of = |name: &String| plan::find(&clusters, name).map(|found| found.id()).map_err(anyhow::Error::msg);
    let skipped: Vec<&str> = args.skip.iter().map(id_of).collect::<Result<_>>()?;
    let saved = records.saved(server, &clusters)?;
    let mut rollout = Rollout::new(&pending.changes, &saved, (!waves.no_waves).then_some(waves.wave_size));
    if let Some((id, why)) = rollout.doubts(&pending.cut_off, &saved).iter().find(|(id, _)| !skipped.contains(id)) {
        bail!(
            "nothing was changed: {why}\nsee why with `drover doctor {id}`, or add `--skip {id}` to go on without it"
        );
    }
    let is_paced = waves.canary.is_some() || waves.pause_after.is_some();
    ensure!(
        !is_paced || rollout.has_waves() || pending.changes.len() < 2,
        "nothing was changed: these changes restart no connected agent that a wave could wait for, so they would all \
         be saved at once; leave out --canary and --pause-after"
    );
    if let Some(name) = &waves.canary {
        let id = id_of(name)?;
        if rollout.candidates().next().is_some() {
            rollout.choose_canary(id).map_err(|why| anyhow!("{name} cannot be the canary: {why}"))?;
        }
    }
    skipped.iter().for_each(|id| rollout.skip(id));
    pending.changes.retain(|change| !change.base().is_some_and(|base| skipped.contains(&base.id())));

    refuse_stranding(&rancher, &pending.changes, args.allow_no_node).await?;
    pending.outline = rollout.outline();
    args.save.confirm(&rancher, &pending, output)?;
    let edited = pending.changes.iter().filter(|change| change.base().is_some()).count();
    // Without a record, a second try would pass for want of anything to change.
    let needs_record = edited > usize::from(saved.is_empty() && !args.save.waits())
        || args.record.is_some() && !pending.changes.is_empty();
    let record = needs_record.then(|| records.begin(server, &rollout)).transpose()?;
    // Those of earlier runs hold the way further back.
    for path in records.paths().filter(|_| record.is_some() || !saved.is_empty()) {
        report::say(format_args!("the way back: drover undo {}", shell_word(&path.to_string_lossy())));
    }
    if rollout.candidates().next().is_some() {
        report::say("stop it at any time: the same command goes on");
    }
    let pace = Pace { wave_timeout: waves.wave_timeout, pause_after: waves.pause_after, record: record.as_ref() };
    let (rollout, outcome) = args.save.roll_out(&rancher, &pending, rollout, pace, output).await;
    if rollout.is_finished() && !(args.save.waits() && rollout.count(State::Saved) > 0) {
        records.finish(server, &rollout)?;
    }
    outcome?;
    ensure!(pending.left_out == 0, "{} cannot have these settings", report::count(pending.left_out, "cluster"));
    Ok(())
}

pub async fn undo(args: &UndoArgs, output: Output) -> Result<()> {
    let source = Source::read(&args.record)?;
    let record = record::parse(&source)?;
    let rancher = args.connection.open().await?;
    let clusters = rancher.clusters_among(&undo::ids(&record), args.save.depth()).await?;
    let plan = undo::plan(rancher.server(), &record, &clusters);
    let pending = Pending::new(plan.map_err(|found| source.blame(found))?, &source);
    args.save.confirm(&rancher, &pending, output)?;
    args.save.run(&rancher, &pending, output).await?;
    ensure!(pending.left_out == 0, "{} could not be taken back", report::count(pending.left_out, "setting"));
    Ok(())
}

/// Rancher would call such settings applied, and the cluster would lose its agent at the next drain.
async fn refuse_stranding(rancher: &Rancher, changes: &[Change], is_allowed: bool) -> Result<()> {
    const TOLD_EVERY: usize = 500;
    let tell = |done: usize| {
        if done.is_multiple_of(TOLD_EVERY) {
            report::progress(done, changes.len(), "checked where the agents would run");
        }
    };
    let found = rancher.placement(changes, &tell).await;
    for (finding, places) in found.grouped() {
        let names: Vec<String> = places.iter().map(|place| redact::message(changes[*place].name())).collect();
        report::say(format_args!("{}: {}", names.join(", "), finding.to_text().trim_end()));
    }
    if found.unseen > 0 {
        let unseen = report::count(found.unseen, "cluster");
        report::say(format_args!("note: no node can be seen on {unseen}, so placement is unchecked"));
    }
    ensure!(
        found.stranded.is_empty() || is_allowed,
        "nothing was changed: an agent would have no node on {}; leave one out with --skip, or if an autoscaler will \
         add a node, add --allow-no-node",
        report::count(found.stranded.len(), "cluster")
    );
    Ok(())
}

fn positive() -> clap::builder::RangedU64ValueParser<usize> {
    clap::builder::RangedU64ValueParser::new().range(1..)
}
