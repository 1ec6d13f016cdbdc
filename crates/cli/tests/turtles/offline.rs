//! The commands and values that are printed without a connection.

use std::{fs, os::unix::fs::PermissionsExt};

use base64::{Engine, prelude::BASE64_STANDARD};
use drover_model::text::json::Json;
use serde_json::json;
use tempfile::TempDir;
use tokio::process::Command;

use crate::bed::{Bed, PASSWORD, WEBHOOKS, turtles};

#[tokio::test]
async fn choices_that_cannot_work_are_refused() {
    for (arguments, code, message) in [
        ("values v2.13.8", 1, "built in"),
        ("values v2.10.1 --chart-version 0.18.0", 1, "use 0.14.0 to 0.17.0"),
        ("values v2.11.0 --chart-version 0.21.1", 1, "not a Turtles release"),
        ("values v2.12.3 --own-operator", 1, "contains the operator"),
        ("values v2.12.3 --fleet rancher", 1, "always leaves Fleet to CAAPF"),
        ("values v2.10.9 --chart-version 0.14.1 --fleet caapf", 1, "always leaves Fleet to Rancher"),
        ("values v2.10.2 --fleet caapf", 1, "needs Rancher 2.10.3"),
        ("values v2.12.3 --variable A=b", 2, "comes from the environment"),
        ("values v2.12.3 --variable a;b", 1, "letters, digits"),
        ("values v2.12.3 --variable CLUSTER_TOPOLOGY", 1, "always on"),
        ("values v2.12.3 --secret Mine!", 1, "the Secret's name"),
        ("install --offline v2.12.3", 2, "--context"),
        ("import --offline v2.12.3 --context c", 2, "NAME"),
        ("hand-over --offline v2.12.2 --context c", 1, "upgrade Rancher to 2.12.3"),
        ("remove --offline v2.14.0 --context c", 1, "needs Turtles"),
        ("fleet rancher --offline v2.14.0 --context c", 1, "from Rancher 2.14.1"),
    ] {
        turtles(arguments, &[]).await.ends(code).says(message);
    }
}

#[tokio::test]
async fn an_import_says_when_turtles_copies_labels() {
    let copies = "copies each cluster's labels";
    turtles("import edge --offline v2.15.0 --context c", &[]).await.ends(0).omits(copies);
    turtles("import edge --offline v2.16.0 --context c", &[]).await.ends(0).says(copies);
}

#[tokio::test]
async fn the_scripts_of_a_built_in_turtles_run_with_kubectl() {
    let bed = Bed::start(15, 0).await;
    bed.add_cluster("stores", "edge", json!({})).await;
    for task in ["install --variable CLOUD_KEY", "fleet caapf", "import edge -n stores"] {
        run_script(&bed, &format!("{task} --offline v2.15.0"), "exit 1").await;
    }
    let secret = bed.get("/api/v1/namespaces/cattle-capi-system/secrets/capi-env-variables").await;
    assert_eq!(secret["data"]["CLOUD_KEY"], BASE64_STANDARD.encode(PASSWORD));
    bed.run("import edge -n stores").await.ends(0).omits("Label");
    for task in ["install --variable CLOUD_KEY", "fleet caapf"] {
        bed.refuses(task, 0, "no changes").await;
    }
}

#[tokio::test]
async fn the_scripts_of_a_chart_give_helm_the_values_and_do_the_rest() {
    let bed = Bed::start(11, 3).await;
    let choices = "--chart-version 0.19.0";
    bed.twice(&format!("install {choices}")).await;
    // The real chart cannot be fetched, so Helm is a script that records its call.
    let helm = run_script(&bed, &format!("install {choices} --offline v2.11.3"), "echo \"$@\"; cat").await;
    let values = turtles(&format!("values v2.11.3 {choices}"), &[]).await.ends(0).out;
    assert!(helm.contains("upgrade --install rancher-turtles rancher-turtles") && helm.contains(&values), "{helm}");

    let turtles = "-n rancher-turtles-system delete deployment rancher-turtles-controller-manager";
    run_script(&bed, "remove --offline v2.11.3", &format!("kubectl --context \"$2\" {turtles}")).await;
    assert_eq!(bed.feature("embedded-cluster-api").await, true);
    assert!(!bed.get(&format!("{WEBHOOKS}/capi-mutating-webhook-configuration")).await.has("metadata"));
}

/// Runs a task's script with the real kubectl, and with `helm` as the body of Helm.
async fn run_script(bed: &Bed, task: &str, helm: &str) -> String {
    let (facts, folder) = (bed.testbed.facts(), TempDir::new().unwrap());
    let script = turtles(&format!("{task} --context {}", facts.context), &[]).await.ends(0).out;
    let program = folder.path().join("helm");
    fs::write(&program, format!("#!/bin/sh\n{helm}\n")).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", &script]).env("PATH", format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap()));
    shell.env("KUBECONFIG", &facts.local_kubeconfig).env("HOME", folder.path()).env("CLOUD_KEY", PASSWORD);
    let output = shell.output().await.unwrap();
    assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
