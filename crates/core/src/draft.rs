//! A cluster file that is being written, and may not be valid yet.

use crate::{
    Inventory, Problems, Server, certificate,
    json::json,
    model::FORMAT_VERSION,
    redact,
    tree::{self, Node, Path, Step},
    validate, yaml,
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
    /// What [`Draft::to_stored`] has in place of a secret. No valid file has it.
    pub(crate) const NOT_STORED: &str = "(not stored)";

    /// Reads a cluster file.
    ///
    /// # Errors
    /// Only when the text is not YAML, or breaks a limit.
    pub fn parse(source: &str) -> Result<Self, Problems> {
        tree::parse(source).map(Self)
    }

    /// Checks every field.
    ///
    /// # Errors
    /// All problems at once, each tied to its field.
    pub fn validate(&self) -> Result<Inventory, Problems> {
        validate::cluster_file(&self.0, None)
    }

    /// Checks every field against a Rancher whose facts were read from the server, not from the file.
    ///
    /// # Errors
    /// As [`Draft::validate`].
    pub fn validate_for(&self, server: &Server) -> Result<Inventory, Problems> {
        validate::cluster_file(&self.0, Some(server))
    }

    /// Checks every field without a Rancher. A file that only edits clusters need not describe one, and is then
    /// checked for the newest release.
    ///
    /// # Errors
    /// As [`Draft::validate`].
    pub fn validate_alone(&self) -> Result<Inventory, Problems> {
        let rancher = self.0.field("rancher");
        let only_edits =
            self.0.field("clusters").items().iter().all(|cluster| cluster.field("route").as_str() == "existing");
        if !only_edits || rancher.entries().iter().any(|(key, _)| key != "url") {
            return self.validate();
        }
        let url = rancher.field("url").as_str().parse().or_else(|_| "https://rancher.example.com".parse());
        let url = url.map_err(|why: String| Problems::one(Path::of(&["rancher", "url"]), why))?;
        let (settings, features, ca_checksum, namespace_options) = Default::default();
        let version = crate::Version::newest();
        self.validate_for(&Server { url, version, ca_checksum, settings, features, namespace_options })
    }

    /// Checks only that this is a cluster file that this Drover can read.
    ///
    /// # Errors
    /// It is another kind of file, has another format version, or is past a limit.
    pub fn check_outline(&self) -> Result<(), Problems> {
        validate::outline(&self.0)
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
        const MEANINGFUL: [&str; 7] =
            ["overrideAffinity", "labelSelector", "namespaceSelector", "eks", "aks", "gke", "rancher"];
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

    /// The file's text, fit for Git: a secret that strayed into it is left out.
    pub fn to_yaml(&self) -> String {
        yaml::to_string(&self.without_secrets().0)
    }

    /// The file's text for a browser's storage, which also lacks the value of any variable named like a secret.
    pub fn to_stored(&self) -> String {
        let mut stored = self.without_secrets();
        for section in ["clusters", "profiles"] {
            for (index, owner) in self.0.field(section).items().iter().enumerate() {
                for (place, variable) in owner.field("agentEnvVars").items().iter().enumerate() {
                    if redact::names_secret(variable.field("name").as_str())
                        && !variable.field("value").as_str().is_empty()
                    {
                        let path = Path::of(&[section]).index(index).key("agentEnvVars").index(place).key("value");
                        stored.set(&path, Node::text(Self::NOT_STORED));
                    }
                }
            }
        }
        yaml::to_string(&stored.0)
    }

    /// The file without any private key, token or password that strayed into it.
    pub fn without_secrets(&self) -> Self {
        let mut tree = self.0.clone();
        tree.for_each_text(&|text| {
            if certificate::holds_private_key(text) {
                text.clear();
            } else {
                *text = redact::strip(redact::before_unfinished_login(text)).into();
            }
        });
        Self(tree)
    }
}
