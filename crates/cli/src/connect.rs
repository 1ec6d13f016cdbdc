//! `drover connect`.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, anyhow, bail};
use drover_core::check::{Level, Question};
use drover_core::plan::{
    Observed,
    bootstrap::{self, Verdict},
    manifest::Install,
    timeline::{Stage, StageState},
};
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
  drover connect edge-1 --print")]
pub struct Args {
    /// The cluster's name or id in Rancher; `drover apply` creates it
    name: String,
    /// The cluster's kubeconfig context. The current one is never assumed
    #[arg(long, required_unless_present = "print", value_parser = clap::builder::NonEmptyStringValueParser::new())]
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

pub async fn run(args: &Args, output: Output) -> Result<()> {
    let rancher = args.connection.open().await?;
    let cluster = check::find(&rancher, &args.name).await?;
    let Some(context) = &args.context else {
        let file = fetch(&rancher, &cluster).await?.file;
        return match output {
            Output::Json => report::json(&json!({"name": file.name, "content": file.content})),
            Output::Text => report::data(file.content),
        };
    };
    let created = install(args, &rancher, &cluster, context).await?;
    wait(&rancher, &cluster, args.timeout).await?;
    match output {
        Output::Json => report::json(&json!({"id": cluster.id(), "active": true, "created": created})),
        Output::Text => report::data(format!("{} is active\n", args.name)),
    }
}

/// Creates what the cluster lacks of the manifest, and names it.
async fn install(args: &Args, rancher: &Rancher, cluster: &Observed, context: &str) -> Result<Vec<String>> {
    let target = Downstream::open(args.kubeconfig.as_deref(), context).await?;
    let mut deployments = target.deployments().await?;
    deployments.retain(|deployment| !(args.ignore.has("hosts-rancher") && bootstrap::is_rancher(deployment)));
    let (credentials, tokens) = match bootstrap::credentials_name(&deployments) {
        Some(name) => (target.secret(name).await?, rancher.registration_tokens(cluster.id()).await?),
        None => (Value::Null, Vec::new()),
    };
    let verdict = bootstrap::check(rancher.server(), cluster, &tokens, &deployments, &credentials);
    let verdict = verdict.map_err(|why| anyhow!("will not connect context `{context}` as {}: {why}", args.name))?;
    let objects = if verdict == Verdict::Install { fetch(rancher, cluster).await?.objects } else { Vec::new() };
    let missing = target.missing(&objects).await?;
    let titles: Vec<String> = missing.iter().map(|object| downstream::title(object)).collect();
    if missing.is_empty() {
        report::say("the agent is already there; nothing changed");
        return Ok(titles);
    }
    let found = check::examine(rancher, Question::Before, cluster, None, Some(target.snapshot().await?)).await?;
    let findings = args.ignore.apply(found).findings;
    findings.iter().for_each(|finding| report::say(finding.to_text().trim_end()));
    if let Some(error) = findings.iter().find(|finding| finding.severity == Level::Error) {
        bail!("nothing was changed: mend the errors above, or pass one over as with `--ignore {}`", error.rule);
    }
    report::say(format_args!("to create in context `{context}` ({}):\n  {}", target.server, titles.join("\n  ")));
    args.confirm.ask(&format!("This gives {} full control of that cluster. Go on?", rancher.server().url))?;
    for object in missing {
        target.create(object).await.context("run this again to go on")?;
    }
    report::say("created the agent");
    Ok(titles)
}

async fn fetch(rancher: &Rancher, cluster: &Observed) -> Result<Install> {
    let install = rancher.install(cluster).await?;
    if !install.difference.is_empty() {
        report::say("note: Rancher's manifest (+) differs from the one that Drover renders (-), so Rancher's is used:");
        install.difference.iter().for_each(|line| report::say(format_args!("  {line}")));
    }
    Ok(install)
}

async fn wait(rancher: &Rancher, cluster: &Observed, seconds: u64) -> Result<()> {
    let mut last = String::from("Rancher has not answered");
    let mut note = |_: &Observed, stages: &[Stage]| {
        if let Some(stage) = stages.iter().find(|stage| stage.state != StageState::Done) {
            last = format!("waiting for \"{}\". {}", stage.title, stage.detail);
            report::say(&last);
        }
    };
    let waited = tokio::time::timeout(Duration::from_secs(seconds), rancher.timeline(cluster.id(), &mut note)).await;
    Ok(waited.map_err(|_| anyhow!("not active after {seconds} s: {last}\nrun this again to keep waiting"))??)
}
