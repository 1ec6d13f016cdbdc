//! A plan carried out in waves: which clusters come next, how each has fared, and when to stop.
//!
//! A canary goes first. Each later wave is at most four times as large as what has come back so far.

use std::collections::HashMap;

use super::{
    Change, Field, Observed,
    applied::{AgentState, Progress},
};
use crate::{model::Agent, redact};

/// The size of the largest wave, unless the user chooses another.
pub const LARGEST_WAVE: usize = 100;
/// How long a wave may take to come back, in seconds, unless the user chooses otherwise.
pub const PATIENCE: u64 = 600;
const GROWTH: usize = 4;

/// The changes of a run, in the order in which they are made.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rollout {
    steps: Vec<Step>,
    /// The most clusters whose agents restart together.
    largest_wave: usize,
    /// How many waves have begun.
    pub wave: usize,
}

/// One cluster of a rollout.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// Its change.
    pub change: Change,
    /// How far it has come.
    pub state: State,
    /// What was seen, as a phrase.
    pub detail: String,
    /// The cluster's id, once it has one.
    pub id: String,
    /// Whether Rancher is known to have its change.
    pub is_saved: bool,
    /// Its agents, as last seen.
    pub agents: Vec<AgentState>,
    /// Other settings that someone changed in the moment of a write that had no guard.
    pub changed_by_others: Vec<Field>,
    /// Whether it was connected before its change.
    was_connected: bool,
    /// Whether later waves wait for it: there are waves, it was connected, and one of its agents restarts.
    is_gate: bool,
    /// Whether an earlier run saved it, so that its change's base is not the cluster before.
    is_resumed: bool,
}

/// How far one cluster has come, in the order in which people want to see them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// It has the change, or may have it, and has not come back. This stops the rollout.
    Stuck,
    /// Rancher refused the change, or someone has changed the same setting.
    Refused,
    /// Saved; its new agents have not been seen running yet.
    Saved,
    /// Saved for a cluster that is disconnected.
    Waiting,
    /// The user has taken it out of the rollout.
    Skipped,
    /// Not changed yet.
    Queued,
    /// Saved, and its new agents run and are connected.
    Done,
}

impl State {
    /// Every state.
    pub const ALL: [Self; 7] =
        [Self::Stuck, Self::Refused, Self::Saved, Self::Waiting, Self::Skipped, Self::Queued, Self::Done];

    /// A word for people and programs.
    pub fn title(self) -> &'static str {
        ["stuck", "refused", "saved", "waiting", "skipped", "queued", "done"][self as usize]
    }
}

impl Rollout {
    /// A rollout of `changes`. `saved` are those that an interrupted run made, each with whether its cluster was
    /// connected before; they must have come back before any more are made. Without a `largest_wave`, all is saved at
    /// once and nothing is awaited. So is a single restart, which has nothing to be a canary for.
    pub fn new(changes: &[Change], saved: &[(Change, bool)], largest_wave: Option<usize>) -> Self {
        let all = changes.iter().chain(saved.iter().map(|(change, _)| change));
        let has_waves = largest_wave.is_some() && all.filter(|change| !change.agents().is_empty()).nth(1).is_some();
        let (mut rounds, mut seen, mut last) = (Vec::<Vec<Step>>::new(), HashMap::<String, usize>::new(), Vec::new());
        let mut changed = HashMap::<String, usize>::new();
        for change in changes {
            let step = Step::new(change, change.base().is_some_and(Observed::is_connected), has_waves);
            changed.insert(step.id.clone(), 0);
            let Some(base) = change.base().filter(|base| step.is_gate && base.id() != "local") else {
                last.push(step);
                continue;
            };
            // Each kind of change, on each kind of cluster, comes as early as it can.
            let kind = change.fields().iter().fold(base.kind().title().to_owned(), |kind, field| kind + field.as_str());
            let round = seen.entry(kind).or_insert(0);
            match rounds.get_mut(*round) {
                Some(steps) => steps.push(step),
                None => rounds.push(vec![step]),
            }
            *round += 1;
        }
        let mut steps = Vec::new();
        for (change, was_connected) in saved {
            let mut step = Step { is_resumed: true, ..Step::new(change, *was_connected, has_waves) };
            if changed.insert(step.id.clone(), 0).is_none() {
                step.mark_saved();
                steps.push(step);
            }
        }
        rounds.into_iter().chain([last]).for_each(|mut round| steps.append(&mut round));
        Self { steps, largest_wave: largest_wave.unwrap_or(0), wave: 0 }
    }

