//! A profile reaches the canary alone, then the other clusters in waves, and `undo` takes it off all of them.

use anyhow::Result;
use futures::future::try_join_all;
use serde_json::{Value, json};

use crate::{cluster::Cluster, trip::Trip};

const TOLERATION: &str = "live-rollout";
/// The stand-in's one downstream cluster, and two with simulated agents.
const CLUSTERS_ON_STAND_IN: usize = 3;

pub async fn run(trip: &Trip<'_>) -> Result<()> {
    let clusters = import_all(trip).await?;
    let (canary, others) = clusters.split_first().expect("there are several clusters");
    let agent = json!({"appendTolerations": [{"key": TOLERATION, "operator": "Exists"}]});
    let profile = json!({"name": "live", "selector": trip.selector(), "clusterAgent": agent});
    trip.shell.write("profiles.yaml", json!({"version": 1, "profiles": [profile]}))?;
    let apply = format!("drover apply profiles.yaml --yes --record undo.json {}", trip.wait_flag());

    trip.say("rolling out to the canary");
    trip.shell.run(&format!("{apply} --canary {} --pause-after 1", canary.name)).await?;
    check(std::slice::from_ref(canary), true).await?;
    check(others, false).await?;

    trip.say("rolling out to the others");
    trip.shell.run(&apply).await?;
    check(&clusters, true).await?;
    trip.shell.run("drover plan profiles.yaml --check").await?;

    trip.say("undoing");
    trip.shell.run(&format!("drover undo undo.json --yes {}", trip.wait_flag())).await?;
    check(&clusters, false).await
}

async fn import_all<'a>(trip: &Trip<'a>) -> Result<Vec<Cluster<'a>>> {
    let stand_in = trip.suite.stand_in.as_ref();
    let count = if stand_in.is_some() { CLUSTERS_ON_STAND_IN } else { trip.downstreams.len() };
    trip.say(format_args!("importing {count} clusters"));
    let names: Vec<String> = (0..count).map(|_| trip.new_name()).collect();
    let entries: Vec<Value> = names.iter().map(|name| trip.entry(name)).collect();
    trip.describe(&entries)?;
    trip.shell.run("drover apply clusters.yaml --yes").await?;

    let connect = async |index: usize| {
        let cluster = trip.cluster(&names[index], index).await?;
        if let Some(stand_in) = stand_in.filter(|_| cluster.downstream.is_none()) {
            stand_in.0.set_connected(&cluster.id, true);
        } else {
            trip.shell.run(&trip.connect_command(&cluster.name, index)).await?;
        }
        cluster.settled().await?;
        anyhow::Ok(cluster)
    };
    try_join_all((0..count).map(connect)).await
}

/// Drover has waited for the agents, so the settings must be there at once.
async fn check(clusters: &[Cluster<'_>], tolerates: bool) -> Result<()> {
    for cluster in clusters {
        let name = &cluster.name;
        assert_eq!(cluster.has_saved_toleration(TOLERATION).await?, tolerates, "the toleration of {name} in Rancher");
        let agent = cluster.agent().await?;
        assert_eq!(agent.tolerates(TOLERATION), tolerates, "the toleration of the agent of {name}");
        agent.ensure_rolled_out()?;
    }
    // A healthy restart can read as disconnected for a while.
    try_join_all(clusters.iter().map(Cluster::active)).await.map(drop)
}
