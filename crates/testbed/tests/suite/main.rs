//! Tests of the test bed itself. Starting one takes seconds, so each test runs several checks on it.

mod agent;
mod api;
mod connection;
mod control_plane;
mod deploys;
mod exchanges;
mod faults;
mod lab;
mod program;
mod removal;
mod terraform;

use std::process::Command;

use anyhow::{Result, ensure};
use drover_testbed::{Options, Testbed, Version};

const CLUSTERS: &str = "/v1/management.cattle.io.clusters";
const MANAGEMENT: &str = "/apis/management.cattle.io/v3/clusters";
const PROVISIONING: &str = "/apis/provisioning.cattle.io/v1/namespaces/fleet-default/clusters";

async fn start(version: Version, downstream: bool) -> Result<Testbed> {
    Testbed::start(Options { version, downstream, step_millis: 50, ..Options::default() }).await
}

/// Runs a program that must succeed, and gives its output.
fn run(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    let stdout = String::from_utf8(output.stdout)?;
    ensure!(
        output.status.success(),
        "{:?} failed:\n{stdout}\n{}",
        command.get_args(),
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(stdout)
}
