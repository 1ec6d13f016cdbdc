//! Reading and writing text: YAML, JSON, shell words, messages, and what comes from the clipboard.

pub mod clipboard;
pub mod json;
pub mod wording;
pub mod yaml;

/// `text` as one word of a shell command.
pub fn shell_word(text: &str) -> String {
    // No argument can hold NUL, the only character that cannot be quoted.
    shlex::try_quote(&text.replace('\0', "")).unwrap_or_default().into_owned()
}
