//! Undo records on disk: where they go, and finding them again to resume.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    fs::{self, TryLockError},
    io,
    path::{Path, PathBuf},
    rc::{Rc, Weak},
};

use anyhow::{Context, ensure};
use drover_model::{record::Record, server::Server};
use drover_ops::{
    Error, Result,
    change::{Lock, RecordStore},
};
use etcetera::BaseStrategy;
use futures::future::{self, LocalBoxFuture};
use sha2::{Digest, Sha256};

use crate::{
    files::{self, Source},
    lock::FileLock,
    report::{self, UsageError},
};

type Locks = RefCell<Vec<FileLock>>;

/// The records that one `apply` goes on from, and the place of its own.
pub struct ApplyRecords {
    server: Server,
    /// What the names of numbered records start with.
    stem: PathBuf,
    /// Whether the user named the file. It then holds the newest, and the older ones are numbered beside it.
    is_chosen: bool,
    /// Where the records were when they were last read, the newest first, and whether each is finished.
    paths: RefCell<Vec<(PathBuf, bool)>>,
    /// The locks of the run that is under way, which a new record joins.
    locks: RefCell<Weak<Locks>>,
}

/// The record that `undo` was given.
pub struct GivenRecord {
    path: PathBuf,
    /// The record, if it came from a pipe. No run can be writing to that, and it can be read only once.
    piped: Option<Record>,
}

impl ApplyRecords {
    /// The record at the path that the user chose, and the unfinished ones before it.
    pub fn chosen(server: &Server, path: &Path) -> anyhow::Result<Self> {
        let refusal =
            "--record must name an ordinary file, since the record is read and written again as the run goes on";
        ensure!(!files::is_stdin(path) && (path.is_file() || !path.exists()), UsageError(refusal.into()));
        Ok(Self::new(server, path.into(), true))
    }

    /// The records of this cluster file on this Rancher, in Drover's own folder.
    pub fn of_file(server: &Server, file: &Path) -> anyhow::Result<Self> {
        let home = etcetera::choose_base_strategy().context("you have no home folder; add --record")?;
        let digest = Sha256::digest(format!("{} {}", server.url, std::path::absolute(file)?.display()));
        let folder = home.state_dir().unwrap_or_else(|| home.data_dir());
        Ok(Self::new(server, folder.join(format!("drover/undo-{}", hex::encode(&digest[..4]))), false))
    }

    /// Where the unfinished records are, the newest first.
    pub fn unfinished(&self) -> Vec<PathBuf> {
        self.paths.borrow().iter().filter(|(_, is_finished)| !is_finished).map(|(path, _)| path.clone()).collect()
    }

    fn new(server: &Server, stem: PathBuf, is_chosen: bool) -> Self {
        Self { server: server.clone(), stem, is_chosen, paths: RefCell::default(), locks: RefCell::default() }
    }

    fn lock_all(&self) -> Result<Lock> {
        self.stem.parent().map_or(Ok(()), fs::create_dir_all).map_err(|error| cannot_keep(&self.stem, error))?;
        let numbered =
            self.paths.borrow().iter().map(|(path, _)| path.clone()).filter(|path| *path != self.stem).collect();
        let locks =
            [vec![self.stem.clone()], numbered].concat().iter().map(|path| lock(path)).collect::<Result<_>>()?;
        let locks = Rc::new(Locks::new(locks));
        self.locks.replace(Rc::downgrade(&locks));
        Ok(Box::new(locks))
    }

    fn numbered(&self, run: u64) -> PathBuf {
        self.stem.with_extension(format!("{run}.json"))
    }

    /// The numbers that records have, in order. People delete old ones, so there may be gaps.
    fn runs(&self) -> BTreeSet<u64> {
        let run = |entry: fs::DirEntry| {
            let run: u32 = entry.file_name().to_str()?.strip_suffix(".json")?.rsplit_once('.')?.1.parse().ok()?;
            (self.numbered(run.into()).file_name()? == entry.file_name()).then_some(run.into())
        };
        fs::read_dir(self.stem.with_file_name(".")).into_iter().flatten().flatten().filter_map(run).collect()
    }

    /// The next free name, locked for this run.
    fn next_path(&self) -> Result<PathBuf> {
        let path = self.numbered(self.runs().last().unwrap_or(&0) + 1);
        if let Some(locks) = self.locks.borrow().upgrade() {
            locks.borrow_mut().push(lock(&path)?);
        }
        Ok(path)
    }
}

