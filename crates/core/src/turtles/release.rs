//! Turtles' releases, and what differs between them.

use std::fmt;

use drover_model::{text::wording::quoted, version::Version};

/// The first Rancher minor that has Turtles built in.
const BUILT_IN_SINCE: u32 = 13;
/// Each range of releases that users install, with the first Rancher `(minor, patch)` that its chart accepts.
const INSTALLABLE: [(Release, Release, (u32, u32)); 9] = [
    (Release(14, 0), Release(14, 1), (10, 0)),
    (Release(15, 0), Release(15, 0), (10, 0)),
    (Release(16, 0), Release(16, 0), (10, 0)),
    (Release(17, 0), Release(17, 0), (10, 0)),
    (Release(18, 0), Release(18, 0), (10, 2)),
    (Release(19, 0), Release(19, 0), (11, 0)),
    (Release(20, 0), Release(23, 0), (11, 0)),
    (Release(24, 0), Release(24, 2), (12, 1)),
    (Release(24, 3), Release(24, 5), (12, 3)),
];

/// Turtles 0.`minor`.`patch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(pub u32, pub u32);

impl Release {
    /// The first release whose uninstall keeps everything that the built-in Turtles takes over.
    pub(super) const HAND_OVER: Self = Self(24, 3);

    /// The release that a Rancher has built in, or else the newest that it can be given.
    pub fn of(rancher: &Version) -> Self {
        let (minor, patch) = rancher.numbers();
        if minor >= BUILT_IN_SINCE {
            // 2.14.n has 0.26.n. The patch differs on other lines, where no rule depends on it.
            return Self(minor.saturating_add(12), if minor == 14 { patch } else { 0 });
        }
        INSTALLABLE.iter().rfind(|(.., since)| (minor, patch) >= *since).map_or(INSTALLABLE[0].1, |found| found.1)
    }

    /// Reads a chart's version, such as `0.24.3`.
    pub fn parse(text: &str) -> Option<Self> {
        let bare = text.trim().trim_start_matches('v').split(['-', '+']).next()?;
        let (minor, patch) = bare.strip_prefix("0.")?.split_once('.')?;
        Some(Self(minor.parse().ok()?, patch.parse().ok()?))
    }

    /// The release that a user asked for; the newest that fits if `text` is empty.
    pub(super) fn choose(text: &str, rancher: &Version) -> Result<Self, String> {
        let newest = Self::of(rancher);
        if text.is_empty() {
            return Ok(newest);
        } else if newest.is_built_in() {
            return Err(format!("Rancher {rancher} has Turtles built in, and chooses its version"));
        }
        let exists = |release: &Self| {
            INSTALLABLE.iter().any(|(first, last, _)| (first..=last).contains(&release) && release.1 <= last.1)
        };
        Self::parse(text).filter(|release| exists(release) && *release <= newest).ok_or_else(|| {
            format!("{} is not a Turtles release for Rancher {rancher}; use 0.14.0 to {newest}", quoted(text))
        })
    }

    /// Whether Rancher installs it.
    pub fn is_built_in(self) -> bool {
        self.0 >= 25
    }

    /// Whether Rancher has no other Cluster API controller.
    pub(super) fn is_required(self) -> bool {
        self.0 >= 26
    }

    /// Whether the Cluster API operator is a chart of its own, and not part of Turtles.
    pub(crate) fn has_separate_operator(self) -> bool {
        self.0 <= 21
    }

    /// Whether its uninstall deletes every CAPIProvider, and not only the core one.
    pub(super) fn removes_all_providers(self) -> bool {
        self <= Self(24, 1)
    }

    /// The feature gate that leaves Fleet to CAAPF, where there is a choice.
    pub fn gate(self) -> Option<&'static str> {
        match self.0 {
            15..=19 => Some("addon-provider-fleet"),
            _ => (self >= Self(26, 1)).then_some("use-caapf"),
        }
    }

    /// Whether it tells Rancher to leave Fleet alone, with no way to stop it.
    pub(super) fn always_annotates(self) -> bool {
        self.0 >= 20 && self.gate().is_none()
    }

    /// Whether its CAAPF is 0.11 or later, which annotates the namespaces of clusters.
    pub(super) fn has_caapf_that_edits_namespaces(self) -> bool {
        self.0 >= 21
    }

    /// Whether it keeps copying a Cluster API cluster's labels to Rancher's cluster. That is on Turtles' main branch
    /// after 0.27, so it is expected with Rancher 2.16.
    pub fn copies_labels(self) -> bool {
        self.0 >= 28
    }

    pub(super) fn namespace(self) -> &'static str {
        if self.is_built_in() { "cattle-turtles-system" } else { "rancher-turtles-system" }
    }

    pub(super) fn capi_namespace(self) -> &'static str {
        if self.is_built_in() { "cattle-capi-system" } else { "capi-system" }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "0.{}.{}", self.0, self.1)
    }
}
