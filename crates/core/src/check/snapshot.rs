//! What was seen of a cluster, and of Rancher, cut down to what the rules read.

use std::collections::{BTreeSet, HashMap, HashSet};

use compact_str::CompactString;
use drover_model::{
    rancher::{Lookup, Malformed, Observed},
    text::yaml,
    tree::{Node, Path},
    version::Version,
};

use super::{
    Component,
    machine::{Machine, Resident},
};
use crate::{render::CLEANUP_JOB, turtles::fleet::RANCHERS_LABEL};

/// The kinds that four different APIs all call `Cluster` go by their groups.
pub(super) const MANAGEMENT: &str = "management.cattle.io";
/// Not a kind: it counts as listed once pods of any namespace have been seen.
pub(super) const ALL_PODS: &str = "AllPods";
/// Not a kind: the key of the objects that are, or are about, a part of a [`Component`].
const COMPONENTS: &str = " components";
/// The name of both of Rancher's webhook configurations.
pub(super) const WEBHOOKS: &str = "rancher.cattle.io";

/// Evidence from any number of dumps, logs and API answers. [`Snapshot::read`] adds to it.
#[derive(Clone, Default)]
pub struct Snapshot {
    /// The lines that are not part of an object, text by text.
    pub(super) logs: Vec<Vec<String>>,
    /// What could not be read, and why.
    pub(super) gaps: Vec<String>,
    machines: Vec<Machine>,
    objects: Vec<Node>,
    /// The index of each machine by its name, and of each other object by its kind, namespace and name.
    places: HashMap<String, usize>,
    /// The objects by their kind, and by their kind and each name that may be their cluster's.
    index: HashMap<String, BTreeSet<usize>>,
    taint_sets: HashMap<String, usize>,
    /// The pods that take room, by their node, namespace and name.
    residents: HashSet<String>,
    listed: HashSet<String>,
}

impl Snapshot {
    /// Records that every object of this kind was asked for, so that one which is absent does not exist.
    pub fn mark_listed(&mut self, kind: &str) {
        if !self.has(kind) {
            self.listed.insert(kind.into());
        }
    }

    /// Records that the pods of all namespaces were asked for.
    pub fn mark_all_pods(&mut self) {
        self.mark_listed(ALL_PODS);
    }

    /// Records something that could not be read, as a sentence.
    pub fn note_gap(&mut self, gap: String) {
        self.gaps.push(gap);
    }

    /// Records one of Rancher's settings.
    pub fn add_setting(&mut self, name: &str, value: &str) {
        let mut setting = Node::Null;
        setting.set(&Path::of(&["metadata", "name"]), Node::text(name));
        setting.set(&Path::of(&["value"]), Node::text(value));
        self.add("Setting", setting);
    }

    /// How many nodes it holds.
    pub fn node_count(&self) -> usize {
        self.machines().count()
    }

    /// Whether it holds a cluster agent's Deployment, and so is about one cluster.
    pub fn has_agent(&self) -> bool {
        self.template(Component::Cluster).exists()
    }

    /// The cluster agent's pods, each with whether it waits to restart, so that its last run has the log that tells.
    pub fn agent_pods(&self) -> Vec<(String, bool)> {
        let is_waiting = |pod: &Node| {
            pod.list("status.containerStatuses").iter().any(|s| s.has("lastState.terminated") && s.has("state.waiting"))
        };
        self.pods(Component::Cluster).map(|pod| (pod.name().into(), is_waiting(pod))).collect()
    }

    /// The name of the Secret that holds the agent's token; empty if there is no agent.
    pub fn credentials_name(&self) -> &str {
        let volumes = self.template(Component::Cluster).list("volumes");
        let mut names = volumes.iter().map(|volume| volume.string("secret.secretName"));
        names.find(|name| name.starts_with("cattle-credentials")).unwrap_or_default()
    }

    /// The resources that keep `namespace` from going away, each as its plural name and its group.
    pub fn remaining_in(&self, namespace: &str) -> Vec<(String, String)> {
        let condition = self.object("Namespace", "", namespace).condition("NamespaceContentRemaining");
        let list = condition.string("message").split_once(": ").unwrap_or_default().1;
        let resources = list.split(", ").filter_map(|entry| entry.split(' ').next()?.split_once('.'));
        resources.map(|(plural, group)| (plural.into(), group.into())).collect()
    }

