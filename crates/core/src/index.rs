//! Numbers filed under keys, to find things or to group them without a search. It is not generic, so the page
//! carries it once.

use std::collections::HashMap;

/// Numbers by key. They usually are places in some list.
#[derive(Clone, Default)]
pub struct Index {
    places: HashMap<String, usize>,
    files: Vec<Vec<usize>>,
}

impl Index {
    /// Files a number under a key, once.
    pub fn add(&mut self, key: String, number: usize) {
        let place = *self.places.entry(key).or_insert(self.files.len());
        if place == self.files.len() {
            self.files.push(Vec::new());
        }
        if let Err(at) = self.files[place].binary_search(&number) {
            self.files[place].insert(at, number);
        }
    }

    /// The numbers under a key, in ascending order.
    pub fn get(&self, key: &str) -> &[usize] {
        self.places.get(key).map_or(&[], |place| &self.files[*place])
    }

    /// The numbers under each key, in the order in which the keys first came.
    pub fn into_groups(self) -> Vec<Vec<usize>> {
        self.files
    }
}
