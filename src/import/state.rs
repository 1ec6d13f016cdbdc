//! An import and its calls to Rancher. It outlasts a change of page, and is held in memory only.

use drover_core::{
    bulk::{self, Batch},
    render,
};
use drover_model::tree::Problems;
use drover_ops::{
    Consents, Error, Event, Rancher,
    import::{self, Manifests, Proposal},
};

use crate::{
    browser,
    connected::{Connection, Link, Work},
    secrets::SecretsFile,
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
    pub batch: RwSignal<Option<Proposal>>,
    pub error: RwSignal<String>,
    /// What is under way; empty if nothing is.
    pub progress: RwSignal<String>,
    pub work: Option<Work>,
    pub connection: Connection,
    pub secrets: SecretsFile,
    /// The unchecked rows of `origin`. Its text is not kept, since it may be a kubeconfig.
    held: RwSignal<Option<Batch>>,
    task: RwSignal<Task>,
    /// The places of the rows that the user has unticked, which outlast a check that fails.
    unticked: StoredValue<Vec<usize>>,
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
        let (typed, origin, profiles, batch, error, progress, held, task, unticked) = Default::default();
        let import = Self {
            typed,
            origin,
            profiles,
            batch,
            error,
            progress,
            work: None,
            connection,
            secrets: SecretsFile::get(),
            held,
            task,
            unticked,
        };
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
        self.unticked.set_value(Vec::new());
        self.error.set(String::new());
    }

    async fn check(self, rancher: Option<Rancher>) -> Result<(), Error> {
        if let Some(earlier) = self.batch.write().take() {
            self.unticked.set_value((0..earlier.rows.len()).filter(|place| earlier.rows[*place].is_left_out).collect());
        }
        self.progress.set("Checking the rows…".into());
        let has_profiles = !self.profiles.read_untracked().trim().is_empty();
        let prepare = async |mut batch: Batch| {
            if has_profiles {
                batch.share(&self.profiles.get_untracked())?;
            }
            match &rancher {
                Some(rancher) => import::prepare(rancher, batch, &untrack(|| self.secrets.secrets())?).await,
                None => import::prepare_offline(batch),
            }
        };
        let prepared = match self.source() {
            Ok(batch) => prepare(batch).await,
            Err(why) => Err(Error::Refused(why)),
        };
        match prepared {
            Ok(mut proposal) => {
                // The source is the same, since any change of it drops the verdicts.
                self.unticked.get_value().into_iter().for_each(|place| proposal.leave_out(place..place + 1, true));
                self.batch.set(Some(proposal));
            }
            Err(Error::Refused(why)) => self.error.set(why),
            Err(Error::Invalid(problems)) => {
                let what = if has_profiles { "the agent settings" } else { "the file" };
                self.error.set(format!("Cannot use {what}: {}.", explain(problems)));
            }
            Err(other) => return Err(other),
        }
        Ok(())
    }

    /// The rows, before they are checked.
    fn source(self) -> Result<Batch, String> {
        let typed = self.typed.read_untracked();
        match self.held.get_untracked() {
            Some(batch) => Ok(batch),
            None if typed.trim().is_empty() => Err("There are no rows yet. Paste a file, or choose one.".into()),
            None => Batch::read(&typed).map_err(|problems| format!("Cannot use the text: {}.", explain(problems))),
        }
    }

    async fn create(self, rancher: Rancher) -> Result<(), Error> {
        let Some(proposal) = self.batch.get_untracked() else { return Ok(()) };
        self.progress.set(format!("Creating: 0 of {}…", proposal.pending().len()));
        let outcome = import::run(&rancher, proposal, Consents::default(), &|event| self.show(event)).await?;
        self.error.set(outcome.shortfall().map(|shortfall| full_sentence(&shortfall)).unwrap_or_default());
        self.batch.set(Some(outcome.rows));
        Ok(())
    }

    async fn fetch(self, rancher: Rancher) -> Result<(), Error> {
        let Some(batch) = self.batch.get_untracked() else { return Ok(()) };
        self.progress.set("Fetching manifests…".into());
        let Manifests { files, failures } = import::manifests(&rancher, &batch, &|event| self.show(event)).await;
        if !files.is_empty() {
            let archive = render::archive(&Batch::bundle(files)).map_err(|why| Error::Refused(why.to_string()))?;
            browser::download("manifests.tar", &archive);
        }
        let Some((name, error)) = failures.first() else { return Ok(()) };
        Err(Error::Refused(format!("manifests missing: {}. `{name}`: {error}", failures.len())))
    }

    fn show(self, event: Event<'_>) {
        match event {
            Event::Row { done, total, .. } => self.progress.set(format!("Creating: {done} of {total}…")),
            Event::Progress { work, done, total } => {
                self.progress.set(format!("{}: {done} of {total}…", sentence(work)))
            }
            _ => {}
        }
    }
}

/// The first problem, with its line if it has one.
fn explain(problems: Problems) -> String {
    let Some(problem) = problems.errors().next() else { return String::new() };
    problem.position.map_or_else(|| problem.to_string(), |place| format!("line {}: {problem}", place.line))
}
