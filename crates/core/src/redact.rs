//! Hides the secrets that can be recognised by their surroundings.

use std::ops::Range;

/// What stands in for a secret.
pub const MASK: &str = "••••••••";

/// Shorter words are prose or placeholders. Rancher's tokens have 54 characters.
const SHORTEST_TOKEN: usize = 16;

/// `text` with Rancher's tokens, and the logins of URLs, masked.
pub fn redact(text: &str) -> String {
    let mut text = text.to_owned();
    for (opening, closing) in [("/v3/import/", "_ "), ("--token ", " "), ("--token=", " ")] {
        let mut parts = text.split(opening);
        let start = parts.next().unwrap_or_default().to_owned();
        text = parts.fold(start, |before, part| {
            let end = part.find(|c: char| closing.contains(c) || c.is_whitespace()).unwrap_or(part.len());
            let is_token = end >= SHORTEST_TOKEN;
            before + opening + if is_token { MASK } else { &part[..end] } + &part[end..]
        });
    }
    text.split_inclusive(char::is_whitespace)
        .map(|word| match login_in(word) {
            Some(login) => format!("{}{MASK}{}", &word[..login.start], &word[login.end..]),
            None => mask_bare_token(word),
        })
        .collect()
}

/// `text` fit for a file: as [`redact`], but a URL loses its login and stays usable.
pub fn strip(text: &str) -> String {
    redact(text).replace(&format!("{MASK}@"), "")
}

/// What another program said, fit for a message: masked, on one line, and not too long. It may quote JSON.
pub fn message(text: &str) -> String {
    const LONGEST: usize = 600;
    let masked: String = text.trim().split_inclusive('"').map(redact).collect();
    masked.chars().take(LONGEST).map(|c| if c.is_control() { ' ' } else { c }).collect()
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
fn mask_bare_token(word: &str) -> String {
    let runs = word.split(|c: char| !c.is_ascii() || !crate::identity::RANCHER_ALPHABET.contains(&(c as u8)));
    runs.filter(|run| run.len() >= 50).fold(word.to_owned(), |word, token| word.replace(token, MASK))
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
