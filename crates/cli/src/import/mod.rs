//! `drover import`.

mod archive;

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use drover_core::{
    bulk::{self, Batch, Row, Verdict},
    plan::{Change, Observed},
    render::shell_word,
};
use drover_rancher::Rancher;
use serde_json::{Value, json};

use crate::{
    confirm, connection,
    files::is_stdin,
    report::{self, Output, WrongCall},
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
    ensure!(piped.count() < 2, WrongCall("only one file can be standard input".into()));
    let Some(source) = &args.source else { return report::document("content", bulk::template(&[]), output) };
    let mut rows = Rows::read(source, args.profiles.as_deref(), &args.except)?;
    if args.template {
        return report::document("content", bulk::template(&rows.batch.rows), output);
    } else if args.print {
        return convert(rows, output);
    }
    args.archive.as_deref().map_or(Ok(()), archive::check_replaceable)?;
    let rancher = args.connection.open().await?;
    rows.plan(&rancher, args.secrets.as_deref()).await?;
    let mut batch = rows.batch;
    let verdicts = format!("{}{}\n", table(batch.rows.iter()), batch.summary());
    report::preview("the verdicts", &verdicts, output)?;

    let mut faults = Vec::from_iter(invalid(&batch));
    if !args.dry_run {
        create(args, &rancher, &mut batch, &mut faults).await?;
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
        let result = json!({"rows": rows, "warnings": batch.warnings, "archived": archived});
        report::must_arrive(report::json(&result))?;
    }
    ensure!(faults.is_empty(), "{}", faults.join("; "));
    Ok(())
}

async fn create(args: &Args, rancher: &Rancher, batch: &mut Batch, faults: &mut Vec<String>) -> Result<()> {
    let changes = batch.pending();
    let (total, mut done) = (changes.len(), 0);
    if total == 0 {
        report::say("nothing to create");
        return Ok(());
    }
    args.confirm.ask(&format!("Create {} in {}?", report::count(total, "cluster"), rancher.server().url))?;
    let mut note = |change: &Change, result| {
        let row = batch.record(change, result);
        done += 1;
        report::progress(done, total, format_args!("{} {}: {}", row.verdict.key(), row.name, row.detail));
    };
    let stopped = rancher.create_all(changes, &mut note).await.err();
    faults.extend(stopped.map(|why| why.to_string()));
    let created = batch.count(Verdict::Created);
    if created < total {
        faults.push(format!("{created} of {} created; run it again to do the rest", report::count(total, "cluster")));
    }
    Ok(())
}

fn convert(mut rows: Rows, output: Output) -> Result<()> {
    rows.check_offline()?;
    let batch = rows.batch;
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
        let (verdict, detail) = (format!("{:7}", row.verdict.key()), row.detail.clone() + &context_note(row));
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
