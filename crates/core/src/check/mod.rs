//! Will the agents run there, and why is the cluster not Active? One table of rules over a [`Snapshot`].
//!
//! A new rule is a row in [`RULES`], a function in `rules`, and a fixture in `tests/checks`.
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
mod index;
mod machine;
mod objects;
mod placement;
mod report;
mod rules;
mod scrub;
mod snapshot;

use case::Case;
pub use case::Known;
pub use dump::MAX_BYTES;
use finding::Found;
pub use finding::{Finding, Fix, Level};
pub use guard::{counts_pods, stranded};
pub use placement::{Blocked, Component, Placed};
pub use report::Report;
use rules::{agent, cloud, cluster, messages, nodes, rancher};
pub use snapshot::Snapshot;

/// The command whose output holds all that the rules read from a cluster, except logs and the agent's Secret.
pub const DUMP_COMMAND: &str = "kubectl --context CONTEXT get nodes,namespaces,pods,services,deployments,events,\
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

/// One row of [`RULES`].
struct Rule {
    id: &'static str,
    /// The questions that it helps to answer.
    answers: &'static [Question],
    check: fn(&Case<'_>, &mut Found),
}

const ALWAYS: &[Question] = &[Question::Placement, Question::Before, Question::After];
const BOTH: &[Question] = &[Question::Before, Question::After];
const BEFORE: &[Question] = &[Question::Before];
const AFTER: &[Question] = &[Question::After];

/// Causes come before their symptoms, since a later rule keeps quiet about what an earlier one has explained.
const RULES: &[Rule] = &[
    Rule { id: "server-url", answers: BOTH, check: rancher::server_url },
    Rule { id: "strict-without-ca", answers: BOTH, check: rancher::strict_without_ca },
    Rule { id: "token-not-ready", answers: BOTH, check: rancher::token_not_ready },
    Rule { id: "invalid-setting", answers: BOTH, check: rancher::invalid_setting },
    Rule { id: "hosts-rancher", answers: BEFORE, check: cluster::hosts_rancher },
    Rule { id: "other-server", answers: BOTH, check: agent::other_server },
    Rule { id: "other-cluster", answers: BOTH, check: agent::other_cluster },
    Rule { id: "namespace-terminating", answers: BOTH, check: cluster::terminating },
    Rule { id: "leftover-webhooks", answers: BOTH, check: cluster::leftover_webhooks },
    Rule { id: "pod-security", answers: BOTH, check: cluster::pod_security },
    Rule { id: "kubernetes-version", answers: BOTH, check: cluster::kubernetes_version },
    Rule { id: "autopilot", answers: ALWAYS, check: nodes::autopilot },
    Rule { id: "fargate-only", answers: ALWAYS, check: nodes::fargate_only },
    Rule { id: "no-node", answers: ALWAYS, check: nodes::no_node },
    Rule { id: "spot-only", answers: ALWAYS, check: nodes::spot_only },
    Rule { id: "windows-nodes", answers: ALWAYS, check: nodes::windows },
    Rule { id: "nodes-unknown", answers: BEFORE, check: nodes::unknown },
    Rule { id: "no-proxy", answers: BOTH, check: agent::no_proxy },
    Rule { id: "ca-checksum", answers: AFTER, check: agent::ca_checksum },
    Rule { id: "tls-mode", answers: AFTER, check: agent::tls_mode },
    Rule { id: "agent-image", answers: AFTER, check: agent::image },
    Rule { id: "bootstrap-reapplied", answers: AFTER, check: agent::bootstrap_reapplied },
    Rule { id: "out-of-memory", answers: AFTER, check: agent::out_of_memory },
    // Each of its own rows has an id.
    Rule { id: "", answers: BOTH, check: messages::known_failures },
    Rule { id: "not-applied", answers: AFTER, check: rancher::not_applied },
    Rule { id: "fleet-owner", answers: AFTER, check: rancher::fleet_owner },
    Rule { id: "cloud-drift", answers: BOTH, check: cloud::drift },
    Rule { id: "agent-missing", answers: AFTER, check: agent::missing },
    Rule { id: "undiagnosed", answers: AFTER, check: rancher::undiagnosed },
];

/// Answers `question` for one cluster. Nothing in the answer is a secret.
pub fn run(question: Question, snapshot: &Snapshot, known: Known<'_>) -> Report {
    let case = Case::new(question, snapshot, known);
    let mut found = Found::default();
    for rule in RULES.iter().filter(|rule| rule.answers.contains(&question)) {
        found.rule = rule.id;
        (rule.check)(&case, &mut found);
    }
    Report::new(&case, found.list)
}

/// The id of every rule.
pub fn rule_ids() -> Vec<&'static str> {
    let mut ids = Vec::new();
    for id in RULES.iter().map(|rule| rule.id).chain(rules::signs::SIGNS.iter().map(|sign| sign.rule)) {
        if !id.is_empty() && !ids.contains(&id) {
            ids.push(id);
        }
    }
    ids
}
