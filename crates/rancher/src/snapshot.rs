//! Gathers the evidence for the checks: from a cluster's own API, wherever that is reached, and from Rancher's.

use std::time::Duration;

use drover_core::{
    check::{Component, Snapshot},
    render::{AGENT_NAME, AGENT_NAMESPACE},
    turtles::fleet,
};
use drover_model::rancher::{ClusterKind, Object, Observed};
use futures::future::LocalBoxFuture;

use crate::{
    Error, Rancher, Result,
    client::{escaped, request},
};

/// Rancher's proxy waits a long time for a tunnel that is gone.
const DEADLINE: Duration = Duration::from_secs(30);
/// [`Reach::Survey`] reads all pods of a cluster with at most this many nodes.
const SMALL_CLUSTER: usize = 50;
const PODS: &str = "/api/v1/pods?fieldSelector=status.phase!%3DSucceeded,status.phase!%3DFailed&";

/// Reads a path of a cluster's API. It gives `None` for what is absent or hidden, and else why it failed.
pub type Get<'a> = dyn Fn(String) -> LocalBoxFuture<'a, Result<Option<String>, String>> + 'a;

/// How much of a cluster to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// The cluster agent's Deployment and Secret.
    Agent,
    /// The nodes.
    Nodes,
    /// The nodes and all pods.
    Room,
    /// All that the rules read, but other pods only in a small cluster.
    Survey,
    /// All that the rules read.
    Full,
}

/// Adds what `get` shows of a cluster to `snapshot`. It only reads.
///
/// # Errors
/// The cluster does not answer. What is merely hidden is noted in the snapshot.
pub async fn read(snapshot: &mut Snapshot, get: &Get<'_>, reach: Reach) -> Result<(), String> {
    // What is to be read depends on what was found, so it is read in rounds.
    for round in 0..2 {
        for (kind, path) in if round == 0 { outline(reach) } else { details(snapshot, reach) } {
            let mut next = Some(String::new());
            while let Some(token) = next.take() {
                let is_list = path.ends_with(['?', '&']);
                let query = if is_list { format!("limit=500&continue={}", escaped(&token)) } else { String::new() };
                let answer = get(format!("{path}{query}")).await;
                // A pod that has not started has no log, and a node that is away gives none.
                match if path.contains("/log?") { answer.unwrap_or_default() } else { answer? } {
                    Some(text) => next = Some(snapshot.read(&text)?).filter(|token| is_list && !token.is_empty()),
                    None if !token.is_empty() => return Err("a list was cut short".into()),
                    None if kind.is_empty() => break,
                    None => {
                        snapshot.note_gap(format!("Objects of the kind {kind} cannot be read."));
                        break;
                    }
                }
                match (&next, path.as_str()) {
                    (None, PODS) => snapshot.mark_all_pods(),
                    (None, _) => snapshot.mark_listed(kind),
                    _ => {}
                }
            }
        }
    }
    Ok(())
}

impl Rancher {
    /// Adds Rancher's side of the evidence to `snapshot`, and gives the cluster with all of its status.
    ///
    /// # Errors
    /// Rancher cannot be reached, or the cluster is gone.
    pub async fn add_own_evidence(&self, cluster: &Observed, snapshot: &mut Snapshot) -> Result<Observed> {
        for name in ["fleet-version", "rancher-webhook-version", "shell-image"] {
            snapshot.add_setting(name, self.setting(name));
        }
        let (namespace, name) = fleet::source(cluster.expose_object(Object::Management));
        let path = match cluster.kind() {
            ClusterKind::Capi if self.context().reaches_local && !name.is_empty() => {
                format!("/apis/fleet.cattle.io/v1alpha1/namespaces/{}/clusters/{}", escaped(namespace), escaped(name))
            }
            ClusterKind::Registered | ClusterKind::Hosted => {
                format!("/v1/management.cattle.io.clusters/{}", escaped(cluster.id()))
            }
            _ => return Ok(cluster.clone()),
        };
        match (self.client().get("read the cluster", path).await, cluster.kind()) {
            (Ok(found), ClusterKind::Capi) => snapshot.read(&found.to_string()).map(drop).map_err(Error::Unusable)?,
            (Ok(whole), _) => return Ok(cluster.with(Object::Management, whole)?),
            (Err(error), ClusterKind::Capi) if error.status() == 404 => snapshot.mark_listed("fleet.cattle.io"),
            (Err(error), ClusterKind::Capi) if error.is_unseen() => {}
            (Err(error), _) => return Err(error),
        }
        Ok(cluster.clone())
    }

