//! The three users, and what Kubernetes' RBAC objects grant them. Steve and Norman filter lists by these grants.

use std::sync::Arc;

use serde_json::Value;

use crate::json::Json;
use crate::rancher::Rancher;
use crate::random;
use crate::store::Resource;

pub const ADMIN: &str = "user-admin";
pub const RESTRICTED: &str = "u-restricted";
pub const MEMBER: &str = "u-member";

#[derive(Clone)]
pub struct User {
    pub id: &'static str,
    pub username: &'static str,
    pub token: String,
}

impl User {
    pub fn new(id: &'static str, username: &'static str) -> Self {
        Self { id, username, token: format!("token-{}:{}", random::text(5), random::text(54)) }
    }
}

/// The roles bound to a user, each with the namespace it is bound in; empty for all.
pub struct Access(Vec<(String, Arc<Value>)>);

/// The namespace and name patterns on which a user has one verb. An empty pattern matches anything.
pub struct Grants(Vec<(String, String)>);

impl Access {
    pub fn of(rancher: &Rancher, user: &User) -> Self {
        let bindings = [rancher.cluster_role_bindings.all(), rancher.role_bindings.all()].concat();
        let names_user = |subject: &Value| subject["name"] == user.id && subject["kind"] == "User";
        let own = bindings.iter().filter(|binding| binding.items("subjects").iter().any(names_user));
        let roles = own.filter_map(|binding| {
            let (namespace, name) = (binding.namespace(), binding.text("roleRef.name"));
            let role = match binding.text("roleRef.kind") {
                "Role" => rancher.roles.get(&format!("{namespace}/{name}")),
                _ => rancher.cluster_roles.get(name),
            };
            Some((namespace.to_owned(), role?))
        });
        Self(roles.collect())
    }

    /// Changes whenever the user's permissions do.
    pub fn fingerprint(&self) -> Vec<String> {
        self.0
            .iter()
            .map(|(namespace, role)| format!("{namespace}/{}", role.text("metadata.resourceVersion")))
            .collect()
    }

    pub fn grants(&self, verb: &str, resource: &Resource) -> Grants {
        let mut grants = Vec::new();
        for (namespace, role) in &self.0 {
            for rule in role.items("rules") {
                let covers = |field, wanted: &str| rule.items(field).iter().any(|item| item == "*" || item == wanted);
                if !(covers("verbs", verb)
                    && covers("apiGroups", resource.group())
                    && covers("resources", &resource.plural))
                {
                    continue;
                }
                match rule.items("resourceNames") {
                    [] => grants.push((namespace.clone(), String::new())),
                    names => grants.extend(names.iter().map(|name| (namespace.clone(), name.text("").to_owned()))),
                }
            }
        }
        Grants(grants)
    }

    /// What shows in a list: Steve takes `get` by name in place of `list`.
    pub fn listable(&self, resource: &Resource) -> Grants {
        let mut grants = self.grants("list", resource);
        grants.0.extend(self.grants("get", resource).0);
        grants
    }
}

impl Grants {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn cover(&self, object: &Value) -> bool {
        self.cover_name(object.namespace(), object.name())
    }

    pub fn cover_name(&self, namespace: &str, name: &str) -> bool {
        let matches = |pattern: &str, text| pattern.is_empty() || pattern == text;
        self.0.iter().any(|(namespaces, names)| matches(namespaces, namespace) && matches(names, name))
    }
}
