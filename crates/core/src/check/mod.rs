//! Will the agents run there, and why is the cluster not Active? One table of rules over a [`Snapshot`].
//!
//! ```
//! use drover_core::check::{Known, Question, Snapshot, run};
//!
//! let mut snapshot = Snapshot::default();
//! snapshot.read("ERROR: https://rancher.example.com/ping is not accessible (Could not resolve host: rancher)")?;
//! assert_eq!(run(Question::After, &snapshot, Known::default()).findings[0].rule, "dns");
//! # Ok::<(), String>(())
//! ```

pub mod detach;

mod case;
mod dump;
mod finding;
mod guard;
mod machine;
mod objects;
mod placement;
mod report;
mod rules;
mod snapshot;

pub use case::Known;
use case::{Author, Case};
pub use dump::MAX_BYTES;
use finding::Found;
pub use finding::{Finding, Fix, Level};
pub use guard::{counts_pods, stranded};
pub use placement::{Blocked, Component, Placed};
pub use report::Report;
use rules::RULES;
pub use rules::rule_ids;
pub use snapshot::Snapshot;

/// The command whose output holds all that the rules read from a cluster, except logs and the agent's Secret.
pub const DUMP_COMMAND: &str = "kubectl --context CONTEXT get nodes,namespaces,pods,services,deployments,jobs,events,\
                                validatingwebhookconfigurations,mutatingwebhookconfigurations -A -o json";
/// The command that prints the cluster agent's log.
pub const LOG_COMMAND: &str = "kubectl --context CONTEXT -n cattle-system logs -l app=cattle-cluster-agent --tail=200";

/// What is being asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    /// Only where the pods can run.
    Placement,
    /// Will the agents run there?
    Before,
    /// Why is it not Active?
    After,
}

/// Answers `question` for one cluster. Nothing in the answer is a secret.
pub fn run(question: Question, snapshot: &Snapshot, known: Known<'_>) -> Report {
    let case = Case::new(question, snapshot, known);
    let mut found = Found::default();
    for rule in RULES.iter().filter(|rule| rule.answers.contains(&question)) {
        found.rule = rule.id;
        (rule.check)(&case, &mut found);
        // Whatever else is amiss with such a cluster no longer matters.
        if found.has("removing") {
            break;
        }
    }
    Report::new(&case, found.list)
}