    /// The ids of the management clusters that it holds.
    pub fn cluster_ids(&self) -> Vec<&str> {
        self.all(MANAGEMENT).map(Node::name).collect()
    }

    pub(super) fn add(&mut self, kind: &str, mut object: Node) {
        let group = object.string("apiVersion").split('/').next().unwrap_or_default();
        let kind: CompactString = if kind == "Cluster" { group } else { kind }.into();
        let namespace = object.namespace();
        // Services of `default` alone, as when `-A` was forgotten, say nothing of Rancher's.
        if kind != "Service" || namespace == "kube-system" || Component::NAMESPACES.contains(&namespace) {
            self.mark_listed(&kind);
        }
        let is_rancher = Component::NAMESPACES.contains(&namespace);
        let is_kept = match kind.as_str() {
            "Node" => return self.add_machine(object),
            "Namespace" | "Setting" | "ClusterRegistrationToken" => true,
            "Pod" | "Deployment" | "StatefulSet" | "ReplicaSet" | "Event" if is_rancher => true,
            "Job" | "Pod" if namespace == "default" && object.name().starts_with(CLEANUP_JOB) => true,
            "Service" => is_rancher || (namespace, object.name()) == ("default", "kubernetes"),
            "Secret" if is_rancher && object.name().starts_with("cattle-credentials") => true,
            "ValidatingWebhookConfiguration" | "MutatingWebhookConfiguration" => object.name() == WEBHOOKS,
            _ => kind.contains('.') || is_rancher && !object.list("metadata.finalizers").is_empty(),
        };
        if kind == "Pod" {
            self.add_resident(&object);
            if !is_rancher {
                self.mark_all_pods();
            }
        }
        if is_kept {
            // The items of an API's own list do not say what they are.
            if !object.has("kind") {
                object.set(&Path::of(&["kind"]), Node::text(&kind));
            }
            let key = match object.name() {
                "" => self.objects.len().to_string(),
                name => format!("{kind}/{}/{name}", object.namespace()),
            };
            let place = *self.places.entry(format!("/{key}")).or_insert(self.objects.len());
            self.file(&kind, &object, place);
            if place < self.objects.len() { self.objects[place] = object } else { self.objects.push(object) }
        }
    }

    /// Whether objects of this kind were listed, even if there are none.
    pub fn has(&self, kind: &str) -> bool {
        self.listed.contains(kind)
    }

    pub(super) fn machines(&self) -> impl Iterator<Item = &Machine> {
        self.machines.iter().filter(|machine| !machine.name.is_empty())
    }

    pub(super) fn objects(&self) -> impl Iterator<Item = &Node> {
        self.objects.iter()
    }

