//! One cluster: its way to Active, its agents' state, and the editor.

use drover_core::{
    export,
    status::{Summary, timeline},
};
use drover_model::rancher::Observed;
use drover_ops::Saved;

use super::{
    Connection, Work,
    editor::{Session, editor},
    list::state_badge,
    progress::{agent_states, journey},
};
use crate::{
    browser,
    check::{Evidence, diagnosis},
    ui::*,
};

pub fn cluster_page(id: String) -> View {
    let connection = Connection::get();
    let loaded = RwSignal::new(None::<(Session, bool)>);
    let heading = id.clone();
    let work = Work::new(Box::new(move || {
        let (rancher, id) = (connection.rancher(), id.clone());
        Box::pin(async move {
            let (now, may_edit) = futures::try_join!(rancher.cluster(&id), rancher.may_edit(&id))?;
            let earlier = connection.sessions.with_value(|sessions| sessions.get(&id).cloned());
            loaded.set(Some((Session::resume(earlier, now), may_edit)));
            Ok(())
        })
    }));
    let content = move || loaded.get().map(|(session, may_edit)| cluster(connection, session, may_edit));
    let placeholder = move || when(loaded.read().is_none(), || title(format!("Cluster {heading}"), ""));
    div("stack page", (live(placeholder), work.view("Reading the cluster…"), live(content)))
}

fn cluster(connection: Connection, session: Session, may_edit: bool) -> View {
    let (id, name) = (session.base.id().to_owned(), session.base.name().to_owned());
    let about = format!("{} · `{id}`", session.base.kind().title());
    let is_on_its_way = !timeline::is_active(&session.base);
    let (latest, saved) = (RwSignal::new(session.base.clone()), RwSignal::new(session.saved.clone()));
    let is_stale = RwSignal::new(false);
    let state = move || match is_stale.get() {
        true => badge("plain", "State unknown"),
        false => state_badge(&Summary::of(connection.rancher().server(), &latest.read())),
    };
    let notices = Notices::get();
    let export = move || {
        let export = export::cluster_file(connection.rancher().server(), &[latest.get_untracked()]);
        browser::download("clusters.yaml", export.draft.to_yaml().as_bytes());
        let omissions: String = export.omissions.iter().map(|omission| format!(" {omission}.")).collect();
        notices.say(format!(
            "Saved clusters.yaml. For Terraform or another export, open it under Add a cluster.{omissions}"
        ));
    };
    (
        div("actions heading", (title(name, ""), live(state), muted(&about), button("quiet", "Export", export))),
        when(is_on_its_way, || journey(latest, saved)),
        agent_states(id, latest, saved, is_stale),
        if may_edit { editor(session, latest, saved) } else { read_only(latest, saved) },
    )
        .into()
}

fn read_only(latest: RwSignal<Observed>, saved: RwSignal<Option<Saved>>) -> View {
    let why = "You may look at this cluster but not change it. Ask one of its owners, or an administrator.";
    let settings = code("Saved settings", memo(move || latest.read().draft().to_yaml()));
    (diagnosis(Evidence::new(), None, latest, saved), section("Settings", "", (banner("info", why), settings))).into()
}
