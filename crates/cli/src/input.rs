//! The cluster file and its secrets, as every command that takes them reads them.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use drover_model::{draft::Draft, inventory::Inventory, secrets_file::Secrets};

use crate::{
    files::{Source, is_stdin},
    report::{FileProblems, UsageError},
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The cluster file, or - for standard input
    pub file: PathBuf,
    /// The secrets file, or - for standard input
    #[arg(long, value_name = "FILE")]
    pub secrets: Option<PathBuf>,
}

/// A valid cluster file with its secrets.
pub struct Input {
    pub source: Source,
    pub inventory: Inventory,
    pub secrets: Secrets,
}

impl Args {
    /// Reads both files and checks them against what the cluster file says about Rancher.
    pub fn load(&self) -> Result<Input> {
        self.load_with(Draft::validate)
    }

    /// Reads both files, and checks the cluster file with `validate`.
    pub fn load_with(
        &self,
        validate: impl FnOnce(&Draft) -> Result<Inventory, drover_model::tree::Problems>,
    ) -> Result<Input> {
        let both_piped = is_stdin(&self.file) && self.secrets.as_deref().is_some_and(is_stdin);
        ensure!(!both_piped, UsageError("only one of the cluster file and the secrets can be standard input".into()));
        let source = Source::read(&self.file)?;
        let inventory =
            Draft::parse(&source.text).and_then(|draft| validate(&draft)).map_err(|found| source.blame(found))?;
        let secrets = read_secrets(self.secrets.as_deref(), Some(&inventory))?;
        Ok(Input { source, inventory, secrets })
    }
}

impl Input {
    pub fn warnings(&self) -> FileProblems {
        self.source.blame(self.inventory.warnings().clone())
    }
}

/// The secrets file, if there is one, with the values that it takes from the environment.
pub fn read_secrets(path: Option<&Path>, inventory: Option<&Inventory>) -> Result<Secrets> {
    let source = path.map(Source::read).transpose()?.unwrap_or_default();
    let secrets = Secrets::parse(&source.text, inventory, &|name| env::var(name).ok());
    let secrets = secrets.map_err(|found| source.blame(found))?;
    FileProblems { file: source.name, problems: secrets.warnings().clone() }.warn();
    Ok(secrets)
}
