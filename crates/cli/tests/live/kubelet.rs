//! Sees an export's Job through: waits for its pod, or runs its command where no pod can run.

use std::fs;

use anyhow::{Context, Result, bail, ensure};
use drover_model::text::json::Json;
use serde_json::{Value, json};

use crate::{
    agent::NAMESPACE,
    api,
    downstream::{CLUSTER, Downstream},
    trip::Trip,
};

const JOBS: &str = "/apis/batch/v1/namespaces/cattle-system/jobs";

/// Returns once the export's Job has succeeded, and gives its name.
pub async fn finish_job(trip: &Trip<'_>) -> Result<String> {
    let downstream = trip.downstream();
    let jobs = downstream.api.get(JOBS).await?;
    let ours: Vec<&Value> =
        jobs.items("items").iter().filter(|job| job.text("metadata.name").starts_with("drover")).collect();
    let [job] = ours[..] else { bail!("the export made {} Jobs", ours.len()) };
    let name = job.text("metadata.name");
    if trip.suite.plays_jobs {
        trip.say("running the Job's command in place of its pod");
        play(trip, downstream, job.at("spec.template.spec")).await?;
    } else {
        let is_complete = async || {
            let job = downstream.api.get(&format!("{JOBS}/{name}")).await?;
            ensure!(job.is("Complete"), "its status is {}", job["status"]);
            Ok(())
        };
        trip.suite.pace.until(&format!("the Job {name}"), is_complete).await?;
    }
    Ok(name.to_owned())
}

/// Runs the pod's command on its stored files, with a token of its own service account.
async fn play(trip: &Trip<'_>, downstream: &Downstream, pod: &Value) -> Result<()> {
    let files = format!("{NAMESPACE}/configmaps/{}", pod["volumes"][0].text("configMap.name"));
    let files = downstream.api.get(&files).await?;
    fs::create_dir_all(trip.shell.path("pod"))?;
    for (name, content) in files["data"].as_object().context("the Job has no files")? {
        trip.shell.write(&format!("pod/{name}"), content.as_str().unwrap_or_default())?;
    }

    let account = format!("{NAMESPACE}/serviceaccounts/{}/token", pod.text("serviceAccountName"));
    let granted = downstream.api.post(&account, &json!({"spec": {}})).await?;
    let user = json!({"token": granted.text("status.token")});
    let mut kubeconfig = api::kubeconfig(CLUSTER, &downstream.kubeconfig["clusters"][0]["cluster"], &user);
    // A pod's kubectl names no context.
    kubeconfig["current-context"] = CLUSTER.into();
    trip.shell.write("pod/kubeconfig", kubeconfig)?;

    let command: Vec<String> = serde_json::from_value(pod["containers"][0]["command"].clone())?;
    let command = shlex::try_join(command.iter().map(String::as_str))?;
    let shell = trip.shell.with("KUBECONFIG", trip.shell.path("pod/kubeconfig"));
    shell.paste(&format!("cd pod; exec {command}")).await.map(drop)
}
