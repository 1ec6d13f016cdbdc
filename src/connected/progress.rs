//! What is happening on a cluster: the stages to Active, and each agent from saved to applied.

use drover_core::{
    install::manifest::Install,
    status::{
        applied::{AgentState, Progress},
        timeline::{self, Stage, StageState},
    },
};
use drover_model::rancher::Observed;
use drover_ops::{Observation, Saved};

use super::{Connection, Work, review::diff};
use crate::{browser, ui::*, wizard::file_task};

pub fn journey(latest: RwSignal<Observed>, saved: RwSignal<Option<Saved>>) -> View {
    let connection = Connection::get();
    let work = Work::new(Box::new(move || {
        let (rancher, cluster) = (connection.rancher(), latest.get_untracked());
        Box::pin(async move { Ok(rancher.timeline(cluster.id(), &mut |now, _| latest.set(now.clone())).await?) })
    }));
    let stages = move || each(&timeline::stages(&latest.read()), stage);
    let needs_install = memo(move || {
        let cluster = latest.read();
        cluster.kind().route() == drover_model::file::Route::Custom || timeline::needs_manifest(&cluster)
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
        Box::pin(async move {
            found.set(Some(rancher.install(&cluster).await?));
            Ok(())
        })
    }));
    let task = move |Install { file, difference, .. }| {
        let differs = "Rancher's manifest differs from the one that Drover would generate, so this is Rancher's. The lines marked + are Rancher's.";
        (file_task(file), when(!difference.is_empty(), || (banner("info", differs), diff(&difference, "Difference"))))
    };
    (work.view("Waiting for Rancher to issue a token…"), live(move || found.get().map(task))).into()
}

/// Keeps `latest` current. While it cannot, `is_stale` is set and a banner says since when.
pub fn agent_states(
    id: String,
    latest: RwSignal<Observed>,
    saved: RwSignal<Option<Saved>>,
    is_stale: RwSignal<bool>,
) -> View {
    let connection = Connection::get();
    let (states, warning) = (RwSignal::new(Vec::<AgentState>::new()), RwSignal::new(String::new()));
    let go_stale = move |why: String| {
        if !is_stale.get_untracked() {
            let since = browser::date(browser::now());
            warning.set(format!("What this page shows may be out of date since {since}. {}", full_sentence(&why)));
            is_stale.set(true);
        }
    };
    let work = Work::new(Box::new(move || {
        let (rancher, id, earlier) = (connection.rancher(), id.clone(), saved.get().and_then(|saved| saved.earlier));
        // What was seen before a save says nothing about it.
        states.set(Vec::new());
        Box::pin(async move {
            let mut report = |observation: Observation<'_>| match observation {
                Observation::Seen(now, agents) => {
                    latest.set(now.clone());
                    states.set(agents.to_vec());
                    is_stale.set(false);
                }
                Observation::Stale(error) if error.is_transient() => go_stale(error.to_string()),
                Observation::Stale(_) => go_stale("it no longer reads the cluster".into()),
            };
            Err(rancher.observe(&id, earlier.as_ref(), &mut report).await.into())
        })
    }));
    let item = |state: &AgentState| {
        el(
            "li",
            (div("actions", (state.agent.title(), progress_badge(state.progress))), muted(&sentence(&state.detail))),
        )
    };
    let items = live(move || when(!is_stale.get(), || each(states.read().iter(), item)));
    let warning = live(move || when(is_stale.get(), || banner("warning", warning.get())));
    (warning, el("ul.agent-states", items).label("Agents").polite(), work.view("")).into()
}

pub(super) fn progress_badge(progress: Progress) -> View {
    let tone = match progress {
        Progress::Applied => "success",
        Progress::Unknown => "plain",
        Progress::Pending => "info",
        Progress::Missing | Progress::Waiting | Progress::NotDeployed => "warning",
        Progress::Failed => "error",
    };
    badge(tone, &sentence(progress.title()))
}
