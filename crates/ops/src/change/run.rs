//! Carries out a schedule: records it, saves each wave, waits for its agents, and reads everything back.

use std::{
    cell::{Cell, Ref, RefCell},
    collections::HashMap,
    time::Duration,
};

use drover_core::{
    plan::Change,
    rollout::{Rollout, Step},
    undo,
};
use drover_model::record::{Record, State};
use drover_rancher::Rancher;
use indexmap::IndexSet;

use super::{Choices, Lock, NoRecords, Outcome, Proposal, RecordStore, Schedule, proposal::Purpose};
use crate::{
    Consents, Error, Event, Listener, Result, Saved,
    write::{self, Failure},
};

/// A write without a guard rests on a read just before it. After this long, another user's such write has landed.
const SETTLING: Duration = Duration::from_secs(1);

/// Saves the edit of one cluster, without waiting for its agents.
///
/// # Errors
/// As [`Run::new`].
pub async fn save(rancher: &Rancher, proposal: &Proposal, consents: Consents) -> Result<Outcome> {
    Run::new(rancher, proposal, proposal.schedule(&Choices::default())?, consents)?.go(&NoRecords, &|_| {}).await
}

/// A schedule that the user has agreed to. It can be paused, and go on.
pub struct Run {
    rancher: Rancher,
    pub(super) proposal: Proposal,
    pub(super) schedule: Schedule,
    rollout: RefCell<Rollout>,
    /// How each save has ended, by the place of its step.
    pub(super) results: RefCell<HashMap<usize, Result<Saved, Failure>>>,
    /// The store's records as this run last saw them.
    records: RefCell<Vec<Record>>,
    /// Whether the newest of those is this run's own.
    has_record: Cell<bool>,
    is_paused: Cell<bool>,
}

impl Run {
    /// Takes the user's consent to a schedule.
    ///
    /// # Errors
    /// [`Error::Blocked`] unless `consents` lift every blocker and accept every severe risk.
    pub fn new(rancher: &Rancher, proposal: &Proposal, schedule: Schedule, consents: Consents) -> Result<Self> {
        schedule.review.check(consents)?;
        Ok(Self {
            rancher: rancher.clone(),
            proposal: proposal.clone(),
            rollout: RefCell::new(schedule.rollout.clone()),
            schedule,
            results: RefCell::default(),
            records: RefCell::new(proposal.records.clone()),
            has_record: Cell::new(false),
            is_paused: Cell::new(false),
        })
    }

