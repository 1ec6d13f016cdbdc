//! An edit reaches the running agent, and `undo` takes it back.

use anyhow::Result;
use serde_json::json;

use crate::{cluster::Cluster, trip::Trip};

const VARIABLE: &str = "LIVE_NOTE";
const TOLERATION: &str = "live-edit";

struct Expected {
    note: &'static str,
    tolerates: bool,
}

pub async fn run(trip: &Trip<'_>) -> Result<()> {
    let mut entry = trip.entry(&trip.new_name());
    entry["agentEnvVars"] = json!([{"name": VARIABLE, "value": "before"}]);
    let cluster = trip.import(&entry).await?;
    cluster.settled().await?;

    trip.say("editing");
    entry["agentEnvVars"][0]["value"] = "after".into();
    entry["clusterAgent"] = json!({"appendTolerations": [{"key": TOLERATION, "operator": "Exists"}]});
    trip.describe(&[entry])?;
    trip.shell.attempt("drover plan clusters.yaml --check=3").await?.ends(3);
    check(&cluster, Expected { note: "before", tolerates: false }).await?;
    trip.shell.run(&format!("drover apply clusters.yaml --yes --record undo.json {}", trip.wait_flag())).await?;
    check(&cluster, Expected { note: "after", tolerates: true }).await?;
    trip.shell.run("drover plan clusters.yaml --check").await?;

    trip.say("undoing");
    trip.shell.run(&format!("drover undo undo.json --yes {}", trip.wait_flag())).await?;
    check(&cluster, Expected { note: "before", tolerates: false }).await
}

/// Drover has waited for the agent, so the settings must be there at once.
async fn check(cluster: &Cluster<'_>, expected: Expected) -> Result<()> {
    assert_eq!(cluster.saved_variable(VARIABLE).await?.as_deref(), Some(expected.note), "the variable in Rancher");
    assert_eq!(cluster.has_saved_toleration(TOLERATION).await?, expected.tolerates, "the toleration in Rancher");
    let agent = cluster.agent().await?;
    assert_eq!(agent.variable(VARIABLE), Some(expected.note), "the agent's variable");
    assert_eq!(agent.tolerates(TOLERATION), expected.tolerates, "the agent's toleration");
    agent.ensure_rolled_out()?;
    // A healthy restart can read as disconnected for a while.
    cluster.active().await.map(drop)
}
