//! Rancher's chart repositories and apps, Turtles, and what they act on. All of it is off without `--turtles`.

mod chart;
mod helm;
mod import;
mod providers;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};

pub use self::helm::route;
use crate::json::Json;
use crate::rancher::{MANAGEMENT, Rancher};
use crate::setup::definitions::{self, anything, definition};
use crate::store::{self, Resource};
use crate::version::Version;

const EMBEDDED: &str = "cattle-provisioning-capi-system";
const CONTROLLER: &str = "rancher-turtles-controller-manager";
const EXTERNALLY_MANAGED: &str = "provisioning.cattle.io/externally-managed";
const CATALOG: &str = "/apis/catalog.cattle.io/v1";
const PROVIDERS: &str = "/apis/turtles-capi.cattle.io/v1alpha1";
const APPS: &str = "/apis/apps/v1";
const ADMISSION: &str = "/apis/admissionregistration.k8s.io/v1";
/// A Deployment with this annotation never gets a pod.
const STALLED: &str = "testbed/stalled";

/// Adds the resource types and what this Rancher has from the start, and keeps the controllers running.
pub async fn start(rancher: &Arc<Rancher>) -> Result<()> {
    let kinds = [
        ("catalog.cattle.io/v1", "ClusterRepo", "Cluster"),
        ("catalog.cattle.io/v1", "App", "Namespaced"),
        ("catalog.cattle.io/v1", "Operation", "Namespaced"),
        ("addons.cluster.x-k8s.io/v1alpha1", "FleetAddonConfig", "Cluster"),
        ("fleet.cattle.io/v1alpha1", "BundleDeployment", "Namespaced"),
        ("turtles-capi.cattle.io/v1alpha1", "CAPIProvider", "Namespaced"),
        ("turtles-capi.cattle.io/v1alpha1", "ClusterctlConfig", "Namespaced"),
        (capi_version(rancher), "Cluster", "Namespaced"),
    ];
    let kinds = kinds.map(|(version, kind, scope)| definition(version, kind, scope, false, anything()));
    definitions::establish(&rancher.local, &kinds).await?;
    put(rancher, "/api/v1", "configmaps", "cattle-system/rancher-config", json!({"data": {"priorityClassName": ""}}))
        .await?;
    if !rancher.version.since(13) {
        for kind in ["mutating", "validating"] {
            add_webhook(rancher, kind, "", EMBEDDED).await?;
        }
    }
    // The second pass finishes what the first began, so that a test starts at rest.
    pass(rancher).await?;
    pass(rancher).await?;
    let rancher = Arc::clone(rancher);
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(Duration::from_millis(rancher.options.step_millis.max(100))).await;
            // A pass that meets a client's write fails, and the next one sees the result.
            let _ = pass(&rancher).await;
        }
    });
    Ok(())
}

/// Whether Rancher leaves this cluster's Fleet workspace empty.
pub fn is_externally_managed(rancher: &Rancher, cluster: &Value) -> bool {
    let annotation = cluster.annotation(EXTERNALLY_MANAGED);
    rancher.version >= Version::new(10, 3) && !annotation.is_empty() && !annotation.eq_ignore_ascii_case("false")
}

async fn pass(rancher: &Rancher) -> Result<()> {
    helm::reconcile(rancher).await?;
    system_charts(rancher).await?;
    providers::reconcile(rancher).await?;
    import::reconcile(rancher).await?;
    for deployment in list(rancher, APPS, "deployments").await? {
        let (generation, pods) = (deployment.at("metadata.generation"), deployment.annotation(STALLED).is_empty());
        if deployment.at("status.observedGeneration") != generation || deployment.has("status.readyReplicas") != pods {
            let ready = u8::from(pods);
            let status = json!({"observedGeneration": generation, "replicas": 1, "updatedReplicas": 1, "readyReplicas": ready, "availableReplicas": ready});
            let path = Resource::new(APPS, "deployments").object(&deployment.key());
            rancher.local.patch(&format!("{path}/status"), &json!({"status": status})).await?;
        }
    }
    Ok(())
}

