//! The frame around every page.

use leptos::prelude::*;

use crate::{
    browser,
    host::{Home, Host},
    page::Page,
    ui::{Notices, Reveal},
    wizard::{Wizard, WizardPage},
};

#[component]
pub fn App() -> impl IntoView {
    let host = Host::get();
    provide_context(Reveal(RwSignal::new(false)));
    let notices = Notices::provide();
    let wizard = Wizard::restore();
    let step = Memo::new(move |_| match host.page.get() {
        Page::Add(step) => step,
    });
    view! {
        <div class="drover">
            {(host.home != Home::Dashboard).then(|| view! { <Masthead /> })}
            <WizardPage wizard step />
            {notices.view()}
        </div>
    }
}

#[component]
fn Masthead() -> impl IntoView {
    view! {
        <header class="masthead">
            <span class="brand"><img src="icon.svg" alt="" width="28" height="28" />"Drover"</span>
            <span class="muted tagline">"Runs on your machine and sends nothing anywhere."</span>
            <ThemeSwitch />
        </header>
    }
}

#[component]
fn ThemeSwitch() -> impl IntoView {
    const KEY: &str = "drover.theme";
    let theme = RwSignal::new(browser::stored(KEY).unwrap_or_else(|| "system".into()));
    Effect::new(move |_| document().document_element().map(|root| root.set_attribute("data-theme", &theme.get())));
    let choose = move |event| {
        theme.set(event_target_value(&event));
        browser::store(KEY, &theme.get_untracked());
    };
    let themes = [("system", "System theme"), ("light", "Light"), ("dark", "Dark")];
    let option = move |(key, title)| view! { <option value=key selected=theme.get_untracked() == key>{title}</option> };
    view! { <select class="compact" aria-label="Theme" on:change=choose>{themes.map(option)}</select> }
}
