//! The check before a save: Rancher calls settings applied even if they leave an agent with no node.

use drover_model::{
    server::{Server, effective::REQUIRED},
    tree::Node,
};

use super::{Component, Finding, Known, Level, Question, Snapshot, case::Case, finding::Found, report, rules::nodes};
use crate::plan::Change;

/// The agents that `change` restarts and that would then have no node.
pub fn stranded(server: &Server, change: &Change, snapshot: &Snapshot) -> Vec<Finding> {
    let (cluster, restarts) = (change.outcome(), change.restarts());
    let known = Known { server: Some(server), cluster: cluster.as_ref(), observed: change.base(), ..Known::default() };
    let mut case = Case::new(Question::Placement, snapshot, known);
    case.trials.retain(|trial| trial.requirements.component.agent().is_some_and(|agent| restarts.contains(&agent)));
    let mut found = Found { rule: "no-node", list: Vec::new() };
    nodes::no_node(&case, &mut found);
    found.list.retain(|finding| finding.severity != Level::Unsettled);
    report::finish(&case, found.list)
}

/// Whether [`stranded`] needs the cluster's pods besides its nodes, which can be many times as much to read.
pub fn counts_pods(change: &Change) -> bool {
    let cluster = change.outcome().as_ref().map(Node::of).unwrap_or_default();
    Component::ALL.iter().filter_map(|component| component.agent()).map(|agent| cluster.field(agent.key())).any(|own| {
        let requires = |kind| own.field("overrideAffinity").field(kind).has(REQUIRED);
        own.has("overrideResourceRequirements") || requires("podAffinity") || requires("podAntiAffinity")
    })
}
