//! Rancher's versions, and the one table of what differs between them.

use std::{fmt, ops::RangeInclusive, str::FromStr};

use crate::text::wording::quoted;

/// Each supported line of Rancher 2, with the minor versions of Kubernetes 1 that it supports. A new line is a row here.
const LINES: &[(u32, RangeInclusive<u32>)] =
    &[(10, 28..=31), (11, 30..=32), (12, 31..=33), (13, 32..=34), (14, 33..=35), (15, 34..=36)];
const OLDEST_MINOR: u32 = LINES[0].0;
const NEWEST_MINOR: u32 = LINES[LINES.len() - 1].0;

/// A supported release of Rancher 2.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    minor: u32,
    patch: u32,
    tag: String,
}

/// Something that only some releases have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capability {
    /// The credentials Secret is named by SHA-256 instead of MD5, and the agent is told that name.
    NamedCredentials,
    /// An imported cluster can have a registry of its own.
    ClusterRegistry,
    /// Upgrades of imported RKE2 and K3s clusters can be switched off.
    VersionManagement,
    /// The cluster agent can have a priority class and a disruption budget.
    ClusterAgentScheduling,
    /// An import that began as a provisioning cluster takes its settings from its management cluster.
    ManagementLeadsImports,
    /// Rancher overlooks an override of the cluster agent that is added beside another, or removed from beside one.
    PartialComparison,
    /// That fault is fixed. No release of 2.11 has the fix.
    FullComparison,
    /// The Fleet agent is a Deployment with one container. Before, it was a StatefulSet with two.
    FleetAgentDeployment,
    /// Helm operation pods tolerate the `control-plane` taint, and the `etcd` taint whatever its value.
    HelmOnControlPlane,
    /// RKE1 is gone, and with it the `master` role and the `beta.` operating system label.
    WithoutRke1,
    /// The Fleet agent can have a priority class and a disruption budget.
    FleetAgentScheduling,
    /// Rancher can put labels and annotations on the namespaces that it creates.
    NamespaceOptions,
    /// Imported clusters can pull from a registry that needs a login.
    PullSecrets,
    /// The webhook can be customized like the agents.
    WebhookCustomization,
    /// A registration token's value is kept in a Secret, not in the token's status.
    TokenSecrets,
    /// Registration tokens are replaced after 30 days by default.
    TokenRotation,
    /// A new import with a registry is Pending like any other. Before, it was Provisioning.
    PendingWithRegistry,
    /// An annotation can keep Rancher from deploying a new cluster's Fleet agent.
    ExternalFleet,
    /// Steve's SQL cache sorts clusters by name, and filters by part of a cluster's id with `~`.
    CacheQueries,
    /// Steve's SQL cache is on unless its feature is switched off.
    SqlCacheByDefault,
    /// Steve's SQL cache is always on, and its feature is gone.
    SqlCacheAlways,
    /// Rancher has Turtles built in, as a feature.
    TurtlesFeature,
    /// The feature `embedded-cluster-api` is gone.
    WithoutEmbeddedClusterApi,
    /// Rancher can put its system agent on the nodes of an imported RKE2 or K3s cluster, and does so by default.
    Day2Operations,
    /// Alibaba ACK clusters can be registered.
    Alibaba,
    /// The agent gets Rancher's charts from an image of their own, through an init container.
    ChartsImage,
}

