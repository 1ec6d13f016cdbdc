//! A Job that creates the agent where there is none, for tools that would otherwise apply it again and again.
//!
//! The tool owns only the Job and what it runs with. The agent's namespace is not among them, so no pruning and no
//! `kubectl delete` reaches the agent.

use drover_model::text::yaml;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    bootstrap::Bootstrap,
    subject::{CREDENTIALS, NO_SUBSTITUTION, Subject},
};
use crate::render::{AGENT_NAMESPACE, pull_secret};

const NAME: &str = "drover-bootstrap";
const RBAC: &str = "rbac.authorization.k8s.io";

/// The Job, after its account, its rights and its files.
pub fn objects(subject: &Subject, agent: &Bootstrap) -> Vec<Value> {
    let data = json!({
        "bootstrap.sh": include_str!("templates/bootstrap.sh"),
        "deployment.yaml": yaml::to_string(&agent.deployment),
        "support.yaml": yaml::documents(&agent.support),
    });
    // A Job that has given up stays failed, so it outlasts some hours of a new cluster's API being unreachable.
    let spec =
        json!({"backoffLimit": 100, "template": {"spec": pod(subject, &agent.deployment["spec"]["template"]["spec"])}});
    // A Job cannot be edited, so new settings make a new one. It finds the agent and does nothing.
    let job = format!("{NAME}-{}", &hex::encode(Sha256::digest(format!("{data}{spec}")))[..8]);
    let named = |name: &str| json!({"name": name, "namespace": AGENT_NAMESPACE});
    let mut files = named(NAME);
    files["annotations"][NO_SUBSTITUTION.0] = NO_SUBSTITUTION.1.into();
    let rbac = format!("{RBAC}/v1");
    vec![
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": named(NAME)}),
        json!({"apiVersion": rbac, "kind": "ClusterRole", "metadata": {"name": NAME}, "rules": rules(&agent.support)}),
        json!({
            "apiVersion": rbac,
            "kind": "ClusterRoleBinding",
            "metadata": {"name": NAME},
            "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": NAME},
            "subjects": [{"kind": "ServiceAccount", "name": NAME, "namespace": AGENT_NAMESPACE}],
        }),
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": files, "data": data}),
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": named(&job), "spec": spec}),
    ]
}

/// The pod runs wherever the agent could, from the agent's own image, which has kubectl. It takes none of the agent's
/// rules about other pods, since running agents could then keep it off every node.
fn pod(subject: &Subject, agent: &Value) -> Value {
    let container = &agent["containers"][0];
    let mut pod = json!({
        "serviceAccountName": NAME,
        "restartPolicy": "OnFailure",
        "nodeSelector": {drover_model::server::effective::OS_LABEL: "linux"},
        "tolerations": agent["tolerations"],
        "securityContext": {"runAsNonRoot": true, "runAsUser": 65534, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [{
            "name": "bootstrap",
            "image": container["image"],
            "command": ["sh", "bootstrap.sh"],
            "workingDir": "/bootstrap",
            "env": [{"name": "HOME", "value": "/tmp"}],
            "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
            "volumeMounts": [{"name": "files", "mountPath": "/bootstrap"}],
        }],
        "volumes": [{"name": "files", "configMap": {"name": NAME}}],
    });
    if let Some(nodes) = agent["affinity"].get("nodeAffinity") {
        pod["affinity"]["nodeAffinity"] = nodes.clone();
    }
    if let Some(resources) = container.get("resources") {
        pod["containers"][0]["resources"] = resources.clone();
    }
    if let Some(own) = agent["imagePullSecrets"].as_array() {
        // A connected cluster has Rancher's copies, and may lack the user's Secret. A missing one is passed over.
        let copies = subject.pull_secrets.iter().map(|name| json!({"name": pull_secret::copy_name(name)}));
        pod["imagePullSecrets"] = own.iter().cloned().chain(copies).collect();
    }
    pod
}

/// The Job can neither change a Deployment nor delete anything. It does make the agent an administrator.
fn rules(support: &[Value]) -> Value {
    let names: Vec<&Value> = support.iter().map(|object| &object["metadata"]["name"]).collect();
    let core = ["namespaces", "serviceaccounts", "services"];
    let grants = ["clusterroles", "clusterrolebindings"];
    json!([
        {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "create"]},
        {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["list"]},
        {"apiGroups": [""], "resources": ["secrets"], "resourceNames": [CREDENTIALS], "verbs": ["get"]},
        {"apiGroups": [""], "resources": core, "verbs": ["create"]},
        {"apiGroups": [RBAC], "resources": grants, "verbs": ["create", "bind", "escalate"]},
        {"apiGroups": ["", RBAC], "resources": ([&core[..], &grants].concat()), "resourceNames": names, "verbs": ["get", "patch"]},
        // OpenShift admits a pod that names its user only with this.
        {"apiGroups": ["security.openshift.io"], "resources": ["securitycontextconstraints"], "resourceNames": ["nonroot-v2"], "verbs": ["use"]},
    ])
}
