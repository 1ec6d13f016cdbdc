//! The rules that read a live cluster, beside what its API server really does.

use drover_model::{draft::Draft, file::Agent};
use drover_testbed::{ControlPlane, Method};
use serde_json::json;

use crate::{Drover, RANCHER, scheduler::pod_of};

const NAMESPACE: &str = "/api/v1/namespaces/cattle-system";

#[tokio::test]
async fn findings_agree_with_the_api_server_and_their_commands_mend_them() {
    let cluster = ControlPlane::start().await.unwrap();
    let (client, mut drover) = (cluster.client(), Drover::offline());
    drover.variables.push(("KUBECONFIG", cluster.kubeconfig().display().to_string()));
    let rules = || drover.rules("check --context testbed --ignore nodes-unknown");
    let follow_advice = || {
        let report = drover.run("check --context testbed --ignore nodes-unknown").out;
        let script: Vec<&str> = report.lines().filter(|line| line.starts_with("    kubectl")).collect();
        let mut shell = std::process::Command::new("sh");
        shell.args(["-ec", &script.join("\n").replace("CONTEXT", "testbed")]).env("KUBECONFIG", cluster.kubeconfig());
        assert!(!script.is_empty() && shell.env("HOME", drover.folder.path()).status().unwrap().success(), "{report}");
    };
    client.post("/api/v1/namespaces", &json!({"metadata": {"name": "cattle-system"}})).await.unwrap();

    let pod = pod_of(
        Agent::Cluster,
        &Draft::parse(&format!("version: 1\n{RANCHER}\nclusters: [{{name: shop, route: import}}]")).unwrap(),
    );
    // Admission reads namespaces from a cache, so it may take a moment to agree.
    let expect_admitted = async |is_admitted: bool| {
        for _ in 0..600 {
            let reply =
                client.request(Method::POST, &format!("{NAMESPACE}/pods?dryRun=All"), Some(&pod)).await.unwrap();
            if if is_admitted { reply.status == 201 } else { reply.body.to_string().contains("violates PodSecurity") } {
                return;
            }
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        }
        panic!("the API server disagrees; admitted should be {is_admitted}");
    };
    for (enforce, warn) in [
        ("privileged", "restricted"),
        ("restricted", "privileged"),
        ("baseline", "baseline"),
        ("restricted", "baseline"),
    ] {
        let labels = json!({"pod-security.kubernetes.io/enforce": enforce, "pod-security.kubernetes.io/warn": warn});
        client.patch(NAMESPACE, &json!({"metadata": {"labels": labels}})).await.unwrap();
        expect_admitted(rules().is_empty()).await;
    }
    assert_eq!(rules(), ["pod-security"]);
    follow_advice();
    expect_admitted(true).await;

    let holder = json!({"metadata": {"name": "old", "finalizers": ["cattle.io/gone"]}});
    client.post(&format!("{NAMESPACE}/configmaps"), &holder).await.unwrap();
    let service = json!({"service": {"namespace": "cattle-system", "name": "rancher-webhook"}});
    let hook = json!({"name": "rancher.cattle.io.secrets", "clientConfig": service, "sideEffects": "None", "admissionReviewVersions": ["v1"]});
    let hooks = json!({"metadata": {"name": "rancher.cattle.io"}, "webhooks": [hook]});
    client.post("/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations", &hooks).await.unwrap();
    assert_eq!(rules(), ["leftover-webhooks"]);
    follow_advice();

    // The clean-up has deleted the namespace. No controller runs here to say what is left in it.
    let left = json!({"type": "NamespaceContentRemaining", "status": "True", "message": "Some resources are remaining: configmaps. has 1 resource instances"});
    client.patch(&format!("{NAMESPACE}/status"), &json!({"status": {"conditions": [left]}})).await.unwrap();
    assert_eq!(rules(), ["namespace-terminating"]);
    drover.run("check --context testbed").is(1, "ConfigMap `old` has the finalizer `cattle.io/gone`");
    follow_advice();
    assert!(client.get(&format!("{NAMESPACE}/configmaps/old")).await.unwrap()["metadata"]["finalizers"].is_null());
}
