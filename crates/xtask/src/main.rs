//! `cargo xtask`: runs, tests and measures Drover, after installing whatever that needs into `target/tools`.

mod site;
mod test;
mod tools;

use std::{env, path::Path};

use anyhow::{Result, bail};
use xshell::Shell;

const USAGE: &str = "usage: cargo xtask TASK

  run [ARGS]     build the page and serve it on http://127.0.0.1:8080; ARGS go to `trunk serve`
  site           build the page into dist/
  test [PART]    run every check, or one part: lint, rust or browser";

fn main() -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?);
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("run", rest)) => site::serve(&shell, rest),
        Some(("site", [])) => site::build(&shell),
        Some(("test", parts)) => test::run(&shell, parts),
        _ => bail!(USAGE),
    }
}
