//! Rollouts: the one that is under way, and the records of earlier ones.

mod progress;
mod proposal;
mod record;
mod run;

use std::rc::Rc;

use drover_core::plan::{Observed, undo};
pub use progress::reminder;
pub use proposal::{Proposal, proposal};
use record::Record;
pub use run::is_running;

use crate::{browser, connected::Connection, host::Host, page::Page, ui::*};

pub fn rollouts_page() -> View {
    let (rancher, notices, host) = (Connection::get().rancher(), Notices::get(), Host::get());
    // The record that is being resumed or undone, and which of the two.
    let (chosen, listed) = (Loaded::<(Record, bool)>::new(), Trigger::new());
    let phase = progress::phase();
    let (server, choice) = (rancher.server().clone(), chosen.clone());
    let records = move || {
        listed.track();
        phase.track();
        let row = |record: Record| {
            let choose = |label, is_undo| {
                let (choice, record) = (choice.clone(), record.clone());
                button("", label, move || choice.set((record.clone(), is_undo))).attr_if(is_running(), "disabled", "")
            };
            let (whole, stored) = (run::whole(&record), record.clone());
            let forget = move || {
                let stored = stored.clone();
                stored.forget();
                listed.notify();
                notices.offer_undo("Forgot the record.", move || {
                    stored.store();
                    listed.notify();
                });
            };
            let is_finished = undo::is_finished(&record.content);
            let actions = (
                when(!is_finished, || choose("Resume…", false)),
                choose("Undo…", true),
                button("quiet", "Download", move || whole.download()),
                button("quiet", "Forget", forget).attr_if(is_running(), "disabled", ""),
            );
            let state = match is_finished {
                _ if run::current().is_some_and(|current| current.is_running_for(&record)) => {
                    badge("info", "Under way")
                }
                true if record.is_undone() => badge("plain", "Undone"),
                true => badge("success", "Finished"),
                false => badge("warning", "Unfinished"),
            };
            let heading = (el("b", browser::date(record.time)), state);
            el(
                "li",
                (div("", (div("actions", heading), muted(&undo::describe(&record.content)))), div("actions", actions)),
            )
        };
        match Record::all(&server) {
            records if records.is_empty() => {
                let start = button("primary", "Start from a profile", move || host.go(&Page::Profiles));
                (muted("This browser has none yet."), div("", start)).into()
            }
            records => el("ul.records", each(records, row)),
        }
    };
    let (server, choice) = (rancher.server().clone(), chosen.clone());
    let review = move || {
        let (record, is_undo) = choice.get()?;
        let (server, choice) = (server.clone(), choice.clone());
        let make = move |clusters: Rc<[Observed]>| {
            let record = run::whole(&record);
            let undo::Rest { plan, saved } = match is_undo {
                true => undo::Rest { plan: undo::plan(&server, &record.content, &clusters)?, saved: Vec::new() },
                false => undo::rest(&server, &record.content, &clusters)?,
            };
            Ok(Proposal { plan, saved, record: Some(record), is_undo, cut_off: Vec::new() })
        };
        let heading = el("h2", if is_undo { "Undo" } else { "Resume" });
        let top = div("actions apart", (heading, button("quiet", "Cancel", move || choice.clear())));
        Some(el("section.panel.stack", (top, proposal(Function::new(make)))))
    };
    effect(move || (phase.track(), when(is_running(), || chosen.clear())));
    let open = move |(name, text): Picked| match text.and_then(|text| Record::read(rancher.server(), &text)) {
        Ok(record) if record.store() => listed.notify(),
        Ok(_) => notices.say("This browser will not keep the record. Forget an older one, or use `drover undo`."),
        Err(why) => notices.say(format!("Cannot open {name}: {why}")),
    };
    let opener = div("actions end", file_button("button quiet", "Open a record", ".json", Function::new(open)));
    let lead =
        "Changes to many clusters, made in waves. Each leaves a record, from which you can resume it or undo it.";
    div(
        "stack page column",
        (
            div("inline", (div("stack", title("Rollouts", lead)), opener)),
            progress::progress(phase),
            live(review),
            section("Records", "", live(records)),
        ),
    )
}
