//! Where Drover runs. The host owns the address bar and the history.

use wasm_bindgen::prelude::*;

use crate::{page::Page, ui::*};

#[wasm_bindgen]
extern "C" {
    /// What the host passes to `mount`; `public/drover-app.d.ts` describes it.
    pub type HostOptions;
    #[wasm_bindgen(method, getter)]
    fn home(this: &HostOptions) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn route(this: &HostOptions) -> String;
    #[wasm_bindgen(method)]
    fn navigate(this: &HostOptions, route: &str, replace: bool);
}

#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    Static,
    Serve,
    Dashboard,
}

#[derive(Clone, Copy)]
pub struct Host {
    pub home: Home,
    pub page: RwSignal<Page>,
    options: StoredValue<HostOptions, LocalStorage>,
    element: StoredValue<web_sys::HtmlElement, LocalStorage>,
}

impl Host {
    pub fn new(element: web_sys::HtmlElement, options: HostOptions, page: RwSignal<Page>) -> Self {
        let home = match options.home().as_str() {
            "serve" => Home::Serve,
            "dashboard" => Home::Dashboard,
            _ => Home::Static,
        };
        Self { home, page, options: StoredValue::new_local(options), element: StoredValue::new_local(element) }
    }

    pub fn get() -> Self {
        expect_context()
    }

    /// Leaves a cluster file, or with `None` no longer, where `public/recovery.js` finds it after a panic.
    pub fn keep_for_recovery(self, id: &str, file: Option<&str>) {
        let name = format!("data-unsaved-{id}");
        self.element.try_with_value(|element| match file {
            Some(file) => element.set_attribute(&name, file),
            None => element.remove_attribute(&name),
        });
    }

    pub fn go(self, page: &Page) {
        self.options.try_with_value(|options| options.navigate(&page.route(), false));
    }

    /// As [`Host::go`], but with no new entry in the history.
    pub fn replace(self, page: &Page) {
        self.options.try_with_value(|options| options.navigate(&page.route(), true));
    }
}
