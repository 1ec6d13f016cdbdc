//! Removes secrets from text that others wrote, such as logs. It errs on the side of removing too much.

use super::{
    MASK, names_secret,
    text::{TOKEN_FORMS, mask_foreign},
};

/// What other secrets follow than those of [`TOKEN_FORMS`], in lower case.
const MARKERS: [&str; 5] = ["with token starting with ", "with token ", "bearer ", "basic ", "--password "];
/// What ends a secret that is not in quotes.
const ENDS: &str = " \"'\\`";
/// How far a name, or a proxy's login, is looked for. It keeps the work linear on one endless word.
const REACH: usize = 1000;
/// Before a colon, these words are prose or a toleration's field, and not the name of a secret.
const PROSE: [&str; 2] = ["key", "credentials"];
/// What the part of an API token before its colon holds.
const TOKEN_NAMES: [&str; 2] = ["token-", "kubeconfig-u"];

/// `text` on one line, without tokens, passwords and logins.
pub fn scrub(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    let mut clean = String::new();
    let mut index = 0;
    while let Some(next) = text[index..].chars().next() {
        let (before, rest) = text.split_at(index);
        match secret_length(before, rest) {
            0 => {
                clean.push(next);
                index += next.len_utf8();
            }
            length => {
                clean.push_str(MASK);
                index += length;
            }
        }
    }
    clean.split_inclusive(['"', '`']).map(mask_foreign).collect()
}

/// The length of the secret that `rest` starts with; 0 if there is none.
fn secret_length(before: &str, rest: &str) -> usize {
    let is_word = |c: char| c.is_ascii_alphanumeric();
    let starts_word = !before.ends_with(is_word);
    if rest.starts_with(|c| ENDS.contains(c)) {
        0
    } else if follows_marker(before, rest) || starts_word && rest.starts_with("eyJ") {
        value_length(before, rest)
    } else if starts_word {
        let word = &rest[..rest.find(|c| !is_word(c)).unwrap_or(rest.len())];
        if looks_random(word) { word.len() } else { 0 }
    } else {
        0
    }
}

/// A value in quotes reaches to its closing quote, and any other to the end of its word.
fn value_length(before: &str, rest: &str) -> usize {
    if let Some(quote) = before.chars().next_back().filter(|c| matches!(c, '"' | '\'')) {
        return rest.find(quote).map_or(rest.len(), |end| rest[..end].trim_end_matches('\\').len());
    }
    let closing = TOKEN_FORMS.iter().find(|(opening, _)| ends_with(before, opening)).map_or("", |form| form.1);
    rest.find(|c| ENDS.contains(c) || closing.contains(c)).unwrap_or(rest.len())
}

fn follows_marker(before: &str, rest: &str) -> bool {
    if rest.starts_with("starting with ") || rest.starts_with("{token}") {
        return false;
    }
    let bare = before.trim_end_matches([' ', '"', '\'', '\\']);
    let has_gap = bare.len() < before.len();
    let mut markers = TOKEN_FORMS.iter().map(|(opening, _)| opening).chain(&MARKERS);
    markers.any(|marker| ends_with(bare, marker.trim_end()) && (has_gap || !marker.ends_with(' ')))
        || follows_name(bare, rest)
        || before.ends_with(':') && is_token_name(before)
}

/// Whether `before` ends with the name of a secret and a `=` or `:`, or with that of a proxy whose login follows.
fn follows_name(before: &str, rest: &str) -> bool {
    let Some(start) = before.strip_suffix([':', '=']) else { return false };
    let is_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    let name = last_part(start.trim_end_matches(['"', '\\']), |c| !is_name(c));
    let is_prose = before.ends_with(':') && PROSE.contains(&name);
    let value = rest[..rest.floor_char_boundary(REACH)].split(' ').next().unwrap_or_default();
    // Without a scheme, only the name shows that this is an address with a login.
    let is_bare_login = ends_with(name, "proxy") && value.contains('@') && !value.contains("://");
    names_secret(name) && !is_prose || is_bare_login
}

fn is_token_name(before: &str) -> bool {
    let last = last_part(before, |c| matches!(c, ' ' | '"' | '=' | '/')).to_ascii_lowercase();
    TOKEN_NAMES.iter().any(|known| last.starts_with(known))
}

fn last_part(text: &str, is_separator: impl Fn(char) -> bool) -> &str {
    let near = &text[text.floor_char_boundary(text.len().saturating_sub(REACH))..];
    near.rsplit(is_separator).next().unwrap_or_default()
}

fn ends_with(text: &str, ending: &str) -> bool {
    text.as_bytes()[text.len().saturating_sub(ending.len())..].eq_ignore_ascii_case(ending.as_bytes())
}

/// Whether a word is long and no language. A checksum is, and is no secret.
fn looks_random(word: &str) -> bool {
    let is_checksum = word.len() == 64 && word.bytes().all(|c| c.is_ascii_hexdigit());
    let is_language = !word.contains(|c: char| c.is_ascii_digit()) && word.contains(['a', 'e', 'i', 'o', 'u']);
    word.len() >= 20 && !is_checksum && !is_language
}
