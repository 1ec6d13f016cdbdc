//! Shares the downstream clusters out among the journeys, and cleans up after each, however it ends.

use std::{
    cell::RefCell,
    fmt,
    panic::AssertUnwindSafe,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use drover_testbed::Tofu;
use futures::{FutureExt, future::join_all};
use tokio::sync::{Semaphore, watch};

use crate::{
    downstream::Downstream,
    journeys::{Case, User},
    leftovers::Inventory,
    owner,
    rancher::Rancher,
    settings::Target,
    stand_in::StandIn,
    trip::Trip,
    wait::Pace,
};

/// Where Helm keeps the exports' releases, on Rancher's own cluster too.
pub const RELEASES: &str = "/api/v1/namespaces/drover";

pub struct Suite {
    pub rancher: Rancher,
    pub downstreams: Vec<Downstream>,
    pub stand_in: Option<StandIn>,
    pub pace: Pace,
    pub plays_jobs: bool,
    /// It is in the name and the labels of every cluster that this run creates.
    pub run_id: String,
    /// Ends the journeys early. They still clean up.
    interrupted: watch::Sender<bool>,
    owner_token: Option<String>,
    /// The indexes of the downstream clusters that no journey holds, and a permit for each.
    free: RefCell<Vec<usize>>,
    permits: Semaphore,
    started: Instant,
}

pub enum Outcome {
    Passed(Duration),
    Failed(anyhow::Error),
    NotRun(String),
}

impl Suite {
    /// Checks what was given, and changes nothing.
    pub async fn open(target: Target, stand_in: Option<StandIn>) -> Result<Self> {
        let pace = if stand_in.is_some() { Pace::STAND_IN } else { Pace::REAL };
        let rancher = Rancher::open(&target, pace).await?;
        let mut downstreams: Vec<Downstream> = Vec::new();
        for context in &target.contexts {
            let downstream = Downstream::open(&target.kubeconfig, context).await?;
            downstream.ensure_unused().await?;
            if let Some(same) = downstreams.iter().find(|other| other.identity == downstream.identity) {
                bail!("the contexts `{}` and `{context}` are the same cluster", same.context);
            }
            downstreams.push(downstream);
        }
        Ok(Self {
            rancher,
            stand_in,
            pace,
            plays_jobs: target.plays_jobs,
            run_id: random_hex::<4>()?,
            interrupted: watch::Sender::new(false),
            owner_token: target.owner_token,
            free: RefCell::new((0..downstreams.len()).collect()),
            permits: Semaphore::new(downstreams.len()),
            downstreams,
            started: Instant::now(),
        })
    }

    /// Gives an outcome for each case. They start in order, as downstream clusters become free.
    pub async fn run(&self, cases: &[Case]) -> Result<Vec<Outcome>> {
        self.say(format_args!("run {} on {self}", self.run_id));
        let had_releases = self.rancher.api.find(RELEASES).await?.is_some();
        let user_name = format!("drover-live-{}", self.run_id);
        let makes_owner = self.owner_token.is_none() && cases.iter().any(|case| case.user == User::Owner);
        let owner_token = if makes_owner { self.make_owner(&user_name).await } else { self.given_owner().await };

        let run_case = async |case: &Case| {
            let outcome = match (case.user, &owner_token) {
                (User::Admin, _) => self.run_case(case, &self.rancher.admin_token).await,
                (User::Owner, Ok(token)) => self.run_case(case, token).await,
                (User::Owner, Err(why)) => Outcome::NotRun(format!("{why:#}")),
            };
            self.say(format_args!("{case}: {outcome}"));
            outcome
        };
        let outcomes = join_all(cases.iter().map(run_case)).await;

        if makes_owner {
            owner::remove(&self.rancher, &user_name).await?;
        }
        if !had_releases {
            self.remove_releases_namespace().await?;
        }
        Ok(outcomes)
    }

    /// From now on, Ctrl-C ends the journeys instead of the program.
    pub fn clean_up_on_interrupt(&self) {
        let interrupted = self.interrupted.clone();
        tokio::spawn(async move {
            if tokio::signal::ctrl_c().await.is_ok() {
                eprintln!("interrupted; cleaning up, which can take two minutes");
                interrupted.send_replace(true);
            }
        });
    }

    /// Prints a line of progress.
    pub fn say(&self, line: impl fmt::Display) {
        let seconds = self.started.elapsed().as_secs();
        eprintln!("[{:02}:{:02}] {line}", seconds / 60, seconds % 60);
    }

    /// Lets deleted namespaces go. A real cluster needs no help with that.
    pub async fn finish_deletions(&self) -> Result<()> {
        match &self.stand_in {
            Some(stand_in) => stand_in.finish_deletions().await,
            None => Ok(()),
        }
    }

    async fn make_owner(&self, name: &str) -> Result<String> {
        let token = owner::create(&self.rancher, name, self.pace).await;
        let token = token.context("cannot make a standard user; give one's token in DROVER_LIVE_OWNER_TOKEN")?;
        owner::check(&self.rancher, &token).await?;
        Ok(token)
    }

    async fn given_owner(&self) -> Result<String> {
        let token = self.owner_token.clone().context("there is no standard user")?;
        owner::check(&self.rancher, &token).await?;
        Ok(token)
    }

    async fn run_case(&self, case: &Case, token: &str) -> Outcome {
        let wanted = &case.journey.clusters;
        let given = self.downstreams.len();
        if given < *wanted.start() && self.stand_in.is_none() {
            return Outcome::NotRun(format!("it needs {} downstream contexts, and has {given}", wanted.start()));
        }
        let count = given.min(*wanted.end());
        let _permits = self.permits.acquire_many(count as u32).await.expect("the semaphore is never closed");
        if *self.interrupted.borrow() {
            return Outcome::NotRun("the run was interrupted".into());
        }
        let held: Vec<usize> = self.free.borrow_mut().drain(..count).collect();
        let started = Instant::now();
        let result = self.travel(case, token, held.iter().map(|index| &self.downstreams[*index]).collect()).await;
        self.free.borrow_mut().extend(held);
        result.map_or_else(Outcome::Failed, |()| Outcome::Passed(started.elapsed()))
    }

    async fn travel(&self, case: &Case, token: &str, downstreams: Vec<&Downstream>) -> Result<()> {
        let mut inventories = Vec::new();
        for downstream in &downstreams {
            // An earlier journey may have failed to clean up.
            downstream.ensure_unused().await?;
            inventories.push(Inventory::take(&downstream.api).await?);
        }
        let tofu = Tofu::new()?;
        let trip = Trip::begin(self, case, token, downstreams, &tofu)?;

        let journey = AssertUnwindSafe((case.journey.run)(&trip)).catch_unwind();
        let mut interrupted = self.interrupted.subscribe();
        let travelled = tokio::select! {
            ended = journey => ended.unwrap_or_else(|panic| Err(anyhow!("{}", message_of(&*panic)))),
            _ = interrupted.wait_for(|is_so| *is_so) => Err(anyhow!("the run was interrupted")),
        };

        trip.say("cleaning up");
        let mut results = vec![travelled];
        // Rancher goes first, since it puts its Job on a cluster as it removes the record.
        results.extend(trip.remove_from_rancher().await);
        let restored = inventories.iter().zip(&trip.downstreams).map(|(before, one)| before.restore(self, one));
        results.extend(join_all(restored).await);
        let failures: Vec<String> = results.into_iter().filter_map(Result::err).map(|why| format!("{why:#}")).collect();
        ensure!(failures.is_empty(), "{}", failures.join("\n"));
        Ok(())
    }

    /// Helm made it on `local`. It stays if someone else has put a release there since.
    async fn remove_releases_namespace(&self) -> Result<()> {
        let secrets = self.rancher.api.get(&format!("{RELEASES}/secrets")).await?;
        if secrets["items"].as_array().is_some_and(Vec::is_empty) {
            self.rancher.api.delete(RELEASES).await?;
        }
        Ok(())
    }
}

impl fmt::Display for Suite {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Rancher { version, url, .. } = &self.rancher;
        match self.stand_in {
            Some(_) => write!(formatter, "the stand-in for Rancher {version}"),
            None => write!(formatter, "Rancher {version} at {url}"),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passed(took) => write!(formatter, "passed in {} s", took.as_secs()),
            Self::Failed(why) => write!(formatter, "FAILED: {why:#}"),
            Self::NotRun(why) => write!(formatter, "NOT RUN: {why}"),
        }
    }
}

pub fn random_hex<const BYTES: usize>() -> Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes)?;
    Ok(hex::encode(bytes))
}

fn message_of(panic: &(dyn std::any::Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("it panicked")
}
