//! Reading and writing whole files.

use std::{
    fs,
    io::{self, Read, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use drover_model::tree::{MAX_BYTES, Problems};

use crate::report::FileProblems;

/// A file's text, and the name to report its problems under.
#[derive(Default)]
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    /// Reads a file, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        let name = if is_stdin(path) { "standard input".into() } else { path.display().to_string() };
        let mut bytes = Vec::new();
        let reader: io::Result<Box<dyn Read>> = if is_stdin(path) {
            Ok(Box::new(io::stdin()))
        } else {
            fs::File::open(path).map(|file| Box::new(file) as _)
        };
        let read = reader.and_then(|reader| reader.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
        read.with_context(|| format!("cannot read {}", drover_model::secret::mask(&name)))?;
        ensure!(bytes.len() <= MAX_BYTES, "{name} is larger than the limit of 64 MiB");
        Ok(Self { name, text: encoding_rs::UTF_8.decode(&bytes).0.into_owned() })
    }

    /// Reads a file that may not exist yet.
    pub fn read_or_empty(path: &Path) -> Result<Self> {
        if path.exists() {
            Self::read(path)
        } else {
            Ok(Self { name: path.display().to_string(), text: String::new() })
        }
    }

    /// Gives problems of this file their lines and columns.
    pub fn blame(&self, problems: Problems) -> FileProblems {
        FileProblems { file: self.name.clone(), problems: problems.locate(&self.text) }
    }

    /// As [`Source::blame`], if a use case has failed because of this file.
    pub fn explain(&self, error: drover_ops::Error) -> anyhow::Error {
        match error {
            drover_ops::Error::Invalid(problems) => self.blame(problems).into(),
            other => other.into(),
        }
    }
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// Replaces a file in one step, unless it already holds `content`. A private file is readable only by its owner.
/// A device or a pipe is written to, not replaced.
pub fn write(path: &Path, content: &(impl AsRef<[u8]> + ?Sized), is_private: bool) -> Result<()> {
    let replace = || -> io::Result<()> {
        if path.exists() && !path.is_file() {
            return fs::write(path, content);
        }
        let target = match fs::read(path) {
            Ok(old) if old == content.as_ref() => return Ok(()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => path.to_owned(),
            _ => fs::canonicalize(path)?,
        };
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        if !is_private {
            let usual = std::os::unix::fs::PermissionsExt::from_mode(0o666);
            builder.permissions(fs::metadata(&target).map_or(usual, |old| old.permissions()));
        }
        let mut file = builder.tempfile_in(target.parent().unwrap_or(Path::new("")))?;
        file.write_all(content.as_ref())?;
        file.persist(target)?;
        Ok(())
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// Fails as [`write`] would for want of a folder or of the right, and leaves nothing behind.
pub fn check_writable(path: &Path) -> Result<()> {
    let probe = tempfile::tempfile_in(path.with_file_name("."));
    probe.map(drop).with_context(|| format!("cannot write {}", path.display()))
}
