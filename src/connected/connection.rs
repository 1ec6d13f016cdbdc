//! The connection to Rancher, and the page that shows while there is none.

use std::collections::HashMap;

use drover_model::{
    server::{Server, ServerUrl},
    text::shell_word,
};
use drover_ops::{Browser, Error, Rancher};
use leptos::prelude::location;

use super::{editor::Session, failure};
use crate::{
    host::{Home, Host},
    page::{Page, Step},
    profiles::Target,
    ui::*,
};

#[derive(Clone, PartialEq)]
pub enum Link {
    Offline,
    Opening,
    Failed(Error),
    Up,
}

#[derive(Clone, Copy)]
pub struct Connection {
    pub link: RwSignal<Link>,
    /// Each cluster's unsaved edits and last save, kept while the user looks at other pages.
    pub sessions: StoredValue<HashMap<String, Session>>,
    /// The clusters that the list hands to the profiles.
    pub target: StoredValue<Option<Target>>,
    rancher: StoredValue<Option<Rancher>, LocalStorage>,
    server: RwSignal<Option<Server>>,
    host: Host,
}

impl Connection {
    /// Connects at once wherever the host implies a Rancher. Its facts go to `server`.
    pub fn provide(server: RwSignal<Option<Server>>) -> Self {
        let (link, rancher) = (RwSignal::new(Link::Offline), StoredValue::new_local(None));
        let connection = Self {
            link,
            sessions: StoredValue::default(),
            target: StoredValue::default(),
            rancher,
            server,
            host: Host::get(),
        };
        provide_context(connection);
        if connection.host.home != Home::Static {
            connection.open();
        }
        connection
    }

    pub fn get() -> Self {
        expect_context()
    }

    pub fn rancher(self) -> Rancher {
        self.rancher.get_value().expect("connected pages are shown only once there is a connection")
    }

    pub fn has_edits(self) -> bool {
        self.sessions.read_value().values().any(Session::is_edited)
    }

    fn open(self) {
        let transport = if self.host.home == Home::Serve { Browser::served() } else { Browser::same_origin() };
        self.link.set(Link::Opening);
        spawn_local(async move {
            let link = Rancher::connect(transport).await.map_or_else(
                |error| Link::Failed(error.into()),
                |rancher| {
                    self.server.try_set(Some(rancher.server().clone()));
                    self.rancher.try_set_value(Some(rancher));
                    Link::Up
                },
            );
            self.link.try_set(link);
        });
    }
}

pub fn connect_page(connection: Connection) -> View {
    let offline = move || {
        connection.link.set(Link::Offline);
        connection.host.go(&Page::Add(Step::Route));
    };
    let content = move || match connection.link.get() {
        Link::Failed(error) => {
            let retry = button("primary", "Try again", move || connection.open());
            (failure(&error), div("actions", (retry, button("", "Work offline", offline)))).into()
        }
        Link::Offline if connection.host.home == Home::Static => ask_for_address(connection),
        Link::Offline => div("", button("primary", "Connect", move || connection.open())),
        Link::Opening | Link::Up => waiting("Connecting to Rancher…"),
    };
    div("stack column page", (title("Connect to Rancher", ""), live(content)))
}

fn ask_for_address(connection: Connection) -> View {
    let (address, is_blocked) = (RwSignal::new(String::new()), RwSignal::new(false));
    let parsed = move || {
        address.get().parse::<ServerUrl>().map_or_else(|_| "https://rancher.example.com".into(), |url| url.to_string())
    };
    let submit = move || {
        // Rancher sends no CORS headers, and this page's own policy forbids other origins, so no other call can succeed.
        let own = format!("{}/", location().origin().unwrap_or_default());
        if format!("{}/", address.get_untracked().trim()).starts_with(&own) {
            connection.open()
        } else {
            is_blocked.set(true)
        }
    };
    let command = memo(move || format!("RANCHER_URL={} drover serve", shell_word(&parsed())));
    let way_round = move || {
        let why = "Rancher lets no page from another address call it. Run this, and open the link that it prints.";
        let how = "Set `RANCHER_TOKEN` to an API key, or log in with the Rancher CLI. Or install Drover as a Rancher UI extension or a browser extension.";
        when(is_blocked.get(), || (banner("info", why), live_command(command, command), muted(how)))
    };
    (
        muted("Connected, Drover creates the cluster, follows it to Active, and edits any cluster's agents."),
        inline_form(text_input("Rancher address", "https://rancher.example.com", address), "Connect", submit),
        live(way_round),
    )
        .into()
}
