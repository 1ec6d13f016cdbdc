//! What is to be changed, and how the user wants it to go.

use std::{collections::BTreeSet, time::Duration};

use drover_core::{
    check::Finding,
    plan::{self, Change},
    rollout::{Earlier, Rollout},
};
use drover_model::{
    rancher::Observed,
    record::{Pace, Record, Scope},
    secret,
    text::wording::count,
};
use indexmap::{IndexMap, IndexSet};

use super::Comparison;
use crate::{Blocker, Error, Result, Review, checks::Placement};

/// Changes that have passed the checks, with all that their run depends on.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub(super) purpose: Purpose,
    pub(super) comparison: Comparison,
    /// One for each change, unless this is an undo.
    pub(super) placement: Vec<Placement>,
    /// What unfinished runs have saved, which must come back first.
    pub(super) earlier: Vec<Earlier>,
    /// The clusters that these changes may have cut off, in a run that left no record here.
    pub(super) cut_off: Vec<Observed>,
    /// The store's records, as they were read.
    pub(super) records: Vec<Record>,
    /// Every cluster that was read.
    pub(super) clusters: Vec<Observed>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Purpose {
    Apply(Scope),
    Resume,
    Undo,
}

/// How the user wants a run to go.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choices {
    /// Save everything at once, with no canary.
    pub has_no_waves: bool,
    /// The most clusters in one wave, in place of [`Proposal::pace`].
    pub wave_size: Option<usize>,
    /// How many seconds a wave may take to come back, in place of that.
    pub wave_timeout: Option<u64>,
    /// The cluster to change first, by its name or id.
    pub canary: Option<String>,
    /// The clusters to neither change nor wait for, by their names or ids.
    pub skip: Vec<String>,
    /// Pause once this many waves have come back.
    pub pause_after: Option<usize>,
    /// How long to wait in the end for all changed agents, disconnected ones too. Without that it is a failure.
    pub wait: Option<Duration>,
}

/// A proposal in the order in which it will be carried out.
#[derive(Clone, Debug)]
pub struct Schedule {
    /// The changes that will be made.
    pub changes: Vec<Change>,
    pub(super) review: Review,
    pub(super) rollout: Rollout,
    pub(super) pace: Pace,
    pub(super) choices: Choices,
}

impl Proposal {
    /// What was asked for, sorted by what it takes.
    pub fn comparison(&self) -> &Comparison {
        &self.comparison
    }

    /// Whether it takes earlier changes back.
    pub fn is_undo(&self) -> bool {
        self.purpose == Purpose::Undo
    }

    /// Whether running it would change nothing, and finish no record that the user chose.
    pub fn is_idle(&self) -> bool {
        let has_work = self.purpose == Purpose::Resume && !self.earlier.is_empty();
        self.comparison.changes.is_empty() && !has_work
    }

    /// The pace of the record that it resumes, or else the usual one.
    pub fn pace(&self) -> Pace {
        self.records
            .first()
            .filter(|_| self.purpose == Purpose::Resume)
            .and_then(|record| record.pace)
            .unwrap_or_default()
    }

    /// Each reason why an agent would have no node, with the changes that it is about.
    pub fn stranded(&self) -> Vec<(&Finding, Vec<&Change>)> {
        let mut groups = IndexMap::new();
        for (change, placement) in self.comparison.changes.iter().zip(&self.placement) {
            let Placement::Stranded(findings) = placement else { continue };
            for finding in findings {
                groups.entry((&finding.seen, &finding.cause)).or_insert((finding, Vec::new())).1.push(change);
            }
        }
        groups.into_values().collect()
    }

