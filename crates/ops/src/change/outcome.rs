//! How a run has ended for every cluster that was asked for. The headline and the verdict follow from that alone.

use std::collections::HashMap;

use drover_core::{rollout::Step, status::applied::AgentState};
use drover_model::{
    record::{LeftOut, State},
    secret,
    setting::Setting,
    text::wording::{count, tally},
};

use super::Run;
use crate::{Error, Saved, write::Failure};

/// How many clusters a headline names.
const NAMED: usize = 3;

/// How a run has ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// Every cluster that was asked for.
    pub clusters: Vec<ClusterOutcome>,
    /// What ended the run early, or kept it from reading its changes back.
    pub error: Option<Error>,
    /// What could not be seen of the clusters that are done.
    pub caveat: Option<String>,
    is_undo: bool,
    /// Whether the user asked to wait for every agent.
    has_waited: bool,
    is_halted: bool,
}

/// How a run has ended for one cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct ClusterOutcome {
    /// Its name, fit to be shown.
    pub name: String,
    /// Its id, if Rancher has it.
    pub id: Option<String>,
    /// How far it has come.
    pub state: State,
    /// What was seen, or why it has come no further, as a phrase.
    pub detail: String,
    /// Whether Rancher was seen to have its change.
    pub is_saved: bool,
    /// Whether it was to be created.
    pub is_new: bool,
    /// Its agents, as last seen.
    pub agents: Vec<AgentState>,
    /// Other settings that someone changed in the moment of a write that had no guard.
    pub changed_by_others: Vec<Setting>,
    /// The commands that bring its agent back, if it is away and this change may be why.
    pub recovery: Option<String>,
    /// The cluster as this run read it, once it had the change.
    pub saved: Option<Saved>,
    /// Why this run could not save it.
    pub error: Option<Error>,
}

/// The one thing to say of a run, from the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Rancher was lost, or the result could not be confirmed.
    Interrupted,
    /// A changed cluster did not come back.
    Stuck,
    /// Some clusters are not, or not surely, as the user asked.
    Failed,
    /// Some are still to be changed.
    Paused,
    /// All is saved, and some agents have not been seen with it.
    NotApplied,
    /// All is saved and read back.
    Done,
    /// There was nothing to change.
    Unchanged,
}

impl Outcome {
    /// The one thing to say of it.
    pub fn ending(&self) -> Ending {
        let any = |test: fn(State) -> bool| self.clusters.iter().any(|cluster| test(cluster.state));
        if self.error.is_some() {
            Ending::Interrupted
        } else if any(|state| state == State::Stuck) {
            Ending::Stuck
        } else if any(State::is_failure) {
            Ending::Failed
        } else if any(|state| state == State::Queued) {
            Ending::Paused
        } else if any(|state| matches!(state, State::Saved | State::Waiting)) {
            Ending::NotApplied
        } else if any(|state| state == State::Done) {
            Ending::Done
        } else {
            Ending::Unchanged
        }
    }

    /// Whether the run has done what the user asked for. A pause that they asked for is no failure.
    pub fn is_success(&self) -> bool {
        match self.ending() {
            Ending::Interrupted | Ending::Stuck | Ending::Failed => false,
            Ending::NotApplied => !self.has_waited,
            Ending::Paused | Ending::Done | Ending::Unchanged => true,
        }
    }

    /// Whether a cluster has stopped the rollout, so that it could go on without that one.
    pub fn is_halted(&self) -> bool {
        self.is_halted
    }

    /// The counts, such as `5 done, 1 left out`.
    pub fn tally(&self) -> String {
        // A new cluster has no agent yet, so it is not called done.
        let is_created = |cluster: &ClusterOutcome| cluster.is_new && cluster.state == State::Done;
        let created = self.clusters.iter().filter(|cluster| is_created(cluster)).count();
        let of_state =
            |state: State| (self.in_state(state).filter(|cluster| !is_created(cluster)).count(), state.title());
        tally(&[(created, "created")].into_iter().chain(State::ALL.into_iter().rev().map(of_state)).collect::<Vec<_>>())
    }

    /// What happened, in one sentence without its capital and its full stop.
    pub fn headline(&self) -> String {
        let number = |state| self.in_state(state).count();
        let skipped = match number(State::Skipped) {
            0 => String::new(),
            skipped => format!(", except on {} skipped", count(skipped, "cluster")),
        };
        match self.ending() {
            Ending::Interrupted | Ending::Failed => self.shortfall(),
            Ending::Stuck => format!(
                "stopped: {} did not come back, so {} left unchanged",
                count(number(State::Stuck), "cluster"),
                count(number(State::Queued), "other")
            ),
            Ending::Paused => format!("paused with {} left to change", count(number(State::Queued), "cluster")),
            Ending::NotApplied => {
                let behind = count(number(State::Saved) + number(State::Waiting), "cluster");
                let may_be_cut_off = self.is_undo && self.clusters.iter().any(|cluster| cluster.recovery.is_some());
                let warning =
                    if may_be_cut_off { "; an agent that was cut off cannot connect until you recover it" } else { "" };
                format!("saved, but not yet applied on {behind}{warning}")
            }
            Ending::Done if self.is_undo => format!("these changes are taken back{skipped}"),
            Ending::Done => format!("every cluster has the change{skipped}"),
            Ending::Unchanged => format!("nothing was saved: there was nothing to change{skipped}"),
        }
    }

