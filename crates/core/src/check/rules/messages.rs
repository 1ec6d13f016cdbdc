//! Reads logs, events and conditions for the [signs](super::signs) of known failures, and passes over what has mended.

use drover_model::{
    secret::{self, scrub},
    tree::Node,
};

use super::{
    cluster::ENFORCE,
    signs::{Evidence, SIGNS, Sign},
};
use crate::{
    check::{Case, Component, Found, Level, Snapshot},
    render::AGENT_NAMESPACE,
};

/// The lines on which the agent tells of a failed call to Rancher. Elsewhere the same words are about other hosts.
const DIALS: &str = "is not accessible|Failed to connect to proxy|Remotedialer proxy error|Could not securely connect|\
                     Could not connect to|curl: (|level=fatal";
/// A call to the cluster's own API fails in the same words.
const OWN_API: &str = "/api/v1/|/apis/|443/version";
const LONGEST_QUOTE: usize = 500;

/// How far a log shows the agent to have come.
#[derive(Clone, Copy, PartialEq)]
pub enum Milestone {
    Reached,
    Dialling,
    Connected,
}

struct Hit<'a> {
    /// Its row in [`SIGNS`].
    row: usize,
    line: &'a str,
    /// Whether the agent has tried again since, with an outcome that the log does not tell.
    is_retried: bool,
}

pub fn known_failures(case: &Case<'_>, found: &mut Found) {
    let mut hits: Vec<Hit<'_>> = statements(case).into_iter().filter_map(hit).collect();
    case.snapshot.logs.iter().for_each(|log| hits.extend(standing(log)));
    // An earlier pod's log may stand beside that of the pod that is connected now.
    let ends_connected = |log: &Vec<String>| {
        log.iter().rev().find_map(|line| milestone_of(line)) == Some(Milestone::Connected) && standing(log).is_empty()
    };
    // While a pod fails, the connected one is the old one, which it was to replace.
    let is_failing = case.snapshot.pods(Component::Cluster).next().is_some() && !case.is_running(Component::Cluster);
    let has_mended = !is_failing && case.snapshot.logs.iter().any(ends_connected);
    hits.retain(|hit| {
        !(case.is_connected() && (hit.is_retried || has_mended && SIGNS[hit.row].evidence == Evidence::Dial))
    });
    let enforced = case.snapshot.object("Namespace", "", AGENT_NAMESPACE).label(ENFORCE);
    for (row, sign) in SIGNS.iter().enumerate() {
        let Some(hit) = hits.iter().rfind(|hit| hit.row == row) else { continue };
        let is_explained = match sign.rule {
            "unschedulable" => found.has("no-node") || found.has("fargate-only"),
            "pod-security" => !enforced.is_empty() && hit.line.contains(Component::Cluster.name()),
            "tunnel" => found.list.iter().any(|finding| is_sign(finding.rule)),
            _ => false,
        };
        if is_explained || found.has(sign.rule) {
            continue;
        }
        found.rule = sign.rule;
        let level = if hit.is_retried || sign.evidence == Evidence::Vague { Level::Unsettled } else { Level::Error };
        let clean = scrub(hit.line).replace('`', "'");
        let message = clean.split_once("msg=").map_or(clean.as_str(), |(_, message)| message);
        let seen = format!("`{}`", secret::shortened(message, LONGEST_QUOTE));
        let finding = found.add(level, &seen, cause(case, sign, hit.line), sign.next);
        // While an old pod holds the tunnel, Rancher deploys corrected variables by itself.
        finding.run(if sign.rule == "http-proxy" && case.is_connected() { "" } else { sign.command });
        if hit.is_retried {
            finding.seen += " The agent has tried again since, and the log does not say how that went.";
        }
    }
}

/// Whether a rule reads messages.
pub fn is_sign(rule: &str) -> bool {
    SIGNS.iter().any(|sign| sign.rule == rule)
}

/// The last milestone in the logs. Not every release logs that the tunnel is open, but controllers start only then.
pub fn milestone(snapshot: &Snapshot) -> Option<Milestone> {
    snapshot.logs.iter().flatten().rev().find_map(|line| milestone_of(line))
}

fn milestone_of(line: &str) -> Option<Milestone> {
    let marks = [
        ("/ping is accessible", Milestone::Reached),
        ("Connecting to proxy|Connecting to wss://", Milestone::Dialling),
        ("Connected to proxy|Starting /v1, Kind=|Steve auth startup complete", Milestone::Connected),
    ];
    marks.into_iter().find(|(pattern, _)| matches(pattern, line)).map(|(_, milestone)| milestone)
}

