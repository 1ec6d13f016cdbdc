//! Changes a cluster that Rancher has.

use std::cell::Cell;

use drover_core::plan::{self, Change, Write};
use drover_model::rancher::{Object, Observed};
use drover_rancher::{Guard, Rancher, Writer};

use super::{Saved, Sent, check_kept, may_retry};
use crate::{Error, Result};

/// One change on its way to Rancher.
struct Update<'a> {
    rancher: &'a Rancher,
    planned: &'a Change,
    id: &'a str,
    sent: &'a Sent,
    /// Whether any attempt has needed a forced deploy. A later one may find the settings saved already.
    must_force: Cell<bool>,
}

pub(super) async fn update(rancher: &Rancher, planned: &Change, base: &Observed, sent: &Sent) -> Result<Saved> {
    let update = Update { rancher, planned, id: base.id(), sent, must_force: Cell::new(false) };
    let (change, mut cluster) = update.write_until_accepted(base).await?;
    if cluster.is_removing() {
        return Err(Error::Gone);
    }
    check_kept(planned, &cluster)?;
    let changed_by_others = if update.is_unguarded(&change) { change.changed_by_others(&cluster) } else { Vec::new() };
    if update.must_force.get() && cluster.primary() == Object::Provisioning {
        cluster = update.force_deploy().await?;
    }
    let is_written = sent.may_be_saved() || planned.rotates_login();
    Ok(Saved {
        undo: planned.inverse(rancher.server(), &cluster).filter(|_| is_written),
        earlier: Some(base.clone()),
        cluster,
        changed_by_others,
        is_written,
    })
}

impl Update<'_> {
    /// Gives the change as it was made, and the cluster afterwards.
    async fn write_until_accepted(&self, base: &Observed) -> Result<(Change, Observed)> {
        let is_retried = |error: &Error| error.of_rancher().is_some_and(may_retry);
        // Rancher takes the mark of a forced deploy off again, so a patch made from `base` would not set it.
        let needs_fresh_read =
            self.is_unguarded(self.planned) || self.planned.writes().is_empty() || base.is_deploy_forced();
        if !needs_fresh_read {
            match self.write(self.planned.clone(), Guard::Values).await {
                // A failed test is refused like any invalid patch, so only an attempt without tests can tell them apart.
                Err(Error::Rancher(error)) if error.is_invalid() => {}
                Err(error) if is_retried(&error) => {}
                result => return result,
            }
        }
        let attempt = async || {
            let change = self.planned.rebase(&self.read().await?).map_err(Error::Conflict)?;
            self.write(change, Guard::Version).await
        };
        self.rancher.client().retry(attempt, is_retried).await
    }

    async fn write(&self, change: Change, guard: Guard) -> Result<(Change, Observed)> {
        self.must_force.update(|must_force| must_force || change.forces_deploy());
        let mut cluster = change.base().ok_or(Error::Gone)?.clone();
        for write in change.writes() {
            cluster = self.write_object(&cluster, &write, guard).await?;
        }
        Ok((change, cluster))
    }

    async fn write_object(&self, cluster: &Observed, write: &Write, guard: Guard) -> Result<Observed> {
        let writer = Writer(self.rancher);
        let or_gone = |error: drover_rancher::Error| if error.is_not_found() { Error::Gone } else { error.into() };
        if self.goes_through_norman(write) {
            self.sent.note(writer.put(self.id, write).await).map_err(or_gone)?;
            self.read().await
        } else {
            // Kubernetes answers with the object as it was stored, which is the read back.
            self.sent.note(writer.patch(cluster, write, guard).await).map_err(or_gone)
        }
    }

    /// Rancher would deploy the old settings if it were forced before it has copied the new ones.
    async fn force_deploy(&self) -> Result<Observed> {
        let look = async || {
            let cluster = self.rancher.settings_of(self.id).await?;
            if !plan::is_synced(&cluster) {
                return Ok(None);
            } else if cluster.is_deploy_forced() {
                return Ok(Some(Ok(cluster)));
            }
            match self.write_object(&cluster, &Write::force_deploy(&cluster), Guard::Version).await {
                Err(Error::Rancher(error)) if may_retry(&error) => Ok(None),
                result => Ok(Some(result)),
            }
        };
        self.rancher.poll("pass the saved settings on; apply again to have them deployed", look).await?
    }

    async fn read(&self) -> Result<Observed> {
        match self.rancher.settings_of(self.id).await {
            Err(error) if error.is_unseen() => Err(Error::Gone),
            Ok(cluster) if cluster.is_removing() => Err(Error::Gone),
            other => Ok(other?),
        }
    }

    /// Norman has no guard, so the best that can be done is to look just before and just after.
    fn is_unguarded(&self, change: &Change) -> bool {
        !self.rancher.context().reaches_local && change.writes().iter().any(|write| self.goes_through_norman(write))
    }

    fn goes_through_norman(&self, write: &Write) -> bool {
        write.object == Object::Management && !self.rancher.context().reaches_local
    }
}
