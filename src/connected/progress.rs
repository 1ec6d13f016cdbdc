//! What is happening on a cluster: the stages to Active, and each agent from saved to applied.

use drover_core::plan::{
    Observed,
    applied::{AgentState, Progress},
    manifest::Install,
    timeline::{self, Stage, StageState},
};
use drover_rancher::Saved;

use super::{Connection, Work, review::diff};
use crate::{ui::*, wizard::file_task};

pub fn journey(latest: RwSignal<Observed>, saved: RwSignal<Option<Saved>>) -> View {
    let connection = Connection::get();
    let work = Work::new(Box::new(move || {
        let (rancher, cluster) = (connection.rancher(), latest.get_untracked());
        Box::pin(async move { rancher.timeline(cluster.id(), &mut |now, _| latest.set(now.clone())).await })
    }));
    let stages = move || each(&timeline::stages(&latest.read()), stage);
    let needs_install = memo(move || {
        let cluster = latest.read();
        cluster.kind().route() == drover_core::model::Route::Custom || timeline::needs_manifest(&cluster)
    });
    let install = move || needs_install.get().then(|| install(connection, latest, saved));
    let stages = el("ol.timeline", live(stages)).label("Stages").polite();
    div("panel journey", (div("stack", (stages, work.view(""))), div("stack", live(install))))
}

fn stage(stage: &Stage) -> View {
    let (class, spoken) = match stage.state {
        StageState::Done => ("success", "Done: "),
        StageState::Current => ("info", "Waiting: "),
        StageState::Failing => ("error", "Failing: "),
        StageState::Later => ("later", "Later: "),
    };
    el("li", (el("span.spoken", spoken), stage.title, muted(&sentence(&stage.detail)))).class(class)
}

/// The manifest or the node commands. They are fetched again after each save, since the settings are part of them.
fn install(connection: Connection, latest: RwSignal<Observed>, saved: RwSignal<Option<Saved>>) -> View {
    let found = RwSignal::new(None::<Install>);
    let work = Work::new(Box::new(move || {
        saved.track();
        found.set(None);
        let (rancher, cluster) = (connection.rancher(), latest.get_untracked());
        Box::pin(async move { rancher.install(&cluster).await.map(|install| found.set(Some(install))) })
    }));
    let task = move |Install { file, difference, .. }| {
        let differs = "Rancher's manifest differs from the one that Drover would generate, so this is Rancher's. The lines marked + are Rancher's.";
        (file_task(file), when(!difference.is_empty(), || (banner("info", differs), diff(&difference, "Difference"))))
    };
    (work.view("Waiting for Rancher to issue a token…"), live(move || found.get().map(task))).into()
}

pub fn agent_states(id: String, latest: RwSignal<Observed>, saved: RwSignal<Option<Saved>>) -> View {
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
        el(
            "li",
            (div("actions", (state.agent.title(), progress_badge(state.progress))), muted(&sentence(&state.detail))),
        )
    };
    let items = live(move || each(states.read().iter(), item));
    (el("ul.agent-states", items).label("Agents").polite(), work.view("")).into()
}

pub(super) fn progress_badge(progress: Progress) -> View {
    let tone = match progress {
        Progress::Applied => "success",
        Progress::Unknown => "plain",
        Progress::Pending => "info",
        Progress::Waiting | Progress::Skipped => "warning",
        Progress::Failed => "error",
    };
    badge(tone, &sentence(progress.title()))
}
