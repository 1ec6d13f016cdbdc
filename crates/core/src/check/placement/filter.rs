//! The filters of kube-scheduler that Rancher's pods can meet. They have no volumes, host ports or spread constraints.

use std::collections::{HashMap, HashSet};

use compact_str::CompactString;
use drover_model::{server::effective::REQUIRED, tree::Node};

use super::{Component, PodRequirements};
use crate::check::{
    Snapshot,
    machine::{Machine, Resident},
};

/// One reason why a node cannot take a pod.
#[derive(Clone, PartialEq)]
pub enum Obstacle<'a> {
    Cordon,
    Taint(&'a Node),
    System,
    NodeAffinity,
    PodAffinity,
    PodAntiAffinity,
    /// Another pod's anti-affinity.
    ExistingPodAntiAffinity,
    Full,
    Room(CompactString),
}

/// Topology keys, each with one of its values.
type Domains<'a> = HashSet<(&'a str, &'a str)>;

impl Obstacle<'_> {
    pub fn describe(&self) -> String {
        match self {
            Self::Cordon => "cordoned",
            Self::Taint(taint) => return format!("taint `{}`", spell(taint)),
            Self::System => "not labelled as Linux",
            Self::NodeAffinity => "outside the required node affinity",
            Self::PodAffinity => "outside the required pod affinity",
            Self::PodAntiAffinity => "ruled out by the required pod anti-affinity",
            Self::ExistingPodAntiAffinity => "ruled out by another pod's anti-affinity",
            Self::Full => "no room for another pod",
            Self::Room(resource) => return format!("too little free {resource}"),
        }
        .into()
    }

    /// The taint as `kubectl taint` spells it.
    pub fn taint(&self) -> Option<String> {
        if let Self::Taint(taint) = self { Some(spell(taint)) } else { None }
    }
}

/// Finds what keeps one pod off a node.
pub struct NodeFilter<'a> {
    requirements: &'a PodRequirements,
    /// The terms of its required node affinity, if it has one.
    terms: Option<Vec<Vec<Rule<'a>>>>,
    /// The tolerations of each stage, by [`filed_as`]. Rancher adds one for every taint of the control plane.
    tolerations: Vec<HashMap<String, Vec<usize>>>,
    neighbours: Neighbours<'a>,
}

