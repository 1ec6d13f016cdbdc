//! The phrases that messages are built from.

use crate::secret::mask;

/// A number with its noun, such as `1 cluster` or `2 clusters`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Numbers with their words, such as `3 new, 1 invalid`. Zeros are left out.
pub fn tally(counts: &[(usize, &str)]) -> String {
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    counts.map(|(count, word)| format!("{count} {word}")).collect::<Vec<_>>().join(", ")
}

/// A user's text, fit for a message: short, on one line, and without secrets.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 70;
    let text = mask(text);
    let shown: String = text.chars().take(LONGEST).map(|c| if c.is_control() { ' ' } else { c }).collect();
    let rest = if text.chars().nth(LONGEST).is_some() { "…" } else { "" };
    format!("`{shown}{rest}`")
}

/// Ends a message about an unknown word: the likeliest of `choices`, or else all of them.
pub fn suggest(word: &str, choices: &[&str]) -> String {
    let word = word.chars().take(100).collect::<String>().to_ascii_lowercase();
    let likeness = |choice: &str| {
        let choice = choice.to_ascii_lowercase();
        let holds_word = word.len() > 3 && choice.contains(&word);
        strsim::jaro_winkler(&word, &choice).max(if holds_word { 0.9 } else { 0.0 })
    };
    match choices.iter().map(|choice| (likeness(choice), choice)).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, choice)) if likeness > 0.82 => format!("did you mean `{choice}`?"),
        _ => format!("use one of {}", choices.join(", ")),
    }
}
