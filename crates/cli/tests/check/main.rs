//! `drover check`, `doctor` and `detach`, against the real scheduler, real admission and the test bed.

mod admission;
mod combinations;
mod connected;
mod offline;
#[path = "../support/run.rs"]
mod run;
mod scheduler;

use std::process::{Command, Stdio};

use drover_testbed::Testbed;
use run::Run;
use serde_json::Value;
use tempfile::TempDir;

const RANCHER: &str =
    "rancher: {url: 'https://rancher.example.com', version: v2.15.0, settings: {agent-tls-mode: system-store}}";

/// Runs `drover` in a folder of its own.
struct Drover {
    folder: TempDir,
    variables: Vec<(&'static str, String)>,
}

impl Drover {
    fn offline() -> Self {
        Self { folder: TempDir::new().unwrap(), variables: Vec::new() }
    }

    fn of(testbed: &Testbed, token: &str) -> Self {
        let facts = testbed.facts();
        let mut variables = vec![("RANCHER_URL", facts.url.clone()), ("RANCHER_TOKEN", token.into())];
        variables.push(("RANCHER_CA_FILE", facts.ca_file.display().to_string()));
        variables.extend(facts.downstream_kubeconfig.iter().map(|path| ("KUBECONFIG", path.display().to_string())));
        Self { variables, ..Self::offline() }
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.folder.path().join(name), content).unwrap();
    }

    fn run(&self, arguments: &str) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_drover"));
        command.args(arguments.split(' ')).current_dir(self.folder.path()).stdin(Stdio::null());
        command.env_clear().env("HOME", self.folder.path()).envs(self.variables.clone()).output().unwrap().into()
    }

    /// The rules that have findings, which decide the exit status.
    #[track_caller]
    fn rules(&self, arguments: &str) -> Vec<String> {
        let run = self.run(&format!("{arguments} -o json"));
        let result: Value = serde_json::from_str(&run.out).unwrap_or_else(|_| panic!("{}", run.err));
        let findings = result["findings"].as_array().unwrap();
        assert_eq!(run.code, i32::from(!findings.is_empty()));
        println!("{arguments}: {findings:?}");
        findings.iter().map(|finding| finding["rule"].as_str().unwrap().into()).collect()
    }
}

impl Run {
    #[track_caller]
    fn is(self, code: i32, says: &str) -> Self {
        self.ends(code).says(says)
    }
}
