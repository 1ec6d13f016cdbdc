//! Takes the annotations that Rancher rewrites out of a file's clusters, since no plan or export could settle them.

use crate::{
    draft::Draft,
    file::{Cluster, bookkeeping::REWRITTEN},
    text::wording::count,
    tree::Problems,
};

/// Removes them, with one warning for each annotation however many clusters have it.
pub(super) fn remove(clusters: &mut [Cluster], problems: &mut Problems) {
    for key in REWRITTEN {
        let mut holders = Vec::new();
        for (index, cluster) in clusters.iter_mut().enumerate() {
            cluster.unset.retain(|name| name.strip_prefix("annotations.") != Some(key));
            if cluster.annotations.remove(key).is_some() {
                holders.push(index);
            }
        }
        if let Some(first) = holders.first() {
            let clusters = count(holders.len(), "cluster");
            let message =
                format!("ignored on {clusters}, because Rancher sets this annotation itself; you can delete it");
            problems.warn(Draft::cluster_path(*first).key("annotations").key(key), message);
        }
    }
}
