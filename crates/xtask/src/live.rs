//! The live suite, on the Rancher that `DROVER_LIVE_…` names or else on the stand-in. See `docs/live.md`.

use std::{env, path};

use anyhow::Result;
use xshell::{Shell, cmd};

/// Runs the journeys with these names, or all of them.
pub fn run(shell: &Shell, journeys: &[String]) -> Result<()> {
    // Cargo runs a test in its package's folder, not in the caller's.
    for name in ["DROVER_LIVE_CA_FILE", "DROVER_LIVE_KUBECONFIG"] {
        if let Some(file) = env::var_os(name).filter(|file| !file.is_empty()) {
            shell.set_var(name, path::absolute(file)?);
        }
    }
    if !journeys.is_empty() {
        shell.set_var("DROVER_LIVE_JOURNEYS", journeys.join(","));
    }
    // These are the packages of `test rust`, so that the two share a build.
    let packages = ["--workspace", "--exclude", "drover-app"];
    Ok(cmd!(shell, "cargo test --locked {packages...} --test live -- --exact journeys --nocapture").run()?)
}
