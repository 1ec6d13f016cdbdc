//! Rules on what Rancher holds and reports.

use drover_model::{
    draft::Draft,
    file::Agent,
    rancher::{ClusterKind, Observed},
    server::ServerUrl,
    text::{json::Json, yaml},
};

use super::{
    FORCE,
    messages::{self, Milestone},
    signs::{STRICT_CAUSE, STRICT_NEXT},
};
use crate::{
    check::{Case, Component, DUMP_COMMAND, Found, LOG_COMMAND, Level},
    render::{AGENT_NAME, AGENT_NAMESPACE},
    status::{
        applied::{self, Progress, Workload, Workloads},
        overlooked,
        timeline::{self, StageState},
    },
    turtles::fleet,
};

pub fn removing(case: &Case<'_>, found: &mut Found) {
    if case.observed.as_ref().is_some_and(Observed::is_removing) {
        let cause = "It has been deleted. That takes seconds, or about two minutes if Rancher has no tunnel to it.";
        let next = "Wait until it is gone. If it stays for longer, Rancher's log says what it waits for:";
        found
            .add(Level::Error, "Rancher is removing this cluster.", cause, next)
            .run("kubectl --context LOCAL -n cattle-system logs -l app=rancher --tail=500");
    }
}

pub fn server_url(case: &Case<'_>, found: &mut Found) {
    let url = case.url().or_else(|| case.variable("CATTLE_SERVER"));
    if let Some((url, Err(why))) = url.map(|url| (url, url.parse::<ServerUrl>())) {
        let next = "Set Rancher's `server-url` to an address that the cluster can reach, then get a new manifest.";
        found.add(Level::Error, &format!("The server URL is `{url}`."), &format!("No agent can use it: {why}."), next);
    }
}

pub fn strict_without_ca(case: &Case<'_>, found: &mut Found) {
    if case.knows("cacerts") && case.knows("agent-tls-mode") && case.is_strict() && case.server.ca_checksum.is_empty() {
        found.add(Level::Error, "`agent-tls-mode` is `strict`, and `cacerts` is empty.", STRICT_CAUSE, STRICT_NEXT);
    }
}

pub fn token_not_ready(case: &Case<'_>, found: &mut Found) {
    let tokens = case
        .snapshot
        .naming("ClusterRegistrationToken", case.id())
        .filter(|own| ["", own.namespace()].contains(&case.id()));
    let urls: Vec<&str> = tokens.map(|token| token.string("status.manifestUrl")).collect();
    let is_broken = |url: &&str| url.is_empty() || url.contains("{token}");
    if urls.is_empty() || !urls.iter().all(is_broken) || case.is_connected() || case.agent().exists() {
        return;
    }
    let (seen, cause) = if urls.iter().all(|url| url.is_empty()) {
        ("The registration token has no URL yet.", "Rancher fills it in a moment after `server-url` is set.")
    } else {
        (
            "The registration token's URL holds a literal `{token}`.",
            "The value is in a Secret, and only Rancher's own API fills it in.",
        )
    };
    let next = "Do not use the token's commands. This waits for it, and prints a manifest that works:";
    found.add(Level::Warning, seen, cause, next).run("drover connect CLUSTER_NAME --print");
}

pub fn invalid_setting(case: &Case<'_>, found: &mut Found) {
    let Some(observed) = case.observed.as_ref().filter(|_| case.known.cluster.is_none()) else { return };
    let cluster = Draft::cluster_path(0);
    for problem in observed.draft().validate_for(&case.server).err().unwrap_or_default().errors() {
        if Agent::ALL.iter().any(|agent| problem.path.is_within(&cluster.key(agent.key()))) {
            let seen = format!("`{}`: {}.", problem.path.relative_to(&cluster).unwrap_or_default(), problem.message);
            found.add(
                Level::Error,
                &seen,
                "Rancher saves such a setting, and fails when it deploys it.",
                "Correct it or remove it.",
            );
        }
    }
}

pub fn not_applied(case: &Case<'_>, found: &mut Found) {
    let Some(observed) = &case.observed else { return };
    if overlooked::is_overlooked(observed) {
        found
            .add(
                Level::Error,
                "Cluster agent: its settings are saved but not applied.",
                "This release of Rancher overlooks an override that is added beside another, or removed from beside one.",
                "Force a deploy. Saving the cluster with Drover does that, and so does this:",
            )
            .run(FORCE);
    }
    let deployment = yaml::value(case.snapshot.object("Deployment", AGENT_NAMESPACE, AGENT_NAME));
    let workload =
        if deployment.has("status.observedGeneration") { Workload::Seen(&deployment, &[]) } else { Workload::Unseen };
    let is_explained = found.list.iter().any(|finding| finding.severity == Level::Error);
    for state in
        applied::agents(&case.server, observed, None, Workloads { cluster_agent: workload, ..Workloads::default() })
            .into_iter()
            .filter(|_| !is_explained)
    {
        let seen = format!("{}: {}.", state.agent.title(), state.detail);
        if state.progress == Progress::Failed {
            let next = "Fix what the message names. Rancher tries again by itself.";
            found.add(Level::Error, &seen, "The cluster refused the manifest that Rancher applied.", next);
        } else if state.progress == Progress::Pending {
            let cause = "Its settings are saved but not applied. They may only be on their way.";
            found
                .add(Level::Unsettled, &seen, cause, "If this lasts for minutes, check again with the output of:")
                .run(DUMP_COMMAND);
        }
    }
}

