//! Putting Rancher's agent on clusters through their own kubeconfig contexts, and waiting until they are Active.

mod install;
mod look;

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
    time::Duration,
};

use drover_core::{
    bulk::{Row, Verdict},
    check::Finding,
    diff::Line,
    status::timeline::{self, StageState},
};
use drover_model::{rancher::Observed, secret};
use drover_rancher::{Rancher, downstream::Contexts};
use futures::{StreamExt, stream};
use install::Objects;

use crate::{Consents, Error, Event, Listener, Result, Review};

const AT_ONCE: usize = 8;

/// The clusters to connect, each with what it lacks.
pub struct Proposal {
    targets: Vec<Target>,
    contexts: Contexts,
}

/// One cluster, and how far it has come.
#[derive(Clone, Debug)]
pub struct Target {
    /// Its name, fit to be shown.
    pub name: String,
    /// Its kubeconfig context; empty if it has none.
    pub context: String,
    /// Its id, if Rancher has it.
    pub id: Option<String>,
    /// How far it has come.
    pub state: State,
    /// Its API server's address while it is to be installed, and later what it waits for.
    pub detail: String,
    /// What the checks have found.
    pub findings: Vec<Finding>,
    /// What they could not check, as sentences.
    pub not_checked: Vec<String>,
    /// How Rancher's manifest differs from Drover's. If it does, Rancher's is used.
    pub difference: Vec<Line>,
    /// What the manifest lacks.
    pub warning: Option<&'static str>,
    /// The objects that this run has created or replaced.
    pub created: Vec<String>,
    objects: Objects,
    /// What tells the cluster from all others.
    identity: Option<String>,
}

/// How far one cluster has come.
#[derive(Clone, Debug, PartialEq)]
pub enum State {
    /// It lacks objects of the manifest.
    Install,
    /// It has the agent, and is not Active yet.
    Waiting,
    /// Rancher calls it Active.
    Active,
    /// It is not for this use case, and that is no fault.
    Skipped,
    /// It cannot be connected.
    Failed(Error),
}

/// How connecting has ended.
pub struct Outcome {
    /// Every cluster that was asked for.
    pub targets: Vec<Target>,
    /// Why Rancher could not be asked how they are.
    pub error: Option<Error>,
}

/// Looks at one cluster through `context`. The findings of the `ignored` rules are passed over.
///
/// # Errors
/// The kubeconfig cannot be read. Any other fault is the target's state.
pub async fn prepare(
    rancher: &Rancher,
    cluster: &Observed,
    kubeconfig: Option<&Path>,
    context: &str,
    ignored: &[String],
) -> Result<Proposal> {
    let contexts = Contexts::read(kubeconfig)?;
    let mut target = Target::new(&secret::mask_message(cluster.name()), context, Some(cluster));
    if let Err(error) = look::at(rancher, cluster, &contexts, ignored, &mut target).await {
        target.fail(error);
    }
    Ok(Proposal { targets: vec![target], contexts })
}

/// Looks at the cluster of every row, and reports each as a [`Event::Target`].
///
/// # Errors
/// As [`prepare`].
pub async fn prepare_all(
    rancher: &Rancher,
    rows: &[Row],
    kubeconfig: Option<&Path>,
    ignored: &[String],
    listener: Listener<'_>,
) -> Result<Proposal> {
    let contexts = Contexts::read(kubeconfig)?;
    let mut targets = Vec::<Target>::new();
    let mut owners = HashMap::new();
    let looks = stream::iter(rows).map(async |row| {
        let mut target = Target::new(&row.name, &row.context, row.observed.as_ref());
        if let Err(error) = look_at_row(rancher, row, &contexts, ignored, &mut target).await {
            target.fail(error);
        }
        target
    });
    let mut looks = looks.buffered(AT_ONCE);
    while let Some(mut target) = looks.next().await {
        // Both would pass the checks, which run before either has an agent.
        if let Some(other) = target.identity.clone().and_then(|identity| owners.insert(identity, targets.len())) {
            let same = |name: &str| Error::Refused(format!("its context leads to the same cluster as that of {name}"));
            target.fail(same(&targets[other].name));
            targets[other].fail(same(&target.name));
            listener(Event::Target(&targets[other]));
        }
        listener(Event::Target(&target));
        targets.push(target);
    }
    drop(looks);
    Ok(Proposal { targets, contexts })
}

/// Installs the agents, and waits at most `timeout` until their clusters are Active.
///
/// # Errors
/// [`Error::Blocked`].
pub async fn run(
    rancher: &Rancher,
    proposal: Proposal,
    consents: Consents,
    timeout: Duration,
    listener: Listener<'_>,
) -> Result<Outcome> {
    proposal.review().check(consents)?;
    let Proposal { mut targets, contexts } = proposal;
    let installs = targets.iter_mut().filter(|target| target.state == State::Install);
    let install = async |target: &mut Target| {
        // The context is opened anew, since a connection to each of thousands of clusters cannot be kept.
        let installed =
            async { target.objects.install(&contexts.open(&target.context).await?, &mut target.created).await };
        match installed.await {
            Ok(()) => target.wait_for("created the agent".into()),
            Err(error) => target.fail(error),
        }
        listener(Event::Target(target));
    };
    stream::iter(installs).for_each_concurrent(AT_ONCE, |target| install(target)).await;
    let waited = rancher.client().within(timeout, wait(rancher, &mut targets, listener)).await;
    Ok(Outcome { targets, error: waited.and_then(Result::err) })
}