impl RecordStore for ApplyRecords {
    fn lock(&self) -> LocalBoxFuture<'_, Result<Lock>> {
        Box::pin(future::ready(self.lock_all()))
    }

    fn read(&self) -> Result<Vec<Record>> {
        let chosen = self.is_chosen.then(|| self.stem.clone());
        let mut records = Vec::new();
        let mut paths = Vec::new();
        for path in chosen.into_iter().chain(self.runs().into_iter().rev().map(|run| self.numbered(run))) {
            let Some(record) = read(&path)? else {
                // Without the chosen file, the user has started afresh.
                if path == self.stem { break } else { continue }
            };
            match record.check_server(&self.server) {
                Err(why) if path == self.stem => {
                    return Err(Error::Store(
                        format!("nothing was changed: {} is in the way: {why}", path.display()),
                        None,
                    ));
                }
                Err(_) => continue,
                Ok(()) => {}
            }
            let is_finished = record.is_finished;
            paths.push((path, is_finished));
            records.push(record);
            if is_finished {
                break;
            }
        }
        self.paths.replace(paths);
        Ok(records)
    }

    fn add(&self, record: &Record) -> Result<()> {
        if !self.is_chosen {
            return write(&self.next_path()?, record);
        }
        if !self.paths.borrow().is_empty() {
            let path = self.next_path()?;
            fs::rename(&self.stem, &path).map_err(|error| cannot_keep(&path, error))?;
            report::say(format_args!("the earlier record is now {}", path.display()));
        }
        write(&self.stem, record)
    }

    fn replace(&self, record: &Record) -> Result<()> {
        self.paths.borrow().first().map_or(Ok(()), |(path, _)| write(path, record))
    }

    fn keeps_every_run(&self) -> bool {
        self.is_chosen
    }
}

impl GivenRecord {
    /// Checks that `source`, which was read from `path`, is a record.
    pub fn new(path: &Path, source: &Source) -> anyhow::Result<Self> {
        let record = Record::parse(&source.text).map_err(|found| source.blame(found))?;
        Ok(Self { path: path.into(), piped: (files::is_stdin(path) || !path.is_file()).then_some(record) })
    }
}

impl RecordStore for GivenRecord {
    fn lock(&self) -> LocalBoxFuture<'_, Result<Lock>> {
        let lock: Result<Lock> = match self.piped.is_none().then(|| FileLock::try_take(&self.path)) {
            Some(Err(TryLockError::WouldBlock)) => Err(Error::RecordInUse),
            // No run is writing to a record in a folder that takes no lock, and the way back must stay open.
            taken => Ok(Box::new(taken)),
        };
        Box::pin(future::ready(lock))
    }

    fn read(&self) -> Result<Vec<Record>> {
        Ok(Vec::from_iter(self.piped.clone().map_or_else(|| read(&self.path), |record| Ok(Some(record)))?))
    }

    fn add(&self, record: &Record) -> Result<()> {
        self.replace(record)
    }

    /// An undo only marks its record as taken back, which a read-only one can do without.
    fn replace(&self, record: &Record) -> Result<()> {
        if self.piped.is_none()
            && let Err(error) = write(&self.path, record)
        {
            report::warn(error);
        }
        Ok(())
    }

    fn keeps_every_run(&self) -> bool {
        false
    }
}

fn lock(path: &Path) -> Result<FileLock> {
    FileLock::try_take(path).map_err(|error| match error {
        TryLockError::WouldBlock => Error::RecordInUse,
        TryLockError::Error(error) => cannot_keep(path, error),
    })
}

/// A file that is absent or empty holds no record.
fn read(path: &Path) -> Result<Option<Record>> {
    let source = Source::read_or_empty(path).map_err(|error| Error::Store(format!("{error:#}"), None))?;
    let parsed = (!source.text.is_empty()).then(|| Record::parse(&source.text)).transpose();
    parsed.map_err(|found| Error::Store(format!("cannot go on from the undo record: {}", source.blame(found)), None))
}

fn write(path: &Path, record: &Record) -> Result<()> {
    files::write(path, &record.to_json(), true).map_err(|error| Error::Store(format!("{error:#}"), None))
}

fn cannot_keep(path: &Path, error: io::Error) -> Error {
    let message = format!(
        "nothing was changed; choose a place for the undo record with --record: cannot write {}: {error}",
        path.display()
    );
    Error::Store(message, Some(drover_ops::Cause::new(error)))
}
