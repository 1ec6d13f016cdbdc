//! A plan carried out in waves: which clusters come next, how each has fared, and when to stop.
//!
//! A canary goes first. Each later wave is at most four times as large as what has come back so far. The same holds
//! for each new value and each kind of cluster, so that one change's success never vouches for another.

mod cut_off;
mod step;

use std::collections::{BTreeSet, HashMap};

use drover_model::{
    rancher::Observed,
    record::State,
    text::wording::{count, tally},
};

use crate::plan::Change;

pub use cut_off::cut_off;
pub use step::Step;

const GROWTH: usize = 4;

/// A change that an earlier run has saved, and that may not have come back yet.
#[derive(Clone, Debug, PartialEq)]
pub struct Earlier {
    /// The change, whose base is the cluster as it is now.
    pub change: Change,
    /// Whether the cluster was connected before it.
    pub was_connected: bool,
}

/// The changes of a run, in the order in which they are made.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rollout {
    steps: Vec<Step>,
    /// The most clusters whose agents restart together.
    largest_wave: usize,
    /// How many traits its steps have between them.
    traits: usize,
    /// How many waves have begun.
    pub wave: usize,
}

impl Rollout {
    /// A rollout of `changes`. `saved` are those that an interrupted run made; they must have come back before any
    /// more are made. Without a `largest_wave`, all is saved at
    /// once and nothing is awaited. So is a single restart, which has nothing to be a canary for.
    pub fn new(changes: &[Change], saved: &[Earlier], largest_wave: Option<usize>) -> Self {
        let all = changes.iter().chain(saved.iter().map(|earlier| &earlier.change));
        let has_waves = largest_wave.is_some() && all.filter(|change| !change.agents().is_empty()).nth(1).is_some();
        let (mut earlier, mut traits) = (HashMap::<String, usize>::new(), HashMap::<String, usize>::new());
        let mut resumed = Vec::new();
        for Earlier { change, was_connected } in saved {
            let mut step = Step { is_resumed: true, ..Step::new(change, *was_connected, has_waves) };
            step.mark_saved();
            if *earlier.entry(step.id.clone()).or_insert(resumed.len()) == resumed.len() {
                resumed.push(Some(step));
            }
        }
        // Those that an earlier run may have harmed go first. Last come Rancher's own and those that can prove nothing.
        let (mut first, mut middle, mut last) = (Vec::new(), Vec::new(), Vec::new());
        for change in changes {
            let mut step = Step::new(change, change.base().is_some_and(Observed::has_tunnel), has_waves);
            let before = earlier.get(&step.id).and_then(|place| resumed[*place].take()).filter(|before| before.is_gate);
            step.was_connected |= before.is_some();
            step.is_gate |= before.is_some();
            for name in change.traits().into_iter().filter(|_| step.is_gate) {
                let next = traits.len();
                step.traits.push(*traits.entry(name).or_insert(next));
            }
            let is_local = step.id == "local";
            match before {
                Some(_) if !is_local => first.push(step),
                None if is_local || !step.is_gate => last.push(step),
                _ => middle.push(step),
            }
        }
        let steps = resumed.into_iter().flatten().chain(first).chain(middle).chain(last).collect();
        Self { steps, largest_wave: largest_wave.unwrap_or(0), traits: traits.len(), wave: 0 }
    }

