//! Waiting: for a saved change to be applied, and for a new cluster to become Active.

use std::{convert::Infallible, time::Duration};

use drover_core::{
    render::{AGENT_NAME, AGENT_NAMESPACE},
    status::{
        applied::{self, AgentState, Workload, Workloads},
        timeline::{self, Stage},
    },
};
use drover_model::{
    file::Agent,
    rancher::{Lookup, Observed},
    text::json::Json,
};
use serde_json::Value;

use crate::{Error, Rancher, Result, client::escaped};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// With the pauses above, about three minutes. Rancher has taken 44 s to replace a token, and 105 s to remove a cluster.
const POLLS: u32 = 97;
/// Rancher's proxy waits a long time for a tunnel that is gone.
const PROXY_DEADLINE: Duration = Duration::from_secs(20);

/// News of one cluster.
pub enum Observation<'a> {
    /// The cluster and its agents' states, which have changed or can be read again.
    Seen(&'a Observed, &'a [AgentState]),
    /// It cannot be read just now, so what was last seen may be stale.
    Stale(&'a Error),
}

impl Rancher {
    /// Reports news of a cluster until this future is dropped. It ends only with an error that waiting cannot fix.
    /// `earlier` is the cluster before a save, by which Fleet's answer to that save is told from an older one.
    pub async fn observe(
        &self,
        id: &str,
        earlier: Option<&Observed>,
        report: &mut dyn FnMut(Observation<'_>),
    ) -> Error {
        let mut last = None;
        let look = async || {
            let now = self.agents_since(id, earlier).await.inspect_err(|error| {
                last = None;
                report(Observation::Stale(error));
            })?;
            if last.as_ref() != Some(&now) {
                report(Observation::Seen(&now.0, &now.1));
                last = Some(now);
            }
            Ok(None::<Infallible>)
        };
        let Err(error) = self.follow(look).await;
        error
    }

    /// Reports a cluster and its stages each time that those change, until it is Active.
    ///
    /// # Errors
    /// The login has expired, or the cluster is gone.
    pub async fn timeline(&self, id: &str, report: &mut dyn FnMut(&Observed, &[Stage])) -> Result<()> {
        let mut last = Vec::new();
        let look = async || {
            let cluster = self.settings_of(id).await?;
            let stages = timeline::stages(&cluster);
            if stages != last {
                report(&cluster, &stages);
                last = stages;
            }
            Ok(timeline::is_active(&cluster).then_some(()))
        };
        self.follow(look).await
    }

    /// A cluster as it is now, as soon as Rancher answers again.
    ///
    /// # Errors
    /// The login has expired, or the cluster is gone.
    pub async fn cluster_once_reachable(&self, id: &str) -> Result<Observed> {
        self.follow(async || self.cluster(id).await.map(Some)).await
    }

    /// Looks until there is something, however long that takes, and through any failure that may pass.
    async fn follow<T>(&self, mut look: impl AsyncFnMut() -> Result<Option<T>>) -> Result<T> {
        let mut round = 0;
        loop {
            if let Some(found) = unless_transient(look().await)?.flatten() {
                return Ok(found);
            }
            self.pause(round).await;
            round += 1;
        }
    }

    /// Looks until there is something, for about three minutes. What is hidden counts as not there yet, since a new
    /// cluster's owner gets their rights a moment after it is made.
    ///
    /// # Errors
    /// That of `look`, or the time has run out. `task` then ends the sentence "Rancher has yet to …".
    pub async fn poll<T>(&self, task: &str, look: impl AsyncFn() -> Result<Option<T>>) -> Result<T> {
        for round in 0..POLLS {
            match look().await {
                Ok(Some(found)) => return Ok(found),
                Err(error) if !error.is_unseen() => return Err(error),
                _ => self.pause(round).await,
            }
        }
        Err(Error::Unfinished(format!("after three minutes, Rancher has yet to {task}")))
    }

    /// A cluster as it is now, and how far its agents have come since `earlier`.
    ///
    /// # Errors
    /// Rancher cannot be reached, or the cluster is gone.
    pub async fn agents_since(&self, id: &str, earlier: Option<&Observed>) -> Result<(Observed, Vec<AgentState>)> {
        let cluster = self.cluster(id).await?;
        let reported = applied::agents(self.server(), &cluster, earlier, Workloads::default());
        // Only a Deployment that is read after Rancher has reported is sure to be the new one.
        let is_reported = |agent| reported.iter().any(|state| state.agent == agent && state.progress.is_done());
        let namespace = format!("namespaces/{AGENT_NAMESPACE}");
        let deployments = format!("apis/apps/v1/{namespace}/deployments");
        let read = async |is_wanted: bool, path: String| {
            if is_wanted { self.look_through_tunnel(id, &path).await } else { Ok(Some(Lookup::NotRead)) }
        };

        let agent = read(is_reported(Agent::Cluster), format!("{deployments}/{AGENT_NAME}")).await?;
        let is_there = agent.as_ref().is_some_and(|agent| agent.found().is_some());
        let pods = read(is_there, format!("api/v1/{namespace}/pods?labelSelector=app%3D{AGENT_NAME}")).await?;
        let webhook = match agent {
            Some(_) => read(is_reported(Agent::Webhook), format!("{deployments}/rancher-webhook")).await?,
            None => None,
        };
        let workloads =
            Workloads { cluster_agent: workload(&agent, &pods), webhook: workload(&webhook, &Some(Lookup::NotRead)) };
        let states = applied::agents(self.server(), &cluster, earlier, workloads);
        Ok((cluster, states))
    }

    /// An object of the cluster itself; `None` if the cluster does not answer.
    async fn look_through_tunnel(&self, id: &str, path: &str) -> Result<Option<Lookup<Value>>> {
        let read = self.client().look_up("read the agent", format!("/k8s/clusters/{}/{path}", escaped(id)));
        Ok(self.client().within(PROXY_DEADLINE, read).await.map(unless_transient).transpose()?.flatten())
    }

    /// Waits between two looks, a little longer in each `round`.
    pub async fn pause(&self, round: u32) {
        self.client().sleep(LONGEST_PAUSE.min(FIRST_PAUSE * (round / 2 + 1))).await;
    }
}

fn unless_transient<T>(result: Result<T>) -> Result<Option<T>> {
    result.map(Some).or_else(|error| if error.is_transient() { Ok(None) } else { Err(error) })
}

fn workload<'a>(deployment: &'a Option<Lookup<Value>>, pods: &'a Option<Lookup<Value>>) -> Workload<'a> {
    match (deployment, pods) {
        (None, _) | (_, None) => Workload::Unreachable,
        (Some(Lookup::NotRead), _) => Workload::Unseen,
        (Some(Lookup::Absent), _) => Workload::Absent,
        (Some(Lookup::Hidden), _) | (_, Some(Lookup::Hidden | Lookup::Absent)) => Workload::Hidden,
        (Some(Lookup::Found(deployment)), Some(pods)) => {
            Workload::Seen(deployment, pods.found().map_or(&[], |pods| pods.items("items")))
        }
    }
}
