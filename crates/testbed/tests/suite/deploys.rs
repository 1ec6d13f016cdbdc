//! What makes Rancher deploy the agent again, what stops it, and what each release deploys.

use anyhow::{Context, Result};
use drover_testbed::{Method, Options, Testbed, Version, condition};
use serde_json::{Value, json};

use crate::lab::{self, find, status_of};
use crate::{PROVISIONING, start};

pub const TOKEN_HASH: &str = "io.cattle.agent.registration-token-hash";
const AGENT: &str = "clusterAgentDeploymentCustomization";

#[tokio::test]
async fn newest_release() -> Result<()> {
    let testbed = Testbed::start(Options { samples: 14, step_millis: 50, ..Options::default() }).await?;
    let id = lab::import(&testbed, "lab").await?;
    for id in [&id, "c-shpus", "c-00001"] {
        token_hash_follows_the_system_token(&testbed, id).await?;
    }
    expired_token_rotates(&testbed, &id).await?;
    removed_token_hash_comes_back(&testbed, &id).await?;
    pull_secrets(&testbed, "c-shpeu").await?;
    refused_manifest_ends_with_its_cause(&testbed, &id).await?;
    default_workspace(&testbed).await?;

    lab::edit(&testbed, "c-shpus", json!({"spec": {"agentImageOverride": "example.com/agent:1"}})).await?;
    let deployment = lab::deployment(&testbed, "c-shpus").await?;
    assert_eq!(lab::container(&deployment)["image"], "example.com/agent:1");
    assert_eq!(
        lab::variable(&deployment, "CATTLE_FEATURES"),
        "fleet=false,managed-system-upgrade-controller=false,multi-cluster-management=false,\
         multi-cluster-management-agent=true,provisioningprebootstrap=false,provisioningv2=false,rke2=false,\
         turtles=false,ui-sql-cache=true"
    );
    let admin = testbed.admin();
    assert_eq!(admin.get("/v3/settings/imported-cluster-day2-ops-enabled").await?["value"], "true");
    assert_eq!(admin.get("/v3/features/imported-day-2-ops").await?["default"], true);
    assert_eq!(status_of(admin, "/v3/features/turtles").await?, 404);
    Ok(())
}

#[tokio::test]
async fn oldest_release_has_no_token_hash_and_other_features() -> Result<()> {
    let testbed = start(Version::OLDEST, false).await?;
    testbed.rotate_system_token("c-m-custom01").await?;
    testbed.settle().await?;
    assert!(hash(&lab::stored(&testbed, "c-m-custom01").await?).is_null());
    assert_eq!(
        lab::variable(&lab::deployment(&testbed, "c-m-custom01").await?, "CATTLE_FEATURES"),
        "embedded-cluster-api=false,fleet=false,managed-system-upgrade-controller=false,\
         multi-cluster-management=false,multi-cluster-management-agent=true,provisioningprebootstrap=false,\
         provisioningv2=false,rke2=false,ui-sql-cache=false"
    );
    Ok(())
}

#[tokio::test]
async fn later_patch_notices_an_added_override() -> Result<()> {
    let testbed = start(Version::new(14, 5), false).await?;
    let resources = json!({"overrideResourceRequirements": {"requests": {"cpu": "500m"}}});
    lab::edit(&testbed, "c-shpeu", json!({"spec": {AGENT: resources}})).await?;
    assert_eq!(lab::container(&lab::deployment(&testbed, "c-shpeu").await?)["resources"]["requests"]["cpu"], "500m");
    Ok(())
}

async fn token_hash_follows_the_system_token(testbed: &Testbed, id: &str) -> Result<()> {
    let credentials =
        async || anyhow::Ok(lab::variable(&lab::deployment(testbed, id).await?, "CATTLE_CREDENTIAL_NAME").clone());
    let old_credentials = credentials().await?;
    let before = lab::stored(testbed, id).await?;
    assert!(hash(&before).is_string());
    lab::control(testbed, &format!("clusters/{id}/rotate-system-token")).await?;
    assert_eq!(lab::state(testbed, id).await?, "active");
    let after = lab::stored(testbed, id).await?;
    assert_ne!(hash(&after), hash(&before));
    assert_ne!(credentials().await?, old_credentials);
    for collection in [PROVISIONING, "/apis/fleet.cattle.io/v1alpha1/namespaces/fleet-default/clusters"] {
        assert_eq!(hash(&testbed.admin().get(&format!("{collection}/{id}")).await?), hash(&after));
    }
    Ok(())
}

async fn expired_token_rotates(testbed: &Testbed, id: &str) -> Result<()> {
    let before = lab::stored(testbed, id).await?;
    let path = format!("/apis/management.cattle.io/v3/namespaces/{id}/clusterregistrationtokens/system");
    testbed.admin().patch(&path, &json!({"status": {"expiresAt": "2020-01-01T00:00:00Z"}})).await?;
    testbed.settle().await?;
    assert_ne!(hash(&lab::stored(testbed, id).await?), hash(&before));
    let token = testbed.admin().get(&format!("/v3/clusterregistrationtokens/{id}:system")).await?;
    assert!(token["gracePeriodExpiresAt"].is_string());
    assert!(token["expiresAt"].as_str() > token["gracePeriodExpiresAt"].as_str());
    Ok(())
}

