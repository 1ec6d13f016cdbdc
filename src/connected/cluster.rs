//! One cluster: its way to Active, its agents' state, and the editor.

use drover_core::plan::{self, Summary, timeline};

use super::{
    Connection, Work,
    editor::{Session, editor},
    list::state_badge,
    progress::{agent_states, journey},
};
use crate::{browser, ui::*};

pub fn cluster_page(id: String) -> View {
    let connection = Connection::get();
    let loaded = RwSignal::new(None::<Session>);
    let heading = id.clone();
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
    let placeholder = move || when(loaded.read().is_none(), || title(format!("Cluster {heading}"), ""));
    div("stack page", (live(placeholder), work.view("Reading the cluster…"), live(content)))
}

fn cluster(connection: Connection, session: Session) -> View {
    let (id, name) = (session.base.id().to_owned(), session.base.name().to_owned());
    let about = format!("{} · `{id}`", session.base.kind().title());
    let is_on_its_way = !timeline::is_active(&session.base);
    let (latest, saved) = (RwSignal::new(session.base.clone()), RwSignal::new(session.saved.clone()));
    let state = move || state_badge(&Summary::of(connection.rancher().server(), &latest.read()));
    let notices = Notices::get();
    let export = move || {
        let export = plan::export(connection.rancher().server(), &[latest.get_untracked()]);
        browser::download("clusters.yaml", export.draft.to_yaml().as_bytes());
        let omissions: String = export.omissions.iter().map(|omission| format!(" {omission}.")).collect();
        notices.say(format!(
            "Saved clusters.yaml. For Terraform or another export, open it under Add a cluster.{omissions}"
        ));
    };
    (
        div("actions heading", (title(name, ""), live(state), muted(&about), button("quiet", "Export", export))),
        when(is_on_its_way, || journey(latest, saved)),
        agent_states(id, latest, saved),
        editor(session, latest, saved),
    )
        .into()
}
