//! `drover plan`, and how every command shows a plan.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use drover_core::{
    plan::{self, Change, Line, Observed, Plan, Risk, rollout},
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

/// A terminal is given this many names for one change.
const NAMED: usize = 50;

/// Show what `apply` would change in Rancher
#[derive(clap::Args)]
#[command(after_help = "Example:\n  drover plan clusters.yaml")]
pub struct Args {
    #[command(flatten)]
    input: input::Args,
    /// Exit with this status if Rancher has drifted from the file; --check=3 tells drift from a failure [default: 1]
    #[arg(long, value_name = "STATUS", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    check: Option<std::num::NonZeroU8>,
    #[command(flatten)]
    connection: connection::Args,
}

/// The changes that are to be made.
pub struct Pending {
    pub changes: Vec<Change>,
    /// How the waves will go, if there are any.
    pub outline: String,
    /// The clusters that these changes may have cut off in an earlier run.
    pub cut_off: Vec<Observed>,
    pub left_out: usize,
    unchanged: usize,
    warnings: Vec<Value>,
}

pub async fn run(args: &Args, output: Output) -> Result<()> {
    let rancher = args.connection.open().await?;
    let (pending, _) = Pending::of_file(&rancher, &args.input, Depth::Settings, &BTreeSet::new()).await?;
    match output {
        Output::Json => report::json(&pending.to_json())?,
        Output::Text => report::data(pending.to_text())?,
    }
    if let Some(status) = args.check {
        ensure!(pending.changes.len() + pending.left_out == 0, report::Drift(status.get()));
        ensure!(pending.unchanged > 0, "the file reaches no cluster, so nothing was checked");
    }
    Ok(())
}

impl Pending {
    /// The plan of a cluster file, and the clusters that it reaches. Those that the user has `named` besides, by their
    /// names or ids, are read too.
    pub async fn of_file(
        rancher: &Rancher,
        input: &input::Args,
        depth: Depth,
        named: &BTreeSet<&str>,
    ) -> Result<(Self, Vec<Observed>)> {
        let input = input.load_with(|draft| draft.validate_for(rancher.server()))?;
        let clusters = rancher.clusters_for(&input.inventory, named, depth).await?;
        let planned = plan::plan(rancher.context(), &input.inventory, &input.secrets, &clusters);
        let mut planned = planned.map_err(|found| input.source.blame(found))?;
        let mut remarks = rancher.check_clouds(&input.inventory, &planned.changes).await?;
        remarks.extend(rancher.check_pull_secrets(&input.inventory, &planned.changes).await?);
        planned.warnings.extend(remarks.clone().or(remarks).map_err(|found| input.source.blame(found))?);
        planned.warnings.extend(input.inventory.warnings().clone());
        Ok((Self::new(planned, &input.source), clusters))
    }

    /// Prints the plan's warnings, and keeps what is left to do.
    pub fn new(Plan { changes, warnings, left_out }: Plan, source: &Source) -> Self {
        let warnings = source.blame(warnings);
        warnings.warn();
        let cut_off = rollout::cut_off(&changes);
        let (unchanged, changes): (Vec<_>, _) = changes.into_iter().partition(Change::is_empty);
        Self {
            changes,
            outline: String::new(),
            cut_off,
            left_out,
            unchanged: unchanged.len(),
            warnings: warnings.to_json(),
        }
    }

    /// The plan for people. Clusters with the same change are shown together.
    pub fn to_text(&self) -> String {
        let title = |member: &usize| match self.changes[*member].base() {
            Some(base) => format!("{} ({})", redact::message(base.name()), base.id()),
            None => format!("{} (new)", self.changes[*member].name()),
        };
        let block = |group: &plan::Group| {
            let mut names: Vec<String> = group.members.iter().take(NAMED).map(title).collect();
            if let more @ 1.. = group.members.len() - names.len() {
                names.push(format!("and {more} more; `drover plan --output json` names them all"));
            }
            format!("{}\n{}\n", names.join(", "), describe(&self.changes[group.members[0]], &group.diff))
        };
        let blocks: String = plan::groups(&self.changes).iter().map(block).collect();
        let created = self.changes.iter().filter(|change| change.creation().is_some()).count();
        match self.changes.len() {
            0 => format!("no changes; {} as described\n", report::count(self.unchanged, "cluster")),
            all => {
                let outline = if self.outline.is_empty() { String::new() } else { format!("{}\n", self.outline) };
                format!(
                    "{blocks}{created} to create, {} to change, {} as described\n{outline}",
                    all - created,
                    self.unchanged
                )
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
                "profiles": change.profiles(),
                "risks": change.risks(),
            })
        };
        let changes: Vec<Value> = self.changes.iter().map(change).collect();
        json!({"changes": changes, "unchanged": self.unchanged, "problems": self.warnings})
    }
}

fn describe(change: &Change, diff: &[Line]) -> String {
    let mut lines: Vec<String> = diff.iter().map(Line::to_string).collect();
    if !change.profiles().is_empty() {
        lines.push(format!("profiles: {}", change.profiles().join(", ")));
    }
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
        lines.extend(command.unwrap_or_default().lines().map(|command| format!("    {command}")));
    }
    lines.iter().map(|line| format!("  {line}\n")).collect()
}
