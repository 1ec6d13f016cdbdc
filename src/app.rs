//! The frame around every page.

use crate::{
    browser,
    check::{Evidence, check_page},
    connected::{self, Connection, Link},
    host::{Home, Host},
    page::{Page, Step},
    ui::*,
    wizard::{Wizard, wizard_page},
};

pub fn app() -> View {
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
        Page::Add(step) => wizard_page(wizard, step),
        Page::Clusters(ids) => connected::cluster_list(ids),
        Page::Cluster(id) => connected::cluster_page(id),
        Page::Check => check_page(),
        Page::Turtles => crate::turtles::turtles_page(),
        Page::Start | Page::Connect => connected::connect_page(connection),
    };
    let navigation = move || {
        let item = |label: &str, target: Page, is_current: bool| {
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
    };
    let place = move || match &*wizard.server.read() {
        Some(server) => format!("{} · {}", server.url.as_str().trim_start_matches("https://"), server.version),
        None if connection.link.get() == Link::Offline => "Offline: nothing is sent anywhere".into(),
        None => String::new(),
    };
    let is_alone = host.home != Home::Dashboard;
    let masthead = (
        el("span.brand", "Drover"),
        el("nav.actions", live(navigation)).label("Drover"),
        el("span.muted.tagline", live(place)),
        when(is_alone, theme_switch),
    );
    div(
        "drover",
        (
            div("masthead", masthead).attr_if(is_alone, "role", "banner"),
            div("", live(content)).attr_if(is_alone, "role", "main"),
            notices.view(),
        ),
    )
}

fn theme_switch() -> View {
    const KEY: &str = "drover.theme";
    let apply = |theme: &str| document().document_element().map(|root| root.set_attribute("data-theme", theme));
    let theme = RwSignal::new(browser::stored(KEY).unwrap_or_else(|| "system".into()));
    apply(&theme.get_untracked());
    let choose = move |chosen: String| {
        apply(&chosen);
        browser::store(KEY, &chosen);
        theme.set(chosen);
    };
    let themes = [("system", "System theme"), ("light", "Light"), ("dark", "Dark")]
        .map(|(key, title)| (key.into(), title.into()));
    el("select.compact", choices(themes.into(), memo(move || theme.get()))).label("Theme").on_change(choose)
}
