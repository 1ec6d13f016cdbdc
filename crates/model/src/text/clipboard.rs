//! Undoes what terminals, web pages, chats and word processors do to text that is copied from them.

use std::borrow::Cow;

/// The no-break space, which looks like any other.
pub const NO_BREAK: char = '\u{a0}';

/// A value such as an address or a token, without the quotes, brackets and unseen characters around it.
pub fn bare(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || is_unseen(c) || "\"'`<>“”‘’".contains(c))
}

/// A command or a log's line with ordinary spaces, quotes and hyphens.
pub fn as_typed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let mut typed = String::new();
    for c in text.chars().filter(|c| !is_unseen(*c)) {
        match c {
            '“' | '”' | '„' => typed.push('"'),
            '‘' | '’' => typed.push('\''),
            '‐' | '‑' => typed.push('-'),
            '–' | '—' => typed.push_str("--"),
            _ if c.is_whitespace() && !c.is_ascii() => typed.push(' '),
            _ => typed.push(c),
        }
    }
    typed.into()
}

/// A program's output without colours and NULs, with line feeds, and indented with spaces. None of this touches
/// valid JSON or the YAML that kubectl writes.
pub fn as_printed(text: &str) -> Cow<'_, str> {
    let mut text = Cow::from(text);
    if text.contains('\u{1b}') {
        let mut parts = text.split('\u{1b}');
        let start = parts.next().unwrap_or_default().to_owned();
        text = parts.fold(start, |before, part| before + after_control_sequence(part)).into();
    }
    // PowerShell's `>>` adds UTF-16 to any file, which leaves a NUL after each letter.
    if text.contains('\0') {
        text = text.replace('\0', "").into();
    }
    if !text.trim_ascii_end().contains('\n') && text.contains('\r') {
        text = text.replace('\r', "\n").into();
    }
    if text.contains("\n\u{a0}") || text.contains("\n \u{a0}") {
        text = text.replace(NO_BREAK, " ").into();
    }
    text
}

/// What stands between curly quotes, which YAML takes for part of the value.
pub fn within_curly_quotes(text: &str) -> Option<&str> {
    const CURLY: [char; 5] = ['“', '”', '„', '‘', '’'];
    text.strip_prefix(CURLY)?.strip_suffix(CURLY)
}

/// Whether a line is a shell's prompt, with or without a command, or a Markdown fence.
pub fn is_prompt_or_fence(line: &str) -> bool {
    let line = line.trim();
    let has_sign = |sign: &str| line.contains(sign) || line.ends_with(sign.trim_end());
    let is_comment = line.starts_with('#');
    line.starts_with("```")
        || line.starts_with("PS ")
        || !is_comment && (has_sign("$ ") || line.contains('@') && (has_sign("% ") || has_sign("# ")))
}

/// Whether a character takes no room on the screen.
pub fn is_unseen(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

/// What follows the rest of a sequence such as `ESC [ 1;32 m`.
fn after_control_sequence(text: &str) -> &str {
    let Some(rest) = text.strip_prefix('[') else { return text };
    let rest = rest.trim_start_matches(|c| matches!(c, '0'..='?'));
    rest.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(rest)
}
