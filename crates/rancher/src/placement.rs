//! Asks, before anything is saved, whether each agent would still have a node.

use std::cell::{Cell, RefCell};

use drover_core::{
    Index,
    check::{self, Finding},
    plan::{Change, Observed},
};

use crate::{Rancher, client::Job, snapshot::Reach};

/// What the placement check found for a plan.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Placement {
    /// The changes, by their index, that would leave an agent with no node.
    pub stranded: Vec<(usize, Vec<Finding>)>,
    /// How many restart an agent on a cluster whose nodes cannot be seen.
    pub unseen: usize,
}

impl Placement {
    /// Each finding once, with the changes that it is about.
    pub fn grouped(&self) -> Vec<(&Finding, Vec<usize>)> {
        let (mut all, mut alike, mut groups) = (Vec::new(), Index::default(), Vec::new());
        for (change, findings) in &self.stranded {
            for finding in findings {
                alike.add(format!("{}\n{}", finding.seen, finding.cause), all.len());
                all.push((finding, *change));
            }
        }
        for mut members in alike.into_groups() {
            let finding = all[members[0]].0;
            members.iter_mut().for_each(|member| *member = all[*member].1);
            groups.push((finding, members));
        }
        groups
    }
}

impl Rancher {
    /// Runs the placement check on each cluster, and reports how many are done.
    pub async fn placement(&self, changes: &[Change], report: &dyn Fn(usize)) -> Placement {
        let (found, done) = (&RefCell::new(Placement::default()), &Cell::new(0));
        let job = |index: usize| -> Job<'_> {
            Box::pin(async move {
                let change = &changes[index];
                let findings = self.stranded_on(change, change.base()).await;
                let mut found = found.borrow_mut();
                match findings {
                    None => found.unseen += 1,
                    Some(findings) if findings.is_empty() => {}
                    Some(findings) => {
                        let place = found.stranded.partition_point(|(other, _)| *other < index);
                        found.stranded.insert(place, (index, findings));
                    }
                }
                done.set(done.get() + 1);
                report(done.get());
            })
        };
        self.client().several(changes.len(), &job).await;
        found.take()
    }

    /// The agents that `change` would leave with no node; `None` if it restarts some and the nodes cannot be seen.
    pub async fn stranded(&self, change: &Change) -> Option<Vec<Finding>> {
        match change.base() {
            Some(base) => self.stranded_on(change, Some(&self.notice_restart(base).await)).await,
            None => Some(Vec::new()),
        }
    }

    async fn stranded_on(&self, change: &Change, base: Option<&Observed>) -> Option<Vec<Finding>> {
        let Some(base) = base.filter(|_| !change.restarts().is_empty()) else { return Some(Vec::new()) };
        let snapshot = self.look_at(base, if check::counts_pods(change) { Reach::Room } else { Reach::Nodes }).await;
        (snapshot.node_count() > 0).then(|| check::stranded(self.server(), change, &snapshot))
    }
}
