//! Secrets that are known by their names.

/// A name with one of these words in it is a secret's.
const WORDS: [&str; 5] = ["PASS", "PWD", "AUTH", "SIG", "CREDS"];
/// So is a name with a word that ends in one of these, as `APIKEY` does.
const ENDINGS: [&str; 9] =
    ["TOKEN", "PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "KEY", "CREDENTIAL", "CREDENTIALS", "SIGNATURE"];
/// A name whose last word is one of these tells of a secret, and does not hold it, as `TOKEN_FILE` does.
const REFERENCES: [&str; 8] = ["FILE", "PATH", "DIR", "NAME", "MODE", "TYPE", "METHOD", "ENABLED"];

/// Whether a variable or a field of this name holds a secret.
pub fn names_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let words = || name.split(['_', '-', '.']);
    let is_secret = |word: &str| WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending));
    let is_reference = words().next_back().is_some_and(|last| REFERENCES.contains(&last));
    words().any(is_secret) && !is_reference
}
