//! Real etcd and kube-apiserver behind a thin stand-in for Rancher. See `docs/testbed.md`.

mod access;
mod client;
mod control_plane;
mod controllers;
mod json;
mod manifest;
mod model;
mod options;
mod rancher;
mod random;
mod scheduler;
mod server;
mod setup;
mod store;
mod testbed;
mod tls;
mod tofu;
mod turtles;
mod version;

pub use client::{Client, Reply};
pub use control_plane::ControlPlane;
pub use controllers::restart::Reconnect;
pub use model::state::condition;
pub use options::Options;
pub use reqwest::Method;
pub use scheduler::Scheduler;
pub use server::faults::{Effect, Fault, LoggedRequest, Moment};
pub use testbed::{Facts, Testbed};
pub use tofu::Tofu;
pub use version::Version;
