//! The offline commands, as a user runs them, and their output against a real API server.

mod agreement;
mod api_server;
mod commands;
mod golden;
mod input;
mod layout;
mod reference;
#[path = "../support/run.rs"]
mod run;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use drover_model::{text::yaml, tree};
use run::Run;
use serde_json::Value;

fn run(command: &mut Command) -> Run {
    command.output().unwrap().into()
}

/// Runs `drover` in `folder`, with arguments separated by spaces.
fn drover(folder: &Path, arguments: &str) -> Run {
    run(Command::new(env!("CARGO_BIN_EXE_drover")).current_dir(folder).args(arguments.split(' ')))
}

impl Run {
    #[track_caller]
    fn ok(self) -> String {
        self.ends(0).out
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
