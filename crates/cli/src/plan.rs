//! `drover plan`, and how every command shows a plan.

use anyhow::{Result, ensure};
use drover_core::{
    diff::Line,
    plan::{self, Change, Risk},
};
use drover_model::{record::Scope, secret};
use drover_ops::change::{self, Comparison, Extra, File, Schedule, Strictness};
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
    /// Also report the settings and the clusters that Rancher has and the file leaves out; with --check they are drift
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    connection: connection::Args,
}

/// A plan as it is printed.
pub struct Preview<'a> {
    pub comparison: &'a Comparison,
    /// Those of its changes that the user has not skipped.
    pub changes: &'a [Change],
    pub not_checked: Vec<String>,
    pub warnings: Vec<Value>,
}

pub async fn run(args: &Args, output: Output) -> Result<()> {
    let rancher = args.connection.open().await?;
    let input = args.input.load_with(|draft| draft.validate_for(rancher.server()))?;
    let file = File { inventory: &input.inventory, secrets: &input.secrets, scope: &Scope::default() };
    let strictness = if args.strict { Strictness::Strict } else { Strictness::Stated };
    let comparison = change::compare(&rancher, file, strictness).await.map_err(|error| input.source.explain(error))?;
    let preview = Preview::new(&comparison, &input.source);
    match output {
        Output::Json => report::json(&preview.to_json())?,
        Output::Text => report::data(preview.to_text())?,
    }
    report::not_checked(&comparison.not_checked);
    if let Some(status) = args.check {
        ensure!(!comparison.has_drift(), report::Drift(status.get()));
        ensure!(!comparison.unchanged.is_empty(), "the file reaches no cluster, so nothing was checked");
    }
    Ok(())
}

impl<'a> Preview<'a> {
    /// Prints the warnings, which are about `source`.
    pub fn new(comparison: &'a Comparison, source: &Source) -> Self {
        let warnings = source.blame(comparison.warnings.clone());
        warnings.warn();
        Self {
            comparison,
            changes: &comparison.changes,
            not_checked: comparison.not_checked.clone(),
            warnings: warnings.to_json(),
        }
    }

    /// The plan for people, with the risks that belong to no single change, and how the waves will go.
    pub fn with_schedule(&self, schedule: &Schedule) -> String {
        let risks = schedule.general_risks().map(|risk| format!("RISK: {risk}\n"));
        let outline = Some(schedule.rollout().outline()).filter(|outline| !outline.is_empty());
        [self.to_text()].into_iter().chain(risks).chain(outline.map(|outline| outline + "\n")).collect()
    }

    /// The plan for people. Clusters with the same change are shown together.
    fn to_text(&self) -> String {
        let title = |member: &usize| match self.changes[*member].base() {
            Some(base) => format!("{} ({})", secret::mask_message(base.name()), base.id()),
            None => format!("{} (new)", self.changes[*member].name()),
        };
        let block = |group: &plan::Group| {
            let mut names: Vec<String> = group.members.iter().take(NAMED).map(title).collect();
            if let more @ 1.. = group.members.len() - names.len() {
                names.push(format!("and {more} more; `drover plan --output json` names them all"));
            }
            format!("{}\n{}\n", names.join(", "), describe(&self.changes[group.members[0]], &group.diff))
        };
        let mut text: String = plan::groups(self.changes).iter().map(block).collect();
        let Comparison { unchanged, left_out, extras, .. } = self.comparison;
        text.extend(extras.iter().map(describe_extra));
        let created = self.changes.iter().filter(|change| change.creation().is_some()).count();
        text += &match self.changes.len() {
            0 => format!("no changes; {} as described", report::count(unchanged.len(), "cluster")),
            all => format!("{created} to create, {} to change, {} as described", all - created, unchanged.len()),
        };
        for (number, words) in [(left_out.len(), "left out"), (extras.len(), "with more than the file describes")] {
            text.extend((number > 0).then(|| format!(", {number} {words}")));
        }
        text + "\n"
    }

    pub fn to_json(&self) -> Value {
        let change = |change: &Change| {
            json!({
                "name": change.name(),
                "id": change.base().map(|base| base.id()),
                "action": if change.creation().is_some() { "create" } else { "change" },
                "fields": change.settings(),
                "diff": change.diff().iter().map(Line::to_string).collect::<Vec<_>>(),
                "restarts": change.restarts().iter().map(|agent| agent.key()).collect::<Vec<_>>(),
                "forcesDeploy": change.forces_deploy(),
                "profiles": change.profiles(),
                "risks": change.risks(),
            })
        };
        let changes: Vec<Value> = self.changes.iter().map(change).collect();
        let extra = |extra: &Extra| {
            let Extra { cluster, settings } = extra;
            json!({"name": cluster.name(), "id": cluster.id(), "settings": settings})
        };
        json!({
            "changes": changes,
            "unchanged": self.comparison.unchanged.len(),
            "leftOut": self.comparison.left_out,
            "extras": self.comparison.extras.iter().map(extra).collect::<Value>(),
            "notChecked": self.not_checked,
            "problems": self.warnings,
        })
    }
}

fn describe_extra(Extra { cluster, settings }: &Extra) -> String {
    let what = match settings {
        Some(settings) => format!("Rancher also has {}", secret::mask_message(&settings.join(", "))),
        None => "the file does not have this cluster".into(),
    };
    format!("{} ({}): {what}\n", secret::mask_message(cluster.name()), cluster.id())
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
