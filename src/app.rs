//! The frame around every page.

use crate::{
    browser,
    check::{Evidence, check_page},
    connected::{self, Connection, Link},
    host::{Home, Host},
    import::{Import, import_page},
    page::{Page, Step},
    secrets::SecretsFile,
    ui::*,
    wizard::{Wizard, wizard_page},
};

pub fn app() -> View {
    let host = Host::get();
    provide_context(Reveal(RwSignal::new(false)));
    provide_context(Evidence::new());
    let notices = Notices::provide();
    SecretsFile::provide();
    let wizard = Wizard::restore();
    let connection = Connection::provide(wizard.server);
    let import = Import::new(connection);
    provide_context(import);
    crate::leaving::guard(import);
    let page = memo(move || match (host.page.get(), connection.link.get()) {
        (Page::Start, Link::Offline) => Page::Add(Step::Route),
        (page @ (Page::Add(_) | Page::Import | Page::Turtles), Link::Offline) | (page @ Page::Check, _) => page,
        // The list follows its own query, and is not drawn anew for it.
        (Page::Start | Page::Connect | Page::Clusters(_), Link::Up) => Page::Clusters(Default::default()),
        (page, Link::Up) => page,
        _ => Page::Connect,
    });
    let content = move || match page.get() {
        Page::Add(step) => wizard_page(wizard, step),
        Page::Clusters(_) => connected::cluster_list(),
        Page::Cluster(id) => connected::cluster_page(id),
        Page::Profiles => crate::profiles::profiles_page(),
        Page::Rollouts => crate::rollouts::rollouts_page(),
        Page::Import => import_page(import),
        Page::Check => check_page(),
        Page::Turtles => crate::turtles::turtles_page(),
        Page::Start | Page::Connect => connected::connect_page(connection),
    };
    // The way back to the list keeps its filter. Not every host has a history that would.
    let last_list = StoredValue::new(Page::Clusters(Default::default()));
    effect(move || {
        if let list @ Page::Clusters(_) = host.page.get() {
            last_list.set_value(list);
        }
    });
    let navigation = move || {
        let anywhere = [
            ("Add a cluster", Page::Add(Step::Route)),
            ("Import many", Page::Import),
            ("Check", Page::Check),
            ("Cluster API", Page::Turtles),
        ];
        let connected = [
            ("Clusters", Page::Clusters(Default::default())),
            ("Profiles", Page::Profiles),
            ("Rollouts", Page::Rollouts),
        ];
        let items = match connection.link.get() {
            Link::Up => [&connected[..], &anywhere].concat(),
            Link::Offline => [&anywhere[..], &[("Connect", Page::Connect)]].concat(),
            Link::Opening | Link::Failed(_) => Vec::new(),
        };
        let current = match page.get() {
            Page::Add(_) => Page::Add(Step::Route),
            Page::Cluster(_) => Page::Clusters(Default::default()),
            other => other,
        };
        each(items, |(label, target)| {
            let is_current = target == current;
            let class = if is_current { "quiet current" } else { "quiet" };
            let state = when(target == Page::Rollouts && !is_current, crate::rollouts::reminder);
            let go = move || match (&target, page.get_untracked()) {
                (Page::Clusters(_), now) if now != target => host.go(&last_list.get_value()),
                _ => host.go(&target),
            };
            (button(class, label, go).attr_if(is_current, "aria-current", "page"), state)
        })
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
    .keep_focus()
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
