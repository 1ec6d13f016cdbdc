//! Installs the programs that the tasks need, and puts them on the shell's `PATH`.

use std::{
    env::{self, consts},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use xshell::{Shell, cmd};

const TOOLS: &str = "target/tools";
pub const WASM: &str = "wasm32-unknown-unknown";
const MICROMAMBA: &str = "https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba";

/// The programs of `environment.yml`, at their pinned versions.
pub fn pinned(shell: &Shell) -> Result<()> {
    let prefix = shell.current_dir().join(TOOLS).join("env");
    once(shell, "environment.yml", &prefix.join("installed.yml"), || {
        let micromamba = micromamba(shell)?;
        let action = if prefix.join("conda-meta").exists() { "install" } else { "create" };
        Ok(cmd!(shell, "{micromamba} {action} --yes --quiet --prefix {prefix} --file environment.yml").run()?)
    })?;
    add_to_path(shell, &prefix.join("bin"))
}

/// The packages of `package.json`. Node comes from [`pinned`].
pub fn node_modules(shell: &Shell) -> Result<()> {
    once(shell, "package-lock.json", Path::new("node_modules/installed.json"), || {
        Ok(cmd!(shell, "npm ci --no-audit --no-fund --ignore-scripts").run()?)
    })
}

/// Sets `CHROMIUM` to a browser for the tests: the user's own, or else one that this installs.
pub fn chromium(shell: &Shell) -> Result<()> {
    let find = || ["chromium", "chromium-browser", "google-chrome"].iter().find_map(|name| on_path(shell, name));
    if shell.var_os("CHROMIUM").is_some() {
        return Ok(());
    }
    let is_root = cmd!(shell, "id -u").quiet().read().is_ok_and(|id| id == "0");
    if find().is_none() && is_root && on_path(shell, "apt-get").is_some() {
        cmd!(shell, "apt-get update -qq").run()?;
        cmd!(shell, "apt-get install -y -qq --no-install-recommends chromium")
            .env("DEBIAN_FRONTEND", "noninteractive")
            .run()?;
    }
    match find() {
        Some(browser) => shell.set_var("CHROMIUM", browser),
        None => cmd!(shell, "npx playwright install chromium").run().context("install Chromium, or set CHROMIUM")?,
    }
    Ok(())
}

/// The `wasm-bindgen` program must have exactly the library's version.
pub fn wasm_bindgen(shell: &Shell) -> Result<()> {
    add_to_path(shell, &Path::new(TOOLS).join("bin"))?;
    let lock = shell.read_file("Cargo.lock")?;
    let entry = lock.split("name = \"wasm-bindgen\"").nth(1);
    let version = entry.and_then(|entry| entry.split('"').nth(1)).context("Cargo.lock has no wasm-bindgen")?;
    if cmd!(shell, "wasm-bindgen --version").quiet().read().is_ok_and(|found| found.ends_with(version)) {
        return Ok(());
    }
    let install =
        cmd!(shell, "cargo install wasm-bindgen-cli --locked --version {version} --bin wasm-bindgen --root {TOOLS}");
    Ok(install.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "1").run()?)
}

fn micromamba(shell: &Shell) -> Result<PathBuf> {
    let own = shell.current_dir().join(TOOLS).join("bin/micromamba");
    if let Some(found) = on_path(shell, "micromamba").or_else(|| own.exists().then(|| own.clone())) {
        return Ok(found);
    }
    let platform = match (consts::OS, consts::ARCH) {
        ("linux", "x86_64") => "linux-64",
        ("linux", "aarch64") => "linux-aarch64",
        ("macos", "x86_64") => "osx-64",
        ("macos", "aarch64") => "osx-arm64",
        _ => bail!("this task needs Linux or macOS; on Windows, use WSL"),
    };
    let download = cmd!(shell, "curl --fail --location --create-dirs --output {own} {MICROMAMBA}-{platform}");
    download.run().context("cannot download micromamba; install it and put it on PATH")?;
    cmd!(shell, "chmod +x {own}").run()?;
    Ok(own)
}

/// Runs `install` unless `stamp` shows that it ran for this very `manifest`.
pub fn once(shell: &Shell, manifest: &str, stamp: &Path, install: impl FnOnce() -> Result<()>) -> Result<()> {
    let wanted = shell.read_file(manifest)?;
    if shell.read_file(stamp).ok().as_ref() != Some(&wanted) {
        install()?;
        shell.write_file(stamp, wanted)?;
    }
    Ok(())
}

fn on_path(shell: &Shell, program: &str) -> Option<PathBuf> {
    env::split_paths(&shell.var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}

fn add_to_path(shell: &Shell, folder: &Path) -> Result<()> {
    let rest = shell.var_os("PATH").unwrap_or_default();
    let folders = [shell.current_dir().join(folder)].into_iter().chain(env::split_paths(&rest));
    shell.set_var("PATH", env::join_paths(folders)?);
    Ok(())
}
