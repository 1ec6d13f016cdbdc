//! Reads a tree as an object of Kubernetes. What is absent reads as empty.

use super::Node;

impl Node {
    /// The value at a path of keys, such as `spec.taints`, or `Null`.
    pub fn at(&self, path: &str) -> &Self {
        path.split('.').fold(self, Self::field)
    }

    /// The text at such a path.
    pub fn string(&self, path: &str) -> &str {
        self.at(path).as_str()
    }

    /// The items of the list at such a path.
    pub fn list(&self, path: &str) -> &[Self] {
        self.at(path).items()
    }

    /// Whether this is a value.
    pub fn exists(&self) -> bool {
        !matches!(self, Self::Null)
    }

    /// Whether there is a value at such a path.
    pub fn has(&self, path: &str) -> bool {
        self.at(path).exists()
    }

    /// The object's name.
    pub fn name(&self) -> &str {
        self.string("metadata.name")
    }

    /// The object's namespace.
    pub fn namespace(&self) -> &str {
        self.string("metadata.namespace")
    }

    /// What an event is about; `Null` for any other object.
    pub fn subject(&self) -> &Self {
        if self.has("involvedObject") { self.field("involvedObject") } else { self.field("regarding") }
    }

    /// The name of an event's subject, or any other object's own.
    pub fn subject_name(&self) -> &str {
        if self.subject().exists() { self.subject().string("name") } else { self.name() }
    }

    /// The value of one label.
    pub fn label(&self, key: &str) -> &str {
        self.at("metadata.labels").field(key).as_str()
    }

    /// The value under `key` in a map of labels, where an empty value differs from none.
    pub fn entry(&self, key: &str) -> Option<&str> {
        self.entries().iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// The condition of this type, or `Null`.
    pub fn condition(&self, name: &str) -> &Self {
        self.list("status.conditions").iter().find(|found| found.string("type") == name).unwrap_or(&Self::Null)
    }

    /// The first container of a pod spec.
    pub fn container(&self) -> &Self {
        self.list("containers").first().unwrap_or(&Self::Null)
    }

    /// A map of the texts that are not empty.
    pub fn of_texts(entries: &[(&str, &str)]) -> Self {
        let stated = entries.iter().filter(|(_, value)| !value.is_empty());
        Self::Map(stated.map(|(key, value)| ((*key).into(), Self::text(value))).collect())
    }
}
