//! The four ways to a proposal. Each reads the clusters as they are now and runs the checks; none changes anything.

use std::collections::BTreeSet;

use drover_core::{
    plan::{Change, Plan},
    rollout, undo,
};
use drover_model::{draft::Draft, record::Record, secrets_file::Secrets, tree::Problems};
use drover_rancher::{Depth, Rancher};

use super::{Choices, Comparison, File, Proposal, RecordStore, Strictness, compare::plan_file, proposal::Purpose};
use crate::{Error, Listener, Result, checks};

/// Proposes to make Rancher agree with a file. The clusters that `choices` name are read too.
///
/// # Errors
/// Rancher or a record cannot be read, another run has the records, or the file asks for what cannot be done.
pub async fn prepare_file(
    rancher: &Rancher,
    file: File<'_>,
    choices: &Choices,
    store: &dyn RecordStore,
    listener: Listener<'_>,
) -> Result<Proposal> {
    let records = read_idle(store).await?;
    // These may be clusters that the file no longer reaches.
    let unfinished = records.iter().take_while(|record| !record.is_finished).flat_map(Record::ids);
    let named: BTreeSet<&str> =
        unfinished.chain(choices.skip.iter().chain(&choices.canary).map(String::as_str)).collect();
    // To know Fleet's answer to a change, one must have seen its state before.
    let depth = if choices.has_no_waves && choices.wait.is_none() { Depth::Settings } else { Depth::State };
    let clusters = rancher.clusters_for(file.inventory, &named, depth).await?;
    let (plan, not_checked) = plan_file(rancher, file, &clusters, Strictness::Stated).await?;

    let cut_off = rollout::cut_off(&plan.changes);
    let earlier = undo::unproven(rancher.server(), &records, &clusters);
    let comparison = Comparison { not_checked, ..Comparison::of(plan) };
    let proposal = Proposal {
        cut_off,
        earlier,
        records,
        clusters,
        ..Proposal::new(Purpose::Apply(file.scope.clone()), comparison)
    };
    Ok(with_placement(rancher, proposal, listener).await)
}

/// Proposes the edit of one cluster, or an undo of one, as it applies to the cluster now.
///
/// # Errors
/// [`Error::Conflict`] if someone has changed the same settings; else as [`prepare_file`].
pub async fn prepare_edit(rancher: &Rancher, change: &Change) -> Result<Proposal> {
    let mut changes = match change.base() {
        Some(base) => {
            let now = rancher.notice_restart(&rancher.cluster(base.id()).await?).await;
            vec![change.rebase(&now).map_err(Error::Conflict)?]
        }
        None => vec![change.clone()],
    };
    let checked = checks::references(rancher, &mut changes).await?;
    let mut faults = Problems::default();
    checked.faults.iter().for_each(|fault| faults.error(fault.path(&Draft::cluster_path(0)), &fault.why));
    faults.or(())?;
    let comparison =
        Comparison { not_checked: checked.not_checked, ..Comparison::of(Plan { changes, ..Plan::default() }) };
    let purpose = if change.is_undo() { Purpose::Undo } else { Purpose::Apply(Default::default()) };
    Ok(with_placement(rancher, Proposal::new(purpose, comparison), &|_| {}).await)
}

/// Proposes to go on with the newest record of `store`: with its own clusters, and at its own pace.
///
/// # Errors
/// As [`prepare_file`].
pub async fn prepare_resume(
    rancher: &Rancher,
    secrets: &Secrets,
    store: &dyn RecordStore,
    listener: Listener<'_>,
) -> Result<Proposal> {
    let records = read_idle(store).await?;
    let record = newest(rancher, &records)?;
    let unfinished = records.iter().take_while(|record| !record.is_finished);
    let ids: BTreeSet<&str> = unfinished.chain([record]).flat_map(Record::ids).collect();
    let clusters = rancher.clusters_among(&ids, Depth::State).await?;

    let undo::Rest { mut plan, saved: mut earlier } = undo::rest(rancher.server(), record, secrets, &clusters);
    plan.left_out.extend(record.left_out.iter().cloned());
    let known: Vec<Change> =
        plan.changes.iter().chain(earlier.iter().map(|earlier| &earlier.change)).cloned().collect();
    let cut_off = rollout::cut_off(&known);
    earlier.extend(undo::unproven(rancher.server(), &records[1..], &clusters));
    let proposal = Proposal::new(Purpose::Resume, Comparison::of(plan));
    Ok(with_placement(rancher, Proposal { cut_off, earlier, records, clusters, ..proposal }, listener).await)
}

/// Proposes to take back the newest record of `store`. What needs a secret that is not among `secrets` is left out.
///
/// # Errors
/// As [`prepare_file`]. A rollout that is still running has the records.
pub async fn prepare_undo(rancher: &Rancher, secrets: &Secrets, store: &dyn RecordStore) -> Result<Proposal> {
    let records = read_idle(store).await?;
    let record = newest(rancher, &records)?;
    let clusters = rancher.clusters_among(&record.ids(), Depth::State).await?;
    let undo::Rest { plan, .. } = undo::plan(rancher.server(), record, secrets, &clusters);
    let proposal = Proposal { records, clusters, ..Proposal::new(Purpose::Undo, Comparison::of(plan)) };
    Ok(with_placement(rancher, proposal, &|_| {}).await)
}

/// The records, unless a run is under way with them. The run checks again, so no lock is held while the user thinks.
async fn read_idle(store: &dyn RecordStore) -> Result<Vec<Record>> {
    let records = store.read()?;
    if records.first().is_some_and(Record::is_open) {
        drop(store.lock().await?);
    }
    Ok(records)
}

fn newest<'a>(rancher: &Rancher, records: &'a [Record]) -> Result<&'a Record> {
    let record = records.first().ok_or_else(|| Error::Store("the undo record is gone".into(), None))?;
    record.check_server(rancher.server())?;
    Ok(record)
}

/// The way back is never barred by placement: it gives the agents the settings that they ran with.
async fn with_placement(rancher: &Rancher, proposal: Proposal, listener: Listener<'_>) -> Proposal {
    if proposal.is_undo() {
        return proposal;
    }
    Proposal { placement: checks::placement(rancher, &proposal.comparison().changes, listener).await, ..proposal }
}
