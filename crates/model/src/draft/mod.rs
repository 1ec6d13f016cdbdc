//! A cluster file that is being written, and may not be valid yet.

pub mod presets;
pub mod starter;

mod saving;

pub(crate) use saving::NOT_STORED;

use serde_json::json;

use crate::{
    file::FORMAT_VERSION,
    tree::{self, Node, Path, Problems, Step},
};

/// A cluster file as typed. Editing one value leaves all others as they are, unknown and invalid ones included.
#[derive(Clone, Debug, PartialEq)]
pub struct Draft(Node);

impl Default for Draft {
    /// A file with one unnamed import.
    fn default() -> Self {
        let cluster = json!({"name": "", "route": "import"});
        Self(Node::from(&json!({"version": FORMAT_VERSION, "rancher": {}, "clusters": [cluster]})))
    }
}

impl From<Node> for Draft {
    fn from(tree: Node) -> Self {
        Self(tree)
    }
}

impl Draft {
    /// Reads a cluster file.
    ///
    /// # Errors
    /// Only when the text is not YAML, or breaks a limit.
    pub fn parse(source: &str) -> Result<Self, Problems> {
        tree::parse(source).map(Self)
    }

    /// The path of the cluster at `index`.
    pub fn cluster_path(index: usize) -> Path {
        Path::of(&["clusters"]).index(index)
    }

    /// The value at `path`, or `Null`.
    pub fn get(&self, path: &Path) -> &Node {
        self.0.get(path)
    }

    /// Sets the value at `path`. `Null` removes it, along with the containers that only held it.
    pub fn set(&mut self, path: &Path, value: Node) {
        if value != Node::Null {
            return self.0.set(path, value);
        }
        // Some maps mean something when empty, and `rancher` keeps its place at the top of the file.
        const MEANINGFUL: [&str; 8] =
            ["overrideAffinity", "labelSelector", "namespaceSelector", "eks", "aks", "gke", "ack", "rancher"];
        self.0.remove(
            path,
            &|container| matches!(container.steps().last(), Some(Step::Key(key)) if MEANINGFUL.contains(&key.as_str())),
        );
    }

    /// The file with only the cluster at `index`, so that editing one of thousands costs no more than editing one.
    pub fn only(&self, index: usize) -> Self {
        let cluster = || Node::List(vec![self.get(&Self::cluster_path(index)).clone()]);
        let entries = self.0.entries().iter();
        Self(Node::Map(
            entries
                .map(|(key, value)| (key.clone(), if key == "clusters" { cluster() } else { value.clone() }))
                .collect(),
        ))
    }

    /// The file with `part`, which [`Draft::only`] made and the user then edited, put back at `index`.
    pub fn with(&self, index: usize, part: &Self) -> Self {
        let path = Path::of(&["clusters"]);
        let mut clusters = self.get(&path).items().to_vec();
        let place = index.min(clusters.len())..(index + 1).min(clusters.len());
        clusters.splice(place, part.get(&path).items().iter().cloned());
        let mut whole = part.clone();
        whole.set(&path, Node::List(clusters));
        whole
    }

    /// Where `part`, which stands for the cluster at `index`, repeats the name or the id of another cluster.
    pub fn clashes(&self, index: usize, part: &Self) -> Problems {
        let mut problems = Problems::default();
        for key in ["name", "id"] {
            let path = Self::cluster_path(0).key(key);
            let own = part.get(&path).as_str();
            let mut others = self.0.field("clusters").items().iter().enumerate().filter(|(place, _)| *place != index);
            if !own.is_empty() && others.any(|(_, other)| other.field(key).as_str() == own) {
                problems.error(path, format!("another cluster of this file has this {key} too"));
            }
        }
        problems
    }
}
