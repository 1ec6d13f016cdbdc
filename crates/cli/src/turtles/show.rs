//! How Turtles' plans and its status are printed.

use anyhow::{Result, ensure};
use drover_core::turtles::{self, Plan, Status};
use serde_json::{Value, json};

use crate::report::{self, Output};

pub fn plan(plan: &Plan, output: Output) -> Result<()> {
    let text = if output == Output::Json { format!("{:#}\n", to_json(plan)) } else { to_text(plan) };
    report::preview("the plan", &text, Output::Text)
}

pub fn status(Status { parts, clusters }: &Status, output: Output) -> Result<()> {
    let problem = |cluster: &turtles::Cluster| cluster.owner.and_then(turtles::fleet::Owner::problem);
    if output == Output::Json {
        let parts =
            parts.iter().map(|part| json!({"name": part.name, "state": part.state, "problem": part.is_problem}));
        let clusters = clusters.iter().map(|cluster| {
            json!({
                "namespace": cluster.namespace,
                "name": cluster.name,
                "id": Some(&cluster.id).filter(|id| !id.is_empty()),
                "state": cluster.state,
                "fleetOwner": cluster.owner.map(|owner| owner.key()),
                "problem": problem(cluster),
            })
        });
        report::json(&json!({"parts": parts.collect::<Value>(), "clusters": clusters.collect::<Value>()}))?;
    } else {
        let mark = |is_problem| if is_problem { "PROBLEM: " } else { "" };
        let mut text: String =
            parts.iter().map(|part| format!("{}{}: {}\n", mark(part.is_problem), part.name, part.state)).collect();
        text += &format!("\n{}\n", report::count(clusters.len(), "Cluster API cluster"));
        for cluster @ turtles::Cluster { namespace, name, id, state, owner } in clusters {
            let fleet = owner.map(|owner| format!(" as {id}; Fleet owner: {}", owner.title())).unwrap_or_default();
            text += &format!("{namespace}/{name}: {state}{fleet}\n");
            text.extend(problem(cluster).map(|why| format!("  PROBLEM: it {why}; see `drover turtles fleet`\n")));
        }
        report::data(text)?;
    }
    let problems = parts.iter().filter(|part| part.is_problem).count() + clusters.iter().filter_map(problem).count();
    ensure!(problems == 0, "found {}", report::count(problems, "problem"));
    Ok(())
}

fn to_text(plan: &Plan) -> String {
    let mut lines: Vec<String> = plan.notes.iter().map(|note| format!("note: {note}")).collect();
    for (step, number) in plan.steps.iter().zip(1..) {
        lines.push(format!("{number}. {} ({})", step.title, step.target));
        lines.extend(step.detail().lines().map(|line| format!("     {line}")));
    }
    lines.extend(plan.risks.iter().map(|risk| format!("RISK: {risk}")));
    lines.extend(plan.steps.is_empty().then(|| "no changes".into()));
    lines.join("\n") + "\n"
}

fn to_json(plan: &Plan) -> Value {
    let steps = plan.steps.iter().map(|step| {
        json!({"title": step.title, "object": step.target.to_string(), "writes": step.writes(), "detail": step.detail()})
    });
    json!({"notes": plan.notes, "steps": steps.collect::<Value>(), "risks": plan.risks})
}
