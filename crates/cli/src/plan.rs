//! `drover plan`, and how every command shows a plan.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use drover_core::{
    plan::{self, Change, Line, Plan, Risk},
    redact,
};
use drover_rancher::{Depth, Rancher};
use serde_json::{Value, json};

use crate::{
    connection,
    files::Source,
    input,
    report::{self, Output},
};

/// Show what `apply` would change in Rancher
#[derive(clap::Args)]
#[command(after_help = "Example:\n  drover plan clusters.yaml")]
pub struct Args {
    #[command(flatten)]
    input: input::Args,
    /// Exit with status 1 if Rancher differs from the file
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    connection: connection::Args,
}

/// The changes that are to be made.
pub struct Pending {
    pub changes: Vec<Change>,
    unchanged: usize,
    warnings: Vec<Value>,
}

pub async fn run(args: &Args, output: Output) -> Result<()> {
    let rancher = args.connection.open().await?;
    let pending = Pending::of_file(&rancher, &args.input, Depth::Settings).await?;
    match output {
        Output::Json => report::json(&pending.to_json())?,
        Output::Text => report::data(pending.to_text())?,
    }
    ensure!(!args.check || pending.changes.is_empty(), "Rancher differs from the file");
    Ok(())
}

impl Pending {
    pub async fn of_file(rancher: &Rancher, input: &input::Args, depth: Depth) -> Result<Self> {
        let input = input.load_with(|draft| draft.validate_for(rancher.server()))?;
        let clusters = rancher.clusters(depth).await?;
        let planned = plan::plan(rancher.context(), &input.inventory, &input.secrets, &clusters);
        let mut planned = planned.map_err(|found| input.source.blame(found))?;
        planned.warnings.extend(input.inventory.warnings().clone());
        Ok(Self::new(planned, &input.source))
    }

    /// Prints the plan's warnings, and keeps what is left to do.
    pub fn new(Plan { changes, warnings }: Plan, source: &Source) -> Self {
        let warnings = source.blame(warnings);
        warnings.warn();
        let (unchanged, changes): (Vec<_>, _) = changes.into_iter().partition(Change::is_empty);
        Self { changes, unchanged: unchanged.len(), warnings: warnings.to_json() }
    }

    /// The plan for people. Clusters with the same change are shown together.
    pub fn to_text(&self) -> String {
        let (mut groups, mut places) = (Vec::<(String, Vec<String>)>::new(), HashMap::new());
        for change in &self.changes {
            let place = *places.entry(describe(change)).or_insert_with_key(|body| {
                groups.push((body.clone(), Vec::new()));
                groups.len() - 1
            });
            groups[place].1.push(match change.base() {
                Some(base) => format!("{} ({})", redact::message(base.name()), base.id()),
                None => format!("{} (new)", change.name()),
            });
        }
        let blocks: String = groups.iter().map(|(body, names)| format!("{}\n{body}\n", names.join(", "))).collect();
        let created = self.changes.iter().filter(|change| change.creation().is_some()).count();
        match self.changes.len() {
            0 => format!("no changes; {} as described\n", report::count(self.unchanged, "cluster")),
            all => {
                format!("{blocks}{created} to create, {} to change, {} as described\n", all - created, self.unchanged)
            }
        }
    }

    pub fn to_json(&self) -> Value {
        let change = |change: &Change| {
            json!({
                "name": change.name(),
                "id": change.base().map(|base| base.id()),
                "action": if change.creation().is_some() { "create" } else { "change" },
                "fields": change.fields(),
                "diff": change.diff().iter().map(Line::to_string).collect::<Vec<_>>(),
                "restarts": change.restarts().iter().map(|agent| agent.key()).collect::<Vec<_>>(),
                "forcesDeploy": change.forces_deploy(),
                "risks": change.risks(),
            })
        };
        let changes: Vec<Value> = self.changes.iter().map(change).collect();
        json!({"changes": changes, "unchanged": self.unchanged, "problems": self.warnings})
    }
}

fn describe(change: &Change) -> String {
    let mut lines: Vec<String> = change.diff().iter().map(Line::to_string).collect();
    if change.forces_deploy() {
        lines.push("forces a deploy, since Rancher would save these settings and never deploy them".into());
    }
    let restarts: Vec<&str> = change.restarts().iter().map(|agent| agent.title()).collect();
    if !restarts.is_empty() {
        lines.push(format!("restarts: {}", restarts.join(", ")));
    }
    for Risk { is_severe, what, way_back, command } in change.risks() {
        lines.push(format!("{}: {what}", if is_severe { "RISK" } else { "note" }));
        lines.push(format!("  way back: {way_back}"));
        lines.extend(command.map(|command| format!("    {command}")));
    }
    lines.iter().map(|line| format!("  {line}\n")).collect()
}
