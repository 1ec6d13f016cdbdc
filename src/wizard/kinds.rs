//! The five kinds of cluster, side by side.

use drover_core::advice::{ASPECTS, Advice, Kind, WORKLOADS};

use crate::ui::*;

/// The column of the kind that `advice` recommends is marked.
pub fn kinds(advice: Memo<Option<Advice>>) -> View {
    let marked = move |cell: View, kind: Kind, is_destructive: bool| {
        cell.live_attr("class", move || {
            let is_chosen = advice.with(|advice| advice.as_ref().is_some_and(|advice| advice.kind == kind));
            Some([["", "danger"], ["chosen", "chosen danger"]][usize::from(is_chosen)][usize::from(is_destructive)])
        })
    };
    let row = |(index, aspect): (usize, &str)| {
        let cell = |kind: Kind| {
            marked(el("td", kind.facts()[index]), kind, index == ASPECTS.len() - 1 && kind.is_destroyed_by_deletion())
        };
        el("tr", (row_head(aspect.into()), each(Kind::ALL, cell)))
    };
    let heads = (column_head("Administering"), each(Kind::ALL, |kind| marked(column_head(kind.title()), kind, false)));
    let shared = (row_head("Running workloads".into()), el("td", "The same for every kind").attr("colspan", "5"));
    let rows = (each(ASPECTS.into_iter().enumerate(), row), el("tr.shared", shared));
    let table = el("table.kinds", (el("thead", el("tr", heads)), el("tbody", rows)));
    section("The five kinds, side by side", WORKLOADS, scrolling("The five kinds", table))
}
