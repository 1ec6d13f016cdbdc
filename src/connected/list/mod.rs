//! Every cluster that the user may see, kept live.

mod row;
mod state;
mod window;

use drover_core::status::list::{Attention, Column, Order, Query};

use self::state::{Phase, State};
use super::{Connection, Work};
use crate::{
    host::Host,
    page::{Page, Step},
    profiles::Target,
    ui::*,
};
pub(super) use row::state_badge;

pub fn cluster_list() -> View {
    let (host, connection, state) = (Host::get(), Connection::get(), State::new());
    let work = Work::new(Box::new(move || {
        let rancher = connection.rancher();
        Box::pin(async move { Err(rancher.watch(&mut |update| state.receive(update)).await.into()) })
    }));
    let warnings = each(connection.rancher().warnings().iter(), |problem| banner("warning", problem.to_string()));
    let staleness = move || {
        let why = &state.read().staleness;
        when(!why.is_empty(), || banner("warning", format!("This list may be stale: {why}.")))
    };
    let actions = (
        live(move || change_button(state)),
        button("primary", "Import or register", move || host.go(&Page::Add(Step::Route))),
    );
    div(
        "stack page estate",
        (
            div("actions top", (title("Clusters", ""), actions)),
            warnings,
            work.view(""),
            live(staleness),
            div("actions attention", live(move || attention(state))).group("Needs attention"),
            filters(state, work),
            window::table(state, el("tr", live(move || each(Column::ALL, |column| head(state, column))))),
        ),
    )
}

/// Takes the clusters that are shown to the profiles.
fn change_button(state: State) -> View {
    let model = state.read();
    // A target without ids or a selector means every cluster, so an empty or unsettled list must not give one.
    let is_ready = model.phase == Phase::Whole && model.mistake.is_empty() && !model.found.rows.is_empty();
    let change = move || {
        let model = state.read();
        let mut target = Target::default();
        if model.query.narrows_beyond_selector() {
            target.ids = model.found.rows.iter().map(|row| row.cluster.id.clone()).collect();
        } else {
            target.selector = model.query.selector.trim().into();
        }
        drop(model);
        Connection::get().target.set_value(Some(target));
        Host::get().go(&Page::Profiles);
    };
    button("", "Change agents…", change).attr_if(!is_ready, "disabled", "")
}

/// Every reason keeps its button, hidden while it counts nothing, so the focus stays on the same reason.
fn attention(state: State) -> View {
    let model = state.read();
    let is_whole = model.phase == Phase::Whole;
    let filter = |reason: Attention| {
        let (count, is_on) = (model.found.count(reason), model.query.attention == Some(reason));
        let tone = match reason {
            Attention::Any => "plain",
            Attention::Disconnected | Attention::Error | Attention::Failed => "error",
            Attention::NotDeployed => "warning",
            Attention::Pending | Attention::NeverConnected | Attention::Removing => "info",
        };
        let class = if is_whole && (count > 0 || is_on) { tone } else { "none" };
        button(class, reason.phrase(count), move || state.ask(&|query| query.attention = (!is_on).then_some(reason)))
            .attr("aria-pressed", if is_on { "true" } else { "false" })
    };
    let is_calm = is_whole && model.found.count(Attention::Any) == 0 && !model.found.rows.is_empty();
    let note = match model.phase {
        Phase::Partial => "What needs attention is counted once all have arrived.",
        _ if is_calm => "None of these clusters needs attention.",
        _ => "",
    };
    (each(Attention::ALL, filter), muted(note)).into()
}

fn filters(state: State, work: Work) -> View {
    let mistake_id = unique_id();
    let selector = input("text").attr("placeholder", "env=prod,tier in (edge,store)").attr("spellcheck", "false");
    let selector = (selector.bind(state.selector).attr("aria-describedby", &mistake_id))
        .live_attr("aria-invalid", move || (!state.read().mistake.is_empty()).then_some("true"));
    // The labels are gathered when the field is entered, and not with every change to the list.
    let (labels_id, entered) = (unique_id(), Trigger::new());
    let labels = move || {
        entered.track();
        each(untrack(|| state.read().list.labels()), |label| el("option", ()).attr("value", &label))
    };
    let selector = selector.attr("list", &labels_id).on("focus", move |_| entered.notify());
    let clear = move || {
        let query = &state.read().query;
        let clear = move || state.ask(&|query| *query = Query { order: query.order, ..Query::default() });
        when(query.narrows_beyond_selector() || !query.selector.is_empty(), || button("quiet", "Show all", clear))
    };
    let fields = (
        text_input("Search", "Name, id, state, version…", state.search),
        el("label.field", ("Label selector", selector)),
        el("datalist", live(labels)).attr("id", &labels_id),
        div("actions end", (div("", live(move || count(state, work))).attr("role", "status"), live(clear))),
    );
    let mistake = live(move || paragraph("message error", &state.read().mistake));
    (div("inline", fields).on("focusout", move |_| state.record()), div("", mistake).attr("id", &mistake_id).polite())
        .into()
}

fn count(state: State, work: Work) -> View {
    let model = state.read();
    let (shown, total) = (model.found.rows.len(), model.list.total());
    match model.phase {
        Phase::Empty | Phase::Partial if !work.is_running() => muted("The list is not complete."),
        Phase::Empty => waiting("Reading the clusters…"),
        Phase::Partial => waiting(&format!("Showing {shown} so far. More are coming…")),
        Phase::Whole if total == 0 => muted("You have no clusters in this Rancher yet."),
        Phase::Whole if shown == 0 => muted(&format!("None of {total} matches.")),
        Phase::Whole => muted(&format!("Showing {shown} of {total}.")),
    }
}

fn head(state: State, column: Column) -> View {
    let order = state.read().query.order;
    let is_current = order.column == column;
    let next = Order { column, is_descending: is_current && !order.is_descending };
    let title = match column {
        Column::Name => "Name",
        Column::State => "State",
        Column::Kind => "Kind",
        Column::Kubernetes => "Kubernetes",
        Column::Agent => "Agent",
        Column::Settings => "Agent settings",
        Column::Progress => "Progress",
    };
    let sort = button("link", title, move || state.ask(&|query| query.order = next));
    let direction = if order.is_descending { "descending" } else { "ascending" };
    el("th", sort).attr("scope", "col").attr_if(is_current, "aria-sort", direction)
}
