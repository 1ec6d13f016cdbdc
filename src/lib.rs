//! Drover's page. A host calls [`mount`]; the rules are in `drover-core`.

mod agents;
mod app;
mod browser;
mod check;
mod connected;
mod form;
mod host;
mod import;
mod leaving;
mod page;
mod profiles;
mod rollouts;
mod secrets;
mod turtles;
mod ui;
mod wizard;

use std::{any::Any, cell::OnceCell, rc::Rc};

use wasm_bindgen::prelude::*;

use crate::{
    host::{Host, HostOptions},
    import::Import,
    page::Page,
    ui::*,
};

/// A running Drover.
#[wasm_bindgen]
pub struct Mounted {
    /// The view sets this, since it owns the signals.
    state: Rc<OnceCell<(RwSignal<Page>, Import)>>,
    /// Dropping this removes the elements and stops all work.
    _view: Box<dyn Any>,
}

/// Starts Drover inside `element`.
#[wasm_bindgen]
pub fn mount(element: web_sys::HtmlElement, options: HostOptions) -> Mounted {
    let state = Rc::new(OnceCell::new());
    let shared = state.clone();
    let view = leptos::mount::mount_to_renderer(&element.clone(), move || {
        let page = RwSignal::new(Page::parse(&options.route()));
        provide_context(Host::new(element, options, page));
        let view = app::app();
        _ = shared.set((page, expect_context()));
        view
    });
    Mounted { state, _view: Box::new(view) }
}

#[wasm_bindgen]
impl Mounted {
    /// Shows the page at `route`.
    pub fn show(&self, route: &str) {
        self.state.get().inspect(|(page, _)| page.set(Page::parse(route)));
    }

    /// What to tell the user before [`Mounted::unmount`]; empty if there is nothing.
    pub fn warning(&self) -> String {
        self.state.get().map(|(_, import)| leaving::warning(*import)).unwrap_or_default()
    }

    /// Removes Drover, and frees everything that it holds.
    pub fn unmount(self) {}
}