/// The failures in a log that no later line shows to be over.
fn standing(log: &[String]) -> Vec<Hit<'_>> {
    let mut hits: Vec<Hit<'_>> = Vec::new();
    for line in log {
        let Some(milestone) = milestone_of(line) else {
            // The dialer's second line on a failure repeats less of it.
            let is_echo = line.contains("Remotedialer")
                && hits.last().is_some_and(|last| !last.is_retried && is_tunnel(last.line));
            if let Some(hit) = hit(line).filter(|_| !is_echo) {
                hits.retain(|earlier| !(earlier.is_retried && is_tunnel(line)));
                hits.push(hit);
            }
            continue;
        };
        hits.retain_mut(|hit| {
            hit.is_retried = is_tunnel(hit.line);
            match milestone {
                // What others said, such as pasted events, has no place in the order of the log.
                _ if !matches("level=|ERROR:|panic: ", hit.line) && !hit.is_retried => true,
                Milestone::Reached => !hit.line.contains("is not accessible"),
                Milestone::Dialling => hit.is_retried,
                Milestone::Connected => false,
            }
        });
    }
    hits
}

fn is_tunnel(line: &str) -> bool {
    matches("Failed to connect to proxy|Remotedialer", line)
}

fn hit(line: &str) -> Option<Hit<'_>> {
    let is_dial = matches(DIALS, line) && !matches(OWN_API, line);
    // Newer curl has the same words for a refusal and a timeout, but says how long it waited.
    let waited = line.split_once(" after ").and_then(|(_, rest)| rest.split_once(" ms: Could")?.0.parse::<u32>().ok());
    // Where curl names another host than the one that it was to call, that is its proxy.
    let dialled = line
        .split_once("(Failed to connect to ")
        .and_then(|(called, rest)| Some((called, rest.split_once(" port ")?.0)));
    let judged = match dialled {
        Some((called, host)) if !called.contains(host) => "proxyconnect",
        _ if waited.is_some_and(|millis| millis > 10_000) => "timed out",
        _ => line,
    };
    let row =
        SIGNS.iter().position(|sign| (is_dial || sign.evidence != Evidence::Dial) && matches(sign.pattern, judged))?;
    // A working agent logs what its controllers meet anywhere in the cluster.
    let is_logged = line.contains("level=") || line.contains(".go:") && line.contains("] ");
    let is_chatter = is_logged
        && matches!(
            SIGNS[row].rule,
            "admission" | "leftover-webhooks" | "image-pull" | "unschedulable" | "out-of-memory" | "pod-security"
        );
    // A row of `kubectl get events` names its object, which may be anyone's.
    let object = line
        .split(' ')
        .filter_map(|word| word.split_once('/'))
        .find(|(kind, _)| ["pod", "replicaset", "deployment", "statefulset", "daemonset", "job"].contains(kind));
    let is_foreign = object.is_some_and(|(_, name)| Component::of(name).is_none());
    (!is_chatter && !is_foreign).then_some(Hit { row, line, is_retried: false })
}

/// A pattern is groups joined by `&`, each of fragments joined by `|`. A line needs one fragment of every group.
fn matches(pattern: &str, line: &str) -> bool {
    pattern.split('&').all(|group| group.split('|').any(|fragment| line.contains(fragment)))
}

/// What Kubernetes and Rancher now say is wrong with the components.
fn statements<'a>(case: &'a Case<'_>) -> Vec<&'a str> {
    let conditions =
        case.status().into_iter().flat_map(|status| status.conditions.iter()).filter(|own| own.status != "True");
    let mut said: Vec<&str> = conditions.map(|condition| condition.message.as_str()).collect();
    let running: Vec<Component> = Component::ALL.into_iter().filter(|component| case.is_running(*component)).collect();
    for object in case.snapshot.about_components() {
        let Some(component) = Component::of(object.subject_name()) else { continue };
        let is_live = case.snapshot.is_live(object.subject_name());
        if object.subject().exists() {
            // Events outlive their causes by an hour.
            let is_gone = object.subject().string("kind") == "Pod" && case.snapshot.has("Pod") && !is_live;
            if !is_gone && !running.contains(&component) {
                said.extend([object.string("message"), object.string("note")]);
            }
        } else if object.string("kind") != "Pod" || is_live {
            let is_bad = |own: &&Node| (own.string("status") == "True") == (own.string("type") == "ReplicaFailure");
            said.extend(object.list("status.conditions").iter().filter(is_bad).map(|own| own.string("message")));
            for container in
                object.list("status.containerStatuses").iter().chain(object.list("status.initContainerStatuses"))
            {
                said.extend([container.string("state.waiting.reason"), container.string("state.waiting.message")]);
            }
        }
    }
    said
}

/// In the message on checksums, the first is what the address serves now, and the second is the agent's.
fn cause(case: &Case<'_>, sign: &Sign, line: &str) -> &'static str {
    let known = &case.server.ca_checksum;
    if sign.rule == "ca-checksum" && !known.is_empty() && line.contains(&format!("--ca-checksum ({known})")) {
        "The agent's checksum, the second, is the one that Drover was told is Rancher's. Either that and the agent are \
         both stale, or the address leads to another Rancher."
    } else {
        sign.cause
    }
}
