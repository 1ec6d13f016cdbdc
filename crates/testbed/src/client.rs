//! A small JSON client for an API server or the stand-in.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::stream::{self, BoxStream, StreamExt};
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Certificate, Method, RequestBuilder};
use serde_json::Value;

const WAIT_DEADLINE: Duration = Duration::from_secs(120);

/// Sends requests to one server with one bearer token, trusting only that server's authority.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    url: String,
    authority: String,
    token: String,
    impersonation: Vec<(&'static str, String)>,
}

/// A server's answer, whatever its status.
#[derive(Debug, Clone)]
pub struct Reply {
    /// The HTTP status.
    pub status: u16,
    /// The reply's headers.
    pub headers: HeaderMap,
    /// The body as JSON. Any other text becomes a string, so an empty body is `""`.
    pub body: Value,
}

impl Client {
    pub(crate) fn new(url: &str, authority: &str, token: &str) -> Result<Self> {
        crate::tls::use_ring();
        let root = Certificate::from_pem(authority.as_bytes())?;
        let http = reqwest::Client::builder().tls_certs_only([root]).no_proxy().no_gzip().http1_only().build()?;
        Ok(Self {
            http,
            url: url.to_owned(),
            authority: authority.to_owned(),
            token: token.to_owned(),
            impersonation: Vec::new(),
        })
    }

    /// The same server and token over connections of its own. A connection belongs to the runtime that opened it,
    /// so two runtimes that share a client can block each other.
    pub(crate) fn apart(&self) -> Result<Self> {
        Self::new(&self.url, &self.authority, &self.token)
    }

    /// The same server with another bearer token. An empty token sends no `Authorization` header.
    pub fn with_token(&self, token: &str) -> Self {
        Self { token: token.to_owned(), ..self.clone() }
    }

    /// The same API server, impersonating a user in a group.
    pub(crate) fn acting_as(&self, user: &str, group: &str) -> Self {
        let impersonation = vec![("Impersonate-User", user.to_owned()), ("Impersonate-Group", group.to_owned())];
        Self { impersonation, ..self.clone() }
    }

    /// Sends JSON. A `PATCH` is a JSON Patch when the body is a list, and a merge patch otherwise.
    ///
    /// # Errors
    /// Fails only when no answer arrives.
    pub async fn request(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Reply> {
        let content_type = match (&method, body) {
            (&Method::PATCH, Some(Value::Array(_))) => "application/json-patch+json",
            (&Method::PATCH, _) => "application/merge-patch+json",
            _ => "application/json",
        };
        let mut request = self.build(method, path);
        if let Some(body) = body {
            request = request.header(CONTENT_TYPE, content_type).body(body.to_string());
        }
        Reply::receive(request).await
    }

    /// Starts a request that needs headers of its own. Finish it with [`Reply::receive`].
    pub fn build(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.url));
        let request = self.impersonation.iter().fold(request, |request, (name, value)| request.header(*name, value));
        if self.token.is_empty() { request } else { request.bearer_auth(&self.token) }
    }

    /// Reads an object or a list.
    ///
    /// # Errors
    /// Fails unless the status is 2xx.
    pub async fn get(&self, path: &str) -> Result<Value> {
        self.request(Method::GET, path, None).await?.success().with_context(|| format!("GET {path}"))
    }

    /// Creates an object.
    ///
    /// # Errors
    /// Fails unless the status is 2xx.
    pub async fn post(&self, path: &str, body: &Value) -> Result<Value> {
        self.request(Method::POST, path, Some(body)).await?.success().with_context(|| format!("POST {path}"))
    }

    /// Patches an object.
    ///
    /// # Errors
    /// Fails unless the status is 2xx.
    pub async fn patch(&self, path: &str, body: &Value) -> Result<Value> {
        self.request(Method::PATCH, path, Some(body)).await?.success().with_context(|| format!("PATCH {path}"))
    }

    /// Reads a path until it answers 200 with a body that passes the test, and gives that body.
    ///
    /// # Errors
    /// Fails after two minutes, quoting the last answer.
    pub async fn wait_until(&self, path: &str, test: impl Fn(&Value) -> bool) -> Result<Value> {
        let started = Instant::now();
        loop {
            let Reply { status, body, .. } = self.request(Method::GET, path, None).await?;
            if status == 200 && test(&body) {
                return Ok(body);
            }
            ensure!(started.elapsed() < WAIT_DEADLINE, "gave up waiting for {path}; last status {status}: {body}");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    /// Streams the events of a Kubernetes watch until it ends.
    pub(crate) async fn watch(&self, path: &str) -> Result<BoxStream<'static, Value>> {
        let response = self.build(Method::GET, path).send().await?.error_for_status()?;
        let events = stream::unfold((response, Vec::new()), |(mut response, mut buffer)| async move {
            loop {
                if let Some(end) = buffer.iter().position(|byte| *byte == b'\n') {
                    let rest = buffer.split_off(end + 1);
                    return Some((serde_json::from_slice(&buffer).ok()?, (response, rest)));
                }
                buffer.extend_from_slice(&response.chunk().await.ok()??);
            }
        });
        Ok(events.boxed())
    }
}

impl Reply {
    /// Sends a request and reads all of the answer.
    ///
    /// # Errors
    /// Fails only when no answer arrives.
    pub async fn receive(request: RequestBuilder) -> Result<Self> {
        let response = request.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let bytes = response.bytes().await?;
        let body = serde_json::from_slice(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
        Ok(Self { status, headers, body })
    }

    /// Takes the body of a 2xx answer.
    ///
    /// # Errors
    /// Any other status is an error that quotes the body.
    pub fn success(self) -> Result<Value> {
        ensure!((200..300).contains(&self.status), "status {}: {}", self.status, self.body);
        Ok(self.body)
    }
}
