//! The secrets in an agent's environment variables.

use std::ops::Range;

use super::{
    MASK, holds_private_key,
    login::{unfinished_password, user_infos},
    login_in_proxy, mask,
    name::has_secret_option,
    names_secret,
};

/// The value that a cluster file gives a variable whose real value is in the secrets, or stays as Rancher has it.
pub const PLACEHOLDER: &str = "(secret)";
/// The variables that name the proxy.
pub const PROXIES: [&str; 2] = ["HTTP_PROXY", "HTTPS_PROXY"];

/// Whether a variable of this name holds a proxy's address.
pub fn names_proxy(name: &str) -> bool {
    PROXIES.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// Whether a variable's value is a secret or holds one.
pub fn is_secret(name: &str, value: &str) -> bool {
    masked(name, value) != value
}

/// A variable's value for a diff or a record. Of an address, only the login is masked.
pub fn masked(name: &str, value: &str) -> String {
    if ["", "true", "false", PLACEHOLDER].contains(&value) {
        value.into()
    } else if names_secret(name) || holds_private_key(value) || has_secret_option(value) {
        MASK.into()
    } else if let Some(login) = login_in(name, value) {
        mask(&format!("{}{MASK}{}", &value[..login.start], &value[login.end..]))
    } else if let Some(start) = unfinished_password(value).filter(|_| names_proxy(name)) {
        format!("{}{MASK}", &value[..start])
    } else {
        mask(value)
    }
}

/// A variable's value for a cluster file: a proxy's address without its login, and [`PLACEHOLDER`] for another secret.
pub fn for_file(name: &str, value: &str) -> String {
    let value = without_proxy_login(name, value);
    if is_secret(name, &value) { PLACEHOLDER.into() } else { value }
}

/// A variable's value, without the login if it is a proxy's address.
pub fn without_proxy_login(name: &str, value: &str) -> String {
    match login_in_proxy(value).filter(|_| names_proxy(name)) {
        Some(login) => format!("{}{}", &value[..login.start], &value[login.end + 1..]),
        None => value.into(),
    }
}

/// Where the login stands in a value that is one address. A web address may have a token in place of a user name.
fn login_in(name: &str, value: &str) -> Option<Range<usize>> {
    if names_proxy(name) || name.to_ascii_uppercase().ends_with("_PROXY") {
        return login_in_proxy(value);
    }
    let (scheme, _) = value.split_once("://").filter(|(scheme, _)| !scheme.contains(' '))?;
    let found = user_infos(value).into_iter().next()?;
    (found.has_password || scheme.starts_with("http")).then_some(found.range)
}
