//! Every cluster that the user may see, kept live.

use drover_core::plan::{Summary, applied::Progress};
use drover_rancher::Update as News;

use super::{Connection, Work};
use crate::{
    host::Host,
    page::{Page, Step},
    ui::*,
};

/// How many rows are drawn at a time.
const ROWS: usize = 100;

pub fn cluster_list(ids: Vec<String>) -> View {
    let (host, rancher) = (Host::get(), Connection::get().rancher());
    let warnings: Vec<View> = rancher.warnings().iter().map(|problem| banner("warning", problem.to_string())).collect();
    let (clusters, stale) = (RwSignal::new(None::<Vec<Summary>>), RwSignal::new(String::new()));
    let work = Work::new(Box::new(move || {
        let rancher = rancher.clone();
        Box::pin(async move { Err(rancher.watch(&mut |update| receive(update, clusters, stale)).await) })
    }));
    let (search, limit) = (RwSignal::new(String::new()), RwSignal::new(ROWS));
    let is_narrowed = !ids.is_empty();
    let content = move || {
        let clusters = clusters.read();
        let Some(all) = clusters.as_ref() else { return waiting("Reading the clusters…") };
        let wanted = search.get().trim().to_ascii_lowercase();
        let is_found = |cluster: &Summary| {
            [&cluster.name, &cluster.id, &cluster.state, &cluster.provider].iter().any(|text| text.contains(&wanted))
        };
        let found: Vec<&Summary> =
            all.iter().filter(|cluster| (ids.is_empty() || ids.contains(&cluster.id)) && is_found(cluster)).collect();
        let rows: Vec<View> = found.iter().take(limit.get()).map(|cluster| row(host, cluster)).collect();
        let count = match (rows.len(), all.len()) {
            (_, 0) => "You have no clusters in this Rancher yet.".into(),
            (shown, total) => format!("Showing {shown} of {total}."),
        };
        let more =
            (rows.len() < found.len()).then(|| button("", "Show more", move || limit.update(|limit| *limit += ROWS)));
        let heads = ["Name", "State", "Kind", "Kubernetes", "Agent", "Agent settings"];
        (table("Clusters", &heads, rows.into()), div("actions", (muted(&count), more))).into()
    };
    let staleness = move || {
        Some(stale.get())
            .filter(|why| !why.is_empty())
            .map(|why| banner("warning", format!("This list may be stale: {why}.")))
    };
    let bar = (
        text_input("Search", "Name, id, state or provider", search),
        when(is_narrowed, || button("quiet", "Show all clusters", move || host.go(&Page::Clusters(Vec::new())))),
        div("end", button("primary", "Import or register", move || host.go(&Page::Add(Step::Route)))),
    );
    div(
        "stack page",
        (title("Clusters", ""), warnings, div("inline", bar), work.view(""), live(staleness), live(content)),
    )
}

fn receive(update: News, clusters: RwSignal<Option<Vec<Summary>>>, stale: RwSignal<String>) {
    let insert = |all: &mut Vec<Summary>, cluster: Summary| {
        let place = all.partition_point(|other| (&other.name, &other.id) < (&cluster.name, &cluster.id));
        all.insert(place, cluster);
    };
    let mut clusters = clusters.write();
    match (update, &mut *clusters) {
        (News::Interrupted(error), _) => stale.set(error.to_string()),
        (News::All(mut all), list) => {
            all.sort_unstable_by(|a, b| (&a.name, &a.id).cmp(&(&b.name, &b.id)));
            *list = Some(all);
            stale.set(String::new());
        }
        (News::Changed(cluster), Some(all)) => {
            all.retain(|other| other.id != cluster.id);
            insert(all, *cluster);
        }
        (News::Removed(id), Some(all)) => all.retain(|other| other.id != id),
        (_, _) => {}
    }
}

fn row(host: Host, cluster: &Summary) -> View {
    let id = cluster.id.clone();
    let open = move || host.go(&Page::Cluster(id.clone()));
    let settings = match (cluster.settings.len(), cluster.progress()) {
        (0, progress) if progress.is_done() || progress == Progress::Waiting => muted("Defaults"),
        (_, progress) => super::progress::progress_badge(progress),
    };
    let [kind, kubernetes, agent] =
        [cluster.kind.title(), &cluster.kubernetes_version, &cluster.agent_version].map(View::from);
    let name = (button("link", &cluster.name, open), el("code", &cluster.id));
    table_row(name.into(), vec![state_badge(cluster), kind, kubernetes, agent, settings])
}

pub(super) fn state_badge(cluster: &Summary) -> View {
    let tone = match (cluster.is_connected, cluster.has_connected) {
        (true, _) => "success",
        (_, true) => "error",
        _ => "info",
    };
    badge(tone, &sentence(&cluster.state))
}
