//! `drover list` and `drover export`.

use anyhow::Result;
use drover_core::{
    plan,
    status::{
        Summary,
        applied::AgentState,
        list::{Attention, List, Order, Query},
    },
};
use drover_model::{kubernetes::Selector, rancher::Observed, secret, setting::Setting};
use drover_ops::{Depth, Rancher};
use serde_json::{Value, json};

use crate::{
    connection,
    report::{self, Output},
};

/// List the clusters, and whether their agents have the saved settings
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  drover list --selector env=prod\n  drover list --attention --sort -progress")]
pub struct Args {
    /// Only the clusters that need attention: for any reason, or for one of disconnected, error, failed,
    /// not-deployed, pending, never-connected and removing
    #[arg(long, value_name = "REASON", num_args = 0..=1, default_missing_value = "any")]
    attention: Option<Attention>,
    /// Only the clusters whose row has all these words, in any letter case
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
    /// Sort by name, state, kind, kubernetes, agent, settings or progress; a leading - reverses
    #[arg(long, value_name = "COLUMN", default_value_t, allow_hyphen_values = true)]
    sort: Order,
    #[command(flatten)]
    choice: Choice,
}

/// Print existing clusters as a cluster file, without passwords
#[derive(clap::Args)]
#[command(after_help = "Example:\n  drover export > clusters.yaml")]
pub struct ExportArgs {
    #[command(flatten)]
    choice: Choice,
}

#[derive(clap::Args)]
struct Choice {
    /// Only this cluster, by its name or id; may be repeated
    #[arg(long, value_name = "NAME")]
    cluster: Vec<String>,
    /// Only the clusters whose labels match, such as 'env=prod,tier in (edge,store)'
    #[arg(long, short = 'l')]
    selector: Option<Selector>,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: &Args, output: Output) -> Result<()> {
    let (rancher, clusters) = args.choice.read(Depth::State, false).await?;
    let mut list = List::new(str::to_lowercase);
    list.replace(clusters.into_iter().map(|cluster| Summary::of(rancher.server(), &cluster)).collect());
    let search = args.search.clone().unwrap_or_default();
    let query = Query { search, attention: args.attention, order: args.sort, ..Query::default() };
    let found = list.find(&query, &Selector::default());
    let rows: Vec<&Summary> = found.rows.iter().map(|row| &row.cluster).collect();
    match output {
        Output::Json => report::json(&json!({"clusters": rows.into_iter().map(to_json).collect::<Value>()}))?,
        Output::Text => report::data(table(&rows))?,
    }
    let phrases: Vec<String> = found.reasons().map(|(reason, count)| reason.phrase(count)).collect();
    if let Some((any, reasons)) = phrases.split_first() {
        report::say(format_args!("{any}: {}", reasons.join(", ")));
    }
    Ok(())
}

pub async fn export(args: &ExportArgs, output: Output) -> Result<()> {
    let (rancher, clusters) = args.choice.read(Depth::Settings, true).await?;
    let export = drover_core::export::cluster_file(rancher.server(), &clusters);
    export.omissions.iter().for_each(report::warn);
    match output {
        Output::Json => report::json(&json!(export.draft.get(&drover_model::tree::Path::root()))),
        Output::Text => report::data(export.draft.to_yaml()),
    }
}

pub fn agents_json(agents: &[AgentState]) -> Value {
    agents
        .iter()
        .map(|state| (state.agent.key(), json!({"progress": state.progress, "detail": state.detail})))
        .collect()
}

impl Choice {
    async fn read(&self, depth: Depth, needs_settings: bool) -> Result<(Rancher, Vec<Observed>)> {
        let rancher = self.connection.open().await?;
        let is_selected =
            |cluster: &Observed| self.selector.as_ref().is_none_or(|selector| selector.matches(cluster.labels()));
        let is_named =
            |cluster: &Observed| self.cluster.iter().any(|name| name == cluster.id() || name == cluster.name());
        let is_needed =
            |cluster: &Observed| is_named(cluster) || needs_settings && self.cluster.is_empty() && is_selected(cluster);
        let mut clusters = rancher.clusters_with_settings(depth, &is_needed).await?;
        let named = self.cluster.iter().map(|name| Ok(plan::find(&clusters, name)?.id().to_owned()));
        let named: Vec<String> = named.collect::<Result<_, String>>().map_err(anyhow::Error::msg)?;
        clusters
            .retain(|cluster| (named.is_empty() || named.iter().any(|id| id == cluster.id())) && is_selected(cluster));
        Ok((rancher, clusters))
    }
}

fn to_json(row: &Summary) -> Value {
    let reasons = Attention::ALL[1..].iter().filter(|reason| reason.concerns(row));
    json!({
        "name": row.name,
        "id": row.id,
        "kind": row.kind,
        "state": row.state,
        "message": row.message,
        "connected": row.is_connected,
        "provider": row.provider,
        "kubernetesVersion": row.kubernetes_version,
        "agentVersion": row.agent_version,
        "labels": row.labels,
        "settings": row.settings,
        "progress": row.progress(),
        "agents": agents_json(&row.agents),
        "attention": reasons.map(|reason| reason.key()).collect::<Value>(),
    })
}

fn table(rows: &[&Summary]) -> String {
    let cells = |row: &Summary| {
        let mut settings: Vec<&str> = row.settings.iter().map(Setting::section).collect();
        settings.dedup();
        let (kind, progress) = (row.kind.title(), row.progress().title());
        [
            &row.name,
            &row.id,
            kind,
            &row.state,
            &row.kubernetes_version,
            &row.agent_version,
            progress,
            &settings.join(","),
        ]
        .map(|cell: &str| if cell.is_empty() { "-".into() } else { secret::mask_message(cell) })
    };
    let heading = ["NAME", "ID", "KIND", "STATE", "KUBERNETES", "AGENT", "PROGRESS", "SETTINGS"].map(String::from);
    let lines: Vec<[String; 8]> = [heading].into_iter().chain(rows.iter().copied().map(cells)).collect();
    report::columns(&lines, usize::MAX).concat()
}
