//! The address that agents dial.

use std::{fmt, net::IpAddr, str::FromStr};

use http::Uri;

use crate::{secret::IMPORT_PATH, text::clipboard};

/// Rancher's `server-url`: HTTPS, without a path, and not a loopback address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerUrl(String);

impl ServerUrl {
    /// The address, without a trailing slash.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether both name one server, whatever their letter case and whether or not they spell out port 443.
    pub fn is_same_server(&self, other: &Self) -> bool {
        self.0.trim_end_matches(":443").eq_ignore_ascii_case(other.0.trim_end_matches(":443"))
    }
}

impl FromStr for ServerUrl {
    type Err = String;

    /// Takes the address of any page of Rancher. Messages never quote it, as it may be an import URL.
    fn from_str(text: &str) -> Result<Self, String> {
        const EXAMPLE: &str = "such as https://rancher.example.com";
        let text = clipboard::bare(text);
        if text.is_empty() {
            return Err(format!("required: the address that agents dial, {EXAMPLE}"));
        }
        let (scheme, rest) = text.split_once("://").unwrap_or(("https", text));
        let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let uri = Uri::builder().scheme("https").authority(authority).path_and_query("/").build().ok();
        let Some(host) = uri.as_ref().and_then(Uri::host).filter(|host| is_host(host)) else {
            return Err(format!("not a web address {EXAMPLE}"));
        };
        let page = path.trim_start_matches('/').split(['/', '?', '#']).next().unwrap_or_default();
        if authority.contains('@') {
            Err("must not hold a user name or password".into())
        } else if authority != host && uri.as_ref().and_then(Uri::port_u16).unwrap_or(0) == 0 {
            Err("the port must be a number from 1 to 65535".into())
        } else if is_loopback(host) {
            Err(format!(
                "`{host}` is a loopback address, so the agent would dial its own pod; use a name the cluster can reach"
            ))
        } else if !scheme.eq_ignore_ascii_case("https") {
            Err("must start with https://, the only way that agents connect".into())
        } else if path.starts_with(IMPORT_PATH) {
            Err("this is an import URL, which holds a secret token; give only the part before /v3".into())
        } else if !["", "dashboard", "v1", "v3", "k8s"].contains(&page) {
            Err(format!("Rancher is not served under a path; use https://{authority}"))
        } else {
            Ok(Self(format!("https://{authority}")))
        }
    }
}

impl fmt::Display for ServerUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn is_host(host: &str) -> bool {
    match host.strip_prefix('[') {
        Some(address) => address.trim_end_matches(']').parse::<IpAddr>().is_ok(),
        None => !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_')),
    }
}

fn is_loopback(host: &str) -> bool {
    let host = host.trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase();
    if let Ok(address) = host.parse::<IpAddr>() {
        let address = address.to_canonical();
        return address.is_loopback() || address.is_unspecified();
    }
    let is_short_address = host.starts_with("127.") && host.chars().all(|c| c.is_ascii_digit() || c == '.');
    is_short_address || host.ends_with(".localhost") || ["localhost", "localhost.localdomain"].contains(&host.as_str())
}
