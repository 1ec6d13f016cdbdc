//! Where the checks get their evidence, and how their reports are printed.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser};
use drover_core::check::{self, Finding, MAX_BYTES, Report, Snapshot};
use drover_model::{secret, text::shell_word};
use serde_json::{Value, json};

use crate::{
    files::is_stdin,
    report::{self, Output},
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Saved `kubectl get -o yaml|json` output or logs, or - for standard input
    #[arg(long, value_name = "DUMP", num_args = 1.., conflicts_with = "context")]
    pub from: Vec<PathBuf>,
    /// Read the cluster through this kubeconfig context. The current one is never assumed
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    pub context: Option<String>,
    /// The kubeconfig, in place of KUBECONFIG or ~/.kube/config
    #[arg(long, value_name = "FILE", requires = "context")]
    kubeconfig: Option<PathBuf>,
    #[command(flatten)]
    pub ignore: Ignore,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Ignore {
    /// Pass over the findings of this rule, such as `hosts-rancher`
    #[arg(long = "ignore", value_name = "RULE", value_parser = PossibleValuesParser::new(check::rule_ids()), hide_possible_values = true)]
    pub rules: Vec<String>,
}

impl Args {
    /// The evidence that the user has pointed at, if any.
    pub async fn gather(&self) -> Result<Option<Snapshot>> {
        if let Some(context) = &self.context {
            return Ok(Some(drover_ops::diagnose::read_context(self.kubeconfig.as_deref(), context).await?));
        }
        let mut snapshot = Snapshot::default();
        for path in &self.from {
            let name = if is_stdin(path) { "standard input".into() } else { secret::mask(&path.display().to_string()) };
            add_dump(&mut snapshot, path).with_context(|| format!("cannot read {name}"))?;
        }
        Ok((!self.from.is_empty()).then_some(snapshot))
    }

    /// A report without what the user has passed over, and with their context in its commands.
    pub fn tailor(&self, mut report: Report) -> Report {
        report.findings.retain(|finding| !self.ignore.rules.iter().any(|rule| rule == finding.rule));
        for (finding, context) in report.findings.iter_mut().zip(self.context.iter().cycle()) {
            finding.command =
                finding.command.replace("--context CONTEXT", &format!("--context {}", shell_word(context)));
        }
        report
    }

    /// Whether there is evidence of one particular cluster.
    pub fn is_given(&self) -> bool {
        self.context.is_some() || !self.from.is_empty()
    }
}

/// Prints the reports. Of several clusters, text shows only the findings.
pub fn print(reports: &[Report], output: Output) -> Result<()> {
    match (output, reports) {
        (Output::Json, _) => {
            let (mut findings, mut clusters) = (Vec::new(), json!(reports));
            for cluster in clusters.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
                let Some(Value::Array(own)) = cluster.shift_remove("findings") else { continue };
                findings.extend(own.into_iter().map(|mut finding| {
                    finding["cluster"] = cluster["name"].clone();
                    finding
                }));
            }
            report::json(&json!({"findings": findings, "clusters": clusters}))
        }
        (Output::Text, [only]) => report::data(only.to_text()),
        (Output::Text, _) => {
            let ailing = reports.iter().filter(|report| !report.findings.is_empty());
            let block = |own: &Report| {
                format!("== {}\n{}", own.name, own.findings.iter().map(Finding::to_text).collect::<String>())
            };
            let (blocks, all) = (ailing.map(block).collect::<Vec<_>>(), report::count(reports.len(), "cluster"));
            let unread = reports.iter().filter(|report| report.is_incomplete).count();
            let unread = if unread == 0 { String::new() } else { format!(" {unread} could not be read in full.") };
            report::data(format!("{}Findings on {} of {all}.{unread}\n", blocks.concat(), blocks.len()))
        }
    }
}

/// Fails if there is any finding.
pub fn verdict(reports: &[Report]) -> Result<()> {
    let findings: usize = reports.iter().map(|report| report.findings.len()).sum();
    ensure!(findings == 0, "{}", report::count(findings, "finding"));
    Ok(())
}

fn add_dump(snapshot: &mut Snapshot, path: &Path) -> Result<()> {
    const TOO_LARGE: &str = "it is larger than the limit of 512 MiB";
    let mut bytes = Vec::new();
    let reader: Box<dyn Read> = if is_stdin(path) {
        Box::new(io::stdin())
    } else {
        let size = fs::metadata(path)?.len();
        ensure!(size <= MAX_BYTES as u64, TOO_LARGE);
        bytes.reserve_exact(size as usize + 1);
        Box::new(fs::File::open(path)?)
    };
    reader.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_BYTES, TOO_LARGE);
    // PowerShell saves output as UTF-16, with the mark by which this tells.
    snapshot.read(&encoding_rs::UTF_8.decode(&bytes).0).map(drop).map_err(|why| anyhow!(why))
}
