//! Rancher's API, written once for the browser and the CLI. The rules are in [`drover_core::plan`]; this crate reads,
//! writes, retries and watches.
//!
//! Start with [`Rancher::connect`] and a transport: `transport::Browser` in the page, `transport::Native` elsewhere.
//! Futures are not `Send`. A call that waits has no deadline of its own: drop its future to stop it.
//!
//! ```no_run
//! use drover_core::{ClusterSecrets, plan::Change};
//! use drover_rancher::{Rancher, transport::Transport};
//!
//! async fn describe(transport: impl Transport + 'static) -> Result<(), Box<dyn std::error::Error>> {
//!     let rancher = Rancher::connect(transport).await?;
//!     let base = rancher.cluster("c-7xk2p").await?;
//!     let mut desired = base.cluster();
//!     desired.description = Some("Storefront".into());
//!     let change = Change::edit(rancher.context(), &base, &desired, &ClusterSecrets::default())?;
//!     let saved = rancher.apply(&change).await?;
//!     if let Some(undo) = &saved.undo {
//!         rancher.apply(undo).await?;
//!     }
//!     Ok(())
//! }
//! ```

pub mod snapshot;
pub mod transport;

mod apply;
mod bulk;
mod client;
mod clouds;
mod connect;
mod create;
mod detach;
mod error;
mod follow;
mod fresh;
mod install;
mod paging;
mod placement;
mod pull_secrets;
mod read;
mod releases;
mod rollout;
mod tunnel;
mod turtles;
mod watch;

pub use apply::Saved;
pub use clouds::{CloudCluster, CloudCredential};
pub use connect::Rancher;
pub use detach::Departure;
pub use error::Error;
pub use placement::Placement;
pub use read::Depth;
pub use releases::Release;
pub use rollout::Run;
pub use watch::Update;

/// The result of a call to Rancher.
pub type Result<T, E = Error> = std::result::Result<T, E>;
