//! The agents' environment variables, and the proxy that is written into them.

use drover_model::{file::proxy, tree::Node};

use super::affinity::only_in_yaml;
use crate::{
    form::{Input, Slot, list, text_field, toggle},
    ui::*,
};

pub fn variable_list(at: Slot) -> View {
    let row = |at: Slot| {
        let value = div("wide", text_field(at.key("value"), "Value").input(Input::Text));
        (text_field(at.key("name"), "Variable"), value, only_in_yaml(at, &["name", "value"])).into()
    };
    list(at, "variable", "{name: ''}", row)
}

/// The proxy's address, and its login among the secrets.
pub fn proxy_fields(variables: Slot, login: Slot) -> View {
    let labels = ["The proxy needs a login", "Proxy user name", "Proxy password"];
    (proxy_address(variables, Some(login)), login_fields(login, labels)).into()
}

/// One address that sets the proxy's variables. A login typed into it moves to `login`, if there is such a place.
pub fn proxy_address(variables: Slot, login: Option<Slot>) -> View {
    let read = memo(move || variables.with(|list| proxy::address_in(list).to_owned()));
    let places = login.map(|login| [login.key("username"), login.key("password")]);
    let write = move |typed: String| {
        let mut address = typed.trim().to_owned();
        if let Some(((bare, found), [username, password])) = proxy::split_login(&address).zip(places) {
            username.set_text(&found.username);
            password.set_text(found.password.expose());
            address = bare;
        }
        let list = proxy::set_address(&variables.peek(), &address);
        variables.set(if list.items().is_empty() { Node::Null } else { list });
    };
    text_field(variables.key("proxy"), "HTTP proxy")
        .placeholder("http://proxy.example.com:3128")
        .read(read)
        .write(write)
        .hint("Sets `HTTP_PROXY` and `HTTPS_PROXY`, with a `NO_PROXY` that keeps the cluster's own traffic direct.")
        .into()
}

/// A login among the secrets. While it is switched on, both of its parts are required.
pub fn login_fields(at: Slot, labels: [&'static str; 3]) -> View {
    let field = move |key, label, input| {
        let at = at.key(key);
        text_field(at, label).input(input).write(move |typed| at.set(Node::text(&typed)))
    };
    let fields =
        move || div("row", (field("username", labels[1], Input::Text), field("password", labels[2], Input::Password)));
    toggle(at, labels[0], || Node::Map(Vec::new()), fields)
}
