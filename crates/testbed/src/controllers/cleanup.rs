//! The Job that Rancher leaves on the downstream cluster when its record is deleted, and what that Job does.

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};

use super::downstream::{Downstream, KEY};
use super::namespace;
use super::owner::rule;
use crate::client::Client;
use crate::json::{Json, timestamp};
use crate::manifest::{NAMESPACE, registry};
use crate::model::ADMINISTRATED;
use crate::rancher::{RBAC, Rancher};
use crate::store::{self, Resource};
use crate::version::Version;

const PREFIX: &str = "cattle-cleanup-";
/// The real Job sleeps for a minute.
const SLEEP_STEPS: u32 = 10;
const WEBHOOK_CONFIGURATIONS: [&str; 2] = ["validatingwebhookconfigurations", "mutatingwebhookconfigurations"];
const PROJECT: &str = "field.cattle.io/projectId";

/// Whether Rancher cleans up after a cluster, which it does unless it made the cluster.
pub fn is_wanted(cluster: &Value) -> bool {
    cluster.annotation(ADMINISTRATED) != "true"
}

/// Creates the Job with its service account, role and binding.
pub async fn create(rancher: &Rancher, downstream: &Downstream, cluster: &Value) -> Result<()> {
    let client = &downstream.client;
    let roles = Resource::new(RBAC, "clusterroles");
    let bindings = Resource::new(RBAC, "clusterrolebindings");
    let accounts = &downstream.accounts.resource;

    let role = json!({"metadata": {"generateName": PREFIX}, "rules": rules(rancher.version)});
    let role = client.post(&roles.collection(""), &role).await?;
    let account = client.post(&accounts.collection("default"), &json!({"metadata": {"generateName": PREFIX}})).await?;
    let binding = json!({
        "metadata": {"generateName": PREFIX},
        "roleRef": {"kind": "ClusterRole", "name": role.name()},
        "subjects": [{"kind": "ServiceAccount", "name": account.name(), "namespace": "default"}],
    });
    let binding = client.post(&bindings.collection(""), &binding).await?;
    let job = job(&registry::agent_image(rancher, cluster), account.name());
    let job = downstream.jobs.written(client.post(&downstream.jobs.resource.collection("default"), &job).await?);

    let owner = json!({"apiVersion": "batch/v1", "kind": "Job", "name": job.name(), "uid": job.at("metadata.uid")});
    for path in [roles.object(role.name()), accounts.object(&account.key()), bindings.object(binding.name())] {
        client.patch(&path, &json!({"metadata": {"ownerReferences": [owner]}})).await?;
    }
    Ok(())
}

/// Plays the Job controller, the scheduler and the garbage collector for the clean-up Jobs.
pub async fn reconcile(rancher: &Rancher, downstream: &Downstream) -> Result<()> {
    let mut jobs = downstream.jobs.within("default");
    jobs.retain(|job| job.name().starts_with(PREFIX) && !job.has("metadata.deletionTimestamp"));
    // A Job that a test made by hand, with no owner's label, is not Rancher's.
    jobs.retain(|job| job.at("metadata.labels")["cattle.io/creator"] == "norman");
    for job in &jobs {
        let is_running = *job.at("status.ready") == 1 || has_untainted_node(downstream);
        let started = job["status"].get("startTime").cloned().unwrap_or_else(|| timestamp(0).into());
        let status = json!({"startTime": started, "active": 1, "ready": u8::from(is_running)});
        downstream.jobs.set_status(job, &status).await?;
        if is_running && rancher.queue.paused_for_steps(KEY, job.name(), SLEEP_STEPS) {
            run(&downstream.client, rancher.version).await?;
            // The Job ends by deleting every Job of its kind.
            for job in &jobs {
                let path = format!("{}?propagationPolicy=Background", downstream.jobs.resource.object(&job.key()));
                downstream.client.request(Method::DELETE, &path, None).await?;
            }
            break;
        }
    }
    collect_accounts(downstream).await
}

fn job(image: &str, account: &str) -> Value {
    let container = json!({
        "name": "cleanup-agent",
        "image": image,
        "imagePullPolicy": "Always",
        "env": [{"name": "CLUSTER_CLEANUP", "value": "true"}, {"name": "SLEEP_FIRST", "value": "true"}],
        "securityContext": {"runAsUser": 1000, "runAsGroup": 1000},
    });
    let pod = json!({"serviceAccountName": account, "restartPolicy": "OnFailure", "containers": [container]});
    json!({
        "metadata": {"generateName": PREFIX, "labels": {"cattle.io/creator": "norman"}},
        "spec": {"template": {"spec": pod}},
    })
}

