//! The difference between two texts, line by line.

use std::fmt;

use drover_model::text::yaml;
use serde_json::Value;

/// One line of a diff.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    /// Which side has it.
    pub mark: Mark,
    /// The line, without its line break.
    pub text: String,
}

/// Which side of a diff has a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    /// Both.
    Same,
    /// Only the old one.
    Removed,
    /// Only the new one.
    Added,
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = match self.mark {
            Mark::Same => ' ',
            Mark::Removed => '-',
            Mark::Added => '+',
        };
        write!(f, "{sign} {}", self.text)
    }
}

pub(crate) fn lines(before: &str, after: &str) -> Vec<Line> {
    let [before, after] = [before, after].map(|text| text.lines().collect::<Vec<_>>());
    let line = |found: ::diff::Result<&&str>| match found {
        ::diff::Result::Left(text) => Line { mark: Mark::Removed, text: (*text).into() },
        ::diff::Result::Both(text, _) => Line { mark: Mark::Same, text: (*text).into() },
        ::diff::Result::Right(text) => Line { mark: Mark::Added, text: (*text).into() },
    };
    ::diff::slice(&before, &after).into_iter().map(line).collect()
}

/// A value as YAML; nothing for an absent one.
pub(crate) fn text(value: &Value) -> String {
    if value.is_null() { String::new() } else { yaml::to_string(value) }
}
