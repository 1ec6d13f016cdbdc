//! Undo records on disk: where they go, and finding them again to resume.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use drover_core::{
    Server,
    plan::{
        Change, Observed,
        rollout::{Rollout, State},
        undo,
    },
};
use etcetera::BaseStrategy;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{
    files::{self, Source},
    report,
};

/// One record, as it was before this run.
#[derive(Clone)]
pub struct Record {
    path: PathBuf,
    /// `Null` for a new one.
    earlier: Value,
}

/// The records that one `apply` goes on from, and the place of its own.
pub struct Records {
    /// The newest first.
    open: Vec<Record>,
    /// What the names of numbered ones start with.
    stem: PathBuf,
    /// Whether the user named the file. It then holds the newest, and the older ones are numbered beside it.
    is_chosen: bool,
}

impl Records {
    /// The record at the path that the user chose, and the unfinished ones before it.
    pub fn chosen(path: &Path) -> Result<Self> {
        let newest = Record::read(path.into())?;
        let older = if undo::is_finished(&newest.earlier) { Vec::new() } else { unfinished(path)? };
        Ok(Self { open: [vec![newest], older].concat(), stem: path.into(), is_chosen: true })
    }

    /// The unfinished records of this cluster file on this Rancher, in Drover's own folder.
    pub fn of_file(server: &Server, file: &Path) -> Result<Self> {
        let home = etcetera::choose_base_strategy().context("you have no home folder; add --record")?;
        let digest = Sha256::digest(format!("{} {}", server.url, std::path::absolute(file)?.display()));
        let folder = home.state_dir().unwrap_or_else(|| home.data_dir());
        let stem = folder.join(format!("drover/undo-{}", hex::encode(&digest[..4])));
        Ok(Self { open: unfinished(&stem)?, stem, is_chosen: false })
    }

    /// Where they are, the newest first.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.open.iter().map(|record| record.path.as_path())
    }

    /// The clusters of the runs that were left unfinished.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        let unfinished = self.open.iter().filter(|record| !undo::is_finished(&record.earlier));
        unfinished.flat_map(|record| undo::ids(&record.earlier))
    }

    /// The changes that those runs made and Rancher still has.
    pub fn saved(&self, server: &Server, clusters: &[Observed]) -> Result<Vec<(Change, bool)>> {
        let records: Vec<Value> = self.open.iter().map(|record| record.earlier.clone()).collect();
        undo::unproven(server, &records, clusters).context("cannot go on from the undo record")
    }

    /// Writes the record of `rollout`. One of other changes is never replaced, since it may be the only way back.
    pub fn begin(&mut self, server: &Server, rollout: &Rollout) -> Result<Record> {
        const ADVICE: &str = "nothing was changed; choose a place for the undo record with --record";
        let fresh = undo::record(server, rollout, &Value::Null);
        if !self.open.first().is_some_and(|last| last.earlier.is_null() || undo::covers(&last.earlier, &fresh)) {
            if let Some(last) = self.open.first().filter(|_| self.is_chosen) {
                let refusal = || format!("nothing was changed: {} is in the way", last.path.display());
                undo::check(server, &last.earlier).with_context(refusal)?;
            }
            let mut path = reserve(&self.stem).context(ADVICE)?;
            if self.is_chosen {
                fs::rename(&self.stem, &path).context(ADVICE)?;
                report::say(format_args!("the earlier record is now {}", path.display()));
                path = std::mem::replace(&mut self.open[0].path, path);
                self.open.retain(|record| !undo::is_finished(&record.earlier));
            }
            self.open.insert(0, Record { path, earlier: Value::Null });
        }
        self.open[0].write(server, rollout).context(ADVICE)?;
        Ok(self.open[0].clone())
    }

    /// Notes that there is nothing left to resume.
    pub fn finish(&self, server: &Server, rollout: &Rollout) -> Result<()> {
        let Some(path) = self.paths().next().filter(|path| path.exists()) else { return Ok(()) };
        let mut content = Record::read(path.into())?.earlier;
        // A run with nothing to change has not looked at what the user named.
        if undo::check(server, &content).is_err() {
            return Ok(());
        }
        undo::finish(&mut content);
        if rollout.count(State::Refused) > 0 {
            undo::note_refusals(&mut content);
        }
        write(path, &content)
    }
}

impl Record {
    /// Brings the file up to date with `rollout`.
    pub fn write(&self, server: &Server, rollout: &Rollout) -> Result<()> {
        write(&self.path, &undo::record(server, rollout, &self.earlier))
    }

    fn read(path: PathBuf) -> Result<Self> {
        let source = Source::read_or_empty(&path)?;
        Ok(Self { earlier: if source.text.is_empty() { Value::Null } else { parse(&source)? }, path })
    }
}

pub fn parse(source: &Source) -> Result<Value> {
    let record: Value =
        serde_json::from_str(&source.text).with_context(|| format!("{} is not an undo record", source.name))?;
    ensure!(record.is_object(), "{} is not an undo record", source.name);
    Ok(record)
}

/// The numbered records since the last finished one, the newest first.
fn unfinished(stem: &Path) -> Result<Vec<Record>> {
    let mut open = Vec::new();
    for run in runs(stem).into_iter().rev() {
        match Record::read(numbered(stem, run))? {
            record if undo::is_finished(&record.earlier) => break,
            record if record.earlier.is_null() => {}
            record => open.push(record),
        }
    }
    Ok(open)
}

fn numbered(stem: &Path, run: u64) -> PathBuf {
    stem.with_extension(format!("{run}.json"))
}

/// The numbers that records have, in order. People delete old ones, so there may be gaps.
fn runs(stem: &Path) -> BTreeSet<u64> {
    let run = |entry: fs::DirEntry| {
        let run: u32 = entry.file_name().to_str()?.strip_suffix(".json")?.rsplit_once('.')?.1.parse().ok()?;
        (numbered(stem, run.into()).file_name()? == entry.file_name()).then_some(run.into())
    };
    fs::read_dir(stem.with_file_name(".")).into_iter().flatten().flatten().filter_map(run).collect()
}

/// Takes the next free name, so that two runs at once never share one.
fn reserve(stem: &Path) -> io::Result<PathBuf> {
    stem.parent().map_or(Ok(()), fs::create_dir_all)?;
    let take = |path: PathBuf| match fs::File::create_new(&path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => None,
        created => Some(created.map(|_| path)),
    };
    (runs(stem).last().unwrap_or(&0) + 1..).find_map(|run| take(numbered(stem, run))).expect("the numbers never end")
}

fn write(path: &Path, record: &Value) -> Result<()> {
    files::write(path, &format!("{record:#}\n"), true)
}
