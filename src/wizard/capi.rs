//! The last step for a Cluster API cluster, with a connection: Turtles imports it, and then it gets its settings.

use drover_core::turtles::Task;
use leptos::prelude::*;

use super::{Wizard, create::Create};
use crate::{host::Host, page::Page, turtles::Planned, ui::*};

pub fn import(wizard: Wizard) -> AnyView {
    let create = move || view! { <Create wizard /> }.into_any();
    // With errors in the form, this shows them.
    let Ok((inventory, _)) = untrack(|| wizard.checked()) else { return create() };
    let (host, cluster, is_imported) = (Host::get(), &inventory.clusters()[0], RwSignal::new(false));
    let namespace = cluster.namespace.clone().unwrap_or_else(|| "default".into());
    let task = Task::Import { namespace, name: Some(cluster.name.clone()) };
    let next = move || match is_imported.get() {
        true => create(),
        false => view! { <div>{button("quiet", "Check or set up Turtles", move || host.go(&Page::Turtles))}</div> }
            .into_any(),
    };
    view! { <Planned task on_end=Callback::new(move |is_done| is_imported.set(is_done)) />{live(next)} }.into_any()
}
