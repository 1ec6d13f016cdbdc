//! `init` and `render` make both sides before Rancher has heard of the cluster, and the printed commands connect it.

use anyhow::{Context, Result};
use drover_model::text::json::Json;
use serde_json::Value;

use crate::{downstream::CLUSTER, rancher::LOCAL, trip::Trip};

pub async fn run(trip: &Trip<'_>) -> Result<()> {
    let name = trip.new_name();
    trip.init(&name).await?;
    let rancher_side = render(trip, "rancher", LOCAL).await?;
    let cluster_side = render(trip, "agent", CLUSTER).await?;

    trip.say("running the printed commands");
    trip.shell.paste(&rancher_side).await?;
    trip.shell.paste(&cluster_side).await?;
    let cluster = trip.cluster(&name, 0).await?;
    let chosen_id = format!("id: {}\n", cluster.id);
    assert!(trip.shell.read("clusters.yaml")?.contains(&chosen_id), "{} is not the id that `init` chose", cluster.id);
    let agent = cluster.settled().await?;

    trip.say("running them again");
    trip.shell.paste(&rancher_side).await?;
    trip.shell.paste(&cluster_side).await?;
    cluster.stays_untouched(&agent).await
}

/// Renders one side with no login, and gives the command that Drover prints for it.
async fn render(trip: &Trip<'_>, format: &str, context: &str) -> Result<String> {
    let offline = trip.shell.with("RANCHER_URL", "").with("RANCHER_TOKEN", "");
    let render = "drover render clusters.yaml --secrets secrets.yaml --out manifests --output json";
    let run = offline.run(&format!("{render} --format {format} --context {context}")).await?;
    let result: Value = serde_json::from_str(&run.out)?;
    let file = result.items("files").first().context("nothing was rendered")?;
    file["command"].as_str().map(String::from).context("no command was printed")
}
