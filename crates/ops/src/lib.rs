//! Drover's use cases, each written once. The page and the CLI only show proposals, collect consent and print events.
//!
//! Every use case that writes has one shape:
//!
//! ```text
//! prepare(request) ─► Proposal, with a Review: blockers, severe risks, and what was not checked
//! run(proposal, consents, listener) ─► Events ─► Outcome, with a place for every cluster that was asked for
//! ```
//!
//! A [`Rancher`] only reads. Nothing that can write is exported, so an interface cannot leave out a check.
//!
//! ```no_run
//! use drover_model::secrets_file::ClusterSecrets;
//! use drover_ops::{Consents, Rancher, change};
//!
//! async fn describe(rancher: &Rancher) -> Result<String, Box<dyn std::error::Error>> {
//!     let base = rancher.cluster("c-7xk2p").await?;
//!     let mut desired = base.cluster();
//!     desired.description = Some("Storefront".into());
//!     let edit = drover_core::plan::Change::edit(rancher.context(), &base, &desired, &ClusterSecrets::default())?;
//!     let proposal = change::prepare_edit(rancher, &edit).await?;
//!     Ok(change::save(rancher, &proposal, Consents::default()).await?.headline())
//! }
//! ```

pub mod change;
#[cfg(not(target_arch = "wasm32"))]
pub mod connect;
pub mod detach;
pub mod diagnose;
pub mod import;
pub mod turtles;

mod checks;
mod error;
mod event;
mod review;
mod write;

pub use checks::unregistered_cloud_clusters;
#[cfg(feature = "browser")]
pub use drover_rancher::transport::Browser;
#[cfg(not(target_arch = "wasm32"))]
pub use drover_rancher::transport::Native;
pub use drover_rancher::{
    Cause, CloudCluster, CloudCredential, Depth, Error as RancherError, Observation, Rancher, Release, Update,
    transport::{LOGIN_HEADER, SESSION_PROOF},
};
pub use error::Error;
pub use event::{Event, Listener};
pub use review::{Blocker, Consents, Review};
pub use write::Saved;

/// The result of a use case.
pub type Result<T, E = Error> = std::result::Result<T, E>;