    /// Orders the changes as the user has chosen.
    ///
    /// # Errors
    /// A choice names a cluster that is not there, or cannot be carried out.
    pub fn schedule(&self, choices: &Choices) -> Result<Schedule> {
        let usual = self.pace();
        let waited = choices.wait.map(|wait| wait.as_secs());
        let pace = Pace {
            wave_size: choices.wave_size.unwrap_or(usual.wave_size),
            wave_timeout: choices.wave_timeout.or(waited).unwrap_or(usual.wave_timeout),
        };
        let has_waves = !choices.has_no_waves && !self.is_undo();
        let mut rollout = Rollout::new(&self.comparison.changes, &self.earlier, has_waves.then_some(pace.wave_size));
        let is_paced = choices.canary.is_some() || choices.pause_after.is_some();
        if is_paced && !rollout.has_waves() && self.comparison.changes.len() > 1 {
            return Err(Error::Refused(
                "nothing was changed: these changes restart no connected agent that a wave could wait for, so they would \
                 all be saved at once; ask for no canary and no pause"
                    .into(),
            ));
        }
        if let Some(name) = &choices.canary {
            let id = self.id_of(name)?;
            if rollout.candidates().next().is_some() {
                rollout
                    .choose_canary(id)
                    .map_err(|why| Error::Refused(format!("{name} cannot be the canary: {why}")))?;
            }
        }
        let skipped: BTreeSet<&str> = choices.skip.iter().map(|name| self.id_of(name)).collect::<Result<_>>()?;
        rollout.skip(&skipped);
        let is_kept = |change: &Change| !change.base().is_some_and(|base| skipped.contains(base.id()));
        let changes: Vec<Change> = self.comparison.changes.iter().filter(|change| is_kept(change)).cloned().collect();

        let mut review = Review { not_checked: self.comparison.not_checked.clone(), ..Review::default() };
        if self.purpose == Purpose::Resume {
            review.blockers.extend(self.comparison.missing_secrets.iter().cloned().map(Blocker::MissingSecret));
        }
        if has_waves {
            review.blockers.extend(self.suspects().filter(|cluster| !skipped.contains(cluster.id())).map(|cluster| {
                Blocker::CutOff { id: cluster.id().into(), name: secret::mask_message(cluster.name()) }
            }));
        }
        let severe: IndexSet<&str> =
            changes.iter().flat_map(Change::risks).filter(|risk| risk.is_severe).map(|risk| risk.what).collect();
        review.severe_risks.extend(severe.into_iter().map(String::from));
        let placements = self.comparison.changes.iter().zip(&self.placement).filter(|(change, _)| is_kept(change));
        review_placement(&placements.map(|(_, placement)| placement).collect::<Vec<_>>(), &mut review);
        Ok(Schedule { changes, review, rollout, pace, choices: choices.clone() })
    }

    pub(super) fn new(purpose: Purpose, comparison: Comparison) -> Self {
        Self {
            purpose,
            comparison,
            placement: Vec::new(),
            earlier: Vec::new(),
            cut_off: Vec::new(),
            records: Vec::new(),
            clusters: Vec::new(),
        }
    }

    /// The clusters that may have been cut off, except those that a record knows: the first wave waits for those.
    fn suspects(&self) -> impl Iterator<Item = &Observed> {
        let recorded: BTreeSet<&str> =
            self.earlier.iter().filter_map(|earlier| earlier.change.base()).map(Observed::id).collect();
        self.cut_off.iter().filter(move |cluster| !recorded.contains(cluster.id()))
    }

    /// The id of a cluster that the user has named. A record may still know one that has been deleted since.
    fn id_of(&self, name: &str) -> Result<&str> {
        plan::find(&self.clusters, name).map(Observed::id).or_else(|why| {
            let mut recorded = self.records.iter().flat_map(|record| &record.edits);
            let is_gone = |id: &str| self.clusters.iter().all(|cluster| cluster.id() != id);
            let found = recorded.find(|edit| (edit.id == name || edit.name == name) && is_gone(&edit.id));
            found.map(|edit| edit.id.as_str()).ok_or(Error::Refused(why))
        })
    }
}

impl Schedule {
    /// What the user must see and agree to.
    pub fn review(&self) -> &Review {
        &self.review
    }

    /// The severe risks of the review that no single change lists as its own.
    pub fn general_risks(&self) -> impl Iterator<Item = &String> {
        let own: BTreeSet<&str> = self.changes.iter().flat_map(Change::risks).map(|risk| risk.what).collect();
        self.review.severe_risks.iter().filter(move |risk| !own.contains(risk.as_str()))
    }

    /// The waves, none of which has begun.
    pub fn rollout(&self) -> &Rollout {
        &self.rollout
    }
}

fn review_placement(placements: &[&Placement], review: &mut Review) {
    let number = |is_meant: fn(&Placement) -> bool| placements.iter().filter(|placement| is_meant(placement)).count();
    if let stranded @ 1.. = number(|placement| matches!(placement, Placement::Stranded(_))) {
        review.blockers.push(Blocker::NoNode(stranded));
    }
    if let failed @ 1.. = number(|placement| *placement == Placement::Failed) {
        review.severe_risks.push(format!(
            "Placement could not be checked on {}, because reading the nodes failed. If the new settings fit no node, \
             the cluster disconnects when its old agent stops.",
            count(failed, "cluster")
        ));
    }
    if let unseen @ 1.. = number(|placement| *placement == Placement::Unseen) {
        review
            .not_checked
            .push(format!("No node can be seen on {}, so placement is unchecked there.", count(unseen, "cluster")));
    }
}
