//! The state that the stand-in's routes and controllers share.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};

use anyhow::Result;
use serde_json::Value;
use tokio::sync::Mutex;

use crate::access::User;
use crate::client::Client;
use crate::controllers::downstream::Downstream;
use crate::controllers::link::Links;
use crate::controllers::queue::Queue;
use crate::controllers::twin;
use crate::json::Json;
use crate::options::Options;
use crate::server::faults::Faults;
use crate::server::steve::freeze::Freeze;
use crate::server::steve::types::Types;
use crate::store::{Listener, Resource, Store};
use crate::version::Version;

pub const MANAGEMENT: &str = "/apis/management.cattle.io/v3";
pub const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";
/// Who the controllers are to Kubernetes.
pub const CONTROLLER: &str = "system:serviceaccount:cattle-system:rancher";

/// A real Rancher waits about 27 seconds.
const TUNNEL_HANG_STEPS: u64 = 3;

pub struct Rancher {
    pub options: Options,
    pub version: Version,
    /// Where the stand-in listens, which is not the `server-url` setting.
    pub url: String,
    pub admin: User,
    pub restricted: User,
    pub member: User,
    /// The `local` cluster, with the controllers' rights.
    pub local: Client,
    pub downstream: Option<Downstream>,
    pub queue: Arc<Queue>,
    pub links: Links,
    pub faults: Faults,
    pub types: Types,
    pub freeze: Freeze,
    /// Whether new clusters stay in the stage before `Pending`.
    pub holds_new_clusters: AtomicBool,
    /// How long a call to a cluster without a tunnel waits for one.
    pub tunnel_hang_millis: AtomicU64,
    /// Held while Norman checks that a cluster's name is free and takes it.
    pub naming: Mutex<()>,

    pub clusters: Arc<Store>,
    /// The provisioning clusters.
    pub twins: Arc<Store>,
    pub fleet: Arc<Store>,
    pub tokens: Arc<Store>,
    pub settings: Arc<Store>,
    pub features: Arc<Store>,
    pub namespaces: Arc<Store>,
    pub secrets: Arc<Store>,
    pub roles: Arc<Store>,
    pub role_bindings: Arc<Store>,
    pub cluster_roles: Arc<Store>,
    pub cluster_role_bindings: Arc<Store>,
    stores: Mutex<HashMap<String, Arc<Store>>>,
}

impl Rancher {
    /// Starts watching the `local` cluster, in which Rancher's resource types must exist.
    pub async fn new(
        options: Options,
        url: String,
        local: Client,
        downstream: Option<Downstream>,
        queue: Arc<Queue>,
    ) -> Result<Self> {
        let mut stores = HashMap::new();
        let mut watch = async |root: &str, plural: &str, react: fn(&Queue, &Value, bool)| {
            let queue = Arc::clone(&queue);
            let listener: Listener = Box::new(move |object, removed| react(&queue, object, removed));
            let store = Store::start(&local, Resource::new(root, plural), listener).await?;
            stores.insert(store.resource.collection(""), Arc::clone(&store));
            anyhow::Ok(store)
        };
        let in_cluster_namespace = |queue: &Queue, object: &Value, _| queue.add(object.namespace());
        let affects_all = |queue: &Queue, _: &Value, _| queue.add_all();
        // Any Secret that does not hold a token may be a pull secret, which any cluster may use.
        let secret_changed = |queue: &Queue, secret: &Value, _| {
            if secret.name().starts_with("crt-token-") { queue.add(secret.namespace()) } else { queue.add_all() }
        };
        let fleet_changed = |queue: &Queue, object: &Value, _| {
            queue.add(object.at("metadata.labels")["management.cattle.io/cluster-name"].as_str().unwrap_or_default());
        };
        let twin_changed = |queue: &Queue, twin: &Value, removed| {
            queue.twin_changed(&twin::management_id(twin), twin.key(), removed);
        };
        Ok(Self {
            clusters: watch(MANAGEMENT, "clusters", |queue, cluster, removed| {
                queue.cluster_changed(cluster.name(), removed)
            })
            .await?,
            twins: watch("/apis/provisioning.cattle.io/v1", "clusters", twin_changed).await?,
            fleet: watch("/apis/fleet.cattle.io/v1alpha1", "clusters", fleet_changed).await?,
            tokens: watch(MANAGEMENT, "clusterregistrationtokens", in_cluster_namespace).await?,
            settings: watch(MANAGEMENT, "settings", affects_all).await?,
            features: watch(MANAGEMENT, "features", affects_all).await?,
            namespaces: watch("/api/v1", "namespaces", |_, _, _| ()).await?,
            secrets: watch("/api/v1", "secrets", secret_changed).await?,
            roles: watch(RBAC, "roles", |_, _, _| ()).await?,
            role_bindings: watch(RBAC, "rolebindings", |_, _, _| ()).await?,
            cluster_roles: watch(RBAC, "clusterroles", |_, _, _| ()).await?,
            cluster_role_bindings: watch(RBAC, "clusterrolebindings", |_, _, _| ()).await?,
            stores: Mutex::new(stores),
            version: options.version,
            admin: User::new(crate::access::ADMIN, "admin"),
            restricted: User::new(crate::access::RESTRICTED, "restricted"),
            member: User::new(crate::access::MEMBER, "member"),
            freeze: Freeze::default(),
            holds_new_clusters: AtomicBool::default(),
            tunnel_hang_millis: AtomicU64::new(options.step_millis * TUNNEL_HANG_STEPS),
            links: Links::default(),
            faults: Faults::default(),
            types: Types::default(),
            naming: Mutex::default(),
            options,
            url,
            local,
            downstream,
            queue,
        })
    }

    /// The copy of any resource, which starts on first use as Steve's cache does.
    pub async fn store(&self, resource: &Resource) -> Result<Arc<Store>> {
        let mut stores = self.stores.lock().await;
        let path = resource.collection("");
        if !stores.contains_key(&path) {
            stores.insert(path.clone(), Store::start(&self.local, resource.clone(), Box::new(|_, _| ())).await?);
        }
        Ok(Arc::clone(&stores[&path]))
    }

    /// The resources that have a copy so far.
    pub async fn cached_resources(&self) -> Vec<Resource> {
        self.stores.lock().await.values().map(|store| store.resource.clone()).collect()
    }

    pub fn users(&self) -> [&User; 3] {
        [&self.admin, &self.restricted, &self.member]
    }

    /// The `local` cluster with one user's rights.
    pub fn local_as(&self, user: &User) -> Client {
        self.local.acting_as(user.id, "system:cattle:authenticated")
    }

    pub fn setting(&self, name: &str) -> String {
        self.settings.get(name).map(|setting| setting_value(&setting).to_owned()).unwrap_or_default()
    }

    pub fn feature(&self, name: &str) -> bool {
        let Some(feature) = self.features.get(name) else { return false };
        let value =
            ["status.lockedValue", "spec.value", "status.default"].iter().find_map(|path| feature.at(path).as_bool());
        value.unwrap_or_default()
    }
}

/// A setting's value, or else its default.
pub fn setting_value(setting: &Value) -> &str {
    if setting.text("value").is_empty() { setting.text("default") } else { setting.text("value") }
}
