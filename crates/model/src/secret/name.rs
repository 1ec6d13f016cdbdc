//! Secrets that are known by their names.

use heck::ToShoutySnakeCase;

/// A name with one of these words in it is a secret's.
const WORDS: [&str; 5] = ["AUTH", "AUTHORIZATION", "SIG", "CRED", "PW"];
/// So is a name with a word that ends in one of these, as `APIKEY` does.
const ENDINGS: [&str; 10] =
    ["TOKEN", "PASS", "PWD", "PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "KEY", "CREDENTIAL", "SIGNATURE"];
/// Words that end so and are none.
const LOOK_ALIKES: [&str; 1] = ["BYPASS"];
/// A name whose last word is one of these tells of a secret, and does not hold it, as `TOKEN_FILE` does.
const REFERENCES: [&str; 8] = ["FILE", "PATH", "DIR", "NAME", "MODE", "TYPE", "METHOD", "ENABLED"];

/// Whether a variable or a field of this name holds a secret.
pub fn names_secret(name: &str) -> bool {
    let name = name.to_shouty_snake_case();
    let is_reference = name.split('_').next_back().is_some_and(|last| REFERENCES.contains(&last));
    name.split('_').any(is_secret) && !is_reference
}

/// Whether a value has an option that is named like a secret, as `host=db password=x` does.
pub(super) fn has_secret_option(value: &str) -> bool {
    let mut options = value.split([' ', '\n', '?', '&', ';', ',']).filter_map(|option| option.split_once('='));
    options.any(|(name, value)| !["", "true", "false"].contains(&value) && names_secret(name))
}

/// A number or a plural changes nothing, as in `PASSWORD2` and `TOKENS`.
fn is_secret(word: &str) -> bool {
    let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_known = |word: &str| WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending));
    !LOOK_ALIKES.contains(&word) && (is_known(word) || word.strip_suffix('S').is_some_and(is_known))
}
