//! Finds one YAML document at the start of a text, and reads it.

use drover_model::{
    text::clipboard,
    tree::{self, Node},
};
use granit_parser::{Event, Parser, ScalarStyle, StrInput};

use super::{Fault, Reading, is_bulk};

/// The length of the document that starts on the first line, if one does. It ends where a prompt, a log or the output
/// of another command begins.
pub fn extent(text: &str) -> Option<usize> {
    let mut lines = text.split_inclusive('\n');
    let first = lines.next()?;
    let margin = first.len() - first.trim_ascii_start().len();
    let opening = key_of(first[margin..].trim_start_matches("- "))?;
    if !matches!(opening, "apiVersion" | "kind" | "items" | "metadata") {
        return None;
    }
    let belongs = |line: &&str| match line.split_at_checked(margin) {
        Some((indent, rest)) if indent.trim_ascii().is_empty() => {
            rest.starts_with([' ', '#', '\r', '\n'])
                || rest.starts_with("- ")
                || key_of(rest).is_some_and(|key| key != opening && !matches!(key, "error" | "warning"))
        }
        _ => line.trim_ascii().is_empty(),
    };
    Some(first.len() + lines.take_while(belongs).map(str::len).sum::<usize>())
}

/// The document without the items that the snapshot has taken.
pub fn read(text: &str, reading: &mut Reading<'_>) -> Result<Node, Fault> {
    let mut sieve = Sieve { parser: tree::events(text), reading, line: 1, has_alias: false };
    let document = loop {
        let event = sieve.next()?;
        if event.is_node() {
            break sieve.node(event, "", 0)?;
        }
    };
    if !sieve.has_alias {
        return Ok(document);
    }
    // kubectl writes no aliases, but scripts do, and only the whole tree can resolve them.
    tree::parse(text).map_err(|problems| (1, problems.to_string()))
}

fn key_of(line: &str) -> Option<&str> {
    let (key, rest) = line.split_once(':')?;
    let is_name = key.starts_with(|c: char| c.is_ascii_lowercase()) && key.bytes().all(|c| c.is_ascii_alphanumeric());
    (is_name && rest.chars().next().is_none_or(|c| c.is_ascii_whitespace())).then_some(key)
}

struct Sieve<'a, 'b, 'c> {
    parser: Parser<'a, StrInput<'a>>,
    reading: &'b mut Reading<'c>,
    line: usize,
    has_alias: bool,
}

impl<'a> Sieve<'a, '_, '_> {
    fn next(&mut self) -> Result<Event<'a>, Fault> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                self.line = span.start.line();
                Ok(event)
            }
            Some(Err(error)) => Err((error.marker().line(), tree::why_invalid(&error))),
            None => Err((self.line, "the YAML ends too early".into())),
        }
    }

    fn node(&mut self, event: Event<'a>, key: &str, depth: usize) -> Result<Node, Fault> {
        self.reading.admit(depth).map_err(|why| (self.line, why.into()))?;
        Ok(match event {
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } => match &*value {
                "" | "~" | "null" => Node::Null,
                text => clipboard::within_curly_quotes(text).map_or_else(|| Node::plain(text), Node::text),
            },
            Event::Scalar { value, .. } => Node::text(&value),
            Event::SequenceStart { .. } => self.list(key, depth)?,
            Event::MappingStart { .. } => self.map(key, depth)?,
            _ => {
                self.has_alias = true;
                Node::Null
            }
        })
    }

    fn list(&mut self, key: &str, depth: usize) -> Result<Node, Fault> {
        let mut list = Vec::new();
        loop {
            let item = match self.next()? {
                Event::SequenceEnd { .. } => return Ok(Node::List(list)),
                event => self.node(event, key, depth + 1)?,
            };
            if !self.has_alias {
                self.reading.sift(key, depth, item, &mut list);
            }
        }
    }

    fn map(&mut self, parent: &str, depth: usize) -> Result<Node, Fault> {
        let mut map = Vec::new();
        loop {
            let key = match self.next()? {
                Event::MappingEnd { .. } => return Ok(Node::Map(map)),
                Event::Scalar { value, .. } => value,
                _ => return Err((self.line, "a key must be text".into())),
            };
            let event = self.next()?;
            let value = self.node(event, &key, depth + 1)?;
            if !is_bulk(parent, &key) {
                map.push((key.into(), value));
            }
        }
    }
}
