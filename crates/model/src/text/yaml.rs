//! Writes YAML that Kubernetes' tools read back as the same values.

use serde::Serialize;
use serde_json::Value;

/// One value as a YAML document, without a leading `---`.
pub fn to_string(value: &impl Serialize) -> String {
    let mut text = String::new();
    write(&mut text, &self::value(value));
    text
}

/// Objects as a stream of documents, each after a `---`.
pub fn documents<'a>(objects: impl IntoIterator<Item = &'a Value>) -> String {
    let mut text = String::new();
    for object in objects {
        text.push_str("---\n");
        write(&mut text, object);
    }
    text
}

/// Text as YAML comment lines.
pub fn comment(text: &str) -> String {
    // YAML 1.1, which kubectl reads, also ends a line at these three characters.
    let lines = text.trim_end().split(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']);
    lines.map(|line| format!("# {line}").trim_end().to_owned() + "\n").collect()
}

/// A typed value as JSON.
pub fn value(typed: &impl Serialize) -> Value {
    serde_json::to_value(typed).expect("every map in Drover's types has string keys")
}

/// The library spends most of its time deciding that keys such as `name` need no quotes, which was two fifths of
/// rendering. So plain documents are laid out here, to the same bytes. It still spells every doubtful value.
fn write(text: &mut String, value: &Value) {
    let start = text.len();
    if lay_out(text, value, 0).is_none() {
        text.truncate(start);
        serialize(text, value);
    }
}

/// Writes a map whose first line is already indented, unless it holds a doubtful key, a list in a list, or a text of
/// several lines.
fn lay_out(text: &mut String, map: &Value, depth: usize) -> Option<()> {
    let indent = |text: &mut String| (0..depth).for_each(|_| text.push_str("  "));
    for (index, (key, value)) in map.as_object().filter(|entries| !entries.is_empty())?.iter().enumerate() {
        if index > 0 {
            indent(text);
        }
        text.push_str(is_word(key).then_some(key)?);
        match value {
            Value::Object(entries) if !entries.is_empty() => {
                text.push_str(":\n  ");
                indent(text);
                lay_out(text, value, depth + 1)?;
            }
            Value::Array(items) if !items.is_empty() => {
                text.push_str(":\n");
                for item in items {
                    indent(text);
                    text.push_str("- ");
                    if item.is_object() { lay_out(text, item, depth + 1) } else { one_line(text, item) }?;
                }
            }
            _ => {
                text.push_str(": ");
                one_line(text, value)?;
            }
        }
    }
    Some(())
}

fn one_line(text: &mut String, value: &Value) -> Option<()> {
    match value {
        Value::String(word) if is_word(word) => text.extend([word, "\n"]),
        Value::String(lines) if lines.contains('\n') => return None,
        Value::Array(_) | Value::Object(_) => return None,
        _ => serialize(text, value),
    }
    Some(())
}

/// Whether every version of YAML surely reads this as text, with no quotes.
fn is_word(text: &str) -> bool {
    const SPECIAL: [&str; 11] = ["y", "n", "no", "on", "yes", "off", "nan", "inf", "null", "true", "false"];
    text.len() <= 256
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.bytes().all(|c| c.is_ascii_alphanumeric() || matches!(c, b'-' | b'_' | b'.' | b'/'))
        && !SPECIAL.iter().any(|special| special.eq_ignore_ascii_case(text))
}

fn serialize(text: &mut String, value: &Value) {
    let mut options = serde_saphyr::SerializerOptions::default();
    // Long values stay on one line, where people and `grep` can find them.
    options.folded_wrap_chars = usize::MAX;
    serde_saphyr::to_fmt_writer_with_options(text, value, options).expect("a string accepts any JSON-shaped value");
}
