//! One cluster's objects, joined.

use std::{collections::BTreeMap, fmt, sync::Arc};

use serde_json::{Value, json};

use super::{
    ClusterKind, FleetCluster, Lookup, Malformed, ManagementCluster, Metadata, ProvisioningCluster, objects::typed,
    places,
};
use crate::{
    draft::Draft,
    file::{Agent, Cluster, DEFAULT_WORKSPACE, FORMAT_VERSION, OptIn, Route, bookkeeping, identity, profile::Scoped},
    kubernetes::names,
    secret::{self, Secret, variable},
    server::Server,
    setting::{self, Setting, Values, secrets},
    text::{
        json::{self, Json},
        yaml,
    },
    tree::Node,
    version::{Capability, Version},
};

/// One of the two objects that a cluster's settings are written to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    /// The `management.cattle.io` cluster.
    Management,
    /// The `provisioning.cattle.io` cluster.
    Provisioning,
}

/// A cluster as it was read from Rancher. It is cheap to clone.
#[derive(Clone, PartialEq)]
pub struct Observed(Arc<Objects>);

#[derive(Clone, PartialEq)]
struct Objects {
    version: Version,
    management: Arc<Stored<ManagementCluster>>,
    provisioning: Lookup<Arc<Stored<ProvisioningCluster>>>,
    fleet: Lookup<FleetCluster>,
    values: Secret<Values>,
    /// Whether the cluster has answered through Rancher's tunnel, though Rancher calls it disconnected.
    has_answered: bool,
}

/// An object, with the JSON that patches are made from, so that fields which Drover does not know survive.
#[derive(PartialEq)]
struct Stored<T> {
    typed: T,
    json: Secret<Value>,
}

impl<T: serde::de::DeserializeOwned> Stored<T> {
    fn new(json: Value) -> Result<Arc<Self>, Malformed> {
        Ok(Arc::new(Self { typed: typed(&json)?, json: Secret::new(json) }))
    }
}

impl Observed {
    /// Joins a cluster's objects.
    ///
    /// # Errors
    /// One of them has a field of the wrong type.
    pub fn new(
        version: &Version,
        management: Value,
        provisioning: Lookup<Value>,
        fleet: Lookup<Value>,
    ) -> Result<Self, Malformed> {
        Ok(Self::join(Objects {
            version: version.clone(),
            management: Stored::new(management)?,
            provisioning: provisioning.try_map(|object| Stored::new(object.clone()))?,
            fleet: fleet.try_map(typed)?,
            values: Secret::default(),
            has_answered: false,
        }))
    }

    /// The same cluster after one of its objects has changed.
    ///
    /// # Errors
    /// As [`Observed::new`].
    pub fn with(&self, object: Object, json: Value) -> Result<Self, Malformed> {
        let mut objects = Objects::clone(&self.0);
        match object {
            Object::Management => objects.management = Stored::new(json)?,
            Object::Provisioning => objects.provisioning = Lookup::Found(Stored::new(json)?),
        }
        Ok(Self::join(objects))
    }

    /// The same cluster with its Fleet object.
    ///
    /// # Errors
    /// As [`Observed::new`].
    pub fn with_fleet(&self, fleet: &Lookup<Value>) -> Result<Self, Malformed> {
        Ok(Self(Arc::new(Objects { fleet: fleet.try_map(typed)?, ..Objects::clone(&self.0) })))
    }

    /// The same cluster, which has just answered through Rancher's tunnel.
    pub fn with_tunnel(&self) -> Self {
        Self(Arc::new(Objects { has_answered: true, ..Objects::clone(&self.0) }))
    }

    /// The version of the Rancher that has it.
    pub fn version(&self) -> &Version {
        &self.0.version
    }

    /// Its management object.
    pub fn management(&self) -> &ManagementCluster {
        &self.0.management.typed
    }

    /// Its provisioning object, if that was read.
    pub fn provisioning(&self) -> Option<&ProvisioningCluster> {
        self.0.provisioning.found().map(|stored| &stored.typed)
    }

    /// Its Fleet object.
    pub fn fleet(&self) -> &Lookup<FleetCluster> {
        &self.0.fleet
    }

    /// The metadata of its [primary](Observed::primary) object, if that was read.
    pub fn primary_metadata(&self) -> Option<&Metadata> {
        match self.primary() {
            Object::Management => Some(&self.management().metadata),
            Object::Provisioning => self.provisioning().map(|provisioning| &provisioning.metadata),
        }
    }

