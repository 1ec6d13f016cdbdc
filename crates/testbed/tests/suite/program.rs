//! The `testbed` program prints its facts, and stops with its input.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde_json::Value;

#[test]
fn runs_until_its_input_closes() -> Result<()> {
    let mut child = Command::new(env!("CARGO_BIN_EXE_testbed"))
        .args(["--rancher-version=v2.13.8", "--samples=0", "--downstream=false"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let line = BufReader::new(child.stdout.take().context("no output")?).lines().next().context("no facts")??;
    let facts: Value = serde_json::from_str(&line)?;
    assert_eq!(facts["version"], "v2.13.8");
    let kubeconfig = facts["localKubeconfig"].as_str().context("no kubeconfig")?;
    let clusters = crate::run(Command::new("kubectl").args([
        "get",
        "clusters.management.cattle.io",
        "--output=name",
        "--context=testbed",
        &format!("--cache-dir={kubeconfig}-cache"),
        &format!("--kubeconfig={kubeconfig}"),
    ]))?;
    assert_eq!(clusters, "cluster.management.cattle.io/local\n");

    assert!(child.wait()?.success());
    assert!(!Path::new(kubeconfig).exists());
    Ok(())
}
