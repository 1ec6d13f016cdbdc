//! The commands in an export's README, which the Helm and Kustomize journeys follow.

use anyhow::{Result, anyhow};

use crate::{cluster::Cluster, trip::Trip};

pub struct Readme {
    name: String,
    describe: String,
    supply_secrets: String,
    pub create_agent: String,
}

impl Readme {
    /// Exports a new cluster in this format.
    pub async fn export(trip: &Trip<'_>, format: &str) -> Result<Self> {
        let name = trip.new_name();
        trip.init(&name).await?;
        trip.shell.run(&format!("drover render clusters.yaml --format {format} --out export")).await?;
        let text = trip.shell.read(&format!("export/{name}/README.md"))?;
        let blocks = text.split("```").filter_map(|block| block.strip_prefix("sh\n"));
        let steps: Vec<String> = blocks.map(|block| format!("cd export/{name}\n{block}")).collect();
        let [describe, supply_secrets, create_agent] =
            steps.try_into().map_err(|_| anyhow!("expected three steps in:\n{text}"))?;
        Ok(Self { name, describe, supply_secrets, create_agent })
    }

    pub async fn apply<'a>(&self, trip: &Trip<'a>) -> Result<Cluster<'a>> {
        trip.say("following the README");
        trip.shell.paste(&self.describe).await?;
        let cluster = trip.cluster(&self.name, 0).await?;
        let token = trip.suite.rancher.registration_token(&cluster.id).await?;
        trip.shell.with("TOKEN", token).paste(&self.supply_secrets).await?;
        trip.shell.paste(&self.create_agent).await?;
        Ok(cluster)
    }

    /// A connected cluster needs no Secrets.
    pub async fn apply_again(&self, trip: &Trip<'_>) -> Result<()> {
        trip.say("following it again");
        trip.shell.paste(&self.describe).await?;
        trip.shell.paste(&self.create_agent).await.map(drop)
    }
}
