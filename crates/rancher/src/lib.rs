//! Rancher's and Kubernetes' API, written once for the browser and the CLI: paging, retries and watches. What to
//! write, and when, is decided in `drover-ops`.
//!
//! Start with [`Rancher::connect`] and a transport: `transport::Browser` in the page, `transport::Native` elsewhere.
//! A [`Rancher`] only reads. Every write goes through a [`Writer`], which the page and the CLI cannot name.
//! Futures are not `Send`. A call that waits has no deadline of its own: drop its future to stop it.

#[cfg(not(target_arch = "wasm32"))]
pub mod downstream;
pub mod snapshot;
pub mod transport;

mod access;
mod client;
mod clouds;
mod connect;
mod error;
mod follow;
mod fresh;
mod install;
mod lookups;
mod paging;
mod read;
mod releases;
mod tunnel;
mod turtles;
mod watch;
mod writer;

pub use access::User;
pub use client::Client;
pub use clouds::{CloudCluster, CloudCredential};
pub use connect::Rancher;
pub use error::{Cause, Error};
pub use follow::Observation;
pub use read::Depth;
pub use releases::Release;
pub use watch::Update;
pub use writer::{Guard, Writer};

/// The result of a call to Rancher.
pub type Result<T, E = Error> = std::result::Result<T, E>;
