//! The Helm export imports a cluster, and upgrading both releases leaves the agent alone.

use anyhow::Result;

use super::readme::Readme;
use crate::trip::Trip;

pub async fn run(trip: &Trip<'_>) -> Result<()> {
    let readme = Readme::export(trip, "helm").await?;
    let cluster = readme.apply(trip).await?;
    let agent = cluster.settled().await?;

    readme.apply_again(trip).await?;
    cluster.stays_untouched(&agent).await
}
