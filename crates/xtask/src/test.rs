//! Every check, with the pinned toolchain so that all machines agree.

use anyhow::{Result, bail};
use xshell::{Shell, cmd};

use crate::{live, package, release_test, site, tools};

pub fn run(shell: &Shell, parts: &[String]) -> Result<()> {
    tools::pinned(shell)?;
    if let Some((_, journeys)) = parts.split_first().filter(|(part, _)| *part == "live") {
        return live::run(shell, journeys);
    }
    let all = ["lint", "rust", "browser"].map(String::from);
    for part in if parts.is_empty() { &all } else { parts } {
        match part.as_str() {
            "lint" => lint(shell)?,
            "rust" => cmd!(shell, "cargo test --locked --workspace --exclude drover-app").run()?,
            "browser" => browser(shell)?,
            "release" => release_test::run(shell)?,
            other => bail!("there is no part `{other}`; use lint, rust, browser or release, or live on its own"),
        }
    }
    Ok(())
}

fn lint(shell: &Shell) -> Result<()> {
    tools::node_modules(shell)?;
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "cargo clippy --locked --workspace --all-targets -- -D warnings").run()?;
    let in_page = ["app", "model", "core", "rancher", "ops"].map(|name| format!("--package=drover-{name}"));
    cmd!(shell, "cargo clippy --locked {in_page...} --target wasm32-unknown-unknown -- -D warnings").run()?;
    cmd!(shell, "cargo-deny --locked --workspace check licenses sources").run()?;
    let workflows = shell.read_dir(".github/workflows")?;
    cmd!(shell, "actionlint {workflows...}").run()?;
    Ok(cmd!(shell, "npm run --silent lint").run()?)
}

fn browser(shell: &Shell) -> Result<()> {
    tools::node_modules(shell)?;
    tools::chromium(shell)?;
    site::build(shell)?;
    package::for_tests(shell)?;
    cmd!(shell, "cargo build --locked -p drover -p drover-testbed").run()?;
    Ok(cmd!(shell, "npx playwright test").run()?)
}
