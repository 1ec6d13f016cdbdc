//! Collecting the user's consent before anything is changed.

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, bail, ensure};
use drover_ops::{Blocker, Consents, Error, Review};

use crate::report::{self, UsageError};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Go ahead without asking
    #[arg(long, short)]
    yes: bool,
    /// Agree to what the plan marks as RISK, which --yes alone does not
    #[arg(long)]
    accept_risks: bool,
}

impl Args {
    /// Shows what was not checked, and fails unless the user agrees. `question` is absent if nothing will be written.
    pub fn consent(&self, review: &Review, flags: Consents, question: Option<String>) -> Result<Consents> {
        report::not_checked(&review.not_checked);
        let mut consents = Consents { accepts_risks: self.accept_risks, ..flags };
        match review.check(consents) {
            Ok(()) => {}
            Err(Blocker::SevereRisks) if self.yes || !io::stdin().is_terminal() => {
                bail!(UsageError("nothing was changed: read the risks above, and add --accept-risks".into()));
            }
            Err(Blocker::SevereRisks) => {
                ask("Do you accept the risks above?")?;
                consents.accepts_risks = true;
            }
            Err(blocker) => bail!(Error::Blocked(blocker)),
        }
        question.filter(|_| !self.yes).map_or(Ok(()), |question| ask(&question))?;
        Ok(consents)
    }
}

fn ask(question: &str) -> Result<()> {
    let no_terminal = "nothing was changed: there is no terminal to ask on, so add --yes";
    ensure!(io::stdin().is_terminal(), UsageError(no_terminal.into()));
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    ensure!(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"), "nothing was changed");
    Ok(())
}
