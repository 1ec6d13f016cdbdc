//! The last step for a Cluster API cluster, with a connection: Turtles imports it, and then it gets its settings.

use drover_core::turtles::Task;

use super::{Wizard, create::create};
use crate::{host::Host, page::Page, turtles::planned, ui::*};

pub fn import(wizard: Wizard) -> View {
    // With errors in the form, this shows them.
    let Ok((inventory, _)) = untrack(|| wizard.checked()) else { return create(wizard) };
    let (host, cluster, is_imported) = (Host::get(), &inventory.clusters()[0], RwSignal::new(false));
    let namespace = cluster.namespace.clone().unwrap_or_else(|| "default".into());
    let task = Task::Import { namespace, name: Some(cluster.name.clone()) };
    let next = move || match is_imported.get() {
        true => create(wizard),
        false => div("", button("quiet", "Check or set up Turtles", move || host.go(&Page::Turtles))),
    };
    (planned(task, RwSignal::new(false), Callback::new(move |is_done| is_imported.set(is_done))), live(next)).into()
}
