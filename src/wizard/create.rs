//! The last step, with a connection: shows what Rancher will be given, and gives it.

use drover_core::plan::{self, Change};
use drover_model::{file::Route, rancher::Observed, tree::Problems};
use drover_ops::{Depth, Saved};

use super::{Wizard, preview::remaining};
use crate::{
    connected::{Connection, Saving, Work, review},
    host::Host,
    page::Page,
    ui::*,
};

pub fn create(wizard: Wizard) -> View {
    let (host, connection) = (Host::get(), Connection::get());
    let existing = RwSignal::new(None::<Vec<Observed>>);
    let work = Work::new(Box::new(move || {
        let rancher = connection.rancher();
        Box::pin(async move {
            existing.set(Some(rancher.clusters(Depth::Settings).await?));
            Ok(())
        })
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
        let reviewed = change.map(|change| {
            let intro = match change.base().map(|base| base.id().to_owned()) {
                None if wizard.route.get() == Route::Register => muted(
                    "Rancher is given exactly this. It then installs its agent on the cluster, through the cloud.",
                ),
                None => muted("Rancher is given exactly this. Nothing happens on the cluster yet."),
                Some(id) => {
                    let known =
                        format!("Rancher already has `{}`, as `{id}`. No second cluster is made.", change.name());
                    (banner("info", known), div("", button("", "Open it", move || host.go(&Page::Cluster(id.clone())))))
                        .into()
                }
            };
            let on_saved = Callback::new(move |saved: Saved| host.go(&Page::Cluster(saved.cluster.id().into())));
            (
                intro,
                when(!change.is_empty(), || {
                    review(constant(Some(change)), constant(None), on_saved, Saving::default())
                }),
            )
        });
        (remaining(wizard, constant(problems)), reviewed)
    };
    (work.view("Looking at what Rancher already has…"), live(content)).into()
}
