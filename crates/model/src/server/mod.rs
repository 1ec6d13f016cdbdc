//! What is known of a Rancher server: its address, its CA, and the defaults that it gives its agents.

pub mod certificate;
pub mod effective;

mod url;

pub use url::ServerUrl;

use crate::{
    file::{Features, NamespaceOptions, Settings},
    version::Version,
};

/// The facts about a Rancher that shape its agents.
#[derive(Clone, Debug, PartialEq)]
pub struct Server {
    /// The address that agents dial.
    pub url: ServerUrl,
    /// Rancher's version.
    pub version: Version,
    /// The checksum of its CA; empty if it has none.
    pub ca_checksum: String,
    /// Its settings.
    pub settings: Settings,
    /// Its feature flags that shape an agent.
    pub features: Features,
    /// The marks that it puts on namespaces, if enabled.
    pub namespace_options: Option<NamespaceOptions>,
}
