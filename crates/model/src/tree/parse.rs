//! Builds a tree from YAML (and so from JSON), within fixed limits.

use std::collections::{HashMap, HashSet};

use compact_str::CompactString;
use granit_parser::{Event, Marker, Options, Parser, ScalarStyle, ScanError, StrInput};

use super::{Node, Position, Problems};
use crate::text::clipboard::{self, NO_BREAK};

/// The largest text that is read.
pub const MAX_BYTES: usize = 64 << 20;
/// The deepest nesting that is read.
pub const MAX_DEPTH: usize = 64;
/// What to say of a document that is past [`MAX_DEPTH`].
pub const TOO_DEEP: &str = "nested deeper than the limit of 64 levels";
/// The most values that are held at once. Real files spend more than eight bytes on each, so they meet
/// [`MAX_BYTES`] first.
pub const MAX_VALUES: usize = 8_000_000;
/// What to say of a document that is past [`MAX_VALUES`].
pub const TOO_MANY: &str = "more than the limit of 8 million values";
/// How much anchors and aliases may copy, counting each value as its text plus [`NODE_BYTES`]. It lets each of
/// 50,000 clusters share a block of 80 values.
const MAX_COPIED_BYTES: usize = 256 << 20;
const NODE_BYTES: usize = 56;

/// Reads a text that holds one document. An empty text is `Null`.
///
/// # Errors
/// The first syntax error, repeated key or broken limit, with its line and column.
pub fn parse(source: &str) -> Result<Node, Problems> {
    let mut documents = documents(source)?.into_iter();
    let first = documents.next().map(|(_, document)| document).unwrap_or_default();
    match documents.next() {
        Some((start, _)) => Err(Problems::at(start, "a second YAML document starts here; merge it into the first")),
        None => Ok(first),
    }
}

/// Reads every document of a text, leaving out the empty ones.
///
/// # Errors
/// As [`parse`].
pub fn parse_documents(source: &str) -> Result<Vec<Node>, Problems> {
    Ok(documents(source)?.into_iter().map(|(_, document)| document).collect())
}

/// The parser's events for a text.
pub fn events(source: &str) -> Parser<'_, StrInput<'_>> {
    let mut options = Options::default();
    options.set_emit_comments(false);
    Parser::new_from_str_with_options(source, options)
}

pub(super) fn position(marker: &Marker) -> Position {
    Position { line: marker.line(), column: marker.col() + 1 }
}

fn documents(source: &str) -> Result<Vec<(Position, Node)>, Problems> {
    if source.len() > MAX_BYTES {
        return Err(Problems::one(super::Path::root(), "the file is larger than the limit of 64 MiB"));
    }
    // UTF-16 without its byte order mark decodes to letters and NULs.
    if let Some(offset) = source.find('\0').or_else(|| source.find("\u{fffd}")) {
        let before = &source[..offset];
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        let place = Position { line: before.matches('\n').count() + 1, column };
        return Err(Problems::at(place, "this character could not be decoded; save the file as UTF-8"));
    }
    let mut builder = Builder { source, parser: events(source), anchors: HashMap::new(), copied: 0, values: 0 };
    let mut documents = Vec::new();
    loop {
        match builder.next()? {
            (Event::StreamEnd { .. }, _) => return Ok(documents),
            (event, start) if event.is_node() => match builder.node(event, start, 0)? {
                Node::Null => {}
                document => documents.push((start, document)),
            },
            _ => {}
        }
    }
}

