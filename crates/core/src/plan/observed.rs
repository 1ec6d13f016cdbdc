//! A cluster as Rancher has it: up to three objects, and the settings that they amount to.

use std::{collections::BTreeMap, fmt, sync::Arc};

use serde_json::Value;

use super::{
    ClusterKind,
    field::{self, Field, Fields},
    json::{self, Json},
    logins, places,
};
use crate::{
    Capability, Draft, Server, Version, identity,
    json::json,
    model::{Agent, Cloud, Cluster, DEFAULT_WORKSPACE, FORMAT_VERSION, OptIn, Route, bookkeeping},
    tree::Node,
    validate::names,
    yaml,
};

/// One of the two objects that a cluster's settings are written to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    /// The `management.cattle.io` cluster.
    Management,
    /// The `provisioning.cattle.io` cluster.
    Provisioning,
}

/// A cluster as it was read from Rancher. It is cheap to clone, and shows no password.
#[derive(Clone, PartialEq)]
pub struct Observed(Arc<Objects>);

#[derive(Clone, PartialEq)]
struct Objects {
    version: Version,
    management: Value,
    provisioning: Value,
    fleet: Value,
    fields: Fields,
    /// Whether the cluster has answered through Rancher's tunnel, though Rancher calls it disconnected.
    has_answered: bool,
}

impl Observed {
    /// Joins a cluster's objects. One that was not read, or that the user cannot see, is `Null`.
    pub fn new(version: &Version, management: Value, provisioning: Value, fleet: Value) -> Self {
        let objects = Objects {
            version: version.clone(),
            management,
            provisioning,
            fleet,
            fields: Fields::new(),
            has_answered: false,
        };
        let mut observed = Self(Arc::new(objects));
        let mut fields = field::stated(&field::read_cluster(&places::read(&observed)));
        fields.retain(|_, value| !value.is_null());
        if let Some(objects) = Arc::get_mut(&mut observed.0) {
            objects.fields = fields;
        }
        observed
    }

    /// The same cluster after one of its objects has changed.
    pub fn with(&self, object: Object, value: Value) -> Self {
        let Objects { version, management, provisioning, fleet, .. } = &*self.0;
        match object {
            Object::Management => Self::new(version, value, provisioning.clone(), fleet.clone()),
            Object::Provisioning => Self::new(version, management.clone(), value, fleet.clone()),
        }
    }

    /// The same cluster after its Fleet object has changed.
    pub fn with_fleet(&self, fleet: Value) -> Self {
        Self::new(&self.0.version, self.0.management.clone(), self.0.provisioning.clone(), fleet)
    }

    /// The same cluster, which has just answered through Rancher's tunnel.
    pub fn with_tunnel(&self) -> Self {
        Self(Arc::new(Objects { has_answered: true, ..(*self.0).clone() }))
    }

    /// Rancher's id, such as `c-7xk2p`.
    pub fn id(&self) -> &str {
        self.0.management.text("metadata.name")
    }

    /// The name that Rancher shows.
    pub fn name(&self) -> &str {
        self.0.management.text("spec.displayName")
    }

    /// The labels, Rancher's own included.
    pub fn labels(&self) -> BTreeMap<String, String> {
        let labels = json::entries(self.0.management.at("metadata.labels"));
        labels.map(|(key, value)| (key.clone(), value.as_str().unwrap_or_default().into())).collect()
    }

    /// The kind of cluster.
    pub fn kind(&self) -> ClusterKind {
        ClusterKind::of(&self.0.management, &self.0.provisioning)
    }

    /// The agents that this cluster has and this Rancher lets users customize.
    pub fn agents(&self) -> Vec<Agent> {
        let runs = |agent| agent != Agent::Cluster || self.kind() != ClusterKind::Local;
        Agent::ALL.into_iter().filter(|agent| runs(*agent) && agent.is_customizable(self.version())).collect()
    }

    /// The Fleet workspace that it is in.
    pub fn workspace(&self) -> &str {
        let workspace = self.0.management.text("spec.fleetWorkspaceName");
        if workspace.is_empty() { DEFAULT_WORKSPACE } else { workspace }
    }

    /// Whether it has been deleted. Rancher keeps showing it, for seconds or minutes, while it cleans up.
    pub fn is_removing(&self) -> bool {
        [&self.0.management, &self.0.provisioning].iter().any(|object| object.has("metadata.deletionTimestamp"))
    }

    /// Whether Rancher can deploy to the cluster. The agent has two tunnels, and [`Observed::is_connected`] tells of
    /// the second only, which opens late at a restart and never for an agent without its features.
    pub fn has_tunnel(&self) -> bool {
        (self.is_connected() || self.0.has_answered) && !self.is_removing()
    }

    /// Whether Rancher keeps its system agent on the nodes of this imported RKE2 or K3s cluster, for day-2 operations.
    pub(super) fn has_day2_operations(&self, server: &Server) -> bool {
        let is_default = matches!(server.settings.imported_cluster_day2_ops_enabled.as_str(), "" | "true");
        let choice = self.0.management.annotation(OptIn::Day2Operations.annotation()).parse();
        self.can_have_day2_operations()
            && server.features.imported_day_2_ops != Some(false)
            && choice.unwrap_or(is_default)
    }

