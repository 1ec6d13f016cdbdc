//! The last step, with a connection: shows what Rancher will be given, and gives it.

use drover_core::{
    Problems,
    plan::{self, Change, Observed},
};
use drover_rancher::{Depth, Saved};
use leptos::prelude::*;

use super::{Wizard, preview::Remaining};
use crate::{
    connected::{Connection, Review, Work},
    host::Host,
    page::Page,
    ui::*,
};

#[component]
pub fn Create(wizard: Wizard) -> impl IntoView {
    let (host, connection) = (Host::get(), Connection::get());
    let existing = RwSignal::new(None::<Vec<Observed>>);
    let work = Work::new(Box::new(move || {
        let rancher = connection.rancher();
        Box::pin(async move { rancher.clusters(Depth::Settings).await.map(|found| existing.set(Some(found))) })
    }));
    let planned = move || {
        let (inventory, secrets) = wizard.checked()?;
        let existing = existing.read();
        let Some(existing) = existing.as_ref() else { return Ok((None, Problems::default())) };
        let mut plan = plan::plan(connection.rancher().context(), &inventory, &secrets, existing)?;
        plan.warnings.extend(inventory.warnings().clone());
        Ok((plan.changes.pop(), plan.warnings))
    };
    let content = move || {
        let (change, problems): (Option<Change>, Problems) = planned().unwrap_or_else(|problems| (None, problems));
        let review = change.map(|change| {
            let intro = match change.base().map(|base| base.id().to_owned()) {
                None => muted("Rancher is given exactly this. Nothing happens on the cluster yet."),
                Some(id) => view! {
                    {banner("info", format!("Rancher already has `{}`, as `{id}`. No second cluster is made.", change.name()))}
                    <div>{button("", "Open it", move || host.go(&Page::Cluster(id.clone())))}</div>
                }
                .into_any(),
            };
            let on_saved = Callback::new(move |saved: Saved| host.go(&Page::Cluster(saved.cluster.id().into())));
            view! { {intro}{when(!change.is_empty(), || view! { <Review change=Signal::stored(Some(change)) on_saved /> })} }
        });
        view! { <Remaining wizard problems=Signal::stored(problems) />{review} }.into_any()
    };
    view! { {work.view("Looking at what Rancher already has…")}{live(content)} }
}
