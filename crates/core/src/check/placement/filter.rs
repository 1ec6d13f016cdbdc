//! The filters of kube-scheduler that Rancher's pods can meet. They have no volumes, host ports or spread constraints.

use compact_str::CompactString;

use super::{Component, Wish};
use crate::{
    check::snapshot::{Machine, Resident, Snapshot},
    effective::{OS_LABEL, REQUIRED},
    tree::Node,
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
    Shunned,
    Full,
    Room(CompactString),
}

/// A topology key with one of its values.
type Domain<'a> = (&'a str, &'a str);

impl Obstacle<'_> {
    pub fn describe(&self) -> String {
        match self {
            Self::Cordon => "cordoned",
            Self::Taint(taint) => return format!("taint `{}`", spell(taint)),
            Self::System => "not labelled as Linux",
            Self::NodeAffinity => "outside the required node affinity",
            Self::PodAffinity => "outside the required pod affinity",
            Self::PodAntiAffinity => "ruled out by the required pod anti-affinity",
            Self::Shunned => "ruled out by another pod's anti-affinity",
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

/// Every node, with all that keeps the pod off it.
pub fn obstacles<'a>(wish: &Wish, snapshot: &'a Snapshot) -> Vec<(&'a Machine, Vec<Obstacle<'a>>)> {
    let neighbours = Neighbours::new(wish, snapshot);
    let cordon = Node::of_texts(&[("key", "node.kubernetes.io/unschedulable"), ("effect", "NoSchedule")]);
    let repels = |taint: &Node| {
        taint.string("effect") != "PreferNoSchedule"
            && !wish.stages.iter().all(|stage| stage.iter().any(|toleration| tolerates(toleration, taint)))
    };
    let required = wish.affinity.field("nodeAffinity").field(REQUIRED);
    let judge = |machine: &'a Machine| {
        let is_cordon = |taint: &Node| machine.is_cordoned && taint.field("key").as_str() == cordon.string("key");
        let taints = machine.taints.items().iter().filter(|taint| repels(taint) && !is_cordon(taint));
        let mut found: Vec<_> = taints.map(Obstacle::Taint).collect();
        let is_selected =
            !required.exists() || required.list("nodeSelectorTerms").iter().any(|term| selects(term, machine));
        let others = residents(wish, machine).filter(|pod| pod.priority >= wish.preempts_below).count() as i128;
        let tests = [
            (machine.is_cordoned && repels(&cordon), Obstacle::Cordon),
            (wish.component != Component::Cluster && machine.labels.entry(OS_LABEL) != Some("linux"), Obstacle::System),
            (!is_selected, Obstacle::NodeAffinity),
            (!neighbours.attract(machine), Obstacle::PodAffinity),
            (is_within(&neighbours.avoided, machine), Obstacle::PodAntiAffinity),
            (is_within(&neighbours.hostile, machine), Obstacle::Shunned),
            (machine.allocatable.get("pods").is_some_and(|most| others * 1000 >= most), Obstacle::Full),
        ];
        found.extend(tests.into_iter().filter(|(holds, _)| *holds).map(|(_, obstacle)| obstacle));
        // A dump that was cut down to labels and taints says nothing of room.
        for (resource, amount) in wish.requests.0.iter().filter(|_| !machine.allocatable.0.is_empty()) {
            if *amount > 0 && amount * wish.containers > free(wish, machine, resource) {
                found.push(Obstacle::Room(resource.clone()));
            }
        }
        (machine, found)
    };
    snapshot.machines().map(judge).collect()
}

/// How much of a resource the pod could have on a node, in thousandths.
pub fn free(wish: &Wish, machine: &Machine, resource: &str) -> i128 {
    let staying = residents(wish, machine).filter(|pod| pod.priority >= wish.preempts_below);
    machine.allocatable.get(resource).unwrap_or(0) - staying.filter_map(|pod| pod.requests.get(resource)).sum::<i128>()
}

/// The pods on a node, except those that the new pod replaces.
fn residents<'a>(wish: &Wish, machine: &'a Machine) -> impl Iterator<Item = &'a Resident> {
    machine
        .residents
        .iter()
        .filter(|pod| pod.namespace != wish.namespace || !pod.name.starts_with(wish.component.name()))
}

