//! One cluster's row.

use drover_core::status::{Summary, list::Column};

use crate::{connected::progress::progress_badge, host::Host, page::Page, ui::*};

/// The row at `index`. Until the list `is_whole`, only what a management cluster tells by itself is known.
pub fn row(host: Host, cluster: &Summary, index: usize, is_whole: bool) -> View {
    let id = cluster.id.clone();
    let name = button("link", &cluster.name, move || host.go(&Page::Cluster(id.clone())));
    let cell = |column: Column| {
        let text = column.text(cluster);
        let (content, more) = match column {
            Column::State => (state_badge(cluster), cluster.message.as_str()),
            Column::Kind | Column::Settings | Column::Progress if !is_whole => ("…".into(), ""),
            Column::Kind if !text.eq_ignore_ascii_case(&cluster.provider) => {
                ((&text, " ", el("span.muted", &cluster.provider)).into(), "")
            }
            Column::Settings if cluster.settings.is_empty() => (el("span.muted", sentence(&text)), ""),
            Column::Settings => (sentence(&text).into(), text.as_str()),
            Column::Progress => {
                let behind = cluster.agents.iter().find(|agent| agent.progress == cluster.progress());
                (progress_badge(cluster.progress()), behind.map_or("", |agent| &agent.detail))
            }
            _ => (text.as_str().into(), ""),
        };
        el("td", content).attr_if(!more.is_empty(), "title", &sentence(more))
    };
    let name = row_head((name.attr("title", &cluster.name), el("code", &cluster.id)).into());
    el("tr", (name, each(&Column::ALL[1..], |column| cell(*column)))).attr("aria-rowindex", &(index + 2).to_string())
}

pub fn state_badge(cluster: &Summary) -> View {
    let tone = match (cluster.is_connected && !cluster.has_error, cluster.has_connected) {
        (true, _) => "success",
        (_, true) => "error",
        _ => "info",
    };
    badge(tone, &sentence(&cluster.state))
}
