//! `drover render`.

use std::{
    collections::{BTreeSet, HashSet},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use drover_core::{
    export::{self, Format, MARK, Outputs},
    render::{File, Repository, Usage},
};
use drover_model::{file::Cluster, text::yaml};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::{
    files,
    input::{self, Input},
    report::{self, Output, UsageError},
};

/// How many clusters a thread renders at a time.
const BATCH: usize = 32;

/// Generate manifests and exports from a cluster file, offline
#[derive(clap::Args)]
#[command(after_help = "Examples:
  drover render clusters.yaml --secrets secrets.yaml --out manifests
  drover render clusters.yaml --cluster shop-eu --format rancher
  drover render clusters.yaml --format terraform --out terraform
  drover render clusters.yaml --format flux --out drover")]
pub struct Args {
    #[command(flatten)]
    input: input::Args,
    /// Only this cluster
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    /// What to generate
    #[arg(long, default_value = "agent", value_parser = format_parser())]
    format: Format,
    /// Write files into this folder, instead of to standard output. The exports need it
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The kubeconfig context to name in the printed kubectl commands
    #[arg(long, default_value = "CONTEXT")]
    context: String,
    /// Format argocd: the Git repository that will hold the export
    #[arg(long, value_name = "URL", default_value_t = Repository::default().url)]
    git_url: String,
    /// Formats argocd and flux: the export's folder within that repository
    #[arg(long, value_name = "PATH", default_value_t = Repository::default().path)]
    git_path: String,
}

pub fn run(args: &Args, output: Output) -> Result<()> {
    let is_stream = args.out.is_none() && output == Output::Text;
    // Piped into kubectl, the parts of an export would all land on one cluster.
    let needs_folder = || format!("format {} is a folder of files; add --out DIR", args.format.key());
    ensure!(!(is_stream && args.format.is_export()), UsageError(needs_folder()));
    let has_login = args.git_url.starts_with("http") && args.git_url.contains('@');
    ensure!(!has_login, UsageError("--git-url goes into Git, so it must not hold a login".into()));
    let input = args.input.load()?;
    let Input { inventory, secrets, .. } = &input;
    let clusters = match &args.cluster {
        Some(name) => std::slice::from_ref(inventory.find(name).map_err(anyhow::Error::msg)?),
        None => inventory.clusters(),
    };
    let repository = Repository { url: args.git_url.clone(), path: args.git_path.clone() };
    let outputs = export::render_all(inventory, clusters, secrets, args.format, &repository);
    let outputs = outputs.map_err(|found| input.source.blame(found))?;
    if is_stream && args.format == Format::Agent {
        one_manifest_only(&input, clusters)?;
    }
    // Files in a folder need no order, so they are rendered on every core.
    let parts = outputs.parts(if args.out.is_some() { BATCH } else { usize::MAX });
    if let Some(folder) = args.out.as_ref().filter(|folder| args.format.is_export() && folder.exists()) {
        side_by_side(parts.clone(), |part| {
            part.flat_map(|(_, rendered)| rendered.files).try_for_each(|file| ours_only(&folder.join(file.name)))
        })?;
    }
    input.warnings().warn();
    if output == Output::Json && args.out.is_none() {
        return stream_json(parts.into_iter().flatten(), &args.context);
    }

    let parts = side_by_side(parts, |part| deliver(part, args, output, clusters.len() > 1))?;
    let notes: BTreeSet<&str> = parts.iter().flat_map(|part| &part.notes).copied().collect();
    let mut names = HashSet::new();
    let listed: Vec<_> = parts.iter().flat_map(|part| &part.files).filter(|file| names.insert(&file.name)).collect();
    let (count, guide) = (listed.len(), listed.first().map(|file| &file.name));
    if count == 0 {
        return Err(nothing_to_render(&notes));
    }
    if output == Output::Json {
        let entry = |file: &Listed| json!({"cluster": file.cluster, "name": file.name, "command": file.command, "content": null});
        return report::json(&json!({"files": listed.into_iter().map(entry).collect::<Value>(), "notes": notes}));
    }
    if let Some(guide) = guide.filter(|_| args.format.is_export()) {
        report::say(format_args!("wrote {count} files; start with {guide}"));
    } else if let Some(folder) = args.out.as_ref().filter(|_| clusters.len() > 1) {
        report::say(format_args!("wrote {count} files to {}; each starts with how to use it", folder.display()));
    }
    notes.iter().for_each(|note| report::say(format_args!("note: {note}")));
    Ok(())
}

/// What was written or printed.
#[derive(Default)]
struct Delivered<'a> {
    files: Vec<Listed<'a>>,
    notes: BTreeSet<&'static str>,
}

