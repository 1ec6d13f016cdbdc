//! Times Drover beside its peers. The measurements are in `tests/bench`.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{package, release_test, site, tools};

/// The parts that need neither the page nor the test bed.
const OFFLINE: [&str; 5] = ["validate", "render", "exports", "check", "doctor"];

/// Runs the named parts of the benchmark, or all of them, and leaves their results in `target/bench.json`.
pub fn run(shell: &Shell, parts: &[String]) -> Result<()> {
    tools::pinned(shell)?;
    tools::node_modules(shell)?;
    if parts.is_empty() || !parts.iter().all(|part| OFFLINE.contains(&part.as_str())) {
        tools::chromium(shell)?;
        site::build(shell)?;
        cmd!(shell, "cargo build --locked --release -p drover-testbed").run()?;
    }
    if parts.is_empty() || parts.iter().any(|part| part == "page") {
        package::for_tests(shell)?;
        release_test::dashboard(shell, "3.0.13")?;
    }
    cmd!(shell, "cargo build --locked --release -p drover").run()?;
    // A debug build of the stand-in would be most of what is timed.
    Ok(cmd!(shell, "node tests/bench/main.js {parts...}").env("DROVER_TESTBED", "target/release/testbed").run()?)
}
