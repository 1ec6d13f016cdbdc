//! How a cluster is doing: its way to Active, how far its agents have come with their settings, and the list of all.

pub mod applied;
pub mod list;
pub mod timeline;

pub(crate) mod overlooked;

mod fleet;
mod summary;

pub use summary::Summary;
