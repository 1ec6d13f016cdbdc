//! The agents' environment variables, and the proxy that is written into them.

use drover_core::{proxy, tree::Node};
use leptos::prelude::*;
use secrecy::ExposeSecret;

use super::affinity::only_in_yaml;
use crate::form::{Input, List, Slot, TextField, Toggle};
use crate::ui::*;

#[component]
pub fn Variables(at: Slot) -> impl IntoView {
    let row = |at: Slot| {
        view! {
            <TextField at=at.key("name") label="Variable" />
            <div class="wide"><TextField at=at.key("value") label="Value" input=Input::Text /></div>
            {only_in_yaml(at, &["name", "value"])}
        }
        .into_any()
    };
    view! { <List at noun="variable" fresh="{name: ''}" row /> }
}

/// One address that sets the proxy's variables. A login typed into it moves to `login`, among the secrets.
#[component]
pub fn Proxy(variables: Slot, login: Slot) -> impl IntoView {
    let read = memo(move || variables.with(|list| proxy::address_in(list).to_owned()));
    let (username, password) = (login.key("username"), login.key("password"));
    let write = move |typed: String| {
        let mut address = typed.trim().to_owned();
        if let Some((bare, found)) = proxy::split_login(&address) {
            username.set_text(&found.username);
            password.set_text(found.password.expose_secret());
            address = bare;
        }
        let list = proxy::set_address(&variables.peek(), &address);
        variables.set(if list.items().is_empty() { Node::Null } else { list });
    };
    view! {
        <TextField at=variables.key("proxy") label="HTTP proxy" placeholder="http://proxy.example.com:3128" read write
            hint="Sets `HTTP_PROXY` and `HTTPS_PROXY`, with a `NO_PROXY` that keeps the cluster's own traffic direct." />
        <LoginFields at=login labels=["The proxy needs a login", "Proxy user name", "Proxy password"] />
    }
}

/// A login among the secrets. While it is switched on, both of its parts are required.
#[component]
pub fn LoginFields(at: Slot, labels: [&'static str; 3]) -> impl IntoView {
    let field = move |key, label, input| {
        let at = at.key(key);
        view! { <TextField at label input write=move |typed: String| at.set(Node::text(&typed)) /> }
    };
    view! {
        <Toggle at label=labels[0] fresh=|()| Node::Map(Vec::new())>
            <div class="row">{field("username", labels[1], Input::Text)}{field("password", labels[2], Input::Password)}</div>
        </Toggle>
    }
}
