//! One cluster: its way to Active, its agents' state, and the editor.

use drover_core::plan::{Summary, timeline};
use leptos::prelude::*;

use super::{
    Connection, Work,
    editor::{Editor, Session},
    list::state_badge,
    progress::{AgentStates, Timeline},
};
use crate::ui::*;

#[component]
pub fn ClusterPage(id: String) -> impl IntoView {
    let connection = Connection::get();
    let loaded = RwSignal::new(None::<Session>);
    let work = Work::new(Box::new(move || {
        let (rancher, id) = (connection.rancher(), id.clone());
        Box::pin(async move {
            let now = rancher.cluster(&id).await?;
            let earlier = connection.sessions.with_value(|sessions| sessions.get(&id).cloned());
            loaded.set(Some(Session::resume(earlier, now)));
            Ok(())
        })
    }));
    let content = move || loaded.get().map(|session| cluster(connection, session));
    view! { <div class="stack page">{work.view("Reading the cluster…")}{live(content)}</div> }
}

fn cluster(connection: Connection, session: Session) -> AnyView {
    let (id, name) = (session.base.id().to_owned(), session.base.name().to_owned());
    let about = format!("{} · `{id}`", session.base.kind().title());
    let is_on_its_way = !timeline::is_active(&session.base);
    let (latest, saved) = (RwSignal::new(session.base.clone()), RwSignal::new(session.saved.clone()));
    let state = move || state_badge(&Summary::of(connection.rancher().server(), &latest.read()));
    view! {
        <div class="actions heading"><Title text=name />{live(state)}{muted(&about)}</div>
        {when(is_on_its_way, || view! { <Timeline latest saved /> })}
        <AgentStates id latest saved />
        <Editor session latest saved />
    }
    .into_any()
}
