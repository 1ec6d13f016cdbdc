//! How a cluster connects, and the ways in which it looks or is disconnected.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use drover_testbed::{Method, Reconnect, Testbed, Version, condition};
use serde_json::{Value, json};

use crate::lab::{self, find, status_of};
use crate::{CLUSTERS, MANAGEMENT, PROVISIONING, start};

#[tokio::test]
async fn connections() -> Result<()> {
    let testbed = start(Version::NEWEST, true).await?;
    let id = new_cluster_reads_active(&testbed).await?;
    first_connection_has_stages(&testbed, &id).await?;
    second_apply_needs_features(&testbed, &id).await?;
    for id in [&id, "c-shpus"] {
        restart_shows_as_disconnected(&testbed, id).await?;
        refused_proxy_keeps_the_old_pod(&testbed, id).await?;
        hanging_proxy_cuts_the_cluster_off(&testbed, id).await?;
    }
    tunnel_hangs(&testbed).await?;
    custom_cluster_without_nodes_reads_active(&testbed).await
}

async fn new_cluster_reads_active(testbed: &Testbed) -> Result<String> {
    testbed.set_new_clusters_held(true);
    let id = lab::create(testbed, "lab").await?;
    assert_eq!(lab::state(testbed, &id).await?, "active");
    assert_eq!(condition(&lab::stored(testbed, &id).await?, "Ready"), "");
    lab::control(testbed, "release-new-clusters").await?;
    assert_eq!(lab::state(testbed, &id).await?, "pending");
    Ok(id)
}

async fn first_connection_has_stages(testbed: &Testbed, id: &str) -> Result<()> {
    let before = lab::stored(testbed, id).await?;
    lab::apply(testbed, &lab::manifest(testbed, id).await?)?;
    testbed.settle().await?;
    let history = history(testbed, &before).await?;
    let first = |test: &dyn Fn(&Value) -> bool| history.iter().position(test).context("a stage is missing");
    let deployed = first(&|cluster| condition(cluster, "AgentDeployed") == "True")?;
    let connected = first(&|cluster| condition(cluster, "Connected") == "True")?;
    let ready = first(&|cluster| condition(cluster, "Ready") == "True")?;
    let versioned = first(&|cluster| cluster["status"]["version"].is_object())?;
    let hashed = first(&|cluster| cluster["metadata"]["annotations"][crate::deploys::TOKEN_HASH].is_string())?;
    assert!(deployed < connected && connected < ready && ready < versioned);
    assert_eq!(condition(&history[deployed], "Ready"), "False");
    assert!(deployed < hashed, "only the second deployment records the hash");
    Ok(())
}

async fn second_apply_needs_features(testbed: &Testbed, id: &str) -> Result<()> {
    let features = lab::variable(&lab::deployment(testbed, id).await?, "CATTLE_FEATURES").clone();
    let manifest = lab::manifest(testbed, id).await?;
    lab::apply(testbed, &manifest)?;
    assert_eq!(lab::state(testbed, id).await?, "unavailable");
    assert_eq!(status_of(testbed.admin(), &format!("/k8s/clusters/{id}/version")).await?, 200);

    let mut objects: Vec<Value> = serde_saphyr::from_multiple(&manifest)?;
    for deployment in objects.iter_mut().filter(|object| object["kind"] == "Deployment") {
        let variables = deployment["spec"]["template"]["spec"]["containers"][0]["env"].as_array_mut();
        variables.context("no variables")?.insert(0, json!({"name": "CATTLE_FEATURES", "value": features}));
    }
    let with_features = json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string();
    lab::apply(testbed, &with_features)?;
    let before = lab::edit(testbed, id, json!({"metadata": {"annotations": {"io.cattle.agent.force.deploy": "true"}}}));
    let before = before.await?;
    assert_eq!(condition(&before, "Ready"), "True");
    lab::apply(testbed, &with_features)?;
    assert_eq!(lab::state(testbed, id).await?, "active");
    assert_eq!(history(testbed, &before).await?, [Value::Null; 0]);
    Ok(())
}

