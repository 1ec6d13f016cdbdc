//! A folder in memory, and archives of it that hold nothing of the machine or the hour.

use std::{
    collections::BTreeMap,
    fs,
    io::{Cursor, Write},
    path::Path,
};

use anyhow::{Context, Result};
use flate2::{Compression, write::GzEncoder};
use sha2::{Digest, Sha256};
use tar::Header;
use walkdir::{DirEntry, WalkDir};
use xshell::Shell;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

/// The one file that is executable.
pub const PROGRAM: &str = "drover";

/// Contents by relative path, in order.
#[derive(Clone, Default)]
pub struct Files(BTreeMap<String, Vec<u8>>);

impl Files {
    /// Leaves out hidden files, such as what an interrupted Trunk leaves behind.
    pub fn read(folder: &Path) -> Result<Self> {
        let mut files = Self::default();
        for entry in WalkDir::new(folder).min_depth(1).into_iter().filter_entry(is_visible) {
            let path = entry?.into_path();
            if path.is_file() {
                files.add(path.strip_prefix(folder)?.to_string_lossy(), fs::read(&path)?);
            }
        }
        Ok(files)
    }

    pub fn write(&self, shell: &Shell, folder: &Path) -> Result<()> {
        Ok(self.iter().try_for_each(|(name, content)| shell.write_file(folder.join(name), content))?)
    }

    pub fn add(&mut self, name: impl Into<String>, content: impl Into<Vec<u8>>) {
        self.0.insert(name.into(), content.into());
    }

    /// Adds `files`, with `prefix` before each name.
    pub fn add_folder(&mut self, prefix: &str, files: Self) {
        self.0.extend(files.0.into_iter().map(|(name, content)| (format!("{prefix}{name}"), content)));
    }

    /// These and `others`, which win where a name is in both.
    pub fn with(mut self, others: Self) -> Self {
        self.add_folder("", others);
        self
    }

    pub fn get(&self, name: &str) -> Result<&[u8]> {
        self.0.get(name).map(Vec::as_slice).with_context(|| format!("there is no file {name} to package"))
    }

    pub fn text(&self, name: &str) -> Result<&str> {
        Ok(str::from_utf8(self.get(name)?)?)
    }

    pub fn take(&mut self, name: &str) -> Result<Vec<u8>> {
        let content = self.get(name)?.into();
        self.0.remove(name);
        Ok(content)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Vec<u8>)> {
        self.0.iter()
    }

    /// The list that `sha256sum --check` reads.
    pub fn checksums(&self) -> String {
        self.iter().map(|(name, content)| format!("{}  {name}\n", sha256(content))).collect()
    }

    /// An archive with everything under the folder `top`, dated `seconds` after the epoch.
    pub fn tar_gz(&self, top: &str, seconds: u64) -> Result<Vec<u8>> {
        let mut archive = tar::Builder::new(Vec::new());
        for (name, content) in self.iter() {
            let mut header = Header::new_gnu();
            header.set_mode(if name == PROGRAM { 0o755 } else { 0o644 });
            header.set_uid(0);
            header.set_gid(0);
            header.set_mtime(seconds);
            header.set_size(content.len() as u64);
            archive.append_data(&mut header, format!("{top}/{name}"), content.as_slice())?;
        }
        gzip(&archive.into_inner()?)
    }

    pub fn zip(&self) -> Result<Vec<u8>> {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        let options =
            SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated).unix_permissions(0o644);
        for (name, content) in self.iter() {
            archive.start_file(name, options)?;
            archive.write_all(content)?;
        }
        Ok(archive.finish()?.into_inner())
    }
}

fn is_visible(entry: &DirEntry) -> bool {
    !entry.file_name().to_string_lossy().starts_with('.')
}

fn gzip(content: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(content)?;
    Ok(encoder.finish()?)
}

pub fn sha256(content: &[u8]) -> String {
    hex::encode(Sha256::digest(content))
}