    /// How far it has come.
    pub fn rollout(&self) -> Ref<'_, Rollout> {
        self.rollout.borrow()
    }

    /// How every cluster that was asked for stands now.
    pub fn so_far(&self) -> Outcome {
        Outcome::of(self, None)
    }

    /// Changes no more clusters. [`Run::go`] returns once the writes that are under way have ended.
    pub fn pause(&self) {
        self.is_paused.set(true);
    }

    /// Whether it has been asked to pause.
    pub fn is_paused(&self) -> bool {
        self.is_paused.get()
    }

    /// Has the next [`Run::go`] do without the clusters that have stopped it.
    pub fn skip_halting(&self) {
        self.rollout.borrow_mut().skip_halting();
    }

    /// Goes on until all is done, a cluster stops it, or it is paused. It is safe to drop and to call again.
    ///
    /// # Errors
    /// The records are in use, have changed, or cannot be written. This call has then changed nothing.
    pub async fn go(&self, store: &dyn RecordStore, listener: Listener<'_>) -> Result<Outcome> {
        self.is_paused.set(false);
        let _lock = self.begin(store, listener).await?;
        self.rollout.borrow_mut().retry();
        let mut outcome = Outcome::of(self, self.save_and_read_back(store, listener).await.err());
        if let Err(error) = self.finish(store, &outcome) {
            outcome.error.get_or_insert(error);
        }
        Ok(outcome)
    }

    /// After [`Run::go`] has saved everything, looks at the connected clusters until their agents run, it is paused, or
    /// a wave's time has passed. It writes nothing, so it needs no record.
    pub async fn follow(&self, listener: Listener<'_>) -> Outcome {
        let is_over = || self.rollout().count(State::Saved) == 0;
        let ended = self.watch(self.patience(), true, &is_over, listener).await;
        Outcome::of(self, ended.err())
    }

    /// Takes the records, and writes this run's own.
    async fn begin(&self, store: &dyn RecordStore, listener: Listener<'_>) -> Result<Option<Lock>> {
        let needs_record = self.needs_record(store);
        if !needs_record && self.records.borrow().is_empty() {
            return Ok(None);
        }
        let lock = store.lock().await?;
        if store.read()? != *self.records.borrow() {
            return Err(Error::RecordChanged);
        }
        if needs_record && !self.has_record.get() {
            self.start_record(store).await?;
        }
        if needs_record || !self.proposal.earlier.is_empty() {
            listener(Event::Recorded);
        }
        Ok(Some(lock))
    }

    /// Without a record, a second try of a run that has failed would pass for want of anything to change.
    fn needs_record(&self, store: &dyn RecordStore) -> bool {
        let changes = &self.schedule.changes;
        let edited = changes.iter().filter(|change| change.base().is_some()).count();
        let is_single_quick_edit =
            edited == 1 && self.proposal.earlier.is_empty() && self.schedule.choices.wait.is_none();
        match self.proposal.purpose {
            Purpose::Undo => false,
            Purpose::Resume => true,
            Purpose::Apply(_) => edited > 0 && !is_single_quick_edit || store.keeps_every_run() && !changes.is_empty(),
        }
    }

    /// A record of other changes is never replaced, since it may be the only way back.
    async fn start_record(&self, store: &dyn RecordStore) -> Result<()> {
        let mut fresh = Record::new(self.rancher.server());
        undo::update(&mut fresh, &self.rollout());
        let is_continued = |newest: &Record| self.proposal.purpose == Purpose::Resume || undo::covers(newest, &fresh);
        let continued = self.records.borrow().first().filter(|newest| is_continued(newest)).cloned();
        let is_new = continued.is_none();
        let mut record = continued.unwrap_or(fresh);
        if let Purpose::Apply(scope) = &self.proposal.purpose
            && is_new
        {
            let profiles: IndexSet<&String> = self.schedule.changes.iter().flat_map(Change::profiles).collect();
            record.scope = Some(drover_model::record::Scope {
                profiles: profiles.into_iter().cloned().collect(),
                ..scope.clone()
            });
            record.author = self.rancher.user().await?.map(|user| user.name.clone());
            record.started = self.rancher.client().now().map(|now| now.to_string());
            record.left_out.clone_from(&self.proposal.comparison.left_out);
        }
        undo::update(&mut record, &self.rollout());
        record.pace = Some(self.schedule.pace);
        record.has_waves = true;
        record.is_finished = false;
        record.is_partial = false;
        if !record.fits() {
            return Err(Error::Refused(
                "nothing was changed: the undo record would pass the limit of 64 MiB; change fewer clusters at a time"
                    .into(),
            ));
        }
        if is_new { store.add(&record) } else { store.replace(&record) }?;
        self.has_record.set(true);
        self.records.replace(store.read()?);
        Ok(())
    }

    /// Brings the newest record up to date, and then lets `mark` change it.
    fn update_record(&self, store: &dyn RecordStore, mark: impl FnOnce(&mut Record)) -> Result<()> {
        let mut records = self.records.borrow_mut();
        let Some(newest) = records.first_mut() else { return Ok(()) };
        let mut record = newest.clone();
        if self.has_record.get() {
            undo::update(&mut record, &self.rollout());
        }
        mark(&mut record);
        if record != *newest {
            store.replace(&record)?;
            *newest = record;
        }
        Ok(())
    }

    /// Notes in the record how the run has ended.
    fn finish(&self, store: &dyn RecordStore, outcome: &Outcome) -> Result<()> {
        let rollout = self.rollout();
        let still_waits = self.schedule.choices.wait.is_some() && rollout.count(State::Saved) > 0;
        let is_finished =
            rollout.is_finished() && !still_waits && outcome.error.as_ref().is_none_or(|error| !error.is_outage());
        let has_failures = rollout.steps().iter().any(|step| step.state.is_failure());
        self.update_record(store, |record| {
            if self.proposal.is_undo() {
                record.is_undone = is_finished && outcome.clusters.iter().all(|cluster| !cluster.state.is_failure());
            } else if is_finished && (self.has_record.get() || !record.is_finished) {
                record.is_finished = true;
                record.is_partial = has_failures;
            }
        })?;
        self.records.replace(store.read()?);
        Ok(())
    }

    async fn save_and_read_back(&self, store: &dyn RecordStore, listener: Listener<'_>) -> Result<()> {
        loop {
            let mut ended = self.save_waves(store, listener).await;
            if let Some(wait) = self.schedule.choices.wait.filter(|_| ended.is_ok() && self.rollout().is_finished()) {
                ended = self.await_agents(wait, true, listener).await.map(drop);
            }
            let was_halted = self.rollout().is_halted();
            ended.and(self.read_back().await)?;
            // A write whose answer was lost has halted the waves, and may just have been found saved.
            if !was_halted || self.rollout().is_halted() {
                return Ok(());
            }
        }
    }

    async fn save_waves(&self, store: &dyn RecordStore, listener: Listener<'_>) -> Result<()> {
        loop {
            // After a failed save the rollout has stopped already, and there is no next wave to wait for.
            if !self.rollout().is_halted() && !self.await_agents(self.patience(), false, listener).await? {
                self.rollout.borrow_mut().halt();
            }
            let has_last_wave = self.schedule.choices.pause_after.is_some_and(|last| self.rollout().wave >= last);
            let wave =
                if self.is_paused() || has_last_wave { Vec::new() } else { self.rollout.borrow_mut().begin_wave() };
            if wave.is_empty() {
                return Ok(());
            }
            self.update_record(store, |_| {})?;
            self.save_wave(&wave, listener).await?;
        }
    }

    async fn save_wave(&self, wave: &[usize], listener: Listener<'_>) -> Result<()> {
        let changes: Vec<Change> = wave.iter().map(|index| self.rollout().steps()[*index].change.clone()).collect();
        let outage = RefCell::new(None);
        let note = |place: usize, result: Result<Saved, Failure>| {
            self.with_step(wave[place], listener, |step| match &result {
                Ok(saved) if saved.is_written => step.saved(saved.cluster.id(), saved.changed_by_others.clone()),
                Ok(saved) => step.found_saved(saved.cluster.id()),
                Err(failure) => step.end(failure.state(), failure.error.to_string()),
            });
            listener(Event::Written { step: &self.rollout().steps()[wave[place]] });
            if let Some(failure) = result.as_ref().err().filter(|failure| failure.error.is_outage()) {
                outage.replace(Some(failure.error.clone()));
            }
            self.results.borrow_mut().insert(wave[place], result);
        };
        write::save_all(&self.rancher, &changes, &|| self.is_paused(), &note).await;
        let is_cut_short = wave.iter().any(|index| self.rollout().steps()[*index].state == State::Queued);
        outage.take().filter(|_| is_cut_short).map_or(Ok(()), Err)
    }

    /// Looks at the clusters that the next wave waits for, or at `all` that have not come back, until they have or the
    /// run is paused. It gives `false` if that takes longer than `patience`.
    async fn await_agents(&self, patience: Duration, all: bool, listener: Listener<'_>) -> Result<bool> {
        self.watch(patience, all, &|| false, listener).await
    }

    async fn watch(
        &self,
        patience: Duration,
        all: bool,
        is_over: &dyn Fn() -> bool,
        listener: Listener<'_>,
    ) -> Result<bool> {
        let rounds = async {
            for round in 0.. {
                let awaited = self.rollout().awaited(all);
                if awaited.is_empty() || self.is_paused() || is_over() {
                    break;
                } else if round > 0 {
                    self.rancher.pause(round).await;
                }
                let looks =
                    self.rancher.client().map_concurrent(awaited, async |index| self.look_at(index, listener).await);
                looks.await.into_iter().collect::<Result<()>>()?;
            }
            Ok(())
        };
        self.rancher.client().within(patience, rounds).await.map_or(Ok(false), |ended: Result<()>| ended.map(|()| true))
    }

    async fn look_at(&self, index: usize, listener: Listener<'_>) -> Result<()> {
        let (id, earlier) = {
            let rollout = self.rollout();
            let step = &rollout.steps()[index];
            (step.id.clone(), step.earlier().cloned())
        };
        match self.rancher.agents_since(&id, earlier.as_ref()).await {
            Ok((cluster, agents)) => self.with_step(index, listener, |step| step.seen(&cluster, agents)),
            Err(error) if error.is_login_expired() => return Err(error.into()),
            Err(error) if error.is_unseen() => self.with_step(index, listener, |step| step.read_back(None)),
            Err(error) => self.with_step(index, listener, |step| step.detail = error.to_string()),
        }
        Ok(())
    }

    /// Reads every changed cluster once more, since someone else's write may have replaced this run's after it was saved.
    async fn read_back(&self) -> Result<()> {
        let is_edited =
            |step: &Step| step.change.base().is_some() && (step.state.is_saved() || step.state == State::Unknown);
        let ids: Vec<String> =
            self.rollout().steps().iter().filter(|step| is_edited(step)).map(|step| step.id.clone()).collect();
        if !ids.is_empty() {
            if !self.rancher.context().reaches_local {
                self.rancher.client().sleep(SETTLING).await;
            }
            let clusters = self.rancher.read_back(&ids).await?;
            let by_id: HashMap<&str, _> = clusters.iter().map(|cluster| (cluster.id(), cluster)).collect();
            let mut rollout = self.rollout.borrow_mut();
            for (index, step) in rollout.steps_mut().iter_mut().enumerate().filter(|(_, step)| is_edited(step)) {
                let (cluster, was_unknown) = (by_id.get(step.id.as_str()).copied(), step.state == State::Unknown);
                step.read_back(cluster);
                let settled = cluster.filter(|_| was_unknown && step.is_saved);
                if let Some(saved) = settled.and_then(|now| Saved::found(self.rancher.server(), &step.change, now)) {
                    self.results.borrow_mut().insert(index, Ok(saved));
                }
            }
        }
        let is_created = |step: &&Step| step.state.is_saved() && step.change.creation().is_some();
        let created: Vec<String> = self.rollout().steps().iter().filter(is_created).map(Step::name).collect();
        write::check_unique(&self.rancher, &created).await
    }

    fn with_step(&self, index: usize, listener: Listener<'_>, change: impl FnOnce(&mut Step)) {
        change(&mut self.rollout.borrow_mut().steps_mut()[index]);
        listener(Event::Cluster { rollout: &self.rollout(), index });
    }

    fn patience(&self) -> Duration {
        Duration::from_secs(self.schedule.pace.wave_timeout)
    }
}
