//! Logins, and where they stand in an address.

use std::ops::Range;

use url::{ParseError, Url};

use super::Secret;

/// A user name and a password.
#[derive(Clone, Debug, PartialEq)]
pub struct Login {
    /// The user name.
    pub username: String,
    /// The password. It is empty for a proxy that takes a token as the user name.
    pub password: Secret,
}

/// The part of a URL before its `@`.
pub(super) struct UserInfo {
    /// Where it stands in the text.
    pub range: Range<usize>,
    /// Without a password it may be a token, or only a name, as in `ssh://git@example.com`.
    pub has_password: bool,
}

/// Where the login stands in a proxy's address, which may lack its scheme. The `@` follows the range.
///
/// Such an address has no path or query, so whatever comes before an `@` is a login, however it is spelled.
pub fn login_in_proxy(address: &str) -> Option<Range<usize>> {
    let end = address.rfind('@')?;
    let start = address[..end].find("://").map_or(0, |scheme| scheme + "://".len());
    Some(start..end)
}

/// Where a password starts in a proxy's address that was typed only as far as that. A mistyped port looks the same.
pub(super) fn unfinished_password(address: &str) -> Option<usize> {
    let start = address.find("://").map_or(0, |scheme| scheme + "://".len());
    let has_no_port = Url::parse(&format!("any://{}", &address[start..])) == Err(ParseError::InvalidPort);
    address[start..].find(':').filter(|_| has_no_port).map(|colon| start + colon + 1)
}

/// The user information of every URL in a word.
pub(super) fn user_infos(word: &str) -> Vec<UserInfo> {
    if !word.contains("://") {
        return without_scheme(word).into_iter().collect();
    }
    word.match_indices("://").filter_map(|(separator, _)| with_scheme(word, separator)).collect()
}

/// The user information of the URL whose `://` is at `separator`.
fn with_scheme(word: &str, separator: usize) -> Option<UserInfo> {
    let start = separator + "://".len();
    let rest = word[start..].split(['"', '`', '<', '>']).next()?;
    let rest = rest.split("://").next()?.trim_end_matches(['\'', ',', '.', ';', ')', '\\']);
    // The scheme does not change how the rest is read.
    match Url::parse(&format!("any://{rest}")) {
        Ok(url) => {
            let end = rest.split(['/', '?', '#']).next()?.rfind('@')?;
            Some(UserInfo { range: start..start + end, has_password: url.password().is_some() })
        }
        // A password with a `/`, `?` or `#` that was not escaped leaves a URL that cannot be read.
        Err(_) => {
            let end = rest.rfind('@')?;
            let (user, _) = rest[..end].split_once(':')?;
            (!user.contains('/')).then_some(UserInfo { range: start..start + end, has_password: true })
        }
    }
}

/// Only a port tells `user:password@host:3128` from `mailto:me@example.com` or an image's digest.
fn without_scheme(word: &str) -> Option<UserInfo> {
    let end = word.rfind('@')?;
    let address = word.trim_end_matches(['"', '\'', '/']);
    let url = Url::parse(&format!("any://{address}")).ok()?;
    (url.password().is_some() && url.port().is_some()).then_some(UserInfo { range: 0..end, has_password: true })
}
