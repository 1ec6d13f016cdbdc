//! The Cluster API operator, which gives each CAPIProvider its controller, and the add-on provider for Fleet (CAAPF).

use anyhow::Result;
use serde_json::{Value, json};

use super::{APPS, CONTROLLER, PROVIDERS, add_webhook, delete, deploy, import, list, put, running};
use crate::json::{Json, timestamp};
use crate::rancher::Rancher;

const CAAPF: &str = "caapf-controller-manager";
pub const CAAPF_FINALIZER: &str = "fleet.addons.cluster.x-k8s.io";

pub async fn add(rancher: &Rancher, key: &str, secret: &str) -> Result<()> {
    let fields = json!({"kind": "CAPIProvider", "spec": {"configSecret": {"name": secret}}});
    put(rancher, PROVIDERS, "capiproviders", key, fields).await
}

pub async fn reconcile(rancher: &Rancher) -> Result<()> {
    if running(rancher, CONTROLLER).await?.is_none() {
        return Ok(());
    }
    let providers = list(rancher, PROVIDERS, "capiproviders").await?;
    for provider in providers.iter().filter(|provider| !provider.has("status")) {
        let name = match provider.name() {
            "cluster-api" => "capi",
            "fleet" => "caapf",
            name => name,
        };
        deploy(rancher, &format!("{}/{name}-controller-manager", provider.namespace()), "").await?;
        for kind in ["mutating", "validating"].into_iter().filter(|_| name != "caapf") {
            add_webhook(rancher, kind, &format!("{name}-"), provider.namespace()).await?;
        }
        put(rancher, PROVIDERS, "capiproviders", &provider.key(), json!({"status": {"phase": "Ready"}})).await?;
    }
    match running(rancher, CAAPF).await? {
        Some(_) if providers.iter().any(|provider| provider.name() == "fleet") => add_fleet_clusters(rancher).await,
        Some(deployment) => delete(rancher, APPS, "deployments", &deployment.key()).await,
        None => Ok(()),
    }
}

async fn add_fleet_clusters(rancher: &Rancher) -> Result<()> {
    for cluster in import::clusters(rancher).await?.iter().filter(|cluster| import::is_wanted(rancher, cluster)) {
        let is_excluded =
            cluster.at("metadata.labels").get("cluster-api.cattle.io/disable-fleet-auto-import").is_some();
        if is_excluded || rancher.fleet.get(&cluster.key()).is_some() {
            continue;
        }
        import::set_finalizer(rancher, cluster, CAAPF_FINALIZER, true).await?;
        let metadata =
            json!({"name": cluster.name(), "namespace": cluster.namespace(), "labels": cluster.at("metadata.labels")});
        let spec = json!({"kubeConfigSecret": format!("{}-kubeconfig", cluster.name())});
        let fleet: Value =
            json!({"apiVersion": "fleet.cattle.io/v1alpha1", "kind": "Cluster", "metadata": metadata, "spec": spec});
        let fleet = rancher.fleet.ensure(&fleet).await?;
        rancher.fleet.set_status(&fleet, &json!({"agent": {"lastSeen": timestamp(0)}})).await?;
    }
    Ok(())
}
