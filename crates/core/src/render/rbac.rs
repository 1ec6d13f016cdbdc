//! The rights that come with the agent. They are the same in every release and for every cluster.

use k8s_openapi::{
    api::rbac::v1::{ClusterRole, ClusterRoleBinding, PolicyRule, RoleRef, Subject},
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};
use serde_json::Value;

use super::agent::{AGENT_NAMESPACE, SERVICE_ACCOUNT, pair};
use crate::yaml::value;

const GROUP: &str = "rbac.authorization.k8s.io";

/// A role and a binding that let the API server reach the nodes, and a pair that makes the agent an administrator.
pub(super) fn objects() -> Vec<Value> {
    let list = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect::<Vec<_>>();
    let rule = |groups, resources, verbs| PolicyRule {
        api_groups: Some(list(groups)),
        resources: Some(list(resources)),
        verbs: list(verbs),
        ..Default::default()
    };
    let nodes = ["nodes/metrics", "nodes/proxy", "nodes/stats", "nodes/log", "nodes/spec"];
    let node_access = vec![rule(&[""], &nodes, &["get", "list", "watch", "create"])];
    let any_url = PolicyRule { non_resource_urls: Some(list(&["*"])), verbs: list(&["*"]), ..Default::default() };
    let everything = vec![rule(&["*"], &["*"], &["*"]), any_url];
    let api_server =
        Subject { api_group: Some(GROUP.into()), kind: "User".into(), name: "kube-apiserver".into(), namespace: None };
    let agent = Subject {
        api_group: None,
        kind: "ServiceAccount".into(),
        name: SERVICE_ACCOUNT.into(),
        namespace: Some(AGENT_NAMESPACE.into()),
    };
    let grants = [
        ("proxy-clusterrole-kubeapiserver", node_access, "proxy-role-binding-kubernetes-master", api_server, None),
        ("cattle-admin", everything, "cattle-admin-binding", agent, pair("cattle.io/creator", "norman")),
    ];
    let grant = |(role, rules, binding, subject, labels): (&str, _, &str, _, Option<_>)| {
        let named = |name: &str| ObjectMeta { name: Some(name.into()), labels: labels.clone(), ..Default::default() };
        let role_ref = RoleRef { api_group: GROUP.into(), kind: "ClusterRole".into(), name: role.into() };
        [
            value(&ClusterRole { metadata: named(role), rules: Some(rules), aggregation_rule: None }),
            value(&ClusterRoleBinding { metadata: named(binding), role_ref, subjects: Some(vec![subject]) }),
        ]
    };
    grants.into_iter().flat_map(grant).collect()
}
