//! Putting the agent on a cluster that Rancher knows: which manifest, and whether it may go there.

pub mod bootstrap;
pub mod manifest;
