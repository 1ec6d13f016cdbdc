//! A test bed with a user's shell in front of it.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use drover_testbed::{ControlPlane, Options, Testbed, Tofu, condition};
use serde_json::{Value, json};

pub const AGENT: &str = "/apis/apps/v1/namespaces/cattle-system/deployments/cattle-cluster-agent";
pub const CLUSTERS: &str = "/apis/management.cattle.io/v3/clusters";
/// The id of [`shop`]. It is of the kind that Drover chooses.
pub const ID: &str = "c-a1b3e";
/// Text that each of the tools would evaluate, or read as something else, if it were written carelessly.
pub const AWKWARD: &str =
    "\"q\" 'q' \\n \\ ${HOME} $${a} $$${b} %{ if c } %%{d} {{ .Values }} <no value> `e` #f, é\tg\n---\nyes\n  h: i\n";

/// An imported cluster with settings of every sort.
pub fn shop() -> Value {
    let linux = json!({"matchExpressions": [{"key": "kubernetes.io/os", "operator": "In", "values": ["linux"]}]});
    let apart = json!({"labelSelector": {"matchLabels": {"app": "cattle-cluster-agent", "for": ""}}, "namespaces": [], "topologyKey": "zone"});
    json!({
        "name": "shop",
        "route": "import",
        "id": ID,
        "description": AWKWARD,
        "labels": {"yes": "no", "for": "1e3", "size": "1_000"},
        "annotations": {"example.com/note": AWKWARD, "example.com/on": "on"},
        "registry": {"url": "mirror.example.com"},
        "agentEnvVars": [{"name": "NOTE", "value": AWKWARD}, {"name": "N", "value": "yes"}],
        "clusterAgent": {
            "appendTolerations": [{"key": "dedicated", "operator": "Equal", "value": "y", "effect": "NoSchedule"}],
            "overrideAffinity": {
                "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [linux]}},
                "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]},
            },
            "overrideResourceRequirements": {"requests": {"cpu": "250m"}, "limits": {"memory": "2Gi"}},
        },
    })
}

pub struct Bed {
    pub testbed: Testbed,
    /// Its module's folder is where exports are written and commands are run.
    pub tofu: Tofu,
    pub variables: Vec<(String, String)>,
}

impl Bed {
    /// Starts Rancher with no cluster but `local`.
    pub async fn start() -> Result<Self> {
        Self::with(Options { samples: 0, ..Options::default() }).await
    }

    /// The shell has the contexts LOCAL and CLUSTER, and neither is current.
    pub async fn with(options: Options) -> Result<Self> {
        let testbed = Testbed::start(Options { step_millis: 0, ..options }).await?;
        let mut bed = Self { testbed, tofu: Tofu::new()?, variables: Vec::new() };
        let mut kubeconfig = json!({"apiVersion": "v1", "kind": "Config"});
        let planes = [("LOCAL", bed.testbed.local()), ("CLUSTER", bed.testbed.downstream())];
        for part in ["cluster", "user"] {
            let entry = |(name, plane): (&str, &ControlPlane)| {
                Ok(json!({"name": name, part: read_json(&plane.kubeconfig())?[format!("{part}s")][0][part]}))
            };
            kubeconfig[format!("{part}s")] = planes.into_iter().map(entry).collect::<Result<_>>()?;
        }
        kubeconfig["contexts"] =
            planes.map(|(name, _)| json!({"name": name, "context": {"cluster": name, "user": name}})).into();
        fs::create_dir(bed.home().join(".kube"))?;
        fs::write(bed.home().join(".kube/config"), kubeconfig.to_string())?;
        let facts = bed.testbed.facts().clone();
        bed.set("RANCHER_URL", &facts.url);
        bed.set("RANCHER_TOKEN", &facts.admin_token);
        bed.set("RANCHER_CA_FILE", &facts.ca_file.display().to_string());
        bed.set("TF_VAR_rancher_url", &facts.url);
        bed.set("TF_VAR_rancher_token", &facts.admin_token);
        Ok(bed)
    }

    /// The shell's home, which holds the export's folder.
    pub fn home(&self) -> PathBuf {
        self.tofu.module_dir().with_file_name("")
    }

