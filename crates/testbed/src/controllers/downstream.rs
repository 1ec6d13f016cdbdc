//! Plays the agent of the real downstream cluster: rolls its Deployment out and dials in with its token.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::queue::Queue;
use super::rollout::{self, Proxy};
use super::{cleanup, tokens};
use crate::client::Client;
use crate::control_plane::ControlPlane;
use crate::json::Json;
use crate::manifest::{self, AGENT, NAMESPACE};
use crate::rancher::Rancher;
use crate::store::{Resource, Store};

/// The downstream cluster's place in the queue. No cluster can have this id.
pub const KEY: &str = "downstream cluster";

pub struct Downstream {
    pub client: Client,
    pub deployments: Arc<Store>,
    pub nodes: Arc<Store>,
    pub secrets: Arc<Store>,
    pub accounts: Arc<Store>,
    pub jobs: Arc<Store>,
    kubeconfig: PathBuf,
    context: String,
    agent: Mutex<Agent>,
}

#[derive(Default, Clone)]
struct Agent {
    /// The Deployment's `uid`.
    owner: String,
    /// The template of the pods that run.
    pod: Option<Arc<Value>>,
    /// The cluster that they are connected as.
    id: Option<String>,
}

impl Downstream {
    pub async fn watch(control_plane: &ControlPlane, queue: &Arc<Queue>) -> Result<Self> {
        let client = control_plane.client().apart()?;
        let watch = |root, plural| {
            let queue = Arc::clone(queue);
            Store::start(&client, Resource::new(root, plural), Box::new(move |_, _| queue.add(KEY)))
        };
        Ok(Self {
            deployments: watch("/apis/apps/v1", "deployments").await?,
            nodes: watch("/api/v1", "nodes").await?,
            secrets: watch("/api/v1", "secrets").await?,
            accounts: watch("/api/v1", "serviceaccounts").await?,
            jobs: watch("/apis/batch/v1", "jobs").await?,
            kubeconfig: control_plane.kubeconfig(),
            context: control_plane.context().to_owned(),
            agent: Mutex::default(),
            client,
        })
    }

    /// Runs a client-side `kubectl apply`, as Rancher does.
    pub async fn apply(&self, objects: &[Value]) -> Result<()> {
        let mut kubectl = Command::new("kubectl")
            .args(["apply", "--filename=-", "--validate=false", "--context", &self.context, "--kubeconfig"])
            .arg(&self.kubeconfig)
            .arg("--cache-dir")
            .arg(self.kubeconfig.with_file_name("kubectl-cache"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .context("cannot start kubectl")?;
        let mut input = kubectl.stdin.take().context("kubectl has no input")?;
        input.write_all(manifest::to_yaml(objects)?.as_bytes()).await?;
        drop(input);
        let output = kubectl.wait_with_output().await?;
        // Rancher reports all that kubectl printed on one line, so the cause comes last.
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).replace('\n', " ");
        ensure!(output.status.success(), "exit status {}, {printed}", output.status.code().unwrap_or(1));
        Ok(())
    }

    /// The token in the Secret that a pod mounts, if the pod has all it needs to start.
    fn token(&self, pod: &Value) -> Option<String> {
        self.accounts.get(&format!("{NAMESPACE}/{}", pod.text("spec.serviceAccountName")))?;
        let volume = pod.items("spec.volumes").iter().find(|volume| volume["name"] == "cattle-credentials")?;
        Some(self.secrets.get(&format!("{NAMESPACE}/{}", volume.text("secret.secretName")))?.secret("token"))
    }
}

pub async fn reconcile(rancher: &Rancher) -> Result<()> {
    let Some(downstream) = &rancher.downstream else { return Ok(()) };
    run_agent(rancher, downstream).await?;
    cleanup::reconcile(rancher, downstream).await
}

async fn run_agent(rancher: &Rancher, downstream: &Downstream) -> Result<()> {
    let before = downstream.agent.lock().unwrap().clone();
    let deployment = downstream.deployments.get(&format!("{NAMESPACE}/{AGENT}"));
    let owner = deployment.as_ref().map_or("", |deployment| deployment.text("metadata.uid"));
    let mut agent =
        if before.owner == owner { before.clone() } else { Agent { owner: owner.to_owned(), ..Agent::default() } };

    let mut status = Value::Null;
    if let Some(deployment) = &deployment {
        let template = deployment.at("spec.template");
        let is_stalled = agent.id.as_ref().is_some_and(|id| rancher.links.get(id).is_stalled);
        let can_start = !is_stalled && downstream.token(template).is_some() && Proxy::of(template) != Proxy::Refuses;
        if agent.pod.as_deref() != Some(template) && can_start && rancher.queue.paused_for(KEY, "rollout") {
            (agent.pod, agent.id) = (Some(Arc::new(template.clone())), None);
        }
        status = rollout::status(deployment, agent.pod.as_deref() == Some(template), agent.pod.is_some());
        agent.id = match (&agent.pod, agent.id) {
            _ if *deployment.at("spec.replicas") == 0 => None,
            (_, Some(id)) if rancher.clusters.get(&id).is_some() => Some(id),
            (pod, _) => pod.as_ref().and_then(|pod| dial(rancher, downstream, pod)),
        };
    }

    *downstream.agent.lock().unwrap() = agent.clone();
    for id in before.id.iter().chain(&agent.id) {
        rancher.links.edit(id, |link| {
            link.is_downstream = agent.id.as_ref() == Some(id);
            link.running = agent.pod.clone();
            link.simulated = Some(false);
        });
        rancher.queue.add(id);
    }
    match deployment {
        Some(deployment) => downstream.deployments.set_status(&deployment, &status).await,
        None => Ok(()),
    }
}

/// The cluster that a pod connects as, if its address, authority and token are right.
fn dial(rancher: &Rancher, downstream: &Downstream, pod: &Value) -> Option<String> {
    let is_trusted = match rollout::variable(pod, "CATTLE_CA_CHECKSUM") {
        "" => rancher.setting("cacerts").is_empty() && rollout::variable(pod, "STRICT_VERIFY") != "true",
        checksum => checksum == manifest::ca_checksum(rancher),
    };
    let can_reach =
        rollout::variable(pod, "CATTLE_SERVER") == rancher.setting("server-url") && Proxy::of(pod) == Proxy::Works;
    let token = downstream.token(pod).filter(|_| is_trusted && can_reach)?;
    tokens::cluster_of(rancher, "", &token).filter(|id| rancher.clusters.get(id).is_some())
}
