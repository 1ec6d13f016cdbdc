//! Reads one JSON document from the start of a text.

use std::fmt;

use compact_str::ToCompactString;
use drover_model::tree::Node;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::{Fault, MAX_VALUES, Reading, TOO_DEEP, TOO_MANY, is_bulk};

/// Whether a document can start on this line. A log's line may start with a bracket too.
pub fn opens(line: &str) -> bool {
    let line = line.trim_ascii();
    let object = line.strip_prefix('[').unwrap_or(line).trim_ascii_start();
    line == "["
        || object.strip_prefix('{').is_some_and(|rest| rest.is_empty() || rest.trim_ascii_start().starts_with('"'))
}

/// The document without the items that the snapshot has taken, and its length.
pub fn read(text: &str, reading: &mut Reading<'_>) -> Result<(Node, usize), Fault> {
    let mut reader = serde_json::Deserializer::from_str(text);
    match (Sieve { key: "", depth: 0, reading }).deserialize(&mut reader) {
        Ok(tree) => Ok((tree, reader.into_iter::<IgnoredAny>().byte_offset())),
        Err(error) if reading.held > MAX_VALUES => Err((error.line(), TOO_MANY.into())),
        Err(error) if error.is_data() => Err((error.line(), TOO_DEEP.into())),
        Err(error) if error.is_eof() => Err((error.line(), "the JSON ends too early".into())),
        Err(error) => Err((error.line(), "not valid JSON".into())),
    }
}

/// Builds the value under `key`.
struct Sieve<'a, 'b> {
    key: &'a str,
    depth: usize,
    reading: &'a mut Reading<'b>,
}

impl<'b> Sieve<'_, 'b> {
    fn inner<'a>(&'a mut self, key: &'a str) -> Sieve<'a, 'b> {
        Sieve { key, depth: self.depth + 1, reading: self.reading }
    }
}

impl<'de> DeserializeSeed<'de> for Sieve<'_, '_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Node, D::Error> {
        self.reading.admit(self.depth).map_err(D::Error::custom)?;
        reader.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Sieve<'_, '_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Node, E> {
        Ok(Node::Plain(flag.to_compact_string()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Node, E> {
        Ok(Node::from(&Value::from(number)))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Node, E> {
        Ok(Node::from(&Value::from(number)))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Node, E> {
        Ok(Node::from(&Value::from(number)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        Ok(Node::text(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Node, A::Error> {
        let (key, mut list) = (self.key, Vec::new());
        while let Some(item) = items.next_element_seed(self.inner(key))? {
            self.reading.sift(key, self.depth, item, &mut list);
        }
        Ok(Node::List(list))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Node, A::Error> {
        let mut map = Vec::new();
        while let Some(Node::Text(key)) = entries.next_key_seed(self.inner(""))? {
            if is_bulk(self.key, &key) {
                entries.next_value::<IgnoredAny>()?;
            } else {
                let value = entries.next_value_seed(self.inner(&key))?;
                map.push((key, value));
            }
        }
        Ok(Node::Map(map))
    }
}
