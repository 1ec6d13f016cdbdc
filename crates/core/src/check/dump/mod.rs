//! Reads what people paste: `kubectl` output as JSON or YAML, with prompts and logs around it.
//!
//! A list's items are taken in one by one, so only the text and what the rules need are ever held.

mod json;
mod log;
mod yaml;

use drover_model::{
    text::clipboard,
    tree::{MAX_DEPTH, MAX_VALUES, Node, TOO_DEEP, TOO_MANY},
};
use log::Log;

use super::Snapshot;

/// The largest text that is read.
pub const MAX_BYTES: usize = 512 << 20;
/// What reads as JSON for this many lines is a damaged document, and no line of a log.
const SURELY_JSON: usize = 20;

/// What is wrong with a document, and on which of its lines.
type Fault = (usize, String);

impl Snapshot {
    /// Adds the objects and the log lines in `text`. For a page of an API's list, it gives the token of the next.
    ///
    /// # Errors
    /// The text is too large, or an object in it is damaged. The snapshot is then incomplete.
    pub fn read(&mut self, text: &str) -> Result<String, String> {
        if text.len() > MAX_BYTES {
            return Err("it is larger than the limit of 512 MiB".into());
        }
        let text = clipboard::as_printed(text);
        let (mut rest, mut log, mut next_page) = (&*text, Log::default(), String::new());
        // How much of the text follows this line. One line may hold many documents, and is searched only once.
        let mut beyond = rest.len();
        while !rest.is_empty() {
            if let Some(unmarked) = rest.strip_prefix('\u{feff}') {
                rest = unmarked;
                continue;
            }
            if rest.len() <= beyond {
                beyond = rest.split_once('\n').map_or(0, |(_, after)| after.len());
            }
            let line = &rest[..rest.len() - beyond];
            let mut reading = Reading { snapshot: self, held: 0 };
            let document = if json::opens(line) {
                Some(json::read(rest, &mut reading))
            } else {
                yaml::extent(rest).map(|length| yaml::read(&rest[..length], &mut reading).map(|tree| (tree, length)))
            };
            let length = match document {
                Some(Ok((tree, length))) if holds_objects(&tree) || length > line.len() => {
                    next_page = tree.string("metadata.continue").into();
                    self.add_document(tree, "");
                    length
                }
                Some(Err((number, why)))
                    if line.trim().len() < 2
                        || !json::opens(line)
                        || line.contains("\"kind\"")
                        || number > SURELY_JSON =>
                {
                    let number = text[..text.len() - rest.len()].matches('\n').count() + number;
                    return Err(format!(
                        "line {number}: {why}; if the output was cut off or wrapped, save it to a file"
                    ));
                }
                _ => {
                    log.add(line);
                    line.len()
                }
            };
            rest = &rest[length..];
        }
        self.logs.extend(Some(log.into_lines()).filter(|lines| !lines.is_empty()));
        Ok(next_page)
    }

    fn add_document(&mut self, document: Node, implied: &str) {
        let kind = Some(document.string("kind")).filter(|kind| !kind.is_empty()).unwrap_or(implied).to_owned();
        let items = match document {
            Node::List(items) => items,
            Node::Map(entries) if kind.is_empty() || kind.ends_with("List") => {
                // Steve calls a list's items its data.
                let lists = entries.into_iter().filter(|(key, _)| key == "items" || key == "data");
                lists.flat_map(|(_, list)| if let Node::List(items) = list { items } else { Vec::new() }).collect()
            }
            object => return self.add(&kind, object),
        };
        items.into_iter().for_each(|item| self.add_document(item, kind.trim_end_matches("List")));
    }
}

/// One document on its way into a snapshot.
struct Reading<'a> {
    snapshot: &'a mut Snapshot,
    /// How many values were read since the snapshot last took an item.
    held: usize,
}

impl Reading<'_> {
    /// Counts a value against the limits.
    fn admit(&mut self, depth: usize) -> Result<(), &'static str> {
        self.held += 1;
        match depth > MAX_DEPTH {
            true => Err(TOO_DEEP),
            false if self.held > MAX_VALUES => Err(TOO_MANY),
            false => Ok(()),
        }
    }

    /// Takes an item of a document's own list at once, and leaves any other to the list that is being built.
    fn sift(&mut self, key: &str, depth: usize, item: Node, list: &mut Vec<Node>) {
        if depth == 1 && key == "items" && item.has("kind") {
            self.snapshot.add_document(item, "");
            self.held = 0;
        } else {
            list.push(item);
        }
    }
}

/// Tells objects from a log's line that happens to be JSON.
fn holds_objects(tree: &Node) -> bool {
    ["kind", "items", "data"].iter().any(|key| tree.has(key)) || !tree.items().is_empty()
}

/// Whether no rule reads the field `key` of the map under `parent`. These make up most of a dump.
fn is_bulk(parent: &str, key: &str) -> bool {
    match parent {
        "metadata" => matches!(key, "managedFields" | "creationTimestamp" | "resourceVersion" | "uid"),
        "annotations" => key == "kubectl.kubernetes.io/last-applied-configuration",
        "status" => {
            matches!(key, "images" | "addresses" | "capacity" | "runtimeHandlers" | "volumesAttached" | "appliedSpec")
        }
        "conditions" => key.starts_with("last"),
        "containers" | "initContainers" => !matches!(key, "name" | "image" | "env" | "resources" | "restartPolicy"),
        "containerStatuses" | "initContainerStatuses" => {
            matches!(key, "volumeMounts" | "resources" | "user" | "imageID")
        }
        "volumes" => key != "secret",
        _ => false,
    }
}
