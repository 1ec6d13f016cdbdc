//! `drover detach`.

use anyhow::Result;
use drover_core::check::detach::{CLEAN_UP, Effect, own_clean_up};
use drover_model::secret;
use drover_ops::{
    Consents,
    detach::{self, Proposal},
};
use serde_json::json;

use crate::{
    confirm, connection,
    report::{self, Output},
};

/// Remove a cluster from Rancher, only if that leaves it running
///
/// It says what deletion does, lists what Fleet has deployed there, asks, waits until the cluster is gone from
/// Rancher, and prints the clean-up.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  drover detach shop-eu --dry-run
  drover detach shop-eu")]
pub struct Args {
    /// The cluster's name or id
    name: String,
    /// Only say what would happen
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    confirm: confirm::Args,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: &Args, output: Output) -> Result<()> {
    let rancher = args.connection.open().await?;
    let proposal = detach::prepare(&rancher, &args.name).await?;
    let (id, survives) = (proposal.cluster.id(), proposal.effect == Effect::Disconnects);
    report::preview("the plan", &describe(&proposal), output)?;
    let is_detached = survives && !args.dry_run;
    if is_detached {
        let question = format!("Delete {id} from {}?", rancher.server().url);
        let consents = args.confirm.consent(&proposal.review, Consents::default(), Some(question))?;
        report::say("deleting it, and waiting until Rancher has removed it");
        detach::run(&rancher, &proposal, consents).await?;
        report::say(format_args!("detached {id}"));
    } else {
        report::not_checked(&proposal.review.not_checked);
    }
    let steps = if survives { &CLEAN_UP[..] } else { &[] };
    if output == Output::Json {
        let Proposal { effect, reason, bundles, job_warning, .. } = &proposal;
        report::json(&json!({
            "id": id, "effect": effect, "reason": reason, "bundles": bundles, "detached": is_detached, "cleanUp": steps,
            "warning": job_warning,
        }))?;
    } else if survives {
        let steps =
            steps.iter().zip(1..).map(|(step, number)| format!("  {number}. {}\n     {}\n", step.what, step.command));
        report::data(format!(
            "\nAfterwards, clean up in this order:\n{}\
             To move it to another Rancher, import it there after that.\n",
            steps.collect::<String>()
        ))?;
    }
    Ok(proposal.review.check(Consents::default()).map_err(drover_ops::Error::Blocked)?)
}

fn describe(Proposal { cluster, effect, reason, bundles, job_warning, .. }: &Proposal) -> String {
    let verb = match effect {
        Effect::Disconnects => "only disconnects it",
        Effect::Destroys => "DESTROYS it",
        Effect::Unknown => "might destroy it",
    };
    let head =
        format!("Deleting {} ({}) in Rancher {verb}. {reason}\n", secret::mask_message(cluster.name()), cluster.id());
    if *effect != Effect::Disconnects {
        return head;
    }
    const KEEP: &str = "may be uninstalled as the cluster leaves, unless its source has `keepResources: true`";
    let fleet = match bundles.as_deref() {
        Some([]) => "Fleet has deployed nothing there.".into(),
        Some(names) => format!("What Fleet has deployed there {KEEP}:\n  {}", names.join("\n  ")),
        None => format!("What Fleet has deployed there cannot be seen. It {KEEP}."),
    };
    let warning = job_warning.map(|warning| format!("warning: {warning}\n")).unwrap_or_default();
    format!("{head}{}\n{warning}{fleet}\n", own_clean_up(cluster))
}
