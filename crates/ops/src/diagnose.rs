//! Gathering the evidence for the checks, and proposing the settings that fix their findings.

use drover_core::{
    check::{self, Finding, Known, Question, Report, Snapshot},
    plan::Change,
};
use drover_model::{draft::Draft, file::Cluster, rancher::Observed, secrets_file::ClusterSecrets};
use drover_rancher::{Depth, Rancher, snapshot::Reach};

use crate::{
    Error, Result,
    change::{self, Proposal},
};

/// The settings that fix a report's findings.
pub struct Fix {
    /// The edit.
    pub proposal: Proposal,
    /// How many findings no setting fixes.
    pub manual: usize,
}

/// Answers a question about one of Rancher's clusters, from `given` evidence or else through Rancher's tunnel.
/// With `settings`, those are judged in place of Rancher's.
///
/// # Errors
/// Rancher cannot be read.
pub async fn examine(
    rancher: &Rancher,
    question: Question,
    cluster: &Observed,
    settings: Option<&Cluster>,
    given: Option<Snapshot>,
) -> Result<Report> {
    // What is read through the tunnel is surely this cluster's, so only other evidence needs the tokens.
    let mut tokens = Vec::new();
    let (observed, snapshot) = match given {
        None => gather(rancher, &rancher.try_tunnel(cluster).await, Reach::Full).await?,
        Some(mut snapshot) => {
            match rancher.registration_tokens(cluster.id()).await {
                Err(error) if error.is_unseen() => {
                    snapshot.note_gap("Whose agent it is: only the cluster's owners may read its tokens.".into());
                }
                found => tokens.extend(found?.into_iter().map(|known| known.token)),
            }
            (rancher.add_own_evidence(cluster, &mut snapshot).await?, snapshot)
        }
    };
    let known = Known {
        server: Some(rancher.server()),
        observed: Some(&observed),
        cluster: settings,
        tokens: &tokens,
        ..Known::default()
    };
    Ok(check::run(question, &snapshot, known))
}

/// Looks at the cluster agent of every cluster.
///
/// # Errors
/// Rancher cannot be read.
pub async fn examine_all(rancher: &Rancher) -> Result<Vec<Report>> {
    let clusters = rancher.clusters(Depth::State).await?;
    let reports = rancher.client().map_concurrent(&clusters, async |cluster| {
        let (observed, snapshot) = gather(rancher, cluster, Reach::Agent).await?;
        let known = Known { server: Some(rancher.server()), observed: Some(&observed), ..Known::default() };
        Ok(check::run(Question::After, &snapshot, known))
    });
    reports.await.into_iter().collect()
}

/// The evidence for a page, which runs the rules again as the user edits or pastes. It reads the pods of others only
/// in a small cluster.
///
/// # Errors
/// Rancher cannot be read.
pub async fn survey(rancher: &Rancher, cluster: &Observed) -> Result<(Observed, Snapshot)> {
    gather(rancher, &rancher.try_tunnel(cluster).await, Reach::Survey).await
}

/// The evidence from a cluster's own API, through a context of this kubeconfig or else of the usual one.
///
/// # Errors
/// The context cannot be used, or the cluster does not answer.
#[cfg(not(target_arch = "wasm32"))]
pub async fn read_context(kubeconfig: Option<&std::path::Path>, context: &str) -> Result<Snapshot> {
    Ok(drover_rancher::downstream::Contexts::read(kubeconfig)?.open(context).await?.snapshot().await?)
}

/// Proposes the settings that fix the findings of `report`.
///
/// # Errors
/// The evidence may be of another cluster, or the settings cannot be saved.
pub async fn prepare_fix(rancher: &Rancher, cluster: &Observed, report: &Report) -> Result<Fix> {
    if report.findings.iter().any(|finding| ["other-cluster", "other-server"].contains(&finding.rule)) {
        return Err(Error::Refused(format!(
            "nothing was changed: what was read may be of another cluster than {}",
            cluster.id()
        )));
    }
    let mut draft = cluster.draft();
    report
        .findings
        .iter()
        .flat_map(|finding| &finding.fix)
        .for_each(|fix| fix.apply(&mut draft, &Draft::cluster_path(0)));
    let inventory = draft.validate_for(rancher.server())?;
    let edit = Change::edit(rancher.context(), cluster, &inventory.clusters()[0], &ClusterSecrets::default())?;
    let is_fixed = |finding: &Finding| finding.fix.is_some() || finding.rule == "not-applied" && edit.forces_deploy();
    let manual = report.findings.iter().filter(|finding| !is_fixed(finding)).count();
    Ok(Fix { proposal: change::prepare_edit(rancher, &edit).await?, manual })
}

/// What the tunnel shows of a cluster, with Rancher's side of the evidence.
async fn gather(rancher: &Rancher, cluster: &Observed, reach: Reach) -> Result<(Observed, Snapshot)> {
    let mut snapshot = rancher.look_at(cluster, reach).await;
    Ok((rancher.add_own_evidence(cluster, &mut snapshot).await?, snapshot))
}
