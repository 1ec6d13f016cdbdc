//! The ways to check a draft.

use super::{cluster_file, outline};
use crate::{
    draft::Draft,
    inventory::Inventory,
    server::Server,
    tree::{Path, Problems},
    version::Version,
};

impl Draft {
    /// Checks every field.
    ///
    /// # Errors
    /// All problems at once, each tied to its field.
    pub fn validate(&self) -> Result<Inventory, Problems> {
        cluster_file(self.get(&Path::root()), None)
    }

    /// Checks every field against a Rancher whose facts were read from the server, not from the file.
    ///
    /// # Errors
    /// As [`Draft::validate`].
    pub fn validate_for(&self, server: &Server) -> Result<Inventory, Problems> {
        cluster_file(self.get(&Path::root()), Some(server))
    }

    /// Checks every field without a Rancher. A file that leaves Rancher's facts to the connected commands is checked
    /// for the newest release.
    ///
    /// # Errors
    /// As [`Draft::validate`].
    pub fn validate_alone(&self) -> Result<Inventory, Problems> {
        if self.describes_rancher() {
            return self.validate();
        }
        let path = Path::of(&["rancher", "url"]);
        let url = self.get(&path).as_str().parse().or_else(|_| "https://rancher.example.com".parse());
        self.validate_for(&Server {
            url: url.map_err(|why: String| Problems::one(path, why))?,
            version: Version::newest(),
            ca_checksum: String::new(),
            settings: Default::default(),
            features: Default::default(),
            namespace_options: None,
        })
    }

    /// Whether the file says more of Rancher than its address.
    pub fn describes_rancher(&self) -> bool {
        self.get(&Path::of(&["rancher"])).entries().iter().any(|(key, _)| key != "url")
    }

    /// Checks only that this is a cluster file that this Drover can read.
    ///
    /// # Errors
    /// It is another kind of file, has another format version, or is past a limit.
    pub fn check_outline(&self) -> Result<(), Problems> {
        outline(self.get(&Path::root()))
    }
}
