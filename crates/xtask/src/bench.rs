//! Times Drover beside its peers. The measurements are in `tests/bench`.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{site, tools};

/// Runs the named parts of the benchmark, or all of them.
pub fn run(shell: &Shell, parts: &[String]) -> Result<()> {
    tools::pinned(shell)?;
    tools::node_modules(shell)?;
    tools::chromium(shell)?;
    site::build(shell)?;
    cmd!(shell, "cargo build --locked -p drover -p drover-testbed").run()?;
    cmd!(shell, "cargo build --locked --release -p drover").run()?;
    Ok(cmd!(shell, "node tests/bench/main.js {parts...}").run()?)
}
