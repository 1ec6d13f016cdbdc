//! An import's life on the real downstream cluster.

use anyhow::{Context, Result};
use drover_testbed::{Method, Version, condition};
use serde_json::json;

use crate::lab::{self, DEPLOYMENT, apply, container};
use crate::{CLUSTERS, MANAGEMENT, PROVISIONING, start};

const AGENT: &str = "clusterAgentDeploymentCustomization";

#[tokio::test]
async fn oldest_release() -> Result<()> {
    import_edit_and_delete(Version::OLDEST).await
}

#[tokio::test]
async fn newest_release() -> Result<()> {
    import_edit_and_delete(Version::NEWEST).await
}

async fn import_edit_and_delete(version: Version) -> Result<()> {
    let testbed = start(version, true).await?;
    let user = testbed.restricted();
    let tolerations = json!({"appendTolerations": [{"key": "dedicated", "operator": "Exists"}]});
    let created = user.post("/v3/clusters", &json!({"name": "lab", AGENT: tolerations})).await?;
    let id = created["id"].as_str().context("no id")?;
    let (cluster, norman) = (format!("{CLUSTERS}/{id}"), format!("/v3/clusters/{id}"));
    let state = async || {
        testbed.settle().await?;
        anyhow::Ok(user.get(&cluster).await?["metadata"]["state"]["name"].clone())
    };
    let deployment = async || user.get(&format!("/k8s/clusters/{id}{DEPLOYMENT}")).await;
    let force = async || {
        let forced = json!({"metadata": {"annotations": {"io.cattle.agent.force.deploy": "true"}}});
        testbed.admin().patch(&format!("{MANAGEMENT}/{id}"), &forced).await
    };
    assert_eq!(state().await?, "pending");

    let token_path = format!("/v1/management.cattle.io.clusterregistrationtokens/{id}/default-token");
    let token = user.get(&token_path).await?;
    let manifest = lab::manifest(&testbed, id).await?;
    let stored = format!("/apis/management.cattle.io/v3/namespaces/{id}/clusterregistrationtokens/default-token");
    assert_eq!(testbed.admin().get(&stored).await?["status"]["token"] == "", version == Version::NEWEST);
    apply(&testbed, &manifest)?;
    assert_eq!(state().await?, "active");
    assert_eq!(condition(&user.get(&cluster).await?, "AgentDeployed"), "True");
    assert_eq!(container(&deployment().await?)["env"][0]["name"], "CATTLE_FEATURES");
    assert_eq!(deployment().await?["status"]["availableReplicas"], 1);

    // A second kind of override is saved, but from 2.11 it is deployed only by force.
    let resources = json!({"overrideResourceRequirements": {"requests": {"cpu": "0.5"}}});
    user.request(Method::PUT, &norman, Some(&json!({"name": "lab", AGENT: resources}))).await?.success()?;
    testbed.settle().await?;
    assert_eq!(container(&deployment().await?)["resources"]["requests"].is_null(), version == Version::NEWEST);
    force().await?;
    testbed.settle().await?;
    assert_eq!(container(&deployment().await?)["resources"]["requests"]["cpu"], "500m");

    // While new pods cannot start, the old ones keep the cluster active although the status says "applied".
    testbed.set_stalled(id, true);
    let variables = json!([{"name": "EXTRA", "value": "1"}]);
    user.request(Method::PUT, &norman, Some(&json!({"name": "lab", "agentEnvVars": variables}))).await?.success()?;
    assert_eq!(state().await?, "active");
    assert_eq!(user.get(&cluster).await?["status"]["appliedAgentEnvVars"][3], variables[0]);
    assert_eq!(deployment().await?["status"]["unavailableReplicas"], 1);
    testbed.set_stalled(id, false);
    testbed.settle().await?;
    assert!(deployment().await?["status"]["unavailableReplicas"].is_null());

    // The bootstrap, applied again, undoes Rancher's rewrite until Rancher is forced to deploy.
    apply(&testbed, &manifest)?;
    assert_eq!(state().await?, "unavailable");
    force().await?;
    assert_eq!(state().await?, "active");

    testbed.rotate_token(id).await?;
    assert_eq!(state().await?, "active");
    assert_ne!(user.get(&token_path).await?["status"]["token"], token["status"]["token"]);

    // An agent that cannot dial out is beyond Rancher's reach, even by force.
    let proxy = json!([{"name": "HTTPS_PROXY", "value": "http://proxy.invalid:3128"}]);
    for variables in [proxy, json!([])] {
        testbed.admin().patch(&format!("{MANAGEMENT}/{id}"), &json!({"spec": {"agentEnvVars": variables}})).await?;
        assert_eq!(state().await?, "unavailable");
    }

    user.request(Method::DELETE, &norman, None).await?.success()?;
    testbed.settle().await?;
    for gone in [format!("{PROVISIONING}/{id}"), format!("/api/v1/namespaces/{id}"), stored] {
        assert_eq!(testbed.local().request(Method::GET, &gone, None).await?.status, 404, "{gone}");
    }
    Ok(())
}
