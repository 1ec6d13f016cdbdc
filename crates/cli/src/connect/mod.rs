//! `drover connect`.

mod all;

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, bail};
use drover_core::diff::Line;
use drover_model::rancher::Observed;
use drover_ops::{
    Consents, Event, Rancher,
    connect::{self, State, Target},
};
use serde_json::json;

use crate::{
    confirm, connection, evidence,
    report::{self, Output},
};

/// Put Rancher's agent on a cluster, once, and wait until it is Active
///
/// It runs the checks of `drover check` and a dry run of its objects first, and stops at an error.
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

pub async fn run(args: &Args, output: Output) -> Result<()> {
    if let Some(source) = &args.all {
        return all::run(args, source, output).await;
    }
    let name = args.name.as_deref().unwrap_or_default();
    let rancher = args.connection.open().await?;
    let cluster = rancher.find(name).await?;
    let Some(context) = &args.context else { return print_manifest(&rancher, &cluster, output).await };

    let proposal =
        connect::prepare(&rancher, &cluster, args.kubeconfig.as_deref(), context, &args.ignore.rules).await?;
    let target = &proposal.targets()[0];
    notes(target).iter().for_each(report::say);
    let question = match &target.state {
        State::Failed(error) => bail!(error.clone()),
        State::Install => {
            report::say(format_args!(
                "to create in context `{context}` ({}):\n  {}",
                target.detail,
                target.to_create().join("\n  ")
            ));
            Some(format!("This gives {} full control of that cluster. Go on?", rancher.server().url))
        }
        _ => {
            report::say("the agent is already there; nothing changed");
            None
        }
    };
    let consents = args.confirm.consent(&proposal.review(), Consents::default(), question)?;
    let print_progress = |event: Event<'_>| match event {
        Event::Target(target) if target.state == State::Waiting => report::say(&target.detail),
        _ => {}
    };
    let outcome =
        connect::run(&rancher, proposal, consents, Duration::from_secs(args.timeout), &print_progress).await?;

    let Target { state, detail, created, .. } = &outcome.targets[0];
    match (state, outcome.error, output) {
        (State::Active, _, Output::Json) => {
            report::json(&json!({"id": cluster.id(), "active": true, "created": created}))
        }
        (State::Active, _, Output::Text) => report::data(format!("{name} is active\n")),
        (State::Failed(error), _, _) => bail!(error.clone()),
        (_, Some(error), _) => bail!(error),
        _ => bail!("not active after {} s: {detail}\nrun this again to keep waiting", args.timeout),
    }
}

async fn print_manifest(rancher: &Rancher, cluster: &Observed, output: Output) -> Result<()> {
    let install = rancher.install(cluster).await?;
    manifest_notes(&install.difference, install.warning).for_each(report::say);
    match output {
        Output::Json => report::json(&json!({"name": install.file.name, "content": install.file.content})),
        Output::Text => report::data(install.file.content),
    }
}

/// What was found on a cluster and in its manifest.
fn notes(target: &Target) -> Vec<String> {
    let findings = target.findings.iter().map(|finding| finding.to_text().trim_end().into());
    manifest_notes(&target.difference, target.warning).chain(findings).collect()
}

fn manifest_notes(difference: &[Line], warning: Option<&str>) -> impl Iterator<Item = String> {
    let lines: String = difference.iter().map(|line| format!("\n  {line}")).collect();
    let difference = (!lines.is_empty()).then(|| {
        format!(
            "note: Rancher's manifest (+) differs from the one that Drover renders (-), so Rancher's is used:{lines}"
        )
    });
    difference.into_iter().chain(warning.map(|warning| format!("warning: {warning}")))
}
