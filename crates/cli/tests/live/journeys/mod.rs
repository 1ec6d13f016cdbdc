//! The table of journeys. To add one, write its file and give it a row here and in `docs/live.md`.

mod edit;
mod helm;
mod import;
mod kustomize;
mod offline;
mod readme;
mod reimport;
mod rollout;
mod second_apply;
mod terraform;

use std::{fmt, ops::RangeInclusive};

use anyhow::{Result, ensure};
use futures::future::LocalBoxFuture;

use crate::trip::Trip;

const EVERYONE: &[User] = &[User::Admin, User::Owner];
/// For the journeys that write to `local`.
const ADMIN: &[User] = &[User::Admin];

/// They start in this order. Those that take the most clusters and the longest come first, so that none stands idle.
static JOURNEYS: &[Journey] = &[
    Journey { name: "rollout", users: EVERYONE, clusters: 2..=3, run: |trip| Box::pin(rollout::run(trip)) },
    Journey { name: "reimport", users: EVERYONE, clusters: 1..=1, run: |trip| Box::pin(reimport::run(trip)) },
    Journey { name: "edit-undo", users: EVERYONE, clusters: 1..=1, run: |trip| Box::pin(edit::run(trip)) },
    Journey { name: "second-apply", users: EVERYONE, clusters: 1..=1, run: |trip| Box::pin(second_apply::run(trip)) },
    Journey { name: "terraform", users: EVERYONE, clusters: 1..=1, run: |trip| Box::pin(terraform::run(trip)) },
    Journey { name: "helm", users: ADMIN, clusters: 1..=1, run: |trip| Box::pin(helm::run(trip)) },
    Journey { name: "kustomize", users: ADMIN, clusters: 1..=1, run: |trip| Box::pin(kustomize::run(trip)) },
    Journey { name: "offline", users: ADMIN, clusters: 1..=1, run: |trip| Box::pin(offline::run(trip)) },
    Journey { name: "import", users: EVERYONE, clusters: 1..=1, run: |trip| Box::pin(import::run(trip)) },
];

pub struct Journey {
    /// It goes into clusters' names, and so into Helm's releases, which leaves it 15 characters.
    pub name: &'static str,
    pub users: &'static [User],
    /// How many downstream clusters it needs, and how many it can use. The stand-in has one, and simulates the others.
    pub clusters: RangeInclusive<usize>,
    pub run: for<'a> fn(&'a Trip<'a>) -> LocalBoxFuture<'a, Result<()>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum User {
    Admin,
    /// A standard user, who owns the clusters that they create and has no access to `local`.
    Owner,
}

/// A journey as one user.
pub struct Case {
    pub journey: &'static Journey,
    pub user: User,
}

/// The cases with these names, such as `import` or `import:owner`. No name means all.
pub fn choose(names: &[String]) -> Result<Vec<Case>> {
    let cases_of = |journey: &'static Journey| journey.users.iter().map(move |&user| Case { journey, user });
    let mut cases: Vec<Case> = JOURNEYS.iter().flat_map(cases_of).collect();
    let known: Vec<String> = cases.iter().map(Case::to_string).collect();
    for name in names {
        let is_known = cases.iter().any(|case| case.is_called(name));
        ensure!(is_known, "there is no journey `{name}`; there are {}", known.join(", "));
    }
    cases.retain(|case| names.is_empty() || names.iter().any(|name| case.is_called(name)));
    Ok(cases)
}

impl Case {
    /// Its name as part of a DNS label.
    pub fn slug(&self) -> String {
        self.to_string().replace(':', "-")
    }

    fn is_called(&self, name: &str) -> bool {
        name == self.journey.name || name == self.to_string()
    }
}

impl fmt::Display for Case {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let user = match self.user {
            User::Admin => "admin",
            User::Owner => "owner",
        };
        write!(formatter, "{}:{user}", self.journey.name)
    }
}
