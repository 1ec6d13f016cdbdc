//! The variables that send an agent through an HTTP proxy.

use std::net::Ipv4Addr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use url::Url;

use super::EnvVar;
use crate::{
    secret::{
        self, Login,
        variable::{self, PROXIES, names_proxy},
    },
    text::wording::quoted,
    tree::{Node, Path},
};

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
    PROXIES.iter().map(|name| variable(name, url)).chain([variable(NO_PROXY, SOUND_NO_PROXY)]).collect()
}

/// A variable's plain value.
pub fn value_of(variable: &EnvVar) -> &str {
    variable.value.as_deref().unwrap_or_default()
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

/// Checks a proxy's address, which may lack its scheme as it may for Go. No message quotes a login.
///
/// # Errors
/// Why no agent could use it.
pub fn check_address(address: &str) -> Result<(), String> {
    let bare = split_login(address).map_or_else(|| address.to_owned(), |(bare, _)| bare);
    let shown = variable::masked(variable::PROXIES[0], &bare);
    let refuse = |why: &str| {
        Err(format!("{} is not a proxy's address such as http://proxy.example.com:3128: {why}", quoted(&shown)))
    };
    let url = match parse(&bare) {
        Ok(url) => url,
        Err(why) => return refuse(&why.to_string()),
    };
    if !["http", "https", "socks5", "socks5h"].contains(&url.scheme()) {
        refuse("it must start with http://, https:// or socks5://")
    } else if !["", "/"].contains(&url.path()) || url.query().is_some() || bare.contains(char::is_whitespace) {
        refuse("nothing may follow the host and the port")
    } else if !bare.contains([':', '.']) || !bare.contains(|c: char| c.is_ascii_alphanumeric()) {
        refuse("leave it empty for no proxy")
    } else {
        Ok(())
    }
}

/// The host and port of a proxy, by which two spellings of its address are known to be the same.
pub fn host_and_port(address: &str) -> Option<String> {
    let url = parse(address).ok()?;
    Some(format!("{}:{}", url.host_str()?, url.port_or_known_default()?))
}

/// A proxy's address without its login, and that login.
pub fn split_login(address: &str) -> Option<(String, Login)> {
    let range = secret::login_in_proxy(address)?;
    let login = &address[range.clone()];
    let (username, password) = login.split_once(':').unwrap_or((login, ""));
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let bare = format!("{}{}", &address[..range.start], &address[range.end + 1..]);
    Some((bare, Login { username: decode(username), password: decode(password).into() }))
}

/// Whether a proxy's address among the variables has a login.
pub fn has_login(variables: &[EnvVar]) -> bool {
    addresses(variables).any(|address| secret::login_in_proxy(address).is_some())
}

/// Whether the variables name a proxy, and have a login for none.
pub fn lacks_login(variables: &[EnvVar]) -> bool {
    addresses(variables).any(|address| !address.is_empty()) && !has_login(variables)
}

/// A proxy's address with `login` written into it.
pub(crate) fn with_login(address: &str, Login { username, password }: &Login) -> String {
    let (scheme, host) = address.split_once("://").unwrap_or(("http", address));
    let username = utf8_percent_encode(username, ESCAPED);
    match password.expose().as_str() {
        "" => format!("{scheme}://{username}@{host}"),
        password => format!("{scheme}://{username}:{}@{host}", utf8_percent_encode(password, ESCAPED)),
    }
}

fn addresses(variables: &[EnvVar]) -> impl Iterator<Item = &str> {
    variables.iter().filter(|variable| names_proxy(&variable.name)).map(value_of)
}

fn parse(address: &str) -> Result<Url, url::ParseError> {
    if address.contains("://") { Url::parse(address) } else { Url::parse(&format!("http://{address}")) }
}
