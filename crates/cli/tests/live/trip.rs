//! What a journey works with: one user's shell, its downstream clusters, and the steps that journeys share.

use std::{cell::RefCell, env, fmt, fs};

use anyhow::{Context, Result};
use drover_model::text::json::Json;
use drover_testbed::Tofu;
use futures::future::join_all;
use serde_json::{Value, json};

use crate::{
    cluster::Cluster,
    downstream::{CLUSTER, Downstream},
    journeys::{Case, User},
    shell::Shell,
    suite::{RELEASES, Suite},
};

const RUN_LABEL: &str = "drover-live-run";
/// Journeys run side by side, so a profile must not select a whole run.
const JOURNEY_LABEL: &str = "drover-live-journey";

pub struct Trip<'a> {
    pub suite: &'a Suite,
    pub downstreams: Vec<&'a Downstream>,
    /// It is logged in as the journey's user. Its contexts are `CLUSTER`, for the first downstream cluster, and for an
    /// administrator `LOCAL`.
    pub shell: Shell<'a>,
    pub token: &'a str,
    case: &'a Case,
    /// The names that were handed out. Whatever Rancher has under them is removed afterwards.
    names: RefCell<Vec<String>>,
}

impl<'a> Trip<'a> {
    pub fn begin(
        suite: &'a Suite,
        case: &'a Case,
        token: &'a str,
        downstreams: Vec<&'a Downstream>,
        tofu: &'a Tofu,
    ) -> Result<Self> {
        let mut shell = Shell::new(tofu).with("RANCHER_URL", &suite.rancher.url).with("RANCHER_TOKEN", token);
        if let Some(ca_file) = &suite.rancher.ca_file {
            shell = shell.with("RANCHER_CA_FILE", ca_file);
        }
        // The folder above it is open to others, and the kubeconfigs hold credentials.
        fs::set_permissions(shell.path(""), std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        for (index, downstream) in downstreams.iter().enumerate() {
            shell.write(&kubeconfig_file(index), &downstream.kubeconfig)?;
        }
        let mut kubeconfigs = vec![shell.path(&kubeconfig_file(0))];
        if case.user == User::Admin {
            shell.write("local.kubeconfig", suite.rancher.local_kubeconfig())?;
            kubeconfigs.push(shell.path("local.kubeconfig"));
        }
        let shell = shell.with("KUBECONFIG", env::join_paths(kubeconfigs)?);

        let contexts: Vec<&str> = downstreams.iter().map(|downstream| downstream.context.as_str()).collect();
        suite.say(format_args!("{case}: starting on {}", contexts.join(", ")));
        Ok(Self { suite, downstreams, shell, token, case, names: RefCell::default() })
    }

    /// Prints a line of progress.
    pub fn say(&self, step: impl fmt::Display) {
        self.suite.say(format_args!("{}: {step}", self.case));
    }

    /// The first downstream cluster, which is all that most journeys have.
    pub fn downstream(&self) -> &'a Downstream {
        self.downstreams[0]
    }

    /// A name that no other cluster has. Journeys create clusters only under such names.
    pub fn new_name(&self) -> String {
        let mut names = self.names.borrow_mut();
        let name = format!("live-{}-{}-{}", self.suite.run_id, self.case.slug(), names.len() + 1);
        names.push(name.clone());
        name
    }

    /// The labels of this journey's clusters.
    pub fn labels(&self) -> Value {
        json!({RUN_LABEL: self.suite.run_id, JOURNEY_LABEL: self.case.slug()})
    }

    /// Selects this journey's clusters, and no others.
    pub fn selector(&self) -> String {
        format!("{RUN_LABEL}={},{JOURNEY_LABEL}={}", self.suite.run_id, self.case.slug())
    }

    /// A cluster file's entry for an import.
    pub fn entry(&self, name: &str) -> Value {
        json!({"name": name, "route": "import", "labels": self.labels()})
    }

    /// Writes `clusters.yaml`.
    pub fn describe(&self, entries: &[Value]) -> Result<()> {
        self.shell.write("clusters.yaml", json!({"version": 1, "clusters": entries}))
    }

    /// Finds the one cluster of this name in Rancher, as that of the downstream cluster at `index`.
    pub async fn cluster(&self, name: &str, index: usize) -> Result<Cluster<'a>> {
        let id = self.suite.rancher.id_of(name).await?;
        Ok(Cluster { suite: self.suite, name: name.to_owned(), id, downstream: self.downstreams.get(index).copied() })
    }

    /// Has Drover create a cluster for the first downstream cluster.
    pub async fn create(&self, entry: &Value) -> Result<Cluster<'a>> {
        self.say("creating the cluster in Rancher");
        self.describe(std::slice::from_ref(entry))?;
        self.shell.run("drover apply clusters.yaml --yes").await?;
        self.cluster(entry.text("name"), 0).await
    }

    /// Has Drover create and connect the first downstream cluster.
    pub async fn import(&self, entry: &Value) -> Result<Cluster<'a>> {
        let cluster = self.create(entry).await?;
        self.say("connecting");
        self.shell.run(&self.connect_command(&cluster.name, 0)).await?;
        Ok(cluster)
    }

    /// The command that connects the downstream cluster at `index`.
    pub fn connect_command(&self, name: &str, index: usize) -> String {
        let kubeconfig = kubeconfig_file(index);
        let seconds = self.suite.pace.patience.as_secs();
        format!("drover connect {name} --kubeconfig {kubeconfig} --context {CLUSTER} --timeout {seconds} --yes")
    }

    /// The flag that makes `apply` and `undo` wait for the agents.
    pub fn wait_flag(&self) -> String {
        format!("--wait={}", self.suite.pace.patience.as_secs())
    }

    /// Starts `clusters.yaml` and `secrets.yaml` with `drover init`, as someone does who has read Rancher's settings.
    pub async fn init(&self, name: &str) -> Result<()> {
        let rancher = &self.suite.rancher;
        let url = rancher.setting("server-url").await?;
        let mut command = format!("drover init {name} --url {url} --rancher-version {}", rancher.version);
        let cacerts = rancher.setting("cacerts").await?;
        if !cacerts.is_empty() {
            self.shell.write("cacerts.pem", cacerts)?;
            command += " --ca-file cacerts.pem";
        }
        if rancher.setting("agent-tls-mode").await? == "system-store" {
            command += " --system-store";
        }
        self.shell.run(&command).await?;

        let mut settings = String::from("\n  settings:\n");
        for setting in ["agent-image", "system-default-registry"] {
            settings += &format!("    {setting}: {}\n", json!(rancher.setting(setting).await?));
        }
        let file = self.shell.read("clusters.yaml")?.replacen("\n  settings:\n", &settings, 1);
        self.shell.write("clusters.yaml", format!("{file}    labels: {}\n", self.labels()))
    }

    /// Removes the journey's clusters, and Helm's releases of them on `local`.
    pub async fn remove_from_rancher(&self) -> Vec<Result<()>> {
        let rancher = &self.suite.rancher;
        let remove = async |name: String| {
            let releases = format!("{RELEASES}/secrets?labelSelector=name%3Ddrover-{name}-rancher");
            rancher.remove(&name).await?;
            rancher.api.delete(&releases).await.with_context(|| format!("Helm's release of {name} is left on `local`"))
        };
        join_all(self.names.take().into_iter().map(remove)).await
    }
}

/// The file in the shell's folder that has the downstream cluster at `index`, as `CLUSTER`.
pub fn kubeconfig_file(index: usize) -> String {
    format!("cluster-{index}.kubeconfig")
}
