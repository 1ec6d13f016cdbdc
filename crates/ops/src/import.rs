//! Creating many clusters from the rows of one source, and fetching what brings their agents.
//!
//! Its waves only spare a Rancher that refuses everything. Those of a rollout wait for agents, and a new cluster has none.

use std::{
    cell::{Cell, RefCell},
    ops::{Deref, Range},
};

use drover_core::{
    bulk::{Batch, Verdict},
    plan::Change,
    render::File,
};
use drover_model::{record::State, secret, secrets_file::Secrets, text::wording::count, tree::Path};
use drover_rancher::{Depth, Rancher};

use crate::{
    Consents, Error, Event, Listener, Result, Review, Saved, checks,
    write::{self, Failure},
};

/// How many clusters are tried alone before Rancher is taken to refuse them all.
const LONE_TRIES: usize = 3;
const WAVE: usize = 250;

/// Rows with their verdicts. It reads as its [`Batch`].
#[derive(Clone, Debug)]
pub struct Proposal {
    batch: Batch,
    review: Review,
}

/// How an import has ended.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// Every row. Running these again does what is left.
    pub rows: Proposal,
    /// What ended it early, or shows that names were taken twice.
    pub error: Option<Error>,
    /// How many clusters were to be created.
    wanted: usize,
}

/// The manifests and node commands of the clusters that have yet to connect.
pub struct Manifests {
    /// Each file, with the kubeconfig context of its row.
    pub files: Vec<(File, String)>,
    /// The name of each cluster that has none, and why.
    pub failures: Vec<(String, Error)>,
}

/// Gives each row its verdict.
///
/// # Errors
/// Rancher cannot be read, or all rows share a fault.
pub async fn prepare(rancher: &Rancher, mut batch: Batch, secrets: &Secrets) -> Result<Proposal> {
    batch.plan(rancher.context(), secrets, &rancher.clusters(Depth::Settings).await?)?;
    let mut changes = batch.pending();
    let checked = checks::references(rancher, &mut changes).await?;
    for change in changes.iter().filter(|change| change.rotates_login()) {
        let why = "registry: Rancher has its pull secret with another login, and an import never replaces one; use `drover apply`";
        batch.refuse(change, Verdict::Invalid, why.into());
    }
    for fault in checked.faults {
        batch.refuse(&changes[fault.index], Verdict::Invalid, format!("{}: {}", fault.path(&Path::root()), fault.why));
    }
    Ok(Proposal { batch, review: Review { not_checked: checked.not_checked, ..Review::default() } })
}

/// Checks the rows by themselves. None of them can then be created.
///
/// # Errors
/// All rows share a fault.
pub fn prepare_offline(mut batch: Batch) -> Result<Proposal> {
    batch.check_offline()?;
    Ok(Proposal { batch, review: Review::default() })
}

/// Creates the pending rows: alone until one has been made, and then in waves.
///
/// # Errors
/// [`Error::Blocked`].
pub async fn run(rancher: &Rancher, proposal: Proposal, consents: Consents, listener: Listener<'_>) -> Result<Outcome> {
    proposal.review.check(consents)?;
    let changes = proposal.pending();
    let wanted = changes.len();
    let batch = RefCell::new(proposal.batch);
    let created = RefCell::new(Vec::new());
    let done = Cell::new(0);
    let note = |change: &Change, result: Result<Saved, Failure>| {
        let mut batch = batch.borrow_mut();
        let row = match result {
            Ok(Saved { cluster, is_written: true, .. }) => {
                created.borrow_mut().push(change.name().to_owned());
                batch.record(change, Verdict::Created, cluster)
            }
            Ok(Saved { cluster, .. }) => batch.record(change, Verdict::Exists, cluster),
            Err(failure) if failure.state() == State::Unknown => {
                batch.refuse(change, Verdict::Unknown, failure.error.to_string())
            }
            Err(failure) => batch.refuse(change, Verdict::Failed, failure.error.to_string()),
        };
        done.update(|done| done + 1);
        listener(Event::Row { row, done: done.get(), total: wanted });
    };
    let stopped = create_in_waves(rancher, changes, &note).await;
    let unique = write::check_unique(rancher, &created.take()).await;
    Ok(Outcome {
        rows: Proposal { batch: batch.into_inner(), review: proposal.review },
        error: stopped.and(unique).err(),
        wanted,
    })
}

