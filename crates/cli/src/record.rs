//! Undo records on disk: where they go, and finding them again to resume.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use drover_core::{
    Server,
    plan::{Change, Observed, undo},
};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::files::{self, Source};

/// The records that one `apply` goes on from, and the place of its own.
pub struct Records {
    /// Those of earlier runs that did not finish, the oldest first.
    open: Vec<(PathBuf, Value)>,
    /// Where a new one goes, unless the user chose the file.
    next: Option<PathBuf>,
}

impl Records {
    /// The record at the path that the user chose.
    pub fn chosen(path: &Path) -> Result<Self> {
        let content = if path.exists() { parse(&Source::read(path)?)? } else { Value::Null };
        Ok(Self { open: vec![(path.into(), content)], next: None })
    }

    /// The records of this cluster file on this Rancher, in Drover's own folder.
    pub fn of_file(server: &Server, file: &Path) -> Result<Self> {
        let folder =
            dirs::state_dir().or_else(dirs::data_local_dir).context("you have no home folder; add --record")?;
        let digest = Sha256::digest(format!("{} {}", server.url, std::path::absolute(file)?.display()));
        let path = |run: usize| folder.join(format!("drover/undo-{}-{run}.json", hex::encode(&digest[..4])));
        let runs = (1..).take_while(|run| path(*run).exists()).count();
        let mut open = Vec::new();
        for path in (1..=runs).rev().map(path) {
            let content = parse(&Source::read(&path)?)?;
            if undo::is_finished(&content) {
                break;
            }
            open.insert(0, (path, content));
        }
        Ok(Self { open, next: Some(path(runs + 1)) })
    }

    /// The changes that those runs made and Rancher still has.
    pub fn saved(&self, server: &Server, clusters: &[Observed]) -> Result<Vec<(Change, bool)>> {
        let written = self.open.iter().rev().map(|(_, content)| content.clone()).filter(|content| !content.is_null());
        undo::unproven(server, &written.collect::<Vec<_>>(), clusters).context("cannot go on from the undo record")
    }

    /// Records `changes`, and says where. A record of others is never replaced, since it may be the only way back.
    pub fn keep(&mut self, server: &Server, changes: &[Change]) -> Result<PathBuf> {
        let fresh = undo::record(server, changes, &Value::Null);
        if !self.open.last().is_some_and(|(_, last)| last.is_null() || undo::covers(last, &fresh)) {
            self.open.extend(self.next.clone().map(|path| (path, Value::Null)));
        }
        let (path, content) = self.open.last_mut().context("there is no place for a record")?;
        let is_own = content.is_null() || undo::covers(content, &fresh);
        ensure!(is_own, "nothing was changed: {} records other changes; name a new file", path.display());
        *content = undo::record(server, changes, content);
        let folder = self.next.as_deref().and_then(Path::parent);
        let written = folder.map_or(Ok(()), fs::create_dir_all).map_err(Into::into).and_then(|()| write(path, content));
        written.context("nothing was changed; choose a place for the undo record with --record")?;
        Ok(path.clone())
    }

    /// Notes that there is nothing left to resume.
    pub fn finish(mut self) -> Result<()> {
        match self.open.last_mut().filter(|_| self.next.is_some()) {
            Some((path, content)) => {
                undo::finish(content);
                write(path, content)
            }
            None => Ok(()),
        }
    }
}

pub fn parse(source: &Source) -> Result<Value> {
    let record: Value =
        serde_json::from_str(&source.text).with_context(|| format!("{} is not an undo record", source.name))?;
    ensure!(record.is_object(), "{} is not an undo record", source.name);
    Ok(record)
}

fn write(path: &Path, record: &Value) -> Result<()> {
    files::write(path, &format!("{record:#}\n"), true)
}
