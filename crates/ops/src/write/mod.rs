//! Carries out changes, so that no one else's edit is lost and a repeat does no harm.

mod create;
mod update;

use std::{cell::Cell, time::Duration};

use drover_core::plan::Change;
use drover_model::{
    rancher::{Lookup, Observed},
    record::State,
    secret,
    server::Server,
    setting::Setting,
};
use drover_rancher::{Rancher, Writer};

use crate::{Error, Result};

/// How long Rancher may take to make a new cluster visible to its owner, as far as a second run allows for it.
const OWNER_DELAY: Duration = Duration::from_secs(3);
/// After this many clusters in a row have found Rancher away, the rest are not tried.
const OUTAGES: u32 = 5;

/// A change that was read back from Rancher.
#[derive(Clone, Debug, PartialEq)]
pub struct Saved {
    /// The cluster, as read back.
    pub cluster: Observed,
    /// The cluster before, unless it is new.
    pub earlier: Option<Observed>,
    /// The change that takes this one back; none for a new cluster.
    pub undo: Option<Change>,
    /// Other settings that someone changed in the moment of a write that had no guard.
    pub changed_by_others: Vec<Setting>,
    /// Whether this run wrote it, and did not find it there.
    pub is_written: bool,
}

/// A change that is not known to be saved.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Failure {
    pub error: Error,
    /// Whether a write was sent, and not refused.
    pub may_be_saved: bool,
}

/// What is known of the writes for one change.
#[derive(Default)]
struct Sent {
    /// Rancher has accepted one.
    is_accepted: Cell<bool>,
    /// The answer to one was lost.
    is_in_doubt: Cell<bool>,
}

impl Saved {
    /// What a change whose answer was lost has come to, if the cluster as it is `now` has it.
    pub fn found(server: &Server, change: &Change, now: &Observed) -> Option<Self> {
        let earlier = change.base().filter(|_| !change.settings().is_empty() && change.missing_from(now).is_empty())?;
        Some(Self {
            cluster: now.clone(),
            earlier: Some(earlier.clone()),
            undo: change.inverse(server, now),
            changed_by_others: Vec::new(),
            is_written: true,
        })
    }

    /// A cluster to which nothing had to be written.
    pub(crate) fn unwritten(cluster: Observed) -> Self {
        Self { cluster, earlier: None, undo: None, changed_by_others: Vec::new(), is_written: false }
    }
}

impl Failure {
    pub fn state(&self) -> State {
        match self.error {
            Error::Gone => State::LeftOut,
            Error::NotKept(_) => State::Overwritten,
            Error::Conflict(_) | Error::NameTaken(_) => State::Refused,
            _ if self.may_be_saved => State::Unknown,
            _ => State::Refused,
        }
    }
}

impl Sent {
    /// Notes how a write has ended.
    fn note<T>(&self, result: drover_rancher::Result<T>) -> drover_rancher::Result<T> {
        match &result {
            Ok(_) => self.is_accepted.set(true),
            Err(error) if error.may_have_arrived() => self.is_in_doubt.set(true),
            Err(_) => {}
        }
        result
    }

    fn may_be_saved(&self) -> bool {
        self.is_accepted.get() || self.is_in_doubt.get()
    }
}

/// Saves many changes, a few at a time, and reports each by its index. One failure does not stop the rest, unless
/// Rancher itself is lost: the changes not tried then go unreported. It starts no more changes while `is_paused`.
pub(crate) async fn save_all(
    rancher: &Rancher,
    changes: &[Change],
    is_paused: &dyn Fn() -> bool,
    report: &dyn Fn(usize, Result<Saved, Failure>),
) {
    // Norman refuses a second cluster of a name only once the user can see the first, and a run that was stopped a
    // moment ago may have made one.
    if !rancher.context().reaches_local && changes.iter().any(|change| change.creation().is_some()) {
        rancher.client().sleep(OWNER_DELAY).await;
    }
    let outages = Cell::new(0);
    let job = async |(index, change): (usize, &Change)| {
        if outages.get() >= OUTAGES || is_paused() {
            return;
        }
        let result = save(rancher, change).await;
        match result.as_ref().err().and_then(|failure| failure.error.of_rancher()) {
            Some(error) if error.is_login_expired() => outages.set(OUTAGES),
            Some(error) if error.is_transient() => outages.update(|count| count + 1),
            _ if outages.get() < OUTAGES => outages.set(0),
            _ => {}
        }
        report(index, result);
    };
    rancher.client().map_concurrent(changes.iter().enumerate(), job).await;
}

/// Checks that no other cluster has the name of one that was just created. Rancher looks for a namesake before it
/// saves, so it misses one that is made at the same moment. Of two such runs, at least the later one sees both.
pub(crate) async fn check_unique(rancher: &Rancher, names: &[String]) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let ids = rancher.ids_by_name().await?;
    let describe = |name: &String| {
        let ids = ids.get(&name.to_ascii_lowercase()).filter(|ids| ids.len() > 1)?;
        Some(format!("{} ({})", secret::mask_message(name), ids.join(", ")))
    };
    let repeated: Vec<String> = names.iter().filter_map(describe).collect();
    if repeated.is_empty() { Ok(()) } else { Err(Error::Duplicates(repeated)) }
}

async fn save(rancher: &Rancher, change: &Change) -> Result<Saved, Failure> {
    let sent = Sent::default();
    let saved = async {
        save_registry_login(rancher, change, &sent).await?;
        match (change.creation(), change.base()) {
            (Some(creation), _) => create::create(rancher, change, creation, &sent).await,
            (None, base) => update::update(rancher, change, base.ok_or(Error::Gone)?, &sent).await,
        }
    };
    saved.await.map_err(|error| Failure { error, may_be_saved: sent.may_be_saved() })
}

/// Creates the Secret for the login that comes with a change. One that exists is written only to rotate the login.
async fn save_registry_login(rancher: &Rancher, change: &Change, sent: &Sent) -> Result<()> {
    let Some(login) = change.registry_login().filter(|_| change.needs_registry_login()) else { return Ok(()) };
    let write = async || {
        if change.rotates_login()
            && let Lookup::Found(stored) = rancher.secret(login.namespace(), login.name()).await?
        {
            return match login.rotated(stored.expose()) {
                // From here on, a cluster that Rancher has is no longer as it was, whatever its own write comes to.
                Some(rotated) if change.base().is_some() => sent.note(Writer(rancher).replace_secret(&rotated).await),
                Some(rotated) => Writer(rancher).replace_secret(&rotated).await,
                None => Ok(()),
            };
        }
        match Writer(rancher).create_secret(login.new_secret()).await {
            Err(error) if error.is_name_taken() => Ok(()),
            other => other,
        }
    };
    Ok(rancher.client().retry(write, may_retry).await?)
}

/// Whether a write may succeed if it is made again.
fn may_retry(error: &drover_rancher::Error) -> bool {
    error.is_conflict() || error.is_transient()
}

/// Norman drops what it does not know without a word, and the last writer wins.
fn check_kept(change: &Change, saved: &Observed) -> Result<()> {
    let missing: Vec<String> = change.missing_from(saved).into_iter().map(Setting::to_string).collect();
    if missing.is_empty() { Ok(()) } else { Err(Error::NotKept(missing)) }
}
