//! How Rancher differs from the profiles, and where each of a cluster's values comes from.

use std::rc::Rc;

use drover_core::plan::{self, Layers, Plan};
use drover_model::{
    inventory::Inventory,
    rancher::Observed,
    record::Scope,
    tree::{Node, Path, Problems},
};

use super::{Profiles, file};
use crate::{
    rollouts::{Request, proposal},
    ui::*,
};

pub fn drift(profiles: Profiles, clusters: Rc<[Observed]>) -> View {
    let (is_previewing, is_edited) = (RwSignal::new(false), RwSignal::new(false));
    let first = profiles.form.document.get_untracked();
    effect(move || {
        is_previewing.set(false);
        profiles.form.unreadable.track();
        profiles.index.track();
        if (*profiles.form.document.read() != first) | profiles.is_alone.get() {
            is_edited.set(true);
        }
    });
    let is_valid = memo(move || !profiles.form.problems.read().has_errors() && profiles.form.check_readable().is_ok());
    let (all, read_at) = (clusters.clone(), crate::browser::date(crate::browser::now()));
    // Planning thousands of clusters takes longer than a keystroke may, so an edit only counts the matches.
    let verdict = move || match is_edited.get() {
        true => profiles.inventory().ok().map(|inventory| {
            muted(&matches(&inventory, if profiles.is_alone.get() { 0 } else { profiles.index.get() }, &all))
        }),
        false => untrack(|| profiles.plan(&all)).ok().filter(|plan| !plan.changes.is_empty()).map(|plan| {
            let drifted = plan.changes.iter().filter(|change| !change.is_empty()).count() + plan.left_out.len();
            let all = count(plan.changes.len() + plan.left_out.len(), "cluster");
            let verdict = match drifted {
                0 => banner("success", format!("No drift: {all} as described.")),
                some => banner("warning", format!("Drift on {some} of {all}.")),
            };
            (verdict, hint(&format!("As read at {read_at}."))).into()
        }),
    };
    let preview = move || match (is_valid.get(), is_previewing.get()) {
        (false, _) => muted("Fix the problems to see the changes."),
        (true, false) => div("", button("primary", "Preview the changes", move || is_previewing.set(true))),
        (true, true) => match untrack(|| profiles.inventory()) {
            Ok(inventory) => proposal(Request::Apply(Rc::new(inventory), untrack(|| profiles.scope()))),
            Err(problems) => banner("error", full_sentence(&problems.to_string())),
        },
    };
    let has_more = memo(move || {
        let file = profiles.form.document.read();
        file.get(&file::path()).items().len() + file.get(&Path::of(&["clusters"])).items().len() > 1
    });
    let scope =
        live(move || when(has_more.get(), || checkbox("Only the open profile, not the whole file", profiles.is_alone)));
    let verdict = live(move || when(!is_previewing.get(), &verdict));
    (
        el("h2", "Changes"),
        scope,
        verdict,
        live(preview),
        fold("Where a cluster's values come from", false, origins(profiles, clusters)),
    )
        .into()
}

fn matches(inventory: &Inventory, index: usize, clusters: &[Observed]) -> String {
    let Some(scoped) = inventory.profiles().get(index) else { return String::new() };
    let is_reached = |cluster: &&Observed| cluster.is_reached_by(scoped);
    format!("`{}` matches {}.", scoped.profile.name, count(clusters.iter().filter(is_reached).count(), "cluster"))
}

fn origins(profiles: Profiles, clusters: Rc<[Observed]>) -> View {
    let name = RwSignal::new(String::new());
    let rows = move || {
        let name = Some(name.get()).filter(|name| !name.is_empty())?;
        let inventory = profiles.inventory().ok()?;
        let origins = Layers::named(&inventory, &clusters, name.trim()).map(|layers| layers.origins());
        let row = |origin: plan::Origin| {
            let source = (
                el("span.muted", format!("from {} ", origin.source)),
                origin.drift.map(|drift| badge("warning", drift.title())),
            );
            el("li", (el("b", &origin.setting), el("code", origin.text()), div("", source)))
        };
        Some(match origins {
            Ok(origins) if origins.is_empty() => muted("It has no agent settings, so Rancher's defaults apply."),
            Ok(origins) => el("ul.origins", each(origins, row)),
            Err(why) => muted(&why),
        })
    };
    (text_input("Cluster", "Its name or id", name), div("", live(rows)).polite()).into()
}

impl Profiles {
    fn inventory(self) -> Result<Inventory, Problems> {
        let mut file = self.form.document.get();
        if self.is_alone.get() {
            let open = file.get(&file::path().index(self.index.get())).clone();
            file.set(&Path::of(&["clusters"]), Node::Null);
            file.set(&file::path(), Node::List(vec![open]));
        }
        file.validate_for(self.connection.rancher().server())
    }

    fn scope(self) -> Scope {
        let open = self.form.at(file::path().index(self.index.get()).key("name")).peek();
        Scope { only_profile: self.is_alone.get().then(|| open.as_str().into()), ..Scope::default() }
    }

    fn plan(self, clusters: &[Observed]) -> Result<Plan, Problems> {
        plan::plan(self.connection.rancher().context(), &self.inventory()?, &self.secrets.secrets()?, clusters)
    }
}
