//! Facts about Rancher's objects that both the routes and the controllers need.

pub mod cloud;
mod quantity;
pub mod shape;
pub mod state;

use serde_json::{Value, json};

use crate::version::Version;

pub const CREATOR: &str = "field.cattle.io/creatorId";
pub const ADMINISTRATED: &str = "provisioning.cattle.io/administrated";
pub const VERSION_MANAGEMENT: &str = "rancher.io/imported-cluster-version-management";

pub const CLUSTER_AGENT: &str = "clusterAgentDeploymentCustomization";
pub const FLEET_AGENT: &str = "fleetAgentDeploymentCustomization";
pub const WEBHOOK: &str = "webhookDeploymentCustomization";

/// An object of `management.cattle.io/v3` with the given top-level fields.
pub fn management_object(kind: &str, name: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = "management.cattle.io/v3".into();
    fields["kind"] = kind.into();
    fields["metadata"]["name"] = json!(name);
    fields
}

/// Whether an id is `local` or `c-xxxxx`, as those of clusters that began as management objects are.
pub fn is_management_id(id: &str) -> bool {
    let is_suffix =
        |suffix: &str| suffix.len() == 5 && suffix.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'));
    id == "local" || id.strip_prefix("c-").is_some_and(is_suffix)
}

/// Whether a name is a DNS label as RFC 1123 has it.
pub fn is_dns_label(name: &str) -> bool {
    let characters_fit = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    (1..=63).contains(&name.len()) && characters_fit && !name.starts_with('-') && !name.ends_with('-')
}

/// Made-up releases of `rke2` or `k3s`, oldest first: one for each Kubernetes line that Rancher supports.
pub fn releases(version: Version, distribution: &str) -> [String; 3] {
    let build = if distribution == "rke2" { "rke2r1" } else { "k3s1" };
    [2, 1, 0].map(|age| format!("v1.{}.{}+{build}", version.kubernetes_minor() - age, 2 + 4 * age))
}

pub fn newest_release(version: Version, distribution: &str) -> String {
    let [.., newest] = releases(version, distribution);
    newest
}
