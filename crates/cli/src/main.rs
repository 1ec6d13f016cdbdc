//! The `drover` command. It reads arguments and files and prints results; the use cases are in `drover-ops`.

mod advise;
mod apply;
mod check;
mod confirm;
mod connect;
mod connection;
mod detach;
mod doctor;
mod evidence;
mod files;
mod import;
mod init;
mod input;
mod list;
mod lock;
mod plan;
mod profile;
mod record;
mod render;
mod report;
mod rows;
mod save;
mod serve;
mod turtles;
mod validate;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use connection::block_on;
use report::Output;

/// Bring Kubernetes clusters into Rancher and keep their agents healthy.
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = "Exit status: 0 success, 1 failure or findings, 2 usage error.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How to print the result
    #[arg(long, short, global = true, value_enum, default_value_t, display_order = 100)]
    output: Output,
}

#[derive(Subcommand)]
enum Command {
    Advise(advise::Args),
    Init(init::Args),
    Validate(validate::Args),
    Render(render::Args),
    List(list::Args),
    Export(list::ExportArgs),
    Plan(plan::Args),
    Apply(apply::Args),
    Undo(apply::UndoArgs),
    Import(import::Args),
    Profile(profile::Args),
    Check(check::Args),
    Connect(connect::Args),
    Doctor(doctor::Args),
    Detach(detach::Args),
    Turtles(turtles::Args),
    Serve(serve::Args),
    /// Print the JSON Schema of the cluster file, for editors
    Schema,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(drover completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let Cli { command, output } = Cli::parse();
    let result = match command {
        Command::Advise(args) => advise::run(args, output),
        Command::Init(args) => init::run(args, output),
        Command::Validate(args) => validate::run(&args, output),
        Command::Render(args) => render::run(&args, output),
        Command::List(args) => block_on(list::run(&args, output)),
        Command::Export(args) => block_on(list::export(&args, output)),
        Command::Plan(args) => block_on(plan::run(&args, output)),
        Command::Apply(args) => block_on(apply::run(&args, output)),
        Command::Undo(args) => block_on(apply::undo(&args, output)),
        Command::Import(args) => block_on(import::run(&args, output)),
        Command::Profile(args) => block_on(profile::run(&args, output)),
        Command::Connect(args) => block_on(connect::run(&args, output)),
        Command::Check(args) => block_on(check::run(&args, output)),
        Command::Doctor(args) => block_on(doctor::run(&args, output)),
        Command::Detach(args) => block_on(detach::run(&args, output)),
        Command::Turtles(args) => block_on(turtles::run(&args, output)),
        Command::Serve(args) => block_on(serve::run(&args, output)),
        Command::Schema => report::json(&drover_model::file::schema()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "drover", &mut script);
            report::data(script)
        }
    };
    result.map_or_else(|error| report::failure(&error, output), |()| ExitCode::SUCCESS)
}
