//! The RBAC objects that make a user a cluster's owner or member.

use anyhow::Result;
use serde_json::{Value, json};

use super::twin;
use crate::json::Json;
use crate::model::CREATOR;
use crate::rancher::Rancher;

/// Names the cluster that an RBAC object belongs to.
pub const CLUSTER_LABEL: &str = "authz.management.cattle.io/cluster";

#[derive(Clone, Copy)]
pub enum Role {
    Owner,
    Member,
}

/// Makes the creator the owner, a step after the cluster appears.
pub async fn reconcile(rancher: &Rancher, cluster: &Value) -> Result<()> {
    let (id, creator) = (cluster.name(), cluster.annotation(CREATOR));
    let is_granted = || rancher.cluster_role_bindings.get(&format!("{id}-owner-{creator}")).is_some();
    if !creator.is_empty() && !is_granted() && rancher.queue.paused_for(id, "owner") {
        grant(rancher, cluster, creator, Role::Owner).await?;
    }
    Ok(())
}

/// Grants rights by name on both cluster objects, and on what is in the cluster's namespace.
pub async fn grant(rancher: &Rancher, cluster: &Value, user: &str, role: Role) -> Result<()> {
    let id = cluster.name();
    let (title, verb) = match role {
        Role::Owner => ("owner", "*"),
        Role::Member => ("member", "get"),
    };
    let (role_name, binding_name) = (format!("{id}-{title}"), format!("{id}-{title}-{user}"));
    let labelled = |mut object: Value| {
        object["metadata"]["labels"][CLUSTER_LABEL] = id.into();
        object
    };
    let role_over = |group: &str, object: &Value| {
        let mut rule = rule(group, &["clusters"], &[verb]);
        rule["resourceNames"] = json!([object.name()]);
        labelled(json!({"metadata": {"name": role_name, "namespace": object.namespace()}, "rules": [rule]}))
    };
    let bind = |namespace, kind, role: &str| labelled(binding(namespace, &binding_name, kind, role, user));

    rancher.role_bindings.ensure(&bind(id, "ClusterRole", &format!("cluster-{title}"))).await?;
    let twin = twin::of(rancher, id);
    if let Some(twin) = &twin {
        rancher.roles.ensure(&role_over("provisioning.cattle.io", twin)).await?;
        rancher.role_bindings.ensure(&bind(twin.namespace(), "Role", &role_name)).await?;
    }
    rancher.cluster_roles.ensure(&role_over("management.cattle.io", cluster)).await?;
    rancher.cluster_role_bindings.ensure(&bind("", "ClusterRole", &role_name)).await?;
    Ok(())
}

pub fn rule(group: &str, resources: &[&str], verbs: &[&str]) -> Value {
    json!({"apiGroups": [group], "resources": resources, "verbs": verbs})
}

pub fn binding(namespace: &str, name: &str, role_kind: &str, role: &str, user: &str) -> Value {
    json!({
        "metadata": {"name": name, "namespace": namespace},
        "roleRef": {"kind": role_kind, "name": role},
        "subjects": [{"kind": "User", "name": user}],
    })
}
