//! A list of problems, each of which leads to its field.

use drover_model::{
    file::Agent,
    tree::{Path, Problem, Problems, Severity, Step},
};

use crate::ui::*;

pub fn summary(problems: Memo<Problems>, visit: Function<Path>) -> View {
    let visit = std::rc::Rc::new(visit);
    let item = move |problem: Problem| {
        let (place, path, visit) = (place(&problem.path), problem.path, visit.clone());
        let link = button("link", place, move || visit.call(path.clone()));
        el("li", (link, el("span", prose(&sentence(&problem.message))))).attr_if(
            problem.severity == Severity::Warning,
            "class",
            "warning",
        )
    };
    live(move || when(!problems.read().is_empty(), || el("ul.summary", each(problems.get(), &item))))
}

/// A path in the form's own words.
fn place(path: &Path) -> String {
    const WORDS: [(&str, &str); 20] = [
        ("profiles", "Profile"),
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
        ("ack", "ACK"),
        ("clusterId", "Id in the cloud"),
        ("agentImageOverride", "Image of the cluster agent"),
        ("day2Operations", "Day-2 operations"),
    ];
    const SILENT: [&str; 6] =
        ["settings", "schedulingCustomization", "nodeAffinity", "preference", "podAffinityTerm", "nodeSelectorTerms"];
    let own = path.relative_to(&drover_model::draft::Draft::cluster_path(0)).unwrap_or_else(|| path.clone());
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