struct Listed<'a> {
    cluster: &'a str,
    name: String,
    command: Option<String>,
}

/// Does `work` on each part. Starting threads takes longer than rendering a few clusters, so one part gets none.
fn side_by_side<'a, T: Send>(
    parts: Vec<Outputs<'a>>,
    work: impl Fn(Outputs<'a>) -> Result<T> + Send + Sync,
) -> Result<Vec<T>> {
    if parts.len() > 1 { parts.into_par_iter().map(work).collect() } else { parts.into_iter().map(work).collect() }
}

fn deliver<'a>(outputs: Outputs<'a>, args: &Args, output: Output, is_among_others: bool) -> Result<Delivered<'a>> {
    let mut made = PathBuf::new();
    let mut delivered = Delivered::default();
    for (cluster, rendered) in outputs {
        delivered.notes.extend(rendered.notes);
        for mut file in rendered.files {
            if let Some(folder) = &args.out {
                let path = folder.join(&file.name);
                let parent = path.parent().unwrap_or(folder);
                if parent != made {
                    fs::create_dir_all(parent).with_context(|| format!("cannot create {}", parent.display()))?;
                    made = parent.to_owned();
                }
                files::write(&path, &file.content, file.holds_secrets())?;
                file.name = path.display().to_string();
            }
            match (output, &args.out) {
                (Output::Text, None) => stream(&file, args.format, is_among_others)?,
                (Output::Text, _) if !is_among_others && !args.format.is_export() => announce(&file, &args.context),
                _ => {}
            }
            let command = file.command(&args.context);
            delivered.files.push(Listed { cluster: &cluster.name, name: file.name, command });
        }
    }
    Ok(delivered)
}

/// Prints each file as soon as it is rendered, so that the result of many clusters is never whole in memory.
fn stream_json<'a>(
    outputs: impl Iterator<Item = (&'a Cluster, drover_core::render::Output)>,
    context: &str,
) -> Result<()> {
    let mut notes = BTreeSet::new();
    let mut names = HashSet::new();
    for (cluster, rendered) in outputs {
        notes.extend(rendered.notes);
        for file in rendered.files {
            let start = if names.is_empty() { "{\n  \"files\": [" } else { "," };
            let command = file.command(context);
            let entry =
                json!({"cluster": cluster.name, "name": file.name, "command": command, "content": file.content});
            if names.insert(file.name) {
                report::data(format!("{start}\n    {entry}"))?;
            }
        }
    }
    if names.is_empty() {
        return Err(nothing_to_render(&notes));
    }
    report::data(format!("\n  ],\n  \"notes\": {}\n}}\n", json!(notes)))
}

fn nothing_to_render(notes: &BTreeSet<&str>) -> anyhow::Error {
    anyhow::anyhow!("nothing to render. {}", notes.first().unwrap_or(&"The file has no clusters."))
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    let values = Format::ALL.map(|format| PossibleValue::new(format.key()).help(format.description()));
    PossibleValuesParser::new(values)
        .try_map(|key| Format::ALL.into_iter().find(|format| format.key() == key).ok_or("unknown"))
}

/// All agent manifests name the same objects, so a stream of several would connect one cluster as another.
fn one_manifest_only(input: &Input, clusters: &[Cluster]) -> Result<()> {
    let count = clusters.iter().filter(|cluster| input.secrets.of(cluster).token().is_some()).count();
    let message =
        || format!("these {count} clusters each need a manifest of their own; add --cluster NAME or --out DIR");
    ensure!(count < 2, UsageError(message()));
    Ok(())
}

/// An export has files with such common names as `README.md`, so it replaces only those that Drover wrote.
fn ours_only(path: &Path) -> Result<()> {
    let is_free =
        !path.exists() || files::Source::read(path)?.text.lines().next().is_some_and(|line| line.contains(MARK));
    ensure!(is_free, "{} was not written by Drover; move it, or choose another --out", path.display());
    Ok(())
}

fn stream(file: &File, format: Format, is_among_others: bool) -> Result<()> {
    match file.usage {
        // `kubectl apply` would stop at a patch, so among objects it is only shown.
        Usage::CapiPatch { .. } if is_among_others && format == Format::Rancher => {
            report::data(yaml::comment(&file.content))
        }
        _ => report::data(&file.content),
    }
}

fn announce(file: &File, context: &str) {
    report::say(format_args!("wrote {}", file.name));
    if let Some(command) = file.command(context) {
        report::say(format_args!("next:\n  {}", command.replace('\n', "\n  ")));
    }
}