    /// Sets one of the shell's variables.
    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.push((name.into(), value.into()));
    }

    /// Writes a cluster file with this cluster into the shell's home.
    pub fn describe(&self, name: &str, cluster: &Value) -> Result<()> {
        Ok(fs::write(self.home().join(name), json!({"version": 1, "clusters": [cluster]}).to_string())?)
    }

    /// Runs `drover render` on these clusters, with no secrets.
    pub fn export(&self, format: &str, clusters: &[Value]) -> Result<()> {
        let facts = self.testbed.facts();
        let settings = json!({"cacerts": fs::read_to_string(&facts.ca_file)?});
        let rancher = json!({"url": "https://rancher.example.com", "version": facts.version, "settings": settings});
        let file = json!({"version": 1, "rancher": rancher, "clusters": clusters});
        fs::write(self.home().join("clusters.yaml"), file.to_string())?;
        self.sh(&format!("\"$DROVER\" render ~/clusters.yaml --format {format} --out . --git-path .")).map(drop)
    }

    /// Runs a script in the export's folder, and gives its output.
    pub fn sh(&self, script: &str) -> Result<String> {
        let tofu = self.tofu.command();
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(self.tofu.module_dir()).env_clear();
        command.envs(tofu.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.env("PATH", std::env::var_os("PATH").context("no PATH")?).env("HOME", self.home());
        let output = command.env("DROVER", env!("CARGO_BIN_EXE_drover")).envs(self.variables.clone()).output()?;
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        ensure!(output.status.success(), "`{script}` ended with {}:\n{stdout}\n{stderr}", output.status);
        Ok(stdout.into_owned())
    }

    /// Runs a script that must fail with these words.
    pub fn refused(&self, script: &str, words: &str) {
        let error = self.sh(script).expect_err(script).to_string();
        let said = error.split_once(" ended with ").map_or("", |(_, said)| said);
        assert!(said.split_whitespace().collect::<Vec<_>>().join(" ").contains(words), "{error}");
    }

    /// The blocks of commands in shop's README, each ready to run.
    pub fn guide<const N: usize>(&self) -> Result<[String; N]> {
        let text = fs::read_to_string(self.tofu.module_dir().join("shop/README.md"))?;
        let blocks = text.split("```").filter_map(|block| block.strip_prefix("sh\n"));
        let blocks: Vec<String> = blocks.map(|block| format!("cd shop\n{block}")).collect();
        blocks.try_into().ok().with_context(|| format!("expected {N} steps in:\n{text}"))
    }

    /// Waits for the cluster's registration token.
    pub async fn token(&self, id: &str) -> Result<String> {
        let path = format!("/v3/clusterregistrationtokens/{id}:default-token");
        let found = self.testbed.admin().wait_until(&path, |found| found["token"].as_str() > Some("")).await?;
        Ok(found["token"].as_str().unwrap_or_default().into())
    }

    /// Rancher's object for a cluster.
    pub async fn cluster(&self, id: &str) -> Result<Value> {
        self.testbed.local().client().get(&format!("{CLUSTERS}/{id}")).await
    }

    /// Waits until the cluster is active, and gives the Deployment as Rancher rewrote it.
    pub async fn handed_over(&self, id: &str) -> Result<Value> {
        self.testbed.downstream().client().wait_until(AGENT, is_rewritten).await?;
        let is_active =
            |cluster: &Value| ["Ready", "AgentDeployed"].iter().all(|name| condition(cluster, name) == "True");
        self.testbed.local().client().wait_until(&format!("{CLUSTERS}/{id}"), is_active).await?;
        self.agent().await
    }

    /// The agent's Deployment, once all is quiet.
    pub async fn agent(&self) -> Result<Value> {
        self.testbed.settle().await?;
        self.testbed.downstream().client().get(AGENT).await
    }

    /// Checks that the Deployment is the same down to its `resourceVersion`, that all it needs is there, and that
    /// Rancher has the cluster and finds it ready.
    pub async fn assert_untouched(&self, id: &str, before: &Value, after: &str) -> Result<()> {
        assert_eq!(self.agent().await?.to_string(), before.to_string(), "after {after}");
        let needed = "namespace/cattle-system serviceaccount/cattle service/cattle-cluster-agent \
                      clusterrole/cattle-admin clusterrolebinding/cattle-admin-binding";
        let leaving = "jsonpath={.items[*].metadata.deletionTimestamp}";
        assert_eq!(self.sh(&format!("kubectl --context CLUSTER -n cattle-system get {needed} -o '{leaving}'"))?, "");
        let cluster = self.cluster(id).await?;
        assert_eq!(condition(&cluster, "Ready"), "True", "after {after}");
        assert!(cluster["metadata"]["deletionTimestamp"].is_null(), "after {after}");
        Ok(())
    }

    /// Checks that [`shop`]'s text reached Rancher as it was written.
    pub async fn assert_text_survived(&self, id: &str) -> Result<()> {
        self.assert_saved(id, &shop()).await
    }

    /// Checks that Rancher has the text of `shop`.
    pub async fn assert_saved(&self, id: &str, shop: &Value) -> Result<()> {
        let cluster = self.cluster(id).await?;
        assert_eq!(cluster["spec"]["description"], shop["description"]);
        assert_eq!(cluster["spec"]["agentEnvVars"], shop["agentEnvVars"]);
        for part in ["labels", "annotations"] {
            for (key, value) in shop[part].as_object().into_iter().flatten() {
                assert_eq!(&cluster["metadata"][part][key], value, "{key}");
            }
        }
        Ok(())
    }

    /// Checks that [`shop`]'s text reached the first agent, which Rancher must not have rewritten yet.
    pub async fn assert_bootstrap_has_text(&self) -> Result<()> {
        let agent = self.agent().await?;
        assert!(!is_rewritten(&agent));
        assert!(variable(&agent, "CATTLE_FEATURES")["value"].as_str().is_some_and(|list| list.contains("fleet=false")));
        assert_eq!(variable(&agent, "NOTE")["value"], AWKWARD);
        assert_eq!(variable(&agent, "N")["value"], "yes");
        Ok(())
    }
}

/// Whether the Deployment has the features, which Rancher's manifest lacks, and not the Secret of an export.
pub fn is_rewritten(agent: &Value) -> bool {
    let secret = &agent["spec"]["template"]["spec"]["volumes"][0]["secret"]["secretName"];
    !variable(agent, "CATTLE_FEATURES").is_null() && secret != "drover-credentials"
}

/// One of the Deployment's variables.
pub fn variable<'a>(agent: &'a Value, name: &str) -> &'a Value {
    let variables = agent["spec"]["template"]["spec"]["containers"][0]["env"].as_array();
    variables.into_iter().flatten().find(|variable| variable["name"] == name).unwrap_or(&Value::Null)
}

pub fn read_json(path: &Path) -> Result<Value> {
    Ok(serde_json::from_slice(&fs::read(path)?)?)
}
