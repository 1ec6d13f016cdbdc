//! `cargo xtask`: runs, tests and measures Drover, after installing whatever that needs into `target/tools`.

mod bench;
mod live;
mod package;
mod release_test;
mod sandbox;
mod shrink;
mod site;
mod test;
mod tools;

use std::{env, path::Path};

use anyhow::{Result, bail};
use xshell::Shell;

const USAGE: &str = "usage: cargo xtask TASK

  run [ARGS]     build the page and serve it on http://127.0.0.1:8080; ARGS go to `trunk serve`
  sandbox [ARGS] open Drover on a stand-in for Rancher with sample clusters; ARGS go to the test bed
  bench [PART]   time Drover beside its peers; the parts are render, check, apply and page
  site           build the page into dist/
  test [PART]    run every check, or one part: lint, rust or browser
  test live [JOURNEY]  run the main journeys on the Rancher in DROVER_LIVE_URL, or on the stand-in
  test release   test what `package` wrote, also in real builds of Rancher's dashboard (slow)
  package        write the release's packages into target/package
    --charts-url URL   where the chart repository will be served
    --site DIR         take this built page instead of building it
    --only PART        only web, cli or firefox";

fn main() -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?);
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("run", rest)) => site::serve(&shell, rest),
        Some(("sandbox", rest)) => sandbox::run(&shell, rest),
        Some(("bench", parts)) => bench::run(&shell, parts),
        Some(("site", [])) => site::build(&shell),
        Some(("test", parts)) => test::run(&shell, parts),
        Some(("package", rest)) => package::run(&shell, rest),
        _ => bail!(USAGE),
    }
}
