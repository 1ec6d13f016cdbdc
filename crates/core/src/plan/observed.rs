//! A cluster as Rancher has it: up to three objects, and the settings that they amount to.

use std::{collections::BTreeMap, fmt, sync::Arc};

use serde_json::Value;

use super::{
    ClusterKind, FORCE_DEPLOY,
    field::{self, Field, Fields},
    json::{self, Json},
    logins, places,
};
use crate::{
    Capability, Draft, Version, identity,
    json::json,
    model::{Agent, Cluster, FORMAT_VERSION, Route},
    render::VERSION_MANAGEMENT,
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

#[derive(PartialEq)]
struct Objects {
    version: Version,
    management: Value,
    provisioning: Value,
    fleet: Value,
    fields: Fields,
}

impl Observed {
    /// Joins a cluster's objects. One that was not read, or that the user cannot see, is `Null`.
    pub fn new(version: &Version, management: Value, provisioning: Value, fleet: Value) -> Self {
        let objects = Objects { version: version.clone(), management, provisioning, fleet, fields: Fields::new() };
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

    /// Whether Rancher reaches the cluster now.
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
        for (field, setting) in self.fields().iter().filter(|(field, _)| !is_systems(field)) {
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
            cluster = Cluster { route, eks: None, aks: None, gke: None, kubernetes_version: None, ..cluster };
        }
        Node::from(&json!({"version": FORMAT_VERSION, "clusters": [yaml::value(&cluster)]})).into()
    }

    /// Whether `cluster` could have made this one: the same route and, in a cloud, the same cluster.
    pub fn is_described_by(&self, cluster: &Cluster) -> bool {
        let theirs = field::read_cluster(&self.identity());
        let is_same_cloud = (&theirs.eks, &theirs.aks, &theirs.gke) == (&cluster.eks, &cluster.aks, &cluster.gke);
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
        let workspace = spec.text("fleetWorkspaceName");
        if !["", Cluster::default().workspace()].contains(&workspace) {
            identity["fleetWorkspaceName"] = workspace.into();
        }
        match kind {
            ClusterKind::Custom => {
                identity["kubernetesVersion"] = self.0.provisioning.at("spec.kubernetesVersion").clone();
            }
            ClusterKind::Registered => {
                const CLOUDS: [(&str, &str, &str, &[&str]); 3] = [
                    ("eks", "displayName", "amazon", &["region"]),
                    ("aks", "clusterName", "azure", &["resourceGroup", "resourceLocation"]),
                    ("gke", "clusterName", "google", &["projectID", "region", "zone"]),
                ];
                for (cloud, name, vendor, place) in CLOUDS {
                    let (config, credential) =
                        (spec.at(&format!("{cloud}Config")), format!("{vendor}CredentialSecret"));
                    let renamed = [("name", name), ("credential", &credential)];
                    for (ours, theirs) in renamed.into_iter().chain(place.iter().map(|key| (*key, *key))) {
                        json::put(&mut identity, &[cloud, ours], config.at(theirs).clone());
                    }
                }
                if spec.has("aliConfig") {
                    identity["route"] = Route::Existing.key().into();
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

/// Whether this is a label or an annotation that Rancher or a tool keeps for itself.
fn is_systems(field: &Field) -> bool {
    let key = field.key();
    let is_tools = ["kubectl.kubernetes.io/", "meta.helm.sh/"].iter().any(|prefix| key.starts_with(prefix));
    matches!(field.section(), "labels" | "annotations")
        && (key.contains("cattle.io") || is_tools || [FORCE_DEPLOY, VERSION_MANAGEMENT].contains(&key))
}
