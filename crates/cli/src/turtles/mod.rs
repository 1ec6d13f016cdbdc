//! `drover turtles`.

mod show;

use std::{env, time::Duration};

use anyhow::{Context, Result, ensure};
use drover_core::turtles::{self, Found, Install, Plan, Task};
use drover_model::version::Version;
use drover_ops::{Consents, Event, turtles::STEP_TIMEOUT};

use crate::{
    confirm, connection,
    report::{self, Output, UsageError},
};

/// Install, check and remove Rancher Turtles, and import Cluster API clusters
#[derive(clap::Args)]
#[command(after_help = "Examples:
  drover turtles status
  drover turtles install --dry-run
  drover turtles install --offline v2.12.3 --context rancher > install.sh
  drover turtles import edge-1 --namespace stores
  drover turtles fleet rancher")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show Turtles' parts, and each Cluster API cluster with its Fleet owner; exit with 1 on a problem
    Status(connection::Args),
    /// Set Turtles up, or finish doing so
    Install {
        #[command(flatten)]
        choices: Choices,
        #[command(flatten)]
        how: How,
    },
    /// Print the values file of Turtles' chart, without connecting
    Values {
        /// Rancher's version, such as v2.12.3
        rancher: Version,
        #[command(flatten)]
        choices: Choices,
    },
    /// Import a Cluster API cluster, or a whole namespace, and follow it to Active
    Import {
        /// The Cluster API cluster
        #[arg(required_unless_present = "all")]
        name: Option<String>,
        /// Its namespace
        #[arg(long, short, default_value = "default")]
        namespace: String,
        /// Every cluster of the namespace, now and later
        #[arg(long, conflicts_with = "name")]
        all: bool,
        #[command(flatten)]
        how: How,
    },
    /// Give the Fleet agents of all imported clusters one owner
    Fleet {
        /// The owner
        owner: Owner,
        #[command(flatten)]
        how: How,
    },
    /// Make way for the built-in Turtles, just before upgrading Rancher to 2.13
    HandOver(How),
    /// Uninstall Turtles, and give Rancher its own Cluster API controller back
    Remove(How),
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Owner {
    Rancher,
    /// The Cluster API add-on provider for Fleet
    Caapf,
}

#[derive(clap::Args)]
struct Choices {
    /// The chart's version [default: the newest for this Rancher]
    #[arg(long, value_name = "VERSION")]
    chart_version: Option<String>,
    /// Use the Cluster API operator that you run (Turtles 0.21 and earlier)
    #[arg(long)]
    own_operator: bool,
    /// Offline, install cert-manager too; connected, that happens if it is missing
    #[arg(long)]
    with_cert_manager: bool,
    /// Your own variables Secret, in Cluster API's namespace
    #[arg(long, value_name = "NAME")]
    secret: Option<String>,
    /// Pass this environment variable on to Cluster API; may be repeated
    #[arg(long, value_name = "NAME")]
    variable: Vec<String>,
    /// Who deploys Fleet agents, where there is a choice [default: rancher]
    #[arg(long, value_name = "OWNER")]
    fleet: Option<Owner>,
}

#[derive(clap::Args)]
struct How {
    /// Show the plan, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    confirm: confirm::Args,
    /// How long one step may take
    #[arg(long, value_name = "SECONDS", default_value_t = STEP_TIMEOUT.as_secs())]
    timeout: u64,
    /// Do not connect: print Helm and kubectl commands for a Rancher of this version
    #[arg(long, value_name = "VERSION", requires = "context")]
    offline: Option<Version>,
    /// The kubeconfig context of Rancher's own cluster, for those commands
    #[arg(long, requires = "offline")]
    context: Option<String>,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: &Args, output: Output) -> Result<()> {
    let (task, how) = match &args.command {
        Command::Status(connection) => {
            return show::status(&connection.open().await?.turtles(None).await?.status(), output);
        }
        Command::Values { rancher, choices } => {
            let values = offline(rancher, &choices.task(false)?)?.values();
            let values =
                values.with_context(|| format!("Rancher {rancher} has Turtles built in, and needs no values"))?;
            return report::document("values", values, output);
        }
        Command::Install { choices, how } => (choices.task(how.offline.is_none())?, how),
        Command::Import { name, namespace, how, .. } => {
            (Task::Import { namespace: namespace.clone(), name: name.clone() }, how)
        }
        Command::Fleet { owner, how } => (Task::Fleet(*owner == Owner::Caapf), how),
        Command::HandOver(how) => (Task::HandOver, how),
        Command::Remove(how) => (Task::Remove, how),
    };
    if let (Some(version), Some(context)) = (&how.offline, &how.context) {
        return report::document("script", offline(version, &task)?.script(context), output);
    }
    let rancher = how.connection.open().await?;
    let proposal = drover_ops::turtles::prepare(&rancher, &task).await?;
    let plan = proposal.plan();
    show::plan(plan, output)?;
    if how.dry_run {
        return Ok(());
    }
    let question = plan.writes().then(|| format!("Make these changes in {}?", rancher.server().url));
    let consents = how.confirm.consent(&proposal.review(), Consents::default(), question)?;
    let print_progress = |event: Event<'_>| match event {
        Event::Step(index) => {
            report::say(format_args!("{}/{}: {}", index + 1, plan.steps.len(), plan.steps[index].title))
        }
        other => report::event(other),
    };
    drover_ops::turtles::run(&rancher, &proposal, consents, Duration::from_secs(how.timeout), &print_progress).await?;
    if !plan.steps.is_empty() {
        report::say("done");
    }
    Ok(())
}

impl Choices {
    /// Values come from the environment, so that they are in no command line. A script reads them when it runs.
    fn task(&self, needs_values: bool) -> Result<Task> {
        let variable = |name: &String| {
            ensure!(
                !name.contains('='),
                UsageError("--variable takes a name; its value comes from the environment".into())
            );
            let value = if needs_values { env::var(name) } else { Ok(String::new()) };
            let value =
                value.map_err(|_| UsageError(format!("--variable {name}: the environment has no such text")))?;
            Ok((name.clone(), value))
        };
        Ok(Task::Install(Install {
            version: self.chart_version.clone().unwrap_or_default(),
            has_own_operator: self.own_operator,
            lacks_cert_manager: self.with_cert_manager,
            secret: self.secret.clone().unwrap_or_default(),
            variables: self.variable.iter().map(variable).collect::<Result<_>>()?,
            caapf: self.fleet.map(|owner| owner == Owner::Caapf),
        }))
    }
}

fn offline(version: &Version, task: &Task) -> Result<Plan> {
    turtles::plan(&Found::offline(version.clone()), task).map_err(anyhow::Error::msg)
}
