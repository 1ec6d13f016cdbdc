//! Deleting a cluster: the record's slow removal, and the Job that it leaves on the downstream cluster.

use anyhow::{Context, Result};
use drover_testbed::{Method, Testbed, Version};
use serde_json::{Value, json};

use crate::lab::{self, DEPLOYMENT, status_of};
use crate::start;

const JOBS: &str = "/apis/batch/v1/namespaces/default/jobs";
const BINDINGS: &str = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings";

#[tokio::test]
async fn removal_and_clean_up() -> Result<()> {
    let testbed = start(Version::NEWEST, true).await?;
    held_removal_stays_until_released(&testbed).await?;
    job_removes_the_agent(&testbed).await?;
    waiting_job_destroys_the_next_import(&testbed).await?;
    deleted_job_does_nothing(&testbed).await
}

async fn held_removal_stays_until_released(testbed: &Testbed) -> Result<()> {
    let admin = testbed.admin();
    testbed.set_removal_held("c-shpus", true);
    assert_eq!(delete(testbed, "c-shpus").await?["state"], "removing");
    assert_eq!(delete(testbed, "c-shpus").await?["state"], "removing");
    let metadata = &lab::stored(testbed, "c-shpus").await?["metadata"];
    assert!(metadata["deletionTimestamp"].is_string());
    assert_eq!(metadata["finalizers"][0], "wrangler.cattle.io/mgmt-cluster-remove");
    assert_eq!(status_of(admin, "/k8s/clusters/c-shpus/version").await?, 404);

    lab::control(testbed, "clusters/c-shpus/release-removal").await?;
    testbed.settle().await?;
    assert_eq!(status_of(admin, "/v3/clusters/c-shpus").await?, 404);
    assert_eq!(names(testbed, JOBS).await?, [""; 0]);
    Ok(())
}

async fn job_removes_the_agent(testbed: &Testbed) -> Result<()> {
    let downstream = testbed.downstream().client();
    let id = lab::import(testbed, "first").await?;
    delete(testbed, &id).await?;
    for gone in [DEPLOYMENT, "/api/v1/namespaces/cattle-system", "/api/v1/namespaces/cattle-impersonation-system"] {
        assert_eq!(status_of(downstream, gone).await?, 404, "{gone}");
    }
    assert_eq!(names(testbed, JOBS).await?, [""; 0]);
    assert_eq!(names(testbed, "/api/v1/namespaces/default/serviceaccounts").await?, [""; 0]);
    let bindings = names(testbed, BINDINGS).await?;
    let has_binding = |prefix| bindings.iter().any(|name| name.starts_with(prefix));
    assert!(!has_binding("cattle-admin-binding"));
    for left in ["cattle-cleanup-", "cattle-impersonation-", "cattle-unauthenticated"] {
        assert!(has_binding(left), "{left}");
    }
    Ok(())
}

async fn waiting_job_destroys_the_next_import(testbed: &Testbed) -> Result<()> {
    let downstream = testbed.downstream().client();
    downstream.post("/api/v1/nodes", &json!({"metadata": {"name": "only"}})).await?;
    set_tainted(testbed, true).await?;
    let id = lab::import(testbed, "second").await?;
    delete(testbed, &id).await?;
    let job = &downstream.get(JOBS).await?["items"][0];
    assert_eq!(job["status"]["active"], 1);
    assert!(job["spec"]["template"]["spec"]["tolerations"].is_null());

    let id = lab::import(testbed, "third").await?;
    set_tainted(testbed, false).await?;
    assert_eq!(lab::state(testbed, &id).await?, "unavailable");

    // Without a tunnel Rancher can leave no Job.
    set_tainted(testbed, true).await?;
    delete(testbed, &id).await?;
    assert_eq!(names(testbed, JOBS).await?, [""; 0]);
    Ok(())
}

async fn deleted_job_does_nothing(testbed: &Testbed) -> Result<()> {
    let id = lab::import(testbed, "fourth").await?;
    delete(testbed, &id).await?;
    let job = names(testbed, JOBS).await?.pop().context("no Job")?;
    let path = format!("{JOBS}/{job}?propagationPolicy=Background");
    testbed.downstream().request(Method::DELETE, &path, None).await?.success()?;
    let id = lab::import(testbed, "fifth").await?;
    set_tainted(testbed, false).await?;
    assert_eq!(lab::state(testbed, &id).await?, "active");
    Ok(())
}

/// Deletes a cluster and waits for the controllers. Gives Norman's answer.
async fn delete(testbed: &Testbed, id: &str) -> Result<Value> {
    let answer = testbed.admin().request(Method::DELETE, &format!("/v3/clusters/{id}"), None).await?.success()?;
    testbed.settle().await?;
    Ok(answer)
}

async fn set_tainted(testbed: &Testbed, is_tainted: bool) -> Result<()> {
    let taints = is_tainted.then(|| json!([{"key": "dedicated", "value": "platform", "effect": "NoSchedule"}]));
    testbed.downstream().client().patch("/api/v1/nodes/only", &json!({"spec": {"taints": taints}})).await?;
    testbed.settle().await
}

async fn names(testbed: &Testbed, collection: &str) -> Result<Vec<String>> {
    let list = testbed.downstream().client().get(collection).await?;
    let items = list["items"].as_array().context("no list")?;
    Ok(items.iter().filter_map(|item| item["metadata"]["name"].as_str()).map(str::to_owned).collect())
}