    /// One of the objects as JSON, secrets included; `Null` if it was not read.
    pub fn expose_object(&self, object: Object) -> &Value {
        match object {
            Object::Management => self.0.management.json.expose(),
            Object::Provisioning => self.0.provisioning.found().map_or(&Value::Null, |stored| stored.json.expose()),
        }
    }

    /// The settings that it has, secrets included.
    pub fn expose_values(&self) -> &Values {
        self.0.values.expose()
    }

    /// The value of one setting, secrets included; `Null` if it is not set.
    pub fn expose(&self, setting: &Setting) -> &Value {
        self.expose_values().get(setting).unwrap_or(&Value::Null)
    }

    /// Rancher's id, such as `c-7xk2p`.
    pub fn id(&self) -> &str {
        &self.management().metadata.name
    }

    /// The name that Rancher shows.
    pub fn name(&self) -> &str {
        &self.management().spec.display_name
    }

    /// The labels, Rancher's own included.
    pub fn labels(&self) -> &BTreeMap<String, String> {
        &self.management().metadata.labels
    }

    /// The kind of cluster.
    pub fn kind(&self) -> ClusterKind {
        ClusterKind::of(self.management(), self.provisioning())
    }

    /// The agents that this cluster has and this Rancher lets users customize.
    pub fn agents(&self) -> Vec<Agent> {
        let runs = |agent| agent != Agent::Cluster || self.kind() != ClusterKind::Local;
        Agent::ALL.into_iter().filter(|agent| runs(*agent) && agent.is_customizable(self.version())).collect()
    }

    /// The Fleet workspace that it is in.
    pub fn workspace(&self) -> &str {
        let workspace = &self.management().spec.fleet_workspace_name;
        if workspace.is_empty() { DEFAULT_WORKSPACE } else { workspace }
    }

    /// Whether a profile with the scope `rancher` is for this cluster.
    pub fn is_reached_by(&self, profile: &Scoped) -> bool {
        profile.matches_unlisted(self.name(), self.id(), self.labels())
    }

    /// Whether it has been deleted. Rancher keeps showing it, for seconds or minutes, while it cleans up.
    pub fn is_removing(&self) -> bool {
        self.management().metadata.deletion_timestamp.is_some()
            || self.provisioning().is_some_and(|provisioning| provisioning.metadata.deletion_timestamp.is_some())
    }

    /// Whether Rancher can deploy to the cluster. The agent has two tunnels, and [`Observed::is_connected`] tells of
    /// the second only, which opens late at a restart and never for an agent without its features.
    pub fn has_tunnel(&self) -> bool {
        (self.is_connected() || self.0.has_answered) && !self.is_removing()
    }

    /// Whether Rancher has been told to deploy the cluster agent, and had not done so when this was read.
    pub fn is_deploy_forced(&self) -> bool {
        self.management().metadata.annotation(bookkeeping::FORCE_DEPLOY) == Some("true")
    }

    /// Whether Rancher keeps its system agent on the nodes of this imported RKE2 or K3s cluster, for day-2 operations.
    pub fn has_day2_operations(&self, server: &Server) -> bool {
        let is_default = matches!(server.settings.imported_cluster_day2_ops_enabled.as_str(), "" | "true");
        let choice = self.management().metadata.annotation(OptIn::Day2Operations.annotation());
        self.can_have_day2_operations()
            && server.features.imported_day_2_ops != Some(false)
            && choice.and_then(|choice| choice.parse().ok()).unwrap_or(is_default)
    }

    /// Whether it is of the kind that has day-2 operations if they are switched on.
    pub fn can_have_day2_operations(&self) -> bool {
        let is_rke2_or_k3s = |name: &String| matches!(name.as_str(), "rke2" | "k3s");
        let has_distribution = is_rke2_or_k3s(&self.management().status.driver)
            || self.labels().get("provider.cattle.io").is_some_and(is_rke2_or_k3s);
        let is_imported = matches!(self.kind(), ClusterKind::Imported | ClusterKind::Capi);
        has_distribution && is_imported && self.version().has(Capability::Day2Operations)
    }

    /// Whether Rancher calls the cluster connected.
    pub fn is_connected(&self) -> bool {
        let conditions = &self.management().status.conditions;
        conditions.is_true("Ready") && (conditions.is_true("Connected") || self.kind() == ClusterKind::Local)
    }