async fn restart_shows_as_disconnected(testbed: &Testbed, id: &str) -> Result<()> {
    testbed.disconnect_at_next_restart(id, Reconnect::WhenReleased);
    assert_eq!(lab::state(testbed, id).await?, "active");
    let cluster = lab::set_variable(testbed, id, "RESTART", "1").await?;
    let connected = find(&cluster["status"]["conditions"], "type", "Connected");
    assert_eq!(connected["status"], "False");
    assert_eq!(find(&cluster["status"]["conditions"], "type", "Ready")["reason"], "Disconnected");
    let deployment = lab::deployment(testbed, id).await?;
    let rollout = find(&deployment["status"]["conditions"], "type", "Progressing");
    assert_eq!(rollout["reason"], "NewReplicaSetAvailable");
    assert!(rollout["lastUpdateTime"].is_string());
    assert!(rollout["lastUpdateTime"].as_str() <= connected["lastUpdateTime"].as_str());
    testbed.release_restart(id);
    assert_eq!(lab::state(testbed, id).await?, "active");

    let before = lab::stored(testbed, id).await?;
    lab::control(testbed, &format!("clusters/{id}/disconnect-at-restart")).await?;
    assert_eq!(condition(&lab::set_variable(testbed, id, "RESTART", "2").await?, "Ready"), "True");
    assert!(history(testbed, &before).await?.iter().any(|cluster| condition(cluster, "Connected") == "False"));
    Ok(())
}

async fn refused_proxy_keeps_the_old_pod(testbed: &Testbed, id: &str) -> Result<()> {
    let cluster = lab::set_variable(testbed, id, "HTTPS_PROXY", "http://127.0.0.1:9").await?;
    assert_eq!(condition(&cluster, "Connected"), "True");
    assert_eq!(lab::deployment(testbed, id).await?["status"]["unavailableReplicas"], 1);
    if id == "c-shpus" {
        let pods = testbed.admin().get("/k8s/clusters/c-shpus/api/v1/pods").await?;
        assert_eq!(
            pods["items"][2]["status"]["containerStatuses"][0]["state"]["waiting"]["reason"],
            "CrashLoopBackOff"
        );
    }
    lab::set_variable(testbed, id, "RESTART", "2").await?;
    let deployment = lab::deployment(testbed, id).await?;
    assert!(deployment["status"]["unavailableReplicas"].is_null());
    assert!(lab::variable(&deployment, "HTTPS_PROXY").is_null());
    Ok(())
}

async fn hanging_proxy_cuts_the_cluster_off(testbed: &Testbed, id: &str) -> Result<()> {
    lab::set_variable(testbed, id, "HTTPS_PROXY", "http://proxy.invalid:3128").await?;
    let undone = lab::set_variable(testbed, id, "RESTART", "2").await?;
    assert_eq!(condition(&undone, "Connected"), "False");
    assert_eq!(status_of(testbed.admin(), &format!("/k8s/clusters/{id}/version")).await?, 500);
    Ok(())
}

async fn tunnel_hangs(testbed: &Testbed) -> Result<()> {
    let hang = Duration::from_secs(1);
    testbed.set_tunnel_hang(hang);
    let started = Instant::now();
    assert_eq!(status_of(testbed.admin(), "/k8s/clusters/c-lost1/version").await?, 500);
    assert!(started.elapsed() >= hang);
    Ok(())
}

async fn custom_cluster_without_nodes_reads_active(testbed: &Testbed) -> Result<()> {
    let admin = testbed.admin();
    let spec = json!({"kubernetesVersion": "v1.34.2+rke2r1", "rkeConfig": {}});
    let custom = json!({"apiVersion": "provisioning.cattle.io/v1", "kind": "Cluster", "metadata": {"name": "bare"}, "spec": spec});
    admin.post(PROVISIONING, &custom).await?;
    testbed.settle().await?;
    let twin = admin.get("/v1/provisioning.cattle.io.clusters/fleet-default/bare").await?;
    assert_eq!(twin["metadata"]["state"]["name"], "reconciling");
    let id = twin["status"]["clusterName"].as_str().context("no id")?;
    let cluster = admin.get(&format!("{CLUSTERS}/{id}")).await?;
    assert_eq!(cluster["metadata"]["state"]["name"], "active");
    assert_eq!([condition(&cluster, "Connected"), condition(&cluster, "Ready")], ["False", ""]);
    Ok(())
}

/// Every state that a management cluster has had since the given one.
async fn history(testbed: &Testbed, since: &Value) -> Result<Vec<Value>> {
    let name = since["metadata"]["name"].as_str().context("no name")?;
    let version = since["metadata"]["resourceVersion"].as_str().context("no version")?;
    let query = format!("watch=true&timeoutSeconds=1&resourceVersion={version}&fieldSelector=metadata.name%3D{name}");
    let response = testbed.local().client().build(Method::GET, &format!("{MANAGEMENT}?{query}")).send().await?;
    let events = response.error_for_status()?.text().await?;
    events.lines().map(|line| Ok(serde_json::from_str::<Value>(line)?["object"].take())).collect()
}
