//! A list of problems, each of which leads to its field.

use drover_core::{
    Problem, Problems, Severity,
    model::Agent,
    tree::{Path, Step},
};
use leptos::prelude::*;

use crate::ui::*;

#[component]
pub fn Summary(#[prop(into)] problems: Signal<Problems>, #[prop(into)] visit: Callback<Path>) -> impl IntoView {
    let item = move |problem: Problem| {
        let (title, path) = (title(&problem.path), problem.path);
        view! {
            <li class:warning=problem.severity == Severity::Warning>
                <button type="button" class="link" on:click=move |_| visit.run(path.clone())>{title}</button>
                <span>{prose(&sentence(&problem.message))}</span>
            </li>
        }
    };
    live(move || when(!problems.read().is_empty(), || view! { <ul class="summary">{each(problems.get(), item)}</ul> }))
}

/// A path in the form's own words.
fn title(path: &Path) -> String {
    const WORDS: [(&str, &str); 15] = [
        ("url", "Address"),
        ("cacerts", "CA certificate"),
        ("caChecksum", "CA checksum"),
        ("token", "Command or token"),
        ("agentEnvVars", "Variables"),
        ("appendTolerations", "Tolerations"),
        ("overrideAffinity", "Affinity"),
        ("overrideResourceRequirements", "Resources"),
        ("kubernetesVersion", "Kubernetes release"),
        ("podDisruptionBudget", "Disruption budget"),
        ("priorityClass", "Priority"),
        ("matchExpressions", "Condition"),
        ("eks", "EKS"),
        ("aks", "AKS"),
        ("gke", "GKE"),
    ];
    const SILENT: [&str; 6] =
        ["settings", "schedulingCustomization", "nodeAffinity", "preference", "podAffinityTerm", "nodeSelectorTerms"];
    let own = path.relative_to(&drover_core::Draft::cluster_path(0)).unwrap_or_else(|| path.clone());
    let mut title = String::new();
    for step in own.steps() {
        match step {
            Step::Index(index) => title += &format!(" {}", index + 1),
            Step::Key(key) if SILENT.contains(&key.as_str()) => {}
            Step::Key(key) => {
                let agents = Agent::ALL.map(|agent| (agent.key(), agent.title()));
                let known = WORDS.iter().chain(&agents).find(|(known, _)| key == known).map(|(_, word)| *word);
                let word = known.unwrap_or_else(|| key.trim_end_matches("DuringSchedulingIgnoredDuringExecution"));
                title += &format!("{}{}", if title.is_empty() { "" } else { " › " }, sentence(word));
            }
        }
    }
    if title.is_empty() { "Cluster file".into() } else { title }
}
