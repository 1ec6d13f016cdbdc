//! Rules on the cluster that the agents are to run in.

use drover_model::{rancher::ClusterKind, text::shell_word, tree::Node};

use super::signs::{EXEMPT_NEXT, POD_SECURITY_CAUSE, WEBHOOK_CAUSE};
use crate::{
    check::{
        Case, Component, Found, Level,
        detach::{CLEAN_UP, DELETE_JOB, DELETE_WEBHOOKS},
        snapshot::WEBHOOKS,
    },
    render::{AGENT_NAMESPACE, CLEANUP_JOB},
};

pub const ENFORCE: &str = "pod-security.kubernetes.io/enforce";

pub fn hosts_rancher(case: &Case<'_>, found: &mut Found) {
    if case.snapshot.object("Service", AGENT_NAMESPACE, "rancher").exists() && case.kind() != Some(ClusterKind::Local) {
        found.add(
            Level::Error,
            "The cluster has a Service `rancher` in `cattle-system`.",
            "It hosts a Rancher, which an agent would fight with over the same resources.",
            "Check that this is the cluster that you meant. The CLI goes on all the same with `--ignore hosts-rancher`.",
        );
    }
}

pub fn cleanup_job(case: &Case<'_>, found: &mut Found) {
    let has_ended =
        |job: &Node| ["Complete", "Failed"].iter().any(|name| job.condition(name).string("status") == "True");
    let job = case.snapshot.all("Job").find(|job| job.name().starts_with(CLEANUP_JOB) && !has_ended(job));
    // A dump may hold pods and no Jobs.
    let pod =
        || case.snapshot.live_pods().find(|pod| pod.namespace() == "default" && pod.name().starts_with(CLEANUP_JOB));
    let Some(object) = job.or_else(pod) else { return };
    let seen = format!("Rancher's clean-up {} `default/{}` has not finished.", object.string("kind"), object.name());
    let cause = "Rancher started it when this cluster was deleted there. A minute after it gets a node, it deletes \
                 `cattle-system` with whichever agent is in it. It tolerates no taint, so it can wait for months.";
    let next = "Delete it with its rights. If the cluster has no new agent yet, you can also wait until it is gone.";
    found.add(Level::Error, &seen, cause, next).run(DELETE_JOB.command);
}

pub fn terminating(case: &Case<'_>, found: &mut Found) {
    for name in Component::NAMESPACES {
        let namespace = case.snapshot.object("Namespace", "", name);
        if namespace.string("status.phase") != "Terminating" && !namespace.has("metadata.deletionTimestamp") {
            continue;
        }
        let is_holder = |object: &&Node| {
            let is_there = object.namespace() == name || std::ptr::eq(*object, namespace);
            is_there && !object.list("metadata.finalizers").is_empty()
        };
        let (mut seen, mut commands) = (format!("The namespace `{name}` is Terminating."), Vec::new());
        for object in case.snapshot.objects().filter(is_holder).take(5) {
            let (kind, finalizers) = (object.string("kind"), object.list("metadata.finalizers"));
            let finalizers: Vec<&str> = finalizers.iter().map(Node::as_str).collect();
            seen += &format!(" {kind} `{}` has the finalizer `{}`.", object.name(), finalizers.join("`, `"));
            let group = object.string("apiVersion").split_once('/').map(|(group, _)| format!(".{group}"));
            let target = format!("{}{}/{}", kind.to_ascii_lowercase(), group.unwrap_or_default(), object.name());
            commands.push(format!(
                "kubectl --context CONTEXT -n {name} patch {} --type=merge -p '{{\"metadata\":{{\"finalizers\":null}}}}'",
                shell_word(&target)
            ));
        }
        for condition in namespace.list("status.conditions").iter().filter(|own| own.string("status") == "True") {
            seen += &format!(" {}.", condition.string("message"));
        }
        if commands.is_empty() {
            let cause = "Nothing can be created in it until it is gone. What holds it was not seen.";
            found.add(Level::Error, &seen, cause, "List what is left in it, and check again with that output.").run(
                &format!(
                    "kubectl --context CONTEXT -n {name} get -o yaml \"$(kubectl --context CONTEXT api-resources \
                 --namespaced --verbs=list -o name | paste -sd, -)\""
                ),
            );
        } else {
            let cause = "Nothing can be created in it until it is gone, and a finalizer waits for its controller.";
            let next = "If that controller was removed with an earlier Rancher, take the finalizer off.";
            found.add(Level::Error, &seen, cause, next).run(&commands.join("\n"));
        }
    }
}

