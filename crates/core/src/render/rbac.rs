//! The rights that come with the agent. They are the same in every release and for every cluster.

use serde_json::{Value, json};

use super::{
    agent::{AGENT_NAMESPACE, SERVICE_ACCOUNT},
    object::{Metadata, Object},
};

pub(super) const ADMIN_BINDING: &str = "cattle-admin-binding";
const GROUP: &str = "rbac.authorization.k8s.io";

/// A role and a binding that let the API server reach the nodes, and a pair that makes the agent an administrator.
pub(super) fn objects() -> Vec<Value> {
    let nodes = ["nodes/metrics", "nodes/proxy", "nodes/stats", "nodes/log", "nodes/spec"];
    let node_access = grant(
        ["proxy-clusterrole-kubeapiserver", "proxy-role-binding-kubernetes-master"],
        json!([{"apiGroups": [""], "resources": nodes, "verbs": ["get", "list", "watch", "create"]}]),
        json!([{"apiGroup": GROUP, "kind": "User", "name": "kube-apiserver"}]),
        &Value::Null,
    );
    let everything = grant(
        ["cattle-admin", ADMIN_BINDING],
        json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}, {"nonResourceURLs": ["*"], "verbs": ["*"]}]),
        json!([{"kind": "ServiceAccount", "name": SERVICE_ACCOUNT, "namespace": AGENT_NAMESPACE}]),
        &json!({"cattle.io/creator": "norman"}),
    );
    node_access.into_iter().chain(everything).collect()
}

fn grant([role, binding]: [&str; 2], rules: Value, subjects: Value, labels: &Value) -> [Value; 2] {
    let object = |kind, name| {
        Object::new(
            "rbac.authorization.k8s.io/v1",
            kind,
            Metadata { name, labels: labels.clone(), ..Metadata::default() },
        )
    };
    let reference = json!({"apiGroup": GROUP, "kind": "ClusterRole", "name": role});
    [
        object("ClusterRole", role).with([("rules", rules)]),
        object("ClusterRoleBinding", binding).with([("roleRef", reference), ("subjects", subjects)]),
    ]
}