/// Rancher installs and removes its own Cluster API controller, and the built-in Turtles, by their features.
async fn system_charts(rancher: &Rancher) -> Result<()> {
    let is_on =
        |name, default| rancher.features.get(name).and_then(|own| own.at("spec.value").as_bool()).unwrap_or(default);
    let is_built_in = rancher.version.since(13);
    let has_turtles = is_built_in && is_on("turtles", true);
    let embedded = format!("{EMBEDDED}/capi-controller-manager");
    if !rancher.version.since(14) && !has_turtles && is_on("embedded-cluster-api", !is_built_in) {
        deploy(rancher, &embedded, "").await?;
    } else {
        delete(rancher, APPS, "deployments", &embedded).await?;
    }
    let turtles = format!("cattle-turtles-system/{CONTROLLER}");
    if has_turtles {
        let config = rancher.local.get("/api/v1/namespaces/cattle-system/configmaps/rancher-config").await?;
        // One key is all that is needed, in either of YAML's styles.
        let values = config["data"]["rancher-turtles"].text("").replace([' ', '\n', '{'], "");
        let is_on = values.contains("use-caapf:enabled:true");
        let gate = if rancher.version >= Version::new(14, 1) { format!(",use-caapf={is_on}") } else { String::new() };
        deploy(rancher, &turtles, &format!("--feature-gates=agent-tls-mode=true{gate}")).await?;
        providers::add(rancher, "cattle-capi-system/cluster-api", "capi-env-variables").await?;
    } else if is_built_in {
        delete(rancher, PROVIDERS, "capiproviders", "cattle-capi-system/cluster-api").await?;
        delete(rancher, APPS, "deployments", "cattle-capi-system/capi-controller-manager").await?;
        delete(rancher, APPS, "deployments", &turtles).await?;
    }
    Ok(())
}

fn capi_version(rancher: &Rancher) -> &'static str {
    if rancher.version.since(14) { "cluster.x-k8s.io/v1beta2" } else { "cluster.x-k8s.io/v1beta1" }
}

async fn set_feature(rancher: &Rancher, name: &str, is_on: bool) -> Result<()> {
    put(rancher, MANAGEMENT, "features", name, json!({"kind": "Feature", "spec": {"value": is_on}})).await
}

/// Makes or updates a Deployment of one pod.
async fn deploy(rancher: &Rancher, key: &str, argument: &str) -> Result<()> {
    let labels = json!({"app": "controller"});
    let pod = json!({"containers": [{"name": "manager", "image": "example.com/manager", "args": [argument]}]});
    let spec = json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    let stored = rancher.local.request(Method::GET, &Resource::new(APPS, "deployments").object(key), None).await?.body;
    if stored.at("spec.template.spec.containers")[0]["args"][0] == argument {
        return Ok(());
    }
    put(rancher, APPS, "deployments", key, json!({"spec": spec})).await
}

/// A webhook configuration with no rules, so that the API server never calls it.
async fn add_webhook(rancher: &Rancher, kind: &str, prefix: &str, namespace: &str) -> Result<()> {
    let webhook = json!({
        "name": "cluster.cluster.x-k8s.io",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"name": "capi-webhook-service", "namespace": namespace}},
    });
    let (plural, name) = (format!("{kind}webhookconfigurations"), format!("{prefix}{kind}-webhook-configuration"));
    put(rancher, ADMISSION, &plural, &name, json!({"webhooks": [webhook]})).await
}

async fn delete_webhooks(rancher: &Rancher, prefix: &str) -> Result<()> {
    for kind in ["mutating", "validating"] {
        let name = format!("{prefix}{kind}-webhook-configuration");
        delete(rancher, ADMISSION, &format!("{kind}webhookconfigurations"), &name).await?;
    }
    Ok(())
}

/// Merges fields into an object, which is made along with its namespace if need be.
async fn put(rancher: &Rancher, root: &str, plural: &str, key: &str, mut fields: Value) -> Result<()> {
    let resource = Resource::new(root, plural);
    let reply = rancher.local.request(Method::PATCH, &resource.object(key), Some(&fields)).await?;
    if reply.status != 404 {
        return reply.success().map(drop);
    }
    let (namespace, name) = key.split_once('/').unwrap_or(("", key));
    if !namespace.is_empty() {
        rancher.namespaces.ensure(&json!({"metadata": {"name": namespace}})).await?;
    }
    fields["apiVersion"] = root.trim_start_matches("/apis/").trim_start_matches("/api/").into();
    fields["metadata"]["name"] = name.into();
    rancher.local.post(&resource.collection(namespace), &fields).await.map(drop)
}

async fn delete(rancher: &Rancher, root: &str, plural: &str, key: &str) -> Result<()> {
    let reply = rancher.local.request(Method::DELETE, &Resource::new(root, plural).object(key), None).await?;
    if reply.status == 404 { Ok(()) } else { reply.success().map(drop) }
}

async fn list(rancher: &Rancher, root: &str, plural: &str) -> Result<Vec<Value>> {
    Ok(store::list(&rancher.local, &format!("{root}/{plural}")).await?.0)
}

/// The Deployment of this name, in any namespace.
async fn running(rancher: &Rancher, name: &str) -> Result<Option<Value>> {
    Ok(list(rancher, APPS, "deployments").await?.into_iter().find(|own| own.name() == name))
}
