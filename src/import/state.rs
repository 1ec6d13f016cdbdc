//! An import and its calls to Rancher. It outlasts a change of page, and is held in memory only.

use drover_core::{
    Problems, Secrets,
    bulk::{self, Batch, Verdict},
    plan::Observed,
    render,
};
use drover_rancher::{Depth, Error, Rancher};

use crate::{
    browser,
    connected::{Connection, Link, Work},
    ui::*,
};

#[derive(Clone, Copy)]
pub struct Import {
    /// The text in the box.
    pub typed: RwSignal<String>,
    /// What the rows come from, unless that is the box.
    pub origin: RwSignal<String>,
    pub profiles: RwSignal<String>,
    /// The rows with their verdicts.
    pub batch: RwSignal<Option<Batch>>,
    pub error: RwSignal<String>,
    /// What is under way; empty if nothing is.
    pub progress: RwSignal<String>,
    pub work: Option<Work>,
    pub connection: Connection,
    /// The unchecked rows of `origin`. Its text is not kept, since it may be a kubeconfig.
    held: RwSignal<Option<Batch>>,
    task: RwSignal<Task>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Task {
    #[default]
    None,
    Check,
    Create,
    Fetch,
}

impl Import {
    pub fn new(connection: Connection) -> Self {
        let (typed, origin, profiles, batch, error, progress, held, task) = Default::default();
        let import = Self { typed, origin, profiles, batch, error, progress, work: None, connection, held, task };
        let work = Work::new(Box::new(move || {
            let (task, rancher) = (task.get(), (connection.link.get() == Link::Up).then(|| connection.rancher()));
            Box::pin(async move {
                let result = match (task, rancher) {
                    (Task::Check, rancher) => import.check(rancher).await,
                    (Task::Create, Some(rancher)) => import.create(rancher).await,
                    (Task::Fetch, Some(rancher)) => import.fetch(rancher).await,
                    _ => Ok(()),
                };
                progress.set(String::new());
                result
            })
        }));
        Self { work: Some(work), ..import }
    }

    /// Whether Rancher is being called for these rows, so that they must not change.
    pub fn is_busy(self) -> bool {
        self.task.get() != Task::Check && !self.progress.read().is_empty()
    }

    pub fn start(self, task: Task) {
        if !untrack(|| self.is_busy()) {
            self.error.set(String::new());
            self.task.set(task);
        }
    }

    /// Creations that were on their way may have reached Rancher, so the rows are checked again.
    pub fn stop(self) {
        self.task.set(if self.task.get_untracked() == Task::Create { Task::Check } else { Task::None });
    }

    pub fn type_source(self, text: String) {
        // One insertion may come as several events, and the later ones find the box already put back.
        if *self.typed.read_untracked() == text {
            return;
        } else if bulk::may_hold_credentials(&text) {
            self.typed.notify();
            return self.open("what was pasted, which is not shown because it may hold credentials".into(), Ok(text));
        }
        self.typed.set(text);
        self.hold(String::new(), None);
    }

    pub fn open(self, name: String, text: Result<String, String>) {
        match text.and_then(|text| Batch::read(&text).map_err(explain)) {
            Ok(batch) => {
                self.hold(name, Some(batch));
                self.start(Task::Check);
            }
            Err(why) => {
                self.hold(String::new(), None);
                self.error.set(format!("Cannot read {name}: {why}."));
            }
        }
    }

    pub fn set_profiles(self, text: Result<String, String>) {
        if text.as_ref() == Ok(&self.profiles.read_untracked()) {
            return;
        }
        self.forget_verdicts();
        match text {
            Ok(text) if !bulk::may_hold_credentials(&text) => return self.profiles.set(text),
            Ok(_) => self.error.set("That may hold credentials, so it was not taken as agent settings.".into()),
            Err(why) => self.error.set(format!("Cannot read the agent settings: {why}.")),
        }
        self.profiles.notify();
    }

    fn hold(self, origin: String, batch: Option<Batch>) {
        self.origin.set(origin);
        self.held.set(batch);
        self.forget_verdicts();
    }

