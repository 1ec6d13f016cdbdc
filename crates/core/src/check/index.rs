//! Numbers filed under keys, so that no rule has to search a whole snapshot.

use std::collections::HashMap;

#[derive(Clone, Default)]
pub(super) struct Index {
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
}