    /// Its clusters, in order.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Its clusters, to record how each has fared.
    pub fn steps_mut(&mut self) -> &mut [Step] {
        &mut self.steps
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

    /// Neither changes nor waits for the clusters with these ids. What they have already stays.
    pub fn skip(&mut self, ids: &BTreeSet<&str>) {
        self.steps
            .iter_mut()
            .filter(|step| ids.contains(step.id.as_str()))
            .for_each(|step| step.state = State::Skipped);
    }

    /// Goes on without the clusters that have stopped it.
    pub fn skip_halting(&mut self) {
        for step in self.steps.iter_mut().filter(|step| step.halts()) {
            step.is_gate = false;
            step.is_given_up = true;
            if step.state == State::Stuck {
                step.state = State::Skipped;
            }
        }
    }

    /// Whether a cluster has stopped it.
    pub fn is_halted(&self) -> bool {
        self.steps.iter().any(Step::halts)
    }

    /// What could not be seen of the clusters that are done.
    pub fn caveat(&self) -> Option<String> {
        let unproven = self.indexes(&|step| step.state == State::Done && !step.detail.is_empty());
        Some(format!("on {}: {}", count(unproven.len(), "cluster"), self.steps[*unproven.first()?].detail))
    }

    /// How it will go, for the user to agree to; nothing if there are no waves.
    pub fn outline(&self) -> String {
        let Some(next) = self.candidates().next() else { return String::new() };
        let start = match self.indexes(&|step| step.is_saved && step.state != State::Skipped).len() {
            0 => format!("The canary is {}", next.name()),
            saved => format!(
                "{} of an earlier rollout must reconnect first. Then the canary is {}",
                count(saved, "cluster"),
                next.name()
            ),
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

    /// Begins the next wave, and gives its clusters. There are none once all is saved, or while it is halted or waits.
    pub fn begin_wave(&mut self) -> Vec<usize> {
        if self.is_halted() || !self.awaited(false).is_empty() {
            return Vec::new();
        }
        let proven = self.indexes(&|step| step.is_gate && step.state == State::Done && !step.is_resumed);
        let mut room = vec![0; self.traits];
        proven.iter().flat_map(|index| &self.steps[*index].traits).for_each(|known| room[*known] += GROWTH);
        room.iter_mut().for_each(|room| *room = (*room).max(1));
        let (mut wave, size) = (Vec::new(), (proven.len() * GROWTH).min(self.largest_wave).max(1));
        for (index, step) in
            self.steps.iter().enumerate().filter(|(_, step)| step.is_gate && step.state == State::Queued)
        {
            // Rancher's own cluster is a kind by itself, and would take any place that the others leave.
            let is_due = step.id != "local" || wave.is_empty();
            if is_due && wave.len() < size && step.traits.iter().all(|known| room[*known] > 0) {
                step.traits.iter().for_each(|known| room[*known] -= 1);
                wave.push(index);
            }
        }
        if wave.is_empty() {
            wave = self.indexes(&|step| step.state == State::Queued);
        } else if let Some(canary) = proven.first() {
            // An agent can fail a while after it has started, so the canary is looked at again with every wave.
            self.steps[*canary].state = State::Saved;
        }
        wave.iter().for_each(|index| self.steps[*index].is_begun = true);
        self.wave += usize::from(!wave.is_empty());
        wave
    }

    /// Gives up on the clusters that the next wave waits for.
    pub fn halt(&mut self) {
        for index in self.awaited(false) {
            let step = &mut self.steps[index];
            step.state = State::Stuck;
            if step.detail.is_empty() {
                step.detail = "Rancher did not say in time how its agents are".into();
            }
        }
    }

    /// Gives the clusters that are stuck, unknown or overwritten another chance. Saving a change again does no harm.
    pub fn retry(&mut self) {
        for step in self.steps.iter_mut().filter(|step| !step.is_given_up) {
            match step.state {
                State::Stuck => step.state = State::Saved,
                State::Unknown | State::Overwritten => step.state = State::Queued,
                _ => {}
            }
        }
    }

    /// How many clusters are in this state.
    pub fn count(&self, state: State) -> usize {
        self.steps.iter().filter(|step| step.state == state).count()
    }

    /// Whether nothing is left that another run could do, or wait for before it does more.
    pub fn is_finished(&self) -> bool {
        let is_open = |step: &Step| step.state == State::Queued || step.halts() && step.state != State::Overwritten;
        !self.steps.iter().any(is_open) && self.awaited(false).is_empty()
    }

    /// The counts, such as `5 done, 1 waiting, 294 queued`.
    pub fn tally(&self) -> String {
        // A new cluster has no agent yet, so it is not called done.
        let created = self.indexes(&|step| step.state == State::Done && step.change.base().is_none()).len();
        let others =
            |state: &State| (self.count(*state) - if *state == State::Done { created } else { 0 }, state.title());
        let counts = [(created, "created")].into_iter().chain(State::ALL.iter().rev().map(others));
        tally(&counts.collect::<Vec<_>>())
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
