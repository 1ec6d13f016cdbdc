//! Deleting a cluster from Rancher, and only one that survives it.

use drover_core::check::detach::{self, Effect};
use drover_model::rancher::Observed;
use drover_rancher::{Rancher, Writer, snapshot::Reach};

use crate::{Blocker, Consents, Error, Result, Review};

/// What deleting a cluster would do.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Proposal {
    /// The cluster, as it is now.
    pub cluster: Observed,
    /// Whether it survives.
    pub effect: Effect,
    /// Why.
    pub reason: &'static str,
    /// The bundles that Fleet has deployed there, other than its own agent; `None` if the user may not see them.
    pub bundles: Option<Vec<String>>,
    /// The warning that Rancher's clean-up Job will find no node.
    pub job_warning: Option<&'static str>,
    /// What the user must see.
    pub review: Review,
}

/// Finds out what deleting a cluster would do.
///
/// # Errors
/// Rancher cannot be reached, or has no such cluster.
pub async fn prepare(rancher: &Rancher, name: &str) -> Result<Proposal> {
    let cluster = rancher.try_tunnel(&rancher.find(name).await?).await;
    let (effect, reason) = effect(rancher, &cluster).await?;
    let nodes = rancher.look_at(&cluster, Reach::Nodes).await;
    let bundles = match detach::provisioning_name(&cluster) {
        Some((workspace, name)) => rancher.bundles(workspace, name).await?,
        None => None,
    };
    let mut review = Review::default();
    if effect != Effect::Disconnects {
        review.blockers.push(Blocker::MayDestroy);
    } else if cluster.has_tunnel() && !nodes.has("Node") {
        review
            .not_checked
            .push("Whether a node would take Rancher's clean-up Job: the nodes could not be read.".into());
    }
    Ok(Proposal { job_warning: detach::job_warning(&nodes), cluster, effect, reason, bundles, review })
}

/// Deletes the cluster, after looking once more that this only disconnects it, and waits until it is gone.
///
/// # Errors
/// It would or might be destroyed, or Rancher refuses or does not finish.
pub async fn run(rancher: &Rancher, proposal: &Proposal, consents: Consents) -> Result<()> {
    proposal.review.check(consents)?;
    let id = proposal.cluster.id();
    let (effect, reason) = effect(rancher, &rancher.settings_of(id).await?).await?;
    if effect != Effect::Disconnects {
        return Err(Error::Refused(format!("will not detach it. {reason}")));
    }
    Writer(rancher).delete_cluster(id).await?;
    let is_gone = async || match rancher.settings_of(id).await {
        Err(error) if error.is_unseen() => Ok(Some(())),
        found => found.map(|_| None),
    };
    Ok(rancher.poll("finish removing the cluster; `drover list` shows when it has", is_gone).await?)
}

async fn effect(rancher: &Rancher, cluster: &Observed) -> Result<(Effect, &'static str)> {
    let has_namesake = match detach::provisioning_name(cluster) {
        Some((namespace, name)) => rancher.has_capi_cluster(namespace, name).await?,
        None => None,
    };
    Ok(detach::effect(cluster, has_namesake))
}
