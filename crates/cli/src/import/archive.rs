//! The archive of manifests that `drover import --archive` writes.

use std::{fs, io::Read, path::Path};

use anyhow::{Result, ensure};
use drover_core::{bulk::Batch, render};
use drover_ops::{
    Rancher,
    import::{self, Manifests},
};

use crate::{
    files::{self, is_stdin},
    report::{self, UsageError},
};

/// Writes the archive, and names the clusters' files in it.
pub async fn write(rancher: &Rancher, batch: &Batch, path: &Path, faults: &mut Vec<String>) -> Vec<String> {
    report::say(format_args!("{} to fetch", report::count(batch.unconnected().len(), "manifest")));
    let Manifests { files: fetched, failures } = import::manifests(rancher, batch, &report::event).await;
    failures.iter().for_each(|(name, error)| report::say(format_args!("error: {name}: {error}")));
    if !failures.is_empty() {
        faults.push(format!("the archive lacks {}", report::count(failures.len(), "manifest")));
    }
    let names: Vec<String> = fetched.iter().map(|(file, _)| file.name.clone()).collect();
    if names.is_empty() {
        report::say("no archive was written");
        return names;
    }
    let bytes = render::archive(&Batch::bundle(fetched)).map_err(anyhow::Error::from);
    if let Err(why) = bytes.and_then(|bytes| files::write(path, &bytes, true)) {
        faults.push(format!("{why:#}"));
        return Vec::new();
    }
    report::say(format_args!("wrote {}; its {} has the commands", path.display(), Batch::README));
    names
}

/// Checks, before any cluster is created, that the archive can be written.
///
/// A tar archive starts with the name of its first file.
pub fn check_replaceable(path: &Path) -> Result<()> {
    ensure!(!is_stdin(path), UsageError("the archive holds credentials, so give --archive a file".into()));
    let mut start = [0; Batch::README.len()];
    let read = fs::File::open(path).and_then(|mut file| file.read_exact(&mut start));
    let is_ours = read.is_ok() && start == Batch::README.as_bytes();
    let refusal = format!("{} is not an archive of an earlier import, so it is not replaced", path.display());
    ensure!(is_ours || !path.exists(), UsageError(refusal));
    files::check_writable(path)
}
