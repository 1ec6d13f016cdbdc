//! The variables that send an agent through an HTTP proxy.

use std::net::Ipv4Addr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use secrecy::ExposeSecret;

use crate::{
    Login,
    model::EnvVar,
    redact,
    tree::{Node, Path},
};

/// The variables that name the proxy.
pub const PROXY_VARIABLES: [&str; 2] = ["HTTP_PROXY", "HTTPS_PROXY"];
/// The variable that lists what is dialled directly.
pub const NO_PROXY: &str = "NO_PROXY";
/// Loopback, the private ranges that service and pod networks usually come from, GKE's default service range, and
/// the cluster's own names.
pub const SOUND_NO_PROXY: &str =
    "localhost,127.0.0.0/8,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,34.118.224.0/20,.svc,.cluster.local";

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// A variable with a plain value.
pub fn variable(name: &str, value: impl Into<String>) -> EnvVar {
    EnvVar { name: name.into(), value: Some(value.into()), value_from: None }
}

/// The variables for the proxy at `url`, with a sound `NO_PROXY`.
pub fn variables(url: &str) -> Vec<EnvVar> {
    PROXY_VARIABLES.iter().map(|name| variable(name, url)).chain([variable(NO_PROXY, SOUND_NO_PROXY)]).collect()
}

/// A variable's plain value.
pub(crate) fn value_of(variable: &EnvVar) -> &str {
    variable.value.as_deref().unwrap_or_default()
}

/// Whether a variable of this name holds a proxy's address.
pub(crate) fn names_proxy(name: &str) -> bool {
    PROXY_VARIABLES.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// The entries that `NO_PROXY` needs and lacks, if a proxy is set. Any network counts as the service network,
/// since the cluster file does not say which one that is.
pub fn missing_exceptions(variables: &[EnvVar]) -> Vec<&'static str> {
    let has_proxy = variables.iter().any(|variable| names_proxy(&variable.name) && !value_of(variable).is_empty());
    let lists = || variables.iter().filter(|variable| variable.name.eq_ignore_ascii_case(NO_PROXY));
    let entries = || lists().flat_map(|list| value_of(list).split(',')).map(str::trim);
    if !has_proxy || entries().any(|entry| entry == "*") || lists().any(|list| list.value_from.is_some()) {
        return Vec::new();
    }
    let address = |entry: &str| entry.split('/').next()?.parse::<Ipv4Addr>().ok();
    let has_network = entries().filter_map(address).any(|address| !address.is_loopback() && !address.is_unspecified());
    let networks = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"].into_iter().filter(|_| !has_network);
    let is_covered =
        |domain: &str| entries().any(|entry| domain.ends_with(&format!(".{}", entry.trim_start_matches(['*', '.']))));
    networks.chain([".svc", ".cluster.local"].into_iter().filter(|domain| !is_covered(domain))).collect()
}

/// The proxy's address in a draft's list of variables; empty if there is none.
pub fn address_in(variables: &Node) -> &str {
    let proxy = variables.items().iter().find(|variable| names_proxy(variable.field("name").as_str()));
    proxy.map_or("", |variable| variable.field("value").as_str())
}

/// A draft's list of variables, pointed at the proxy at `address`, or at none if that is empty. Other variables
/// stay, and so does a `NO_PROXY` that the user wrote.
pub fn set_address(list: &Node, address: &str) -> Node {
    let name = |variable: &Node| variable.field("name").as_str().to_owned();
    let mut items = list.items().to_vec();
    if address.is_empty() {
        items.retain(|item| !names_proxy(&name(item)) && *item != Node::of(&variable(NO_PROXY, SOUND_NO_PROXY)));
        return Node::List(items);
    }
    for item in items.iter_mut().filter(|item| names_proxy(&name(item))) {
        item.set(&Path::of(&["value"]), Node::text(address));
    }
    let is_missing = |wanted: &&EnvVar| !list.items().iter().any(|item| name(item).eq_ignore_ascii_case(&wanted.name));
    items.extend(variables(address).iter().filter(is_missing).map(Node::of));
    Node::List(items)
}

/// A proxy's address without its login, and that login.
pub fn split_login(url: &str) -> Option<(String, Login)> {
    let range = redact::login_in(url)?;
    let (username, password) = url[range.clone()].split_once(':')?;
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let bare = format!("{}{}", &url[..range.start], &url[range.end + 1..]);
    Some((bare, Login { username: decode(username), password: decode(password).into() }))
}

/// Whether the variables name a proxy, and have a login for none.
pub fn lacks_login(variables: &[EnvVar]) -> bool {
    let addresses = || variables.iter().filter(|variable| names_proxy(&variable.name)).map(value_of);
    addresses().any(|address| !address.is_empty()) && !addresses().any(|address| address.contains('@'))
}

/// What to say where a cluster has `proxyLogin` and [`lacks_login`].
pub(crate) const NO_LOGIN: &str = "the proxy needs a login; give it with the secrets, under `proxy`";

/// The variables, with `login` written into each proxy address that has none.
pub(crate) fn with_login(variables: &[EnvVar], login: Option<&Login>) -> Vec<EnvVar> {
    let mut variables = variables.to_vec();
    let Some(Login { username, password }) = login else { return variables };
    let [username, password] =
        [username, password.expose_secret()].map(|text| utf8_percent_encode(text, ESCAPED).to_string());
    let addresses = variables.iter_mut().filter(|variable| names_proxy(&variable.name)).flat_map(|v| &mut v.value);
    for address in addresses.filter(|address| !address.is_empty() && !address.contains('@')) {
        let (scheme, host) = address.split_once("://").unwrap_or(("http", address));
        *address = format!("{scheme}://{username}:{password}@{host}");
    }
    variables
}
