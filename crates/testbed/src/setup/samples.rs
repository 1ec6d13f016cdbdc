//! The clusters that the test bed starts with.

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

use crate::access::{MEMBER, RESTRICTED};
use crate::controllers::owner::{self, Role};
use crate::controllers::{self, link, twin};
use crate::json::{Json, timestamp};
use crate::model::{CREATOR, VERSION_MANAGEMENT, cloud, management_object, newest_release};
use crate::rancher::Rancher;

/// How many samples it takes to have one of each kind.
pub const KINDS: usize = 13;

const OWNED: [&str; 3] = ["c-shpus", "c-m-custom01", "c-pend1"];
const NUMBERED_TIER: &str = "site";
const SHARED: &str = "c-gke01";
const PENDING: &str = "c-pend1";
const DISCONNECTED: &str = "c-lost1";

/// Creates the samples and lets the controllers bring each to its final state, without their usual pauses.
pub async fn create(rancher: &Rancher) -> Result<()> {
    let mut local = imported("local", "local", json!({"internal": true, "fleetWorkspaceName": "fleet-local"}));
    local.put("metadata.labels", json!({"provider.cattle.io": "k3s"}));
    let samples = every_kind(rancher).into_iter().chain((1..).map(numbered)).take(rancher.options.samples);
    let samples: Vec<_> = [local].into_iter().chain(samples).collect();
    let creations: Vec<_> = samples.into_iter().map(|sample| create_one(rancher, sample)).collect();
    stream::iter(creations).buffer_unordered(8).try_collect::<()>().await?;
    rancher.queue.idle().await?;

    if let Some(cluster) = rancher.clusters.get(SHARED) {
        owner::grant(rancher, &cluster, RESTRICTED, Role::Member).await?;
        owner::grant(rancher, &cluster, MEMBER, Role::Member).await?;
    }
    if rancher.clusters.get(DISCONNECTED).is_some() {
        link::set_connected(rancher, DISCONNECTED, false);
        rancher.queue.idle().await?;
        backdate_conditions(rancher, DISCONNECTED).await?;
    }
    controllers::settle(rancher).await?;
    rancher.queue.set_step(rancher.options.step_millis);
    Ok(())
}

/// Makes a cluster's conditions a day old, so that its disconnect does not look like a restart.
async fn backdate_conditions(rancher: &Rancher, id: &str) -> Result<()> {
    let before = rancher.clusters.get(id).context("the sample is gone")?;
    let mut cluster = Value::clone(&before);
    for condition in cluster["status"]["conditions"].as_array_mut().into_iter().flatten() {
        condition["lastUpdateTime"] = timestamp(-24 * 60).into();
    }
    controllers::save(rancher, &before, &mut cluster).await
}

async fn create_one(rancher: &Rancher, mut sample: Value) -> Result<()> {
    let is_management = sample.namespace().is_empty();
    let id = if is_management { sample.name().to_owned() } else { twin::management_id(&sample) };
    if OWNED.contains(&id.as_str()) {
        sample["metadata"]["annotations"][CREATOR] = RESTRICTED.into();
    }
    if id != PENDING {
        rancher.links.edit(&id, |link| {
            link.simulated = Some(true);
            link.is_numbered_sample = sample.at("metadata.labels")["tier"] == NUMBERED_TIER;
        });
    }
    if is_management { &rancher.clusters } else { &rancher.twins }.ensure(&sample).await?;
    Ok(())
}

fn every_kind(rancher: &Rancher) -> [Value; KINDS] {
    let labelled = |mut cluster: Value, labels: Value| {
        cluster.put("metadata.labels", labels);
        cluster
    };
    let customized = json!({
        "description": "Storefront",
        "clusterAgentDeploymentCustomization": {
            "appendTolerations": [{"key": "dedicated", "operator": "Equal", "value": "platform", "effect": "NoSchedule"}],
        },
    });
    let mut k3s = labelled(
        imported("c-k3s01", "store-k3s", json!({})),
        json!({"env": "prod", "tier": "store", "provider.cattle.io": "k3s"}),
    );
    if rancher.version.since(11) {
        k3s["metadata"]["annotations"][VERSION_MANAGEMENT] = "false".into();
    }
    let mut hosted = cloud::identity("eks", "analytics");
    hosted["imported"] = false.into();
    hosted["nodeGroups"] = json!([{"nodegroupName": "general", "desiredSize": 3, "minSize": 1, "maxSize": 5}]);
    let pool = json!({"name": "all", "quantity": 3, "etcdRole": true, "controlPlaneRole": true, "workerRole": true,
        "machineConfigRef": {"kind": "Amazonec2Config", "name": "nc-build-all"}});
    let rke = |distribution, config| json!({"kubernetesVersion": newest_release(rancher.version, distribution), "rkeConfig": config});
    [
        labelled(imported("c-shpeu", "shop-eu", customized), json!({"env": "prod", "tier": "store"})),
        labelled(imported("c-shpus", "shop-us", json!({})), json!({"env": "prod", "tier": "store"})),
        k3s,
        labelled(
            imported("c-eks01", "payments", json!({"eksConfig": cloud::identity("eks", "payments")})),
            json!({"env": "prod"}),
        ),
        labelled(
            imported("c-aks01", "billing", json!({"aksConfig": cloud::identity("aks", "billing")})),
            json!({"env": "prod"}),
        ),
        labelled(
            imported(SHARED, "search", json!({"gkeConfig": cloud::identity("gke", "search")})),
            json!({"env": "staging"}),
        ),
        labelled(imported("c-host1", "analytics", json!({"eksConfig": hosted})), json!({"env": "staging"})),
        labelled(
            provisioned("c-m-custom01", "edge-rke2", rke("rke2", json!({}))),
            json!({"env": "prod", "tier": "edge"}),
        ),
        labelled(
            provisioned("c-m-custom02", "edge-k3s", rke("k3s", json!({}))),
            json!({"env": "staging", "tier": "edge"}),
        ),
        labelled(
            provisioned("c-m-driver01", "build", rke("rke2", json!({"machinePools": [pool]}))),
            json!({"env": "dev"}),
        ),
        labelled(provisioned("c-m-import01", "warehouse", json!({})), json!({"env": "dev"})),
        labelled(imported(PENDING, "new-lab", json!({})), json!({"env": "dev"})),
        labelled(imported(DISCONNECTED, "old-lab", json!({})), json!({"env": "dev"})),
    ]
}

fn numbered(number: usize) -> Value {
    let mut cluster = imported(&format!("c-{number:05}"), &format!("site-{number:05}"), json!({}));
    cluster.put("metadata.labels", json!({"env": (["prod", "staging", "dev"][number % 3]), "tier": NUMBERED_TIER}));
    cluster
}

fn imported(id: &str, name: &str, mut spec: Value) -> Value {
    spec["displayName"] = name.into();
    management_object("Cluster", id, json!({"spec": spec}))
}

fn provisioned(id: &str, name: &str, spec: Value) -> Value {
    let metadata = json!({"name": name, "namespace": "fleet-default", "annotations": {twin::CHOSEN_ID: id}});
    json!({"apiVersion": "provisioning.cattle.io/v1", "kind": "Cluster", "metadata": metadata, "spec": spec})
}