    pub(super) fn all(&self, kind: &str) -> impl Iterator<Item = &Node> + use<'_> {
        self.index.get(kind).into_iter().flatten().map(|place| &self.objects[*place])
    }

    /// The objects of one of Rancher's kinds that may belong to the cluster with this id or name.
    pub(super) fn naming(&self, kind: &str, cluster: &str) -> impl Iterator<Item = &Node> + use<'_> {
        self.all(&if cluster.is_empty() { kind.into() } else { format!("{kind} {cluster}") })
    }

    /// The components' workloads and pods, and the events about them.
    pub(super) fn about_components(&self) -> impl Iterator<Item = &Node> {
        self.all(COMPONENTS)
    }

    /// Whether a component's pod of this name exists, and has neither ended nor been deleted.
    pub(super) fn is_live(&self, name: &str) -> bool {
        Component::NAMESPACES.iter().any(|namespace| is_live(self.object("Pod", namespace, name)))
    }

    /// One object, or `Null`.
    pub(super) fn object(&self, kind: &str, namespace: &str, name: &str) -> &Node {
        self.places.get(&format!("/{kind}/{namespace}/{name}")).map_or(&Node::Null, |index| &self.objects[*index])
    }

    /// The value of one of Rancher's settings, which is its default while it is empty.
    pub(super) fn setting(&self, name: &str) -> Option<&str> {
        let setting = self.object("Setting", "", name);
        let value = Some(setting.string("value")).filter(|value| !value.is_empty());
        setting.exists().then(|| value.unwrap_or(setting.string("default")))
    }

    /// A component's pods, except those that have ended or are on their way out.
    pub(super) fn pods(&self, component: Component) -> impl Iterator<Item = &Node> {
        self.live_pods().filter(move |pod| Component::of(pod.name()) == Some(component))
    }

    /// Rancher's pods, except those that have ended or are on their way out.
    pub(super) fn live_pods(&self) -> impl Iterator<Item = &Node> {
        self.all("Pod").filter(|pod| is_live(pod))
    }

    /// The pod spec in a component's workload, or else that of one of its pods, or `Null`.
    pub(super) fn template(&self, component: Component) -> &Node {
        let mut workloads = self.all("Deployment").chain(self.all("StatefulSet"));
        let template = workloads.find(|found| found.name() == component.name()).map(|w| w.at("spec.template.spec"));
        template.or_else(|| self.pods(component).last().map(|pod| pod.at("spec"))).unwrap_or(&Node::Null)
    }

    /// The cluster with this id or name, or the only one if `name` is empty, from Rancher's objects in a dump.
    pub(super) fn observed(&self, name: &str, version: &Version) -> Option<Result<Observed, Malformed>> {
        let is_meant = |cluster: &&Node| match name {
            "" => cluster.name() != "local",
            _ => cluster.name() == name || cluster.string("spec.displayName") == name,
        };
        let mut meant = self.naming(MANAGEMENT, name).filter(is_meant);
        let management = meant.next().filter(|_| meant.next().is_none())?;
        let id = management.name();
        let provisioning = self.naming("provisioning.cattle.io", id).find(|own| own.string("status.clusterName") == id);
        let fleet = self.naming("fleet.cattle.io", id).find(|fleet| fleet.label(RANCHERS_LABEL) == id);
        let lookup =
            |object: Option<&Node>| object.map_or(Lookup::NotRead, |object| Lookup::Found(yaml::value(object)));
        Some(Observed::new(version, yaml::value(management), lookup(provisioning), lookup(fleet)))
    }

    fn file(&mut self, kind: &str, object: &Node, place: usize) {
        self.index.entry(kind.into()).or_default().insert(place);
        if Component::of(object.subject_name()).is_some() {
            self.index.entry(COMPONENTS.into()).or_default().insert(place);
        }
        if kind.contains('.') || kind == "ClusterRegistrationToken" {
            let paths = ["metadata.name", "metadata.namespace", "spec.displayName", "status.clusterName"];
            for name in paths.iter().map(|path| object.string(path)).chain([object.label(RANCHERS_LABEL)]) {
                self.index.entry(format!("{kind} {name}")).or_default().insert(place);
            }
        }
    }

    fn machine(&mut self, name: &str) -> &mut Machine {
        let index = *self.places.entry(name.replace('/', "")).or_insert(self.machines.len());
        if index == self.machines.len() {
            self.machines.push(Machine::default());
        }
        &mut self.machines[index]
    }

    fn add_machine(&mut self, node: Node) {
        // Rancher has a kind of the same name.
        if !node.string("apiVersion").contains('/') {
            let count = self.taint_sets.len();
            let new = Machine::new(&node, &mut |taints| *self.taint_sets.entry(taints).or_insert(count));
            let machine = self.machine(node.name());
            *machine = Machine { residents: std::mem::take(&mut machine.residents), ..new };
        }
    }

    fn add_resident(&mut self, pod: &Node) {
        let node = pod.string("spec.nodeName");
        let key = format!("{node}/{}/{}", pod.namespace(), pod.name());
        if !node.is_empty() && !has_ended(pod) && self.residents.insert(key) {
            self.machine(node).residents.push(Resident::new(pod));
        }
    }
}

fn is_live(pod: &Node) -> bool {
    pod.exists() && !has_ended(pod) && !pod.has("metadata.deletionTimestamp")
}

fn has_ended(pod: &Node) -> bool {
    matches!(pod.string("status.phase"), "Succeeded" | "Failed")
}
