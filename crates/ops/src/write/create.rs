//! Creates a cluster, so that no retry makes a second one and no one else's is taken for it.

use std::time::Duration;

use drover_core::plan::{Change, Creation};
use drover_model::{
    file::{Route, bookkeeping::CREATOR},
    rancher::Observed,
};
use drover_rancher::{Rancher, Writer};

use super::{OWNER_DELAY, Saved, Sent, check_kept, may_retry};
use crate::{Error, Result};

/// Rancher's clock is read in whole seconds, at its latest answer.
const CLOCK_MARGIN: Duration = Duration::from_secs(2);

pub(super) async fn create(rancher: &Rancher, change: &Change, creation: &Creation, sent: &Sent) -> Result<Saved> {
    let user = rancher.user().await?;
    let started = rancher.client().now();
    let taken = || Error::NameTaken(creation.cluster.name.clone());

    let id = match rancher.client().retry(async || post(rancher, creation, sent).await, may_retry).await {
        Ok(id) => id,
        Err(error) if error.is_name_taken() => id_by_name(rancher, creation).await?,
        Err(error) => return Err(error.into()),
    };
    let cluster = if sent.may_be_saved() {
        // A new cluster's owner gets their rights a moment after it is made.
        let task = "show you the new cluster; if it stays hidden, someone else has one of this name";
        rancher.poll(task, async || read(rancher, creation, id.as_deref()).await).await?
    } else {
        match read(rancher, creation, id.as_deref()).await {
            Err(error) if !error.is_unseen() => return Err(error.into()),
            found => found.ok().flatten().ok_or_else(taken)?,
        }
    };
    if cluster.is_removing() {
        return Err(Error::Refused(format!("Rancher is still removing {}; try again once it is gone", cluster.id())));
    }

    let metadata = cluster.primary_metadata().unwrap_or(&cluster.management().metadata);
    let is_users_own = user.is_some_and(|user| metadata.annotation(CREATOR) == Some(&user.id));
    let is_as_described =
        cluster.is_described_by(&creation.cluster) && cluster.name().eq_ignore_ascii_case(&creation.cluster.name);
    if sent.is_accepted.get() {
        check_kept(change, &cluster)?;
    } else if !is_users_own || !is_as_described || check_kept(change, &cluster).is_err() {
        return Err(taken());
    }
    let elapsed = started.zip(rancher.client().now()).map(|(started, now)| now.duration_since(started).unsigned_abs());
    let is_from_this_run =
        rancher.client().is_recent(&metadata.creation_timestamp, elapsed.unwrap_or_default() + CLOCK_MARGIN);
    let is_written = sent.is_accepted.get() || sent.is_in_doubt.get() && is_from_this_run;
    Ok(Saved { is_written, ..Saved::unwritten(cluster) })
}

/// Sends the cluster to Rancher, and gives its id if that is known.
async fn post(rancher: &Rancher, creation: &Creation, sent: &Sent) -> drover_rancher::Result<Option<String>> {
    let writer = Writer(rancher);
    match (creation.cluster.route(), &creation.cluster.id) {
        (Route::Custom, _) => sent.note(writer.create_provisioning(creation).await).map(|()| None),
        (_, Some(id)) => sent.note(writer.create_with_id(creation).await).map(|()| Some(id.clone())),
        (_, None) => {
            // Norman chooses the id, so after a lost answer only the name can tell whether the cluster was made.
            if sent.is_in_doubt.get()
                && let Some(id) = id_by_name(rancher, creation).await?
            {
                return Ok(Some(id));
            }
            let created = sent.note(writer.create_through_norman(creation).await);
            if created.as_ref().is_err_and(drover_rancher::Error::may_have_arrived) {
                rancher.client().sleep(OWNER_DELAY).await;
            }
            created.map(Some)
        }
    }
}

/// The id of the cluster that stands in the way of `creation`, if the user can see it. A custom one has none yet.
async fn id_by_name(rancher: &Rancher, Creation { cluster, .. }: &Creation) -> drover_rancher::Result<Option<String>> {
    match (cluster.route(), &cluster.id) {
        (Route::Custom, _) => Ok(None),
        (_, Some(id)) => Ok(Some(id.clone())),
        (_, None) => Ok(rancher.ids_by_name().await?.remove(&cluster.name).and_then(|ids| ids.into_iter().next())),
    }
}

async fn read(rancher: &Rancher, creation: &Creation, id: Option<&str>) -> drover_rancher::Result<Option<Observed>> {
    let cluster = &creation.cluster;
    let id = match id {
        Some(id) => Some(id.into()),
        None if cluster.route() == Route::Custom => {
            rancher.id_of_provisioned(cluster.workspace(&rancher.server().settings), &cluster.name).await?
        }
        None => id_by_name(rancher, creation).await?,
    };
    match id {
        Some(id) => rancher.settings_of(&id).await.map(Some),
        None => Ok(None),
    }
}
