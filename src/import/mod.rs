//! Importing many clusters from one file.

mod rows;
mod state;

use drover_core::bulk;
pub use state::Import;
use state::Task;

use crate::{browser, ui::*};

const PROFILES: &str = "version: 1
profiles:
  - name: all
    selector: \"\"
    clusterAgent:
      appendTolerations: [{key: dedicated, operator: Exists}]";

pub fn import_page(import: Import) -> View {
    let lead = "From a CSV, a kubeconfig or a cluster file. Every row is checked first.";
    let error = move || {
        let error = import.error.get();
        when(!error.is_empty(), || banner("error", error))
    };
    let inputs = el("fieldset.stack.column", (source(import), profiles(import)))
        .live_attr("disabled", move || import.is_busy().then_some(""));
    let check = button("", "Check the rows", move || import.start(Task::Check))
        .live_attr("class", move || import.batch.read().is_none().then_some("primary"))
        .live_attr("aria-disabled", move || import.is_busy().then_some("true"));
    let parts = (title("Import many clusters", lead), inputs, div("", check), live(error), rows::rows(import));
    div("stack page import", parts)
}

fn source(import: Import) -> View {
    let paste = text_area("5")
        .attr("wrap", "off")
        .attr("placeholder", "name,context,labels\nshop-eu,shop-eu-admin,env=prod")
        .live_prop("value", move || import.typed.get())
        .on_input(move |text| import.type_source(text));
    let template = move || {
        let batch = import.batch.read_untracked();
        let rows = batch.as_ref().map_or(&[][..], |batch| &batch.rows);
        browser::download("clusters.csv", bulk::template(rows).as_bytes());
    };
    let open = file_button("button", "Choose a file", "", Function::new(move |(name, text)| import.open(name, text)));
    let origin = live(move || match import.origin.get() {
        origin if origin.is_empty() => hint("A kubeconfig's credentials are never shown, stored or sent."),
        origin => banner("info", format!("The rows come from {origin}.")),
    });
    let actions = div("actions", (open, button("quiet", "Download a CSV template", template)));
    (el("label.field", ("Paste a file, or choose one", paste)), actions, origin).into()
}

fn profiles(import: Import) -> View {
    let text = text_area("6")
        .attr("placeholder", PROFILES)
        .live_prop("value", move || import.profiles.get())
        .on_input(move |text| import.set_profiles(Ok(text)));
    let open = Function::new(move |(_, text): Picked| import.set_profiles(text));
    let about = "An agent that tolerates no taint, or lacks its proxy, leaves the cluster Pending.";
    let content = (
        muted(about),
        el("label.field", ("A cluster file with profiles", text)),
        div(
            "actions",
            (
                file_button("button", "Choose a cluster file", "", open),
                import.secrets.open_button(move || import.start(Task::Check)),
            ),
        ),
    );
    fold("Agent settings for all rows", !import.profiles.read_untracked().is_empty(), content)
}
