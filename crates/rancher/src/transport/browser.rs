//! The transport of the page: `fetch` and the browser's WebSocket.

use std::time::Duration;

use futures::{SinkExt, StreamExt, future::LocalBoxFuture};
use gloo_net::{
    http::RequestBuilder,
    websocket::{Message, futures::WebSocket},
};
use wasm_bindgen::JsCast;
use web_sys::{HtmlDocument, RequestCache, RequestCredentials};

use super::{LOGIN_HEADER, Messages, Request, Response, SESSION_PROOF, Transport};
use crate::{Error, Result};

/// Calls one Rancher from a page.
pub struct Browser {
    origin: String,
    login: Login,
}

enum Login {
    Cookie,
    Served(String),
}

impl Browser {
    /// Calls the page's own origin with Rancher's cookie, as inside Rancher's dashboard.
    pub fn same_origin() -> Self {
        Self { origin: own_origin(), login: Login::Cookie }
    }

    /// Calls the `drover serve` that gave out this page, in the session that its link opened.
    pub fn served() -> Self {
        let proof = || web_sys::window()?.session_storage().ok()??.get_item(SESSION_PROOF).ok()?;
        Self { origin: own_origin(), login: Login::Served(proof().unwrap_or_default()) }
    }

    async fn exchange(&self, request: &Request) -> Result<Response, gloo_net::Error> {
        let mut builder = RequestBuilder::new(&format!("{}{}", self.origin, request.path))
            .method(request.method.parse().unwrap_or_default())
            .cache(RequestCache::NoStore);
        builder = match &self.login {
            Login::Cookie => builder.credentials(RequestCredentials::Include),
            Login::Served(proof) => builder.header(SESSION_PROOF, proof),
        };
        if let Some(value) = csrf_cookie() {
            builder = builder.header("x-api-csrf", &value);
        }
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        let built = match &request.body {
            Some(body) => builder.body(body),
            None => builder.build(),
        };
        let response = built?.send().await?;
        let [login, retry_after, date] = [LOGIN_HEADER, "retry-after", "date"].map(|name| response.headers().get(name));
        Ok(Response { status: response.status(), login, retry_after, date, body: response.text().await? })
    }

    /// A browser does not say why a call failed.
    fn failure(&self) -> Error {
        Error::unreachable(match self.login {
            Login::Served(_) => "`drover serve` does not answer; check that it still runs".into(),
            _ => format!("{} does not answer, or this browser does not trust its certificate", self.origin),
        })
    }
}

impl Transport for Browser {
    fn send<'a>(&'a self, request: &'a Request) -> LocalBoxFuture<'a, Result<Response>> {
        Box::pin(async move { self.exchange(request).await.map_err(|_| self.failure()) })
    }

    fn subscribe<'a>(&'a self, path: &'a str, messages: Vec<String>) -> LocalBoxFuture<'a, Result<Messages>> {
        Box::pin(async move {
            let closed = || Error::unreachable("the WebSocket did not open");
            let url = format!("ws{}{path}", self.origin.trim_start_matches("http"));
            // A page cannot put headers on a WebSocket, so the proof goes as its protocol.
            let socket = match &self.login {
                Login::Cookie => WebSocket::open(&url).ok(),
                Login::Served(proof) => WebSocket::open_with_protocol(&url, proof).ok(),
            };
            let mut socket = socket.ok_or_else(closed)?;
            for message in messages {
                socket.send(Message::Text(message)).await.map_err(|_| closed())?;
            }
            let texts = socket.scan((), |(), message| {
                std::future::ready(if let Ok(Message::Text(text)) = message { Some(text) } else { None })
            });
            Ok(texts.boxed_local())
        })
    }

    fn sleep(&self, duration: Duration) -> LocalBoxFuture<'static, ()> {
        Box::pin(gloo_timers::future::sleep(duration))
    }

    fn login_advice(&self) -> &'static str {
        match self.login {
            Login::Cookie => "log in to Rancher in another tab, then try again here",
            Login::Served(_) => "open the newest link that `drover serve` printed, or restart it with a new token",
        }
    }
}

fn own_origin() -> String {
    web_sys::window().map(|window| window.origin()).unwrap_or_default()
}

fn csrf_cookie() -> Option<String> {
    let cookies = web_sys::window()?.document()?.unchecked_into::<HtmlDocument>().cookie().ok()?;
    cookies.split("; ").find_map(|cookie| cookie.strip_prefix("CSRF=")).map(Into::into)
}