fn spell(taint: &Node) -> String {
    let equals = if taint.string("value").is_empty() { "" } else { "=" };
    format!("{}{equals}{}:{}", taint.string("key"), taint.string("value"), taint.string("effect"))
}

fn tolerates(toleration: &Node, taint: &Node) -> bool {
    let agrees = |key| ["", taint.field(key).as_str()].contains(&toleration.field(key).as_str());
    let has_value = toleration.string("operator") == "Exists" || toleration.string("value") == taint.string("value");
    agrees("key") && agrees("effect") && has_value
}

/// A term with no requirement selects no node.
fn selects(term: &Node, machine: &Machine) -> bool {
    let (labels, fields) = (term.list("matchExpressions"), term.list("matchFields"));
    labels.len() + fields.len() > 0
        && labels.iter().all(|rule| meets(rule, machine.labels.entry(rule.string("key"))))
        && fields.iter().all(|rule| meets(rule, Some(&machine.name)))
}

fn meets(rule: &Node, value: Option<&str>) -> bool {
    let is_listed = rule.list("values").iter().any(|listed| Some(listed.as_str()) == value);
    let numbers = || Some((value?.parse::<i64>().ok()?, rule.list("values").first()?.as_str().parse::<i64>().ok()?));
    match rule.string("operator") {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "Exists" => value.is_some(),
        "DoesNotExist" => value.is_none(),
        "Gt" => numbers().is_some_and(|(own, bound)| own > bound),
        "Lt" => numbers().is_some_and(|(own, bound)| own < bound),
        _ => false,
    }
}

/// An absent selector matches nothing, and an empty one everything.
fn matches(selector: &Node, labels: &Node) -> bool {
    selector.exists()
        && selector.field("matchLabels").entries().iter().all(|(key, value)| labels.entry(key) == Some(value.as_str()))
        && selector.list("matchExpressions").iter().all(|rule| meets(rule, labels.entry(rule.string("key"))))
}

fn is_within(domains: &[Domain<'_>], machine: &Machine) -> bool {
    domains.iter().any(|(key, value)| machine.labels.entry(key) == Some(value))
}

/// The parts of the cluster that other pods draw the pod to, or keep it from.
#[derive(Default)]
struct Neighbours<'a> {
    /// The terms of its pod affinity.
    terms: &'a [Node],
    sought: Vec<Domain<'a>>,
    /// The first of a set of pods that seek each other may go anywhere.
    is_first: bool,
    avoided: Vec<Domain<'a>>,
    hostile: Vec<Domain<'a>>,
}

impl<'a> Neighbours<'a> {
    fn new(wish: &'a Wish, snapshot: &'a Snapshot) -> Self {
        let [terms, shunned] =
            ["podAffinity", "podAntiAffinity"].map(|key| wish.affinity.field(key).field(REQUIRED).items());
        let own = Node::of_texts(&[("app", wish.component.name())]);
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
            let add = |domains: &mut Vec<Domain<'a>>, term: &'a Node| {
                let key = term.string("topologyKey");
                let domain = machine.labels.entry(key).map(|value| (key, value));
                domains.extend(domain.filter(|domain| !domains.contains(domain)));
            };
            for pod in residents(wish, machine) {
                let is_about = |term: &&Node| concerns(term, wish.namespace, &pod.namespace, &pod.labels);
                if terms.iter().all(|term| is_about(&term)) {
                    terms.iter().for_each(|term| add(&mut found.sought, term));
                }
                shunned.iter().filter(is_about).for_each(|term| add(&mut found.avoided, term));
                let against =
                    pod.shuns.items().iter().filter(|term| concerns(term, &pod.namespace, wish.namespace, &own));
                against.for_each(|term| add(&mut found.hostile, term));
            }
        }
        found.is_first =
            found.sought.is_empty() && terms.iter().all(|term| concerns(term, wish.namespace, wish.namespace, &own));
        found
    }

    fn attract(&self, machine: &Machine) -> bool {
        self.terms.iter().map(|term| term.string("topologyKey")).all(|key| {
            machine.labels.entry(key).is_some_and(|value| self.is_first || self.sought.contains(&(key, value)))
        })
    }
}