    pub(super) fn of(run: &Run, error: Option<Error>) -> Self {
        let rollout = run.rollout();
        let comparison = &run.proposal.comparison;
        let results = run.results.borrow();
        let steps = rollout.steps().iter().enumerate();
        let mut clusters: Vec<ClusterOutcome> =
            steps.map(|(index, step)| ClusterOutcome::of(step, results.get(&index))).collect();
        let mut places: HashMap<String, usize> =
            clusters.iter().zip(0..).filter_map(|(cluster, place)| Some((cluster.id.clone()?, place))).collect();
        let mut place_of = |clusters: &mut Vec<ClusterOutcome>, id: &str, name: &str| {
            *places.entry(id.into()).or_insert_with(|| {
                clusters.push(ClusterOutcome::new(name, Some(id.into()), State::Unchanged));
                clusters.len() - 1
            })
        };
        for cluster in &comparison.unchanged {
            let place = place_of(&mut clusters, cluster.id(), cluster.name());
            clusters[place].saved.get_or_insert_with(|| Saved::unwritten(cluster.clone()));
        }
        for LeftOut { id, name, why } in &comparison.left_out {
            let place = place_of(&mut clusters, id.as_ref().unwrap_or(name), name);
            clusters[place].leave_out(why);
        }
        for LeftOut { name, why, .. } in &comparison.not_imported {
            clusters.push(ClusterOutcome { detail: why.clone(), ..ClusterOutcome::new(name, None, State::Skipped) });
        }
        Self {
            clusters,
            error,
            caveat: rollout.caveat(),
            is_undo: run.proposal.is_undo(),
            has_waited: run.schedule.choices.wait.is_some(),
            is_halted: rollout.is_halted(),
        }
    }

    fn in_state(&self, state: State) -> impl Iterator<Item = &ClusterOutcome> {
        self.clusters.iter().filter(move |cluster| cluster.state == state)
    }

    /// How many changes were saved, and which clusters have failed in which way.
    fn shortfall(&self) -> String {
        let wanted = self.clusters.iter().filter(|cluster| !matches!(cluster.state, State::Skipped | State::Unchanged));
        let saved = self.clusters.iter().filter(|cluster| cluster.state.is_saved()).count();
        let verb = if self.is_undo { "taken back" } else { "saved" };
        let mut parts = Vec::from_iter(self.error.iter().map(Error::to_string));
        parts.push(format!("{saved} of {} {verb}", count(wanted.count(), "change")));
        for (state, words) in [
            (State::Unknown, "may have been saved"),
            (State::Overwritten, "overwritten by someone else"),
            (State::Refused, "refused"),
            (State::LeftOut, if self.is_undo { "not taken back in full" } else { "left out" }),
        ] {
            let names: Vec<&str> = self.in_state(state).map(|cluster| cluster.name.as_str()).collect();
            let more = if names.len() > NAMED { format!(" and {} more", names.len() - NAMED) } else { String::new() };
            if !names.is_empty() {
                parts.push(format!("{words}: {}{more}", names[..names.len().min(NAMED)].join(", ")));
            }
        }
        parts.join("; ")
    }
}

impl ClusterOutcome {
    fn new(name: &str, id: Option<String>, state: State) -> Self {
        Self {
            name: secret::mask_message(name),
            id,
            state,
            detail: String::new(),
            is_saved: false,
            is_new: false,
            agents: Vec::new(),
            changed_by_others: Vec::new(),
            recovery: None,
            saved: None,
            error: None,
        }
    }

    fn of(step: &Step, result: Option<&Result<Saved, Failure>>) -> Self {
        let is_away = step.state == State::Stuck || step.state == State::Waiting && step.change.is_undo();
        Self {
            detail: step.detail.clone(),
            is_saved: step.is_saved,
            is_new: step.change.creation().is_some(),
            agents: step.agents.clone(),
            changed_by_others: step.changed_by_others.clone(),
            recovery: if is_away { step.change.recovery_command() } else { None },
            saved: result.and_then(|result| result.as_ref().ok()).cloned(),
            error: result.and_then(|result| result.as_ref().err()).map(|failure| failure.error.clone()),
            ..Self::new(step.change.name(), Some(step.id.clone()).filter(|id| !id.is_empty()), step.state)
        }
    }

    /// Notes a part of the change that cannot be made. A worse state of the rest stays.
    fn leave_out(&mut self, why: &str) {
        if self.state.is_failure() {
            self.detail = format!("{}; {why}", self.detail);
        } else if self.state != State::Queued {
            self.state = State::LeftOut;
            self.detail = why.into();
        }
    }
}