impl Proposal {
    /// Every cluster that was asked for.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// What the user must see. A cluster's own errors stop only that cluster.
    pub fn review(&self) -> Review {
        let installs = self.targets.iter().filter(|target| target.state == State::Install);
        let not_checked: indexmap::IndexSet<&String> = installs.flat_map(|target| &target.not_checked).collect();
        Review { not_checked: not_checked.into_iter().cloned().collect(), ..Review::default() }
    }
}

impl Outcome {
    /// How many clusters were to be connected and are not Active.
    pub fn behind(&self) -> usize {
        self.targets.iter().filter(|target| !matches!(target.state, State::Active | State::Skipped)).count()
    }
}

impl Target {
    /// The objects that it is to get, each by its kind and name.
    pub fn to_create(&self) -> Vec<String> {
        self.objects.titles()
    }

    fn new(name: &str, context: &str, cluster: Option<&Observed>) -> Self {
        Self {
            name: name.into(),
            context: context.into(),
            id: cluster.map(|cluster| cluster.id().into()),
            state: State::Skipped,
            detail: String::new(),
            findings: Vec::new(),
            not_checked: Vec::new(),
            difference: Vec::new(),
            warning: None,
            created: Vec::new(),
            objects: Objects::default(),
            identity: None,
        }
    }

    fn wait_for(&mut self, detail: String) {
        self.state = State::Waiting;
        self.detail = detail;
    }

    fn fail(&mut self, error: Error) {
        self.detail = error.to_string();
        self.state = State::Failed(error);
        self.objects = Objects::default();
    }
}

impl State {
    /// Its name for people and programs.
    pub fn key(&self) -> &'static str {
        match self {
            Self::Install => "install",
            Self::Waiting => "waiting",
            Self::Active => "active",
            Self::Skipped => "skipped",
            Self::Failed(_) => "failed",
        }
    }
}

async fn look_at_row(
    rancher: &Rancher,
    row: &Row,
    contexts: &Contexts,
    ignored: &[String],
    target: &mut Target,
) -> Result<()> {
    let refuse = |why: String| Err(Error::Refused(why));
    match (row.verdict, &row.observed) {
        (Verdict::Invalid, _) => return refuse(format!("{}: {}", row.place, row.detail)),
        (Verdict::New, _) => {
            return refuse("it was not found in Rancher, or you lack access; `drover import` creates it".into());
        }
        (_, None) => target.detail.clone_from(&row.detail),
        (_, Some(cluster))
            if !timeline::needs_manifest(cluster) || row.context.is_empty() && cluster.has_connected() =>
        {
            target.detail = "it needs no manifest".into();
        }
        (_, Some(_)) if row.context.is_empty() => return refuse(format!("{} names no context", row.place)),
        // A list may be stale, and whether an agent has called in decides what is safe.
        (_, Some(cluster)) => {
            let downstream =
                look::at(rancher, &rancher.cluster(cluster.id()).await?, contexts, ignored, target).await?;
            if target.state == State::Install {
                target.identity = Some(downstream.identity().await?);
            }
        }
    }
    Ok(())
}

/// Each round reads all clusters that are still waiting, so one that never comes holds up no other.
async fn wait(rancher: &Rancher, targets: &mut [Target], listener: Listener<'_>) -> Result<()> {
    for round in 0.. {
        let waiting = targets.iter().filter(|target| target.state == State::Waiting);
        let ids: BTreeSet<&str> = waiting.filter_map(|target| target.id.as_deref()).collect();
        if ids.is_empty() {
            break;
        } else if round > 0 {
            rancher.pause(round).await;
        }
        let clusters = match rancher.current_among(&ids).await {
            Err(error) if error.is_transient() => continue,
            clusters => clusters?,
        };
        let by_id: HashMap<&str, &Observed> = clusters.iter().map(|cluster| (cluster.id(), cluster)).collect();
        for target in targets.iter_mut().filter(|target| target.state == State::Waiting) {
            let before = target.detail.clone();
            let stages = target.id.as_deref().and_then(|id| by_id.get(id)).map(|cluster| timeline::stages(cluster));
            match stages.map(|stages| stages.into_iter().find(|stage| stage.state != StageState::Done)) {
                Some(Some(stage)) => target.detail = format!("waiting for \"{}\". {}", stage.title, stage.detail),
                Some(None) => {
                    target.state = State::Active;
                    target.detail.clear();
                }
                None => target.fail(Error::Gone),
            }
            if target.detail != before {
                listener(Event::Target(target));
            }
        }
    }
    Ok(())
}
