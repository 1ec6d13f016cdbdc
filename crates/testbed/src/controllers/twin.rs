//! Keeps a cluster's management and provisioning objects in step, copying from whichever is primary.

use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::connection;
use crate::json::Json;
use crate::manifest::registry;
use crate::model::state::condition;
use crate::model::{ADMINISTRATED, CLUSTER_AGENT, FLEET_AGENT, WEBHOOK, is_management_id, management_object, shape};
use crate::rancher::{MANAGEMENT, Rancher};
use crate::store::Resource;

pub const CHOSEN_ID: &str = "provisioning.cattle.io/management-cluster-name";
/// Lists the labels and annotations that were copied, so that removing one from the source removes the copy.
const COPIED: &str = "objectset.rio.cattle.io/applied";

/// The id of the management cluster that a provisioning cluster has or will have.
pub fn management_id(twin: &Value) -> String {
    if is_management_id(twin.name()) {
        return twin.name().to_owned();
    }
    match twin.annotation(CHOSEN_ID) {
        "" => format!("c-m-{}", &hex::encode(Sha256::digest(twin.text("metadata.uid")))[..8]),
        id => id.to_owned(),
    }
}

pub fn of(rancher: &Rancher, id: &str) -> Option<Arc<Value>> {
    rancher.twins.get(&rancher.queue.twin(id)?)
}

/// Makes the management object for a cluster that began as a provisioning object.
pub async fn create_management(rancher: &Rancher, id: &str) -> Result<()> {
    let twin = of(rancher, id).filter(|twin| !is_management_id(twin.name()));
    if let Some(twin) = twin.filter(|_| rancher.clusters.get(id).is_none() && rancher.queue.paused_for(id, "create")) {
        let mut cluster = management_object("Cluster", id, json!({"spec": {"fleetWorkspaceName": twin.namespace()}}));
        copy_from_twin(rancher, &twin, &mut cluster);
        rancher.clusters.ensure(&cluster).await?;
    }
    Ok(())
}

/// Overwrites the management object's fields where the provisioning object is primary.
pub fn copy_to_management(rancher: &Rancher, cluster: &mut Value) {
    let Some(twin) = of(rancher, cluster.name()).filter(|twin| !is_management_id(twin.name())) else { return };
    if twin.has("spec.rkeConfig") || !rancher.version.since(11) {
        copy_from_twin(rancher, &twin, cluster);
    }
}

/// Makes or updates the twin of a cluster that began as a management object, and reports status on any twin.
pub async fn update_twin(rancher: &Rancher, cluster: &Value) -> Result<()> {
    let id = cluster.name();
    let mut twin = of(rancher, id);
    if is_management_id(id) {
        let workspace = Some(cluster.text("spec.fleetWorkspaceName")).filter(|name| !name.is_empty());
        let workspace = workspace.unwrap_or("default");
        if let Some(moved) = twin.take_if(|twin| twin.namespace() != workspace) {
            rancher.queue.forget_twin(id);
            rancher.twins.delete(&moved.key()).await?;
            rancher.fleet.delete(&moved.key()).await?;
        }
        if !prepare_workspace(rancher, workspace).await? {
            return Ok(());
        }
        let blank = json!({"apiVersion": "provisioning.cattle.io/v1", "kind": "Cluster", "metadata": {"name": id, "namespace": workspace}, "spec": {}});
        let mut wanted = twin.as_deref().cloned().unwrap_or(blank);
        copy_metadata(cluster, &mut wanted, is_exported);
        mark_owner(&mut wanted, "provisioning-cluster-create", cluster);
        copy_fields(&cluster["spec"], &mut wanted, &customizations(rancher));
        twin = Some(match twin {
            None => rancher.twins.ensure(&wanted).await?,
            Some(twin) if *twin == wanted => twin,
            Some(_) => rancher.twins.replace(&wanted).await?,
        });
    }
    let Some(twin) = twin else { return Ok(()) };
    let mut status = json!({
        "clusterName": id,
        "fleetWorkspaceName": twin.namespace(),
        "observedGeneration": twin.at("metadata.generation"),
        "conditions": cluster.items("status.conditions"),
    });
    if connection::silently_awaits_nodes(rancher, cluster) {
        let reconciling = json!({"type": "Reconciling", "status": "True", "reason": "Reconciling"});
        status["conditions"] = [cluster.items("status.conditions"), &[reconciling]].concat().into();
    }
    // Once ready, a twin stays ready.
    status.put(
        "ready",
        (*twin.at("status.ready") == true || condition(cluster, "Ready") == "True").then_some(true).into(),
    );
    status.put("agentDeployed", (condition(cluster, "AgentDeployed") == "True").then_some(true).into());
    rancher.twins.set_status(&twin, &status).await
}

