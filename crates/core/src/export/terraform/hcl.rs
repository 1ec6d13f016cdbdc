//! Writes HCL as `tofu fmt` does. hcl-rs neither aligns `=` nor writes comments, so it cannot.

use drover_model::text::yaml;
use serde_json::Value;

/// The inside of a file, a block or an object.
#[derive(Default)]
pub struct Body(Vec<Item>);

enum Item {
    /// A name and an expression.
    Attribute(String, String),
    /// Whole lines.
    Text(String),
}

impl Body {
    /// Adds an attribute whose expression is already HCL.
    pub fn code(mut self, name: &str, expression: impl Into<String>) -> Self {
        self.0.push(Item::Attribute(name.into(), expression.into()));
        self
    }

    /// Adds an attribute, unless its value is null.
    pub fn set(self, name: &str, value: &Value) -> Self {
        if value.is_null() { self } else { self.code(name, expression(value)) }
    }

    /// Adds an attribute that is a string.
    pub fn text(self, name: &str, text: &str) -> Self {
        self.code(name, string(text))
    }

    /// Adds a block, set apart from what precedes it.
    pub fn block(self, header: &str, body: Self) -> Self {
        self.commented("", header, body)
    }

    /// Adds a block under a comment.
    pub fn commented(mut self, comment: &str, header: &str, body: Self) -> Self {
        let gap = if self.0.is_empty() { "" } else { "\n" };
        let comment = if comment.is_empty() { String::new() } else { yaml::comment(comment) };
        self.0.push(Item::Text(format!("{gap}{comment}{header} {}\n", body.braced())));
        self
    }

    /// The body between braces.
    pub fn braced(&self) -> String {
        if self.0.is_empty() { "{}".into() } else { format!("{{\n{}}}", indent(&self.write())) }
    }

    /// The body as lines. Neighbouring one-line attributes have their `=` in one column.
    pub fn write(&self) -> String {
        let width = |item: &Item| match item {
            Item::Attribute(name, expression) if !expression.contains('\n') => Some(name.len()),
            _ => None,
        };
        let mut text = String::new();
        for run in self.0.chunk_by(|above, below| width(above).and(width(below)).is_some()) {
            let column = run.iter().filter_map(width).max().unwrap_or_default();
            for item in run {
                match item {
                    Item::Attribute(name, expression) => text += &format!("{name:column$} = {expression}\n"),
                    Item::Text(lines) => text += lines,
                }
            }
        }
        text
    }
}

/// A JSON value as a literal. Keys must be ASCII, as Kubernetes' are, for the columns to line up.
pub fn expression(value: &Value) -> String {
    match value {
        Value::String(text) => string(text),
        Value::Array(items) if items.iter().any(Value::is_object) => list(items.iter().map(expression)),
        Value::Array(items) => format!("[{}]", items.iter().map(expression).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) => {
            entries.iter().fold(Body::default(), |body, (name, value)| body.set(&key(name), value)).braced()
        }
        _ => value.to_string(),
    }
}

/// Expressions as a list, one to a line.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[\n{}]", indent(&items.into_iter().map(|item| item + ",\n").collect::<String>()))
}

/// Text as a quoted string in which nothing is evaluated.
pub fn string(text: &str) -> String {
    let mut quoted = String::from('"');
    let mut characters = text.chars().peekable();
    while let Some(c) = characters.next() {
        match (c, characters.peek()) {
            ('"' | '\\', _) => quoted.extend(['\\', c]),
            ('\n', _) => quoted.push_str("\\n"),
            ('$' | '%', Some('{')) => quoted.extend([c, c]),
            // Left as it is, the first of two signs would pair with the second and spoil its escape.
            ('$' | '%', Some(next)) if *next == c => quoted += &format!("\\u{:04x}", u32::from(c)),
            _ if c.is_control() => quoted += &format!("\\u{:04x}", u32::from(c)),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

/// An object's key, in quotes unless it is a plain word with no meaning of its own.
pub fn key(name: &str) -> String {
    let is_word = !name.is_empty() && name.bytes().all(|c| c.is_ascii_alphabetic() || c == b'_');
    if is_word && !["for", "null", "true", "false"].contains(&name) { name.into() } else { string(name) }
}

fn indent(lines: &str) -> String {
    lines.split_terminator('\n').map(|line| if line.is_empty() { "\n".into() } else { format!("  {line}\n") }).collect()
}