struct Builder<'a> {
    source: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Node>,
    copied: usize,
    values: usize,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Position), Problems> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, position(&span.start))),
            Some(Err(error)) => Err(syntax_error(self.source, &error)),
            None => Err(Problems::one(super::Path::root(), "not valid YAML: the text ends too early")),
        }
    }

    fn node(&mut self, event: Event<'a>, start: Position, depth: usize) -> Result<Node, Problems> {
        self.values += 1;
        if depth > MAX_DEPTH || self.values > MAX_VALUES {
            return Err(Problems::at(start, if depth > MAX_DEPTH { TOO_DEEP } else { TOO_MANY }));
        }
        let anchor = event.anchor_id();
        let node = match event {
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, tag: None, .. } => match &*value {
                "" | "~" | "null" | "Null" | "NULL" => Node::Null,
                text => Node::plain(text),
            },
            Event::Scalar { value, .. } => Node::text(&value),
            Event::SequenceStart { .. } => self.list(depth)?,
            Event::MappingStart { .. } => self.map(depth)?,
            alias => {
                let target = alias.alias_id().and_then(|id| self.anchors.get(&id));
                let target = target.ok_or_else(|| Problems::at(start, "this alias is inside the value it names"))?;
                copy(target, &mut self.copied, start, depth)?
            }
        };
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, copy(&node, &mut self.copied, start, depth)?);
        }
        Ok(node)
    }

    fn list(&mut self, depth: usize) -> Result<Node, Problems> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => break,
                (event, start) => items.push(self.node(event, start, depth + 1)?),
            }
        }
        items.shrink_to_fit();
        Ok(Node::List(items))
    }

    fn map(&mut self, depth: usize) -> Result<Node, Problems> {
        let mut entries = Vec::new();
        let mut keys = HashSet::new();
        let mut merged = Vec::new();
        loop {
            let (key, key_start): (CompactString, _) = match self.next()? {
                (Event::MappingEnd { .. }, _) => break,
                (Event::Scalar { value, .. }, start) => (value.into(), start),
                (_, start) => {
                    return Err(Problems::at(start, "a key must be text; quote a value that starts with `{`"));
                }
            };
            let (event, start) = self.next()?;
            match self.node(event, start, depth + 1)? {
                Node::List(maps) if key == "<<" => merged.extend(maps),
                map if key == "<<" => merged.push(map),
                value if keys.insert(key.clone()) => entries.push((key, value)),
                // A slip such as `token:abc` turns a credential into a key, so a key is given only by its place.
                _ => return Err(Problems::at(key_start, "this key appears twice in this map")),
            }
        }
        let inherited = merged.iter().flat_map(Node::entries);
        entries.extend(inherited.filter(|(key, _)| keys.insert(key.clone())).cloned());
        entries.shrink_to_fit();
        Ok(Node::Map(entries))
    }
}

/// Names the causes that come from copying out of a web page or a chat, which the parser's own words would hide.
fn syntax_error(source: &str, error: &ScanError) -> Problems {
    let place = position(error.marker());
    let lines = || source.lines().zip(1..).take(place.line);
    let has_no_break = |text: &str| {
        text.trim_ascii_start().starts_with(NO_BREAK) || text.contains(":\u{a0}") || text.contains("-\u{a0}")
    };
    let is_prompt = |text: &str| !text.starts_with(' ') && !text.contains(": ") && clipboard::is_prompt_or_fence(text);
    let (line, cause) = match lines().find(|(text, _)| has_no_break(text) || is_prompt(text)) {
        Some((text, line)) if has_no_break(text) => (line, "this line has a no-break space; type an ordinary one"),
        Some((text, line)) if text.starts_with("```") => (line, "remove this Markdown fence"),
        Some((_, line)) => (line, "remove this shell prompt"),
        None => return Problems::at(place, why_invalid(error)),
    };
    Problems::at(Position { line, column: 1 }, format!("not valid YAML: {cause}"))
}

/// The parser looks ahead through brackets, and so meets its own limit on nesting before ours is reached.
pub fn why_invalid(error: &ScanError) -> String {
    let cause = error.info();
    if cause.contains("recursion limit") { TOO_DEEP.into() } else { format!("not valid YAML: {cause}") }
}

/// Copies an anchored value, after charging its size to `copied`.
fn copy(node: &Node, copied: &mut usize, start: Position, depth: usize) -> Result<Node, Problems> {
    let (bytes, height) = measure(node);
    *copied += bytes;
    if *copied > MAX_COPIED_BYTES {
        return Err(Problems::at(start, "aliases expand past the limit of 256 MiB; use a profile to share settings"));
    }
    if depth + height > MAX_DEPTH {
        return Err(Problems::at(start, TOO_DEEP));
    }
    Ok(node.clone())
}

fn measure(node: &Node) -> (usize, usize) {
    let children = node.items().iter().map(|item| (0, item)).chain(node.entries().iter().map(|(k, v)| (k.len(), v)));
    children.fold((NODE_BYTES + node.as_str().len(), 0), |(bytes, height), (key_bytes, child)| {
        let (child_bytes, child_height) = measure(child);
        (bytes + key_bytes + child_bytes, height.max(child_height + 1))
    })
}
