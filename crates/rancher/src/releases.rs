//! The RKE2 and K3s releases that this Rancher can install, for route `custom`.

use drover_model::text::json::Json;

use crate::{Rancher, Result};

/// One release.
#[derive(Clone, Debug, PartialEq)]
pub struct Release {
    /// `RKE2` or `K3s`.
    pub distribution: &'static str,
    /// The value for `kubernetesVersion`, such as `v1.33.5+rke2r1`.
    pub version: String,
    /// Whether Rancher's own form would choose it for this distribution.
    pub is_default: bool,
}

impl Rancher {
    /// RKE2's releases and then K3s', each from the newest to the oldest.
    ///
    /// # Errors
    /// Rancher cannot be reached, or refuses.
    pub async fn releases(&self) -> Result<Vec<Release>> {
        let mut releases = Vec::new();
        for (distribution, key) in [("RKE2", "rke2"), ("K3s", "k3s")] {
            let list = self.client().get("list the releases", format!("/v1-{key}-release/releases")).await?;
            let default = self.setting(&format!("{key}-default-version")).trim_start_matches('v');
            let numbers = |version: &str| -> Vec<u32> {
                version.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect()
            };
            let versions = list.items("data").iter().map(|release| release.text("version"));
            let ordered: std::collections::BTreeMap<_, _> =
                versions.map(|version| (numbers(version), version)).collect();
            releases.extend(ordered.into_values().rev().map(|version| Release {
                distribution,
                version: version.into(),
                is_default: version.trim_start_matches('v') == default,
            }));
        }
        Ok(releases)
    }
}
