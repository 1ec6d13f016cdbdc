//! The table, of which only the rows in view are drawn. Each cluster keeps its elements while it is drawn, and the row
//! with the focus is drawn wherever it is, so neither news nor scrolling moves the focus.

use std::{cell::RefCell, rc::Rc, sync::Arc};

use drover_core::status::list::{Query, Row};
use leptos::prelude::{Mountable, Render, window_event_listener};
use wasm_bindgen::JsCast;
use web_sys::{Document, HtmlElement, KeyboardEvent, Node};

use super::{
    row::row,
    state::{Phase, State},
};
use crate::{host::Host, ui::*};

/// How many rows are drawn beyond each edge, for Tab and for a screen reader to move into.
const MARGIN: usize = 5;

struct Window {
    host: Host,
    scroller: HtmlElement,
    body: HtmlElement,
    query: Query,
    is_whole: bool,
    rows: Vec<Arc<Row>>,
    drawn: Vec<Drawn>,
}

struct Drawn {
    row: Arc<Row>,
    index: usize,
    element: HtmlElement,
    view: <View as Render>::State,
}

pub fn table(state: State, heads: View) -> View {
    let (host, window) = (Host::get(), Rc::new(RefCell::new(None::<Window>)));
    let redraw = || {
        let window = window.clone();
        move |event: web_sys::Event| window.borrow_mut().iter_mut().for_each(|window| window.handle(&event))
    };
    let resize = redraw();
    let resizing = window_event_listener(leptos::ev::resize, move |event| resize(event.into()));
    on_cleanup(move || resizing.remove());
    let body = el("tbody", ()).on("keydown", redraw());
    let row_count = move |table: HtmlElement| {
        let model = state.read();
        let count = if model.phase == Phase::Whole { (model.found.rows.len() + 1).to_string() } else { "-1".into() };
        _ = table.set_attribute("aria-rowcount", &count);
    };
    let table = el("table", (el("thead", heads.attr("aria-rowindex", "1")), body)).label("Clusters").effect(row_count);
    scrolling("Clusters", table).on("scroll", redraw()).effect(move |scroller| {
        let model = state.read();
        let mut window = window.borrow_mut();
        let window = window.get_or_insert_with(|| Window {
            host,
            body: child(&scroller, "tbody"),
            scroller,
            query: Query::default(),
            is_whole: false,
            rows: Vec::new(),
            drawn: Vec::new(),
        });
        window.is_whole = model.phase == Phase::Whole;
        window.show(model.found.rows.clone(), &model.query);
    })
}

impl Window {
    /// Starts a new query at the top. Otherwise the rows in view stay put, whatever came or went above them.
    fn show(&mut self, rows: Vec<Arc<Row>>, query: &Query) {
        let (height, scrolled) = (self.row_height(), self.scroller.scroll_top() as usize);
        let top = match self.rows.get(scrolled / height) {
            Some(first) if scrolled > 0 && *query == self.query => {
                query.order.place(&rows, first) * height + scrolled % height
            }
            _ => 0,
        };
        set_rows(&self.body, "height", rows.len());
        if top != scrolled {
            self.scroller.set_scroll_top(top as i32);
        }
        (self.rows, self.query) = (rows, query.clone());
        self.draw(self.focused());
    }

    /// Moves the focus for an arrow key, Page Up, Page Down, Home or End, and draws what is then in view.
    fn handle(&mut self, event: &web_sys::Event) {
        let focused = self.focused();
        let key = event.dyn_ref().map(KeyboardEvent::key).unwrap_or_default();
        let page = (self.scroller.client_height() as usize / self.row_height()).max(2) - 1;
        let next = match (focused, key.as_str()) {
            (Some(index), "ArrowDown") => index + 1,
            (Some(index), "ArrowUp") => index.saturating_sub(1),
            (Some(index), "PageDown") => index + page,
            (Some(index), "PageUp") => index.saturating_sub(page),
            (Some(_), "Home") => 0,
            (Some(_), "End") => usize::MAX,
            _ => return self.draw(focused),
        };
        event.prevent_default();
        let next = next.min(self.rows.len() - 1);
        self.draw(Some(next));
        if let Some(drawn) = self.drawn.iter().find(|drawn| drawn.index == next) {
            _ = child(&drawn.element, "button").focus();
        }
        self.draw(Some(next));
    }

