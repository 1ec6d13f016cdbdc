//! One-click placements for the common cases.

use drover_core::{Draft, model::Agent, presets::Preset, tree::Node};
use leptos::prelude::*;

use super::Agents;
use crate::ui::{Notices, banner, button};

#[component]
pub fn Presets(agents: Agents, agent: Agent) -> impl IntoView {
    let notices = Notices::get();
    let (is_asking, pool, complaint) = (RwSignal::new(false), RwSignal::new(String::new()), RwSignal::new(None));
    let for_all = RwSignal::new(true);
    let apply = move |preset: Preset| {
        let (version, settings) = (agents.version.get_untracked(), agents.settings.get_untracked());
        let is_target = |other: &Agent| *other == agent || for_all.get_untracked() && other.is_customizable(&version);
        let targets: Vec<Agent> = Agent::ALL.into_iter().filter(is_target).collect();
        let (document, cluster) = (agents.form.document, Draft::cluster_path(0));
        let paths = targets.iter().map(|agent| cluster.key(agent.key()));
        let before: Vec<(_, Node)> =
            paths.map(|path| (path.clone(), document.read_untracked().get(&path).clone())).collect();
        document.update(|draft| {
            targets.iter().for_each(|agent| preset.apply(draft, &cluster, *agent, &version, &settings))
        });
        let names: Vec<&str> = targets.iter().map(|agent| agent.title()).collect();
        notices.offer_undo(format!("Preset added to: {}.", names.join(", ")), move || {
            document.try_update(|draft| before.iter().for_each(|(path, value)| draft.set(path, value.clone())));
        });
    };
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let preset = Preset::dedicated_pool(&pool.get_untracked());
        complaint.set(preset.clone().err());
        if let Ok(preset) = preset {
            apply(preset);
        }
    };
    view! {
        <div class="presets" role="group" aria-label="Presets">
            <div class="actions">
                <strong>"Presets"</strong>
                <button type="button" aria-expanded=move || is_asking.get().to_string() on:click=move |_| is_asking.update(|open| *open = !*open)>
                    "Dedicated pool…"
                </button>
                {button("", "Control plane only", move || apply(Preset::ControlPlaneOnly))}
                {button("", "Keep off spot nodes", move || apply(Preset::NoSpotNodes))}
                <label class="check"><input type="checkbox" bind:checked=for_all />"For every agent"</label>
            </div>
            <form class="inline" hidden=move || !is_asking.get() on:submit=submit>
                <label class="field">
                    "The pool's label and taint"
                    <input type="text" placeholder="dedicated=platform" spellcheck="false" bind:value=pool />
                </label>
                <button type="submit">"Use this pool"</button>
            </form>
            {move || complaint.get().map(|why| banner("error", why))}
        </div>
    }
}
