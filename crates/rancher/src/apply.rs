//! Carries out changes, so that no one else's edit is lost and a repeat does no harm.

use std::{
    cell::{Cell, RefCell},
    time::Duration,
};

use drover_core::{
    model::bookkeeping::FORCE_DEPLOY,
    plan::{Change, Field, Object, Observed, Write, json::Json},
};
use serde_json::Value;

use crate::{
    Error, Rancher, Result,
    client::{ATTEMPTS, Job, escaped, request},
    read::MANAGEMENT_CLUSTERS,
};

/// How long Rancher may take to make a new cluster visible to its owner, as far as a second run allows for it.
pub(crate) const OWNER_DELAY: Duration = Duration::from_secs(3);
const CHANGE: &str = "change the cluster";

/// A change that Rancher has saved. [`Rancher::observe`] tells when it is applied.
#[derive(Clone, Debug, PartialEq)]
pub struct Saved {
    /// The cluster, as read back.
    pub cluster: Observed,
    /// The change that takes this one back; none for a new cluster.
    pub undo: Option<Change>,
    /// Other settings that someone changed in the moment of a write that had no guard.
    pub changed_by_others: Vec<Field>,
    pub(crate) earlier: Option<Observed>,
}

impl Rancher {
    /// Saves a change, or creates a cluster. After any error it is safe to call again with the same change.
    ///
    /// # Errors
    /// [`Error::Conflict`] if someone has changed the same settings since, [`Error::Duplicates`] if someone has created
    /// a cluster of the same name; else Rancher's refusal.
    pub async fn apply(&self, change: &Change) -> Result<Saved> {
        let saved = self.save(change).await?;
        self.check_unique(change.creation().map(|_| change.name().to_owned()).as_slice()).await?;
        Ok(saved)
    }

    async fn save(&self, change: &Change) -> Result<Saved> {
        self.prepare_pull_secrets(change).await?;
        let (cluster, changed_by_others) = match (change.creation(), change.base()) {
            (Some(creation), _) => (self.create(change, creation).await?, Vec::new()),
            (None, base) => self.update(change, base.map_or("", Observed::id)).await?,
        };
        Ok(Saved {
            undo: change.inverse(self.server(), &cluster),
            cluster,
            changed_by_others,
            earlier: change.base().cloned(),
        })
    }

