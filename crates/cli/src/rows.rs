//! A source of many clusters, as `import` and `connect --all` read it.

use std::path::Path;

use anyhow::{Result, ensure};
use drover_core::bulk::Batch;
use drover_model::{secret, tree::Problems};
use drover_ops::{
    Error, Rancher,
    import::{self, Proposal},
};

use crate::{
    files::Source,
    input,
    report::{self, UsageError},
};

/// The rows of a source, and the file to blame for a fault that they all share.
pub struct Rows {
    pub batch: Batch,
    shared: Source,
}

impl Rows {
    pub fn read(source: &Path, profiles: Option<&Path>, except: &[String]) -> Result<Self> {
        let mut shared = Source::read(source)?;
        let mut batch = Batch::read(&shared.text).map_err(|found| blame(&shared, found))?;
        if let Some(profiles) = profiles {
            shared = Source::read(profiles)?;
            batch.share(&shared.text).map_err(|found| blame(&shared, found))?;
        }
        for word in except {
            let unknown = || UsageError(format!("no row has the name or context `{}`", secret::mask_message(word)));
            ensure!(!word.is_empty() && batch.leave_out(word), unknown());
        }
        Ok(Self { batch, shared })
    }

    /// Checks the rows by themselves.
    pub fn prepare_offline(self) -> Result<Proposal> {
        present(&self.shared, import::prepare_offline(self.batch))
    }

    /// Gives each row its verdict.
    pub async fn prepare(self, rancher: &Rancher, secrets: Option<&Path>) -> Result<Proposal> {
        let inventory = secrets.map(|_| self.batch.inventory(rancher.server())).transpose();
        let secrets = input::read_secrets(secrets, inventory.map_err(|found| blame(&self.shared, found))?.as_ref())?;
        present(&self.shared, import::prepare(rancher, self.batch, &secrets).await)
    }
}

/// Prints a proposal's warnings, or gives its problems their places in `shared`.
fn present(shared: &Source, proposal: drover_ops::Result<Proposal>) -> Result<Proposal> {
    let proposal = proposal.map_err(|error| match error {
        Error::Invalid(problems) => anyhow::Error::from(blame(shared, problems)),
        other => other.into(),
    })?;
    proposal.warnings.iter().for_each(report::warn);
    Ok(proposal)
}

/// What a line about a row says of its context, if it has one.
pub fn context_note(context: &str) -> String {
    if context.is_empty() { String::new() } else { format!(" [context {context}]") }
}

/// A fault of the whole file has no line, and a CSV must not be searched for one as if it were YAML.
fn blame(source: &Source, problems: Problems) -> report::FileProblems {
    match problems.iter().all(|problem| problem.path.is_root()) {
        true => report::FileProblems { file: source.name.clone(), problems },
        false => source.blame(problems),
    }
}
