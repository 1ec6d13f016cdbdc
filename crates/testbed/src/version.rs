//! A Rancher release, and the differences between releases that more than one place needs.

use std::fmt;
use std::str::FromStr;

/// A Rancher release from 2.10.0 on, such as `v2.15.0`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    minor: u32,
    patch: u32,
}

impl Version {
    /// The last release of the oldest supported line.
    pub const OLDEST: Self = Self::new(10, 12);
    /// The newest supported release.
    pub const NEWEST: Self = Self::new(15, 0);

    /// Rancher 2.`minor`.`patch`.
    pub const fn new(minor: u32, patch: u32) -> Self {
        Self { minor, patch }
    }

    /// Whether this is 2.`minor`.0 or later.
    pub(crate) fn since(self, minor: u32) -> bool {
        self.minor >= minor
    }

    /// The minor version of the newest Kubernetes that this release supports.
    pub(crate) fn kubernetes_minor(self) -> u32 {
        self.minor + 21
    }

    pub(crate) fn keeps_tokens_in_secrets(self) -> bool {
        self.has_backport(&[(13, 8), (14, 4)])
    }

    /// Whether a new `system` token causes a deployment, which Rancher tells by a hash in an annotation.
    pub(crate) fn tracks_token_hash(self) -> bool {
        self.has_backport(&[(13, 8), (14, 4)])
    }

    /// Whether adding or removing one of the agent's overrides goes unnoticed while another stays.
    pub(crate) fn overlooks_overrides(self) -> bool {
        self.since(11) && !self.has_backport(&[(12, 13), (13, 9), (14, 5), (15, 1)])
    }

    pub(crate) fn checks_import_token(self) -> bool {
        self.has_backport(&[(11, 16), (12, 12), (13, 8), (14, 4)])
    }

    pub(crate) fn names_credentials_by_sha256(self) -> bool {
        self.has_backport(&[(10, 5), (11, 1)])
    }

    /// Whether this release has a change made to consecutive lines from the given patches, and to all later lines.
    fn has_backport(self, firsts: &[(u32, u32)]) -> bool {
        match firsts.iter().find(|(minor, _)| *minor == self.minor) {
            Some((_, patch)) => self.patch >= *patch,
            None => firsts.iter().all(|(minor, _)| self.minor > *minor),
        }
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers: Result<Vec<u32>, _> = text.trim_start_matches('v').split('.').map(str::parse).collect();
        match numbers.as_deref() {
            Ok(&[2, minor, patch]) if minor >= 10 => Ok(Self { minor, patch }),
            _ => Err(format!("`{text}` is not a Rancher release from v2.10.0 on, such as {}", Self::NEWEST)),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "v2.{}.{}", self.minor, self.patch)
    }
}
