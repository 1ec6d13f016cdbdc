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

fn write(text: &mut String, value: &Value) {
    let mut options = serde_saphyr::SerializerOptions::default();
    // Long values stay on one line, where people and `grep` can find them.
    options.folded_wrap_chars = usize::MAX;
    serde_saphyr::to_fmt_writer_with_options(text, value, options).expect("a string accepts any JSON-shaped value");
}
