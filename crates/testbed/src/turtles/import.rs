//! Turtles' import controller. An imported cluster gets a simulated agent.

use anyhow::Result;
use serde_json::{Value, json};

use super::providers::CAAPF_FINALIZER;
use super::{CATALOG, CONTROLLER, EXTERNALLY_MANAGED, capi_version, chart, list, running};
use crate::json::Json;
use crate::model::management_object;
use crate::model::state::condition;
use crate::rancher::{MANAGEMENT, Rancher};
use crate::random;
use crate::store::Resource;

const LABEL: &str = "cluster-api.cattle.io/rancher-auto-import";
const OWNER: &str = "cluster-api.cattle.io/capi-cluster-owner";
const OWNER_NAMESPACE: &str = "cluster-api.cattle.io/capi-cluster-owner-ns";
const FINALIZER: &str = "capicluster.turtles.cattle.io";

pub async fn reconcile(rancher: &Rancher) -> Result<()> {
    let Some(turtles) = running(rancher, CONTROLLER).await? else { return Ok(()) };
    let gates = turtles.at("spec.template.spec.containers")[0]["args"][0].text("");
    let apps = list(rancher, CATALOG, "apps").await?;
    let is_early = apps.iter().any(|app| chart::numbers(app.text("spec.chart.metadata.version")).0 == 14);
    let is_off = gates.contains("use-caapf=false");
    let annotates = !(is_early || is_off || gates.contains("addon-provider-fleet=false"));
    let imported = list(rancher, MANAGEMENT, "clusters").await?;
    for cluster in clusters(rancher).await? {
        let is_its = |own: &&Value| {
            let labels = own.at("metadata.labels");
            labels[OWNER] == cluster.name() && labels[OWNER_NAMESPACE] == cluster.namespace()
        };
        match imported.iter().find(is_its) {
            _ if cluster.at("metadata.annotations").get("imported").is_some() => {}
            Some(management) if management.has("metadata.deletionTimestamp") => {
                let mark = json!({"metadata": {"annotations": {"imported": "true"}}});
                let marked = rancher.local.patch(&resource(rancher).object(&cluster.key()), &mark).await?;
                set_finalizer(rancher, &marked, FINALIZER, false).await?;
                let path = rancher.clusters.resource.object(management.name());
                rancher.local.patch(&path, &json!({"metadata": {"finalizers": null}})).await?;
            }
            Some(management) => {
                let is_annotated = !management.annotation(EXTERNALLY_MANAGED).is_empty();
                if if is_annotated { is_off } else { annotates } {
                    let patch = json!({"metadata": {"annotations": {EXTERNALLY_MANAGED: annotates.then_some("true")}}});
                    rancher.local.patch(&rancher.clusters.resource.object(management.name()), &patch).await?;
                }
                if is_off {
                    set_finalizer(rancher, &cluster, CAAPF_FINALIZER, false).await?;
                }
            }
            None if is_wanted(rancher, &cluster) => create(rancher, &cluster, annotates).await?,
            None => {}
        }
    }
    Ok(())
}

pub async fn clusters(rancher: &Rancher) -> Result<Vec<Value>> {
    list(rancher, &resource(rancher).root, "clusters").await
}

/// Whether its control plane is up, and its own label or else its namespace's asks for it.
pub fn is_wanted(rancher: &Rancher, cluster: &Value) -> bool {
    let is_up = match rancher.version.since(14) {
        true => condition(cluster, "ControlPlaneAvailable") == "True",
        false => *cluster.at("status.controlPlaneReady") == true,
    };
    let namespace = rancher.namespaces.get(cluster.namespace()).unwrap_or_default();
    let label = [cluster, &namespace].into_iter().find_map(|object| object.at("metadata.labels").get(LABEL));
    is_up && label.is_some_and(|label| label == "true")
}

pub async fn set_finalizer(rancher: &Rancher, cluster: &Value, finalizer: &str, is_wanted: bool) -> Result<()> {
    let mut finalizers = cluster.items("metadata.finalizers").to_vec();
    if finalizers.contains(&finalizer.into()) != is_wanted {
        finalizers.retain(|own| own != finalizer);
        finalizers.extend(is_wanted.then(|| finalizer.into()));
        let metadata = json!({"finalizers": finalizers, "resourceVersion": cluster.at("metadata.resourceVersion")});
        rancher.local.patch(&resource(rancher).object(&cluster.key()), &json!({"metadata": metadata})).await?;
    }
    Ok(())
}

async fn create(rancher: &Rancher, cluster: &Value, annotates: bool) -> Result<()> {
    set_finalizer(rancher, cluster, FINALIZER, true).await?;
    let id = format!("c-{}", random::text(5));
    let mut management = management_object("Cluster", &id, json!({"spec": {"displayName": cluster.name()}}));
    let metadata = &mut management["metadata"];
    metadata["labels"] =
        json!({OWNER: cluster.name(), OWNER_NAMESPACE: cluster.namespace(), "cluster-api.cattle.io/owned": ""});
    metadata["annotations"] = json!({"field.cattle.io/no-creator-rbac": "true"});
    metadata["finalizers"] = json!([FINALIZER]);
    if annotates {
        metadata["annotations"][EXTERNALLY_MANAGED] = "true".into();
    }
    rancher.links.edit(&id, |link| link.simulated = Some(true));
    rancher.clusters.ensure(&management).await.map(drop)
}

fn resource(rancher: &Rancher) -> Resource {
    Resource::new(&format!("/apis/{}", capi_version(rancher)), "clusters")
}
