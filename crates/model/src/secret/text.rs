//! Secrets that show by their form, wherever they stand in a text. All other text stays as it is.

use super::{
    MASK,
    login::{UserInfo, user_infos},
};

/// The characters of the ids and tokens that Rancher generates.
pub(crate) const TOKEN_ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
/// The path of an import URL, which the token follows.
pub(crate) const IMPORT_PATH: &str = "/v3/import/";
/// What a registration token follows in Rancher's commands, and what besides a space ends it.
pub(super) const TOKEN_FORMS: [(&str, &str); 4] =
    [(IMPORT_PATH, "_"), ("--token ", ""), ("--token=", ""), ("-Token ", "")];
/// Shorter words are prose or placeholders. Rancher's tokens have 54 characters.
const SHORTEST_TOKEN: usize = 16;

/// `text` with Rancher's tokens, and the logins of URLs, masked.
pub fn mask(text: &str) -> String {
    mask_logins(mask_tokens(text, looks_generated), |found| found.has_password)
}

/// `text` fit for a file: as [`mask`], but a URL loses its login and stays usable, and a private key goes whole.
pub fn strip(text: &str) -> String {
    if holds_private_key(text) { MASK.into() } else { mask(text).replace(&format!("{MASK}@"), "") }
}

/// What another program said, fit for a message: masked, on one line, and not too long. It may quote JSON.
pub fn mask_message(text: &str) -> String {
    const LONGEST: usize = 600;
    let masked: String = text.trim().split_inclusive('"').map(mask_foreign).collect();
    shortened(&masked, LONGEST).replace(char::is_control, " ")
}

/// Whether `actual` is a text that masking may have turned into `masked`.
pub fn could_be(masked: &str, actual: &str) -> bool {
    match masked.split_once(MASK).zip(masked.rsplit_once(MASK)) {
        Some(((start, _), (_, end))) => actual.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => masked == actual,
    }
}

/// `text` in at most `longest` characters. The middle goes, since a message often ends with its cause.
pub fn shortened(text: &str, longest: usize) -> String {
    let length = text.chars().count();
    if length <= longest {
        return text.into();
    }
    let start: String = text.chars().take(longest / 3).collect();
    let end: String = text.chars().skip(length - (longest - longest / 3 - 1)).collect();
    format!("{start}…{end}")
}

/// Whether the text holds a private key, which must be neither kept nor shown.
pub(crate) fn holds_private_key(text: &str) -> bool {
    text.contains("PRIVATE KEY-----")
}

/// As [`mask`], for what is only read and never used again. A user name goes too, as it may be a token.
pub(super) fn mask_foreign(text: &str) -> String {
    mask_logins(mask_tokens(text, |_| true), |_| true)
}

fn mask_logins(text: String, is_secret: fn(&UserInfo) -> bool) -> String {
    if !text.contains('@') {
        return text;
    }
    let mut masked = String::new();
    for word in text.split_inclusive(char::is_whitespace) {
        let mut copied = 0;
        for found in user_infos(word.trim_end()).into_iter().filter(is_secret) {
            masked.extend([&word[copied..found.range.start], MASK]);
            copied = found.range.end;
        }
        masked.push_str(&word[copied..]);
    }
    masked
}

/// Whether a word in a token's place is not prose, such as `YOUR_TOKEN_HERE`.
fn looks_generated(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit()) || word.bytes().all(|letter| TOKEN_ALPHABET.contains(&letter))
}

fn mask_tokens(text: &str, is_secret: fn(&str) -> bool) -> String {
    let mut text = mask_bare_tokens(text);
    for (opening, closing) in TOKEN_FORMS {
        if !text.contains(opening) {
            continue;
        }
        let mut parts = text.split(opening);
        let start = parts.next().unwrap_or_default().to_owned();
        text = parts.fold(start, |before, part| {
            let end = part.find(|c: char| closing.contains(c) || c.is_whitespace()).unwrap_or(part.len());
            let is_token = end >= SHORTEST_TOKEN && is_secret(&part[..end]);
            before + opening + if is_token { MASK } else { &part[..end] } + &part[end..]
        });
    }
    text
}

/// Rancher's registration and API tokens are 54 characters of an alphabet with no vowels, so they show by themselves.
fn mask_bare_tokens(text: &str) -> String {
    const SHORTEST: usize = 50;
    let is_foreign = |byte: &u8| !TOKEN_ALPHABET.contains(byte);
    let mut masked = String::new();
    let mut copied = 0;
    let mut start = 0;
    // Whole manifests pass through here. Looking from the far end of each stretch skips most of their bytes.
    while let Some(stretch) = text.as_bytes().get(start..start + SHORTEST) {
        if let Some(place) = stretch.iter().rposition(is_foreign) {
            start += place + 1;
            continue;
        }
        let end = start + text.bytes().skip(start).take_while(|byte| !is_foreign(byte)).count();
        if is_random(&text.as_bytes()[start..end]) {
            masked.extend([&text[copied..start], MASK]);
            copied = end;
        }
        start = end;
    }
    masked + &text[copied..]
}

/// Fewer than one token in ten million lacks a digit or has so few different characters.
fn is_random(run: &[u8]) -> bool {
    const FEWEST_DIFFERENT: usize = 12;
    let different = TOKEN_ALPHABET.iter().filter(|letter| run.contains(letter)).count();
    different >= FEWEST_DIFFERENT && run.iter().any(u8::is_ascii_digit)
}
