//! Asking before anything is changed.

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, ensure};

use crate::report::WrongCall;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Go ahead without asking
    #[arg(long, short)]
    yes: bool,
}

impl Args {
    /// Fails unless the user agrees.
    pub fn ask(&self, question: &str) -> Result<()> {
        if self.yes {
            return Ok(());
        }
        ensure!(
            io::stdin().is_terminal(),
            WrongCall("nothing was changed: there is no terminal to ask on, so add --yes".into())
        );
        write!(io::stderr(), "{question} [y/N] ")?;
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        ensure!(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"), "nothing was changed");
        Ok(())
    }
}