    /// Whether an agent has ever called in for this cluster.
    pub fn has_connected(&self) -> bool {
        let status = &self.management().status;
        // For the other kinds, Rancher sets the driver before any agent exists.
        let has_dialled = matches!(self.kind(), ClusterKind::Imported | ClusterKind::Capi) && !status.driver.is_empty();
        has_dialled || self.is_connected() || !status.agent_image.is_empty()
    }

    /// The object that Rancher takes the cluster's settings from.
    pub fn primary(&self) -> Object {
        let follows_provisioning = !identity::is_management_id(self.id())
            && (self.kind().has_managed_nodes() || !self.version().has(Capability::ManagementLeadsImports));
        if follows_provisioning { Object::Provisioning } else { Object::Management }
    }

    /// The cluster as the cluster file would describe it, without secrets and without Rancher's own labels.
    pub fn cluster(&self) -> Cluster {
        let mut cluster = self.identity();
        for (setting, value) in self.expose_values().iter().filter(|(setting, value)| !is_bookkeeping(setting, value)) {
            json::put(&mut cluster, &setting.steps(), secrets::for_file(value));
        }
        setting::read_cluster(&cluster)
    }

    /// Whether a proxy's address has a login, which [`Observed::cluster`] leaves out.
    pub fn has_proxy_login(&self) -> bool {
        let variables = self.expose(&Setting::Variables).as_array().into_iter().flatten();
        let mut proxies = variables.filter(|entry| variable::names_proxy(entry.text("name")));
        proxies.any(|entry| secret::login_in_proxy(entry.text("value")).is_some())
    }

    /// A cluster file that holds only this cluster, for a form to edit. Check it with [`Draft::validate_for`].
    pub fn draft(&self) -> Draft {
        let mut cluster = self.cluster();
        // No edit can change a cloud identity or a release, so an unusual one must not stand in the way of edits.
        if cluster.route() != Route::Import {
            cluster = Cluster {
                route: Some(Route::Existing),
                eks: None,
                aks: None,
                gke: None,
                ack: None,
                kubernetes_version: None,
                day2_operations: None,
                ..cluster
            };
        }
        Node::from(&json!({"version": FORMAT_VERSION, "clusters": [yaml::value(&cluster)]})).into()
    }

    /// Whether `cluster` could have made this one: the same route and, in a cloud, the same cluster.
    pub fn is_described_by(&self, cluster: &Cluster) -> bool {
        let theirs = setting::read_cluster(&self.identity());
        let is_same_cloud = (&theirs.eks, &theirs.aks, &theirs.gke, &theirs.ack)
            == (&cluster.eks, &cluster.aks, &cluster.gke, &cluster.ack);
        cluster.route() == Route::Existing || cluster.route() == theirs.route() && is_same_cloud
    }

    /// Works out the settings that the objects amount to.
    fn join(objects: Objects) -> Self {
        let mut observed = Self(Arc::new(objects));
        let mut values = setting::stated(&setting::read_cluster(&places::read(&observed)));
        values.retain(|_, value| !value.is_null());
        Arc::make_mut(&mut observed.0).values = Secret::new(values);
        observed
    }

    /// Everything but the settings that can be edited.
    fn identity(&self) -> Value {
        let name = if names::dns_label(self.name()).is_ok() { self.name() } else { self.id() };
        let mut identity = json!({"name": name, "route": self.kind().route().key(), "id": self.id()});
        if self.workspace() != DEFAULT_WORKSPACE {
            identity["fleetWorkspaceName"] = self.workspace().into();
        }
        match (self.kind(), self.management().spec.cloud()) {
            (ClusterKind::Custom, _) => {
                let release = self.provisioning().and_then(|provisioning| provisioning.spec.kubernetes_version.clone());
                identity["kubernetesVersion"] = release.into();
            }
            (ClusterKind::Registered, Some((cloud, _))) => {
                let config = &self.expose_object(Object::Management)["spec"][cloud.config_field()];
                for (key, field) in cloud.identity_fields() {
                    json::put(&mut identity, &[cloud.key(), key], config[field].clone());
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

fn is_bookkeeping(setting: &Setting, value: &Value) -> bool {
    match setting {
        Setting::Label(key) | Setting::Annotation(key) => {
            bookkeeping::is_bookkeeping(key, value.as_str().unwrap_or_default())
        }
        _ => false,
    }
}
