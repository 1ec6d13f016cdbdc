//! The labels and annotations that Rancher and other tools keep on a cluster for themselves.

use super::OptIn;

/// The annotation that makes Rancher deploy the cluster agent. Rancher sets it to `false` once it has.
pub const FORCE_DEPLOY: &str = "io.cattle.agent.force.deploy";
/// The annotation that names the user who made a cluster, and so owns it.
pub const CREATOR: &str = "field.cattle.io/creatorId";
/// The annotation by which Rancher notices that the agent's token has changed.
const TOKEN_HASH: &str = "io.cattle.agent.registration-token-hash";
/// The annotations that Rancher rewrites and that its API does not protect. No file or tool can keep them at a value.
pub const REWRITTEN: [&str; 2] = [FORCE_DEPLOY, TOKEN_HASH];

/// What the keys of kubectl, Helm, Argo CD and Flux start with.
const TOOL_PREFIXES: [&str; 6] = [
    "kubectl.kubernetes.io/",
    "helm.sh/",
    "meta.helm.sh/",
    "argocd.argoproj.io/",
    "kustomize.toolkit.fluxcd.io/",
    "helm.toolkit.fluxcd.io/",
];

/// Whether a label or an annotation is Rancher's or a tool's, and so no part of what a user says about the cluster.
pub(crate) fn is_bookkeeping(key: &str, value: &str) -> bool {
    let is_ranchers = key.contains("cattle.io") || key.starts_with("io.cattle.");
    let is_opt_in = OptIn::ALL.iter().any(|opt_in| opt_in.annotation() == key);
    let is_helms_label = (key, value) == ("app.kubernetes.io/managed-by", "Helm");
    is_ranchers || is_opt_in || is_helms_label || TOOL_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}
