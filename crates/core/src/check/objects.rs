//! Reading the fields of Kubernetes objects. What is absent reads as empty.

use compact_str::CompactString;

use crate::{Amount, tree::Node};

/// Resources by name, in thousandths.
#[derive(Clone, Default)]
pub(super) struct Amounts(pub Vec<(CompactString, i128)>);

impl Node {
    pub(super) fn at(&self, path: &str) -> &Self {
        path.split('.').fold(self, Self::field)
    }

    pub(super) fn string(&self, path: &str) -> &str {
        self.at(path).as_str()
    }

    pub(super) fn list(&self, path: &str) -> &[Self] {
        self.at(path).items()
    }

    pub(super) fn exists(&self) -> bool {
        !matches!(self, Self::Null)
    }

    pub(super) fn has(&self, path: &str) -> bool {
        self.at(path).exists()
    }

    pub(super) fn name(&self) -> &str {
        self.string("metadata.name")
    }

    pub(super) fn namespace(&self) -> &str {
        self.string("metadata.namespace")
    }

    /// What an event is about; `Null` for any other object.
    pub(super) fn subject(&self) -> &Self {
        if self.has("involvedObject") { self.field("involvedObject") } else { self.field("regarding") }
    }

    /// The name of an event's subject, or any other object's own.
    pub(super) fn subject_name(&self) -> &str {
        if self.subject().exists() { self.subject().string("name") } else { self.name() }
    }

    pub(super) fn label(&self, key: &str) -> &str {
        self.at("metadata.labels").field(key).as_str()
    }

    /// The value under `key` in a map of labels, where an empty value differs from none.
    pub(super) fn entry(&self, key: &str) -> Option<&str> {
        self.entries().iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    pub(super) fn condition(&self, name: &str) -> &Self {
        self.list("status.conditions").iter().find(|found| found.string("type") == name).unwrap_or(&Self::Null)
    }

    /// The first container of a pod spec.
    pub(super) fn container(&self) -> &Self {
        self.list("containers").first().unwrap_or(&Self::Null)
    }

    /// A map of the texts that are not empty.
    pub(super) fn of_texts(entries: &[(&str, &str)]) -> Self {
        let stated = entries.iter().filter(|(_, value)| !value.is_empty());
        Self::Map(stated.map(|(key, value)| ((*key).into(), Self::text(value))).collect())
    }
}

impl Amounts {
    pub fn of(quantities: &Node) -> Self {
        let read =
            |(name, text): &(CompactString, Node)| Some((name.clone(), text.as_str().parse::<Amount>().ok()?.millis()));
        Self(quantities.entries().iter().filter_map(read).collect())
    }

    /// What a container requests. The API server copies a limit that has no request.
    pub fn requested(resources: &Node) -> Self {
        let mut requests = Self::of(resources.field("limits"));
        requests.merge(&Self::of(resources.field("requests")), |_, request| request);
        requests
    }

    /// What the scheduler counts for a pod: the most that it needs at any moment of its start, and its overhead.
    pub fn of_pod(spec: &Node) -> Self {
        let sum = |a, b| a + b;
        let (mut running, mut starting) = (Self::default(), Self::default());
        for container in spec.list("initContainers") {
            let mut own = Self::requested(container.field("resources"));
            own.merge(&running, sum);
            starting.merge(&own, i128::max);
            if container.string("restartPolicy") == "Always" {
                running = own;
            }
        }
        spec.list("containers").iter().for_each(|own| running.merge(&Self::requested(own.field("resources")), sum));
        running.merge(&starting, i128::max);
        running.merge(&Self::of(spec.at("resources.requests")), |_, whole| whole);
        running.merge(&Self::of(spec.field("overhead")), sum);
        running.0.shrink_to_fit();
        running
    }

    pub fn get(&self, name: &str) -> Option<i128> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, amount)| *amount)
    }

    fn merge(&mut self, other: &Self, combine: fn(i128, i128) -> i128) {
        for (name, amount) in &other.0 {
            match self.0.iter_mut().find(|(own, _)| own == name) {
                Some((_, own)) => *own = combine(*own, *amount),
                None => self.0.push((name.clone(), *amount)),
            }
        }
    }
}
