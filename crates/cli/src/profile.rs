//! `drover profile`.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use drover_core::plan::{self, Drift, Layers, Origin};
use drover_model::{
    file::{ClusterFile, FORMAT_VERSION, Rancher},
    kubernetes::Selector,
    secret,
    text::yaml,
};
use drover_ops::Depth;
use serde_json::{Value, json};

use crate::{
    connection, input,
    report::{self, Output},
};

/// Make a profile from a cluster, or see where a cluster's agent settings come from
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print a cluster file whose one profile has a cluster's agent settings, without passwords
    #[command(after_help = "Example:\n  drover profile from shop-eu --selector env=prod > profiles.yaml")]
    From {
        /// The cluster's name or id
        name: String,
        /// The clusters that the profile is for, such as 'env=prod,tier in (edge,store)'
        #[arg(long, short = 'l', value_parser = |text: &str| text.parse::<Selector>().map(|_| text.to_owned()))]
        selector: String,
        #[command(flatten)]
        connection: connection::Args,
    },
    /// Show each agent setting of one cluster, where it comes from, and whether Rancher has it
    #[command(after_help = "Example:\n  drover profile show profiles.yaml --cluster shop-us")]
    Show {
        #[command(flatten)]
        input: input::Args,
        /// The cluster's name or id
        #[arg(long, value_name = "NAME")]
        cluster: String,
        /// Go by the file alone, and do not call Rancher
        #[arg(long)]
        offline: bool,
        #[command(flatten)]
        connection: connection::Args,
    },
}

pub async fn run(args: &Args, output: Output) -> Result<()> {
    match &args.command {
        Command::From { name, selector, connection } => {
            let rancher = connection.open().await?;
            let (mut profile, omissions) = plan::profile_of(&rancher.find(name).await?);
            omissions.iter().for_each(report::warn);
            profile.selector = Some(selector.clone());
            let rancher = Rancher { url: rancher.server().url.to_string(), ..Rancher::default() };
            let file = ClusterFile { version: FORMAT_VERSION, rancher, profiles: vec![profile], clusters: Vec::new() };
            match output {
                Output::Json => report::json(&yaml::value(&file)),
                Output::Text => report::data(yaml::to_string(&file)),
            }
        }
        Command::Show { input, cluster, offline: true, .. } => {
            let inventory = input.load()?.inventory;
            let listed = inventory.find(cluster).map_err(|why| anyhow!(why))?;
            show(&Layers::of(&inventory, Some(listed), None).origins(), output)
        }
        Command::Show { input, cluster, connection, .. } => {
            let rancher = connection.open().await?;
            let inventory = input.load_with(|draft| draft.validate_for(rancher.server()))?.inventory;
            let clusters =
                rancher.clusters_for(&inventory, &BTreeSet::from([cluster.as_str()]), Depth::Settings).await?;
            show(&Layers::named(&inventory, &clusters, cluster).map_err(|why| anyhow!(why))?.origins(), output)
        }
    }
}

fn show(origins: &[Origin], output: Output) -> Result<()> {
    if output == Output::Json {
        let entry = |origin: &Origin| {
            let Origin { setting, value, source, drift } = origin;
            json!({"setting": setting, "value": value, "from": source.to_string(), "drift": drift.map(Drift::title)})
        };
        return report::json(&json!({"settings": origins.iter().map(entry).collect::<Value>()}));
    } else if origins.is_empty() {
        return report::data("no agent settings; Rancher's defaults apply\n");
    }
    let block = |origin: &Origin| {
        let drift = origin.drift.map(|drift| format!(" (in Rancher: {})", drift.title())).unwrap_or_default();
        format!(
            "{}: {}\n  from {}{drift}\n",
            secret::mask_message(&origin.setting),
            secret::mask_message(&origin.text()),
            origin.source
        )
    };
    report::data(origins.iter().map(block).collect::<String>())
}
