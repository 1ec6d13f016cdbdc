//! A cluster's own API, through a kubeconfig context that the user named.

use std::{path::Path, time::Duration};

use anyhow::{Context, Result, anyhow};
use drover_core::{check::Snapshot, plan::json::Json, redact, render::AGENT_NAMESPACE};
use drover_rancher::snapshot::{self, Reach};
use futures::future::LocalBoxFuture;
use kube::{
    Api, Client, Config,
    api::{ApiResource, DynamicObject, GroupVersionKind, ListParams, PostParams},
    config::{KubeConfigOptions, Kubeconfig, KubeconfigError},
    discovery::{self, Scope},
};
use serde_json::{Value, json};

const TIMEOUT: Duration = Duration::from_secs(30);

pub struct Downstream {
    client: Client,
    /// The context that reaches it.
    pub context: String,
    /// The API server's address.
    pub server: String,
}

/// A kubeconfig, read once for all its contexts.
pub struct Contexts(Kubeconfig);

impl Contexts {
    /// Reads this file, or else those of KUBECONFIG or ~/.kube/config.
    pub fn read(kubeconfig: Option<&Path>) -> Result<Self> {
        kubeconfig.map_or_else(Kubeconfig::read, Kubeconfig::read_from).map(Self).map_err(|error| match error {
            // A parser's message quotes the lines around the fault, which may hold a credential.
            KubeconfigError::ReadConfig(why, path) => anyhow!("cannot read {}: {why}", path.display()),
            _ => anyhow!("cannot read the kubeconfig; `kubectl config view` tells why"),
        })
    }

    /// Prepares to call `context`, with whatever credential plugin it has.
    pub async fn open(&self, context: &str) -> Result<Downstream> {
        let options = KubeConfigOptions { context: Some(context.into()), ..KubeConfigOptions::default() };
        let unusable = || format!("cannot use the context `{context}`; `kubectl config get-contexts` lists them");
        let mut config = Config::from_custom_kubeconfig(self.only(context), &options).await.with_context(unusable)?;
        (config.connect_timeout, config.read_timeout) = (Some(TIMEOUT), Some(TIMEOUT));
        let server = redact::redact(&config.cluster_url.to_string());
        Ok(Downstream { client: Client::try_from(config).map_err(explain)?, context: context.into(), server })
    }

    /// The library wants a kubeconfig of its own for each context, and the whole may hold thousands.
    fn only(&self, context: &str) -> Kubeconfig {
        let Kubeconfig { contexts, clusters, auth_infos, .. } = &self.0;
        let named = contexts.iter().find(|named| named.name == context);
        let own = named.and_then(|named| named.context.clone()).unwrap_or_default();
        Kubeconfig {
            contexts: named.into_iter().cloned().collect(),
            clusters: clusters.iter().filter(|cluster| cluster.name == own.cluster).cloned().collect(),
            auth_infos: auth_infos.iter().filter(|user| Some(&user.name) == own.user.as_ref()).cloned().collect(),
            ..Kubeconfig::default()
        }
    }
}

impl Downstream {
    /// Prepares to call one context of a kubeconfig.
    pub async fn open(kubeconfig: Option<&Path>, context: &str) -> Result<Self> {
        Contexts::read(kubeconfig)?.open(context).await
    }

