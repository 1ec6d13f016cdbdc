//! Plays the kubelet for the bootstrap Job, since the test bed has none.

use std::fs;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::bed::{Bed, read_json};

/// Runs the command of each stored Job, on its stored files and with a token of its own service account.
pub async fn run_all(bed: &Bed) -> Result<String> {
    let mut said = String::new();
    for pod in pods(bed).await? {
        said += &bed.sh(&script(bed, &pod).await?)?;
    }
    Ok(said)
}

/// The pod of each stored Job.
pub async fn pods(bed: &Bed) -> Result<Vec<Value>> {
    let jobs = bed.testbed.downstream().client().get("/apis/batch/v1/namespaces/cattle-system/jobs").await?;
    Ok(jobs["items"].as_array().into_iter().flatten().map(|job| job["spec"]["template"]["spec"].clone()).collect())
}

/// A script that does what the pod would.
pub async fn script(bed: &Bed, pod: &Value) -> Result<String> {
    let (client, container) = (bed.testbed.downstream().client(), &pod["containers"][0]);
    let text = |value: &Value| value.as_str().map(str::to_owned).context("not text");
    assert_eq!(container["workingDir"], container["volumeMounts"][0]["mountPath"]);
    assert_eq!(container["volumeMounts"][0]["name"], pod["volumes"][0]["name"]);
    let namespace = "/api/v1/namespaces/cattle-system";
    let files =
        client.get(&format!("{namespace}/configmaps/{}", text(&pod["volumes"][0]["configMap"]["name"])?)).await?;
    fs::create_dir_all(bed.home().join("pod"))?;
    for (name, content) in files["data"].as_object().into_iter().flatten() {
        fs::write(bed.home().join("pod").join(name), text(content)?)?;
    }
    let account = format!("{namespace}/serviceaccounts/{}/token", text(&pod["serviceAccountName"])?);
    let mut kubeconfig = read_json(&bed.testbed.downstream().kubeconfig())?;
    kubeconfig["users"][0]["user"] =
        json!({"token": client.post(&account, &json!({"spec": {}})).await?["status"]["token"]});
    kubeconfig["current-context"] = kubeconfig["contexts"][0]["name"].clone();
    fs::write(bed.home().join("account"), kubeconfig.to_string())?;
    let command: Vec<String> = serde_json::from_value(container["command"].clone())?;
    Ok(format!("cd ~/pod; export KUBECONFIG=~/account; timeout 300 {}", command.join(" ")))
}
