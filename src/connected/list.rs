//! Every cluster that the user may see, kept live.

use drover_core::plan::{Summary, applied::Progress};
use drover_rancher::Update as News;
use leptos::prelude::*;

use super::{Connection, Work};
use crate::{
    host::Host,
    page::{Page, Step},
    ui::*,
};

/// How many rows are drawn at a time.
const ROWS: usize = 100;

#[component]
pub fn ClusterList(ids: Vec<String>) -> impl IntoView {
    let (host, rancher) = (Host::get(), Connection::get().rancher());
    let warnings: Vec<AnyView> =
        rancher.warnings().iter().map(|problem| banner("warning", problem.to_string())).collect();
    let (clusters, stale) = (RwSignal::new(None::<Vec<Summary>>), RwSignal::new(String::new()));
    let work = Work::new(Box::new(move || {
        let rancher = rancher.clone();
        Box::pin(async move { Err(rancher.watch(&mut |update| receive(update, clusters, stale)).await) })
    }));
    let (search, limit) = (RwSignal::new(String::new()), RwSignal::new(ROWS));
    let is_narrowed = !ids.is_empty();
    let table = move || {
        let clusters = clusters.read();
        let Some(all) = clusters.as_ref() else { return waiting("Reading the clusters…") };
        let wanted = search.get().trim().to_ascii_lowercase();
        let is_found = |cluster: &Summary| {
            [&cluster.name, &cluster.id, &cluster.state, &cluster.provider].iter().any(|text| text.contains(&wanted))
        };
        let found: Vec<&Summary> =
            all.iter().filter(|cluster| (ids.is_empty() || ids.contains(&cluster.id)) && is_found(cluster)).collect();
        let rows: Vec<AnyView> = found.iter().take(limit.get()).map(|cluster| row(host, cluster)).collect();
        let count = match (rows.len(), all.len()) {
            (_, 0) => "You have no clusters in this Rancher yet.".into(),
            (shown, total) => format!("Showing {shown} of {total}."),
        };
        let more =
            (rows.len() < found.len()).then(|| button("", "Show more", move || limit.update(|limit| *limit += ROWS)));
        let heads: Vec<AnyView> = ["Name", "State", "Kind", "Kubernetes", "Agent", "Agent settings"]
            .iter()
            .map(|head| view! { <th scope="col">{*head}</th> }.into_any())
            .collect();
        view! {
            <div class="scroll" tabindex="0" role="group" aria-label="Clusters">
                <table class="clusters"><thead><tr>{heads}</tr></thead><tbody>{rows}</tbody></table>
            </div>
            <div class="actions">{muted(&count)}{more}</div>
        }
        .into_any()
    };
    let staleness = move || {
        Some(stale.get())
            .filter(|why| !why.is_empty())
            .map(|why| banner("warning", format!("This list may be stale: {why}.")))
    };
    view! {
        <div class="stack page">
            <Title text="Clusters" />
            {warnings}
            <div class="inline">
                {text_input("Search", "Name, id, state or provider", search)}
                {when(is_narrowed, || button("quiet", "Show all clusters", move || host.go(&Page::Clusters(Vec::new()))))}
                <div class="end">{button("primary", "Import or register", move || host.go(&Page::Add(Step::Route)))}</div>
            </div>
            {work.view("")}
            {live(staleness)}
            {live(table)}
        </div>
    }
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
        (_, None) => {}
    }
}

fn row(host: Host, cluster: &Summary) -> AnyView {
    let id = cluster.id.clone();
    let open = move |_| host.go(&Page::Cluster(id.clone()));
    let settings = match (cluster.settings.len(), cluster.progress()) {
        (0, progress) if progress.is_done() || progress == Progress::Waiting => muted("Defaults"),
        (_, progress) => super::progress::progress_badge(progress),
    };
    let cells = [cluster.kind.title(), &cluster.kubernetes_version, &cluster.agent_version];
    let cells: Vec<AnyView> = cells.iter().map(|text| view! { <td>{(*text).to_owned()}</td> }.into_any()).collect();
    view! {
        <tr>
            <th scope="row"><button type="button" class="link" on:click=open>{cluster.name.clone()}</button><code>{cluster.id.clone()}</code></th>
            <td>{state_badge(cluster)}</td>
            {cells}
            <td>{settings}</td>
        </tr>
    }
    .into_any()
}

pub(super) fn state_badge(cluster: &Summary) -> AnyView {
    let tone = match (cluster.is_connected, cluster.has_connected) {
        (true, _) => "success",
        (_, true) => "error",
        _ => "info",
    };
    badge(tone, &sentence(&cluster.state))
}
