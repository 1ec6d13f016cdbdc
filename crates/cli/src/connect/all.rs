//! `drover connect --all`: every context of a source, with one plan and one question.

use std::{collections::HashMap, path::Path, time::Duration};

use anyhow::{Result, anyhow, bail, ensure};
use drover_core::{
    bulk::{Kind, Row, Verdict},
    plan::timeline,
};
use drover_rancher::{Depth, Rancher};
use futures::{StreamExt, stream};
use serde_json::{Value, json};

use super::{Args, Prepared, prepare, titles, waiting_for};
use crate::{
    downstream::Contexts,
    files::is_stdin,
    report::{self, Output, WrongCall},
    rows::{Rows, context_note},
};

const AT_ONCE: usize = 8;
const PAUSE: Duration = Duration::from_secs(2);

/// One row, and how far it has come.
struct Job<'a> {
    row: &'a Row,
    state: State,
    detail: String,
    /// The objects that its cluster lacks.
    missing: Vec<Value>,
    created: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Install,
    Waiting,
    Active,
    Skipped,
    Failed,
}

pub async fn run(args: &Args, source: &Path, output: Output) -> Result<()> {
    let mut rows = Rows::read(source, None, &args.except)?;
    let own = (rows.batch.kind == Kind::Kubeconfig).then_some(source);
    let kubeconfig = args.kubeconfig.as_deref().or(own);
    ensure!(!kubeconfig.is_some_and(is_stdin), WrongCall("give the kubeconfig as a file".into()));
    ensure!(
        rows.batch.rows.iter().any(|row| !row.context.is_empty()),
        WrongCall("it names no context; fill in the CSV that `drover import --template SOURCE` prints".into())
    );
    let contexts = Contexts::read(kubeconfig)?;
    let rancher = args.connection.open().await?;
    rows.plan(&rancher, None).await?;

    let mut jobs = plan(args, &rancher, &contexts, &rows.batch.rows).await;
    let installs: Vec<&mut Job> = jobs.iter_mut().filter(|job| job.state == State::Install).collect();
    if !installs.is_empty() {
        let clusters = report::count(installs.len(), "cluster");
        args.confirm.ask(&format!("This gives {} full control of {clusters}. Go on?", rancher.server().url))?;
    }
    stream::iter(installs).for_each_concurrent(AT_ONCE, |job| job.install(&contexts)).await;
    // Running out of time is told below, cluster by cluster.
    if let Ok(Err(error)) = tokio::time::timeout(Duration::from_secs(args.timeout), wait(&rancher, &mut jobs)).await {
        report::say(format_args!("error: {error}"));
    }

    let printed = match output {
        Output::Json => report::json(&json!({"results": jobs.iter().map(Job::to_json).collect::<Vec<_>>()})),
        Output::Text => report::data(jobs.iter().map(|job| job.line() + "\n").collect::<String>()),
    };
    report::must_arrive(printed)?;
    let behind = jobs.iter().filter(|job| matches!(job.state, State::Waiting | State::Failed)).count();
    let active = jobs.iter().filter(|job| job.state == State::Active).count();
    ensure!(
        behind == 0,
        "{active} active, {} not active; run this again to do the rest",
        report::count(behind, "cluster")
    );
    Ok(())
}

/// Looks at every cluster and shows what is to happen to it. Nothing is changed.
async fn plan<'a>(args: &Args, rancher: &Rancher, contexts: &Contexts, rows: &'a [Row]) -> Vec<Job<'a>> {
    let looks = stream::iter(rows).map(async |row| {
        let mut notes = Vec::new();
        (row, look(args, rancher, contexts, row, &mut notes).await, notes)
    });
    let (mut looks, mut jobs, mut owners) = (looks.buffered(AT_ONCE), Vec::<Job>::new(), HashMap::new());
    // What many clusters have in common is shown once.
    let mut shown = HashMap::new();
    while let Some((row, found, mut notes)) = looks.next().await {
        let mut job =
            Job { row, state: State::Waiting, detail: String::new(), missing: Vec::new(), created: Vec::new() };
        match found {
            Err(error) => job.fail(&error),
            Ok(None) => {
                job.state = State::Skipped;
                job.detail = if row.observed.is_some() { "it needs no manifest".into() } else { row.detail.clone() };
            }
            Ok(Some((prepared, _))) if prepared.missing.is_empty() => job.detail = "the agent is already there".into(),
            Ok(Some((Prepared { missing, server }, identity))) => {
                notes.push(format!("to create:\n  {}", titles(&missing).join("\n  ")));
                (job.state, job.detail, job.missing) = (State::Install, server, missing);
                // Both would pass the checks, which run before either has an agent.
                if let Some(other) = owners.insert(identity, jobs.len()) {
                    let same = |name: &str| anyhow!("its context leads to the same cluster as that of {name}");
                    job.fail(&same(&jobs[other].row.name));
                    jobs[other].fail(&same(&row.name));
                    notes = vec![jobs[other].line()];
                }
            }
        }
        report::say(job.line());
        for note in notes {
            let first: &str = shown.entry(note.clone()).or_insert(&row.name);
            match note.split_once('\n') {
                Some((title, _)) if first != row.name => report::say(format_args!("  {title} as for {first}")),
                _ => note.lines().for_each(|line| report::say(format_args!("  {line}"))),
            }
        }
        jobs.push(job);
    }
    jobs
}

