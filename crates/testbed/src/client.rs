//! A small JSON client for an API server or the stand-in.

use anyhow::{Context, Result, ensure};
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Certificate, Method, RequestBuilder};
use serde_json::Value;

/// Sends requests to one server with one bearer token, trusting only that server's authority.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    url: String,
    token: String,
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
        let authority = Certificate::from_pem(authority.as_bytes())?;
        let http = reqwest::Client::builder().tls_certs_only([authority]).no_proxy().no_gzip().build()?;
        Ok(Self { http, url: url.to_owned(), token: token.to_owned() })
    }

    /// The same server with another bearer token. An empty token sends no `Authorization` header.
    pub fn with_token(&self, token: &str) -> Self {
        Self { token: token.to_owned(), ..self.clone() }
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