    /// Saves many changes, a few at a time and fewer when Rancher is overloaded, and reports each by its index.
    /// One failure does not stop the rest, unless Rancher itself is lost: the changes not tried then go unreported.
    /// It starts no more changes while `is_paused`.
    pub(crate) async fn apply_all(
        &self,
        changes: &[Change],
        is_paused: &dyn Fn() -> bool,
        report: &mut dyn FnMut(usize, Result<Saved>),
    ) {
        // Norman refuses a second cluster of a name only once the user can see the first, and a run that was
        // stopped a moment ago may have made one.
        if !self.context().reaches_local && changes.iter().any(|change| change.creation().is_some()) {
            self.client().sleep(OWNER_DELAY).await;
        }
        let (lost, report) = (&Cell::new(0), &RefCell::new(report));
        let job = |index| -> Job<'_> {
            Box::pin(async move {
                if lost.get() >= ATTEMPTS || is_paused() {
                    return;
                }
                let result = self.save(&changes[index]).await;
                lost.set(match &result {
                    Err(Error::LoginExpired(_)) => ATTEMPTS,
                    Err(error) if error.is_passing() => lost.get() + 1,
                    _ if lost.get() < ATTEMPTS => 0,
                    _ => lost.get(),
                });
                report.borrow_mut()(index, result);
            })
        };
        self.client().several(changes.len(), &job).await;
    }

    async fn update(&self, planned: &Change, id: &str) -> Result<(Observed, Vec<Field>)> {
        // Norman has no guard, so the best that can be done is to look just before and just after.
        let is_unguarded = |change: &Change| {
            !self.context().reaches_local && change.writes().iter().any(|write| write.object == Object::Management)
        };
        let (mut attempt, mut must_force) = (0, false);
        let (change, mut saved) = loop {
            let is_fresh = attempt > 0 || is_unguarded(planned) || planned.is_empty();
            let change = match is_fresh {
                true => planned.rebase(&self.settings_of(id).await?).map_err(Error::Conflict)?,
                false => planned.clone(),
            };
            must_force |= change.forces_deploy();
            attempt += 1;
            match self.write_all(&change, is_fresh).await {
                Ok(saved) => break (change, saved),
                // A failed test is a 422 like any other, so only an attempt without tests can tell them apart.
                Err(error) if error.status() == 422 && !is_fresh => {}
                Err(error) if (error.status() == 409 || error.is_passing()) && attempt < ATTEMPTS => {
                    self.client().back_off(attempt).await;
                }
                Err(error) => return Err(error),
            }
        };
        if saved.is_removing() {
            return Err(Error::Unusable(format!("Rancher is removing {id}")));
        }
        kept(&change, &saved)?;
        let others = if is_unguarded(&change) { change.changed_by_others(&saved) } else { Vec::new() };
        if must_force && saved.primary() == Object::Provisioning {
            saved = self.force_deploy(id).await?;
        }
        Ok((saved, others))
    }

    /// Makes the change's writes, and gives the cluster as it is afterwards.
    async fn write_all(&self, change: &Change, is_fresh: bool) -> Result<Observed> {
        let mut cluster = change.base().cloned().expect("only an existing cluster is updated");
        for write in change.writes() {
            cluster = self.write(&cluster, &write, is_fresh).await?;
        }
        Ok(cluster)
    }

    async fn write(&self, cluster: &Observed, write: &Write, is_fresh: bool) -> Result<Observed> {
        let id = escaped(cluster.id());
        let path = match write.object {
            Object::Management if !self.context().reaches_local => {
                self.client().text(CHANGE, request("PUT", format!("/v3/clusters/{id}"), Some(&write.norman()))).await?;
                return self.settings_of(cluster.id()).await;
            }
            Object::Management => format!("{MANAGEMENT_CLUSTERS}/{id}"),
            Object::Provisioning => {
                let twin = cluster.object(Object::Provisioning);
                format!("{}/{}", provisioning_clusters(twin), escaped(twin.text("metadata.name")))
            }
        };
        let patch = if is_fresh { write.patch_if_unwritten() } else { write.patch_if_unchanged() };
        // Kubernetes answers with the object as it was stored, which is the read back.
        let stored =
            self.client().json(CHANGE, request("PATCH", format!("{path}?fieldManager=drover"), Some(&patch))).await?;
        Ok(cluster.with(write.object, stored))
    }

    /// Rancher would deploy the old settings if it were forced before it has copied the new ones.
    async fn force_deploy(&self, id: &str) -> Result<Observed> {
        let forced = self.poll("pass the saved settings on; apply again to have them deployed", async || {
            let cluster = self.settings_of(id).await?;
            if !cluster.is_synced() {
                return Ok(None);
            } else if cluster.object(Object::Management).annotation(FORCE_DEPLOY) == "true" {
                return Ok(Some(cluster));
            }
            match self.write(&cluster, &Write::force_deploy(&cluster), true).await {
                Err(error) if error.status() == 409 || error.is_passing() => Ok(None),
                other => other.map(Some),
            }
        });
        forced.await
    }

    /// Creates an object whose name makes it unique, unless it exists.
    pub(crate) async fn ensure(&self, action: &'static str, path: String, object: &Value) -> Result<()> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            match self.client().text(action, request("POST", path.clone(), Some(object))).await {
                Err(error) if error.has_code("AlreadyExists") => return Ok(()),
                Err(error) if (error.status() == 409 || error.is_passing()) && attempt < ATTEMPTS => {
                    self.client().back_off(attempt).await;
                }
                other => return other.map(drop),
            }
        }
    }
}

/// The collection that a provisioning cluster is in.
pub(crate) fn provisioning_clusters(twin: &Value) -> String {
    format!("/apis/provisioning.cattle.io/v1/namespaces/{}/clusters", escaped(twin.text("metadata.namespace")))
}

/// Norman drops what it does not know without a word, and the last writer wins.
pub(crate) fn kept(change: &Change, saved: &Observed) -> Result<()> {
    let missing: Vec<&str> = change.missing_from(saved).into_iter().map(Field::as_str).collect();
    if missing.is_empty() {
        return Ok(());
    }
    Err(Error::Unfinished(format!(
        "{} does not have {} as you gave it: Rancher dropped or altered it, or someone wrote at the same moment; \
         plan again to see what it has",
        saved.id(),
        missing.join(", ")
    )))
}
