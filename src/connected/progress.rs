//! What is happening on a cluster: the stages to Active, and each agent from saved to applied.

use drover_core::plan::{
    Observed,
    applied::{AgentState, Progress},
    manifest::Install,
    timeline::{self, Stage, StageState},
};
use drover_rancher::Saved;
use leptos::prelude::*;

use super::{Connection, Work, review::diff};
use crate::{ui::*, wizard::Task};

#[component]
pub fn Timeline(latest: RwSignal<Observed>, saved: RwSignal<Option<Saved>>) -> impl IntoView {
    let connection = Connection::get();
    let work = Work::new(Box::new(move || {
        let (rancher, cluster) = (connection.rancher(), latest.get_untracked());
        Box::pin(async move { rancher.timeline(cluster.id(), &mut |now, _| latest.set(now.clone())).await })
    }));
    let stages = move || timeline::stages(&latest.read()).iter().map(stage).collect::<Vec<_>>();
    let needs_install = memo(move || {
        let cluster = latest.read();
        cluster.kind().route() == drover_core::model::Route::Custom || timeline::needs_manifest(&cluster)
    });
    let install = move || needs_install.get().then(|| install(connection, latest, saved));
    view! {
        <div class="panel journey">
            <div class="stack"><ol class="timeline" aria-label="Stages" aria-live="polite">{live(stages)}</ol>{work.view("")}</div>
            <div class="stack">{live(install)}</div>
        </div>
    }
}

fn stage(stage: &Stage) -> AnyView {
    let (class, spoken) = match stage.state {
        StageState::Done => ("success", "Done: "),
        StageState::Current => ("info", "Waiting: "),
        StageState::Failing => ("error", "Failing: "),
        StageState::Later => ("later", "Later: "),
    };
    view! { <li class=class><span class="spoken">{spoken}</span>{stage.title}{muted(&sentence(&stage.detail))}</li> }
        .into_any()
}

/// The manifest or the node commands. They are fetched again after each save, since the settings are part of them.
fn install(connection: Connection, latest: RwSignal<Observed>, saved: RwSignal<Option<Saved>>) -> AnyView {
    let found = RwSignal::new(None::<Install>);
    let work = Work::new(Box::new(move || {
        saved.track();
        found.set(None);
        let (rancher, cluster) = (connection.rancher(), latest.get_untracked());
        Box::pin(async move { rancher.install(&cluster).await.map(|install| found.set(Some(install))) })
    }));
    let task = move |Install { file, difference, .. }| {
        let differs = "Rancher's manifest differs from the one that Drover would generate, so this is Rancher's. The lines marked + are Rancher's.";
        view! { <Task file />{when(!difference.is_empty(), || view! { {banner("info", differs)}{diff(&difference, "Difference")} })} }
    };
    view! { {work.view("Waiting for Rancher to issue a token…")}{live(move || found.get().map(task))} }.into_any()
}

#[component]
pub fn AgentStates(id: String, latest: RwSignal<Observed>, saved: RwSignal<Option<Saved>>) -> impl IntoView {
    let connection = Connection::get();
    let states = RwSignal::new(Vec::<AgentState>::new());
    let work = Work::new(Box::new(move || {
        let (rancher, id, saved) = (connection.rancher(), id.clone(), saved.get());
        // What was seen before a save says nothing about it.
        states.set(Vec::new());
        Box::pin(async move {
            let mut report = |now: &Observed, agents: &[AgentState]| {
                latest.set(now.clone());
                states.set(agents.to_vec());
            };
            Err(rancher.observe(&id, saved.as_ref(), &mut report).await)
        })
    }));
    let item = |state: &AgentState| {
        view! { <li><div class="actions">{state.agent.title()}{progress_badge(state.progress)}</div>{muted(&sentence(&state.detail))}</li> }.into_any()
    };
    view! {
        <ul class="agent-states" aria-label="Agents" aria-live="polite">{live(move || states.read().iter().map(item).collect::<Vec<_>>())}</ul>
        {work.view("")}
    }
}

pub(super) fn progress_badge(progress: Progress) -> AnyView {
    let tone = match progress {
        Progress::Applied => "success",
        Progress::Unknown => "plain",
        Progress::Pending => "info",
        Progress::Waiting | Progress::Skipped => "warning",
        Progress::Failed => "error",
    };
    badge(tone, &sentence(progress.title()))
}
