//! The quirks of Rancher's APIs and controllers that a client could get wrong.

use anyhow::Result;
use drover_testbed::{Method, Reply, Testbed, Version};
use serde_json::{Value, json};

use crate::lab::{control, find};
use crate::{CLUSTERS, MANAGEMENT, PROVISIONING, start};

#[tokio::test]
async fn oldest_release() -> Result<()> {
    quirks(Version::OLDEST).await
}

#[tokio::test]
async fn newest_release() -> Result<()> {
    quirks(Version::NEWEST).await
}

async fn quirks(version: Version) -> Result<()> {
    let testbed = start(version, false).await?;
    let is_newest = version == Version::NEWEST;
    samples(&testbed).await?;
    paging(&testbed, is_newest).await?;
    rights(&testbed).await?;
    login(&testbed).await?;
    stale_lists(&testbed).await?;
    norman_merge(&testbed).await?;
    primary_object(&testbed, is_newest).await?;
    webhook(&testbed).await?;
    registration(&testbed).await
}

async fn samples(testbed: &Testbed) -> Result<()> {
    let list = testbed.admin().get(&format!("{CLUSTERS}?include=metadata.state")).await?;
    assert_eq!(list["count"], 14);
    for item in items(&list) {
        let expected =
            [("c-pend1", "pending"), ("c-lost1", "unavailable")].into_iter().find(|(id, _)| item["id"] == *id);
        assert_eq!(item["metadata"]["state"]["name"], expected.map_or("active", |(_, state)| state), "{item}");
        assert!(item["spec"].is_null());
    }
    Ok(())
}

async fn paging(testbed: &Testbed, is_newest: bool) -> Result<()> {
    let limited = testbed.admin().get(&format!("{CLUSTERS}?limit=5")).await?;
    assert_eq!(
        (items(&limited).len(), limited["continue"].is_string()),
        if is_newest { (14, false) } else { (5, true) }
    );
    assert_eq!(items(&testbed.admin().get(&format!("{CLUSTERS}?pagesize=5&page=3")).await?).len(), 4);
    let filtered = testbed.admin().get(&format!("{CLUSTERS}?filter=spec.displayName=shop")).await?;
    assert_eq!(items(&filtered).len(), if is_newest { 0 } else { 2 });
    Ok(())
}

async fn rights(testbed: &Testbed) -> Result<()> {
    let user = testbed.restricted();
    let ids: Vec<_> = items(&user.get(CLUSTERS).await?).iter().map(|item| item["id"].clone()).collect();
    assert_eq!(ids, ["c-gke01", "c-m-custom01", "c-pend1", "c-shpus"]);
    let own = user.request(Method::GET, &format!("{MANAGEMENT}/c-shpus"), None).await?;
    assert_eq!((own.status, own.body), (403, json!("")));
    assert_eq!(user.request(Method::GET, &format!("{CLUSTERS}/c-shpeu"), None).await?.status, 403);
    assert_eq!(user.request(Method::PUT, "/v3/clusters/c-gke01", Some(&json!({"name": "search"}))).await?.status, 403);
    assert_eq!(
        testbed.admin().request(Method::PUT, &format!("{CLUSTERS}/c-shpus"), Some(&json!({}))).await?.status,
        403
    );
    let agent = "apis/apps/v1/namespaces/cattle-system/deployments/cattle-cluster-agent";
    assert_eq!(user.get(&format!("/k8s/clusters/c-shpus/{agent}")).await?["status"]["readyReplicas"], 2);
    assert_eq!(user.request(Method::GET, &format!("/k8s/clusters/c-gke01/{agent}"), None).await?.status, 403);
    Ok(())
}

async fn login(testbed: &Testbed) -> Result<()> {
    let anonymous = testbed.admin().with_token("");
    let settings = anonymous.request(Method::GET, "/v1/management.cattle.io.settings", None).await?;
    assert_eq!((settings.status, settings.headers["x-api-cattle-auth"].to_str()?), (200, "false"));
    assert_eq!(anonymous.request(Method::GET, CLUSTERS, None).await?.body["status"], "401");
    for (proof, status) in [("wrong", 422), ("right", 200)] {
        let cookies = format!("R_SESS={}; CSRF=right", testbed.facts().admin_token);
        let request = anonymous.build(Method::PUT, "/v3/clusters/c-shpus").json(&json!({"name": "shop-us"}));
        let request = request.header("user-agent", "Mozilla/5.0").header("cookie", cookies).header("x-api-csrf", proof);
        assert_eq!(Reply::receive(request).await?.status, status);
    }
    Ok(())
}

async fn stale_lists(testbed: &Testbed) -> Result<()> {
    let admin = testbed.admin();
    let listed = async |path| anyhow::Ok(find(&admin.get(path).await?["data"], "id", "c-k3s01").clone());
    control(testbed, "freeze-lists").await?;
    admin.patch(&format!("{MANAGEMENT}/c-k3s01"), &json!({"spec": {"description": "fresh"}})).await?;
    testbed.settle().await?;
    assert_eq!(listed(CLUSTERS).await?["spec"]["description"], "");
    assert_eq!(admin.get(&format!("{CLUSTERS}/c-k3s01")).await?["spec"]["description"], "fresh");
    assert_eq!(listed("/v3/clusters").await?["description"], "fresh");
    control(testbed, "thaw-lists").await?;
    assert_eq!(listed(CLUSTERS).await?["spec"]["description"], "fresh");
    Ok(())
}

