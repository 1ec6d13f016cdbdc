//! Reads a tree into typed values, reporting every unknown key and wrong type instead of only the first.
//!
//! A value that cannot be read is reported and replaced by an empty one, so reading goes on. Messages never quote
//! a value, because the secrets file is read here too.

use std::cell::RefCell;

use compact_str::CompactString;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, Error as _, IntoDeserializer, MapAccess, SeqAccess, Visitor,
    value::Error,
};

use super::{Node, Path, Problems, Step};
use crate::text::{
    clipboard::{self, NO_BREAK},
    wording::suggest,
};

/// Reading stops here, since each problem takes far more memory than the text that causes it.
const MAX_PROBLEMS: usize = 100_000;

/// Reads `node`, which lies at `path` of its document, and adds what is wrong with its shape to `problems`.
pub fn read<T: DeserializeOwned + Default>(node: &Node, path: &Path, problems: &mut Problems) -> T {
    let state = RefCell::new(State { path: path.clone(), problems });
    T::deserialize(Reader { node, state: &state }).unwrap_or_else(|error| {
        state.borrow_mut().report(error.to_string());
        T::default()
    })
}

struct State<'p> {
    path: Path,
    problems: &'p mut Problems,
}

impl State<'_> {
    fn report(&mut self, message: String) {
        self.problems.error(self.path.clone(), message);
    }

    fn may_go_on(&self) -> Result<(), Error> {
        if self.problems.len() < MAX_PROBLEMS {
            Ok(())
        } else {
            Err(Error::custom("reading stopped at the limit of 100,000 problems"))
        }
    }

    /// Refuses an unquoted value that is not what it looks like. Prose may have any character.
    fn check_copied(&mut self, text: &str) {
        let is_prose = |step: &Step| matches!(step, Step::Key(key) if key == "description" || key == "annotations");
        let is_hidden = |c| c == NO_BREAK || clipboard::is_unseen(c);
        let cause = match clipboard::within_curly_quotes(text) {
            _ if self.path.0.iter().any(is_prose) => return,
            Some(_) => "has curly quotes; type straight ones",
            None if text.starts_with(is_hidden) || text.ends_with(is_hidden) => {
                "has a no-break space or an unseen character at one end; type it again"
            }
            None => return,
        };
        self.report(format!("{cause}, or put the whole value in \"quotes\" if that is meant"));
    }
}

#[derive(Clone, Copy)]
struct Reader<'a, 'p> {
    node: &'a Node,
    state: &'a RefCell<State<'p>>,
}

impl<'a, 'p> Reader<'a, 'p> {
    fn expected<T: Default>(self, what: &str) -> T {
        let found = match self.node {
            Node::Null => return T::default(),
            Node::List(_) => ", not a list",
            Node::Map(_) => ", not a map",
            Node::Text(_) | Node::Plain(_) => "",
        };
        self.state.borrow_mut().report(format!("must be {what}{found}"));
        T::default()
    }

    fn text(self) -> &'a str {
        match self.node {
            Node::List(_) | Node::Map(_) => return self.expected("text"),
            Node::Plain(text) if !text.is_ascii() => self.state.borrow_mut().check_copied(text),
            _ => {}
        }
        self.node.as_str()
    }

    fn number<T: std::str::FromStr + Default>(self) -> T {
        self.node.as_str().trim().parse().unwrap_or_else(|_| self.expected("a whole number of ordinary size"))
    }

    fn entries(self, fields: Option<&'static [&'static str]>) -> Entries<'a, 'p> {
        let entries = if let Node::Map(entries) = self.node { entries } else { self.expected::<&[_]>("a map") };
        Entries { rest: entries, fields, reader: self }
    }

    fn inside<T>(self, step: Step, node: &'a Node, read: impl FnOnce(Self) -> T) -> T {
        self.state.borrow_mut().path.0.push(step);
        let value = read(Self { node, ..self });
        self.state.borrow_mut().path.0.pop();
        value
    }
}

impl<'de> Deserializer<'de> for Reader<'_, '_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(self.text())
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(match self.node.as_str().to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => true,
            "false" | "no" | "off" => false,
            _ => self.expected("true or false"),
        })
    }

    fn deserialize_i32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_i32(self.number())
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_i64(self.number())
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if *self.node == Node::Null { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let items = if let Node::List(items) = self.node { items } else { self.expected::<&[_]>("a list") };
        visitor.visit_seq(Items { items, next: 0, reader: self })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(self.entries(None))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_map(self.entries(Some(fields)))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let word = self.node.as_str();
        let variant = variants.iter().find(|variant| variant.eq_ignore_ascii_case(word.trim())).unwrap_or_else(|| {
            self.state.borrow_mut().report(format!("not a known value; {}", suggest(word, variants)));
            &variants[0]
        });
        visitor.visit_enum(variant.into_deserializer())
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct tuple tuple_struct
        identifier ignored_any
    }
}

struct Items<'a, 'p> {
    items: &'a [Node],
    next: usize,
    reader: Reader<'a, 'p>,
}

impl<'de> SeqAccess<'de> for Items<'_, '_> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Error> {
        let Some(item) = self.items.get(self.next) else { return Ok(None) };
        self.reader.state.borrow().may_go_on()?;
        self.next += 1;
        self.reader.inside(Step::Index(self.next - 1), item, |reader| seed.deserialize(reader)).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.items.len() - self.next)
    }
}

struct Entries<'a, 'p> {
    rest: &'a [(CompactString, Node)],
    /// The keys of a struct; `None` for a map that takes any.
    fields: Option<&'static [&'static str]>,
    reader: Reader<'a, 'p>,
}

impl<'a> Entries<'a, '_> {
    /// Moves to the next entry worth reading, reporting the unknown keys on the way.
    fn next_known(&mut self) -> Result<Option<&'a str>, Error> {
        loop {
            let Some((key, value)) = self.rest.first() else { return Ok(None) };
            self.reader.state.borrow().may_go_on()?;
            let message = match self.fields {
                _ if key.starts_with(NO_BREAK) => {
                    Some("this line is indented with no-break spaces; type ordinary ones".into())
                }
                Some(fields) if !fields.contains(&key.as_str()) => {
                    let is_secret = ["token", "password", "username"].contains(&key.as_str());
                    let advice = if is_secret { "secrets go in the secrets file".into() } else { suggest(key, fields) };
                    Some(format!("unknown key; {advice}"))
                }
                Some(_) if *value == Node::Null => None,
                _ => return Ok(Some(key)),
            };
            if let Some(message) = message {
                self.reader.inside(Step::Key(key.clone()), value, |reader| reader.state.borrow_mut().report(message));
            }
            self.rest = &self.rest[1..];
        }
    }
}

impl<'de> MapAccess<'de> for Entries<'_, '_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Error> {
        self.next_known()?.map(|key| seed.deserialize(key.into_deserializer())).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Error> {
        let (key, value) = &self.rest[0];
        self.rest = &self.rest[1..];
        self.reader.inside(Step::Key(key.clone()), value, |reader| seed.deserialize(reader))
    }
}
