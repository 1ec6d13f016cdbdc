//! Drover on the stand-in for Rancher, to try things out.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::{site, tools};

/// Runs until interrupted. `options` go to the test bed.
pub fn run(shell: &Shell, options: &[String]) -> Result<()> {
    tools::pinned(shell)?;
    site::build(shell)?;
    cmd!(shell, "cargo build --locked -p drover -p drover-testbed").run()?;
    let programs = shell.current_dir().join("target/debug");

    // The test bed stops when its standard input closes, so it never outlives this task.
    let mut testbed = Command::from(cmd!(shell, "{programs}/testbed {options...}"));
    let mut testbed = testbed.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let facts: Value = serde_json::from_str(&lines(&mut testbed)?.next().context("the test bed did not start")?)?;
    let fact = |name: &str| facts[name].as_str().unwrap_or_default();
    let login =
        [("RANCHER_URL", fact("url")), ("RANCHER_TOKEN", fact("adminToken")), ("RANCHER_CA_FILE", fact("caFile"))];

    let settings = login.iter().copied().chain([("KUBECONFIG", fact("downstreamKubeconfig"))]);
    let exports: String = settings.map(|(name, value)| format!("export {name}='{value}'\n")).collect();
    shell.write_file("target/sandbox.env", exports)?;
    eprintln!(
        "For the CLI and kubectl, run `source target/sandbox.env`. The empty cluster's context is {}.",
        fact("context")
    );

    let mut serve = Command::from(cmd!(shell, "{programs}/drover serve --site dist").envs(login));
    let mut serve = serve.stdout(Stdio::piped()).spawn()?;
    for (count, link) in lines(&mut serve)?.enumerate() {
        println!("{link}");
        // Without a desktop there is nothing to open it in, and the printed link is enough.
        if count == 0 && open::that_detached(&link).is_err() {
            eprintln!("Open that link in a browser.");
        }
    }
    serve.wait()?;
    drop(testbed.stdin.take());
    testbed.wait()?;
    Ok(())
}

fn lines(child: &mut Child) -> Result<impl Iterator<Item = String> + use<>> {
    Ok(BufReader::new(child.stdout.take().context("no output")?).lines().map_while(Result::ok))
}
