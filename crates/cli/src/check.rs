//! `drover check`.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use drover_core::{
    check::{self, Known, Question, Report},
    plan,
};
use drover_model::{draft::Draft, file::Cluster, inventory::Inventory, rancher::Observed};
use drover_ops::{Depth, diagnose::examine};

use crate::{
    connection, evidence,
    files::{Source, is_stdin},
    input,
    report::{Output, UsageError},
};

/// Say whether Rancher's agents will run on a cluster, and what would make them
///
/// It reads the cluster from --from or --context, or else through Rancher. It asks Rancher only for what nothing else
/// tells, and changes nothing.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl get nodes -o json | drover check clusters.yaml --from -
  drover check clusters.yaml --cluster shop-eu --context shop-eu-admin
  drover check --cluster shop-eu")]
pub struct Args {
    /// The cluster file with the settings to try. Without one, Rancher's defaults or what Rancher has
    file: Option<PathBuf>,
    /// The cluster's name, unless the file has only one
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    /// The secrets file, whose token tells this cluster's agent from another's
    #[arg(long, value_name = "FILE", requires = "file")]
    secrets: Option<PathBuf>,
    #[command(flatten)]
    evidence: evidence::Args,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: &Args, output: Output) -> Result<()> {
    let piped = args.file.iter().chain(&args.secrets).chain(&args.evidence.from).filter(|path| is_stdin(path));
    ensure!(piped.count() < 2, UsageError("only one file can be standard input".into()));
    let input = args.file.clone().map(|file| input::Args { file, secrets: args.secrets.clone() });
    let report = match (&input, &args.cluster, args.evidence.is_given()) {
        (None, None, false) => {
            return Err(UsageError(
                "say which cluster: --from DUMP, --context CTX, or --cluster NAME in Rancher".into(),
            )
            .into());
        }
        (Some(input), _, true) if !args.connection.is_given() || describes_rancher(&input.file)? => {
            let input = input.load()?;
            let (server, cluster) = (input.inventory.server(), choose(args, &input.inventory)?);
            let tokens: Vec<_> =
                input.secrets.of(cluster).registration.map(|registration| registration.token).into_iter().collect();
            let known = Known { server: Some(server), cluster: Some(cluster), tokens: &tokens, ..Known::default() };
            check::run(Question::Before, &args.evidence.gather().await?.unwrap_or_default(), known)
        }
        (None, name, true) if name.is_none() || !args.connection.is_given() => {
            let known = Known { name: name.as_deref().unwrap_or_default(), ..Known::default() };
            check::run(Question::Before, &args.evidence.gather().await?.unwrap_or_default(), known)
        }
        _ => through_rancher(args, input.as_ref()).await?,
    };
    let reports = [args.evidence.tailor(report)];
    evidence::print(&reports, output)?;
    evidence::verdict(&reports)
}

async fn through_rancher(args: &Args, input: Option<&input::Args>) -> Result<Report> {
    let rancher = args.connection.open().await?;
    let Some(input) = input else {
        let cluster = rancher.find(args.cluster.as_deref().unwrap_or_default()).await?;
        return Ok(examine(&rancher, Question::Before, &cluster, None, args.evidence.gather().await?).await?);
    };
    let input = input.load_with(|draft| draft.validate_for(rancher.server()))?;
    let described = choose(args, &input.inventory)?;
    let clusters = rancher.clusters_for(&input.inventory, &BTreeSet::new(), Depth::Settings).await?;
    let planned = plan::plan(rancher.context(), &input.inventory, &input.secrets, &clusters);
    let changes = planned.map_err(|found| input.source.blame(found))?.changes;
    let is_meant =
        |base: &Observed| described.id.as_deref().map_or(base.name() == described.name, |id| base.id() == id);
    let change = changes.iter().find(|change| change.base().is_some_and(is_meant));
    match (change.and_then(|change| Some((change.base()?, change.outcome()))), args.evidence.gather().await?) {
        // What the file leaves out stays as Rancher has it.
        (Some((base, outcome)), given) => Ok(examine(&rancher, Question::Before, base, outcome.as_ref(), given).await?),
        (None, Some(snapshot)) => {
            let known = Known { server: Some(rancher.server()), cluster: Some(described), ..Known::default() };
            Ok(check::run(Question::Before, &snapshot, known))
        }
        (None, None) => {
            Err(UsageError("Rancher does not have that cluster yet, so add --context or --from".into()).into())
        }
    }
}

/// A file for the connected commands may leave Rancher's facts to the server. Standard input can be read only once.
fn describes_rancher(file: &Path) -> Result<bool> {
    Ok(is_stdin(file) || Draft::parse(&Source::read(file)?.text).is_ok_and(|draft| draft.describes_rancher()))
}

fn choose<'a>(args: &Args, inventory: &'a Inventory) -> Result<&'a Cluster> {
    match (&args.cluster, inventory.clusters()) {
        (Some(name), _) => Ok(inventory.find(name).map_err(UsageError)?),
        (None, [only]) => Ok(only),
        (None, _) => Err(UsageError("say which of the file's clusters this is, with --cluster NAME".into()).into()),
    }
}
