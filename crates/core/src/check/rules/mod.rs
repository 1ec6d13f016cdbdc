//! The table of rules, and their functions by what they look at. A new rule is a row here and the function that it
//! names; one for a log message is only a row in [`signs`].

pub mod agent;
pub mod cloud;
pub mod cluster;
pub mod messages;
pub mod nodes;
pub mod rancher;
pub mod signs;

use super::{Case, Found, Question};

/// One row of [`RULES`].
pub(super) struct Rule {
    pub id: &'static str,
    /// The questions that it helps to answer.
    pub answers: &'static [Question],
    pub check: fn(&Case<'_>, &mut Found),
}

const ALWAYS: &[Question] = &[Question::Placement, Question::Before, Question::After];
const BOTH: &[Question] = &[Question::Before, Question::After];
const BEFORE: &[Question] = &[Question::Before];
const AFTER: &[Question] = &[Question::After];

/// Causes come before their symptoms, since a later rule keeps quiet about what an earlier one has explained.
pub(super) const RULES: &[Rule] = &[
    Rule { id: "removing", answers: BOTH, check: rancher::removing },
    Rule { id: "server-url", answers: BOTH, check: rancher::server_url },
    Rule { id: "strict-without-ca", answers: BOTH, check: rancher::strict_without_ca },
    Rule { id: "token-not-ready", answers: BOTH, check: rancher::token_not_ready },
    Rule { id: "invalid-setting", answers: BOTH, check: rancher::invalid_setting },
    Rule { id: "hosts-rancher", answers: BEFORE, check: cluster::hosts_rancher },
    Rule { id: "cleanup-job", answers: BOTH, check: cluster::cleanup_job },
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
    Rule { id: "agent-proxy", answers: AFTER, check: agent::proxy_variables },
    Rule { id: "out-of-memory", answers: AFTER, check: agent::out_of_memory },
    // Each of its own rows has an id.
    Rule { id: "", answers: BOTH, check: messages::known_failures },
    Rule { id: "not-applied", answers: AFTER, check: rancher::not_applied },
    Rule { id: "fleet-owner", answers: AFTER, check: rancher::fleet_owner },
    Rule { id: "cloud-drift", answers: BOTH, check: cloud::drift },
    Rule { id: "agent-missing", answers: AFTER, check: agent::missing },
    Rule { id: "undiagnosed", answers: AFTER, check: rancher::undiagnosed },
];

/// Makes Rancher deploy its agent again, through the tunnel.
const FORCE: &str = "kubectl --context LOCAL annotate --overwrite clusters.management.cattle.io CLUSTER_ID io.cattle.agent.force.deploy=true";
/// Replaces an agent that cannot reach Rancher, and then has Rancher finish it.
const REPAIR: &str = "drover connect CLUSTER_NAME --print | kubectl --context CONTEXT apply -f -\n\
    kubectl --context LOCAL annotate --overwrite clusters.management.cattle.io CLUSTER_ID io.cattle.agent.force.deploy=true";
const REPAIR_NEXT: &str = "Apply Rancher's current manifest this once, then have Rancher deploy its agent again.";

/// The id of every rule.
pub fn rule_ids() -> Vec<&'static str> {
    let mut ids = Vec::new();
    for id in RULES.iter().map(|rule| rule.id).chain(signs::SIGNS.iter().map(|sign| sign.rule)) {
        if !id.is_empty() && !ids.contains(&id) {
            ids.push(id);
        }
    }
    ids
}
