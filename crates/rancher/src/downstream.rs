//! A cluster's own API, through a kubeconfig context that the user named.

use std::{path::Path, time::Duration};

use drover_core::{check::Snapshot, render::AGENT_NAMESPACE};
use drover_model::{secret, text::json::Json};
use futures::future::LocalBoxFuture;
use kube::{
    Api, Client, Config,
    api::{ApiResource, DeleteParams, DynamicObject, GroupVersionKind, ListParams, PostParams},
    config::{KubeConfigOptions, Kubeconfig, KubeconfigError},
    discovery::{self, Scope},
};
use serde_json::{Value, json};

use crate::{
    Cause, Error, Result,
    snapshot::{self, Reach},
    transport::innermost,
};

const TIMEOUT: Duration = Duration::from_secs(30);
/// Where `kubectl apply` keeps what it last applied.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// A kubeconfig, read once for all its contexts.
pub struct Contexts(Kubeconfig);

/// Reads one cluster. Every call fails if the cluster cannot be reached or refuses.
pub struct Downstream {
    client: Client,
    /// The API server's address.
    pub server: String,
}

/// Writes to one cluster, or with `is_dry_run` only has its API server and admission policies try the writes.
#[derive(Clone, Copy)]
pub struct DownstreamWriter<'a> {
    /// The cluster.
    pub cluster: &'a Downstream,
    /// Whether nothing is stored.
    pub is_dry_run: bool,
}

impl Contexts {
    /// Reads this file, or else those of KUBECONFIG or ~/.kube/config.
    ///
    /// # Errors
    /// It cannot be read. No message quotes it.
    pub fn read(kubeconfig: Option<&Path>) -> Result<Self> {
        kubeconfig.map_or_else(Kubeconfig::read, Kubeconfig::read_from).map(Self).map_err(|error| {
            let message = match &error {
                KubeconfigError::ReadConfig(why, path) => format!("cannot read {}: {why}", path.display()),
                // A parser's message quotes the lines around the fault, which may hold a credential.
                _ => "cannot read the kubeconfig; `kubectl config view` tells why".into(),
            };
            Error::Library(message, Cause::new(error))
        })
    }

    /// Prepares to call `context`, with whatever credential plugin it has.
    ///
    /// # Errors
    /// There is no such context, or it is incomplete.
    pub async fn open(&self, context: &str) -> Result<Downstream> {
        let options = KubeConfigOptions { context: Some(context.into()), ..KubeConfigOptions::default() };
        let mut config = Config::from_custom_kubeconfig(self.only(context), &options).await.map_err(|error| {
            let message =
                format!("cannot use the context `{context}`; `kubectl config get-contexts` lists them: {error}");
            Error::Library(message, Cause::new(error))
        })?;
        config.connect_timeout = Some(TIMEOUT);
        config.read_timeout = Some(TIMEOUT);
        let server = secret::mask(&config.cluster_url.to_string());
        Ok(Downstream {
            client: Client::try_from(config).map_err(cannot(format!("use the context `{context}`")))?,
            server,
        })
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
    /// What tells this cluster from every other, under whichever address it is reached.
    pub async fn identity(&self) -> Result<String> {
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("", "v1", "Namespace"));
        let system = Api::<DynamicObject>::all_with(self.client.clone(), &resource).get_metadata("kube-system").await;
        let uid = system.map_err(cannot("read kube-system".into()))?.metadata.uid;
        uid.ok_or_else(|| Error::Unusable("kube-system has no uid".into()))
    }

