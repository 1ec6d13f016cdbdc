//! Rollouts: the one that is under way, and the records of earlier ones.

mod progress;
mod proposal;
mod record;
mod run;

use std::rc::Rc;

use drover_core::plan::{Observed, undo};
pub use proposal::{Proposal, proposal};
use record::Record;
pub use run::is_running;

use crate::{browser, connected::Connection, ui::*};

pub fn rollouts_page() -> View {
    let (rancher, notices) = (Connection::get().rancher(), Notices::get());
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
            let heading = (el("b", browser::date(record.time)), when(!is_finished, || badge("warning", "Unfinished")));
            el(
                "li",
                (div("", (div("actions", heading), muted(&undo::describe(&record.content)))), div("actions", actions)),
            )
        };
        match Record::all(&server) {
            records if records.is_empty() => {
                muted("This browser has no record of one. A rollout starts from Profiles.")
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
            Ok(Proposal { plan, saved, record: Some(record), is_undo })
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
    let opener = div("", file_button("button", "Open a record", ".json", Function::new(open)));
    div(
        "stack page column",
        (
            title("Rollouts", "Each has a record, written before its first change, that resumes it and takes it back."),
            progress::progress(phase),
            live(review),
            section("Records", "", (live(records), opener)),
        ),
    )
}
