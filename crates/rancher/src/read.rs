//! Reads clusters through Steve, which serves every user, whatever their access to `local`.

use std::collections::HashMap;

use drover_core::{
    identity,
    plan::{Object, Observed, json::Json},
};
use serde_json::Value;

use crate::{
    Rancher, Result,
    client::{Client, escaped},
};

/// The management clusters in Kubernetes' own API, which only users with access to `local` may call.
pub(crate) const MANAGEMENT_CLUSTERS: &str = "/apis/management.cattle.io/v3/clusters";
/// Steve's names for a cluster's three objects.
pub(crate) const TYPES: [&str; 3] =
    ["management.cattle.io.cluster", "provisioning.cattle.io.cluster", "fleet.cattle.io.cluster"];
/// The label that ties a Fleet cluster to its id.
const FLEET_OWNER: &str = "management.cattle.io/cluster-name";
/// The parts of those objects that Drover uses. The whole `spec` is needed, since a patch is made from it.
const USED: [(&str, &[&str]); 3] = [
    ("", &["spec"]),
    ("metadata.", &["name", "namespace", "uid", "resourceVersion", "labels", "annotations", "state"]),
    (
        "status.",
        &[
            "conditions",
            "driver",
            "provider",
            "version.gitVersion",
            "agentImage",
            "appliedAgentEnvVars",
            "appliedClusterAgentDeploymentCustomization",
            "appliedWebhookDeploymentCustomization",
            "clusterName",
            "agent",
            "agentConfigChanged",
            "agentTolerationsHash",
            "agentAffinityHash",
            "agentResourcesHash",
            "agentEnvVarsHash",
            "agentSchedulingCustomizationHash",
        ],
    ),
];

/// How much to read of each cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Enough to plan and to export.
    Settings,
    /// Also Fleet's objects, which tell whether the Fleet agent has its settings.
    State,
}

/// All pages of a list.
#[derive(Default)]
pub(crate) struct List {
    pub items: Vec<Value>,
    /// Where a watch goes on from. There is none if the user may not list the type.
    pub revision: Option<String>,
}

impl Rancher {
    /// Every cluster that the user may see.
    ///
    /// # Errors
    /// Rancher cannot be reached, or refuses.
    pub async fn clusters(&self, depth: Depth) -> Result<Vec<Observed>> {
        Ok(self.snapshot(depth).await?.0)
    }

    /// One cluster, fresh and with its Fleet object. [`Observed::draft`] makes a form's document of it.
    ///
    /// # Errors
    /// As [`Rancher::clusters`]; [`Error::is_unseen`](crate::Error::is_unseen) if the user has no such cluster.
    pub async fn cluster(&self, id: &str) -> Result<Observed> {
        let cluster = self.settings_of(id).await?;
        let workspace = cluster.object(Object::Management).text("spec.fleetWorkspaceName");
        let name = Some(cluster.object(Object::Provisioning).text("metadata.name")).filter(|name| !name.is_empty());
        let fleet = self.part(TYPES[2], workspace, name.unwrap_or(id)).await?;
        Ok(cluster.with_fleet(fleet))
    }

    /// One cluster without its Fleet object. A read by id never comes from Steve's cache, which can lag.
    pub(crate) async fn settings_of(&self, id: &str) -> Result<Observed> {
        let path = format!("/v1/{}s/{}?{}", TYPES[0], escaped(id), used_fields());
        let management = self.client().get("read the cluster", path).await?;
        let mut twin = self.namesake(&management).await?;
        // The cluster may have been renamed or moved since its provisioning object made it.
        if twin.is_null() && !identity::is_management_id(id) {
            twin = self.all(TYPES[1]).await?.items.into_iter().find(|twin| owner(twin) == id).unwrap_or_default();
        }
        Ok(Observed::new(&self.server().version, management, twin, Value::Null))
    }