    /// What tells this cluster from every other, under whichever address it is reached.
    pub async fn identity(&self) -> Result<String> {
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("", "v1", "Namespace"));
        let system = Api::<DynamicObject>::all_with(self.client.clone(), &resource).get_metadata("kube-system").await;
        system.map_err(explain).context("cannot read kube-system")?.metadata.uid.context("kube-system has no uid")
    }

    /// All that the checks read.
    pub async fn snapshot(&self) -> Result<Snapshot> {
        let get = |path: String| -> LocalBoxFuture<'_, _> {
            Box::pin(async move {
                let request = hyper::Request::get(path).body(Vec::new()).map_err(|error| error.to_string())?;
                match self.client.request_text(request).await {
                    Err(kube::Error::Api(status)) if matches!(status.code, 403 | 404) => Ok(None),
                    other => other.map(Some).map_err(|error| explain(error).to_string()),
                }
            })
        };
        let mut snapshot = Snapshot::default();
        let read = snapshot::read(&mut snapshot, &get, Reach::Full).await;
        read.map_err(|why| anyhow!("cannot look at {}: {why}", self.server))?;
        Ok(snapshot)
    }

    /// The Deployments in the agent's namespace.
    pub async fn deployments(&self) -> Result<Vec<Value>> {
        let list = self.in_agent_namespace("apps", "Deployment").list(&ListParams::default()).await;
        let list = list.map_err(explain).with_context(|| format!("cannot look at {}", self.server))?;
        Ok(list.iter().map(|deployment| json!(deployment)).collect())
    }

    /// A Secret in the agent's namespace, or `Null`.
    pub async fn secret(&self, name: &str) -> Result<Value> {
        let secret = self.in_agent_namespace("", "Secret").get_opt(name).await;
        Ok(json!(secret.map_err(explain).context("cannot read the agent's credentials")?))
    }

    /// Those of `objects` that the cluster lacks.
    pub async fn missing(&self, objects: Vec<Value>) -> Result<Vec<Value>> {
        let mut missing = Vec::new();
        for object in objects {
            let found = async { self.api(&object).await?.get_metadata_opt(object.text("metadata.name")).await };
            if found.await.map_err(explain).with_context(|| format!("cannot look for {}", title(&object)))?.is_none() {
                missing.push(object);
            }
        }
        Ok(missing)
    }

    /// Creates objects in their order.
    pub async fn create_all(&self, objects: &[Value]) -> Result<()> {
        for object in objects {
            self.create(object).await.context("run this again to go on")?;
        }
        Ok(())
    }

    /// Creates an object as `kubectl create --save-config` does, so that Rancher's later `kubectl apply` can remove
    /// what it no longer wants. One that exists is left alone.
    async fn create(&self, object: &Value) -> Result<()> {
        let mut saved = object.clone();
        saved["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] =
            object.to_string().into();
        let saved: DynamicObject = serde_json::from_value(saved)?;
        let options = PostParams { field_manager: Some("drover".into()), ..PostParams::default() };
        match async { self.api(object).await?.create(&options, &saved).await }.await {
            Err(kube::Error::Api(status)) if status.is_already_exists() => Ok(()),
            other => other.map(drop).map_err(explain).with_context(|| format!("cannot create {}", title(object))),
        }
    }

    /// Rancher's manifest gives a namespace even to objects that have none, so the cluster must say which do.
    async fn api(&self, object: &Value) -> kube::Result<Api<DynamicObject>> {
        let (group, version) = object.text("apiVersion").rsplit_once('/').unwrap_or(("", object.text("apiVersion")));
        let kind = GroupVersionKind::gvk(group, version, object.text("kind"));
        let (resource, abilities) = discovery::pinned_kind(&self.client, &kind).await?;
        Ok(match abilities.scope {
            Scope::Cluster => Api::all_with(self.client.clone(), &resource),
            Scope::Namespaced => {
                Api::namespaced_with(self.client.clone(), object.text("metadata.namespace"), &resource)
            }
        })
    }

    fn in_agent_namespace(&self, group: &str, kind: &str) -> Api<DynamicObject> {
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1", kind));
        Api::namespaced_with(self.client.clone(), AGENT_NAMESPACE, &resource)
    }
}

/// An object's kind and name.
pub fn title(object: &Value) -> String {
    format!("{} {}", object.text("kind"), object.text("metadata.name"))
}

fn explain(error: kube::Error) -> anyhow::Error {
    let causes = || std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    match &error {
        kube::Error::Api(status) => anyhow!(redact::message(&status.message)),
        // The library's message holds the plugin's output and its environment.
        _ if causes().any(|cause| cause.is::<kube::client::AuthError>()) => {
            anyhow!("the context's login or its credential plugin failed; `kubectl version` with it tells why")
        }
        _ => anyhow!(causes().last().map(|cause| redact::message(&cause.to_string())).unwrap_or_default()),
    }
}
