//! `drover connect`.

mod all;

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, anyhow, bail};
use drover_core::check::{Level, Question};
use drover_core::plan::{
    Observed,
    bootstrap::{self, Verdict},
    manifest::Install,
    timeline::{Stage, StageState},
};
use drover_core::redact;
use drover_rancher::Rancher;
use serde_json::{Value, json};

use crate::{
    check, confirm, connection,
    downstream::{self, Downstream},
    evidence,
    report::{self, Output},
};

/// Put Rancher's agent on a cluster, once, and wait until it is Active
///
/// It runs the checks of `drover check` first, and stops at an error.
/// It refuses a cluster that hosts a Rancher, or that runs an agent for another cluster or another Rancher.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  drover connect shop-eu --context shop-eu-admin
  drover connect edge-1 --print
  drover connect --all clusters.csv")]
pub struct Args {
    /// The cluster's name or id in Rancher; `drover apply` creates it
    #[arg(required_unless_present = "all")]
    name: Option<String>,
    /// Connect every context of this CSV or kubeconfig, whose clusters `drover import` has created
    #[arg(long, value_name = "SOURCE", conflicts_with_all = ["name", "context", "print"])]
    all: Option<PathBuf>,
    /// With --all, leave out the row with this name or context
    #[arg(long, value_name = "NAME", conflicts_with = "name")]
    except: Vec<String>,
    /// The cluster's kubeconfig context. The current one is never assumed
    #[arg(long, required_unless_present_any = ["print", "all"], value_parser = clap::builder::NonEmptyStringValueParser::new())]
    context: Option<String>,
    /// The kubeconfig, in place of KUBECONFIG or ~/.kube/config
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Only print the agent manifest, or a custom cluster's node commands. Both hold a credential
    #[arg(long, conflicts_with_all = ["context", "kubeconfig"])]
    print: bool,
    /// How long to wait for Active
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    timeout: u64,
    #[command(flatten)]
    ignore: evidence::Ignore,
    #[command(flatten)]
    confirm: confirm::Args,
    #[command(flatten)]
    connection: connection::Args,
}

/// What a cluster that passed the checks lacks of the manifest.
struct Prepared {
    missing: Vec<Value>,
    /// Its API server's address.
    server: String,
}

pub async fn run(args: &Args, output: Output) -> Result<()> {
    if let Some(source) = &args.all {
        return all::run(args, source, output).await;
    }
    let name = args.name.as_deref().unwrap_or_default();
    let rancher = args.connection.open().await?;
    let cluster = check::find(&rancher, name).await?;
    let Some(context) = &args.context else {
        let file = fetch(&rancher, &cluster, &mut report::say).await?.file;
        return match output {
            Output::Json => report::json(&json!({"name": file.name, "content": file.content})),
            Output::Text => report::data(file.content),
        };
    };
    let created = install(args, &rancher, &cluster, context).await?;
    wait(&rancher, &cluster, args.timeout).await?;
    match output {
        Output::Json => report::json(&json!({"id": cluster.id(), "active": true, "created": created})),
        Output::Text => report::data(format!("{name} is active\n")),
    }
}

/// Creates what the cluster lacks of the manifest, and names it.
async fn install(args: &Args, rancher: &Rancher, cluster: &Observed, context: &str) -> Result<Vec<String>> {
    let target = Downstream::open(args.kubeconfig.as_deref(), context).await?;
    let Prepared { missing, server } = prepare(args, rancher, cluster, &target, &mut report::say).await?;
    let titles = titles(&missing);
    if missing.is_empty() {
        report::say("the agent is already there; nothing changed");
        return Ok(titles);
    }
    report::say(format_args!("to create in context `{context}` ({server}):\n  {}", titles.join("\n  ")));
    args.confirm.ask(&format!("This gives {} full control of that cluster. Go on?", rancher.server().url))?;
    target.create_all(&missing).await?;
    report::say("created the agent");
    Ok(titles)
}

/// Runs the refusals and the checks, which tell their findings to `note`. It changes nothing.
async fn prepare(
    args: &Args,
    rancher: &Rancher,
    cluster: &Observed,
    target: &Downstream,
    note: &mut dyn FnMut(String),
) -> Result<Prepared> {
    let mut deployments = target.deployments().await?;
    deployments.retain(|deployment| !(args.ignore.has("hosts-rancher") && bootstrap::is_rancher(deployment)));
    let (credentials, tokens) = match bootstrap::credentials_name(&deployments) {
        Some(name) => (target.secret(name).await?, rancher.registration_tokens(cluster.id()).await?),
        None => (Value::Null, Vec::new()),
    };
    let verdict = bootstrap::check(rancher.server(), cluster, &tokens, &deployments, &credentials).map_err(|why| {
        anyhow!("will not connect context `{}` as {}: {why}", target.context, redact::message(cluster.name()))
    })?;
    let objects = if verdict == Verdict::Install { fetch(rancher, cluster, note).await?.objects } else { Vec::new() };
    let missing = target.missing(objects).await?;
    if !missing.is_empty() {
        let found = check::examine(rancher, Question::Before, cluster, None, Some(target.snapshot().await?)).await?;
        let findings = args.ignore.apply(found).findings;
        findings.iter().for_each(|finding| note(finding.to_text().trim_end().into()));
        if let Some(error) = findings.iter().find(|finding| finding.severity == Level::Error) {
            bail!("nothing was changed: mend its errors, or pass one over as with `--ignore {}`", error.rule);
        }
    }
    Ok(Prepared { missing, server: target.server.clone() })
}

async fn fetch(rancher: &Rancher, cluster: &Observed, note: &mut dyn FnMut(String)) -> Result<Install> {
    let install = rancher.install(cluster).await?;
    if !install.difference.is_empty() {
        let lines: String = install.difference.iter().map(|line| format!("\n  {line}")).collect();
        note(format!(
            "note: Rancher's manifest (+) differs from the one that Drover renders (-), so Rancher's is used:{lines}"
        ));
    }
    if let Some(warning) = install.warning {
        note(format!("warning: {warning}"));
    }
    Ok(install)
}

fn titles(objects: &[Value]) -> Vec<String> {
    objects.iter().map(downstream::title).collect()
}

/// What a cluster waits for, unless it is Active.
fn waiting_for(stages: &[Stage]) -> Option<String> {
    let stage = stages.iter().find(|stage| stage.state != StageState::Done)?;
    Some(format!("waiting for \"{}\". {}", stage.title, stage.detail))
}

async fn wait(rancher: &Rancher, cluster: &Observed, seconds: u64) -> Result<()> {
    let mut last = String::from("Rancher has not answered");
    let mut note = |_: &Observed, stages: &[Stage]| {
        if let Some(stage) = waiting_for(stages) {
            last = stage;
            report::say(&last);
        }
    };
    let waited = tokio::time::timeout(Duration::from_secs(seconds), rancher.timeline(cluster.id(), &mut note)).await;
    Ok(waited.map_err(|_| anyhow!("not active after {seconds} s: {last}\nrun this again to keep waiting"))??)
}
