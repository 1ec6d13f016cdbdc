//! A test bed, and `drover` run against it as one of its users. Every run is checked for leaked secrets.

use std::{fs, path::PathBuf, process::Stdio, time::Duration};

use drover_model::text::json::Json;
use drover_ops::{Native, Rancher};
use drover_testbed::{LoggedRequest, Options, Testbed, Version};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    process::Command,
    sync::{Semaphore, SemaphorePermit},
};

pub use crate::run::Run;

pub const PASSWORD: &str = "hunter2-proxy-secret";
pub const CLUSTERS: &str = "/apis/management.cattle.io/v3/clusters";
pub const TWINS: &str = "/apis/provisioning.cattle.io/v1/namespaces/fleet-default/clusters";
pub const DEADLINE: Duration = Duration::from_secs(180);

/// Each test bed runs real API servers, so only a few run at once.
static BEDS: Semaphore = Semaphore::const_new(2);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum User {
    Admin,
    Restricted,
}

pub struct Bed {
    pub testbed: Testbed,
    folder: TempDir,
    /// How long one command may take, which grows with the number of clusters.
    deadline: Duration,
    _permit: SemaphorePermit<'static>,
}

/// Makes a test of an async function for the oldest and for the newest Rancher.
macro_rules! on_both_versions {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[tokio::test]
            async fn oldest() {
                super::$name(drover_testbed::Version::OLDEST).await;
            }

            #[tokio::test]
            async fn newest() {
                super::$name(drover_testbed::Version::NEWEST).await;
            }
        }
    )*};
}
pub(crate) use on_both_versions;

/// The sample clusters, quick controllers, and no downstream cluster.
pub fn options(version: Version) -> Options {
    Options { version, downstream: false, step_millis: 50, ..Options::default() }
}

impl Bed {
    pub async fn start(options: Options) -> Self {
        let _permit = BEDS.acquire().await.unwrap();
        let deadline = DEADLINE * (1 + options.samples as u32 / 500);
        Self { deadline, testbed: Testbed::start(options).await.unwrap(), folder: TempDir::new().unwrap(), _permit }
    }

    pub fn token(&self, user: User) -> &str {
        let facts = self.testbed.facts();
        if user == User::Admin { &facts.admin_token } else { &facts.restricted_token }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Writes `clusters.yaml` with these clusters, each a line of YAML.
    pub fn describe(&self, clusters: &[impl AsRef<str>]) {
        let lines: String = clusters.iter().map(|cluster| format!("  - {{{}}}\n", cluster.as_ref())).collect();
        self.write("clusters.yaml", &format!("version: 1\nclusters:\n{lines}"));
    }

    pub fn command(&self, user: User, arguments: &str) -> Command {
        let facts = self.testbed.facts();
        let mut command = Command::new(env!("CARGO_BIN_EXE_drover"));
        command.args(arguments.split(' ')).current_dir(self.folder.path()).kill_on_drop(true);
        command.env_clear().env("HOME", self.folder.path()).env("RANCHER_CA_FILE", &facts.ca_file);
        command.env("RANCHER_URL", &facts.url).env("RANCHER_TOKEN", self.token(user));
        command.envs(facts.downstream_kubeconfig.iter().map(|path| ("KUBECONFIG", path)));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub async fn drover(&self, user: User, arguments: &str) -> Run {
        self.finish(&mut self.command(user, arguments)).await
    }

    pub async fn finish(&self, command: &mut Command) -> Run {
        let output = tokio::time::timeout(self.deadline, command.output()).await.expect("drover ends").unwrap();
        let run = Run::from(output);
        let prints_credential = command.as_std().get_args().any(|argument| argument == "--print");
        self.assert_no_secret(&format!("{}{}", run.err, if prints_credential { "" } else { &run.out })).await;
        run
    }

    /// Fails if `text` holds an API token, a registration token in either encoding, or the proxy's password.
    pub async fn assert_no_secret(&self, text: &str) {
        use base64::{Engine, prelude::BASE64_STANDARD};
        let tokens = self.get("/apis/management.cattle.io/v3/clusterregistrationtokens").await;
        let stored = self.get("/api/v1/secrets").await;
        let plain = tokens.items("items").iter().map(|token| token.text("status.token").as_bytes().to_vec());
        let moved =
            stored.items("items").iter().map(|secret| BASE64_STANDARD.decode(secret.text("data.token")).unwrap());
        let registration: Vec<Vec<u8>> = plain.chain(moved).filter(|token| !token.is_empty()).collect();
        assert!(!registration.is_empty(), "there are registration tokens to look for");
        let spellings = registration
            .iter()
            .flat_map(|token| [String::from_utf8_lossy(token).into(), BASE64_STANDARD.encode(token)]);
        let logins = [User::Admin, User::Restricted].map(|user| self.token(user).split_once(':').unwrap().1.to_owned());
        for secret in spellings.chain(logins).chain([PASSWORD.to_owned()]) {
            assert!(!text.contains(&secret), "a secret leaked into:\n{text}");
        }
    }

    /// The client itself, as the page uses it.
    pub async fn rancher(&self, user: User) -> Rancher {
        let facts = self.testbed.facts();
        let ca = fs::read_to_string(&facts.ca_file).unwrap();
        Rancher::connect(Native::new(&facts.url, &self.token(user).into(), Some(&ca), None).unwrap()).await.unwrap()
    }

    /// Reads from the API server behind the stand-in.
    pub async fn get(&self, path: &str) -> Value {
        self.testbed.local().client().get(path).await.unwrap()
    }

    pub async fn cluster(&self, id: &str) -> Value {
        self.get(&format!("{CLUSTERS}/{id}")).await
    }

    /// The management clusters that show this name.
    pub async fn named(&self, name: &str) -> Vec<Value> {
        let all = self.get(CLUSTERS).await;
        all.items("items").iter().filter(|cluster| cluster.text("spec.displayName") == name).cloned().collect()
    }

    /// Someone else's edit of a management cluster's spec.
    pub async fn meddle(&self, id: &str, spec: Value) {
        self.testbed.local().client().patch(&format!("{CLUSTERS}/{id}"), &json!({"spec": spec})).await.unwrap();
    }

    pub async fn settle(&self) {
        self.testbed.settle().await.unwrap();
    }

    /// The writes since this was last called.
    pub fn take_writes(&self) -> Vec<LoggedRequest> {
        let requests = self.testbed.requests();
        self.testbed.clear_requests();
        for request in &requests {
            assert!(
                !request.url.contains(self.token(User::Admin)) && !request.url.contains(self.token(User::Restricted))
            );
        }
        requests.into_iter().filter(|request| request.method != "GET").collect()
    }
}

impl Run {
    #[track_caller]
    pub fn ok(self) -> Self {
        self.ends(0)
    }

    #[track_caller]
    pub fn fails(self, code: i32, message: &str) -> Self {
        self.ends(code).says(message)
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok().out).unwrap()
    }
}
