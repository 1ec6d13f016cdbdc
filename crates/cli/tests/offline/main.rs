//! The offline commands, as a user runs them, and their output against a real API server.

mod agreement;
mod api_server;
mod commands;
mod golden;
mod reference;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use drover_core::{tree, yaml};
use serde_json::Value;

/// How a run ended.
struct Run {
    code: i32,
    stdout: String,
    stderr: String,
}

fn run(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// Runs `drover` in `folder`, with arguments separated by spaces.
fn drover(folder: &Path, arguments: &str) -> Run {
    run(Command::new(env!("CARGO_BIN_EXE_drover")).current_dir(folder).args(arguments.split(' ')))
}

impl Run {
    #[track_caller]
    fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self.stdout
    }
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The entries of a folder, in order.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn objects(stream: &str) -> Vec<Value> {
    tree::parse_documents(stream).unwrap().iter().map(yaml::value).collect()
}
