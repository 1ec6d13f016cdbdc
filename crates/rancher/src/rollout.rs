//! Carries out a rollout: saves each wave, and waits for its agents.

use std::{cell::RefCell, time::Duration};

use drover_core::plan::{
    Change,
    rollout::{Rollout, State, Step},
};

use crate::{Error, Rancher, Result, client::Job};

/// A rollout under way, and what steers it.
pub struct Run<'a> {
    /// The rollout. Callbacks may read it.
    pub rollout: &'a RefCell<Rollout>,
    /// How long a wave may take to come back.
    pub patience: Duration,
    /// The wave after which to pause.
    pub last_wave: Option<usize>,
    /// Whether the user wants no more clusters changed for now. It is asked before each save and each look.
    pub is_paused: &'a dyn Fn() -> bool,
    /// Brings the undo record up to date before a wave is saved. If that fails, the wave is not saved.
    pub record: &'a dyn Fn(&Rollout) -> Result<(), String>,
    /// Told of each cluster, by its index, that has been saved, has failed or has been looked at.
    pub report: &'a dyn Fn(usize),
}

impl Rancher {
    /// Goes on with a rollout until it is finished, stuck or paused. It is safe to drop and to call again.
    ///
    /// # Errors
    /// The login has expired, Rancher is lost, the record cannot be written, or a new cluster has a namesake.
    pub async fn roll_out(&self, run: &Run<'_>) -> Result<()> {
        self.save_waves(run).await?;
        let is_created = |step: &&Step| step.is_saved && step.change.creation().is_some();
        let created: Vec<String> = run.rollout.borrow().steps().iter().filter(is_created).map(Step::name).collect();
        self.check_unique(&created).await
    }

    async fn save_waves(&self, run: &Run<'_>) -> Result<()> {
        let rollout = run.rollout;
        loop {
            // After a failed save the rollout has stopped already, and there is no next wave to wait for.
            if rollout.borrow().count(State::Stuck) == 0 && !self.await_agents(run, false).await? {
                rollout.borrow_mut().halt();
            }
            let is_paused = (run.is_paused)() || run.last_wave.is_some_and(|last| rollout.borrow().wave >= last);
            let wave = if is_paused { Vec::new() } else { rollout.borrow_mut().begin_wave() };
            if wave.is_empty() {
                return Ok(());
            }
            (run.record)(&rollout.borrow()).map_err(Error::Unusable)?;
            let changes: Vec<Change> =
                wave.iter().map(|index| rollout.borrow().steps()[*index].change.clone()).collect();
            let (mut lost, mut ended) = (None, 0);
            let mut note = |place: usize, result: Result<crate::Saved>| {
                ended += 1;
                let mut borrowed = rollout.borrow_mut();
                match (borrowed.step(wave[place]), result) {
                    (step, Ok(saved)) => step.saved(saved.cluster.id(), saved.changed_by_others),
                    (step, Err(error)) => {
                        let is_lost = error.is_passing() || matches!(error, Error::LoginExpired(_));
                        step.failed(error.to_string(), is_lost || matches!(error, Error::Unfinished(_)));
                        if is_lost {
                            lost = Some(error);
                        }
                    }
                }
                drop(borrowed);
                (run.report)(wave[place]);
            };
            self.apply_all(&changes, run.is_paused, &mut note).await;
            if let Some(error) = lost.filter(|_| ended < wave.len()) {
                return Err(error);
            }
        }
    }

    /// Looks at the clusters that the next wave waits for, or at `all` that have not come back, until they have
    /// or the run is paused.
    /// It gives `false` when the run's patience has run out.
    ///
    /// # Errors
    /// The login has expired.
    pub async fn await_agents(&self, run: &Run<'_>, all: bool) -> Result<bool> {
        let expired = &RefCell::new(None);
        let look = |index: usize| -> Job<'_> {
            let (id, earlier) = {
                let rollout = run.rollout.borrow();
                (rollout.steps()[index].id.clone(), rollout.steps()[index].earlier().cloned())
            };
            Box::pin(async move {
                match self.agents_since(&id, earlier.as_ref()).await {
                    Ok((cluster, agents)) => run.rollout.borrow_mut().step(index).seen(&cluster, agents),
                    Err(error @ Error::LoginExpired(_)) => drop(expired.replace(Some(error))),
                    Err(error) => run.rollout.borrow_mut().step(index).detail = error.to_string(),
                }
                (run.report)(index);
            })
        };
        let watch: Job<'_> = Box::pin(async {
            for round in 0.. {
                let awaited = run.rollout.borrow().awaited(all);
                if awaited.is_empty() || expired.borrow().is_some() || (run.is_paused)() {
                    return;
                } else if round > 0 {
                    self.pause(round).await;
                }
                self.client().several(awaited.len(), &|place| look(awaited[place])).await;
            }
        });
        let is_in_time = self.client().within(run.patience, watch).await.is_some();
        expired.take().map_or(Ok(is_in_time), Err)
    }
}
