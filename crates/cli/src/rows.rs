//! A source of many clusters, as `import` and `connect --all` read it.

use std::path::Path;

use anyhow::{Result, ensure};
use drover_core::{
    Problems, Secrets,
    bulk::{Batch, Row},
    redact,
};
use drover_rancher::{Depth, Rancher};

use crate::{
    files::Source,
    report::{self, WrongCall},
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
            let unknown = || WrongCall(format!("no row has the name or context `{}`", redact::message(word)));
            ensure!(!word.is_empty() && batch.leave_out(word), unknown());
        }
        Ok(Self { batch, shared })
    }

    /// Checks the rows by themselves.
    pub fn check_offline(&mut self) -> Result<()> {
        self.batch.check_offline().map_err(|found| blame(&self.shared, found))?;
        self.batch.warnings.iter().for_each(report::warn);
        Ok(())
    }

    /// Gives each row its verdict.
    pub async fn plan(&mut self, rancher: &Rancher, secrets: Option<&Path>) -> Result<()> {
        let secrets = match secrets.map(Source::read).transpose()? {
            Some(source) => {
                let inventory = self.batch.inventory(rancher.server()).map_err(|found| blame(&self.shared, found))?;
                Secrets::parse(&source.text, &inventory).map_err(|found| source.blame(found))?
            }
            None => Secrets::default(),
        };
        let clusters = rancher.clusters(Depth::Settings).await?;
        self.batch.plan(rancher.context(), &secrets, &clusters).map_err(|found| blame(&self.shared, found))?;
        self.batch.warnings.iter().for_each(report::warn);
        Ok(())
    }
}

/// What a line about a row says of its context, if it has one.
pub fn context_note(row: &Row) -> String {
    if row.context.is_empty() { String::new() } else { format!(" [context {}]", row.context) }
}

/// A fault of the whole file has no line, and a CSV must not be searched for one as if it were YAML.
fn blame(source: &Source, problems: Problems) -> report::FileProblems {
    match problems.iter().all(|problem| problem.path.is_root()) {
        true => report::FileProblems { file: source.name.clone(), problems },
        false => source.blame(problems),
    }
}
