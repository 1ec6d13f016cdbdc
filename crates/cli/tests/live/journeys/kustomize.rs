//! The Kustomize export imports a cluster, and neither a second apply nor a second run of its Job touches the agent.

use anyhow::Result;

use super::readme::Readme;
use crate::{
    downstream::CLUSTER,
    kubelet,
    trip::{Trip, kubeconfig_file},
};

pub async fn run(trip: &Trip<'_>) -> Result<()> {
    let readme = Readme::export(trip, "kustomize").await?;
    let cluster = readme.apply(trip).await?;
    let job = kubelet::finish_job(trip).await?;
    let agent = cluster.settled().await?;

    readme.apply_again(trip).await?;
    // A Job that has ended does not run again, so this one must go first.
    let kubectl = format!("kubectl --kubeconfig {} --context {CLUSTER}", kubeconfig_file(0));
    trip.shell.run(&format!("{kubectl} -n cattle-system delete job {job}")).await?;
    trip.shell.paste(&readme.create_agent).await?;
    kubelet::finish_job(trip).await?;
    cluster.stays_untouched(&agent).await
}
