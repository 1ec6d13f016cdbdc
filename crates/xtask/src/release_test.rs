//! The slow checks: the release's own packages, with the plugin in real builds of Rancher's dashboard.

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{package, tools};

const RECIPES: &str = "tests/dashboard/shell";

/// Tests what `cargo xtask package` wrote.
pub fn run(shell: &Shell) -> Result<()> {
    let sums = Path::new(package::OUT).join("SHA256SUMS");
    anyhow::ensure!(shell.path_exists(sums), "there are no packages to test; run `cargo xtask package` first");
    tools::node_modules(shell)?;
    tools::chromium(shell)?;
    for version in ["3.0.0", "3.0.13"] {
        dashboard(shell, version)?;
    }
    cmd!(shell, "cargo build --locked -p drover-testbed").run()?;
    let playwright = cmd!(shell, "npx playwright test --config tests/dashboard/playwright.config.js");
    Ok(playwright.env("DROVER_PACKAGES", package::OUT).run()?)
}

/// Builds the dashboard from one version of the `@rancher/shell` package, once, into `target/dashboard/VERSION`.
pub fn dashboard(shell: &Shell, version: &str) -> Result<()> {
    let manifest = format!("{RECIPES}/{version}.json");
    let built = shell.current_dir().join("target/dashboard").join(version);
    let yarn = shell.current_dir().join("node_modules/.bin/yarn");
    tools::once(shell, &manifest, &built.join("built-from.json"), || {
        let work = built.with_file_name("work");
        shell.remove_path(&work)?;
        shell.create_dir(&work)?;
        shell.copy_file(&manifest, work.join("package.json"))?;
        for name in ["babel.config.json", "tsconfig.json", "vue.config.cjs"] {
            shell.copy_file(Path::new(RECIPES).join(name), &work)?;
        }
        let _inside = shell.push_dir(&work);
        // The shell's own dependencies resolve only under Yarn 1, which does not read npm's choice of registry.
        let registry = cmd!(shell, "npm config get registry").read()?;
        let install = cmd!(shell, "{yarn} install --ignore-engines --ignore-scripts --non-interactive --silent");
        install.env("YARN_REGISTRY", registry).run()?;
        let build = cmd!(shell, "{yarn} vue-cli-service build").env("NODE_OPTIONS", "--max-old-space-size=4096");
        build.env("ROUTER_BASE", "/dashboard/").env("RESOURCE_BASE", "/dashboard/").run()?;
        shell.remove_path(&built)?;
        std::fs::rename(work.join("dist"), &built)?;
        Ok(shell.remove_path(&work)?)
    })
}
