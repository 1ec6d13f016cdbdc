//! The main journeys, through the built `drover`, against any Rancher or else the stand-in. See `docs/live.md`.

mod agent;
mod api;
mod cluster;
mod downstream;
mod guards;
mod journeys;
mod kubelet;
mod leftovers;
mod owner;
mod rancher;
#[path = "../support/run.rs"]
mod run;
mod settings;
mod shell;
mod stand_in;
mod suite;
mod trip;
mod wait;

use anyhow::{Result, ensure};

use crate::{
    journeys::{Case, User},
    settings::Settings,
    stand_in::StandIn,
    suite::{Outcome, Suite},
};

#[tokio::test]
async fn journeys() -> Result<()> {
    let Settings { target, names } = Settings::read(std::env::vars())?;
    let cases = journeys::choose(&names)?;
    let results = match target {
        Some(target) => run(Suite::open(target, None).await?, cases).await?,
        None => run_on_stand_ins(cases).await?,
    };

    eprintln!();
    for (case, outcome) in &results {
        eprintln!("{case}: {outcome}");
    }
    let passed = results.iter().filter(|(_, outcome)| matches!(outcome, Outcome::Passed(_))).count();
    ensure!(passed == results.len(), "only {passed} of {} journeys passed", results.len());
    Ok(())
}

async fn run(suite: Suite, cases: Vec<Case>) -> Result<Vec<(Case, Outcome)>> {
    // Ctrl-C stops a stand-in's servers too, which leaves nothing to clean up.
    if suite.stand_in.is_none() {
        suite.clean_up_on_interrupt();
    }
    let outcomes = suite.run(&cases).await?;
    Ok(cases.into_iter().zip(outcomes).collect())
}

/// A stand-in has one downstream cluster, so each user gets their own, which halves the time.
async fn run_on_stand_ins(cases: Vec<Case>) -> Result<Vec<(Case, Outcome)>> {
    let (as_admin, as_owner) = cases.into_iter().partition(|case| case.user == User::Admin);
    let shares = [as_admin, as_owner].into_iter().filter(|share: &Vec<Case>| !share.is_empty());
    let runs = shares.map(async |share| run(StandIn::suite().await?, share).await);
    Ok(futures::future::try_join_all(runs).await?.into_iter().flatten().collect())
}
