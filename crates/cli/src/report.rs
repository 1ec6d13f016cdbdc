//! Everything that is printed: data on standard output, and all else on standard error.

use std::{
    fmt,
    io::{self, Write},
    process::ExitCode,
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, Result};
pub use drover_model::text::wording::count;
use drover_model::tree::{Position, Problems, Severity};
use drover_ops::{Blocker, Error, Event, RancherError};
use serde_json::{Value, json};

/// Whether standard output has data, after which an error must not add a second JSON document.
static HAS_PRINTED: AtomicBool = AtomicBool::new(false);
/// A terminal shows this many problems of one file. JSON has them all.
const SHOWN_PROBLEMS: usize = 200;

/// How to print a result.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Output {
    #[default]
    Text,
    Json,
}

/// The problems of one file. Source lines are never echoed, since any of them may hold a secret.
#[derive(Debug, Default)]
pub struct FileProblems {
    pub file: String,
    pub problems: Problems,
}

/// A call whose arguments cannot work, whatever the files hold.
#[derive(Debug)]
pub struct UsageError(pub String);

/// Rancher differs from the file. It holds the exit status that the user chose for that.
#[derive(Debug)]
pub struct Drift(pub u8);

/// Prints data. A reader that has seen enough, such as `head`, changes neither the work nor the exit status.
pub fn data(bytes: impl AsRef<[u8]>) -> Result<()> {
    match deliver(bytes) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        printed => printed.context("cannot print the result"),
    }
}

/// Prints data that is of no use unless it is read.
pub fn deliver(bytes: impl AsRef<[u8]>) -> io::Result<()> {
    HAS_PRINTED.store(true, Ordering::Relaxed);
    io::stdout().lock().write_all(bytes.as_ref())
}

/// Prints a result as JSON.
pub fn json(value: &Value) -> Result<()> {
    data(format!("{value:#}\n"))
}

/// Prints a text, which in JSON is the value of `key`.
pub fn document(key: &str, text: String, output: Output) -> Result<()> {
    if output == Output::Json { json(&json!({key: text})) } else { data(text) }
}

/// Prints a line that is not data.
pub fn say(line: impl fmt::Display) {
    // If standard error is closed, there is nowhere to report that.
    let _ = writeln!(io::stderr(), "{line}");
}

/// Prints what is valid but probably not meant.
pub fn warn(warning: impl fmt::Display) {
    say(format_args!("warning: {warning}"));
}

/// Prints how far a long task has come.
pub fn progress(done: usize, total: usize, news: impl fmt::Display) {
    say(format_args!("[{done}/{total}] {news}"));
}

/// Prints the events that many commands share.
pub fn event(event: Event<'_>) {
    const PRINTED_EVERY: usize = 500;
    match event {
        Event::Progress { work, done, total } if done.is_multiple_of(PRINTED_EVERY) => progress(done, total, work),
        Event::Waiting(why) => say(format_args!("  waiting: {why}")),
        _ => {}
    }
}

/// Prints the checks that could not run.
pub fn not_checked(sentences: &[String]) {
    sentences.iter().for_each(|sentence| say(format_args!("not checked: {sentence}")));
}

/// Shows what is about to be done. Nothing may be changed that the user could not see, so a closed pipe fails here.
pub fn preview(what: &str, text: &str, output: Output) -> Result<()> {
    if output == Output::Json {
        say(text.trim_end());
        return Ok(());
    }
    deliver(text).with_context(|| format!("cannot show {what}"))
}

/// Lines whose cells stand in columns. A cell that is longer than `widest` pushes the rest of its own line along.
pub fn columns<const N: usize>(rows: &[[String; N]], widest: usize) -> Vec<String> {
    let width = |at: usize| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0).min(widest);
    let widths: [usize; N] = std::array::from_fn(|at| if at + 1 < N { width(at) } else { 0 });
    let line = |row: &[String; N]| {
        let cells: Vec<String> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ") + "\n"
    };
    rows.iter().map(line).collect()
}

/// Prints why a command failed, and picks its exit status.
pub fn failure(error: &anyhow::Error, output: Output) -> ExitCode {
    match (error.downcast_ref::<FileProblems>(), output) {
        (Some(found), Output::Json) => say_if_failed(json(&json!({"valid": false, "problems": found.to_json()}))),
        (Some(found), Output::Text) => say(found),
        (None, _) => {
            let message = explain(error);
            say(format_args!("error: {message}"));
            if output == Output::Json && !HAS_PRINTED.load(Ordering::Relaxed) {
                say_if_failed(json(&json!({"error": message})));
            }
        }
    }
    ExitCode::from(error.downcast_ref().map_or(if error.is::<UsageError>() { 2 } else { 1 }, |Drift(status)| *status))
}

/// An error with its causes. A use case's message is complete, and its source may quote a secret, so that one is last.
fn explain(error: &anyhow::Error) -> String {
    let mut parts = Vec::new();
    for cause in error.chain() {
        parts.push(cause.downcast_ref().map_or_else(|| cause.to_string(), with_advice));
        if cause.is::<Error>() || cause.is::<RancherError>() {
            break;
        }
    }
    parts.join(": ")
}

/// A use case's error, with the flag that gets past it.
pub fn with_advice(error: &Error) -> String {
    match error {
        Error::Blocked(Blocker::NoNode(_)) => {
            format!("{error}; leave one out with --skip, or if an autoscaler will add a node, add --allow-no-node")
        }
        Error::Blocked(Blocker::CutOff { id, .. }) => {
            format!("{error}\nsee why with `drover doctor {id}`, or add `--skip {id}` to go on without it")
        }
        Error::Finding(rule) => format!("{error}; fix it, or pass it over with `--ignore {rule}`"),
        _ => error.to_string(),
    }
}

fn say_if_failed(printed: Result<()>) {
    printed.unwrap_or_else(|error| say(format_args!("error: {error:#}")));
}

impl FileProblems {
    /// Prints these problems, which are warnings, if there are any.
    pub fn warn(&self) {
        if !self.problems.is_empty() {
            say(self);
        }
    }

    pub fn to_json(&self) -> Vec<Value> {
        let with_file = |problem| {
            let mut value = json!(problem);
            value["file"] = json!(self.file);
            value
        };
        self.problems.iter().map(with_file).collect()
    }
}

impl fmt::Display for FileProblems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // When the list is cut, errors must not be crowded out by warnings.
        let errors_only = self.problems.len() > SHOWN_PROBLEMS && self.problems.has_errors();
        let shown = self.problems.iter().filter(|problem| !errors_only || problem.severity == Severity::Error);
        let mut lines: Vec<String> = (shown.take(SHOWN_PROBLEMS))
            .map(|problem| {
                let place = problem.position.map(|Position { line, column }| format!(":{line}:{column}"));
                let severity = if problem.severity == Severity::Error { "error" } else { "warning" };
                format!("{}{}: {severity}: {problem}", self.file, place.unwrap_or_default())
            })
            .collect();
        if let rest @ 1.. = self.problems.len() - lines.len() {
            lines.push(format!("{}: and {rest} more; `drover validate --output json` lists them all", self.file));
        }
        f.write_str(&lines.join("\n"))
    }
}

impl fmt::Display for UsageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for Drift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Rancher differs from the file")
    }
}

impl std::error::Error for Drift {}
impl std::error::Error for FileProblems {}
impl std::error::Error for UsageError {}