/// Norman protects only the keys with `cattle.io/`, which the hash's key lacks.
async fn removed_token_hash_comes_back(testbed: &Testbed, id: &str) -> Result<()> {
    let before = lab::stored(testbed, id).await?;
    let generation = lab::deployment(testbed, id).await?["metadata"]["generation"].clone();
    let body = json!({"name": "lab", "annotations": {"example.com/team": "web"}});
    let saved = testbed.admin().request(Method::PUT, &format!("/v3/clusters/{id}"), Some(&body)).await?.success()?;
    assert!(saved["annotations"][TOKEN_HASH].is_null());
    assert_eq!(saved["annotations"]["lifecycle.cattle.io/create.cluster-scoped-gc"], "true");
    assert_eq!(saved["annotations"]["authz.management.cattle.io/initial-sync"], "true");
    testbed.settle().await?;
    assert_eq!(hash(&lab::stored(testbed, id).await?), hash(&before));
    assert_eq!(lab::deployment(testbed, id).await?["metadata"]["generation"], generation);
    Ok(())
}

async fn pull_secrets(testbed: &Testbed, id: &str) -> Result<()> {
    const SECRETS: &str = "/api/v1/namespaces/fleet-default/secrets";
    const HASH: &str = "appliedClusterAgentImagePullSecretsHash";
    let secret = |registry: &str| {
        let config = json!({"auths": {registry: {"username": "puller", "password": "example"}}}).to_string();
        json!({"metadata": {"name": "mirror"}, "type": "kubernetes.io/dockerconfigjson", "stringData": {".dockerconfigjson": config}})
    };
    let pulls_with = async || {
        anyhow::Ok(lab::deployment(testbed, id).await?["spec"]["template"]["spec"]["imagePullSecrets"].clone())
    };

    let registry = json!({"privateRegistryURL": "mirror.example.com", "privateRegistryPullSecrets": ["mirror"]});
    let missing = lab::edit(testbed, id, json!({"spec": {"importedConfig": registry}})).await?;
    assert_eq!(condition(&missing, "AgentDeployed"), "True");
    assert_eq!(missing["status"]["agentImage"], "rancher/rancher-agent:v2.15.0");

    testbed.restricted().post(SECRETS, &secret("other.example.com")).await?;
    assert_eq!(status_of(&testbed.restricted(), &format!("{SECRETS}/mirror")).await?, 403);
    testbed.settle().await?;
    let dropped = lab::stored(testbed, id).await?;
    assert_eq!(dropped["status"]["agentImage"], "mirror.example.com/rancher/rancher-agent:v2.15.0");
    assert!(dropped["status"][HASH].is_string());
    assert!(pulls_with().await?.is_null());

    testbed.admin().patch(&format!("{SECRETS}/mirror"), &secret("mirror.example.com")).await?;
    testbed.settle().await?;
    assert_ne!(lab::stored(testbed, id).await?["status"][HASH], dropped["status"][HASH]);
    assert_eq!(pulls_with().await?[0]["name"], "mirror-rancher-managed-pull-secret");
    Ok(())
}

async fn refused_manifest_ends_with_its_cause(testbed: &Testbed, id: &str) -> Result<()> {
    let resources = json!({"overrideResourceRequirements": {"requests": {"cpu": "2"}, "limits": {"cpu": "1"}}});
    let cluster = lab::edit(testbed, id, json!({"spec": {AGENT: resources}})).await?;
    let message = find(&cluster["status"]["conditions"], "type", "AgentDeployed")["message"].as_str();
    let message = message.context("no message")?;
    assert!(message.contains("automatically: exit status 1, clusterrole.rbac"), "{message}");
    assert!(message.find("must be less than or equal to cpu limit") > Some(600), "{message}");
    Ok(())
}

async fn default_workspace(testbed: &Testbed) -> Result<()> {
    let setting = "/v3/settings/fleet-default-workspace-name";
    testbed.admin().request(Method::PUT, setting, Some(&json!({"value": "shops"}))).await?.success()?;
    testbed.settle().await?;
    let id = lab::create(testbed, "elsewhere").await?;
    testbed.settle().await?;
    assert_eq!(lab::stored(testbed, &id).await?["spec"]["fleetWorkspaceName"], "shops");
    assert_eq!(status_of(testbed.admin(), &format!("/v1/provisioning.cattle.io.clusters/shops/{id}")).await?, 200);
    Ok(())
}

fn hash(cluster: &Value) -> &Value {
    &cluster["metadata"]["annotations"][TOKEN_HASH]
}
