//! Drover's rules, as pure functions of the types in `drover-model`. There is a module for each job.
//!
//! The crate knows no network, files, clock or DOM, so the page and the CLI share it and give the same bytes.
//!
//! ```
//! use drover_core::export::{Format, render};
//! use drover_model::{draft::Draft, secrets_file::Secrets};
//!
//! let draft = Draft::parse(
//!     "version: 1
//! rancher: {url: https://rancher.example.com, version: v2.13.8, settings: {agent-tls-mode: system-store}}
//! clusters: [{name: shop, route: import}]",
//! )?;
//! let inventory = draft.validate()?;
//! let secrets = Secrets::parse("shop: {token: bcdfghjklmnpqrstvwxz2456789}", Some(&inventory), &|_| None)?;
//! let output = render(&inventory, &inventory.clusters()[0], &secrets, Format::Agent)?;
//! assert!(output.files[0].content.contains("rancher/rancher-agent:v2.13.8"));
//! # Ok::<(), drover_model::tree::Problems>(())
//! ```

pub mod advice;
pub mod bulk;
pub mod check;
pub mod diff;
pub mod export;
pub mod install;
pub mod plan;
pub mod render;
pub mod rollout;
pub mod status;
pub mod turtles;
pub mod undo;
