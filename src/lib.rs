//! Drover's page. A host calls [`mount`]; the rules are in `drover-core`.

mod agents;
mod app;
mod browser;
mod check;
mod connected;
mod form;
mod host;
mod import;
mod page;
mod profiles;
mod rollouts;
mod turtles;
mod ui;
mod wizard;

use std::{any::Any, cell::OnceCell, rc::Rc};

use wasm_bindgen::prelude::*;

use crate::{
    host::{Host, HostOptions},
    page::Page,
    ui::*,
};

/// A running Drover.
#[wasm_bindgen]
pub struct Mounted {
    /// The view sets this, since it owns the signal.
    page: Rc<OnceCell<RwSignal<Page>>>,
    /// Dropping this removes the elements and stops all work.
    _view: Box<dyn Any>,
}

/// Starts Drover inside `element`.
#[wasm_bindgen]
pub fn mount(element: web_sys::HtmlElement, options: HostOptions) -> Mounted {
    let page = Rc::new(OnceCell::new());
    let shown = page.clone();
    let view = leptos::mount::mount_to_renderer(&element, move || {
        let page = *shown.get_or_init(|| RwSignal::new(Page::parse(&options.route())));
        provide_context(Host::new(options, page));
        app::app()
    });
    Mounted { page, _view: Box::new(view) }
}

#[wasm_bindgen]
impl Mounted {
    /// Shows the page at `route`.
    pub fn show(&self, route: &str) {
        self.page.get().inspect(|page| page.set(Page::parse(route)));
    }

    /// Removes Drover, and frees everything that it holds.
    pub fn unmount(self) {}
}