    fn forget_verdicts(self) {
        self.task.set(Task::None);
        self.batch.set(None);
        self.error.set(String::new());
    }

    async fn check(self, rancher: Option<Rancher>) -> Result<(), Error> {
        let earlier = self.batch.write().take().map(|batch| batch.rows).unwrap_or_default();
        self.progress.set("Checking the rows…".into());
        let clusters = if let Some(rancher) = &rancher { rancher.clusters(Depth::Settings).await? } else { Vec::new() };
        match self.checked(rancher.as_ref(), &clusters) {
            Ok(mut batch) => {
                // The source is the same, since any change of it drops the verdicts.
                for (row, earlier) in batch.rows.iter_mut().zip(&earlier) {
                    row.is_left_out |= earlier.is_left_out && row.verdict == Verdict::New;
                }
                self.batch.set(Some(batch));
            }
            Err(why) => self.error.set(why),
        }
        Ok(())
    }

    fn checked(self, rancher: Option<&Rancher>, clusters: &[Observed]) -> Result<Batch, String> {
        let unusable = |what: &str, problems| format!("Cannot use {what}: {}.", explain(problems));
        if self.held.read_untracked().is_none() && self.typed.read_untracked().trim().is_empty() {
            return Err("There are no rows yet. Paste a file, or choose one.".into());
        }
        let source = self.held.get_untracked().map_or_else(|| Batch::read(&self.typed.read_untracked()), Ok);
        let (mut batch, profiles) =
            (source.map_err(|found| unusable("the text", found))?, self.profiles.get_untracked());
        let has_profiles = !profiles.trim().is_empty();
        let shared = if has_profiles { batch.share(&profiles) } else { Ok(()) };
        let checked = shared.and_then(|()| match rancher {
            Some(rancher) => batch.plan(rancher.context(), &Secrets::default(), clusters),
            None => batch.check_offline(),
        });
        checked.map_err(|found| unusable(if has_profiles { "the agent settings" } else { "the file" }, found))?;
        Ok(batch)
    }

    async fn create(self, rancher: Rancher) -> Result<(), Error> {
        let changes = self.batch.read_untracked().as_ref().map(Batch::pending).unwrap_or_default();
        let mut advance = self.counter("Creating", changes.len());
        let mut note = |change: &_, result| {
            self.batch.write().as_mut().map(|batch| batch.record(change, result));
            advance();
        };
        rancher.create_all(changes, &mut note).await
    }

    async fn fetch(self, rancher: Rancher) -> Result<(), Error> {
        let clusters = self.batch.read_untracked().as_ref().map(Batch::unconnected).unwrap_or_default();
        let (mut advance, mut first_fault) = (self.counter("Fetching manifests", clusters.len()), None);
        let mut note = |cluster: &Observed, error: Option<Error>| {
            error.map(|error| first_fault.get_or_insert(format!("`{}`: {error}", cluster.name())));
            advance();
        };
        let files = rancher.install_all(&clusters, &mut note).await;
        let lacking = clusters.len() - files.len();
        if !files.is_empty() {
            let archive = render::archive(&Batch::bundle(files)).map_err(|why| Error::Unusable(why.to_string()))?;
            browser::download("manifests.tar", &archive);
        }
        first_fault.map_or(Ok(()), |fault| Err(Error::Unfinished(format!("manifests missing: {lacking}. {fault}"))))
    }

    /// Shows that none of `total` is done, and gives what counts one more.
    fn counter(self, work: &'static str, total: usize) -> impl FnMut() {
        let mut done = 0;
        let mut advance = move || {
            self.progress.set(format!("{work}: {done} of {total}…"));
            done += 1;
        };
        advance();
        advance
    }
}

/// The first problem, with its line if it has one.
fn explain(problems: Problems) -> String {
    let Some(problem) = problems.errors().next() else { return String::new() };
    problem.position.map_or_else(|| problem.to_string(), |place| format!("line {}: {problem}", place.line))
}
