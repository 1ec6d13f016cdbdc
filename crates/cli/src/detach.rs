//! `drover detach`.

use anyhow::{Result, anyhow, ensure};
use drover_core::{
    check::detach::{CLEAN_UP, Effect, own_clean_up},
    redact,
};
use drover_rancher::Departure;
use serde_json::json;

use crate::{
    check::find,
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
    let departure = rancher.departure(find(&rancher, &args.name).await?.id()).await?;
    let (id, survives) = (departure.cluster.id(), departure.effect == Effect::Disconnects);
    match output {
        // A closed pipe must not pass for success here, since nothing has been changed yet.
        Output::Text => report::data(describe(&departure)).map_err(|why| anyhow!("cannot show the plan: {why}"))?,
        Output::Json => report::say(describe(&departure).trim_end()),
    }
    let is_detached = survives && !args.dry_run;
    if is_detached {
        args.confirm.ask(&format!("Delete {id} from {}?", rancher.server().url))?;
        report::say("deleting it, and waiting until Rancher has removed it");
        rancher.detach(id).await?;
        report::say(format_args!("detached {id}"));
    }
    let steps = if survives { &CLEAN_UP[..] } else { &[] };
    if output == Output::Json {
        let Departure { effect, reason, bundles, job_warning, .. } = &departure;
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
    ensure!(survives, "nothing was changed: Drover deletes only a cluster that is sure to survive it");
    Ok(())
}

fn describe(Departure { cluster, effect, reason, bundles, job_warning }: &Departure) -> String {
    let verb = match effect {
        Effect::Disconnects => "only disconnects it",
        Effect::Destroys => "DESTROYS it",
        Effect::Unknown => "might destroy it",
    };
    let head = format!("Deleting {} ({}) in Rancher {verb}. {reason}\n", redact::message(cluster.name()), cluster.id());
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
