//! Hides the secrets that can be recognised by their surroundings.

use std::ops::Range;

/// What stands in for a secret.
pub const MASK: &str = "••••••••";

/// Shorter words are prose or placeholders. Rancher's tokens have 54 characters.
const SHORTEST_TOKEN: usize = 16;

/// The path of an import URL, which the token follows.
pub(crate) const IMPORT_PATH: &str = "/v3/import/";
/// What a registration token follows in Rancher's commands, and what besides a space ends it.
pub(crate) const TOKEN_FORMS: [(&str, &str); 4] =
    [(IMPORT_PATH, "_"), ("--token ", ""), ("--token=", ""), ("-Token ", "")];

/// `text` with Rancher's tokens, and the logins of URLs, masked.
pub fn redact(text: &str) -> String {
    let mut text = mask_bare_tokens(text);
    for (opening, closing) in TOKEN_FORMS {
        if !text.contains(opening) {
            continue;
        }
        let mut parts = text.split(opening);
        let start = parts.next().unwrap_or_default().to_owned();
        text = parts.fold(start, |before, part| {
            let end = part.find(|c: char| closing.contains(c) || c.is_whitespace()).unwrap_or(part.len());
            let is_token = end >= SHORTEST_TOKEN;
            before + opening + if is_token { MASK } else { &part[..end] } + &part[end..]
        });
    }
    if !text.contains('@') {
        return text;
    }
    text.split_inclusive(char::is_whitespace).fold(String::new(), |before, word| match login_in(word) {
        Some(login) => before + &word[..login.start] + MASK + &word[login.end..],
        None => before + word,
    })
}

/// `text` fit for a file: as [`redact`], but a URL loses its login and stays usable.
pub(crate) fn strip(text: &str) -> String {
    redact(text).replace(&format!("{MASK}@"), "")
}

/// What another program said, fit for a message: masked, on one line, and not too long. It may quote JSON.
pub fn message(text: &str) -> String {
    const LONGEST: usize = 600;
    let masked: String = text.trim().split_inclusive('"').map(redact).collect();
    shortened(&masked, LONGEST).replace(char::is_control, " ")
}

/// `text` in at most `longest` characters. The middle goes, since a message often ends with its cause.
pub(crate) fn shortened(text: &str, longest: usize) -> String {
    let length = text.chars().count();
    if length <= longest {
        return text.into();
    }
    let start: String = text.chars().take(longest / 3).collect();
    let end: String = text.chars().skip(length - (longest - longest / 3 - 1)).collect();
    format!("{start}…{end}")
}

/// An address up to where a password is still being typed into it, as in `http://user:passw`.
pub(crate) fn before_unfinished_login(url: &str) -> &str {
    let authority = url.strip_prefix("http://").or_else(|| url.strip_prefix("https://"));
    match authority.filter(|rest| !rest.contains(['/', '@', '[', ' '])).and_then(|rest| rest.split_once(':')) {
        Some((_, rest)) if !rest.bytes().all(|c| c.is_ascii_digit()) => &url[..url.len() - rest.len()],
        _ => url,
    }
}

/// Rancher's registration and API tokens are 54 characters of an alphabet with no vowels, so they show by themselves.
fn mask_bare_tokens(text: &str) -> String {
    const SHORTEST: usize = 50;
    let is_foreign = |byte: &u8| !crate::identity::RANCHER_ALPHABET.contains(byte);
    let (mut masked, mut copied, mut start) = (String::new(), 0, 0);
    // Whole manifests pass through here. Looking from the far end of each stretch skips most of their bytes.
    while let Some(stretch) = text.as_bytes().get(start..start + SHORTEST) {
        if let Some(place) = stretch.iter().rposition(is_foreign) {
            start += place + 1;
        } else {
            masked = masked + &text[copied..start] + MASK;
            start += text.bytes().skip(start).take_while(|byte| !is_foreign(byte)).count();
            copied = start;
        }
    }
    masked + &text[copied..]
}

/// Where `user:password` stands in a URL, which may lack its scheme. The `@` follows the range.
pub fn login_in(url: &str) -> Option<Range<usize>> {
    let end = url.rfind('@')?;
    let start = url[..end].find("://").map_or(0, |scheme| scheme + 3);
    let (user, _) = url[start..end].split_once(':')?;
    // Without a scheme, only a port tells an address from `mailto:me@example.com` or an image's digest.
    let port = url.trim_end_matches(['"', '\'', '/', '\n', ' ']).rsplit(':').next().unwrap_or_default();
    let is_address = start > 0 || port.parse::<u16>().is_ok();
    (is_address && !user.contains(['/', ' '])).then_some(start..end)
}

/// Whether a variable's name suggests that its value is a secret.
pub(crate) fn names_secret(name: &str) -> bool {
    let is_secret = |word: &str| {
        ["PASS", "PWD", "AUTH"].contains(&word)
            || ["TOKEN", "PASSWORD", "PASSWD", "SECRET", "KEY", "CREDENTIALS"].iter().any(|end| word.ends_with(end))
    };
    name.to_ascii_uppercase().split(['_', '-', '.']).any(is_secret)
}
