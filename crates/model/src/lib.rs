//! Drover's types: the cluster file with its draft and validation, Rancher's objects, settings, secrets and records.
//!
//! The crate knows no network, files, clock or DOM.
//!
//! ```
//! use drover_model::draft::Draft;
//!
//! let draft = Draft::parse("version: 1\nclusters: [{name: Shop, route: import}]")?;
//! let problems = draft.validate_alone().unwrap_err();
//! assert_eq!(problems[0].path.to_string(), "clusters[0].name");
//! # Ok::<(), drover_model::tree::Problems>(())
//! ```

pub mod draft;
pub mod file;
pub mod inventory;
pub mod kubernetes;
pub mod rancher;
pub mod record;
pub mod secret;
pub mod secrets_file;
pub mod server;
pub mod setting;
pub mod text;
pub mod tree;
pub mod validate;
pub mod version;
