//! Runs OpenTofu offline, with the providers that conda-forge installed beside it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use tempfile::TempDir;

/// An empty module directory in which `tofu init` finds the installed providers and nothing else.
pub struct Tofu {
    program: PathBuf,
    directory: TempDir,
}

impl Tofu {
    /// Finds `tofu` on `PATH` and its providers in `../plugins`.
    ///
    /// # Errors
    /// Fails when either is missing.
    pub fn new() -> Result<Self> {
        let paths = env::var_os("PATH").unwrap_or_default();
        let program = env::split_paths(&paths).map(|path| path.join("tofu")).find(|path| path.is_file());
        let program = program.context("tofu is not on PATH")?.canonicalize()?;
        let installed = program.with_file_name("../plugins/registry.terraform.io/hashicorp");
        let tofu = Self { program, directory: tempfile::Builder::new().prefix("drover-tofu-").tempdir()? };

        // conda-forge files every provider under HashiCorp's name in Terraform's registry.
        for provider in fs::read_dir(&installed).with_context(|| format!("no providers in {}", installed.display()))? {
            let provider = provider?;
            let owner = if provider.file_name() == "rancher2" { "rancher" } else { "hashicorp" };
            let parent = tofu.plugin_dir().join("registry.opentofu.org").join(owner);
            link_platforms(&provider.path(), &parent.join(provider.file_name()))?;
        }
        let plugin_dir = serde_json::to_string(&tofu.plugin_dir())?;
        fs::write(
            tofu.configuration(),
            format!("provider_installation {{\n  filesystem_mirror {{ path = {plugin_dir} }}\n}}\n"),
        )?;
        fs::create_dir(tofu.module_dir())?;
        Ok(tofu)
    }

    /// Where to write `.tf` files.
    pub fn module_dir(&self) -> PathBuf {
        self.root().join("module")
    }

    /// The providers, laid out for `tofu init -plugin-dir`.
    pub fn plugin_dir(&self) -> PathBuf {
        self.root().join("plugins")
    }

    /// A `tofu` command in the module directory that asks no questions and prints no colours.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(self.module_dir()).env("TF_CLI_CONFIG_FILE", self.configuration());
        command.env("TF_INPUT", "0").env("TF_CLI_ARGS", "-no-color");
        command
    }

    fn configuration(&self) -> PathBuf {
        self.root().join("tofurc")
    }

    fn root(&self) -> &Path {
        self.directory.path()
    }
}

/// Links each `VERSION/PLATFORM` directory of a provider. OpenTofu follows a link only at that depth.
fn link_platforms(provider: &Path, mirror: &Path) -> Result<()> {
    for version in fs::read_dir(provider)? {
        let version = version?;
        let parent = mirror.join(version.file_name());
        fs::create_dir_all(&parent)?;
        for platform in fs::read_dir(version.path())? {
            let platform = platform?;
            std::os::unix::fs::symlink(platform.path(), parent.join(platform.file_name()))?;
        }
    }
    Ok(())
}
