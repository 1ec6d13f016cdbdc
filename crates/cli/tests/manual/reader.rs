//! What the manual takes its reader to have: a Rancher, a login, its CA, and a cluster whose nodes are tainted.

use std::{env, fs, path::Path, process::Stdio, time::Duration};

use anyhow::{Context, Result};
use drover_testbed::{ControlPlane, Method, Options, Testbed, Tofu};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use crate::DROVER;

const DEADLINE: Duration = Duration::from_secs(300);
/// The pages' names for the context of the one downstream cluster.
const CONTEXTS: [&str; 5] = ["depot-admin", "factory-admin", "new-lab-admin", "outpost-admin", "shop-us-admin"];
const RANCHER_CONTEXT: &str = "rancher-admin";
const NAMESPACE: &str = "/api/v1/namespaces/cattle-system";
const AGENT_OBJECTS: [&str; 8] = [
    "/apis/apps/v1/namespaces/cattle-system/deployments",
    "/api/v1/namespaces/cattle-system/secrets",
    "/api/v1/namespaces/cattle-system/serviceaccounts",
    "/api/v1/namespaces/cattle-system/services",
    "/apis/rbac.authorization.k8s.io/v1/clusterroles/cattle-admin",
    "/apis/rbac.authorization.k8s.io/v1/clusterroles/proxy-clusterrole-kubeapiserver",
    "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/cattle-admin-binding",
    "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/proxy-role-binding-kubernetes-master",
];

pub struct Reader {
    testbed: Testbed,
    tofu: Tofu,
    home: TempDir,
}

impl Reader {
    pub async fn start() -> Result<Self> {
        let testbed = Testbed::start(Options { step_millis: 50, ..Options::default() }).await?;
        let node = json!({
            "metadata": {"name": "node-1", "labels": {"kubernetes.io/os": "linux"}},
            "spec": {"taints": [{"key": "dedicated", "value": "platform", "effect": "NoSchedule"}]},
            "status": {
                "allocatable": {"cpu": "4", "memory": "8Gi", "pods": "110"},
                "nodeInfo": {"kubeletVersion": "v1.34.3"},
            },
        });
        testbed.downstream().client().post("/api/v1/nodes", &node).await?;

        let home = TempDir::new()?;
        fs::create_dir(home.path().join(".kube"))?;
        fs::write(home.path().join(".kube/config"), kubeconfig(&testbed)?.to_string())?;
        Ok(Self { testbed, tofu: Tofu::new()?, home })
    }

    /// Takes any agent off the cluster, so that each page may import it, and gives the page a folder.
    pub async fn begin(&self) -> Result<TempDir> {
        self.testbed.settle().await?;
        let cluster = self.testbed.downstream().client();
        if cluster.request(Method::GET, NAMESPACE, None).await?.status != 404 {
            for path in AGENT_OBJECTS.into_iter().chain([NAMESPACE]) {
                cluster.request(Method::DELETE, path, None).await?.success()?;
            }
            // No controller runs there to finish deleting a namespace.
            let mut namespace = cluster.get(NAMESPACE).await?;
            namespace["spec"]["finalizers"] = json!([]);
            cluster.request(Method::PUT, &format!("{NAMESPACE}/finalize"), Some(&namespace)).await?.success()?;
            self.testbed.settle().await?;
        }
        let folder = TempDir::new()?;
        fs::copy(&self.testbed.facts().ca_file, folder.path().join("cacerts.pem"))?;
        Ok(folder)
    }

    /// Gives a script's exit status, and all that it printed.
    pub async fn run(&self, folder: &Path, script: &str) -> Result<(i32, String)> {
        let (facts, tofu) = (self.testbed.facts(), self.tofu.command());
        let path = format!("{}:{}", Path::new(DROVER).with_file_name("").display(), env::var("PATH")?);
        let mut command = Command::new("sh");
        command.args(["-ec", &format!("exec 2>&1\n{script}")]).current_dir(folder);
        command.env_clear().env("PATH", path).env("HOME", self.home.path()).stdin(Stdio::null()).kill_on_drop(true);
        command.envs(tofu.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.env("RANCHER_URL", &facts.url).env("RANCHER_TOKEN", &facts.admin_token);
        command.env("RANCHER_CA_FILE", &facts.ca_file);
        let output = tokio::time::timeout(DEADLINE, command.output()).await.context("the commands did not end")??;
        Ok((output.status.code().context("the shell was killed")?, String::from_utf8(output.stdout)?))
    }
}

fn kubeconfig(testbed: &Testbed) -> Result<Value> {
    let read = |plane: &ControlPlane| anyhow::Ok(serde_json::from_slice::<Value>(&fs::read(plane.kubeconfig())?)?);
    let planes = [("local", read(testbed.local())?), ("downstream", read(testbed.downstream())?)];
    let entries = |part: &str| {
        planes.each_ref().map(|(name, file)| json!({"name": name, part: file[format!("{part}s")][0][part]}))
    };
    let names = CONTEXTS.into_iter().map(|name| (name, "downstream")).chain([(RANCHER_CONTEXT, "local")]);
    let contexts: Vec<Value> =
        names.map(|(name, plane)| json!({"name": name, "context": {"cluster": plane, "user": plane}})).collect();
    Ok(json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": entries("cluster"),
        "users": entries("user"),
        "contexts": contexts,
        // With no current context at all, a command that names none would try localhost:8080.
        "current-context": "none",
    }))
}
