//! How far one cluster of a rollout has come.

use crate::{
    model::{Agent, Route},
    plan::{
        Change, Field, Object, Observed,
        applied::{AgentState, Progress},
        json::Json,
    },
    redact,
};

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
    pub(in crate::plan) was_connected: bool,
    /// Whether later waves wait for it: there are waves, it was connected, and one of its agents restarts.
    pub(super) is_gate: bool,
    /// Whether an earlier run saved it, so that its change's base is not the cluster before.
    pub(in crate::plan) is_resumed: bool,
    /// Whether its wave has begun, so that Rancher may have its change.
    pub(in crate::plan) is_begun: bool,
    /// Numbers for what it tries out, which other steps may try too.
    pub(super) traits: Vec<usize>,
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

impl Step {
    pub(super) fn new(change: &Change, was_connected: bool, has_waves: bool) -> Self {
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
            is_begun: false,
            traits: Vec::new(),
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
    pub fn seen(&mut self, cluster: &Observed, agents: Vec<AgentState>) {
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
        let nodes = cluster.object(Object::Provisioning).condition("Updated");
        if self.change.rolls_nodes() && !matches!(nodes.text("status"), "" | "True") {
            self.detail = format!("Rancher is updating its nodes: {}", redact::message(nodes.text("message")));
        } else if self.is_registered() && !cluster.is_connected() {
            self.detail = "Rancher has yet to reach it".into();
        } else if behind.is_none() && matches!(self.state, State::Saved | State::Waiting) {
            self.state = State::Done;
        }
        self.agents = agents;
    }

    /// Whether it is a new cluster that Rancher connects by itself.
    fn is_registered(&self) -> bool {
        self.change.creation().is_some_and(|creation| creation.cluster.route() == Route::Register)
    }

    pub(super) fn mark_saved(&mut self) {
        self.is_saved = true;
        (self.state, self.detail) = match self.change.agents().is_empty() {
            true if self.is_registered() => (State::Saved, String::new()),
            true => (State::Done, String::new()),
            false if self.was_connected => (State::Saved, String::new()),
            false => (State::Waiting, "it gets the change when it connects".into()),
        };
    }
}
