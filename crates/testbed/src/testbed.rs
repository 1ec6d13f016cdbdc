//! Starts the whole test bed, and gives tests their handles on it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Handle, Runtime};

use crate::client::Client;
use crate::control_plane::ControlPlane;
use crate::controllers::downstream::Downstream;
use crate::controllers::queue::Queue;
use crate::controllers::restart::{self, Reconnect};
use crate::controllers::{self, connection, link, removal, tokens};
use crate::options::Options;
use crate::rancher::{CONTROLLER, Rancher};
use crate::server::faults::{Fault, LoggedRequest};
use crate::tls::Certificates;
use crate::{server, setup};

/// A running stand-in for Rancher. Everything stops when this is dropped.
pub struct Testbed {
    // Fields drop in order, so the controllers stop before the API servers.
    threads: Threads,
    running: Running,
}

/// What a client needs to know. The `testbed` program prints this as one line of JSON.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    /// Where the stand-in listens: `https://127.0.0.1:PORT`.
    pub url: String,
    /// The Rancher release that it plays.
    pub version: String,
    /// The private authority that signed its certificate, as PEM.
    pub ca_file: PathBuf,
    /// The bearer token of an administrator.
    pub admin_token: String,
    /// The bearer token of a standard user, who has no access to `local`.
    pub restricted_token: String,
    /// The bearer token of a standard user who owns nothing, and is a member of one sample.
    pub member_token: String,
    /// A kubeconfig for the API server behind the stand-in.
    pub local_kubeconfig: PathBuf,
    /// A kubeconfig for the downstream cluster, if there is one.
    pub downstream_kubeconfig: Option<PathBuf>,
    /// The name of the one context in each kubeconfig.
    pub context: String,
}

struct Running {
    rancher: Arc<Rancher>,
    facts: Facts,
    client: Client,
    local: ControlPlane,
    downstream: Option<ControlPlane>,
    _directory: TempDir,
}

/// The stand-in's own runtime, which keeps it answering while a test blocks on a child process.
struct Threads(Option<Runtime>, Handle);

impl Drop for Threads {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Testbed {
    /// Starts the API servers and the stand-in, and waits until the sample clusters have settled.
    ///
    /// # Errors
    /// Fails when an API server does not start or the port is taken.
    pub async fn start(options: Options) -> Result<Self> {
        let runtime = Builder::new_multi_thread().enable_all().build()?;
        let handle = runtime.handle().clone();
        let threads = Threads(Some(runtime), handle);
        let running = threads.1.spawn(run(options)).await??;
        Ok(Self { threads, running })
    }

    /// Its address, authority, tokens and kubeconfigs.
    pub fn facts(&self) -> &Facts {
        &self.running.facts
    }

    /// A client for the stand-in, logged in as the administrator.
    pub fn admin(&self) -> &Client {
        &self.running.client
    }

    /// A client for the stand-in, logged in as the standard user.
    pub fn restricted(&self) -> Client {
        self.admin().with_token(&self.facts().restricted_token)
    }

    /// A client for the stand-in, logged in as the standard user who is only a member.
    pub fn member(&self) -> Client {
        self.admin().with_token(&self.facts().member_token)
    }

    /// The API server behind the stand-in. Requests to it meet no faults and are not logged.
    pub fn local(&self) -> &ControlPlane {
        &self.running.local
    }

    /// The downstream cluster.
    ///
    /// # Panics
    /// Panics if the options asked for none.
    pub fn downstream(&self) -> &ControlPlane {
        self.running.downstream.as_ref().expect("the test bed was started without a downstream cluster")
    }

    /// Adds a fault for requests to come.
    pub fn inject(&self, fault: Fault) {
        self.running.rancher.faults.inject(fault);
    }

    /// Removes all faults, and drops the connections of held requests.
    pub fn clear_faults(&self) {
        self.running.rancher.faults.clear();
    }

    /// Waits until a request is being held.
    pub async fn held(&self) {
        self.running.rancher.faults.held().await;
    }

    /// Lets held requests go on.
    pub fn release(&self) {
        self.running.rancher.faults.release();
    }

    /// Ends every Steve watch with `resource.stop`.
    pub fn stop_watches(&self) {
        self.running.rancher.faults.stop_watches();
    }

    /// Cuts every WebSocket and every streamed reply.
    pub fn drop_watches(&self) {
        self.running.rancher.faults.drop_watches();
    }

    /// The requests received since the log was last cleared.
    pub fn requests(&self) -> Vec<LoggedRequest> {
        self.running.rancher.faults.requests()
    }

    /// Empties the request log.
    pub fn clear_requests(&self) {
        self.running.rancher.faults.clear_requests();
    }

    /// Connects or disconnects a simulated agent for a cluster.
    pub fn set_connected(&self, id: &str, connected: bool) {
        link::set_connected(&self.running.rancher, id, connected);
    }

    /// While stalled, a cluster's new agent pods never start and the old ones keep running.
    pub fn set_stalled(&self, id: &str, stalled: bool) {
        link::set_stalled(&self.running.rancher, id, stalled);
    }

