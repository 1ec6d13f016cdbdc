//! One-click placements for the common cases.

use drover_model::{draft::presets::Preset, file::Agent};

use super::Agents;
use crate::ui::*;

pub fn presets(agents: Agents, agent: Agent) -> View {
    let notices = Notices::get();
    let (is_asking, pool, complaint) = (RwSignal::new(false), RwSignal::new(String::new()), RwSignal::new(None));
    let (for_all, has_notice) = (RwSignal::new(true), StoredValue::new(false));
    on_cleanup(move || {
        if has_notice.try_get_value() == Some(true) {
            notices.dismiss();
        }
    });
    let apply = move |preset: Preset| {
        let (version, settings) = (agents.version.get_untracked(), agents.settings.get_untracked());
        let is_target = |other: &Agent| *other == agent || for_all.get_untracked() && other.is_customizable(&version);
        let targets: Vec<Agent> = agents.present.get_untracked().into_iter().filter(is_target).collect();
        let (document, cluster) = (agents.form.document, agents.at.path());
        let before = document.get_untracked();
        document.update(|draft| {
            targets.iter().for_each(|agent| preset.apply(draft, &cluster, *agent, &version, &settings))
        });
        has_notice.set_value(true);
        let after = document.get_untracked();
        let names: Vec<&str> = targets.iter().map(|agent| agent.title()).collect();
        notices.offer_undo(format!("Preset added to: {}.", names.join(", ")), move || {
            // An undo that came after further edits would take those with it.
            match document.try_get_untracked() == Some(after.clone()) {
                true => document.set(before.clone()),
                false => notices.say("Not undone, since you have edited the settings since."),
            }
        });
    };
    let submit = move || {
        let preset = Preset::dedicated_pool(&pool.get_untracked());
        complaint.set(preset.clone().err());
        if let Ok(preset) = preset {
            apply(preset);
        }
    };
    let actions = (
        el("strong", "Presets"),
        flip_button("", is_asking, ["Dedicated pool…", "Hide the pool"]),
        button("", "Control plane only", move || apply(Preset::ControlPlaneOnly)),
        button("", "Keep off spot nodes", move || apply(Preset::NoSpotNodes)),
        checkbox("For every agent", for_all),
    );
    let question = move || {
        inline_form(text_input("The pool's label and taint", "dedicated=platform", pool), "Use this pool", submit)
    };
    let refusal = live(move || complaint.get().map(|why| banner("error", why)));
    div("presets", (div("actions", actions), live(move || when(is_asking.get(), question)), refusal)).group("Presets")
}
