//! Waiting: for a saved change to be applied, and for a new cluster to become Active.

use std::{convert::Infallible, time::Duration};

use drover_core::{
    model::Agent,
    plan::{
        Observed,
        applied::{self, AgentState, Progress, Workload},
        json::Json,
        timeline::{self, Stage},
    },
    render::{AGENT_NAME, AGENT_NAMESPACE},
};
use serde_json::Value;

use crate::{Error, Rancher, Result, Saved, client::escaped};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// With the pauses above, about three minutes. Rancher has taken 44 s to replace a token, and 105 s to remove a cluster.
const POLLS: u32 = 97;
/// Rancher's proxy waits a long time for a tunnel that is gone.
const PROXY_DEADLINE: Duration = Duration::from_secs(20);

impl Rancher {
    /// Reports a cluster and its agents' states each time that they change, until this future is dropped. It ends only
    /// with an error that waiting cannot mend. `saved` tells Fleet's answer to that save from an older one.
    pub async fn observe(
        &self,
        id: &str,
        saved: Option<&Saved>,
        report: &mut dyn FnMut(&Observed, &[AgentState]),
    ) -> Error {
        let mut last = None;
        let look = async || {
            let now = self.agents_since(id, saved.and_then(|saved| saved.earlier.as_ref())).await?;
            if last.as_ref() != Some(&now) {
                report(&now.0, &now.1);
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

    /// Looks until there is something, however long that takes, and through any failure that may pass.
    async fn follow<T>(&self, mut look: impl AsyncFnMut() -> Result<Option<T>>) -> Result<T> {
        let mut round = 0;
        loop {
            if let Some(found) = unless_passing(look().await)?.flatten() {
                return Ok(found);
            }
            self.pause(round).await;
            round += 1;
        }
    }

    /// Looks until there is something, for about three minutes. What is hidden counts as not there yet, since a new
    /// cluster's owner gets their rights a moment after it is made.
    pub(crate) async fn poll<T>(&self, task: &str, look: impl AsyncFn() -> Result<Option<T>>) -> Result<T> {
        for round in 0..POLLS {
            match look().await {
                Ok(Some(found)) => return Ok(found),
                Err(error) if !error.is_unseen() => return Err(error),
                _ => self.pause(round).await,
            }
        }
        Err(Error::Unfinished(format!("after three minutes, Rancher has yet to {task}")))
    }

    pub(crate) async fn agents_since(
        &self,
        id: &str,
        earlier: Option<&Observed>,
    ) -> Result<(Observed, Vec<AgentState>)> {
        let cluster = self.cluster(id).await?;
        let reported = applied::agents(self.server(), &cluster, earlier, Workload::Unseen);
        // Only a Deployment that is read after Rancher has reported is sure to be the new one.
        if !reported.iter().any(|state| state.agent == Agent::Cluster && state.progress == Progress::Applied) {
            return Ok((cluster, reported));
        }
        let [deployment, pods] =
            [("apis/apps/v1", "deployments/"), ("api/v1", "pods?labelSelector=app%3D")].map(|(group, kind)| {
                format!("/k8s/clusters/{}/{group}/namespaces/{AGENT_NAMESPACE}/{kind}{AGENT_NAME}", escaped(id))
            });
        let read = Box::pin(async {
            let deployment = self.client().find("read the agent", deployment).await?;
            Ok([deployment, self.client().find("read the agent", pods).await?])
        });
        let read = self.client().within(PROXY_DEADLINE, read).await.map(unless_passing).transpose()?.flatten();
        let workload = match &read {
            Some([Value::Null, _] | [_, Value::Null]) => Workload::Hidden,
            Some([deployment, pods]) => Workload::Seen(deployment, pods.items("items")),
            None => Workload::Unreachable,
        };
        let states = applied::agents(self.server(), &cluster, earlier, workload);
        Ok((cluster, states))
    }

    pub(crate) async fn pause(&self, round: u32) {
        self.client().sleep(LONGEST_PAUSE.min(FIRST_PAUSE * (round / 2 + 1))).await;
    }
}

fn unless_passing<T>(result: Result<T>) -> Result<Option<T>> {
    result.map(Some).or_else(|error| if error.is_passing() { Ok(None) } else { Err(error) })
}
