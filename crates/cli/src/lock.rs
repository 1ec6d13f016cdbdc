//! Keeping other processes away from a file.
//!
//! A file is replaced whenever it is written, so the lock is on a hidden one beside it. The system releases that lock
//! when the process ends in any way.

use std::{
    ffi::OsString,
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use same_file::Handle;

/// Held until it is dropped.
pub struct FileLock {
    path: PathBuf,
    _handle: Handle,
}

impl FileLock {
    /// Locks `target`, which need not exist, unless another process has.
    pub fn try_take(target: &Path) -> Result<Self, TryLockError> {
        Self::take_with(target, File::try_lock)
    }

    /// Locks `target`, and waits for any other process that has.
    pub fn take(target: &Path) -> io::Result<Self> {
        Ok(Self::take_with(target, |file| file.lock().map_err(TryLockError::Error))?)
    }

    fn take_with(target: &Path, lock: fn(&File) -> Result<(), TryLockError>) -> Result<Self, TryLockError> {
        let path = beside(target);
        loop {
            let file = File::options().append(true).create(true).open(&path).map_err(TryLockError::Error)?;
            lock(&file)?;
            let handle = Handle::from_file(file).map_err(TryLockError::Error)?;
            // The last holder may have removed the file between its opening and its locking.
            if Handle::from_path(&path).is_ok_and(|current| current == handle) {
                return Ok(Self { path, _handle: handle });
            }
        }
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // One that stays behind is empty, and does no harm.
        let _ = fs::remove_file(&self.path);
    }
}

fn beside(target: &Path) -> PathBuf {
    let target = fs::canonicalize(target).unwrap_or_else(|_| target.into());
    let mut name = OsString::from(".");
    name.push(target.file_name().unwrap_or_default());
    name.push(".lock");
    target.with_file_name(name)
}
