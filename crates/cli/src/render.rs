//! `drover render`.

use std::{collections::BTreeSet, fs, path::PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use drover_core::{
    Problems,
    model::Cluster,
    render::{self, File, Format, Usage},
    yaml,
};
use serde_json::json;

use crate::{
    files,
    input::{self, Input},
    report::{self, Output, WrongCall},
};

/// Generate manifests from a cluster file, offline
#[derive(clap::Args)]
#[command(after_help = "Examples:
  drover render clusters.yaml --secrets secrets.yaml --out manifests
  drover render clusters.yaml --cluster shop-eu --format rancher")]
pub struct Args {
    #[command(flatten)]
    input: input::Args,
    /// Only this cluster
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    /// What to generate
    #[arg(long, default_value = "agent", value_parser = format_parser())]
    format: Format,
    /// Write files into this folder, instead of to standard output
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The kubeconfig context to name in the printed kubectl commands
    #[arg(long, default_value = "CONTEXT")]
    context: String,
}

pub fn run(args: &Args, output: Output) -> Result<()> {
    let input = args.input.load()?;
    let Input { inventory, secrets, .. } = &input;
    let clusters = match &args.cluster {
        Some(name) => std::slice::from_ref(inventory.find(name).map_err(anyhow::Error::msg)?),
        None => inventory.clusters(),
    };
    let refusals = clusters.iter().filter_map(|cluster| render::check(inventory, cluster, secrets, args.format).err());
    refusals.flatten().collect::<Problems>().or(()).map_err(|found| input.source.blame(found))?;
    let is_stream = args.out.is_none() && output == Output::Text;
    if is_stream && args.format == Format::Agent {
        one_manifest_only(&input, clusters)?;
    }
    input.warnings().warn();
    if let Some(folder) = &args.out {
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    }

    let (mut notes, mut listed, mut count) = (BTreeSet::new(), Vec::new(), 0);
    for cluster in clusters {
        let rendered = render::render(inventory, cluster, secrets, args.format)?;
        notes.extend(rendered.notes);
        count += rendered.files.len();
        for mut file in rendered.files {
            if let Some(folder) = &args.out {
                let path = folder.join(&file.name);
                files::write(&path, &file.content, file.holds_secrets())?;
                file.name = path.display().to_string();
            }
            match output {
                Output::Json => {
                    let content = args.out.is_none().then_some(&file.content);
                    let command = file.command(&args.context);
                    listed.push(
                        json!({"cluster": cluster.name, "name": file.name, "command": command, "content": content}),
                    );
                }
                Output::Text if is_stream => stream(&file, args.format, clusters.len() > 1)?,
                Output::Text if clusters.len() == 1 => announce(&file, &args.context),
                Output::Text => {}
            }
        }
    }
    if count == 0 {
        bail!("nothing to render. {}", notes.first().unwrap_or(&"The file has no clusters."));
    }
    if output == Output::Json {
        return report::json(&json!({"files": listed, "notes": notes}));
    }
    if let Some(folder) = args.out.as_ref().filter(|_| clusters.len() > 1) {
        report::say(format_args!("wrote {count} files to {}; each starts with how to use it", folder.display()));
    }
    notes.iter().for_each(|note| report::say(format_args!("note: {note}")));
    Ok(())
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
    ensure!(count < 2, WrongCall(message()));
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
