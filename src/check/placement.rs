//! Where the pods can run with the settings in the form, as they are typed.

use drover_core::check::{self, Component, Known, Question};
use drover_model::{
    draft::Draft,
    file::Cluster,
    rancher::Observed,
    tree::{self, Problems},
};

use super::{Evidence, findings};
use crate::{agents::Agents, ui::*, wizard::Wizard};

/// For a cluster that Rancher has. The findings on its saved settings are in its diagnosis, so they are not repeated.
pub fn live_placement(agents: Agents, evidence: Evidence, base: RwSignal<Observed>) -> View {
    live(move || {
        let base = base.read();
        let is_edited = *agents.form.document.read() != base.draft();
        let content = placed(agents, evidence, None, Some(&base), is_edited);
        content.map(|content| section("Where the pods can run", "", content))
    })
}

/// For a new cluster, whose nodes the user pastes.
pub fn wizard_placement(wizard: Wizard) -> View {
    let evidence = Evidence::of_app();
    let result = move || {
        // Profiles count once the whole file is valid.
        let valid = wizard.inventory.with(|inventory| inventory.as_ref().ok()?.clusters().first().cloned());
        let nothing =
            || when(evidence.is_given(), || banner("info", "This holds no node. Tables and `describe` do not count."));
        placed(wizard.agents, evidence, valid, None, true).unwrap_or_else(nothing)
    };
    let content = (evidence.input(&["kubectl --context CONTEXT get nodes -o json"]), live(result));
    fold("Will they fit? Try them on your nodes", untrack(|| evidence.is_given()), content)
}

fn placed(
    agents: Agents,
    evidence: Evidence,
    cluster: Option<Cluster>,
    observed: Option<&Observed>,
    judges: bool,
) -> Option<View> {
    let snapshot = evidence.snapshot.read();
    if snapshot.node_count() == 0 {
        return None;
    }
    let path = Draft::cluster_path(0);
    let cluster =
        cluster.unwrap_or_else(|| tree::read(agents.form.document.read().get(&path), &path, &mut Problems::default()));
    let (version, settings) = (agents.version.get(), agents.settings.get());
    let known = Known {
        version: Some(&version),
        settings: Some(&settings),
        cluster: Some(&cluster),
        observed,
        ..Known::default()
    };
    let report = check::run(Question::Placement, &snapshot, known);
    let open = Component::ALL.into_iter().find(|component| component.agent() == Some(agents.open.get()));
    let found = when(judges, || findings(&report.findings, Some(agents.form)));
    Some(
        vec![
            findings::placement(&report.placement, open.map(Component::name)),
            found,
            hint(&report.unchecked.join(" ")),
        ]
        .into(),
    )
}
