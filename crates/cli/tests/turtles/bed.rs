//! A test bed with Turtles, and `drover turtles` run against it.

use std::process::Stdio;

use drover_model::text::json::Json;
use drover_testbed::{Client, Method, Options, Testbed, Version};
use serde_json::{Value, json};
use tokio::{
    process::Command,
    sync::{Semaphore, SemaphorePermit},
};

use crate::run::Run;

pub const PASSWORD: &str = "hunter2-cloud-secret";
pub const MANAGEMENT: &str = "/apis/management.cattle.io/v3";
pub const BINDING: &str = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/drover-caapf-psa";
pub const WEBHOOKS: &str = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";

/// Each test bed runs a real API server, so only a few run at once.
static BEDS: Semaphore = Semaphore::const_new(2);

pub struct Bed {
    pub testbed: Testbed,
    version: Version,
    _permit: SemaphorePermit<'static>,
}

/// Runs `drover turtles` with these variables, and checks that the password among them is not printed.
pub async fn turtles(arguments: &str, variables: &[(&str, &str)]) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_drover"));
    command.arg("turtles").args(arguments.split(' ')).stdin(Stdio::null()).kill_on_drop(true);
    let output = command.env_clear().env("CLOUD_KEY", PASSWORD).envs(variables.iter().copied()).output().await.unwrap();
    let run = Run::from(output);
    let all = format!("drover turtles {arguments}\n{}", run.all());
    assert!(!all.contains(PASSWORD) && !all.contains("aHVudGVy"), "a secret leaked into:\n{all}");
    run
}

impl Bed {
    pub async fn start(minor: u32, patch: u32) -> Self {
        let (version, _permit) = (Version::new(minor, patch), BEDS.acquire().await.unwrap());
        let options =
            Options { version, turtles: true, samples: 0, downstream: false, step_millis: 50, ..Options::default() };
        Self { testbed: Testbed::start(options).await.unwrap(), version, _permit }
    }

    pub async fn run(&self, arguments: &str) -> Run {
        self.run_as(&self.testbed.facts().admin_token, arguments).await
    }

    pub async fn run_as(&self, token: &str, arguments: &str) -> Run {
        let facts = self.testbed.facts();
        let ca = facts.ca_file.to_str().unwrap();
        turtles(arguments, &[("RANCHER_URL", &facts.url), ("RANCHER_TOKEN", token), ("RANCHER_CA_FILE", ca)]).await
    }

    /// Carries a task out, and checks that a second run writes nothing.
    pub async fn twice(&self, task: &str) -> Run {
        let arguments = format!("{task} --yes --accept-risks --timeout 120");
        let first = self.run(&arguments).await.ends(0);
        self.testbed.clear_requests();
        self.run(&arguments).await.ends(0).says("no changes");
        self.assert_no_writes();
        first
    }

    /// Checks that a task ends with this status and message, having written nothing.
    pub async fn refuses(&self, arguments: &str, code: i32, message: &str) -> Run {
        self.testbed.clear_requests();
        let run = self.run(arguments).await.ends(code).says(message);
        self.assert_no_writes();
        run
    }

    pub fn local(&self) -> &Client {
        self.testbed.local().client()
    }

    /// An object of Rancher's own cluster, or `Null`.
    pub async fn get(&self, path: &str) -> Value {
        let reply = self.local().request(Method::GET, path, None).await.unwrap();
        if reply.status == 404 { Value::Null } else { reply.success().unwrap() }
    }

    pub async fn deployment(&self, namespace: &str, name: &str) -> Value {
        self.get(&format!("/apis/apps/v1/namespaces/{namespace}/deployments/{name}")).await
    }

    pub async fn feature(&self, name: &str) -> Value {
        self.get(&format!("{MANAGEMENT}/features/{name}")).await["spec"]["value"].take()
    }

    /// The values of Turtles' release.
    pub async fn values(&self, revision: u32) -> Value {
        let path = format!("/v1/secrets/rancher-turtles-system/sh.helm.release.v1.rancher-turtles.v{revision}");
        let mut secret = self.testbed.admin().get(&format!("{path}?includeHelmData=true")).await.unwrap();
        secret["data"]["release"]["config"].take()
    }

    pub async fn add_namespace(&self, name: &str) {
        self.local()
            .request(Method::POST, "/api/v1/namespaces", Some(&json!({"metadata": {"name": name}})))
            .await
            .unwrap();
    }

    pub fn capi(&self, namespace: &str) -> String {
        format!("/apis/{}/namespaces/{namespace}/clusters", self.capi_version())
    }

    /// Adds a Cluster API cluster whose control plane is up, with `patch` on top.
    pub async fn add_cluster(&self, namespace: &str, name: &str, patch: Value) {
        let status = match self.version >= Version::new(14, 0) {
            true => json!({"conditions": [{"type": "ControlPlaneAvailable", "status": "True"}]}),
            false => json!({"controlPlaneReady": true}),
        };
        let mut cluster =
            json!({"apiVersion": self.capi_version(), "kind": "Cluster", "metadata": {"name": name}, "status": status});
        drover_core::turtles::merge(&mut cluster, &patch);
        self.add_namespace(namespace).await;
        self.local().post(&self.capi(namespace), &cluster).await.unwrap();
    }

    /// A cluster's entry in the status.
    pub async fn cluster(&self, name: &str) -> Value {
        let status: Value = serde_json::from_str(&self.run("status -o json").await.out).unwrap();
        status.items("clusters").iter().find(|cluster| cluster["name"] == name).unwrap().clone()
    }

    fn capi_version(&self) -> &'static str {
        if self.version >= Version::new(14, 0) { "cluster.x-k8s.io/v1beta2" } else { "cluster.x-k8s.io/v1beta1" }
    }

    fn assert_no_writes(&self) {
        let requests = self.testbed.requests();
        assert!(requests.iter().all(|request| request.method == "GET"), "{requests:#?}");
    }
}

impl Run {
    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        assert!(!self.all().contains(text), "`{text}` is in:\n{}", self.all());
        self
    }
}
