//! Form controls that each edit one path of a document, and show the problems found there.

mod fields;
mod file;
mod lists;
mod summary;
mod text;
mod yaml;

use std::collections::HashMap;

use drover_model::{
    draft::Draft,
    tree::{Node, Path, Problems},
};

use crate::ui::*;

pub use fields::{issues, select_field, toggle};
pub use file::open_button;
pub use lists::{labels_field, list, nested_list, values_field};
pub use summary::summary;
pub use text::{Input, text_field};
pub use yaml::form_or_yaml;

/// A document that is being edited.
#[derive(Clone, Copy)]
pub struct Form {
    pub document: RwSignal<Draft>,
    pub problems: Memo<Problems>,
    /// YAML that was typed for a path and cannot be read yet.
    pub unreadable: RwSignal<HashMap<Path, String>>,
    /// The field that should take the focus.
    pub focus: RwSignal<Option<Path>>,
    /// Whether fields that the user has not reached yet should show their problems too.
    pub is_strict: RwSignal<bool>,
    /// Values that were switched off, in case they are switched on again.
    shelf: StoredValue<HashMap<Path, Node>>,
}

/// One place in a [`Form`].
#[derive(Clone, Copy)]
pub struct Slot {
    pub form: Form,
    path: StoredValue<Path>,
}

impl Form {
    pub fn new(document: RwSignal<Draft>, problems: Memo<Problems>) -> Self {
        let (unreadable, focus, is_strict, shelf) = Default::default();
        Self { document, problems, unreadable, focus, is_strict, shelf }
    }

    pub fn at(self, path: Path) -> Slot {
        Slot { form: self, path: StoredValue::new(path) }
    }

    /// Replaces the document, and forgets everything about the last one.
    pub fn load(self, document: Draft) {
        self.document.set(document);
        self.unreadable.set(HashMap::new());
        self.is_strict.set(false);
        self.shelf.set_value(HashMap::new());
    }

    /// Refuses while typed YAML is held back, since the document then lacks the user's latest edit.
    pub fn check_readable(self) -> Result<(), Problems> {
        let mut problems = Problems::default();
        for path in self.unreadable.read().keys() {
            problems.error(path.clone(), "the YAML typed here cannot be read yet");
        }
        problems.or(())
    }

    /// Takes a value out of the document, and keeps it for [`Form::unshelve`].
    pub fn shelve(self, path: &Path) {
        let value = self.document.with_untracked(|document| document.get(path).clone());
        if value != Node::Null {
            self.shelf.update_value(|shelf| _ = shelf.insert(path.clone(), value));
            self.document.update(|document| document.set(path, Node::Null));
        }
    }

    /// Fills an empty place with the value that was shelved from it, or else with `fresh`.
    pub fn unshelve(self, path: &Path, fresh: Node) {
        if self.document.with_untracked(|document| *document.get(path) == Node::Null) {
            let value = self.shelf.try_update_value(|shelf| shelf.remove(path)).flatten();
            self.document.update(|document| document.set(path, value.unwrap_or(fresh)));
        }
    }
}

impl Slot {
    pub fn key(self, key: &str) -> Self {
        self.form.at(self.path().key(key))
    }

    pub fn index(self, index: usize) -> Self {
        self.form.at(self.path().index(index))
    }

    pub fn path(self) -> Path {
        self.path.get_value()
    }

    pub fn with<T>(self, read: impl FnOnce(&Node) -> T) -> T {
        read(self.form.document.read().get(&self.path.read_value()))
    }

    /// The value now, without subscribing to it.
    pub fn peek(self) -> Node {
        untrack(|| self.with(Node::clone))
    }

    pub fn is_set(self) -> bool {
        self.peek() != Node::Null
    }

    pub fn text(self) -> Memo<String> {
        memo(move || self.with(|node| node.as_str().to_owned()))
    }

    pub fn set(self, value: Node) {
        self.form.document.update(|document| document.set(&self.path(), value));
    }

    /// Sets a string. An empty one removes the field.
    pub fn set_text(self, text: &str) {
        self.set(if text.is_empty() { Node::Null } else { Node::text(text) });
    }
}