/// Fetches the manifest or the node commands of each row's cluster that has yet to connect.
pub async fn manifests(rancher: &Rancher, batch: &Batch, listener: Listener<'_>) -> Manifests {
    let clusters = batch.unconnected();
    let done = Cell::new(0);
    let fetched = rancher.client().map_concurrent(&clusters, async |(cluster, _)| {
        let install = rancher.install(cluster).await;
        done.update(|done| done + 1);
        listener(Event::Progress { work: "fetching manifests", done: done.get(), total: clusters.len() });
        install.map(|install| install.file)
    });
    let mut manifests = Manifests { files: Vec::new(), failures: Vec::new() };
    for (file, (cluster, context)) in fetched.await.into_iter().zip(&clusters) {
        match file {
            Ok(file) => manifests.files.push((file, context.clone())),
            Err(error) => manifests.failures.push((secret::mask_message(cluster.name()), error.into())),
        }
    }
    manifests
}

impl Proposal {
    /// What the user must see.
    pub fn review(&self) -> &Review {
        &self.review
    }

    /// Leaves out, or takes in again, those of the rows at `places` that are still to be created.
    pub fn leave_out(&mut self, places: Range<usize>, is_left_out: bool) {
        let rows = self.batch.rows.iter_mut().take(places.end).skip(places.start);
        rows.filter(|row| row.verdict.is_open()).for_each(|row| row.is_left_out = is_left_out);
    }
}

impl Deref for Proposal {
    type Target = Batch;

    fn deref(&self) -> &Batch {
        &self.batch
    }
}

impl Outcome {
    /// What has not happened, in one sentence without its capital and its full stop; nothing if all is created.
    pub fn shortfall(&self) -> Option<String> {
        let mut parts = Vec::from_iter(self.error.iter().map(Error::to_string));
        let left = self.rows.pending().len();
        if left > 0 {
            let unknown = match self.rows.count(Verdict::Unknown) {
                0 => String::new(),
                unknown => format!(", and {unknown} more may have been"),
            };
            let wanted = count(self.wanted, "cluster");
            parts.push(format!("{} of {wanted} created{unknown}; run it again to do the rest", self.wanted - left));
        }
        (!parts.is_empty()).then(|| parts.join("; "))
    }
}

async fn create_in_waves(
    rancher: &Rancher,
    mut changes: Vec<Change>,
    report: &dyn Fn(&Change, Result<Saved, Failure>),
) -> Result<()> {
    let total = changes.len();
    let tried = Cell::new(0);
    let created = Cell::new(0);
    let is_logged_out = Cell::new(false);
    while let start = tried.get()
        && start < total
    {
        let before = created.get();
        if before == 0 && start > 0 {
            // Neighbours tend to share a fault, and a few of them must not hold up every run.
            changes.swap(start, start + (total - start - 1) / start);
        }
        let end = total.min(start + if before == 0 { 1 } else { WAVE });
        let wave = &changes[start..end];
        let note = |index: usize, result: Result<Saved, Failure>| {
            tried.update(|tried| tried + 1);
            match &result {
                Ok(_) => created.update(|created| created + 1),
                Err(Failure { error: Error::Rancher(error), .. }) if error.is_login_expired() => {
                    is_logged_out.set(true)
                }
                Err(_) => {}
            }
            report(&wave[index], result);
        };
        write::save_all(rancher, wave, &|| false, &note).await;
        let is_cut_short = tried.get() < end;
        let takes_none = created.get() == before && tried.get() >= LONE_TRIES;
        let rest = total - tried.get();
        if (is_logged_out.get() || is_cut_short || takes_none) && rest > 0 {
            return Err(Error::Refused(format!("Rancher takes no more clusters, so {rest} were not tried")));
        }
    }
    Ok(())
}
