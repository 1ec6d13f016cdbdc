//! The clusters that need a pass, the pauses between steps, and which twin belongs to which cluster.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tokio::sync::Notify;

/// A pass that failed this often waits for the next change. A conflict is a change.
const RETRIES: u32 = 5;
const STUCK_AFTER: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    ready: Notify,
}

/// Which of a cluster's two objects was deleted.
#[derive(Clone, Copy, PartialEq)]
pub enum Removed {
    Management,
    Twin,
}

#[derive(Default)]
struct State {
    order: VecDeque<String>,
    waiting: HashSet<String>,
    running: HashSet<String>,
    timers: usize,
    failures: HashMap<String, u32>,
    step: Duration,
    pauses: HashMap<(String, String), Instant>,
    clusters: HashSet<String>,
    twins: HashMap<String, String>,
    removed: HashMap<String, Removed>,
}

impl Queue {
    pub fn add(&self, id: &str) {
        let mut state = self.state.lock().unwrap();
        if state.waiting.insert(id.to_owned()) && !state.running.contains(id) {
            state.order.push_back(id.to_owned());
            self.ready.notify_one();
        }
    }

    pub fn add_all(&self) {
        let clusters = self.state.lock().unwrap().clusters.clone();
        clusters.iter().for_each(|id| self.add(id));
    }

    pub fn cluster_changed(&self, id: &str, removed: bool) {
        let mut state = self.state.lock().unwrap();
        if removed {
            state.clusters.remove(id);
            state.removed.insert(id.to_owned(), Removed::Management);
        } else {
            state.clusters.insert(id.to_owned());
        }
        drop(state);
        self.add(id);
    }

    pub fn twin_changed(&self, id: &str, key: String, removed: bool) {
        let mut state = self.state.lock().unwrap();
        if !removed {
            state.twins.insert(id.to_owned(), key);
        } else if state.twins.get(id) == Some(&key) {
            state.removed.entry(id.to_owned()).or_insert(Removed::Twin);
        }
        drop(state);
        self.add(id);
    }

    /// The key of a cluster's provisioning object.
    pub fn twin(&self, id: &str) -> Option<String> {
        self.state.lock().unwrap().twins.get(id).cloned()
    }

    /// Disowns a cluster's twin, so that deleting the twin leaves the cluster.
    pub fn forget_twin(&self, id: &str) -> Option<String> {
        self.state.lock().unwrap().twins.remove(id)
    }

    pub fn take_removal(&self, id: &str) -> Option<Removed> {
        self.state.lock().unwrap().removed.remove(id)
    }

    pub fn set_step(&self, millis: u64) {
        self.state.lock().unwrap().step = Duration::from_millis(millis);
    }

    pub fn has_pauses(&self) -> bool {
        !self.state.lock().unwrap().step.is_zero()
    }

    /// Whether a step's pause has passed since it was first asked about. If not, another pass follows when it has.
    pub fn paused_for(self: &Arc<Self>, id: &str, step: &str) -> bool {
        self.paused_for_steps(id, step, 1)
    }

    /// The same for a pause of several steps.
    pub fn paused_for_steps(self: &Arc<Self>, id: &str, name: &str, steps: u32) -> bool {
        let mut state = self.state.lock().unwrap();
        let key = (id.to_owned(), name.to_owned());
        let pause = state.step * steps;
        match state.pauses.get(&key) {
            _ if pause.is_zero() => true,
            Some(since) => since.elapsed() >= pause && state.pauses.remove(&key).is_some(),
            None => {
                state.pauses.insert(key, Instant::now());
                self.add_after(&mut state, id, pause);
                false
            }
        }
    }

    /// Forgets a removed cluster's pauses, which the next cluster with its id must not inherit.
    pub fn forget_pauses(&self, id: &str) {
        self.state.lock().unwrap().pauses.retain(|(owner, _), _| owner != id);
    }

    pub async fn take(&self) -> String {
        loop {
            let ready = self.ready.notified();
            if let Some(id) = self.try_take() {
                return id;
            }
            ready.await;
        }
    }

    pub fn finish(self: &Arc<Self>, id: &str, result: Result<()>) {
        let mut state = self.state.lock().unwrap();
        let failures = state.failures.remove(id).unwrap_or_default() + 1;
        match result {
            Ok(()) => {}
            Err(error) if failures > RETRIES => eprintln!("testbed: giving up on {id}: {error:#}"),
            Err(_) => {
                state.failures.insert(id.to_owned(), failures);
                self.add_after(&mut state, id, Duration::from_millis(50) * failures);
            }
        }
        state.running.remove(id);
        if state.waiting.contains(id) {
            state.order.push_back(id.to_owned());
            self.ready.notify_one();
        }
    }

    pub fn is_idle(&self) -> bool {
        let state = self.state.lock().unwrap();
        state.waiting.is_empty() && state.running.is_empty() && state.timers == 0
    }

    /// Waits until no pass is due, allowing more time for more clusters.
    pub async fn idle(&self) -> Result<()> {
        let started = Instant::now();
        while !self.is_idle() {
            let clusters = self.state.lock().unwrap().clusters.len() as u64;
            ensure!(
                started.elapsed() < STUCK_AFTER + Duration::from_secs(clusters / 2),
                "the controllers keep working"
            );
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    }

    fn try_take(&self) -> Option<String> {
        let mut state = self.state.lock().unwrap();
        let id = state.order.pop_front()?;
        state.waiting.remove(&id);
        state.running.insert(id.clone());
        Some(id)
    }

    fn add_after(self: &Arc<Self>, state: &mut State, id: &str, delay: Duration) {
        state.timers += 1;
        let (queue, id) = (Arc::clone(self), id.to_owned());
        tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            queue.add(&id);
            queue.state.lock().unwrap().timers -= 1;
        });
    }
}
