//! What Rancher would accept and then fail on. Every use case that creates or changes a cluster runs all of these.

mod clouds;
mod placement;
mod pull_secrets;

use std::collections::HashMap;

pub use clouds::unregistered_cloud_clusters;
use drover_core::plan::Change;
use drover_model::{rancher::Lookup, text::wording::quoted, tree::Path};
use drover_rancher::Rancher;
pub use placement::{Placement, placement};

use crate::Result;

/// What the checks have found.
#[derive(Default)]
pub(crate) struct Checked {
    /// What rules a change out.
    pub faults: Vec<Fault>,
    /// What could not be checked, as sentences.
    pub not_checked: Vec<String>,
}

/// Why one change must not be made.
pub(crate) struct Fault {
    /// The change's place.
    pub index: usize,
    /// The field of its cluster in the cluster file.
    pub keys: Vec<&'static str>,
    pub why: String,
}

impl Checked {
    fn refuse(&mut self, index: usize, keys: &[&'static str], why: String) {
        self.faults.push(Fault { index, keys: keys.into(), why });
    }

    fn pass_over(&mut self, sentence: String) {
        if !self.not_checked.contains(&sentence) {
            self.not_checked.push(sentence);
        }
    }
}

impl Fault {
    /// Where the field stands in the cluster at `cluster`.
    pub fn path(&self, cluster: &Path) -> Path {
        self.keys.iter().fold(cluster.clone(), |path, key| path.key(key))
    }
}

/// Checks what `changes` refer to. A change whose registry login differs from Rancher's is made to rotate it.
pub(crate) async fn references(rancher: &Rancher, changes: &mut [Change]) -> Result<Checked> {
    let mut checked = Checked::default();
    clouds::check(rancher, changes, &mut checked).await?;
    workspaces(rancher, changes, &mut checked).await?;
    pull_secrets::check(rancher, changes, &mut checked).await?;
    if changes.iter().any(|change| change.creation().is_some()) && !rancher.sees_all_clusters().await? {
        checked.pass_over("New names were compared only with the clusters that you have access to.".into());
    }
    Ok(checked)
}

/// Rancher takes a cluster into a workspace that does not exist, and then never finishes setting it up.
async fn workspaces(rancher: &Rancher, changes: &[Change], checked: &mut Checked) -> Result<()> {
    let mut known = HashMap::new();
    for (index, change) in changes.iter().enumerate() {
        let named = change.creation().and_then(|creation| creation.cluster.fleet_workspace_name.as_deref());
        let Some(name) = named.filter(|name| *name != rancher.server().settings.default_workspace()) else { continue };
        if !known.contains_key(name) {
            known.insert(name, rancher.workspace(name).await?);
        }
        match known[name] {
            Lookup::Found(()) => {}
            Lookup::Absent => checked.refuse(
                index,
                &["fleetWorkspaceName"],
                format!("Rancher has no Fleet workspace {}", quoted(name)),
            ),
            Lookup::Hidden | Lookup::NotRead => {
                checked
                    .pass_over(format!("You may not read the Fleet workspace {}, so it may not exist.", quoted(name)));
            }
        }
    }
    Ok(())
}