fn rules(version: Version) -> Vec<Value> {
    let named = |mut rule: Value, name: &str| {
        rule["resourceNames"] = json!([name]);
        rule
    };
    let rbac = ["roles", "rolebindings", "clusterroles", "clusterrolebindings"];
    let mut rules = vec![
        rule("", &["namespaces"], &["list", "get", "update", "delete"]),
        rule("rbac.authorization.k8s.io", &rbac, &["list", "get", "delete"]),
        rule("batch", &["jobs"], &["list", "get", "delete"]),
        named(rule("", &["services"], &["get"]), "rancher"),
        named(rule("admissionregistration.k8s.io", &WEBHOOK_CONFIGURATIONS, &["delete"]), "rancher.cattle.io"),
    ];
    if version.since(15) {
        rules.push(rule("", &["secrets"], &["list", "delete"]));
    }
    rules
}

/// Most tests make no nodes, so a cluster without any counts as having room.
fn has_untainted_node(downstream: &Downstream) -> bool {
    let repels = |taint: &Value| matches!(taint.text("effect"), "NoSchedule" | "NoExecute");
    let nodes = downstream.nodes.all();
    nodes.is_empty() || nodes.iter().any(|node| !node.items("spec.taints").iter().any(repels))
}

/// Does what the Job's pod does once it wakes.
async fn run(client: &Client, version: Version) -> Result<()> {
    let rancher_service = format!("/api/v1/namespaces/{NAMESPACE}/services/rancher");
    if client.request(Method::GET, &rancher_service, None).await?.status == 200 {
        return Ok(());
    }
    for name in namespaces(version) {
        namespace::delete_whole(client, name).await?;
    }
    client.request(Method::DELETE, &format!("{RBAC}/clusterrolebindings/rancher-webhook"), None).await?;
    for plural in WEBHOOK_CONFIGURATIONS {
        let path = format!("/apis/admissionregistration.k8s.io/v1/{plural}/rancher.cattle.io");
        client.request(Method::DELETE, &path, None).await?;
    }
    for plural in ["clusterrolebindings", "rolebindings", "clusterroles", "roles"] {
        let resource = Resource::new(RBAC, plural);
        let labelled = format!("{}?labelSelector=cattle.io/creator%3Dnorman", resource.collection(""));
        let (objects, _) = store::list(client, &labelled).await?;
        for object in objects {
            client.request(Method::DELETE, &resource.object(&object.key()), None).await?;
        }
    }
    leave_projects(client).await
}

fn namespaces(version: Version) -> Vec<&'static str> {
    let mut names =
        vec![NAMESPACE, "cattle-prometheus", "cattle-logging", "cattle-fleet-system", "cattle-impersonation-system"];
    if !version.since(14) {
        names.push("cattle-provisioning-capi-system");
    }
    if version.since(13) {
        names.push("cattle-turtles-system");
    }
    names
}

/// Takes Rancher's project marks off every namespace.
async fn leave_projects(client: &Client) -> Result<()> {
    let annotations = json!({
        PROJECT: null,
        "cattle.io/status": null,
        "field.cattle.io/creatorId": null,
        "field.cattle.io/resourceQuotaTemplateId": null,
        "lifecycle.cattle.io/create.namespace-auth": null,
    });
    let patch = json!({"metadata": {"labels": {PROJECT: null}, "annotations": annotations}});
    let (namespaces, _) = store::list(client, "/api/v1/namespaces").await?;
    for namespace in namespaces {
        client.patch(&format!("/api/v1/namespaces/{}", namespace.name()), &patch).await?;
    }
    Ok(())
}

/// A deleted Job takes its service account along. Its role and binding stay, because Kubernetes does not collect an
/// object without a namespace whose owner has one.
async fn collect_accounts(downstream: &Downstream) -> Result<()> {
    for account in downstream.accounts.within("default") {
        let Some(owner) = account.items("metadata.ownerReferences").first() else { continue };
        let is_orphan = downstream.jobs.get(&format!("default/{}", owner.text("name"))).is_none();
        if account.name().starts_with(PREFIX) && is_orphan {
            downstream.accounts.delete(&account.key()).await?;
        }
    }
    Ok(())
}
