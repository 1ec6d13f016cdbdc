//! `apply` and `connect` bring a cluster to Active with its settings, and change nothing the second time.

use anyhow::Result;
use serde_json::json;

use crate::trip::Trip;

pub async fn run(trip: &Trip<'_>) -> Result<()> {
    let mut entry = trip.entry(&trip.new_name());
    entry["agentEnvVars"] = json!([{"name": "LIVE_NOTE", "value": "imported"}]);
    entry["clusterAgent"] = json!({"appendTolerations": [{"key": "live", "operator": "Exists"}]});
    let cluster = trip.import(&entry).await?;
    // `connect` has said that it is active, so there is no waiting for that.
    cluster.ensure_active().await?;

    let agent = cluster.settled().await?;
    assert_eq!(agent.variable("LIVE_NOTE"), Some("imported"));
    assert!(agent.tolerates("live"), "the agent lacks its toleration");
    let record = cluster.record().await?;
    for (key, value) in trip.labels().as_object().into_iter().flatten() {
        assert_eq!(record["metadata"]["labels"][key], *value, "the label {key}");
    }

    trip.say("doing it all again");
    trip.shell.run("drover plan clusters.yaml --check").await?;
    trip.import(&entry).await?;
    cluster.stays_untouched(&agent).await
}
