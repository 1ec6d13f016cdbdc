//! Builds and serves the page.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::tools;

/// Builds the page into `dist`.
pub fn build(shell: &Shell) -> Result<()> {
    tools::for_page(shell)?;
    Ok(cmd!(shell, "trunk build --release").run()?)
}

/// Builds the page and serves it on loopback until interrupted.
pub fn serve(shell: &Shell, arguments: &[String]) -> Result<()> {
    tools::for_page(shell)?;
    eprintln!("Building the page. The first build takes a few minutes; its address follows.");
    Ok(cmd!(shell, "trunk serve --release {arguments...}").run()?)
}