    /// What Rancher's tunnel shows of a cluster. If it shows nothing, the snapshot says why.
    pub fn look_at<'a>(&'a self, cluster: &'a Observed, reach: Reach) -> LocalBoxFuture<'a, Snapshot> {
        let get = move |path: String| -> LocalBoxFuture<'a, _> {
            let call = request("GET", format!("/k8s/clusters/{}{path}", escaped(cluster.id())), None);
            Box::pin(async move {
                match self.client().within(DEADLINE, self.client().text("read the cluster", call)).await {
                    Some(Ok(text)) => Ok(Some(text)),
                    Some(Err(error)) if error.is_unseen() => Ok(None),
                    Some(Err(error)) => Err(error.to_string()),
                    None => Err("it does not answer".into()),
                }
            })
        };
        Box::pin(async move {
            let mut snapshot = Snapshot::default();
            let outcome = match cluster.has_tunnel() {
                true => read(&mut snapshot, &get, reach).await,
                false if cluster.is_removing() => Err("Rancher is removing it".into()),
                false => Err("it is not connected to Rancher".into()),
            };
            if let Err(why) = outcome {
                // Half of the nodes would give a wrong answer.
                snapshot = Snapshot::default();
                snapshot.note_gap(format!("The cluster itself: {why}."));
            }
            snapshot
        })
    }
}

/// What to read, each with the kind that it lists whole, if any. A list's path ends in `?` or `&`.
fn outline(reach: Reach) -> Vec<(&'static str, String)> {
    let deployments = format!("/apis/apps/v1/namespaces/{AGENT_NAMESPACE}/deployments");
    let mut paths = match reach {
        Reach::Agent => return vec![("", format!("{deployments}/{AGENT_NAME}"))],
        _ => vec![("Node", "/api/v1/nodes?".into())],
    };
    if reach >= Reach::Survey {
        let [own, fleet, _] = Component::NAMESPACES;
        paths.extend([
            ("Namespace", "/api/v1/namespaces?".into()),
            ("Deployment", format!("{deployments}?")),
            ("Service", format!("/api/v1/namespaces/{own}/services?")),
            ("", "/api/v1/namespaces/default/services/kubernetes".into()),
            ("Job", "/apis/batch/v1/namespaces/default/jobs?".into()),
            ("", format!("/apis/apps/v1/namespaces/{fleet}/deployments?")),
        ]);
        for namespace in [own, fleet] {
            paths.push(("", format!("/api/v1/namespaces/{namespace}/pods?")));
            paths.push(("", format!("/api/v1/namespaces/{namespace}/events?fieldSelector=type%3DWarning&")));
        }
        for kind in ["validating", "mutating"] {
            paths.push((
                "",
                format!("/apis/admissionregistration.k8s.io/v1/{kind}webhookconfigurations/rancher.cattle.io"),
            ));
        }
    }
    paths
}

fn details(snapshot: &Snapshot, reach: Reach) -> Vec<(&'static str, String)> {
    let mut paths = Vec::new();
    if matches!(reach, Reach::Room | Reach::Full) || reach == Reach::Survey && snapshot.node_count() <= SMALL_CLUSTER {
        paths.push(("Pod", PODS.into()));
    }
    let own = format!("/api/v1/namespaces/{AGENT_NAMESPACE}");
    // Only this Secret tells an agent that Rancher has deployed from one that a manifest has put back.
    if !snapshot.credentials_name().is_empty() {
        paths.push(("", format!("{own}/secrets/{}", escaped(snapshot.credentials_name()))));
    }
    if reach < Reach::Survey {
        return paths;
    }
    for (pod, is_waiting) in snapshot.agent_pods().into_iter().take(4) {
        paths.push(("", format!("{own}/pods/{}/log?tailLines=200&previous={is_waiting}", escaped(&pod))));
    }
    for namespace in Component::NAMESPACES {
        for (plural, group) in snapshot.remaining_in(namespace) {
            // The condition names no version. Rancher's oldest group is at its third, and Fleet's at its first alpha.
            let root = match group.as_str() {
                "" => "/api/v1".into(),
                "management.cattle.io" | "project.cattle.io" => format!("/apis/{group}/v3"),
                "fleet.cattle.io" => format!("/apis/{group}/v1alpha1"),
                _ => format!("/apis/{}/v1", escaped(&group).replace("%2E", ".")),
            };
            paths.push(("", format!("{root}/namespaces/{namespace}/{}?", escaped(&plural))));
        }
    }
    paths
}
