//! The rows with their verdicts, and what can be done with them.

use drover_core::{
    bulk::{Batch, Row, Verdict},
    status::list::{Attention, Query},
};

use super::{Import, Task};
use crate::{
    browser,
    connected::{Link, not_checked},
    host::Host,
    page::Page,
    ui::*,
};

/// How many rows are drawn at a time.
const PAGE: usize = 100;

pub fn rows(import: Import) -> View {
    let (only_faults, page) = (RwSignal::new(false), RwSignal::new(0_usize));
    let status = live(move || {
        let progress = import.progress.get();
        when(!progress.is_empty(), || (waiting(&progress), button("", "Stop", move || import.stop())))
    });
    let top = live(move || import.batch.read().as_ref().map(|batch| overview(import, batch)));
    let table = live(move || import.batch.read().as_ref().map(|batch| listing(import, batch, only_faults, page)));
    (top, div("actions", status), import.work.map(|work| work.view("")), table).into()
}

fn overview(import: Import, batch: &drover_ops::import::Proposal) -> View {
    let is_connected = import.connection.link.get() == Link::Up;
    let action = |class, label: String, task| {
        button(class, label, move || import.start(task)).attr_if(import.is_busy(), "aria-disabled", "true")
    };
    let (pending, waiting) = (batch.rows.iter().filter(|row| row.is_pending()).count(), batch.unconnected().len());
    let plural = |count| if count == 1 { "" } else { "s" };
    let create = || action("primary", format!("Create {pending} cluster{}", plural(pending)), Task::Create);
    let fetch_class = if pending == 0 { "primary" } else { "" };
    let fetch = || action(fetch_class, format!("Download {waiting} manifest{}", plural(waiting)), Task::Fetch);
    let convert = button(if is_connected { "" } else { "primary" }, "Download as a cluster file", move || {
        if let Some(batch) = &*import.batch.read_untracked() {
            browser::download("clusters.yaml", batch.draft().to_yaml().as_bytes());
        }
    });
    let advice = match waiting {
        _ if !is_connected => "Offline, the rows are checked only by themselves. Connect to create them.",
        _ if pending > 0 => "Only the ticked rows are created in Rancher. Nothing happens on the clusters yet.",
        0 => "There is nothing to create, and no manifest to put on a cluster.",
        _ => {
            "Next, put each manifest on its cluster: their README has the commands, and `drover connect --all` runs them for you. The manifests hold credentials."
        }
    };
    let follow = || {
        let unconnected = Page::Clusters(Query { attention: Some(Attention::NeverConnected), ..Query::default() });
        button("quiet", "See which have yet to connect", move || Host::get().go(&unconnected))
    };
    let create = when(is_connected && pending > 0, create);
    let actions =
        div("actions", (create, when(waiting > 0, fetch), convert, when(waiting > 0 && pending == 0, follow)));
    let warnings = each(&batch.warnings, |warning| banner("warning", sentence(warning)));
    let unchecked = when(pending > 0, || not_checked(&batch.review().not_checked));
    (el("h2", batch.summary()).polite(), warnings, unchecked, actions, muted(advice)).into()
}

fn listing(import: Import, batch: &Batch, only_faults: RwSignal<bool>, page: RwSignal<usize>) -> View {
    let is_narrowed = only_faults.get();
    let is_shown = |(_, row): &(usize, &Row)| {
        !is_narrowed
            || !row.warnings.is_empty()
            || matches!(row.verdict, Verdict::Invalid | Verdict::Failed | Verdict::Unknown)
    };
    let shown = || batch.rows.iter().enumerate().filter(is_shown);
    let total = shown().count();
    let number = page.get().min(total.saturating_sub(1) / PAGE);
    let (start, end) = (number * PAGE, total.min((number + 1) * PAGE));
    let is_busy = import.is_busy();
    let rows = each(shown().skip(start).take(PAGE), |(index, row)| table_line(import, index, row, is_busy));
    let tick_all = |label, is_on| {
        button("quiet", label, move || tick(import, 0..usize::MAX, is_on)).attr_if(is_busy, "disabled", "")
    };
    let turn = |label, to: usize, exists: bool| {
        button("quiet", label, move || page.set(to)).attr_if(!exists, "aria-disabled", "true")
    };
    let pager = || {
        let (previous, next) = (number.saturating_sub(1), number + usize::from(end < total));
        let place = muted(&format!("{} to {end} of {total}", start + 1));
        (turn("Previous", previous, start > 0), place, turn("Next", next, end < total))
    };
    let ticks = when(batch.rows.iter().any(|row| row.verdict.is_open()), || {
        (tick_all("Tick all", true), tick_all("Untick all", false))
    });
    let tools = (checkbox("Only problems", only_faults), ticks);
    let table = match total {
        0 => muted("No row has a problem."),
        _ => table("Rows", &["Name", "Verdict", "Details", "Context", "From"], rows),
    };
    (div("actions footer", (div("actions", tools), div("actions", when(total > PAGE, pager)))), table).into()
}

fn table_line(import: Import, index: usize, row: &Row, is_busy: bool) -> View {
    let is_open = row.verdict.is_open();
    let tick = input("checkbox")
        .prop("checked", row.is_pending())
        .attr_if(is_busy || !is_open, "disabled", "")
        .on("change", move |event| tick(import, index..index + 1, control(&event).checked()));
    let name = el("label.check", (tick, if row.name.is_empty() { "(no name)" } else { &row.name }));
    let tone = match row.verdict {
        Verdict::New => "info",
        Verdict::Created => "success",
        Verdict::Exists | Verdict::Skipped => "plain",
        Verdict::Invalid | Verdict::Failed | Verdict::Unknown => "error",
    };
    let warnings = each(&row.warnings, |warning| paragraph("message warning", &sentence(warning)));
    let cells = vec![
        badge(tone, &sentence(row.verdict.key())),
        (prose(&sentence(&row.detail)), warnings).into(),
        (&row.context).into(),
        (&row.place).into(),
    ];
    table_row(name, cells)
}

fn tick(import: Import, places: std::ops::Range<usize>, is_on: bool) {
    if let Some(batch) = &mut *import.batch.write() {
        batch.leave_out(places, !is_on);
    }
}
