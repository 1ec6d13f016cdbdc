//! How requests reach Rancher. A transport knows the address and the login, and nothing of Rancher's API.

#[cfg(feature = "browser")]
mod browser;
#[cfg(not(target_arch = "wasm32"))]
mod native;

use std::time::Duration;

#[cfg(feature = "browser")]
pub use browser::Browser;
use futures::{future::LocalBoxFuture, stream::LocalBoxStream};
#[cfg(not(target_arch = "wasm32"))]
pub use native::Native;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use native::innermost;

use crate::Result;

/// The name of the header, and of the tab's storage entry, that hold one half of a `drover serve` session.
pub const SESSION_PROOF: &str = "x-drover-proof";
/// The header in which Rancher says whether it knows the caller.
pub const LOGIN_HEADER: &str = "x-api-cattle-auth";

/// Sends requests to one Rancher.
pub trait Transport {
    /// Sends one request, once. Any answer is `Ok`, whatever its status.
    fn send<'a>(&'a self, request: &'a Request) -> LocalBoxFuture<'a, Result<Response>>;

    /// Opens a WebSocket at `path`, sends `messages`, and gives the texts that come back until it closes.
    fn subscribe<'a>(&'a self, path: &'a str, messages: Vec<String>) -> LocalBoxFuture<'a, Result<Messages>>;

    /// Waits.
    fn sleep(&self, duration: Duration) -> LocalBoxFuture<'static, ()>;

    /// How the user gets a new login.
    fn login_advice(&self) -> &'static str;
}

/// The texts that arrive on a WebSocket. Dropping this closes it.
pub type Messages = LocalBoxStream<'static, String>;

/// A request. Its path and body may hold secrets.
pub struct Request {
    /// Such as `GET`.
    pub method: &'static str,
    /// The path and query.
    pub path: String,
    /// Headers other than the login.
    pub headers: Vec<(&'static str, String)>,
    /// The body.
    pub body: Option<String>,
}

/// An answer.
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    /// The header [`LOGIN_HEADER`].
    pub login: Option<String>,
    /// The header `Retry-After`.
    pub retry_after: Option<String>,
    /// The header `Date`.
    pub date: Option<String>,
    /// The body.
    pub body: String,
}