    /// All that the checks read.
    pub async fn snapshot(&self) -> Result<Snapshot> {
        let get = |path: String| -> LocalBoxFuture<'_, _> {
            Box::pin(async move {
                let request = http::Request::get(path).body(Vec::new()).map_err(|error| error.to_string())?;
                match self.client.request_text(request).await {
                    Err(kube::Error::Api(status)) if matches!(status.code, 403 | 404) => Ok(None),
                    other => other.map(Some).map_err(|error| explain(&error)),
                }
            })
        };
        let mut snapshot = Snapshot::default();
        let read = snapshot::read(&mut snapshot, &get, Reach::Full).await;
        read.map_err(|why| Error::Unusable(format!("cannot look at {}: {why}", self.server)))?;
        Ok(snapshot)
    }

    /// The Deployments in the agent's namespace.
    pub async fn deployments(&self) -> Result<Vec<Value>> {
        let list = self.in_agent_namespace("apps", "Deployment").list(&ListParams::default()).await;
        let list = list.map_err(cannot(format!("look at {}", self.server)))?;
        Ok(list.iter().map(|deployment| json!(deployment)).collect())
    }

    /// A Secret in the agent's namespace, or `Null`.
    pub async fn secret(&self, name: &str) -> Result<Value> {
        let secret = self.in_agent_namespace("", "Secret").get_opt(name).await;
        Ok(json!(secret.map_err(cannot("read the agent's credentials".into()))?))
    }

    /// The cluster's object of the same kind and name as `object`, if it has one.
    pub async fn get(&self, object: &Value) -> Result<Option<Value>> {
        let found = async { self.api(object).await?.get_opt(object.text("metadata.name")).await };
        Ok(found.await.map_err(cannot(format!("look for {}", title(object))))?.map(|found| json!(found)))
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

impl DownstreamWriter<'_> {
    /// Creates an object, and says whether it did. One that exists is left alone.
    pub async fn create(self, object: &Value) -> Result<bool> {
        let created =
            async { self.cluster.api(object).await?.create(&self.options(), &with_saved_config(object)?).await };
        match created.await {
            Err(kube::Error::Api(status)) if status.is_already_exists() => Ok(false),
            other => other.map(|_| true).map_err(cannot(format!("create {}", title(object)))),
        }
    }

    /// Puts `object` in place of `current`, unless that has been written since it was read.
    pub async fn replace(self, current: &Value, object: &Value) -> Result<()> {
        let replaced = async {
            let mut object_now = with_saved_config(object)?;
            object_now.metadata.resource_version = Some(current.text("metadata.resourceVersion").into());
            self.cluster.api(object).await?.replace(object.text("metadata.name"), &self.options(), &object_now).await
        };
        replaced.await.map(drop).map_err(cannot(format!("replace {}", title(object))))
    }

    /// Deletes an object.
    pub async fn delete(self, object: &Value) -> Result<()> {
        let options = DeleteParams { dry_run: self.is_dry_run, ..DeleteParams::default() };
        let deleted = async { self.cluster.api(object).await?.delete(object.text("metadata.name"), &options).await };
        deleted.await.map(drop).map_err(cannot(format!("delete {}", title(object))))
    }

    fn options(self) -> PostParams {
        PostParams { dry_run: self.is_dry_run, field_manager: Some("drover".into()) }
    }
}

/// An object's kind and name.
pub fn title(object: &Value) -> String {
    format!("{} {}", object.text("kind"), object.text("metadata.name"))
}

/// An object as `kubectl create --save-config` sends it, so that Rancher's later `kubectl apply` can remove what it no
/// longer wants.
fn with_saved_config(object: &Value) -> kube::Result<DynamicObject> {
    let mut saved = object.clone();
    saved["metadata"]["annotations"][LAST_APPLIED] = object.to_string().into();
    serde_json::from_value(saved).map_err(kube::Error::SerdeError)
}

fn cannot(action: String) -> impl FnOnce(kube::Error) -> Error {
    move |error| Error::Library(format!("cannot {action}: {}", explain(&error)), Cause::new(error))
}

fn explain(error: &kube::Error) -> String {
    let mut causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    match error {
        kube::Error::Api(status) => secret::mask_message(&status.message),
        // The library's message holds the plugin's output and its environment.
        _ if causes.any(|cause| cause.is::<kube::client::AuthError>()) => {
            "the context's login or its credential plugin failed; `kubectl version` with it tells why".into()
        }
        _ => secret::mask_message(&innermost(error)),
    }
}
