//! A real kube-scheduler for a control plane.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::control_plane::{ControlPlane, Server};
use crate::json::Json;
use crate::model::state::condition;

const DEADLINE: Duration = Duration::from_secs(300);

/// Binds the pods of a control plane to its nodes. It stops when this is dropped.
pub struct Scheduler<'a> {
    // Fields drop in order, so the program stops before its directory goes.
    server: Server,
    control_plane: &'a ControlPlane,
    _directory: TempDir,
}

impl<'a> Scheduler<'a> {
    /// Starts `kube-scheduler` from `PATH`. It knows of all that exists by then before it places any pod.
    ///
    /// # Errors
    /// Fails when the program cannot be started.
    pub fn start(control_plane: &'a ControlPlane) -> Result<Self> {
        let directory = tempfile::Builder::new().prefix("drover-testbed-").tempdir()?;
        let kubeconfig = fs::read_to_string(control_plane.kubeconfig())?;
        let mut kubeconfig: Value = serde_json::from_str(&kubeconfig)?;
        kubeconfig["current-context"] = control_plane.context().into();
        fs::write(directory.path().join("kubeconfig"), kubeconfig.to_string())?;
        let arguments =
            "--kubeconfig=kubeconfig --leader-elect=false --secure-port=0 --kube-api-qps=500 --kube-api-burst=500";
        let server = Server::spawn("kube-scheduler", arguments, directory.path())?;
        Ok(Self { server, control_plane, _directory: directory })
    }

    /// Waits for the verdict on a pod: the name of its node, or else why it has none.
    ///
    /// # Errors
    /// Fails when the scheduler stops, or gives no verdict in five minutes.
    pub async fn verdict(&mut self, namespace: &str, name: &str) -> Result<Result<String, String>> {
        let started = Instant::now();
        loop {
            let pod = self.control_plane.client().get(&format!("/api/v1/namespaces/{namespace}/pods/{name}")).await?;
            if pod.has("spec.nodeName") {
                return Ok(Ok(pod.text("spec.nodeName").into()));
            } else if condition(&pod, "PodScheduled") == "False" {
                return Ok(Err(pod.items("status.conditions")[0].text("message").into()));
            }
            self.server.check_running()?;
            ensure!(started.elapsed() < DEADLINE, "kube-scheduler has not looked at {name}");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }
}
