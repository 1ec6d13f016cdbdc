//! `drover import`.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow, ensure};
use drover_core::{
    Problems, Secrets,
    bulk::{self, Batch, Row, Verdict},
    plan::{Change, Observed},
    redact,
    render::{self, shell_word},
};
use drover_rancher::{Depth, Rancher};
use serde_json::{Value, json};

use crate::{
    confirm, connection,
    files::{self, Source, is_stdin},
    report::{self, Output, WrongCall},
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

/// The rows of a source, and the file to blame for a fault that they all share.
pub struct Rows {
    pub batch: Batch,
    shared: Source,
}

pub async fn run(args: &Args, output: Output) -> Result<()> {
    let piped = [&args.source, &args.profiles, &args.secrets].into_iter().flatten().filter(|path| is_stdin(path));
    ensure!(piped.count() < 2, WrongCall("only one file can be standard input".into()));
    let Some(source) = &args.source else { return print(bulk::template(&[]), output) };
    let mut rows = Rows::read(source, args.profiles.as_deref(), &args.except)?;
    if args.template {
        return print(bulk::template(&rows.batch.rows), output);
    } else if args.print {
        return convert(rows, output);
    }
    args.archive.as_deref().map_or(Ok(()), check_replaceable)?;
    let rancher = args.connection.open().await?;
    rows.plan(&rancher, args.secrets.as_deref()).await?;
    let mut batch = rows.batch;
    let verdicts = format!("{}{}\n", table(batch.rows.iter()), batch.summary());
    match output {
        // A closed pipe must not pass for success here, since nothing has been changed yet.
        Output::Text => report::data(verdicts).map_err(|why| anyhow!("cannot show the verdicts: {why}"))?,
        Output::Json => report::say(verdicts.trim_end()),
    }

    let mut faults = Vec::from_iter(invalid(&batch));
    if !args.dry_run {
        create(args, &rancher, &mut batch, &mut faults).await?;
    }
    let archived = match &args.archive {
        Some(path) => archive(&rancher, &batch, path, &mut faults).await,
        None => Vec::new(),
    };
    if !args.dry_run && args.archive.is_none() && batch.unconnected().iter().any(|(_, context)| !context.is_empty()) {
        report::say(format_args!("next: drover connect --all {}", shell_word(&source.to_string_lossy())));
    }
    if output == Output::Json {
        let rows: Vec<Value> = batch.rows.iter().map(row_json).collect();
        let result = json!({"rows": rows, "warnings": batch.warnings, "archived": archived});
        report::json(&result).map_err(|why| anyhow!("cannot print the result: {why}"))?;
    }
    ensure!(faults.is_empty(), "{}", faults.join("; "));
    Ok(())
}

impl Rows {
    pub fn read(source: &Path, profiles: Option<&Path>, except: &[String]) -> Result<Self> {
        let mut shared = Source::read(source)?;
        let mut batch = Batch::read(&shared.text).map_err(|found| blame(&shared, found))?;
        if let Some(profiles) = profiles {
            shared = Source::read(profiles)?;
            batch.share(&shared.text).map_err(|found| blame(&shared, found))?;
        }
        for word in except {
            let unknown = || WrongCall(format!("no row has the name or context `{}`", redact::message(word)));
            ensure!(!word.is_empty() && batch.leave_out(word), unknown());
        }
        Ok(Self { batch, shared })
    }

    /// Gives each row its verdict.
    pub async fn plan(&mut self, rancher: &Rancher, secrets: Option<&Path>) -> Result<()> {
        let secrets = match secrets.map(Source::read).transpose()? {
            Some(source) => {
                let inventory = self.batch.inventory(rancher.server()).map_err(|found| blame(&self.shared, found))?;
                Secrets::parse(&source.text, &inventory).map_err(|found| source.blame(found))?
            }
            None => Secrets::default(),
        };
        let clusters = rancher.clusters(Depth::Settings).await?;
        self.batch.plan(rancher.context(), &secrets, &clusters).map_err(|found| blame(&self.shared, found))?;
        warn(&self.batch);
        Ok(())
    }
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
        report::say(format_args!("[{done}/{total}] {} {}: {}", row.verdict.key(), row.name, row.detail));
    };
    let stopped = rancher.create_all(changes, &mut note).await.err();
    faults.extend(stopped.map(|why| why.to_string()));
    let created = batch.count(Verdict::Created);
    if created < total {
        faults.push(format!("{created} of {} created; run it again to do the rest", report::count(total, "cluster")));
    }
    Ok(())
}

