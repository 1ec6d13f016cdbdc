//! Rancher Turtles' tasks: setting it up, importing with it, giving Fleet one owner, and removing it.

use std::{cell::RefCell, time::Duration};

use drover_core::turtles::{self, Plan, Task};
use drover_rancher::{Rancher, Writer};

use crate::{Consents, Error, Event, Listener, Result, Review};

/// How long one step may take, unless the user chooses otherwise.
pub const STEP_TIMEOUT: Duration = Duration::from_secs(900);

/// The steps that a task needs now.
#[derive(Clone, PartialEq)]
pub struct Proposal {
    plan: Plan,
}

/// Plans a task from what is there now.
///
/// # Errors
/// The user may not read Rancher's own cluster, or the task cannot be done.
pub async fn prepare(rancher: &Rancher, task: &Task) -> Result<Proposal> {
    let plan = turtles::plan(&rancher.turtles(Some(task)).await?, task).map_err(Error::Refused)?;
    Ok(Proposal { plan })
}

/// Carries out the steps in order. Each has ended only once its object was read back as it should be.
///
/// # Errors
/// [`Error::Blocked`], or [`Error::Step`] for the first that fails or takes longer than `timeout`.
pub async fn run(
    rancher: &Rancher,
    proposal: &Proposal,
    consents: Consents,
    timeout: Duration,
    listener: Listener<'_>,
) -> Result<()> {
    proposal.review().check(consents)?;
    for (index, step) in proposal.plan.steps.iter().enumerate() {
        listener(Event::Step(index));
        let last = RefCell::new(String::new());
        let waiting = |why: &str| {
            if last.replace(why.into()) != why {
                listener(Event::Waiting(why));
            }
        };
        let late = || {
            drover_rancher::Error::Unfinished(format!(
                "not done after {} seconds: {}",
                timeout.as_secs(),
                last.borrow()
            ))
        };
        let ended = rancher.client().within(timeout, Writer(rancher).carry_out(step, &waiting)).await;
        ended.unwrap_or_else(|| Err(late())).map_err(|source| Error::Step {
            number: index + 1,
            target: step.target.to_string(),
            source,
        })?;
    }
    Ok(())
}

impl Proposal {
    /// The steps, with their notes and risks.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// What the user must agree to. Every risk of Turtles is severe.
    pub fn review(&self) -> Review {
        Review { severe_risks: self.plan.risks.clone(), ..Review::default() }
    }
}
