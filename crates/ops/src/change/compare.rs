//! How Rancher differs from a cluster file.

use std::collections::{BTreeSet, HashSet};

use drover_core::plan::{self, Change, Layers, Plan};
use drover_model::{
    file::proxy,
    inventory::Inventory,
    rancher::Observed,
    record::{LeftOut, Scope},
    secret::variable::PLACEHOLDER,
    secrets_file::{Missing, Secrets},
    text::wording::{count, quoted},
    tree::{Path, Problems},
};
use drover_rancher::{Depth, Rancher};

use crate::{Result, checks};

/// A valid cluster file with its secrets.
#[derive(Clone, Copy)]
pub struct File<'a> {
    /// The file.
    pub inventory: &'a Inventory,
    /// Its secrets.
    pub secrets: &'a Secrets,
    /// Where it is from, for the undo record.
    pub scope: &'a Scope,
}

/// Whether what a file leaves out counts as a difference.
#[derive(Clone, Copy, PartialEq)]
pub enum Strictness {
    /// Only what the file says is compared.
    Stated,
    /// Every other setting and cluster is reported too.
    Strict,
}

/// What was asked for, sorted by what it takes.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// The changes that are to be made.
    pub changes: Vec<Change>,
    /// The clusters that are as described.
    pub unchanged: Vec<Observed>,
    /// Those that cannot have their change, or all of it.
    pub left_out: Vec<LeftOut>,
    /// Those that Turtles has yet to import.
    pub not_imported: Vec<LeftOut>,
    /// The secrets that were not given, for want of which something is left out.
    pub missing_secrets: BTreeSet<Missing>,
    /// What Rancher has beyond the file. Only a strict comparison looks for it.
    pub extras: Vec<Extra>,
    /// What is valid but probably not meant, at its place in the file or the record.
    pub warnings: Problems,
    /// What could not be compared or checked, as sentences.
    pub not_checked: Vec<String>,
}

/// What Rancher has of one cluster and the file does not.
#[derive(Clone, Debug)]
pub struct Extra {
    /// The cluster.
    pub cluster: Observed,
    /// The names of its other settings; `None` if the file does not reach the cluster at all.
    pub settings: Option<Vec<String>>,
}

/// Compares Rancher with a file. It changes nothing, and its result cannot be run.
///
/// # Errors
/// Rancher cannot be read, or the file asks for what cannot be done.
pub async fn compare(rancher: &Rancher, file: File<'_>, strictness: Strictness) -> Result<Comparison> {
    let clusters = match strictness {
        Strictness::Stated => rancher.clusters_for(file.inventory, &BTreeSet::new(), Depth::Settings).await?,
        Strictness::Strict => rancher.clusters_to_plan(Depth::Settings, &plan::reach_of(file.inventory)).await?,
    };
    let (plan, not_checked) = plan_file(rancher, file, &clusters, strictness).await?;
    let extras = if strictness == Strictness::Strict { extras(file.inventory, &plan, &clusters) } else { Vec::new() };
    let mut comparison = Comparison { extras, not_checked, ..Comparison::of(plan) };
    if strictness == Strictness::Stated {
        comparison.not_checked.push("Settings and clusters that the file leaves out were not compared.".into());
    }
    Ok(comparison)
}

impl Comparison {
    /// Whether Rancher is not as the file describes it.
    pub fn has_drift(&self) -> bool {
        !self.changes.is_empty() || !self.left_out.is_empty() || !self.extras.is_empty()
    }

    pub(super) fn of(Plan { changes, warnings, left_out, not_imported, missing_secrets }: Plan) -> Self {
        let (empty, changes): (Vec<Change>, _) = changes.into_iter().partition(Change::is_empty);
        let unchanged = empty.iter().filter_map(Change::base).cloned().collect();
        Self { changes, unchanged, left_out, not_imported, missing_secrets, warnings, ..Self::default() }
    }
}

/// The checked plan of a file, and what could not be checked.
pub(super) async fn plan_file(
    rancher: &Rancher,
    file: File<'_>,
    clusters: &[Observed],
    strictness: Strictness,
) -> Result<(Plan, Vec<String>)> {
    let File { inventory, secrets, .. } = file;
    let mut plan = plan::plan(rancher.context(), inventory, secrets, clusters)?;
    let mut checked = checks::references(rancher, &mut plan.changes).await?;
    let mut faults = Problems::default();
    for fault in &checked.faults {
        let listed = inventory.get(plan.changes[fault.index].name());
        faults.error(fault.path(&listed.map_or_else(Path::root, |cluster| inventory.path_of(cluster))), &fault.why);
    }
    faults.or(())?;
    plan.warnings.extend(inventory.warnings().clone());

    let goes_by_view =
        strictness == Strictness::Strict || inventory.profiles().iter().any(|scoped| scoped.reaches_rancher);
    if goes_by_view && !rancher.sees_all_clusters().await? {
        let user = rancher.user().await?.map_or("this login".into(), |user| format!("the user {}", quoted(&user.name)));
        checked
            .not_checked
            .push(format!("Only the clusters that {user} has access to were compared. Rancher may have others."));
    }
    checked.not_checked.extend(secrets_not_compared(file, &plan));
    Ok((plan, checked.not_checked))
}

/// A secret that the file only names stays as Rancher has it.
fn secrets_not_compared(File { inventory, secrets, .. }: File<'_>, plan: &Plan) -> Option<String> {
    let profiles =
        inventory.profiles().iter().map(|scoped| ("", scoped.profile.agent_env_vars.as_deref().unwrap_or_default()));
    let unlisted = profiles.filter(|_| plan.changes.len() > inventory.clusters().len());
    let mut names = BTreeSet::new();
    for (cluster, variables) in
        inventory.clusters().iter().map(|cluster| (cluster.name.as_str(), cluster.env_vars())).chain(unlisted)
    {
        let named = variables.iter().filter(|variable| proxy::value_of(variable) == PLACEHOLDER);
        names.extend(
            named
                .filter(|variable| secrets.named(cluster).variable(&variable.name).is_none())
                .map(|variable| &variable.name),
        );
    }
    let first = quoted(names.first()?);
    Some(format!(
        "The values of {}, such as {first}, were not compared, since the secrets do not give them.",
        count(names.len(), "secret variable")
    ))
}

fn extras(inventory: &Inventory, plan: &Plan, clusters: &[Observed]) -> Vec<Extra> {
    let mut reached: HashSet<&str> = plan.left_out.iter().filter_map(|left_out| left_out.id.as_deref()).collect();
    let mut extras = Vec::new();
    for base in plan.changes.iter().filter_map(Change::base) {
        reached.insert(base.id());
        let listed = inventory.get(base.id()).or_else(|| inventory.get(&base.name().to_ascii_lowercase()));
        let settings = Layers::of(inventory, listed, Some(base)).left_alone();
        if !settings.is_empty() {
            extras.push(Extra { cluster: base.clone(), settings: Some(settings) });
        }
    }
    // Every Rancher has its own cluster, so a file need not list it.
    let is_unreached =
        |cluster: &&Observed| !reached.contains(cluster.id()) && !cluster.is_removing() && cluster.id() != "local";
    extras
        .extend(clusters.iter().filter(is_unreached).map(|cluster| Extra { cluster: cluster.clone(), settings: None }));
    extras
}