pub fn leftover_webhooks(case: &Case<'_>, found: &mut Found) {
    let snapshot = case.snapshot;
    let kinds = ["ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"];
    let calls_service =
        |own: &Node| own.exists() && !own.list("webhooks").iter().any(|hook| hook.has("clientConfig.url"));
    let is_configured = kinds.iter().any(|kind| calls_service(snapshot.object(kind, "", WEBHOOKS)));
    if !is_configured || snapshot.object("Service", AGENT_NAMESPACE, Component::Webhook.name()).exists() {
        return;
    }
    // A dump may hold only one namespace, and what it lacks then proves nothing.
    let has_namespace = |name| snapshot.object("Namespace", "", name).exists();
    let lacks_namespace = has_namespace("default") && has_namespace("kube-system") && !has_namespace(AGENT_NAMESPACE);
    let (level, seen) = if snapshot.has("Service") || lacks_namespace {
        (Level::Error, "The webhook configurations `rancher.cattle.io` exist, and their Service is gone.")
    } else if snapshot.template(Component::Webhook).exists() || case.is_connected() {
        return;
    } else {
        (Level::Unsettled, "The webhook configurations `rancher.cattle.io` exist, and their Service was not seen.")
    };
    // Only a cluster that no Rancher uses may lose its agent and its namespaces.
    let is_used =
        case.agent().exists() || case.is_connected() || snapshot.object("Service", AGENT_NAMESPACE, "rancher").exists();
    let (next, steps) = if !is_used && (lacks_namespace || level == Level::Error && snapshot.has("Deployment")) {
        (
            "Clean up in this order. If the second command finds a Service, the cluster hosts a Rancher: stop.",
            &CLEAN_UP[..],
        )
    } else {
        (
            "If the Service is gone, delete the configurations before all else. A running webhook makes new ones.",
            &[DELETE_WEBHOOKS][..],
        )
    };
    let look = "kubectl --context CONTEXT -n cattle-system get service rancher-webhook";
    let commands = (level == Level::Unsettled).then_some(look).into_iter().chain(steps.iter().map(|step| step.command));
    found.add(level, seen, WEBHOOK_CAUSE, next).run(&commands.collect::<Vec<_>>().join("\n"));
}

pub fn pod_security(case: &Case<'_>, found: &mut Found) {
    let is_restricted = |name: &&str| case.snapshot.object("Namespace", "", name).label(ENFORCE) == "restricted";
    let names: Vec<&str> = Component::NAMESPACES.into_iter().filter(is_restricted).collect();
    let marks = case.server.namespace_options.as_ref().and_then(|options| options.labels.as_ref()?.get(ENFORCE));
    if marks.is_some_and(|level| level == "restricted") {
        let seen = "Rancher labels the namespaces that it creates with Pod Security `restricted`.";
        found.add(Level::Error, seen, POD_SECURITY_CAUSE, "Take that label out of `RANCHER_NAMESPACE_OPTIONS`.");
    } else if !names.is_empty() {
        let seen = format!("Pod Security `restricted` is enforced in `{}`.", names.join("` and `"));
        let command =
            format!("kubectl --context CONTEXT label --overwrite namespace {} {ENFORCE}=privileged", names.join(" "));
        found.add(Level::Error, &seen, POD_SECURITY_CAUSE, EXEMPT_NEXT).run(&command);
    }
}

pub fn kubernetes_version(case: &Case<'_>, found: &mut Found) {
    let minor = |version: &str| version.split('.').nth(1)?.parse::<u32>().ok();
    // No kubelet is newer than its API server.
    let newest_kubelet = || case.snapshot.machines().filter_map(|machine| minor(&machine.kubelet)).max();
    let running = case.status().and_then(|status| minor(&status.version.as_ref()?.git_version)).or_else(newest_kubelet);
    let range = case.server.version.kubernetes().filter(|_| case.knows_version);
    if let Some((running, range)) = running.zip(range).filter(|(running, range)| !range.contains(running)) {
        let (version, oldest, newest) = (&case.server.version, range.start(), range.end());
        found.add(
            Level::Warning,
            &format!(
                "The cluster runs Kubernetes 1.{running}, and Rancher {version} supports 1.{oldest} to 1.{newest}."
            ),
            "Rancher does not refuse it, but its charts may refuse to install.",
            if running > *newest { "Upgrade Rancher." } else { "Upgrade the cluster." },
        );
    }
}
