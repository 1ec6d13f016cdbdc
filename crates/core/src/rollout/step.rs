//! How far one cluster of a rollout has come.

use drover_model::{
    file::{Agent, Route},
    rancher::Observed,
    record::State,
    secret,
    setting::Setting,
};

use crate::{
    plan::Change,
    status::applied::{AgentState, Progress},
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
    pub changed_by_others: Vec<Setting>,
    /// Whether it was connected before its change.
    pub(crate) was_connected: bool,
    /// Whether later waves wait for it: there are waves, it was connected, and one of its agents restarts.
    pub(super) is_gate: bool,
    /// Whether the user has gone on without it, after it halted the waves.
    pub(super) is_given_up: bool,
    /// Whether an earlier run saved it, so that its change's base is not the cluster before.
    pub(crate) is_resumed: bool,
    /// Whether its wave has begun, so that Rancher may have its change.
    pub(crate) is_begun: bool,
    /// Numbers for what it tries out, which other steps may try too.
    pub(super) traits: Vec<usize>,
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
            is_given_up: false,
            is_resumed: false,
            is_begun: false,
            traits: Vec::new(),
        }
    }

    /// The cluster's name, fit to be shown.
    pub fn name(&self) -> String {
        secret::mask_message(self.change.name())
    }

    /// The cluster before its change, by which Fleet's answer to that is told from an older one.
    pub fn earlier(&self) -> Option<&Observed> {
        self.change.base().filter(|_| !self.is_resumed)
    }

    /// Records that Rancher has saved the change.
    pub fn saved(&mut self, id: &str, changed_by_others: Vec<Setting>) {
        (self.id, self.changed_by_others) = (id.into(), changed_by_others);
        self.mark_saved();
    }

    /// Records that the cluster had the change before anything was written. A wave still waits for its agents.
    pub fn found_saved(&mut self, id: &str) {
        self.saved(id, Vec::new());
        if !self.is_gate {
            self.end(State::Unchanged, String::new());
        }
    }

    /// Records that nothing more happens to the cluster in this run, and why.
    pub fn end(&mut self, state: State, why: String) {
        self.state = state;
        self.detail = why;
    }

    /// Compares the change with the cluster as it was just read, which is `None` if Rancher no longer shows it.
    pub fn read_back(&mut self, cluster: Option<&Observed>) {
        let Some(cluster) = cluster.filter(|cluster| !cluster.is_removing()) else {
            return self.end(State::LeftOut, "it has been deleted from Rancher, or you no longer have access".into());
        };
        let missing: Vec<String> = self.change.missing_from(cluster).into_iter().map(Setting::to_string).collect();
        if self.state == State::Unknown && missing.is_empty() && !self.change.edits.is_empty() {
            self.mark_saved();
        } else if self.state.is_saved() && !missing.is_empty() {
            self.is_saved = false;
            self.end(State::Overwritten, format!("someone else has changed {} since it was saved", missing.join(", ")));
        }
    }

    /// Whether no more waves may begin because of this cluster.
    pub fn halts(&self) -> bool {
        self.is_gate && matches!(self.state, State::Stuck | State::Unknown | State::Overwritten)
    }

    /// Records how far the cluster's agents have come. Only those that the change restarts count.
    pub fn seen(&mut self, cluster: &Observed, agents: Vec<AgentState>) {
        self.read_back(Some(cluster));
        if !self.state.is_saved() {
            return;
        }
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
        let updated = cluster.provisioning().and_then(|provisioning| provisioning.status.conditions.get("Updated"));
        if let Some(nodes) = updated.filter(|updated| self.change.rolls_nodes() && updated.status != "True") {
            self.detail = format!("Rancher is updating its nodes: {}", secret::mask_message(&nodes.message));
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
            false if self.change.is_undo && self.change.recovery_command().is_some() => (
                State::Waiting,
                "it is disconnected; if the change cut it off, it cannot connect to get this one".into(),
            ),
            false => (State::Waiting, "it gets the change when it connects".into()),
        };
    }
}
