//! Rollouts: the one that is under way, and the records of earlier ones.

mod consent;
mod progress;
mod proposal;
mod record;
mod run;

use drover_model::{record::Record, tree::Problems};
use record::Stored;

use crate::{browser, connected::Connection, host::Host, page::Page, ui::*};

pub use progress::reminder;
pub use proposal::{Request, proposal};
pub use run::is_running;

pub fn rollouts_page() -> View {
    let (rancher, notices, host) = (Connection::get().rancher(), Notices::get(), Host::get());
    let (chosen, listed) = (Loaded::<Request>::new(), Trigger::new());
    let phase = progress::phase();
    let (server, choice) = (rancher.server().clone(), chosen.clone());
    let records = move || {
        listed.track();
        phase.track();
        let row = |Stored { time, record }| {
            let choose = |label, request: Request| {
                let choice = choice.clone();
                button("", label, move || choice.set(request.clone())).attr_if(is_running(), "disabled", "")
            };
            let stored = Stored { time, record: record.clone() };
            let whole = stored.clone();
            let forget = move || {
                let stored = stored.clone();
                stored.forget();
                listed.notify();
                notices.offer_undo("Forgot the record.", move || {
                    stored.store();
                    listed.notify();
                });
            };
            let actions = (
                when(record.is_open(), || choose("Resume…", Request::Resume(time))),
                choose("Undo…", Request::Undo(time)),
                button("quiet", "Download", move || whole.download()),
                button("quiet", "Forget", forget).attr_if(is_running(), "disabled", ""),
            );
            let state = match record {
                _ if run::current().is_some_and(|current| current.is_running_for(time)) => badge("info", "Under way"),
                Record { is_undone: true, .. } => badge("plain", "Undone"),
                Record { is_finished: false, .. } => badge("warning", "Unfinished"),
                _ if record.is_partial || !record.left_out.is_empty() => badge("warning", "Finished in part"),
                _ => badge("success", "Finished"),
            };
            let heading = (el("b", browser::date(time)), state);
            el("li", (div("", (div("actions", heading), muted(&record.describe()))), div("actions", actions)))
        };
        match Stored::all(&server) {
            records if records.is_empty() => {
                let start = button("primary", "Start from a profile", move || host.go(&Page::Profiles));
                (muted("This browser has none yet."), div("", start)).into()
            }
            records => el("ul.records", each(records, row)),
        }
    };
    let choice = chosen.clone();
    let review = move || {
        let (request, choice) = (choice.get()?, choice.clone());
        let heading = el("h2", if matches!(request, Request::Undo(_)) { "Undo" } else { "Resume" });
        let top = div("actions apart", (heading, button("quiet", "Cancel", move || choice.clear())));
        Some(el("section.panel.stack", (top, proposal(request))))
    };
    effect(move || (phase.track(), when(is_running(), || chosen.clear())));
    let read = move |text: String| {
        let record = Record::parse(&text)?;
        record.check_server(rancher.server())?;
        Ok::<_, Problems>(Stored::new(record))
    };
    let open =
        move |(name, text): Picked| match text.and_then(|text| read(text).map_err(|problems| problems.to_string())) {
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
