//! An edit reaches the running agent, and `undo` takes it back.

use anyhow::{Result, ensure};
use drover_model::text::json::Json;
use serde_json::json;

use crate::{cluster::Cluster, trip::Trip};

const VARIABLE: &str = "LIVE_NOTE";
const TOLERATION: &str = "live-edit";

pub async fn run(trip: &Trip<'_>) -> Result<()> {
    let mut entry = trip.entry(&trip.new_name());
    entry["clusterAgent"] = json!({"overrideResourceRequirements": {"requests": {"cpu": "10m"}}});
    let cluster = trip.import(&entry).await?;
    cluster.settled().await?;

    // Some releases overlook a second kind of override, so there Drover must force the deploy.
    trip.say("adding a toleration");
    entry["clusterAgent"]["appendTolerations"] = json!([{"key": TOLERATION, "operator": "Exists"}]);
    trip.describe(std::slice::from_ref(&entry))?;
    trip.shell.attempt("drover plan clusters.yaml --check=3").await?.ends(3);
    check_toleration(&cluster, false).await?;
    trip.shell.run(&format!("drover apply clusters.yaml --yes --record undo.json {}", trip.wait_flag())).await?;
    check_toleration(&cluster, true).await?;
    trip.shell.run("drover plan clusters.yaml --check").await?;

    trip.say("undoing");
    trip.shell.run(&format!("drover undo undo.json --yes {}", trip.wait_flag())).await?;
    check_toleration(&cluster, false).await?;

    // With `--wait` this would also need Fleet, which a Rancher may run without.
    trip.say("adding a variable");
    entry["agentEnvVars"] = json!([{"name": VARIABLE, "value": "added"}]);
    trip.describe(&[entry])?;
    trip.shell.run("drover apply clusters.yaml --yes").await?;
    assert_eq!(cluster.saved_variable(VARIABLE).await?.as_deref(), Some("added"), "the variable in Rancher");
    let has_variable = async || {
        ensure!(cluster.active().await?.variable(VARIABLE) == Some("added"), "the agent lacks it");
        Ok(())
    };
    trip.suite.pace.until("the variable to reach the agent", has_variable).await
}

/// Drover has waited for the agent, so the settings must be there at once.
async fn check_toleration(cluster: &Cluster<'_>, is_expected: bool) -> Result<()> {
    assert_eq!(cluster.has_saved_toleration(TOLERATION).await?, is_expected, "the toleration in Rancher");
    let agent = cluster.agent().await?;
    assert_eq!(agent.tolerates(TOLERATION), is_expected, "the agent's toleration");
    let container = &agent.0.items("spec.template.spec.containers")[0];
    assert_eq!(container.text("resources.requests.cpu"), "10m", "the agent's other override");
    agent.ensure_rolled_out()?;
    // A healthy restart can read as disconnected for a while.
    cluster.active().await.map(drop)
}
