//! A real etcd and kube-apiserver on loopback, with no controllers, scheduler or nodes.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::{Client, Reply};
use crate::random;
use crate::tls::Certificates;

const CONTEXT: &str = "testbed";
const START_DEADLINE: Duration = Duration::from_secs(180);

/// Becomes the server, leaving behind a subshell that kills it when standard input closes. The input closes on drop,
/// and also when this process is killed outright.
const TETHER: &str = r#"exec 3<&0; (read -r _ <&3; kill -9 $$) & exec "$@" 3<&- </dev/null"#;

/// A Kubernetes API server with its own storage. Both programs stop when this is dropped.
pub struct ControlPlane {
    // Fields drop in order, so the servers stop before their directory goes.
    servers: [Server; 2],
    client: Client,
    url: String,
    directory: TempDir,
}

impl ControlPlane {
    /// Starts `etcd` and `kube-apiserver` from `PATH` and waits until they serve.
    ///
    /// # Errors
    /// Fails, quoting the program's log, when either is missing or does not start.
    pub async fn start() -> Result<Self> {
        // Another process can take a free port before the server binds it.
        loop {
            let mut control_plane = Self::spawn()?;
            match control_plane.wait_until_ready().await {
                Ok(()) => return Ok(control_plane),
                Err(error) if error.to_string().contains("address already in use") => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// An administrator's kubeconfig. It has one context, and no current context.
    pub fn kubeconfig(&self) -> PathBuf {
        self.directory.path().join("kubeconfig")
    }

    /// The name of the kubeconfig's context.
    pub fn context(&self) -> &str {
        CONTEXT
    }

    /// The API server's address.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// A client with an administrator's rights.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Sends JSON as an administrator; see [`Client::request`].
    ///
    /// # Errors
    /// Fails only when no answer arrives.
    pub async fn request(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Reply> {
        self.client.request(method, path, body).await
    }

    fn spawn() -> Result<Self> {
        let directory = tempfile::Builder::new().prefix("drover-testbed-").tempdir()?;
        let [storage_port, peer_port, port] = free_ports()?;
        let (url, token) = (format!("https://127.0.0.1:{port}"), random::text(32));
        let certificates = Certificates::generate()?;
        let signing_key = rcgen::KeyPair::generate()?;
        for (name, content) in [
            ("server.crt", certificates.certificate),
            ("server.key", certificates.key),
            ("accounts.pub", signing_key.public_key_pem()),
            ("accounts.key", signing_key.serialize_pem()),
            ("tokens.csv", format!("{token},admin,admin,system:masters\n")),
            ("kubeconfig", kubeconfig(&url, &certificates.authority, &token, false)),
        ] {
            fs::write(directory.path().join(name), content)?;
        }
        let (storage, peer) = (format!("http://127.0.0.1:{storage_port}"), format!("http://127.0.0.1:{peer_port}"));
        let etcd = format!(
            "--data-dir=etcd --unsafe-no-fsync --listen-client-urls={storage} --advertise-client-urls={storage} \
             --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
        );
        // With no controller manager, the two admission plugins would leave pods and nodes waiting for ever.
        let api_server = format!(
            "--etcd-servers={storage} --secure-port={port} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 \
             --endpoint-reconciler-type=none --tls-cert-file=server.crt --tls-private-key-file=server.key \
             --token-auth-file=tokens.csv --authorization-mode=RBAC --service-cluster-ip-range=10.43.0.0/16 \
             --service-account-issuer=https://kubernetes.default.svc --service-account-key-file=accounts.pub \
             --service-account-signing-key-file=accounts.key --enable-priority-and-fairness=false \
             --disable-admission-plugins=ServiceAccount,TaintNodesByCondition"
        );
        let servers = [
            Server::spawn("kube-apiserver", &api_server, directory.path())?,
            Server::spawn("etcd", &etcd, directory.path())?,
        ];
        Ok(Self { servers, client: Client::new(&url, &certificates.authority, &token)?, url, directory })
    }

    async fn wait_until_ready(&mut self) -> Result<()> {
        let started = Instant::now();
        // The `default` namespace appears a moment after the server calls itself ready.
        for path in ["/readyz", "/api/v1/namespaces/default"] {
            while !matches!(tokio::time::timeout(Duration::from_secs(5), self.client.get(path)).await, Ok(Ok(_))) {
                self.servers.iter_mut().try_for_each(Server::check_running)?;
                ensure!(started.elapsed() < START_DEADLINE, "kube-apiserver is not ready:\n{}", self.servers[0].log());
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
        Ok(())
    }
}

pub(crate) struct Server {
    program: &'static str,
    child: Child,
    log: PathBuf,
}

impl Server {
    pub(crate) fn spawn(program: &'static str, arguments: &str, directory: &Path) -> Result<Self> {
        let log = directory.join(format!("{program}.log"));
        let child = Command::new("sh")
            .args(["-c", TETHER, "sh", program])
            .args(arguments.split_whitespace())
            .current_dir(directory)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(File::create(&log)?)
            .spawn()
            .with_context(|| format!("cannot start {program}"))?;
        Ok(Self { program, child, log })
    }

    pub(crate) fn check_running(&mut self) -> Result<()> {
        match self.child.try_wait()? {
            Some(status) => bail!("{} from PATH stopped ({status}):\n{}", self.program, self.log()),
            None => Ok(()),
        }
    }

    fn log(&self) -> String {
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(20)..].join("\n")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes the child's input first, which is the tether's signal.
        let _ = self.child.wait();
    }
}

fn free_ports() -> Result<[u16; 3]> {
    let bind = || TcpListener::bind("127.0.0.1:0");
    let [first, second, third] = [bind()?, bind()?, bind()?];
    Ok([first.local_addr()?.port(), second.local_addr()?.port(), third.local_addr()?.port()])
}

/// A kubeconfig with one context, which may be the current one.
pub fn kubeconfig(url: &str, authority: &str, token: &str, is_current: bool) -> String {
    let cluster = json!({"server": url, "certificate-authority-data": BASE64_STANDARD.encode(authority)});
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": CONTEXT, "cluster": cluster}],
        "users": [{"name": CONTEXT, "user": {"token": token}}],
        "contexts": [{"name": CONTEXT, "context": {"cluster": CONTEXT, "user": CONTEXT}}],
        "current-context": if is_current { CONTEXT } else { "" },
    });
    format!("{kubeconfig:#}\n")
}
