//! `drover import`.

mod archive;

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use drover_core::bulk::{self, Batch, Row, Verdict};
use drover_model::{rancher::Observed, text::shell_word};
use drover_ops::{
    Consents, Event, Rancher,
    import::{self, Proposal},
};
use serde_json::{Value, json};

use crate::{
    confirm, connection,
    files::is_stdin,
    report::{self, Output, UsageError},
    rows::{Rows, context_note},
};

/// Create many clusters in Rancher from a CSV, a kubeconfig or a cluster file
///
/// It shows each row's verdict and asks. A bad row does not stop the others, a cluster that Rancher has is never
/// edited, and a second run does only what is left. A kubeconfig's credentials are not used.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  drover import --template > clusters.csv
  drover import clusters.csv --profiles agents.yaml --archive manifests.tar
  drover import ~/.kube/config --except docker-desktop
  drover import clusters.csv --print > clusters.yaml")]
pub struct Args {
    /// A CSV, a kubeconfig or a cluster file, or - for standard input
    #[arg(required_unless_present = "template")]
    source: Option<PathBuf>,
    /// A cluster file whose profiles give the rows their agent settings
    #[arg(long, value_name = "FILE")]
    profiles: Option<PathBuf>,
    /// The secrets file, with the logins of proxies and registries
    #[arg(long, value_name = "FILE")]
    secrets: Option<PathBuf>,
    /// Leave out the row with this name or context
    #[arg(long, value_name = "NAME")]
    except: Vec<String>,
    /// Write a tar archive with the manifest of each cluster that has yet to connect. It holds credentials
    #[arg(long, value_name = "FILE")]
    archive: Option<PathBuf>,
    /// Only show the verdicts
    #[arg(long, conflicts_with = "archive")]
    dry_run: bool,
    /// Only print the equivalent cluster file. It needs no connection
    #[arg(long, conflicts_with_all = ["archive", "dry_run", "secrets"])]
    print: bool,
    /// Only print a CSV to fill in, with the names and contexts of any source
    #[arg(long, conflicts_with_all = ["archive", "dry_run", "secrets", "print", "profiles"])]
    template: bool,
    #[command(flatten)]
    confirm: confirm::Args,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: &Args, output: Output) -> Result<()> {
    let piped = [&args.source, &args.profiles, &args.secrets].into_iter().flatten().filter(|path| is_stdin(path));
    ensure!(piped.count() < 2, UsageError("only one file can be standard input".into()));
    let Some(source) = &args.source else { return report::document("content", bulk::template(&[]), output) };
    let rows = Rows::read(source, args.profiles.as_deref(), &args.except)?;
    if args.template {
        return report::document("content", bulk::template(&rows.batch.rows), output);
    } else if args.print {
        return convert(rows, output);
    }
    args.archive.as_deref().map_or(Ok(()), archive::check_replaceable)?;
    let rancher = args.connection.open().await?;
    let mut batch = rows.prepare(&rancher, args.secrets.as_deref()).await?;
    let verdicts = format!("{}{}\n", table(batch.rows.iter()), batch.summary());
    report::preview("the verdicts", &verdicts, output)?;

    let mut faults = Vec::from_iter(invalid(&batch));
    if args.dry_run {
        report::not_checked(&batch.review().not_checked);
    } else {
        batch = create(args, &rancher, batch, &mut faults).await?;
    }
    let archived = match &args.archive {
        Some(path) => archive::write(&rancher, &batch, path, &mut faults).await,
        None => Vec::new(),
    };
    if !args.dry_run && args.archive.is_none() && batch.unconnected().iter().any(|(_, context)| !context.is_empty()) {
        report::say(format_args!("next: drover connect --all {}", shell_word(&source.to_string_lossy())));
    }
    if output == Output::Json {
        let rows: Vec<Value> = batch.rows.iter().map(row_json).collect();
        let result = json!({
            "rows": rows,
            "warnings": batch.warnings,
            "notChecked": batch.review().not_checked,
            "archived": archived,
        });
        report::json(&result)?;
    }
    ensure!(faults.is_empty(), "{}", faults.join("; "));
    Ok(())
}

async fn create(args: &Args, rancher: &Rancher, proposal: Proposal, faults: &mut Vec<String>) -> Result<Proposal> {
    let total = proposal.pending().len();
    if total == 0 {
        report::say("nothing to create");
        return Ok(proposal);
    }
    let question = format!("Create {} in {}?", report::count(total, "cluster"), rancher.server().url);
    let consents = args.confirm.consent(proposal.review(), Consents::default(), Some(question))?;
    let print_row = |event: Event<'_>| {
        if let Event::Row { row, done, total } = event {
            report::progress(done, total, format_args!("{} {}: {}", row.verdict.key(), row.name, row.detail));
        }
    };
    let outcome = import::run(rancher, proposal, consents, &print_row).await?;
    faults.extend(outcome.shortfall());
    Ok(outcome.rows)
}

fn convert(rows: Rows, output: Output) -> Result<()> {
    let batch = rows.prepare_offline()?;
    let noteworthy = table(batch.rows.iter().filter(|row| row.verdict != Verdict::New || !row.warnings.is_empty()));
    noteworthy.lines().for_each(report::say);
    report::document("content", batch.draft().to_yaml(), output)?;
    invalid(&batch).map_or(Ok(()), |fault| Err(anyhow!(fault)))
}

fn invalid(batch: &Batch) -> Option<String> {
    let invalid = batch.count(Verdict::Invalid);
    (invalid > 0).then(|| format!("left out {}", report::count(invalid, "invalid row")))
}

fn table<'a>(rows: impl Iterator<Item = &'a Row> + Clone) -> String {
    const WIDEST: usize = 40;
    let cells = |row: &Row| {
        let (verdict, detail) = (format!("{:7}", row.verdict.key()), row.detail.clone() + &context_note(&row.context));
        [row.place.clone(), row.name.clone(), verdict, detail]
    };
    let lines = report::columns(&rows.clone().map(cells).collect::<Vec<_>>(), WIDEST);
    let with_warnings = |(row, line): (&Row, String)| {
        line + &row.warnings.iter().map(|warning| format!("  warning: {warning}\n")).collect::<String>()
    };
    rows.zip(lines).map(with_warnings).collect()
}

fn row_json(row: &Row) -> Value {
    json!({
        "place": row.place,
        "name": row.name,
        "context": Some(&row.context).filter(|context| !context.is_empty()),
        "id": row.observed.as_ref().map(Observed::id),
        "verdict": row.verdict.key(),
        "detail": row.detail,
        "warnings": row.warnings,
    })
}