    /// The clusters, and the revision of each of [`TYPES`].
    pub(crate) async fn snapshot(&self, depth: Depth) -> Result<(Vec<Observed>, [Option<String>; 3])> {
        let fleet = async { if depth == Depth::State { self.all(TYPES[2]).await } else { Ok(List::default()) } };
        let (management, twins, fleet) = futures::try_join!(self.all(TYPES[0]), self.all(TYPES[1]), fleet)?;
        let by_owner = |items: Vec<Value>| -> HashMap<String, Value> {
            items.into_iter().map(|item| (owner(&item).to_owned(), item)).collect()
        };
        let (mut twin_of, mut fleet_of) = (by_owner(twins.items), by_owner(fleet.items));
        let mut clusters = Vec::new();
        for management in management.items {
            let id = management.text("metadata.name");
            // The lists are not one snapshot, so a cluster that was just made may be in only one of them.
            let twin = match twin_of.remove(id).filter(|_| !identity::is_management_id(id)) {
                Some(twin) => twin,
                None => self.namesake(&management).await?,
            };
            let fleet = fleet_of.remove(id).unwrap_or_default();
            clusters.push(Observed::new(&self.server().version, management, twin, fleet));
        }
        Ok((clusters, [management.revision, twins.revision, fleet.revision]))
    }

    /// The provisioning object that made this management cluster, if it still goes by the same name.
    async fn namesake(&self, management: &Value) -> Result<Value> {
        let id = management.text("metadata.name");
        if identity::is_management_id(id) {
            return Ok(Value::Null);
        }
        let (workspace, name) = (management.text("spec.fleetWorkspaceName"), management.text("spec.displayName"));
        let twin = self.part(TYPES[1], workspace, name).await?;
        // Rancher records the id a moment after it has made the management cluster.
        Ok(if ["", id].contains(&owner(&twin)) { twin } else { Value::Null })
    }

    /// A provisioning or Fleet object, or `Null`.
    pub(crate) async fn part(&self, kind: &str, namespace: &str, name: &str) -> Result<Value> {
        if namespace.is_empty() {
            return Ok(Value::Null);
        }
        let path = format!("/v1/{kind}s/{}/{}?{}", escaped(namespace), escaped(name), used_fields());
        self.client().find("read the cluster", path).await
    }

    pub(crate) async fn all(&self, kind: &str) -> Result<List> {
        match self.client().list("list the clusters", &format!("/v1/{kind}s?{}&", used_fields())).await {
            // Steve hides a type from a user who has no object of it. Everyone has the management type.
            Err(error) if error.is_unseen() && kind != TYPES[0] => Ok(List::default()),
            other => other,
        }
    }
}

impl Client {
    /// Follows Steve's pages. `path` ends in `?` or `&`. With its SQL cache, Steve sends everything at once.
    pub(crate) async fn list(&self, action: &'static str, path: &str) -> Result<List> {
        let (mut list, mut next) = (List::default(), String::new());
        loop {
            let mut page = self.get(action, format!("{path}limit=500{next}")).await?;
            list.revision.get_or_insert_with(|| page.text("revision").into());
            if let Some(Value::Array(items)) = page.get_mut("data") {
                list.items.append(items);
            }
            match page.text("continue") {
                "" => return Ok(list),
                token => next = format!("&continue={}", escaped(token)),
            }
        }
    }
}

/// The id of the cluster that a provisioning or Fleet object belongs to.
pub(crate) fn owner(object: &Value) -> &str {
    let label = || object.at("metadata.labels")[FLEET_OWNER].as_str();
    object.at("status.clusterName").as_str().or_else(label).unwrap_or_default()
}

/// The query that trims Steve's answers to [`USED`].
pub(crate) fn used_fields() -> String {
    let paths = USED.iter().flat_map(|(section, keys)| keys.iter().map(move |key| format!("include={section}{key}")));
    paths.collect::<Vec<_>>().join("&")
}