/// Writes the archive, and names the clusters' files in it.
async fn archive(rancher: &Rancher, batch: &Batch, path: &Path, faults: &mut Vec<String>) -> Vec<String> {
    let clusters = batch.unconnected();
    report::say(format_args!("{} to fetch", report::count(clusters.len(), "manifest")));
    let mut note = |cluster: &Observed, error: Option<drover_rancher::Error>| {
        error.inspect(|error| report::say(format_args!("error: {}: {error}", redact::message(cluster.name()))));
    };
    let fetched = rancher.install_all(&clusters, &mut note).await;
    let names: Vec<String> = fetched.iter().map(|(file, _)| file.name.clone()).collect();
    if names.len() < clusters.len() {
        faults.push(format!("the archive lacks {}", report::count(clusters.len() - names.len(), "manifest")));
    }
    if names.is_empty() {
        report::say("no archive was written");
        return names;
    }
    let bytes = render::archive(&Batch::bundle(fetched)).map_err(anyhow::Error::from);
    if let Err(why) = bytes.and_then(|bytes| files::write(path, &bytes, true)) {
        faults.push(format!("{why:#}"));
        return Vec::new();
    }
    report::say(format_args!("wrote {}; its {} has the commands", path.display(), Batch::README));
    names
}

/// A tar archive starts with the name of its first file.
fn check_replaceable(path: &Path) -> Result<()> {
    ensure!(!is_stdin(path), WrongCall("the archive holds credentials, so give --archive a file".into()));
    let mut start = [0; Batch::README.len()];
    let read = fs::File::open(path).and_then(|mut file| file.read_exact(&mut start));
    let is_ours = read.is_ok() && start == Batch::README.as_bytes();
    let refusal = format!("{} is not an archive of an earlier import, so it is not replaced", path.display());
    ensure!(is_ours || !path.exists(), WrongCall(refusal));
    Ok(())
}

fn convert(Rows { mut batch, shared }: Rows, output: Output) -> Result<()> {
    batch.check_offline().map_err(|found| blame(&shared, found))?;
    warn(&batch);
    let noteworthy = table(batch.rows.iter().filter(|row| row.verdict != Verdict::New || !row.warnings.is_empty()));
    noteworthy.lines().for_each(report::say);
    print(batch.draft().to_yaml(), output)?;
    invalid(&batch).map_or(Ok(()), |fault| Err(anyhow!(fault)))
}

fn print(content: String, output: Output) -> Result<()> {
    if output == Output::Json { report::json(&json!({"content": content})) } else { report::data(content) }
}

fn warn(batch: &Batch) {
    batch.warnings.iter().for_each(|warning| report::say(format_args!("warning: {warning}")));
}

fn invalid(batch: &Batch) -> Option<String> {
    let invalid = batch.count(Verdict::Invalid);
    (invalid > 0).then(|| format!("left out {}", report::count(invalid, "invalid row")))
}

/// A fault of the whole file has no line, and a CSV must not be searched for one as if it were YAML.
fn blame(source: &Source, problems: Problems) -> report::FileProblems {
    match problems.iter().all(|problem| problem.path.is_root()) {
        true => report::FileProblems { file: source.name.clone(), problems },
        false => source.blame(problems),
    }
}

fn table<'a>(rows: impl Iterator<Item = &'a Row> + Clone) -> String {
    let width = |text: fn(&Row) -> &str| rows.clone().map(|row| text(row).chars().count()).max().unwrap_or(0).min(40);
    let (places, names) = (width(|row| &row.place), width(|row| &row.name));
    let line = |row: &Row| {
        let Row { place, name, detail, .. } = row;
        let context = if row.context.is_empty() { String::new() } else { format!(" [context {}]", row.context) };
        let line = format!("{place:places$}  {name:names$}  {:7}  {detail}{context}", row.verdict.key());
        let warnings = row.warnings.iter().map(|warning| format!("  warning: {warning}\n"));
        format!("{line}\n{}", warnings.collect::<String>())
    };
    rows.clone().map(line).collect()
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