    /// While held, new clusters read `active` and have no `Ready` condition. They do get their token and their owner.
    pub fn set_new_clusters_held(&self, held: bool) {
        connection::set_new_clusters_held(&self.running.rancher, held);
    }

    /// While held, a cluster that is deleted stays in removal.
    pub fn set_removal_held(&self, id: &str, held: bool) {
        removal::set_held(&self.running.rancher, id, held);
    }

    /// Makes a cluster show as disconnected from a step after its agent's next rollout has finished.
    pub fn disconnect_at_next_restart(&self, id: &str, reconnect: Reconnect) {
        restart::disconnect_at_next(&self.running.rancher, id, reconnect);
    }

    /// Ends such a disconnect, or cancels it if it has not started.
    pub fn release_restart(&self, id: &str) {
        restart::release(&self.running.rancher, id);
    }

    /// Sets how long a call to a disconnected cluster hangs before it fails. The default is three steps.
    pub fn set_tunnel_hang(&self, hang: Duration) {
        let millis = hang.as_millis().try_into().unwrap_or(u64::MAX);
        self.running.rancher.tunnel_hang_millis.store(millis, Ordering::Relaxed);
    }

    /// Keeps Steve's lists as they are now, and holds back its subscriptions' events.
    ///
    /// # Errors
    /// Fails when the API server does not answer.
    pub async fn freeze_lists(&self) -> Result<()> {
        let rancher = Arc::clone(&self.running.rancher);
        self.threads.1.spawn(async move { rancher.freeze.start(&rancher).await }).await?
    }

    /// Makes Steve's lists fresh again, and sends the events that were held back.
    pub fn thaw_lists(&self) {
        self.running.rancher.freeze.thaw();
    }

    /// Gives a cluster's `system` token, which the deployed agent uses, a new value.
    ///
    /// # Errors
    /// Fails when there is no such cluster.
    pub async fn rotate_system_token(&self, id: &str) -> Result<()> {
        let (rancher, id) = (Arc::clone(&self.running.rancher), id.to_owned());
        self.threads.1.spawn(async move { tokens::rotate_system(&rancher, &id).await }).await?
    }

    /// Gives a cluster's `default-token` a new value.
    ///
    /// # Errors
    /// Fails when the cluster has no such token yet.
    pub async fn rotate_token(&self, id: &str) -> Result<()> {
        let (rancher, id) = (Arc::clone(&self.running.rancher), id.to_owned());
        self.threads.1.spawn(async move { tokens::rotate_default(&rancher, &id).await }).await?
    }

    /// Waits until the controllers have seen every write so far and have nothing left to do.
    ///
    /// # Errors
    /// Fails when they keep working without end.
    pub async fn settle(&self) -> Result<()> {
        let rancher = Arc::clone(&self.running.rancher);
        self.threads.1.spawn(async move { controllers::settle(&rancher).await }).await?
    }
}

async fn run(options: Options) -> Result<Running> {
    let listener = TcpListener::bind(("127.0.0.1", options.port)).await?;
    let url = format!("https://{}", listener.local_addr()?);
    let directory = tempfile::Builder::new().prefix("drover-testbed-").tempdir()?;
    let certificates = Certificates::generate()?;
    let ca_file = directory.path().join("ca.pem");
    std::fs::write(&ca_file, &certificates.authority)?;

    let start_downstream = async { if options.downstream { ControlPlane::start().await.map(Some) } else { Ok(None) } };
    let (local, downstream) = tokio::try_join!(ControlPlane::start(), start_downstream)?;
    let controller = local.client().apart()?.acting_as(CONTROLLER, "system:masters");
    setup::install(&controller, &options, &url, &certificates.authority).await?;

    let queue = Arc::new(Queue::default());
    let watched = match &downstream {
        Some(downstream) => Some(Downstream::watch(downstream, &queue).await?),
        None => None,
    };
    let rancher = Arc::new(Rancher::new(options, url.clone(), controller, watched, queue).await?);
    tokio::spawn(server::serve(Arc::clone(&rancher), listener, certificates.acceptor()?));
    controllers::start(&rancher);
    setup::samples::create(&rancher).await?;
    setup::wait_for_webhook(local.client()).await?;
    if rancher.options.turtles {
        crate::turtles::start(&rancher).await?;
    }

    let facts = Facts {
        version: rancher.version.to_string(),
        admin_token: rancher.admin.token.clone(),
        restricted_token: rancher.restricted.token.clone(),
        member_token: rancher.member.token.clone(),
        local_kubeconfig: local.kubeconfig(),
        downstream_kubeconfig: downstream.as_ref().map(ControlPlane::kubeconfig),
        context: local.context().to_owned(),
        url,
        ca_file,
    };
    let client = Client::new(&facts.url, &certificates.authority, &facts.admin_token)?;
    Ok(Running { rancher, facts, client, local, downstream, _directory: directory })
}
