//! The suite's own calls to Rancher and to the clusters. They share no code with Drover's client.

use std::{path::Path, time::Duration};

use anyhow::{Context, Result};
use drover_testbed::{Method, Reply};
use hyper::{Request, header};
use kube::{
    Client, Config,
    config::{KubeConfigOptions, Kubeconfig},
};
use serde_json::{Value, json};

/// A call through a tunnel that is gone takes Rancher about 35 seconds to refuse.
const TIMEOUT: Duration = Duration::from_secs(60);

pub struct Api(Client);

impl Api {
    /// Prepares to call the server of a kubeconfig's one context.
    pub async fn open(kubeconfig: &Value) -> Result<Self> {
        let context = kubeconfig["contexts"][0]["name"].as_str().map(String::from);
        let options = KubeConfigOptions { context, ..KubeConfigOptions::default() };
        let kubeconfig: Kubeconfig = serde_json::from_value(kubeconfig.clone())?;
        let mut config = Config::from_custom_kubeconfig(kubeconfig, &options).await?;
        // The programs under test get no proxy variables either.
        config.proxy_url = None;
        config.default_retry = false;
        Ok(Self(Client::try_from(config)?))
    }

    pub async fn get(&self, path: &str) -> Result<Value> {
        self.expect(Method::GET, path, None).await
    }

    /// Reads what may be absent.
    pub async fn find(&self, path: &str) -> Result<Option<Value>> {
        let reply = self.send(Method::GET, path, None).await?;
        if reply.status == 404 {
            return Ok(None);
        }
        reply.success().map(Some).with_context(|| format!("GET {path}"))
    }

    pub async fn post(&self, path: &str, body: &Value) -> Result<Value> {
        self.expect(Method::POST, path, Some(body)).await
    }

    /// Sends a merge patch.
    pub async fn patch(&self, path: &str, body: &Value) -> Result<Value> {
        self.expect(Method::PATCH, path, Some(body)).await
    }

    /// Deletes what may be gone already.
    pub async fn delete(&self, path: &str) -> Result<()> {
        let reply = self.send(Method::DELETE, path, None).await?;
        if reply.status == 404 {
            return Ok(());
        }
        reply.success().map(drop).with_context(|| format!("DELETE {path}"))
    }

    /// Gives the answer, whatever its status.
    pub async fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Reply> {
        let content_type = if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
        let request = Request::builder()
            .method(&method)
            .uri(path)
            .header(header::ACCEPT, "application/json")
            .header(header::CONTENT_TYPE, content_type)
            .body(body.map(Value::to_string).unwrap_or_default().into_bytes().into())?;
        let exchange = async {
            let (head, body) = self.0.send(request).await?.into_parts();
            let bytes = body.collect_bytes().await?;
            let body = serde_json::from_slice(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
            anyhow::Ok(Reply { status: head.status.as_u16(), headers: head.headers, body })
        };
        let reply = tokio::time::timeout(TIMEOUT, exchange).await.unwrap_or_else(|late| Err(late.into()));
        reply.with_context(|| format!("{method} {path}"))
    }

    async fn expect(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Value> {
        self.send(method.clone(), path, body).await?.success().with_context(|| format!("{method} {path}"))
    }
}

/// A kubeconfig with one context, which is not current.
pub fn kubeconfig(context: &str, cluster: &Value, user: &Value) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": context, "cluster": cluster}],
        "users": [{"name": context, "user": user}],
        "contexts": [{"name": context, "context": {"cluster": context, "user": context}}],
    })
}

/// A kubeconfig for an address of Rancher's. An empty token means no login.
pub fn rancher_kubeconfig(context: &str, url: &str, ca_file: Option<&Path>, token: &str) -> Value {
    let cluster = json!({"server": url, "certificate-authority": ca_file});
    let user = if token.is_empty() { json!({}) } else { json!({"token": token}) };
    kubeconfig(context, &cluster, &user)
}