    /// Draws the rows in view, and the one at `kept`.
    fn draw(&mut self, kept: Option<usize>) {
        let (height, top) = (self.row_height(), self.scroller.scroll_top() as usize);
        let bottom = top + self.scroller.client_height() as usize;
        let range = (top / height).saturating_sub(MARGIN)..self.rows.len().min(bottom / height + MARGIN);
        let mut wanted: Vec<usize> = range.clone().collect();
        if let Some(kept) = kept.filter(|kept| !range.contains(kept)) {
            wanted.insert(if kept < range.start { 0 } else { wanted.len() }, kept);
        }
        let focus = self.focus();
        // Filling the elements of a row that has gone is much quicker than making new ones.
        let (mut old, mut spare) = (Vec::new(), Vec::new());
        for drawn in std::mem::take(&mut self.drawn) {
            if wanted.iter().any(|index| self.rows[*index].cluster.id == drawn.row.cluster.id) {
                old.push(drawn);
                continue;
            }
            if drawn.element.contains(focus.as_ref()) {
                let options = web_sys::FocusOptions::new();
                options.set_prevent_scroll(true);
                _ = self.scroller.focus_with_options(&options);
            }
            spare.insert(0, drawn);
        }
        let (focus, mut next) = (self.focus(), None::<Node>);
        // An element that is moved loses the focus, so the others are moved around that one.
        for index in wanted.into_iter().rev() {
            let place = old.iter().position(|drawn| drawn.row.cluster.id == self.rows[index].cluster.id);
            let drawn = self.draw_row(index, place.map(|place| old.swap_remove(place)).or_else(|| spare.pop()));
            let is_in_place = drawn.element.is_connected() && drawn.element.next_sibling() == next;
            if !is_in_place && !drawn.element.contains(focus.as_ref()) {
                _ = self.body.insert_before(&drawn.element, next.as_ref());
            }
            next = Some(drawn.element.clone().into());
            self.drawn.push(drawn);
        }
        spare.iter_mut().for_each(|drawn| drawn.view.unmount());
    }

    fn draw_row(&self, index: usize, old: Option<Drawn>) -> Drawn {
        let new = self.rows[index].clone();
        let draw = || row(self.host, &new.cluster, index, self.is_whole);
        let view = match old {
            Some(old) if old.index == index && Arc::ptr_eq(&old.row, &new) => return old,
            Some(mut old) => {
                draw().rebuild(&mut old.view);
                old.view
            }
            None => draw().build(),
        };
        let element: HtmlElement = view.elements().swap_remove(0).unchecked_into();
        set_rows(&element, "top", index);
        Drawn { row: new, index, element, view }
    }

    /// The index of the cluster whose row has the focus.
    fn focused(&self) -> Option<usize> {
        let focus = self.focus();
        let drawn = self.drawn.iter().find(|drawn| drawn.element.contains(focus.as_ref()))?;
        self.rows.iter().position(|row| row.cluster.id == drawn.row.cluster.id)
    }

    /// Inside the dashboard the root is a shadow root, which has this property as a document does.
    fn focus(&self) -> Option<Node> {
        self.body.get_root_node().unchecked_into::<Document>().active_element().map(Into::into)
    }

    /// The style sheet decides, by the width.
    fn row_height(&self) -> usize {
        (self.body.offset_height() as usize / self.rows.len().max(1)).max(40)
    }
}

fn child(parent: &HtmlElement, selector: &str) -> HtmlElement {
    parent.query_selector(selector).ok().flatten().expect("it is part of the view").unchecked_into()
}

/// Sets a length to the height of `count` rows.
fn set_rows(element: &HtmlElement, property: &str, count: usize) {
    _ = element.style().set_property(property, &format!("calc({count} * var(--row))"));
}
