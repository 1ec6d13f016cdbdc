//! Rules on where the pods can run.

use drover_model::text::{shell_word, wording::count};

use super::signs::{AUTOPILOT_CAUSE, AUTOPILOT_NEXT};
use crate::check::{
    Case, Component, DUMP_COMMAND, Found, Level,
    machine::Machine,
    placement::{Group, Obstacle, keep_off_windows, smallest},
    snapshot::ALL_PODS,
};

/// What it means for each component to have no node.
fn loss(component: Component) -> &'static str {
    match component {
        Component::Cluster => {
            "A new pod cannot be scheduled. If an old one runs, the cluster disconnects when that stops."
        }
        Component::Fleet => "Without its agent, Fleet deploys nothing to the cluster.",
        Component::Webhook => {
            "Without the webhook, Rancher's own resources go unchecked, or changes to namespaces are refused."
        }
        Component::Helm => "These pods install the webhook and every chart, and no setting of a cluster reaches them.",
    }
}

pub fn no_node(case: &Case<'_>, found: &mut Found) {
    for trial in case.trials.iter().filter(|trial| trial.fits.is_empty()) {
        let component = trial.requirements.component;
        let reasons = trial
            .groups
            .iter()
            .take(3)
            .map(|group| format!("{}: {}", count(group.machines.len(), "node"), group.reason));
        let more = if trial.groups.len() > 3 { ". There are more reasons" } else { "" };
        let seen = format!("{}: no node fits. {}{more}.", component.title(), reasons.collect::<Vec<_>>().join(". "));
        let cause = loss(component);
        if !case.snapshot.has(ALL_PODS) && trial.groups.iter().any(|group| group.obstacles == [Obstacle::PodAffinity]) {
            let cause = "It must run beside other pods, and those were not seen.";
            found.add(Level::Unsettled, &seen, cause, "Add the cluster's pods to the evidence.").run(DUMP_COMMAND);
            continue;
        }
        let level =
            if matches!(component, Component::Cluster | Component::Fleet) { Level::Error } else { Level::Warning };
        match smallest(trial, &case.server.version, &|_, _| true) {
            Some((group, _, Some(fix))) => {
                let next = format!("The fix below removes this one obstacle: {}.", group.reason);
                found.add(level, &seen, cause, &next).fix = Some(fix);
            }
            Some((group, machine, None)) => {
                let next = match component {
                    Component::Helm => "Add a Linux node without taints, or take them off one:",
                    _ => {
                        "Before Rancher 2.15, give it `tolerations` under the key `rancher-webhook` of the ConfigMap \
                          `cattle-system/rancher-config`. Or add a Linux node without taints, or take them off one:"
                    }
                };
                let taints = group.obstacles.iter().filter_map(Obstacle::taint);
                let taints: String = taints.map(|taint| format!(" {}", shell_word(&format!("{taint}-")))).collect();
                let command = format!("kubectl --context CONTEXT taint node {}{taints}", shell_word(&machine.name));
                found.add(level, &seen, cause, next).run(&command);
            }
            None => {
                let next = "No setting fixes this. Add a Linux node, or bring one back: uncordon it, make room on it, \
                            or find out why it is not ready.";
                found.add(level, &seen, cause, next).run("kubectl --context CONTEXT describe nodes");
            }
        }
    }
}

pub fn spot_only(case: &Case<'_>, found: &mut Found) {
    // An affinity that chooses spot nodes is the user's own requirements.
    let is_steady = |group: &Group<'_>, machine: &Machine| {
        !machine.is_spot && group.obstacles.iter().all(|obstacle| matches!(obstacle, Obstacle::Taint(_)))
    };
    for trial in case.trials.iter().filter(|own| !own.fits.is_empty() && own.fits.iter().all(|machine| machine.is_spot))
    {
        if let Some((group, _, Some(fix))) = smallest(trial, &case.server.version, &is_steady) {
            let seen = format!("{}: it runs, but only on spot nodes.", trial.requirements.component.title());
            let cause =
                format!("The cloud can take those away at any time, and on-demand nodes have {}.", group.reason);
            found.add(Level::Warning, &seen, &cause, "Use the fix, so that it can run on those too.").fix = Some(fix);
        }
    }
}

pub fn windows(case: &Case<'_>, found: &mut Found) {
    for trial in &case.trials {
        let windows = trial.fits.iter().filter(|machine| machine.is_windows).count();
        if windows > 0 {
            let level = if windows == trial.fits.len() { Level::Error } else { Level::Warning };
            let seen = format!(
                "Cluster agent: it may be put on {} with Windows, where it cannot start.",
                count(windows, "node")
            );
            let cause = "An affinity override replaces Rancher's whole default, its rule against Windows included.";
            found.add(level, &seen, cause, "Use the fix, which puts that rule back.").fix =
                Some(keep_off_windows(&trial.requirements));
        }
    }
}

pub fn autopilot(case: &Case<'_>, found: &mut Found) {
    if case.snapshot.machines().any(Machine::is_autopilot) {
        let level = if case.is_connected() { Level::Warning } else { Level::Error };
        found.add(level, "The nodes are those of GKE Autopilot.", AUTOPILOT_CAUSE, AUTOPILOT_NEXT);
    }
}

pub fn fargate_only(case: &Case<'_>, found: &mut Found) {
    let is_fargate = case.snapshot.node_count() > 0 && case.snapshot.machines().all(|machine| machine.is_fargate);
    if is_fargate && !(case.is_running(Component::Cluster) && case.is_running(Component::Fleet)) {
        found.add(
            Level::Error,
            "Every node is a Fargate node.",
            "Fargate runs only the pods that one of its profiles selects. A toleration does not help.",
            "Add a node group, or a Fargate profile for the namespaces `cattle-system` and `cattle-fleet-system`.",
        );
    }
}

pub fn unknown(case: &Case<'_>, found: &mut Found) {
    if case.snapshot.node_count() == 0 {
        let cause = "Either the cluster has none yet, or the evidence lacks them. Tables and `describe` do not count.";
        let seen = "No node was seen, so where the pods can run is not known.";
        found.add(Level::Unsettled, seen, cause, "Check again with the output of:").run(DUMP_COMMAND);
    }
}