/// What a row's cluster lacks, and what tells that cluster from all others; nothing if the row is not for this command.
async fn look(
    args: &Args,
    rancher: &Rancher,
    contexts: &Contexts,
    row: &Row,
    notes: &mut Vec<String>,
) -> Result<Option<(Prepared, String)>> {
    let cluster = match (row.verdict, &row.observed) {
        (Verdict::Invalid, _) => bail!("{}: {}", row.place, row.detail),
        (Verdict::New, _) => bail!("Rancher shows you no such cluster; `drover import` creates it"),
        (_, Some(cluster)) if timeline::needs_manifest(cluster) => cluster,
        _ => return Ok(None),
    };
    if row.context.is_empty() {
        ensure!(cluster.has_connected(), "{} names no context", row.place);
        return Ok(None);
    }
    // A list may be stale, and whether an agent has called in decides what is safe.
    let cluster = rancher.cluster(cluster.id()).await?;
    let target = contexts.open(&row.context).await?;
    let prepared = prepare(args, rancher, &cluster, &target, &mut |note| notes.push(note)).await?;
    let identity = if prepared.missing.is_empty() { String::new() } else { target.identity().await? };
    Ok(Some((prepared, identity)))
}

/// One list tells of all clusters, so one that never comes does not keep the others from being looked at.
async fn wait(rancher: &Rancher, jobs: &mut [Job<'_>]) -> Result<()> {
    let mut last = 0;
    loop {
        let clusters = match rancher.clusters(Depth::Settings).await {
            Err(error) if error.is_passing() => Vec::new(),
            clusters => clusters?,
        };
        let by_id: HashMap<&str, _> = clusters.iter().map(|cluster| (cluster.id(), cluster)).collect();
        for job in jobs.iter_mut().filter(|job| job.state == State::Waiting) {
            match job.id().and_then(|id| by_id.get(id)).map(|cluster| waiting_for(&timeline::stages(cluster))) {
                Some(Some(stage)) => job.detail = stage,
                Some(None) => (job.state, job.detail) = (State::Active, String::new()),
                None => {}
            }
        }
        let waiting = jobs.iter().filter(|job| job.state == State::Waiting).count();
        if waiting == 0 {
            return Ok(());
        } else if waiting != last {
            report::say(format_args!("waiting for {}", report::count(waiting, "cluster")));
        }
        last = waiting;
        tokio::time::sleep(PAUSE).await;
    }
}

impl Job<'_> {
    /// The context is opened anew, since a connection to each of thousands of clusters cannot be kept.
    async fn install(&mut self, contexts: &Contexts) {
        match async { contexts.open(&self.row.context).await?.create_all(&self.missing).await }.await {
            Ok(()) => (self.state, self.detail) = (State::Waiting, "created the agent".into()),
            Err(error) => self.fail(&error),
        }
        self.created = titles(&std::mem::take(&mut self.missing));
        report::say(self.line());
    }

    fn fail(&mut self, error: &anyhow::Error) {
        (self.state, self.detail, self.missing) = (State::Failed, format!("{error:#}"), Vec::new());
    }

    fn id(&self) -> Option<&str> {
        self.row.observed.as_ref().map(|cluster| cluster.id())
    }

    fn key(&self) -> &'static str {
        ["install", "waiting", "active", "skipped", "failed"][self.state as usize]
    }

    fn line(&self) -> String {
        let (name, context) = (&self.row.name, context_note(self.row));
        let colon = if self.detail.is_empty() { "" } else { ": " };
        format!("{:7}  {name}{context}{colon}{}", self.key(), self.detail)
    }

    fn to_json(&self) -> Value {
        json!({
            "name": self.row.name,
            "context": Some(&self.row.context).filter(|context| !context.is_empty()),
            "id": self.id(),
            "state": self.key(),
            "detail": self.detail,
            "created": self.created,
        })
    }
}