async fn norman_merge(testbed: &Testbed) -> Result<()> {
    let admin = testbed.admin();
    let put = async |body: Value| admin.request(Method::PUT, "/v3/clusters/c-shpeu?dryRun=All", Some(&body)).await;
    assert_eq!(put(json!({"description": "x"})).await?.body["code"], "MissingRequired");
    assert_eq!(put(json!({"name": "shop-us"})).await?.body["code"], "NotUnique");
    let labels = json!({"team": "web", "rancher.cattle.io/x": "1"});
    put(json!({"name": "shop-eu", "description": " padded ", "labels": labels, "clusterAgentDeploymentCustomization": {}, "unknown": 1})).await?;
    let stored = admin.get(&format!("{MANAGEMENT}/c-shpeu")).await?;
    assert_eq!(
        (&stored["spec"]["description"], &stored["metadata"]["labels"]),
        (&json!("padded"), &json!({"team": "web"}))
    );
    assert!(stored["spec"]["unknown"].is_null());
    assert!(stored["spec"]["clusterAgentDeploymentCustomization"]["appendTolerations"].is_array());
    let cleared = put(json!({"name": "shop-eu", "clusterAgentDeploymentCustomization": {"appendTolerations": null}}))
        .await?
        .success()?;
    assert!(cleared["clusterAgentDeploymentCustomization"]["appendTolerations"].is_null());
    Ok(())
}

async fn primary_object(testbed: &Testbed, is_newest: bool) -> Result<()> {
    let admin = testbed.admin();
    let variables = json!([{"name": "A", "value": "1"}]);
    for (name, id, is_copied) in [("edge-rke2", "c-m-custom01", true), ("warehouse", "c-m-import01", !is_newest)] {
        let fleet = format!("/apis/fleet.cattle.io/v1alpha1/namespaces/fleet-default/clusters/{name}");
        admin.patch(&format!("{PROVISIONING}/{name}"), &json!({"spec": {"agentEnvVars": variables}})).await?;
        testbed.settle().await?;
        assert_eq!(
            admin.get(&format!("{MANAGEMENT}/{id}")).await?["status"]["appliedAgentEnvVars"][3] == variables[0],
            is_copied
        );
        let status = &admin.get(&fleet).await?["status"];
        assert_eq!(
            (status["agentEnvVarsHash"].is_string(), status["agent"]["lastSeen"].is_string()),
            (is_copied, true)
        );
    }
    Ok(())
}

async fn webhook(testbed: &Testbed) -> Result<()> {
    let user = testbed.restricted();
    let create = async |name: &str, mut spec: Value| {
        spec["rkeConfig"] = json!({});
        let cluster = json!({"apiVersion": "provisioning.cattle.io/v1", "kind": "Cluster", "metadata": {"name": name}, "spec": spec});
        user.request(Method::POST, PROVISIONING, Some(&cluster)).await
    };
    assert_eq!(create("c-abcde", json!({})).await?.status, 422);
    let keyless = json!({"fleetAgentDeploymentCustomization": {"appendTolerations": [{"operator": "Exists"}]}});
    assert_eq!(create("edge-9", keyless).await?.status, 422);
    assert_eq!(create("edge-9", json!({})).await?.status, 201);
    let twin =
        user.wait_until(&format!("{PROVISIONING}/edge-9"), |twin| twin["status"]["clusterName"].is_string()).await?;
    let token = format!(
        "/v3/clusterregistrationtokens/{}:default-token",
        twin["status"]["clusterName"].as_str().unwrap_or_default()
    );
    user.wait_until(&token, |token| token["nodeCommand"].to_string().contains("system-agent-install.sh")).await?;
    assert_eq!(testbed.admin().request(Method::DELETE, "/v3/clusters/local", None).await?.status, 400);
    Ok(())
}

async fn registration(testbed: &Testbed) -> Result<()> {
    let user = testbed.restricted();
    assert_eq!(items(&user.get("/v3/cloudcredentials").await?).len(), 3);
    assert_eq!(
        user.get("/meta/aksClusters?cloudCredentialId=cattle-global-data:cc-aks02").await?[1]["clusterName"],
        "invoices"
    );
    for (credential, name, status) in
        [("cc-eks01", "ledger", 404), ("cc-eks02", "payments", 422), ("cc-eks02", "ledger", 201)]
    {
        let credential = format!("cattle-global-data:{credential}");
        let config =
            json!({"imported": true, "amazonCredentialSecret": credential, "displayName": name, "region": "eu-west-1"});
        assert_eq!(
            user.request(Method::POST, "/v3/clusters", Some(&json!({"name": name, "eksConfig": config}))).await?.status,
            status
        );
    }
    user.wait_until("/v3/clusters?name=ledger", |list| list["data"][0]["version"].is_object()).await?;
    Ok(())
}

fn items(collection: &Value) -> &[Value] {
    collection["data"].as_array().map_or(&[], Vec::as_slice)
}
