//! Removes secrets from text that others wrote, such as logs. It errs on the side of removing too much.

use crate::redact::{self, MASK};

/// What a secret follows, in lower case.
const MARKERS: [&str; 8] = [
    "/v3/import/",
    "--token ",
    "-token ",
    "with token starting with ",
    "with token ",
    "bearer ",
    "basic ",
    "--password ",
];
/// What the name of a secret ends with, before `=` or `:`.
const NAMES: [&str; 12] = [
    "token",
    "password",
    "passwd",
    "_pass",
    "secret",
    "_key",
    "-key",
    "apikey",
    "secretkey",
    "accesskey",
    "sig",
    "signature",
];
/// What the part of an API token before its colon holds.
const TOKEN_NAMES: [&str; 2] = ["token-", "kubeconfig-u"];

/// `text` on one line, without tokens, passwords and logins.
pub(super) fn scrub(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    let lower = text.to_ascii_lowercase();
    let is_word = |c: char| c.is_ascii_alphanumeric();
    let (mut clean, mut index) = (String::new(), 0);
    while let Some(next) = text[index..].chars().next() {
        let (before, rest) = (&lower[..index], &text[index..]);
        let secret = if follows_marker(before, rest) || rest.starts_with("eyJ") && !before.ends_with(is_word) {
            let ends = if before.ends_with("/v3/import/") { " \"'\\`_" } else { " \"'\\`" };
            rest.find(|c| ends.contains(c)).unwrap_or(rest.len())
        } else {
            let word = &rest[..rest.find(|c| !is_word(c)).unwrap_or(rest.len())];
            if !before.ends_with(is_word) && looks_random(word) { word.len() } else { 0 }
        };
        if secret == 0 {
            clean.push(next)
        } else {
            clean.push_str(MASK)
        }
        index += secret.max(next.len_utf8());
    }
    clean.split_inclusive(['"', '`']).map(redact::redact).collect()
}

fn follows_marker(before: &str, rest: &str) -> bool {
    if rest.starts_with("starting with ") || rest.starts_with("{token}") {
        return false;
    }
    let bare = before.trim_end_matches([' ', '"', '\'', '\\']);
    let name = bare.strip_suffix([':', '=']).map(|name| name.trim_end_matches(['"', '\\']));
    let last = before.rsplit([' ', '"', '=', '/']).next().unwrap_or_default();
    MARKERS
        .iter()
        .any(|marker| bare.len() < before.len() && bare.ends_with(marker.trim_end()) || before.ends_with(marker))
        || name.is_some_and(|name| NAMES.iter().any(|known| name.ends_with(known)))
        || name.is_some_and(|name| name.ends_with("proxy")) && rest.split(' ').next().is_some_and(is_bare_login)
        || last.ends_with(':') && TOKEN_NAMES.iter().any(|known| last.starts_with(known))
}

/// Whether a proxy's address starts with a login, and lacks the scheme that would show it as one.
fn is_bare_login(address: &str) -> bool {
    address.contains('@') && !address.contains("://")
}

/// Whether a word is long and no language. A checksum is, and is no secret.
fn looks_random(word: &str) -> bool {
    let is_checksum = word.len() == 64 && word.bytes().all(|c| c.is_ascii_hexdigit());
    let is_language = !word.contains(|c: char| c.is_ascii_digit()) && word.contains(['a', 'e', 'i', 'o', 'u']);
    word.len() >= 20 && !is_checksum && !is_language
}