/// Whether a label or annotation is copied from a management cluster to its other objects.
pub fn is_exported(key: &str) -> bool {
    !key.contains("cattle.io/") && !key.starts_with("kubectl.kubernetes.io/")
}

fn copy_from_twin(rancher: &Rancher, twin: &Value, cluster: &mut Value) {
    copy_metadata(twin, cluster, |key| !key.starts_with("objectset.rio.cattle.io/"));
    mark_owner(cluster, "cluster-create", twin);
    cluster["metadata"]["annotations"][ADMINISTRATED] = twin.has("spec.rkeConfig").to_string().into();
    let mut fields = customizations(rancher);
    fields.push("agentEnvVars");
    copy_fields(&twin["spec"], cluster, &fields);

    let selected =
        twin.items("spec.rkeConfig.machineSelectorConfig").iter().filter(|entry| !entry.has("machineLabelSelector"));
    let configs =
        [twin.at("spec.rkeConfig.machineGlobalConfig")].into_iter().chain(selected.map(|entry| &entry["config"]));
    let own_registry = configs.map(|config| config.text("system-default-registry")).find(|url| !url.is_empty());
    let url = own_registry.map_or_else(|| rancher.setting("system-default-registry"), str::to_owned);
    let spec = &mut cluster["spec"];
    spec["displayName"] = twin.name().into();
    spec["description"] = twin.annotation("field.cattle.io/description").into();
    spec["desiredAgentImage"] = registry::in_registry(&url, &rancher.setting("agent-image")).into();
    spec.put("clusterSecrets.privateRegistryURL", (!url.is_empty()).then_some(url).into());
    *spec = shape::typed_spec(spec);
}

fn customizations(rancher: &Rancher) -> Vec<&'static str> {
    [CLUSTER_AGENT, FLEET_AGENT].into_iter().chain(rancher.version.since(15).then_some(WEBHOOK)).collect()
}

fn copy_fields(spec: &Value, target: &mut Value, fields: &[&str]) {
    fields.iter().for_each(|field| target["spec"].put(field, spec[field].clone()));
}

/// Records which object another was made from, as Rancher's `apply` library does.
pub fn mark_owner(target: &mut Value, set: &str, owner: &Value) {
    let annotations = &mut target["metadata"]["annotations"];
    annotations["objectset.rio.cattle.io/id"] = set.into();
    annotations["objectset.rio.cattle.io/owner-gvk"] = format!("{}, Kind=Cluster", owner.text("apiVersion")).into();
    annotations["objectset.rio.cattle.io/owner-name"] = owner.name().into();
    annotations["objectset.rio.cattle.io/owner-namespace"] = owner.namespace().into();
}

/// Whether a workspace exists, making its namespace if need be. Rancher makes the default workspace itself.
async fn prepare_workspace(rancher: &Rancher, name: &str) -> Result<bool> {
    if rancher.namespaces.get(name).is_some() {
        return Ok(true);
    }
    let workspaces = rancher.store(&Resource::new(MANAGEMENT, "fleetworkspaces")).await?;
    if name == rancher.setting("fleet-default-workspace-name") {
        workspaces.ensure(&management_object("FleetWorkspace", name, json!({}))).await?;
    }
    if workspaces.get(name).is_none() {
        return Ok(false);
    }
    rancher.namespaces.ensure(&json!({"metadata": {"name": name}})).await?;
    Ok(true)
}

pub fn copy_metadata(source: &Value, target: &mut Value, is_copied: fn(&str) -> bool) {
    let previous: Value = serde_json::from_str(target.annotation(COPIED)).unwrap_or_default();
    let mut copied = json!({});
    for part in ["labels", "annotations"] {
        let mut entries = target["metadata"][part].as_object().cloned().unwrap_or_default();
        entries.retain(|key, _| !previous.items(part).iter().any(|copied| copied == key));
        let fresh: Vec<_> = source["metadata"].entries(part).filter(|(key, _)| is_copied(key)).collect();
        entries.extend(fresh.iter().map(|(key, value)| ((*key).clone(), (*value).clone())));
        let mut keys: Vec<_> = fresh.iter().map(|(key, _)| key.as_str()).collect();
        keys.sort_unstable();
        copied[part] = keys.into();
        target["metadata"].put(part, (!entries.is_empty()).then_some(entries).into());
    }
    target["metadata"]["annotations"][COPIED] = copied.to_string().into();
}