impl<'a> NodeFilter<'a> {
    pub fn new(requirements: &'a PodRequirements, snapshot: &'a Snapshot) -> Self {
        let rules = |term: &'a Node| {
            let on_name = term.list("matchFields").iter().map(|rule| Rule { key: None, ..Rule::new(rule) });
            term.list("matchExpressions").iter().map(Rule::new).chain(on_name).collect()
        };
        let required = requirements.affinity.field("nodeAffinity").field(REQUIRED);
        let terms = required.exists().then(|| required.list("nodeSelectorTerms").iter().map(rules).collect());
        let index = |stage: &Vec<Node>| {
            let mut index = HashMap::<String, Vec<usize>>::new();
            stage
                .iter()
                .enumerate()
                .for_each(|(place, toleration)| index.entry(filed_as(toleration)).or_default().push(place));
            index
        };
        let tolerations = requirements.stages.iter().map(index).collect();
        Self { requirements, terms, tolerations, neighbours: Neighbours::new(requirements, snapshot) }
    }

    /// The taints and the cordon that the pod does not tolerate.
    pub fn taints<'b>(&self, machine: &'b Machine) -> Vec<Obstacle<'b>> {
        let cordon = Node::of_texts(&[("key", "node.kubernetes.io/unschedulable"), ("effect", "NoSchedule")]);
        let repels = |taint: &Node| {
            let files = ["", taint.string("key"), &filed_as(taint)];
            let is_tolerated = |(stage, index): (&Vec<Node>, &HashMap<String, Vec<usize>>)| {
                files.iter().filter_map(|file| index.get(*file)).flatten().any(|place| tolerates(&stage[*place], taint))
            };
            taint.string("effect") != "PreferNoSchedule"
                && !self.requirements.stages.iter().zip(&self.tolerations).all(is_tolerated)
        };
        let is_cordon = |taint: &Node| machine.is_cordoned && taint.field("key").as_str() == cordon.string("key");
        let taints = machine.taints.items().iter().filter(|taint| repels(taint) && !is_cordon(taint));
        let cordoned = (machine.is_cordoned && repels(&cordon)).then_some(Obstacle::Cordon);
        taints.map(Obstacle::Taint).chain(cordoned).collect()
    }

    /// Replaces `found` with every other obstacle.
    pub fn find_others(&self, machine: &Machine, found: &mut Vec<Obstacle<'_>>) {
        let Self { requirements, terms, neighbours, .. } = self;
        let meets =
            |rule: &Rule<'_>| rule.allows(rule.key.map_or(Some(&machine.name), |key| machine.labels.entry(key)));
        // A term with no requirement selects no node.
        let selects = |term: &Vec<Rule<'_>>| !term.is_empty() && term.iter().all(meets);
        let others =
            residents(requirements, machine).filter(|pod| pod.priority >= requirements.preempts_below).count() as i128;
        found.clear();
        let mut test = |holds: bool, obstacle| found.extend(holds.then_some(obstacle));
        test(requirements.component != Component::Cluster && !machine.is_linux, Obstacle::System);
        test(terms.as_ref().is_some_and(|terms| !terms.iter().any(selects)), Obstacle::NodeAffinity);
        test(!neighbours.attract(machine), Obstacle::PodAffinity);
        test(is_within(&neighbours.avoided, machine), Obstacle::PodAntiAffinity);
        test(is_within(&neighbours.hostile, machine), Obstacle::ExistingPodAntiAffinity);
        test(machine.allocatable.get("pods").is_some_and(|most| others * 1000 >= most), Obstacle::Full);
        // A dump that was cut down to labels and taints says nothing of room.
        for (resource, amount) in requirements.requests.0.iter().filter(|_| !machine.allocatable.0.is_empty()) {
            if *amount > 0 && amount * requirements.containers > free(requirements, machine, resource) {
                found.push(Obstacle::Room(resource.clone()));
            }
        }
    }
}

/// How much of a resource the pod could have on a node, in thousandths.
pub fn free(requirements: &PodRequirements, machine: &Machine, resource: &str) -> i128 {
    let staying = residents(requirements, machine).filter(|pod| pod.priority >= requirements.preempts_below);
    machine.allocatable.get(resource).unwrap_or(0) - staying.filter_map(|pod| pod.requests.get(resource)).sum::<i128>()
}

/// The pods on a node, except those that the new pod replaces.
fn residents<'a>(requirements: &PodRequirements, machine: &'a Machine) -> impl Iterator<Item = &'a Resident> {
    machine
        .residents
        .iter()
        .filter(|pod| pod.namespace != requirements.namespace || !pod.name.starts_with(requirements.component.name()))
}

pub fn spell(taint: &Node) -> String {
    let equals = if taint.string("value").is_empty() { "" } else { "=" };
    format!("{}{equals}{}:{}", taint.string("key"), taint.string("value"), taint.string("effect"))
}

/// The key of a taint or a toleration, with the value if both count.
fn filed_as(item: &Node) -> String {
    match item.string("key") {
        key if key.is_empty() || item.string("operator") == "Exists" => key.into(),
        key => format!("{key}={}", item.string("value")),
    }
}

fn tolerates(toleration: &Node, taint: &Node) -> bool {
    let agrees = |key| ["", taint.field(key).as_str()].contains(&toleration.field(key).as_str());
    let has_value = toleration.string("operator") == "Exists" || toleration.string("value") == taint.string("value");
    agrees("key") && agrees("effect") && has_value
}

/// One requirement of a selector.
struct Rule<'a> {
    /// The label that it is about; none for a node's name.
    key: Option<&'a str>,
    operator: &'a str,
    values: &'a [Node],
}

impl<'a> Rule<'a> {
    fn new(rule: &'a Node) -> Self {
        Self { key: Some(rule.string("key")), operator: rule.string("operator"), values: rule.list("values") }
    }

