//! Drover's rules: the cluster file, route advice, validation, rendering, plans and checks.
//!
//! Everything here is a pure function. The crate knows no network, files, clock or DOM, so the page and the CLI
//! share it and give the same bytes.
//!
//! ```
//! use drover_core::{Draft, Secrets, render::{Format, render}};
//!
//! let draft = Draft::parse(
//!     "version: 1
//! rancher: {url: https://rancher.example.com, version: v2.13.8, settings: {agent-tls-mode: system-store}}
//! clusters: [{name: shop, route: import}]",
//! )?;
//! let inventory = draft.validate()?;
//! let secrets = Secrets::parse("shop: {token: bcdfghjklmnpqrstvwxz2456789}", &inventory)?;
//! let output = render(&inventory, &inventory.clusters()[0], &secrets, Format::Agent)?;
//! assert!(output.files[0].content.contains("rancher/rancher-agent:v2.13.8"));
//! # Ok::<(), drover_core::Problems>(())
//! ```

pub mod advice;
pub mod bulk;
pub mod certificate;
pub mod check;
pub mod copied;
pub mod effective;
pub mod export;
pub mod identity;
pub mod list;
pub mod model;
pub mod pasted;
pub mod plan;
pub mod presets;
pub mod profile;
pub mod proxy;
pub mod redact;
pub mod render;
pub mod starter;
pub mod tree;
pub mod turtles;
pub mod validate;
pub mod yaml;

mod draft;
mod index;
mod inventory;
mod json;
mod problem;
mod quantity;
mod secrets;
mod selector;
mod server_url;
mod version;
mod wording;

pub use draft::Draft;
pub use index::Index;
pub use inventory::{Inventory, Server};
pub use problem::{Position, Problem, Problems, Severity};
pub use quantity::Amount;
pub use secrets::{ClusterSecrets, Login, Secrets};
pub use selector::Selector;
pub use server_url::ServerUrl;
pub use version::{Capability, Version};
pub use wording::count;
