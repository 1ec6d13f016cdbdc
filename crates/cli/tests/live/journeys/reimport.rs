//! A detached cluster keeps its workloads and can be imported again, but not while Rancher's clean-up Job could still
//! delete the new agent.

use anyhow::{Context, Result, ensure};
use drover_model::text::json::Json;
use serde_json::{Value, json};

use crate::{
    agent,
    downstream::{CLUSTER, TAINT},
    trip::Trip,
};

const WORKLOAD: &str = "drover-live-workload";

pub async fn run(trip: &Trip<'_>) -> Result<()> {
    let downstream = trip.downstream();
    downstream.api.post("/api/v1/namespaces", &json!({"metadata": {"name": WORKLOAD}})).await?;
    let name = trip.new_name();
    let mut entry = trip.entry(&name);
    for agent in ["clusterAgent", "fleetAgent"] {
        entry[agent] = json!({"appendTolerations": [{"key": TAINT, "operator": "Exists"}]});
    }
    let first = trip.import(&entry).await?;
    first.settled().await?;

    trip.say("detaching");
    // The Job tolerates no taint, so it now waits for as long as this journey needs.
    downstream.set_tainted(true).await?;
    let detached = trip.shell.run(&format!("drover detach {name} --yes --output json")).await?;
    let left = trip.suite.rancher.ids_of(&name).await?;
    ensure!(left.is_empty(), "`detach` has ended, but Rancher still has {left:?}");
    ensure!(!downstream.unfinished_clean_up_jobs().await?.is_empty(), "Rancher left no clean-up Job");
    let second = trip.create(&entry).await?;
    let connect = trip.connect_command(&name, 0);
    trip.shell.attempt(&connect).await?.ends(1);

    trip.say("running the printed clean-up, but for its first step");
    let detached: Value = serde_json::from_str(&detached.out)?;
    let (delete_job, other_steps) = detached.items("cleanUp").split_first().context("no clean-up was printed")?;
    for step in other_steps {
        follow(trip, step).await?;
    }
    wait_until_namespace_is_gone(trip).await?;
    trip.shell.attempt(&connect).await?.ends(1).says("cleanup-job");
    ensure!(downstream.api.find(agent::NAMESPACE).await?.is_none(), "the refused `connect` changed the cluster");

    trip.say("deleting the Job, and connecting again");
    follow(trip, delete_job).await?;
    let jobs = downstream.unfinished_clean_up_jobs().await?;
    ensure!(jobs.is_empty(), "the printed clean-up left {jobs:?}");
    downstream.set_tainted(false).await?;
    trip.shell.run(&connect).await?;
    let agent = second.settled().await?;
    // A pod that had outlived its Job would have started as the taint went, and have woken by the end of this.
    second.stays_untouched(&agent).await?;
    let workload = downstream.api.get(&format!("/api/v1/namespaces/{WORKLOAD}")).await?;
    assert_eq!(workload.text("status.phase"), "Active", "the workload's namespace");
    Ok(())
}

async fn follow(trip: &Trip<'_>, step: &Value) -> Result<()> {
    trip.shell.paste(&step.text("command").replace("CONTEXT", CLUSTER)).await.map(drop)
}

async fn wait_until_namespace_is_gone(trip: &Trip<'_>) -> Result<()> {
    let is_gone = async || {
        trip.suite.finish_deletions().await?;
        let namespace = trip.downstream().api.find(agent::NAMESPACE).await?.unwrap_or_default();
        ensure!(namespace.is_null(), "it is still there: {namespace}");
        Ok(())
    };
    trip.suite.pace.until("cattle-system to go", is_gone).await
}
