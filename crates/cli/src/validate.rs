//! `drover validate`.

use anyhow::Result;
use serde_json::json;

use crate::{
    input,
    report::{self, Output},
};

/// Check a cluster file, and report every problem at once
#[derive(clap::Args)]
#[command(after_help = "Example:\n  drover validate clusters.yaml --secrets secrets.yaml")]
pub struct Args {
    #[command(flatten)]
    input: input::Args,
}

pub fn run(args: &Args, output: Output) -> Result<()> {
    let input = args.input.load_with(drover_model::draft::Draft::validate_alone)?;
    let (clusters, warnings) = (input.inventory.clusters().len(), input.warnings());
    if output == Output::Json {
        return report::json(&json!({"valid": true, "clusters": clusters, "problems": warnings.to_json()}));
    }
    warnings.warn();
    report::data(format!("valid: {}\n", report::count(clusters, "cluster")))
}
