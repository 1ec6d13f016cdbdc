//! The frame around every page.

use leptos::prelude::*;

use crate::{
    browser,
    check::{Evidence, check_page},
    connected::{self, ClusterList, ClusterPage, Connection, Link},
    host::{Home, Host},
    page::{Page, Step},
    ui::*,
    wizard::{Wizard, WizardPage},
};

#[component]
pub fn App() -> impl IntoView {
    let host = Host::get();
    provide_context(Reveal(RwSignal::new(false)));
    provide_context(Evidence::new());
    let notices = Notices::provide();
    let wizard = Wizard::restore();
    let connection = Connection::provide(wizard.server);
    let page = memo(move || match (host.page.get(), connection.link.get()) {
        (Page::Start, Link::Offline) => Page::Add(Step::Route),
        (page @ (Page::Add(_) | Page::Turtles), Link::Offline) | (page @ Page::Check, _) => page,
        (Page::Start | Page::Connect, Link::Up) => Page::Clusters(Vec::new()),
        (page, Link::Up) => page,
        _ => Page::Connect,
    });
    let content = move || match page.get() {
        Page::Add(step) => view! { <WizardPage wizard step /> }.into_any(),
        Page::Clusters(ids) => view! { <ClusterList ids /> }.into_any(),
        Page::Cluster(id) => view! { <ClusterPage id /> }.into_any(),
        Page::Check => check_page(),
        Page::Turtles => view! { <crate::turtles::TurtlesPage /> }.into_any(),
        Page::Start | Page::Connect => connected::connect_page(connection),
    };
    let navigation = move || {
        let item = |label, target: Page, is_current: bool| {
            button(if is_current { "quiet current" } else { "quiet" }, label, move || host.go(&target))
        };
        let is_adding = matches!(page.get(), Page::Add(_));
        let add = item("Add a cluster", Page::Add(Step::Route), is_adding);
        let is_checking = page.get() == Page::Check;
        let check = item("Check", Page::Check, is_checking);
        let turtles = item("Cluster API", Page::Turtles, page.get() == Page::Turtles);
        let is_first = !is_adding && !is_checking && page.get() != Page::Turtles;
        match connection.link.get() {
            Link::Up => vec![item("Clusters", Page::Clusters(Vec::new()), is_first), add, check, turtles],
            Link::Offline => vec![add, check, turtles, item("Connect", Page::Connect, is_first)],
            Link::Opening | Link::Failed(_) => Vec::new(),
        }
        .into_any()
    };
    let place = move || match &*wizard.server.read() {
        Some(server) => format!("{} · {}", server.url.as_str().trim_start_matches("https://"), server.version),
        None if connection.link.get() == Link::Offline => "Offline: nothing is sent anywhere".into(),
        None => String::new(),
    };
    let is_embedded = host.home == Home::Dashboard;
    view! {
        <div class="drover">
            <div class="masthead" role=(!is_embedded).then_some("banner")>
                <span class="brand">"Drover"</span>
                <nav class="actions" aria-label="Drover">{live(navigation)}</nav>
                <span class="muted tagline">{live(place)}</span>
                {(!is_embedded).then(ThemeSwitch)}
            </div>
            <div role=(!is_embedded).then_some("main")>{live(content)}</div>
            {notices.view()}
        </div>
    }
}

#[component]
fn ThemeSwitch() -> impl IntoView {
    const KEY: &str = "drover.theme";
    let apply = |theme: &str| document().document_element().map(|root| root.set_attribute("data-theme", theme));
    let theme = RwSignal::new(browser::stored(KEY).unwrap_or_else(|| "system".into()));
    apply(&theme.get_untracked());
    let choose = move |event| {
        theme.set(event_target_value(&event));
        apply(&theme.get_untracked());
        browser::store(KEY, &theme.get_untracked());
    };
    let themes = [("system", "System theme"), ("light", "Light"), ("dark", "Dark")]
        .map(|(key, title)| (key.into(), title.into()));
    view! { <select class="compact" aria-label="Theme" on:change=choose>{choices(themes.into(), theme.into())}</select> }
}
