//! Drover's plain manifest leaves the cluster connected when it is applied a second time, where Rancher's own does not.

use anyhow::Result;

use crate::{
    downstream::CLUSTER,
    trip::{Trip, kubeconfig_file},
};

pub async fn run(trip: &Trip<'_>) -> Result<()> {
    let cluster = trip.create(&trip.entry(&trip.new_name())).await?;
    let manifest = trip.shell.run(&format!("drover connect {} --print", cluster.name)).await?.out;
    trip.shell.write("agent.yaml", manifest)?;
    let apply = format!("kubectl --kubeconfig {} --context {CLUSTER} apply -f agent.yaml", kubeconfig_file(0));

    trip.say("applying the manifest");
    trip.shell.run(&apply).await?;
    let rewritten = cluster.settled().await?;

    trip.say("applying it again");
    trip.shell.run(&apply).await?;
    let agent = cluster.agent().await?;
    let features = agent.variable("CATTLE_FEATURES");
    assert!(features.is_some(), "the second apply took CATTLE_FEATURES off the agent");
    assert_eq!(features, rewritten.variable("CATTLE_FEATURES"), "the manifest's features are not Rancher's");

    // The manifest's token restarts the agent, and a healthy restart can read as disconnected for a while. Had Rancher
    // to deploy again to mend it, the agent would differ.
    let pace = trip.suite.pace;
    let stays_connected = async || {
        cluster.active().await?;
        pace.throughout(pace.watch, async || cluster.ensure_active().await).await
    };
    pace.until("the cluster to stay connected", stays_connected).await?;
    cluster.agent().await?.ensure_same_as(&agent)
}
