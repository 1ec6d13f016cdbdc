//! `drover check`.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use drover_core::{
    Draft, Inventory,
    check::{self, Known, Question, Report, Snapshot},
    model::Cluster,
    plan::{self, Observed},
    tree,
};
use drover_rancher::{Depth, Rancher, snapshot::Reach};

use crate::{
    connection, evidence,
    files::{Source, is_stdin},
    input,
    report::{Output, WrongCall},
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
    ensure!(piped.count() < 2, WrongCall("only one file can be standard input".into()));
    let input = args.file.clone().map(|file| input::Args { file, secrets: args.secrets.clone() });
    let report = match (&input, &args.cluster, args.evidence.is_given()) {
        (None, None, false) => {
            return Err(WrongCall(
                "say which cluster: --from DUMP, --context CTX, or --cluster NAME in Rancher".into(),
            )
            .into());
        }
        (Some(input), _, true) if !args.connection.is_given() || describes_rancher(&input.file)? => {
            let input = input.load()?;
            let (server, cluster) = (input.inventory.server(), choose(args, &input.inventory)?);
            let tokens: Vec<_> = input.secrets.of(cluster).token().map(Into::into).into_iter().collect();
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

/// Answers a question about one of Rancher's clusters, from `given` evidence or else through Rancher's tunnel.
pub async fn examine(
    rancher: &Rancher,
    question: Question,
    cluster: &Observed,
    settings: Option<&Cluster>,
    given: Option<Snapshot>,
) -> Result<Report> {
    let cluster = &if given.is_none() { rancher.try_tunnel(cluster).await } else { cluster.clone() };
    // What is read through the tunnel is surely this cluster's, so only other evidence needs the tokens.
    let (mut snapshot, tokens) = match given {
        Some(snapshot) => match rancher.registration_tokens(cluster.id()).await {
            Err(error) if error.is_unseen() => (snapshot, Vec::new()),
            tokens => (snapshot, tokens?.into_iter().map(|known| known.token).collect()),
        },
        None => (rancher.look_at(cluster, Reach::Full).await, Vec::new()),
    };
    let observed = rancher.add_own_evidence(cluster, &mut snapshot).await?;
    let (server, observed) = (Some(rancher.server()), Some(&observed));
    Ok(check::run(
        question,
        &snapshot,
        Known { server, observed, cluster: settings, tokens: &tokens, ..Known::default() },
    ))
}

/// The cluster that the user named, as Rancher has it now.
pub async fn find(rancher: &Rancher, name: &str) -> Result<Observed> {
    let clusters = rancher.clusters(Depth::Settings).await?;
    Ok(rancher.cluster(plan::find(&clusters, name).map_err(anyhow::Error::msg)?.id()).await?)
}

async fn through_rancher(args: &Args, input: Option<&input::Args>) -> Result<Report> {
    let rancher = args.connection.open().await?;
    let Some(input) = input else {
        let cluster = find(&rancher, args.cluster.as_deref().unwrap_or_default()).await?;
        return examine(&rancher, Question::Before, &cluster, None, args.evidence.gather().await?).await;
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
        (Some((base, outcome)), given) => examine(&rancher, Question::Before, base, outcome.as_ref(), given).await,
        (None, Some(snapshot)) => {
            let known = Known { server: Some(rancher.server()), cluster: Some(described), ..Known::default() };
            Ok(check::run(Question::Before, &snapshot, known))
        }
        (None, None) => {
            Err(WrongCall("Rancher does not have that cluster yet, so add --context or --from".into()).into())
        }
    }
}

/// A file for the connected commands may leave Rancher's facts to the server. Standard input can be read only once.
fn describes_rancher(file: &Path) -> Result<bool> {
    let has_version = |draft: Draft| !draft.get(&tree::Path::of(&["rancher", "version"])).as_str().is_empty();
    Ok(is_stdin(file) || Draft::parse(&Source::read(file)?.text).is_ok_and(has_version))
}

fn choose<'a>(args: &Args, inventory: &'a Inventory) -> Result<&'a Cluster> {
    match (&args.cluster, inventory.clusters()) {
        (Some(name), _) => Ok(inventory.find(name).map_err(WrongCall)?),
        (None, [only]) => Ok(only),
        (None, _) => Err(WrongCall("say which of the file's clusters this is, with --cluster NAME".into()).into()),
    }
}