    /// Its clusters, in order.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The cluster at `index`, to record how it fared.
    pub fn step(&mut self, index: usize) -> &mut Step {
        &mut self.steps[index]
    }

    /// The clusters that could be the canary, the one that is first.
    pub fn candidates(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.is_gate && step.state == State::Queued)
    }

    /// Whether any wave waits for an earlier one.
    pub fn has_waves(&self) -> bool {
        self.steps.iter().any(|step| step.is_gate)
    }

    /// Makes the cluster with this id the next to be changed.
    ///
    /// # Errors
    /// It could prove nothing.
    pub fn choose_canary(&mut self, id: &str) -> Result<(), &'static str> {
        let index = self.steps.iter().position(|step| step.id == id && step.is_gate);
        self.steps[..=index.ok_or("it is disconnected, or none of its agents restarts")?].rotate_right(1);
        Ok(())
    }

    /// Neither changes nor waits for the cluster with this id. What it has already stays.
    pub fn skip(&mut self, id: &str) {
        self.steps.iter_mut().filter(|step| step.id == id).for_each(|step| step.state = State::Skipped);
    }

    /// How it will go, for the user to agree to; nothing if there are no waves.
    pub fn outline(&self) -> String {
        let Some(next) = self.candidates().next() else { return String::new() };
        let start = match self.steps.iter().filter(|step| step.is_saved).count() {
            0 => format!("The canary is {}", next.name()),
            saved => {
                format!("An earlier run has changed {saved}; once those are back, it goes on with {}", next.name())
            }
        };
        let waiting = self.indexes(&|step| !step.is_saved && !step.was_connected && !step.id.is_empty()).len();
        let last = if waiting > 0 { format!(" The disconnected ({waiting}) come last.") } else { String::new() };
        format!(
            "{start}. Waves grow to at most {}, and each waits until its new agents run and are connected.{last}",
            self.largest_wave
        )
    }

    /// The clusters that the next wave waits for, or with `all`, every one that has not come back yet.
    pub fn awaited(&self, all: bool) -> Vec<usize> {
        self.indexes(&|step| match step.state {
            State::Saved => all || step.is_gate,
            state => all && state == State::Waiting,
        })
    }

    /// Begins the next wave, and gives its clusters. There are none once all is saved, or while any is stuck or awaited.
    pub fn begin_wave(&mut self) -> Vec<usize> {
        if self.count(State::Stuck) > 0 || !self.awaited(false).is_empty() {
            return Vec::new();
        }
        let proven = self.indexes(&|step| step.is_gate && step.state == State::Done);
        let mut wave = self.indexes(&|step| step.is_gate && step.state == State::Queued);
        wave.truncate((proven.len() * GROWTH).min(self.largest_wave).max(1));
        if wave.is_empty() {
            wave = self.indexes(&|step| step.state == State::Queued);
        } else if let Some(canary) = proven.first() {
            // An agent can fail a while after it has started, so the canary is looked at again with every wave.
            self.steps[*canary].state = State::Saved;
        }
        self.wave += usize::from(!wave.is_empty());
        wave
    }

    /// Gives up on the clusters that the next wave waits for.
    pub fn halt(&mut self) {
        self.awaited(false).into_iter().for_each(|index| self.steps[index].state = State::Stuck);
    }

    /// Gives the clusters that are stuck another chance. Saving a change again does no harm.
    pub fn retry(&mut self) {
        for step in self.steps.iter_mut().filter(|step| step.state == State::Stuck) {
            step.state = if step.is_saved { State::Saved } else { State::Queued };
        }
    }

    /// How many clusters are in this state.
    pub fn count(&self, state: State) -> usize {
        self.steps.iter().filter(|step| step.state == state).count()
    }

    /// Whether nothing is left that another run could do, or wait for before it does more.
    pub fn is_finished(&self) -> bool {
        self.count(State::Queued) + self.count(State::Stuck) == 0 && self.awaited(false).is_empty()
    }

    /// The counts, such as `5 done, 1 waiting, 294 queued`.
    pub fn tally(&self) -> String {
        let counts = State::ALL.iter().rev().map(|state| (self.count(*state), state.title()));
        let counts = counts.filter(|(count, _)| *count > 0).map(|(count, title)| format!("{count} {title}"));
        counts.collect::<Vec<_>>().join(", ")
    }

    /// One line on how far it has come, with what a cluster that is awaited says.
    pub fn progress(&self) -> String {
        let wave = if self.has_waves() && self.wave > 0 { format!("wave {}: ", self.wave) } else { String::new() };
        let behind = self.steps.iter().find(|step| step.state == State::Saved && !step.detail.is_empty());
        let why = behind.map(|step| format!(" ({}: {})", step.name(), step.detail)).unwrap_or_default();
        format!("{wave}{}{why}", self.tally())
    }

    fn indexes(&self, test: &dyn Fn(&Step) -> bool) -> Vec<usize> {
        (0..self.steps.len()).filter(|index| test(&self.steps[*index])).collect()
    }
}

