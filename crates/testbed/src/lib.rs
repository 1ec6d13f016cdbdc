//! Real etcd and kube-apiserver behind a thin stand-in for Rancher. See `docs/testbed.md`.

mod client;
mod control_plane;
mod random;
mod tls;

pub use client::{Client, Reply};
pub use control_plane::ControlPlane;
pub use reqwest::Method;
