//! Titles, sections, folds and tables.

use super::*;

/// A page's title. It takes the focus when the page appears, so that keyboards and screen readers start there.
pub fn title(text: impl Into<View>, lead: &str) -> View {
    fn erased(text: View, lead: &str) -> View {
        (el("h1", text).attr("tabindex", "-1").effect(|heading| _ = heading.focus()), paragraph("lead", lead)).into()
    }
    erased(text.into(), lead)
}

pub fn section(title: &str, lead: &str, content: impl Into<View>) -> View {
    fn erased(title: &str, lead: &str, content: View) -> View {
        el("section.section", (el("h2", title), muted(lead), content))
    }
    erased(title, lead, content.into())
}

/// A section that is closed unless it starts with something in it.
pub fn fold(title: &str, is_open: bool, content: impl Into<View>) -> View {
    fn erased(title: &str, is_open: bool, content: View) -> View {
        el("details.fold", (el("summary", title), div("stack", content))).attr_if(is_open, "open", "")
    }
    erased(title, is_open, content.into())
}

/// A box that scrolls sideways, by keyboard too.
pub fn scrolling(label: &str, content: View) -> View {
    div("scroll", content).attr("tabindex", "0").group(label)
}

/// A table whose rows come from [`table_row`].
pub fn table(label: &str, heads: &[&str], rows: View) -> View {
    let heads = el("tr", each(heads, |head| column_head(head)));
    scrolling(label, el("table.clusters", (el("thead", heads), el("tbody", rows))))
}

pub fn table_row(name: View, cells: Vec<View>) -> View {
    el("tr", (row_head(name), each(cells, |cell| el("td", cell))))
}

pub fn column_head(text: &str) -> View {
    el("th", text).attr("scope", "col")
}

pub fn row_head(content: View) -> View {
    el("th", content).attr("scope", "row")
}
