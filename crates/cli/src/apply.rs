//! `drover apply` and `drover undo`.

use std::path::PathBuf;

use anyhow::Result;
use drover_model::{record::Scope, text::shell_word};
use drover_ops::{
    Consents, Event,
    change::{self, Choices, File},
};

use crate::{
    connection,
    files::Source,
    input,
    record::{ApplyRecords, GivenRecord},
    report::{self, Output},
    save::{self, Job},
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
    /// The most clusters in one wave [default: 100]
    #[arg(long, value_name = "COUNT", value_parser = positive())]
    wave_size: Option<usize>,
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
/// A setting that someone has changed since is left alone, and no cluster is deleted. It refuses while the rollout
/// of the record is still running.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  drover undo undo.json")]
pub struct UndoArgs {
    /// The record
    record: PathBuf,
    /// A secrets file with the secrets that the change removed or replaced, since a record keeps none
    #[arg(long, value_name = "FILE")]
    secrets: Option<PathBuf>,
    #[command(flatten)]
    save: save::Args,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: &Args, output: Output) -> Result<()> {
    let rancher = args.connection.open().await?;
    let records = match &args.record {
        Some(path) => ApplyRecords::chosen(rancher.server(), path)?,
        None => ApplyRecords::of_file(rancher.server(), &args.input.file)?,
    };
    let input = args.input.load_with(|draft| draft.validate_for(rancher.server()))?;
    let scope = Scope { file: Some(input.source.name.clone()), ..Scope::default() };
    let file = File { inventory: &input.inventory, secrets: &input.secrets, scope: &scope };
    let choices = Choices {
        has_no_waves: args.waves.no_waves,
        wave_size: args.waves.wave_size,
        wave_timeout: args.waves.wave_timeout,
        canary: args.waves.canary.clone(),
        skip: args.skip.clone(),
        pause_after: args.waves.pause_after,
        ..args.save.choices()
    };
    let proposal = change::prepare_file(&rancher, file, &choices, &records, &report::event).await;
    let proposal = proposal.map_err(|error| input.source.explain(error))?;

    let show_way_back = |event: Event<'_>| {
        if matches!(event, Event::Recorded) {
            // Those of earlier runs hold the way further back.
            for path in records.unfinished() {
                report::say(format_args!("the way back: drover undo {}", shell_word(&path.to_string_lossy())));
            }
        }
    };
    let consents = Consents { allows_no_node: args.allow_no_node, ..Consents::default() };
    let job = Job { proposal, source: &input.source, choices, consents, store: &records, listener: &show_way_back };
    args.save.run(&rancher, job, output).await
}

pub async fn undo(args: &UndoArgs, output: Output) -> Result<()> {
    let source = Source::read(&args.record)?;
    let record = GivenRecord::new(&args.record, &source)?;
    let secrets = input::read_secrets(args.secrets.as_deref(), None)?;
    let rancher = args.connection.open().await?;
    let proposal = change::prepare_undo(&rancher, &secrets, &record).await.map_err(|error| source.explain(error))?;
    args.save.run(&rancher, Job { store: &record, ..args.save.job(proposal, &source) }, output).await
}

fn positive() -> clap::builder::RangedU64ValueParser<usize> {
    clap::builder::RangedU64ValueParser::new().range(1..)
}
