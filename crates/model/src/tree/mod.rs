//! A document as the user wrote it, before any rule is applied.
//!
//! Scalars keep their text, so `1.10`, `007` and `no` stay what was typed until a field's type says what they mean.
//! A form and a YAML view can therefore edit the same tree, and a half-typed or unknown value survives both.

mod locate;
mod object;
mod parse;
mod path;
mod problem;
mod read;

use compact_str::{CompactString, ToCompactString};
pub use locate::locate;
pub use parse::{MAX_BYTES, parse, parse_documents};
pub use parse::{MAX_DEPTH, MAX_VALUES, TOO_DEEP, TOO_MANY, events, why_invalid};
pub use path::{Path, Step};
pub use problem::{Position, Problem, Problems, Severity};
pub use read::read;
use serde::{Serialize, Serializer};
use serde_json::Value;

/// One value of a document.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Node {
    /// No value.
    #[default]
    Null,
    /// A scalar that is always written back as a string.
    Text(CompactString),
    /// An unquoted scalar. It is written back as a number or a boolean if it is spelled exactly like one.
    Plain(CompactString),
    /// A list.
    List(Vec<Node>),
    /// A map, in the order it was written.
    Map(Vec<(CompactString, Node)>),
}

impl Node {
    /// A string.
    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    /// A number or a boolean, as typed.
    pub fn plain(text: &str) -> Self {
        Self::Plain(text.into())
    }

    /// The tree of any serializable value.
    pub fn of(value: &impl Serialize) -> Self {
        Self::from(&crate::text::yaml::value(value))
    }

    /// The text of a scalar; empty for anything else.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Text(text) | Self::Plain(text) => text,
            _ => "",
        }
    }

    /// The items of a list; none for anything else.
    pub fn items(&self) -> &[Node] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }

    /// The entries of a map; none for anything else.
    pub fn entries(&self) -> &[(CompactString, Node)] {
        match self {
            Self::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The value under a key, or `Null`.
    pub fn field(&self, key: &str) -> &Node {
        self.entries().iter().find(|(name, _)| name == key).map_or(&Node::Null, |(_, value)| value)
    }

    /// The value at a path, or `Null`.
    pub fn get(&self, path: &Path) -> &Node {
        path.steps().iter().fold(self, |node, step| match step {
            Step::Key(key) => node.field(key),
            Step::Index(index) => node.items().get(*index).unwrap_or(&Node::Null),
        })
    }

    /// Puts a value at a path, making the maps and lists that lead there. An index past the end appends.
    pub fn set(&mut self, path: &Path, value: Node) {
        *path.steps().iter().fold(self, Node::child_mut) = value;
    }

    /// Removes the value at a path, then each container that this leaves empty, except list items and the
    /// containers for which `keep` is true.
    pub fn remove(&mut self, path: &Path, keep: &dyn Fn(&Path) -> bool) {
        let Some((parent, last)) = path.split_last() else { return *self = Node::Null };
        if !matches!(self.get(&parent), Node::List(_) | Node::Map(_)) {
            return;
        }
        let container = parent.steps().iter().fold(&mut *self, Node::child_mut);
        match (&mut *container, last) {
            (Node::Map(entries), Step::Key(key)) => entries.retain(|(name, _)| name != key),
            (Node::List(items), Step::Index(index)) if *index < items.len() => drop(items.remove(*index)),
            _ => {}
        }
        let is_empty = container.items().is_empty() && container.entries().is_empty();
        if is_empty && matches!(parent.steps().last(), Some(Step::Key(_))) && !keep(&parent) {
            self.remove(&parent, keep);
        }
    }

    /// Calls `change` on the text of every scalar.
    pub(crate) fn for_each_text(&mut self, change: &dyn Fn(&mut CompactString)) {
        match self {
            Self::Null => {}
            Self::Text(text) | Self::Plain(text) => change(text),
            Self::List(items) => items.iter_mut().for_each(|item| item.for_each_text(change)),
            Self::Map(entries) => entries.iter_mut().for_each(|(_, value)| value.for_each_text(change)),
        }
    }

    fn child_mut<'a>(&'a mut self, step: &Step) -> &'a mut Node {
        match (self, step) {
            (Node::Map(entries), Step::Key(key)) => {
                let index = entries.iter().position(|(name, _)| name == key).unwrap_or_else(|| {
                    entries.push((key.clone(), Node::Null));
                    entries.len() - 1
                });
                &mut entries[index].1
            }
            (Node::List(items), Step::Index(index)) => {
                let index = (*index).min(items.len());
                items.resize(items.len().max(index + 1), Node::Null);
                &mut items[index]
            }
            (other, step) => {
                *other = if matches!(step, Step::Key(_)) { Node::Map(Vec::new()) } else { Node::List(Vec::new()) };
                other.child_mut(step)
            }
        }
    }
}

impl From<&Value> for Node {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::String(text) => Self::text(text),
            Value::Bool(_) | Value::Number(_) => Self::Plain(value.to_compact_string()),
            Value::Array(items) => Self::List(items.iter().map(Self::from).collect()),
            Value::Object(entries) => {
                Self::Map(entries.iter().map(|(key, value)| (key.into(), value.into())).collect())
            }
        }
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_none(),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Plain(text) => match (text.parse::<bool>(), text.parse::<i64>()) {
                (Ok(flag), _) => serializer.serialize_bool(flag),
                (_, Ok(number)) if number.to_compact_string() == text => serializer.serialize_i64(number),
                _ => serializer.serialize_str(text),
            },
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(entries) => serializer.collect_map(entries.iter().map(|(key, value)| (key.as_str(), value))),
        }
    }
}