    pub(super) fn can_have_day2_operations(&self) -> bool {
        let management = &self.0.management;
        let provider = management.at("metadata.labels")["provider.cattle.io"].as_str().unwrap_or_default();
        let is_rke2_or_k3s =
            [management.text("status.driver"), provider].iter().any(|name| ["rke2", "k3s"].contains(name));
        let is_imported = matches!(self.kind(), ClusterKind::Imported | ClusterKind::Capi);
        is_rke2_or_k3s && is_imported && self.version().has(Capability::Day2Operations)
    }

    /// Whether Rancher calls the cluster connected.
    pub fn is_connected(&self) -> bool {
        let management = &self.0.management;
        management.is("Ready") && (management.is("Connected") || self.kind() == ClusterKind::Local)
    }

    /// Whether an agent has ever called in for this cluster.
    pub fn has_connected(&self) -> bool {
        let management = &self.0.management;
        // For the other kinds, Rancher sets the driver before any agent exists.
        let has_dialled = matches!(self.kind(), ClusterKind::Imported | ClusterKind::Capi)
            && !management.text("status.driver").is_empty();
        has_dialled || self.is_connected() || !management.text("status.agentImage").is_empty()
    }

    /// The object that Rancher takes the cluster's settings from.
    pub fn primary(&self) -> Object {
        let follows_twin = !identity::is_management_id(self.id())
            && (self.kind().has_managed_nodes() || !self.version().has(Capability::ManagementLeadsImports));
        if follows_twin { Object::Provisioning } else { Object::Management }
    }

    /// One of the objects, as it was read. It may hold a proxy's password.
    pub fn object(&self, object: Object) -> &Value {
        [&self.0.management, &self.0.provisioning][object as usize]
    }

    /// The cluster as the cluster file would describe it, without passwords and without Rancher's own labels.
    pub fn cluster(&self) -> Cluster {
        let mut value = self.identity();
        for (field, setting) in self.fields().iter().filter(|(field, value)| !is_bookkeeping(field, value)) {
            json::put(&mut value, &field.steps(), logins::without(setting));
        }
        field::read_cluster(&value)
    }

    /// Whether a proxy's address has a login, which [`Observed::cluster`] leaves out.
    pub fn has_proxy_login(&self) -> bool {
        let variables = self.value(&Field(field::ENV_VARS.into())).as_array().into_iter().flatten();
        let mut proxies = variables.filter(|variable| crate::proxy::names_proxy(variable.text("name")));
        proxies.any(|variable| crate::redact::login_in(variable.text("value")).is_some())
    }

    /// A cluster file that holds only this cluster, for a form to edit. Check it with [`Draft::validate_for`].
    pub fn draft(&self) -> Draft {
        let mut cluster = self.cluster();
        // No edit can change a cloud identity or a release, so an unusual one must not stand in the way of edits.
        if cluster.route() != Route::Import {
            let route = Some(Route::Existing);
            let (eks, aks, gke, ack, kubernetes_version, day2_operations) = Default::default();
            cluster = Cluster { route, eks, aks, gke, ack, kubernetes_version, day2_operations, ..cluster };
        }
        Node::from(&json!({"version": FORMAT_VERSION, "clusters": [yaml::value(&cluster)]})).into()
    }

    /// Whether `cluster` could have made this one: the same route and, in a cloud, the same cluster.
    pub fn is_described_by(&self, cluster: &Cluster) -> bool {
        let theirs = field::read_cluster(&self.identity());
        let is_same_cloud = (&theirs.eks, &theirs.aks, &theirs.gke, &theirs.ack)
            == (&cluster.eks, &cluster.aks, &cluster.gke, &cluster.ack);
        cluster.route() == Route::Existing || cluster.route() == theirs.route() && is_same_cloud
    }

    pub(super) fn version(&self) -> &Version {
        &self.0.version
    }

    pub(super) fn management(&self) -> &Value {
        &self.0.management
    }

    pub(super) fn fleet(&self) -> &Value {
        &self.0.fleet
    }

    pub(super) fn fields(&self) -> &Fields {
        &self.0.fields
    }

    pub(super) fn value(&self, field: &Field) -> &Value {
        self.0.fields.get(field).unwrap_or(&Value::Null)
    }

    /// Everything but the settings that can be edited.
    fn identity(&self) -> Value {
        let (spec, kind) = (self.0.management.at("spec"), self.kind());
        let name = if names::dns_label(self.name()).is_ok() { self.name() } else { self.id() };
        let mut identity = json!({"name": name, "route": kind.route().key(), "id": self.id()});
        if self.workspace() != DEFAULT_WORKSPACE {
            identity["fleetWorkspaceName"] = self.workspace().into();
        }
        match kind {
            ClusterKind::Custom => {
                identity["kubernetesVersion"] = self.0.provisioning.at("spec.kubernetesVersion").clone();
            }
            ClusterKind::Registered => {
                for cloud in Cloud::ALL {
                    for (key, field) in cloud.identity_fields() {
                        json::put(&mut identity, &[cloud.key(), key], spec[cloud.config_field()][field].clone());
                    }
                }
            }
            _ => {}
        }
        identity
    }
}

impl fmt::Debug for Observed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Observed({})", self.id())
    }
}

fn is_bookkeeping(field: &Field, value: &Value) -> bool {
    matches!(field.section(), "labels" | "annotations")
        && bookkeeping::is_bookkeeping(field.key(), value.as_str().unwrap_or_default())
}