    fn allows(&self, value: Option<&str>) -> bool {
        let is_listed = self.values.iter().any(|listed| Some(listed.as_str()) == value);
        let numbers = || Some((value?.parse::<i64>().ok()?, self.values.first()?.as_str().parse::<i64>().ok()?));
        match self.operator {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => value.is_some(),
            "DoesNotExist" => value.is_none(),
            "Gt" => numbers().is_some_and(|(own, bound)| own > bound),
            "Lt" => numbers().is_some_and(|(own, bound)| own < bound),
            _ => false,
        }
    }
}

/// An absent selector matches nothing, and an empty one everything.
fn matches(selector: &Node, labels: &Node) -> bool {
    selector.exists()
        && selector.field("matchLabels").entries().iter().all(|(key, value)| labels.entry(key) == Some(value.as_str()))
        && selector.list("matchExpressions").iter().all(|rule| Rule::new(rule).allows(labels.entry(rule.string("key"))))
}

fn is_within(domains: &Domains<'_>, machine: &Machine) -> bool {
    !domains.is_empty()
        && machine.labels.entries().iter().any(|(key, value)| domains.contains(&(key.as_str(), value.as_str())))
}

/// The parts of the cluster that other pods draw the pod to, or keep it from.
#[derive(Default)]
struct Neighbours<'a> {
    /// The terms of its pod affinity.
    terms: &'a [Node],
    sought: Domains<'a>,
    /// The first of a set of pods that seek each other may go anywhere.
    is_first: bool,
    avoided: Domains<'a>,
    hostile: Domains<'a>,
}

impl<'a> Neighbours<'a> {
    fn new(requirements: &'a PodRequirements, snapshot: &'a Snapshot) -> Self {
        let [terms, anti_affinities] =
            ["podAffinity", "podAntiAffinity"].map(|key| requirements.affinity.field(key).field(REQUIRED).items());
        let own = Node::of_texts(&[("app", requirements.component.name())]);
        // Whether `term`, of a pod in the namespace `home`, is about a pod with these labels in `namespace`.
        let concerns = |term: &Node, home: &str, namespace: &str, labels: &Node| {
            let (names, selector) = (term.list("namespaces"), term.field("namespaceSelector"));
            let is_selected = || match snapshot.object("Namespace", "", namespace).at("metadata.labels") {
                Node::Null => matches(selector, &Node::of_texts(&[("kubernetes.io/metadata.name", namespace)])),
                labels => matches(selector, labels),
            };
            let is_home = names.is_empty() && !selector.exists() && namespace == home;
            matches(term.field("labelSelector"), labels)
                && (is_home || names.iter().any(|name| name.as_str() == namespace) || is_selected())
        };
        let mut found = Self { terms, ..Self::default() };
        for machine in snapshot.machines() {
            let add = |domains: &mut Domains<'a>, term: &'a Node| {
                let key = term.string("topologyKey");
                if let Some(value) = machine.labels.entry(key) {
                    domains.insert((key, value));
                }
            };
            for pod in residents(requirements, machine) {
                let is_about = |term: &&Node| concerns(term, requirements.namespace, &pod.namespace, &pod.labels);
                if terms.iter().all(|term| is_about(&term)) {
                    terms.iter().for_each(|term| add(&mut found.sought, term));
                }
                anti_affinities.iter().filter(is_about).for_each(|term| add(&mut found.avoided, term));
                let against = pod
                    .anti_affinity
                    .items()
                    .iter()
                    .filter(|term| concerns(term, &pod.namespace, requirements.namespace, &own));
                against.for_each(|term| add(&mut found.hostile, term));
            }
        }
        found.is_first = found.sought.is_empty()
            && terms.iter().all(|term| concerns(term, requirements.namespace, requirements.namespace, &own));
        found
    }

    fn attract(&self, machine: &Machine) -> bool {
        self.terms.iter().map(|term| term.string("topologyKey")).all(|key| {
            machine.labels.entry(key).is_some_and(|value| self.is_first || self.sought.contains(&(key, value)))
        })
    }
}