impl Step {
    fn new(change: &Change, was_connected: bool, has_waves: bool) -> Self {
        Self {
            change: change.clone(),
            state: State::Queued,
            detail: String::new(),
            id: change.base().map_or("", Observed::id).into(),
            is_saved: false,
            agents: Vec::new(),
            changed_by_others: Vec::new(),
            was_connected,
            is_gate: has_waves && was_connected && !change.agents().is_empty(),
            is_resumed: false,
        }
    }

    /// The cluster's name, fit to be shown.
    pub fn name(&self) -> String {
        redact::message(self.change.name())
    }

    /// The cluster before its change, by which Fleet's answer to that is told from an older one.
    pub fn earlier(&self) -> Option<&Observed> {
        self.change.base().filter(|_| !self.is_resumed)
    }

    /// Records that Rancher has saved the change.
    pub fn saved(&mut self, id: &str, changed_by_others: Vec<Field>) {
        (self.id, self.changed_by_others) = (id.into(), changed_by_others);
        self.mark_saved();
    }

    /// Records that saving failed. If the change `may_have_landed`, nothing more is safe until that is known.
    pub fn failed(&mut self, why: String, may_have_landed: bool) {
        self.state = if may_have_landed && self.is_gate { State::Stuck } else { State::Refused };
        self.detail = why;
    }

    /// Records how far the cluster's agents have come. Only those that the change restarts count.
    pub fn seen(&mut self, agents: Vec<AgentState>) {
        let own = self.change.agents();
        // A wave does not go by Rancher's word for the cluster agent. Standard users have none at all for Fleet's.
        let is_back = |state: &AgentState| match state.agent {
            Agent::Cluster if self.is_gate => state.progress == Progress::Applied,
            _ => state.progress.is_done(),
        };
        let counted = || agents.iter().filter(|state| own.contains(&state.agent));
        let behind = counted().find(|state| !is_back(state));
        let remark = behind.or_else(|| counted().find(|state| state.progress != Progress::Applied));
        self.detail = remark.map(|state| format!("{}: {}", state.agent.title(), state.detail)).unwrap_or_default();
        if behind.is_none() && matches!(self.state, State::Saved | State::Waiting) {
            self.state = State::Done;
        }
        self.agents = agents;
    }

    fn mark_saved(&mut self) {
        self.is_saved = true;
        (self.state, self.detail) = match self.change.agents().is_empty() {
            true => (State::Done, String::new()),
            false if self.was_connected => (State::Saved, String::new()),
            false => (State::Waiting, "it gets the change when it connects".into()),
        };
    }
}