impl Capability {
    /// The first `(minor, patch)` that has it, on each release line where it arrived. Later lines all have it.
    fn arrivals(self) -> &'static [(u32, u32)] {
        match self {
            Self::NamedCredentials => &[(10, 5), (11, 1)],
            Self::ClusterRegistry | Self::VersionManagement | Self::ClusterAgentScheduling => &[(11, 0)],
            Self::ManagementLeadsImports | Self::PartialComparison => &[(11, 0)],
            Self::ExternalFleet => &[(10, 3)],
            Self::FleetAgentDeployment | Self::HelmOnControlPlane => &[(11, 0)],
            Self::WithoutRke1 | Self::CacheQueries | Self::SqlCacheByDefault => &[(12, 0)],
            Self::TurtlesFeature | Self::Alibaba => &[(13, 0)],
            Self::FullComparison => &[(12, 13), (13, 9), (14, 5), (15, 1)],
            Self::TokenSecrets => &[(13, 8), (14, 4)],
            Self::FleetAgentScheduling | Self::NamespaceOptions | Self::WithoutEmbeddedClusterApi => &[(14, 0)],
            Self::PullSecrets | Self::WebhookCustomization | Self::TokenRotation => &[(15, 0)],
            Self::PendingWithRegistry | Self::Day2Operations => &[(15, 0)],
            Self::SqlCacheAlways | Self::ChartsImage => &[(16, 0)],
        }
    }
}

impl Version {
    /// The newest release that Drover was checked against.
    pub fn newest() -> Self {
        Self { minor: NEWEST_MINOR, patch: 0, tag: format!("v2.{NEWEST_MINOR}.0") }
    }

    /// The minor and the patch number.
    pub fn numbers(&self) -> (u32, u32) {
        (self.minor, self.patch)
    }

    /// Whether this release has `capability`.
    pub fn has(&self, capability: Capability) -> bool {
        let arrivals = capability.arrivals();
        match arrivals.iter().find(|(minor, _)| *minor == self.minor) {
            Some((_, patch)) => self.patch >= *patch,
            None => arrivals.iter().all(|(minor, _)| self.minor > *minor),
        }
    }

    /// Checks that this release has `capability`.
    ///
    /// # Errors
    /// A message that names the release that has it, and this one.
    pub fn require(&self, capability: Capability) -> Result<(), String> {
        let (minor, patch) = capability.arrivals()[0];
        if self.has(capability) {
            Ok(())
        } else {
            Err(format!("needs Rancher 2.{minor}.{patch} or later; this is {self}"))
        }
    }

    /// The minor versions of Kubernetes 1 that this release supports, unless it is newer than Drover knows.
    pub fn kubernetes(&self) -> Option<RangeInclusive<u32>> {
        LINES.iter().find(|(minor, _)| *minor == self.minor).map(|(_, kubernetes)| kubernetes.clone())
    }

    /// What to tell the user of a release that is newer than any Drover knows.
    pub fn newer_notice(&self) -> Option<String> {
        (self.minor > NEWEST_MINOR)
            .then(|| format!("{self} is newer than Drover knows, so it is treated as 2.{NEWEST_MINOR} with the changes planned for the next release"))
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bare = text.trim().trim_start_matches(['v', 'V']);
        let (numbers, suffix) = bare.split_once('-').unwrap_or((bare, ""));
        let numbers: Option<Vec<u32>> = numbers.split('.').map(|number| number.parse().ok()).collect();
        let fits_a_tag = bare.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-'));
        let (major, minor, patch) = match numbers.as_deref() {
            Some(&[major, minor, patch]) if fits_a_tag => (major, minor, patch),
            // A development build such as `v2.13-1a2b3c-head` is ahead of every release on its line.
            Some(&[major, minor]) if fits_a_tag && suffix.ends_with("head") => (major, minor, u32::MAX),
            _ if bare.is_empty() => return Err("required: the version on Rancher's About page, such as v2.13.8".into()),
            _ => {
                return Err(format!(
                    "{} is not a full version such as v2.13.8; see Rancher's About page",
                    quoted(text)
                ));
            }
        };
        if (major, minor) < (2, OLDEST_MINOR) {
            return Err(format!("Drover supports Rancher 2.{OLDEST_MINOR} and later; this is v{bare}"));
        }
        Ok(Self { minor: if major > 2 { u32::MAX } else { minor }, patch, tag: format!("v{bare}") })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.tag)
    }
}
