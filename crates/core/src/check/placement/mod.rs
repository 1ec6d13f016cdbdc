//! Where each of Rancher's pods can run, and why not elsewhere.

mod filter;
mod fix;
mod requirements;

use std::collections::HashMap;

use drover_model::{file::Agent, rancher::ClusterKind, text::wording::count};
use filter::NodeFilter;
use requirements::PodRequirements;
use serde::Serialize;

use super::{Case, machine::Machine};
use crate::{render::AGENT_NAMESPACE, turtles::fleet};

pub(super) use filter::Obstacle;
pub(super) use fix::{keep_off_windows, smallest};

/// One of the things that Rancher runs in a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    /// The cluster agent.
    Cluster,
    /// The Fleet agent.
    Fleet,
    /// The webhook.
    Webhook,
    /// The short-lived pods that install the webhook and other charts.
    Helm,
}

/// Where one component can run.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Placed {
    /// The name of its workload, such as `fleet-agent`.
    pub pod: &'static str,
    /// The nodes that can take it.
    pub fits: Vec<String>,
    /// The other nodes.
    pub blocked: Vec<Blocked>,
}

/// Nodes that cannot take a pod for the same reasons.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Blocked {
    /// The reasons, as a phrase.
    pub reason: String,
    /// The nodes.
    pub nodes: Vec<String>,
}

/// One component, tried on every node.
pub(super) struct Trial<'a> {
    pub requirements: PodRequirements,
    pub fits: Vec<&'a Machine>,
    pub groups: Vec<Group<'a>>,
}

/// Nodes with the same obstacles.
pub(super) struct Group<'a> {
    pub reason: String,
    pub obstacles: Vec<Obstacle<'a>>,
    pub machines: Vec<&'a Machine>,
}

impl Component {
    /// Every component.
    pub const ALL: [Self; 4] = [Self::Cluster, Self::Fleet, Self::Webhook, Self::Helm];
    /// The namespaces that they run in. The last is only on Rancher's own cluster.
    pub const NAMESPACES: [&str; 3] = [AGENT_NAMESPACE, "cattle-fleet-system", "cattle-fleet-local-system"];

    /// The name of its workload, with which the names of its pods start.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cluster => "cattle-cluster-agent",
            Self::Fleet => "fleet-agent",
            Self::Webhook => "rancher-webhook",
            Self::Helm => "helm-operation",
        }
    }

    /// Its name for people.
    pub fn title(self) -> &'static str {
        self.agent().map_or("Helm operations", Agent::title)
    }

    /// The agent whose settings shape it.
    pub fn agent(self) -> Option<Agent> {
        match self {
            Self::Cluster => Some(Agent::Cluster),
            Self::Fleet => Some(Agent::Fleet),
            Self::Webhook => Some(Agent::Webhook),
            Self::Helm => None,
        }
    }

    /// The component that a pod or a workload of this name belongs to.
    pub fn of(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|component| name.starts_with(component.name()))
    }
}

impl Placed {
    /// Its name for people, and on how many nodes it can run.
    pub fn summary(&self) -> String {
        let all = self.fits.len() + self.blocked.iter().map(|group| group.nodes.len()).sum::<usize>();
        let title = Component::of(self.pod).map_or(self.pod, Component::title);
        format!("{title}: {} of {}", self.fits.len(), count(all, "node"))
    }

    /// A line for the nodes that can take it, and one for each of the first few reasons against the others.
    pub fn details(&self) -> Vec<String> {
        const SHOWN: usize = 6;
        let names = |nodes: &[String]| match nodes {
            [a, b, c, _, _, ..] => format!("{a}, {b}, {c} and {} more", nodes.len() - 3),
            _ => nodes.join(", "),
        };
        let fits = (!self.fits.is_empty()).then(|| format!("can run on {}", names(&self.fits)));
        let blocked =
            self.blocked.iter().take(SHOWN).map(|own| format!("not on {}: {}", names(&own.nodes), own.reason));
        let others: usize = self.blocked.iter().skip(SHOWN).map(|group| group.nodes.len()).sum();
        let others = (others > 0).then(|| format!("not on {} for other reasons", count(others, "node")));
        fits.into_iter().chain(blocked).chain(others).collect()
    }
}

impl Trial<'_> {
    pub fn placed(&self) -> Placed {
        let names = |machines: &[&Machine]| machines.iter().map(|machine| machine.name.as_str().into()).collect();
        let blocked = |group: &Group<'_>| Blocked {
            reason: group.reason.replace(char::is_control, " "),
            nodes: names(&group.machines),
        };
        let pod = self.requirements.component.name();
        Placed { pod, fits: names(&self.fits), blocked: self.groups.iter().map(blocked).collect() }
    }
}

/// Tries each component on each node. Autopilot and Fargate make a node for each pod, so theirs tell nothing.
pub(super) fn trials<'a>(case: &Case<'a>) -> Vec<Trial<'a>> {
    if case.snapshot.machines().all(|machine| machine.is_autopilot() || machine.is_fargate) {
        return Vec::new();
    }
    let is_there = |component: &Component| match component {
        Component::Cluster => case.kind() != Some(ClusterKind::Local),
        Component::Fleet => !fleet::is_left_to_others(case.management_json()),
        _ => true,
    };
    Component::ALL
        .into_iter()
        .filter(is_there)
        .map(|component| trial(case, PodRequirements::new(case, component)))
        .collect()
}

/// Thousands of nodes have only a few verdicts between them, so each verdict is worked out and worded once.
fn trial<'a>(case: &Case<'a>, requirements: PodRequirements) -> Trial<'a> {
    let (mut fits, mut groups, mut places) = (Vec::new(), Vec::<Group<'_>>::new(), HashMap::new());
    // For each set of taints: the other obstacles that came with it, and the group of such nodes unless they fit.
    let mut verdicts: Vec<Vec<(Vec<Obstacle<'_>>, Option<usize>)>> = Vec::new();
    let (filter, mut others) = (NodeFilter::new(&requirements, case.snapshot), Vec::new());
    for machine in case.snapshot.machines() {
        filter.find_others(machine, &mut others);
        verdicts.resize(verdicts.len().max(machine.taint_set + 1), Vec::new());
        let alike = &mut verdicts[machine.taint_set];
        let known = alike.iter().position(|(theirs, _)| *theirs == others).unwrap_or_else(|| {
            let obstacles = [filter.taints(machine), others.clone()].concat();
            let place = (!obstacles.is_empty()).then(|| {
                let reason = obstacles.iter().map(Obstacle::describe).collect::<Vec<_>>().join("; ");
                let place = *places.entry(reason.clone()).or_insert(groups.len());
                if place == groups.len() {
                    groups.push(Group { reason, obstacles, machines: Vec::new() });
                }
                place
            });
            alike.push((others.clone(), place));
            alike.len() - 1
        });
        alike[known].1.map_or(&mut fits, |place| &mut groups[place].machines).push(machine);
    }
    drop(filter);
    Trial { requirements, fits, groups }
}
