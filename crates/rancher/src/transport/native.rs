//! The transport of the CLI: HTTPS with a bearer token, on tokio.

use std::time::Duration;

use drover_model::secret::Secret;
use futures::{FutureExt, SinkExt, StreamExt, future::LocalBoxFuture};
use reqwest::{Certificate, Method, Proxy, RequestBuilder, Url, header, redirect};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{Message, handshake::client::generate_key, protocol::Role},
};

use super::{LOGIN_HEADER, Messages, Request, Response, Transport};
use crate::{Cause, Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Calls one Rancher with one API token. It verifies TLS, and follows no redirect.
#[derive(Clone)]
pub struct Native {
    http: reqwest::Client,
    origin: String,
    token: Secret,
}

impl Native {
    /// Prepares to call the Rancher at `url`. With `ca`, which is PEM, only those authorities are trusted. With
    /// `proxy`, every call goes through that one, whatever the environment's proxy variables say.
    ///
    /// # Errors
    /// The address, the token or the certificates are malformed. No message quotes them.
    pub fn new(url: &str, token: &Secret, ca: Option<&str>, proxy: Option<&str>) -> Result<Self> {
        let unusable = |why: &str| Error::Unusable(why.into());
        let origin = Self::origin_of(url)
            .ok_or_else(|| unusable("Rancher's address must be like https://rancher.example.com"))?;
        let token = Secret::from(token.expose().trim());
        if token.expose().is_empty() || !token.expose().bytes().all(|c| c.is_ascii_graphic()) {
            return Err(unusable("the API token must be the bearer token alone, such as token-abcde:SECRET"));
        }

        // This fails only if a provider is installed already.
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds everywhere without CMake")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A WebSocket needs HTTP/1.1. Rancher applies its CSRF rule to any user agent that looks like a browser.
        let mut builder = reqwest::Client::builder()
            .http1_only()
            .user_agent(concat!("drover/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT);
        if let Some(ca) = ca {
            let roots = Certificate::from_pem_bundle(ca.as_bytes()).ok().filter(|roots| !roots.is_empty());
            builder = builder.tls_certs_only(roots.ok_or_else(|| unusable("the CA is not a PEM certificate"))?);
        }
        if let Some(proxy) = proxy {
            builder = builder.proxy(Proxy::all(proxy).map_err(|_| unusable("the proxy's address is not a URL"))?);
        }
        let http = builder.build().map_err(|error| {
            let message = format!(
                "cannot set up TLS: {}; if Rancher has a private CA, --ca-file must hold that one",
                innermost(&error)
            );
            Error::Library(message, Cause::new(error))
        })?;
        Ok(Self { http, origin, token })
    }

    /// The scheme, host and port of an HTTPS address that holds no login.
    pub fn origin_of(url: &str) -> Option<String> {
        let url = url.trim();
        let url = if url.contains("://") { Url::parse(url) } else { Url::parse(&format!("https://{url}")) }.ok()?;
        let is_usable = url.scheme() == "https" && url.username().is_empty() && url.password().is_none();
        is_usable.then(|| url.origin().ascii_serialization())
    }

    /// The scheme, host and port that every request goes to.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// Starts a request that carries the token.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        // The slash ends the host, whatever the path holds.
        let url = format!("{}/{}", self.origin, path.trim_start_matches('/'));
        self.http.request(method, url).bearer_auth(self.token.expose())
    }

    /// Why a request got no answer, without its address.
    pub fn failure(&self, error: reqwest::Error) -> Error {
        let error = error.without_url();
        let (origin, why) = (&self.origin, innermost(&error));
        // rustls' own error lies inside two of the standard library's, which do not give it as their source.
        if why.contains("invalid peer certificate") {
            let message = format!("cannot trust {origin}: {why}; if Rancher has a private CA, give it with --ca-file");
            return Error::Library(message, Cause::new(error));
        }
        Error::Unreachable(format!("{origin}: {why}"), Some(Cause::new(error)))
    }

    async fn exchange(&self, request: &Request) -> reqwest::Result<Response> {
        let mut builder = self.request(request.method.parse().unwrap_or_default(), &request.path);
        for (name, value) in &request.headers {
            builder = builder.header(*name, value);
        }
        if let Some(body) = &request.body {
            builder = builder.body(body.clone());
        }
        let response = builder.send().await?;
        let [login, retry_after, date] = [LOGIN_HEADER, "retry-after", "date"]
            .map(|name| response.headers().get(name).and_then(|value| value.to_str().ok()).map(Into::into));
        Ok(Response { status: response.status().as_u16(), login, retry_after, date, body: response.text().await? })
    }

    async fn upgrade(&self, path: &str) -> reqwest::Result<reqwest::Upgraded> {
        let request = (self.request(Method::GET, path))
            .header(header::CONNECTION, "Upgrade")
            .header(header::UPGRADE, "websocket")
            .header(header::SEC_WEBSOCKET_VERSION, "13")
            .header(header::SEC_WEBSOCKET_KEY, generate_key());
        request.send().await?.upgrade().await
    }
}

impl Transport for Native {
    fn send<'a>(&'a self, request: &'a Request) -> LocalBoxFuture<'a, Result<Response>> {
        self.exchange(request).map(|result| result.map_err(|error| self.failure(error))).boxed_local()
    }

    fn subscribe<'a>(&'a self, path: &'a str, messages: Vec<String>) -> LocalBoxFuture<'a, Result<Messages>> {
        Box::pin(async move {
            let upgraded = self.upgrade(path).await.map_err(|error| self.failure(error))?;
            let mut socket = WebSocketStream::from_raw_socket(upgraded, Role::Client, None).await;
            for message in messages {
                socket
                    .send(Message::text(message))
                    .await
                    .map_err(|error| Error::Unreachable(error.to_string(), Some(Cause::new(error))))?;
            }
            let texts = socket.take_while(|message| std::future::ready(message.is_ok()));
            Ok(texts.filter_map(async |message| Some(message.ok()?.to_text().ok()?.to_owned())).boxed_local())
        })
    }

    fn sleep(&self, duration: Duration) -> LocalBoxFuture<'static, ()> {
        Box::pin(tokio::time::sleep(duration))
    }

    fn login_advice(&self) -> &'static str {
        "make an API key with no scope in Rancher, under Account & API Keys, and put its bearer token in RANCHER_TOKEN"
    }
}

/// The innermost cause, which is the one that says something.
pub(crate) fn innermost(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().map(ToString::to_string).unwrap_or_default()
}
