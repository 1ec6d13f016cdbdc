//! The objects in Rancher's own cluster that Turtles has to do with.

use std::fmt;

use serde_json::Value;

use super::{Release, found::place};

/// A type of object: its `apiVersion` and its `kind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(pub &'static str, pub &'static str);

impl Kind {
    /// A Helm release, as Rancher sees it.
    pub const APP: Self = Self("catalog.cattle.io/v1", "App");
    /// One run of Helm by Rancher.
    pub const OPERATION: Self = Self("catalog.cattle.io/v1", "Operation");
    pub(super) const REPOSITORY: Self = Self("catalog.cattle.io/v1", "ClusterRepo");
    pub(super) const BUNDLE_DEPLOYMENT: Self = Self("fleet.cattle.io/v1alpha1", "BundleDeployment");
    pub(super) const FLEET_CLUSTER: Self = Self("fleet.cattle.io/v1alpha1", "Cluster");
    pub(super) const MANAGEMENT_CLUSTER: Self = Self("management.cattle.io/v3", "Cluster");
    pub(super) const FEATURE: Self = Self("management.cattle.io/v3", "Feature");
    pub(super) const PROVIDER: Self = Self("turtles-capi.cattle.io/v1alpha1", "CAPIProvider");
    pub(super) const DEFINITION: Self = Self("apiextensions.k8s.io/v1", "CustomResourceDefinition");
    pub(super) const DEPLOYMENT: Self = Self("apps/v1", "Deployment");
    pub(super) const FLEET_ADDON_CONFIG: Self = Self("addons.cluster.x-k8s.io/v1alpha1", "FleetAddonConfig");
    pub(super) const CLUSTER_ROLE: Self = Self("rbac.authorization.k8s.io/v1", "ClusterRole");
    pub(super) const CLUSTER_ROLE_BINDING: Self = Self("rbac.authorization.k8s.io/v1", "ClusterRoleBinding");
    pub(super) const CONFIG_MAP: Self = Self("v1", "ConfigMap");
    pub(super) const NAMESPACE: Self = Self("v1", "Namespace");
    pub(super) const SECRET: Self = Self("v1", "Secret");
    /// Each kind of webhook configuration, with the ending of the names that Cluster API gives them.
    pub(super) const WEBHOOKS: [(Self, &str); 2] = [
        (Self("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"), "mutating-webhook-configuration"),
        (Self("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"), "validating-webhook-configuration"),
    ];

    /// Cluster API's clusters, in the version that this Turtles reads.
    pub(super) fn capi_cluster(release: Release) -> Self {
        Self(if release.0 >= 26 { "cluster.x-k8s.io/v1beta2" } else { "cluster.x-k8s.io/v1beta1" }, "Cluster")
    }

    /// The name of its collection.
    pub fn plural(self) -> String {
        self.1.to_ascii_lowercase() + "s"
    }

    /// Its full name for kubectl, since several groups have a `Cluster`.
    pub(super) fn resource(self) -> String {
        self.0.split_once('/').map_or_else(|| self.plural(), |(group, _)| format!("{}.{group}", self.plural()))
    }

    /// One object of this kind. The namespace is empty for a kind that has none.
    pub fn named(self, namespace: &str, name: &str) -> Target {
        Target { kind: self, namespace: namespace.into(), name: name.into(), selector: String::new() }
    }

    /// The objects with these labels, in all namespaces; every object if `selector` is empty.
    pub(super) fn labelled(self, selector: String) -> Target {
        Target { selector, ..self.named("", "") }
    }

    pub(super) fn of(self, object: &Value) -> Target {
        let (namespace, name) = place(object);
        self.named(namespace, name)
    }
}

/// One object, or else those that a label selector matches.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// The type.
    pub kind: Kind,
    /// The namespace, if any.
    pub namespace: String,
    /// The name; empty for a list.
    pub name: String,
    /// The label selector of a list.
    pub selector: String,
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, namespace, name, selector } = self;
        write!(f, "{} {namespace}{}{name}{selector}", kind.resource(), if namespace.is_empty() { "" } else { "/" })
    }
}
