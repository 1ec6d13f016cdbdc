//! Putting the agent on a cluster that refuses it, or that has one which never connected.

use std::time::Duration;

use drover_model::text::json::Json;
use drover_testbed::{Method, Options, Version};
use serde_json::json;

use crate::bed::{Bed, User::*, options};

const AGENT: &str = "/apis/apps/v1/namespaces/cattle-system/deployments/cattle-cluster-agent";
const ADMISSION: &str = "/apis/admissionregistration.k8s.io/v1";

#[tokio::test]
async fn a_policy_that_denies_the_agent_leaves_nothing_behind() {
    let bed = Bed::start(Options { downstream: true, ..options(Version::NEWEST) }).await;
    let downstream = bed.testbed.downstream().client();
    let rule =
        json!({"apiGroups": ["apps"], "apiVersions": ["*"], "operations": ["CREATE"], "resources": ["deployments"]});
    let spec = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "false", "message": "not here"}]});
    for (kind, spec) in
        [("policies", spec), ("policybindings", json!({"policyName": "deny", "validationActions": ["Deny"]}))]
    {
        let object = json!({"metadata": {"name": "deny"}, "spec": spec});
        downstream.post(&format!("{ADMISSION}/validatingadmission{kind}"), &object).await.unwrap();
    }
    // A policy takes a moment to come into force.
    let pod = json!({"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    let probe =
        json!({"metadata": {"name": "probe"}, "spec": {"selector": {"matchLabels": {"a": "b"}}, "template": pod}});
    let path = "/apis/apps/v1/namespaces/default/deployments?dryRun=All";
    while downstream.request(Method::POST, path, Some(&probe)).await.unwrap().status == 201 {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }

    let connect = format!("connect new-lab --context {} --yes", bed.testbed.facts().context);
    bed.drover(Admin, &connect).await.fails(1, "not here").says("in a dry run");
    let binding = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/cattle-admin-binding";
    assert_eq!(downstream.request(Method::GET, binding, None).await.unwrap().status, 404);
    assert!(downstream.get("/api/v1/namespaces/cattle-system/secrets").await.unwrap().items("items").is_empty());
}

#[tokio::test]
async fn a_correction_reaches_an_agent_that_never_connected() {
    let bed = Bed::start(Options { downstream: true, ..options(Version::NEWEST) }).await;
    let facts = bed.testbed.facts();
    let correct = async |proxy: &str| {
        bed.describe(&[format!(
            "name: new-lab, route: import, agentEnvVars: [{{name: HTTPS_PROXY, value: 'http://{proxy}:3128'}}]"
        )]);
        bed.drover(Admin, "apply clusters.yaml --yes --accept-risks").await.ok();
    };
    let deployed = async || bed.testbed.downstream().client().get(AGENT).await.unwrap().at("spec").to_string();
    let connect = format!("connect new-lab --context {} --yes --timeout 1", facts.context);
    for proxy in ["first.invalid", "second.invalid"] {
        correct(proxy).await;
        bed.drover(Admin, &connect).await.fails(1, "not active after");
        assert!(deployed().await.contains(proxy));
    }

    // The command that the page and `render` print does the same.
    correct("third.invalid").await;
    let rancher = bed.rancher(Admin).await;
    let file = rancher.install(&rancher.find("new-lab").await.unwrap()).await.unwrap().file;
    bed.write(&file.name, &file.content);
    let command = file.command(&facts.context).unwrap().replace("kubectl ", "kubectl --kubeconfig \"$CONFIG\" ");
    let mut shell = tokio::process::Command::new("sh");
    shell.args(["-c", &command]).current_dir(bed.path("")).env("HOME", bed.path(""));
    assert!(shell.env("CONFIG", facts.downstream_kubeconfig.as_ref().unwrap()).status().await.unwrap().success());
    assert!(deployed().await.contains("third.invalid"));
}
