//! Removes secrets from text that others wrote, such as logs. It errs on the side of removing too much.

use crate::redact::{self, MASK, TOKEN_FORMS};

/// What other secrets follow than those of [`TOKEN_FORMS`], in lower case.
const MARKERS: [&str; 5] = ["with token starting with ", "with token ", "bearer ", "basic ", "--password "];
/// What ends any secret.
const ENDS: &str = " \"'\\`";
/// How far the name of a token, or a proxy's login, is looked for. It keeps the work linear on one endless word.
const REACH: usize = 1000;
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
        let starts_word = !before.ends_with(is_word);
        let secret = if ENDS.contains(next) {
            0
        } else if follows_marker(before, rest) || starts_word && rest.starts_with("eyJ") {
            let closing = TOKEN_FORMS.iter().find(|(opening, _)| ends_with(before, opening)).map_or("", |form| form.1);
            rest.find(|c| ENDS.contains(c) || closing.contains(c)).unwrap_or(rest.len())
        } else if starts_word {
            let word = &rest[..rest.find(|c| !is_word(c)).unwrap_or(rest.len())];
            if looks_random(word) { word.len() } else { 0 }
        } else {
            0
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
    let last =
        || before[before.floor_char_boundary(before.len().saturating_sub(REACH))..].rsplit([' ', '"', '=', '/']).next();
    let next = || rest[..rest.floor_char_boundary(REACH)].split(' ').next();
    let mut markers = TOKEN_FORMS.iter().map(|(opening, _)| opening).chain(&MARKERS);
    markers.any(|marker| ends_with(bare, marker.trim_end()) && (bare.len() < before.len() || !marker.ends_with(' ')))
        || name.is_some_and(|name| NAMES.iter().any(|known| name.ends_with(known)))
        || name.is_some_and(|name| name.ends_with("proxy")) && next().is_some_and(is_bare_login)
        || before.ends_with(':') && last().is_some_and(|last| TOKEN_NAMES.iter().any(|known| last.starts_with(known)))
}

fn ends_with(text: &str, ending: &str) -> bool {
    text.as_bytes()[text.len().saturating_sub(ending.len())..].eq_ignore_ascii_case(ending.as_bytes())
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
