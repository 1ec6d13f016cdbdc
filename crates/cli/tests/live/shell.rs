//! A user's shell, in an empty folder. It has one login and the journey's clusters, and nothing of the caller's but `PATH`.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs,
    path::PathBuf,
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use drover_testbed::Tofu;
use tokio::process::Command;

use crate::run::Run;

/// Drover's own waits end before this, and say more.
const DEADLINE: Duration = Duration::from_secs(900);

#[derive(Clone)]
pub struct Shell<'a> {
    /// Its module's folder is where commands are run.
    tofu: &'a Tofu,
    variables: Vec<(String, OsString)>,
}

impl<'a> Shell<'a> {
    pub fn new(tofu: &'a Tofu) -> Self {
        Self { tofu, variables: Vec::new() }
    }

    /// The same shell with one more variable.
    pub fn with(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let mut shell = self.clone();
        shell.variables.push((name.to_owned(), value.as_ref().to_owned()));
        shell
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.tofu.module_dir().join(name)
    }

    pub fn read(&self, name: &str) -> Result<String> {
        fs::read_to_string(self.path(name)).with_context(|| format!("cannot read {name}"))
    }

    pub fn write(&self, name: &str, content: impl ToString) -> Result<()> {
        fs::write(self.path(name), content.to_string()).with_context(|| format!("cannot write {name}"))
    }

    /// Runs one command, which must succeed.
    pub async fn run(&self, line: &str) -> Result<Run> {
        succeeded(line, self.attempt(line).await?)
    }

    /// Runs one command, however it ends. No `sh` stands between, so an interrupted journey stops the program itself.
    pub async fn attempt(&self, line: &str) -> Result<Run> {
        let words = shlex::split(line).with_context(|| format!("`{line}` is not a command"))?;
        let (program, arguments) = words.split_first().context("the command is empty")?;
        let program = if program == "drover" { env!("CARGO_BIN_EXE_drover") } else { program };
        self.finish(Command::new(program).args(arguments)).await.with_context(|| format!("`{line}`"))
    }

    /// Runs commands that Drover printed, as they are. They must succeed.
    pub async fn paste(&self, script: &str) -> Result<Run> {
        let run = self.finish(Command::new("sh").args(["-ec", script])).await;
        succeeded(script, run.with_context(|| format!("`{script}`"))?)
    }

    async fn finish(&self, command: &mut Command) -> Result<Run> {
        let tofu = self.tofu.command();
        command.current_dir(self.tofu.module_dir()).env_clear();
        command.envs(tofu.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.env("PATH", env::var_os("PATH").context("no PATH")?).env("HOME", self.path(".."));
        command.envs(self.variables.clone()).stdin(Stdio::null()).kill_on_drop(true);
        let output = tokio::time::timeout(DEADLINE, command.output()).await.context("it did not end")??;
        Ok(Run::from(output))
    }
}

fn succeeded(command: &str, run: Run) -> Result<Run> {
    ensure!(run.code == 0, "`{command}` ended with {}:\n{}", run.code, run.all());
    Ok(run)
}