pub fn fleet_owner(case: &Case<'_>, found: &mut Found) {
    const FLEET: &str = "fleet.cattle.io";
    if case.kind() != Some(ClusterKind::Capi) {
        return;
    }
    let clusters: Vec<_> =
        case.snapshot.naming(FLEET, fleet::source(case.management_json()).1).map(yaml::value).collect();
    let Some(problem) = fleet::owner(case.management_json(), &clusters).problem() else { return };
    if case.snapshot.has(FLEET) {
        let cause =
            "Exactly one of Rancher and the Cluster API add-on provider for Fleet (CAAPF) must own its Fleet agent.";
        let next = "See which of them is installed, and give the cluster one owner.";
        found.add(Level::Warning, &format!("The cluster {problem}."), cause, next).run("drover turtles status");
    } else {
        let cause = "It has no Fleet agent unless the Cluster API add-on provider for Fleet (CAAPF) deploys one.";
        let seen = "The cluster is marked as externally managed, and Fleet's clusters were not seen.";
        let finding = found.add(Level::Unsettled, seen, cause, "Check again with the output of:");
        finding.run("kubectl --context LOCAL get clusters.fleet.cattle.io -A -o yaml");
    }
}

/// The last word, for a cluster that is not known to be well when no rule has said why.
pub fn undiagnosed(case: &Case<'_>, found: &mut Found) {
    const WAITING: [&str; 2] = ["Waiting for API to be available", "Cluster agent is not connected"];
    // None of these takes away a connection: a setting that cannot be deployed leaves the old agent running.
    const BESIDE_THE_POINT: [&str; 4] = ["invalid-setting", "not-applied", "cloud-drift", "cleanup-job"];
    let is_cut_off =
        case.observed.as_ref().is_some_and(|observed| observed.has_connected() && !observed.is_connected());
    let is_answered = |finding: &crate::check::Finding| {
        let is_cause = finding.severity == Level::Error && !(is_cut_off && BESIDE_THE_POINT.contains(&finding.rule));
        is_cause || messages::is_sign(finding.rule)
    };
    if found.list.iter().any(is_answered) || found.has("token-not-ready") {
        return;
    }
    let pods = || Component::ALL[..3].iter().flat_map(|component| case.snapshot.pods(*component));
    let mut waits = pods().filter_map(|pod| {
        let reason =
            pod.list("status.containerStatuses").iter().find_map(|own| own.at("state.waiting").entry("reason"));
        Some((pod, reason.or((pod.string("status.phase") == "Pending").then_some("Pending"))?))
    });
    if let Some((pod, reason)) = waits.next() {
        let seen = format!("The pod `{}` is not running: `{reason}`.", pod.name());
        let verb = if reason == "CrashLoopBackOff" { "logs --previous" } else { "describe pod" };
        let [namespace, name] = [pod.namespace(), pod.name()].map(drover_model::text::shell_word);
        let command = format!("kubectl --context CONTEXT -n {namespace} {verb} {name}");
        return found
            .add(Level::Unsettled, &seen, "Nothing that was seen says why.", "Check again with the output of:")
            .run(&command);
    }
    let milestone = messages::milestone(case.snapshot);
    let lines = || case.snapshot.logs.iter().flatten();
    let quoted = WAITING.into_iter().find(|text| lines().any(|line| line.contains(text)));
    let mut seen = match &case.observed {
        Some(observed) if timeline::is_active(observed) => return,
        Some(observed) => {
            let stages = timeline::stages(observed);
            let done = stages.iter().take_while(|stage| stage.state == StageState::Done).last();
            let message = |name| {
                Some(&observed.management().status.conditions.get(name)?.message).filter(|text| !text.is_empty())
            };
            let says = ["Ready", "Waiting", "Provisioned", "Updated"].into_iter().find_map(message);
            let says = says.map(|text| format!(" Rancher says `{text}`.")).unwrap_or_default();
            format!("It is not Active. The last stage reached: {}.{says}", done.map_or("", |stage| stage.title))
        }
        None if quoted.is_some() => format!("Rancher says `{}`.", quoted.unwrap_or_default()),
        None if milestone == Some(Milestone::Connected) || case.agent_has_connected() && milestone.is_none() => return,
        None => "Nothing shows that the agent is connected.".into(),
    };
    if case.is_running(Component::Cluster) {
        seen += " The agent's pod is running.";
    }
    seen += match milestone {
        Some(Milestone::Reached) => " Its log ends after it has reached Rancher's address.",
        Some(Milestone::Dialling) => " Its log ends as it opens the tunnel.",
        Some(Milestone::Connected) => " Its log says that the tunnel is open.",
        None => "",
    };
    let (cause, command) = match case.kind() {
        Some(ClusterKind::Custom | ClusterKind::NodeDriver) if !case.agent().exists() => (
            "The nodes may not have joined. Only the log of Rancher's agent on a node tells.",
            "journalctl -u rancher-system-agent",
        ),
        Some(ClusterKind::Registered)
            if case.observed.as_ref().is_some_and(|observed| !observed.has_connected()) && !case.agent().exists() =>
        {
            (
                "Rancher has yet to reach it. Compare its name, its place and its credential with the cloud's; \
             they cannot be edited, so a wrong one means detaching the cluster and registering it again.",
                "kubectl --context LOCAL -n cattle-system logs -l ke.cattle.io/operator --tail=200",
            )
        }
        _ if milestone.is_some() => (
            "The agent's log names no known failure, so the cause may be on Rancher's side.",
            "kubectl --context LOCAL -n cattle-system logs -l app=rancher --tail=500",
        ),
        _ if case.agent().exists() || case.observed.as_ref().is_some_and(|observed| observed.has_connected()) => {
            ("The pod can be Running and still not connected. Check its log.", LOG_COMMAND)
        }
        _ => ("The agent was not seen. It may not be there yet, or be unable to start or to connect.", DUMP_COMMAND),
    };
    found.add(Level::Unsettled, &seen, cause, "Check again with the output of:").run(command);
}
