//! Checks one cluster's own fields, and what its route requires of them.

use super::{agent, cloud, each, env, resources};
use crate::{
    file::{Affinity, Agent, Cluster, OptIn, Route, identity},
    kubernetes::names,
    server::effective,
    setting,
    text::wording::quoted,
    tree::{Path, Problems},
    version::{Capability, Version},
};

/// Checks what the cluster itself says, before any profile applies.
pub(super) fn check(cluster: &Cluster, version: &Version, path: &Path, problems: &mut Problems) {
    problems.check(path.key("name"), name(cluster));
    if let Some(id) = &cluster.id {
        problems.check(path.key("id"), identity::check_id(id, cluster.route()));
    }
    names::labels(&cluster.labels, &path.key("labels"), problems);
    names::annotations(&cluster.annotations, &path.key("annotations"), problems);
    opt_ins(cluster, version, path, problems);
    if let Some(image) = &cluster.agent_image_override {
        problems.check(path.key("agentImageOverride"), image_override(cluster, image));
    }
    for (key, value) in [("fleetWorkspaceName", &cluster.fleet_workspace_name), ("namespace", &cluster.namespace)] {
        if let Some(value) = value {
            problems.check(path.key(key), names::dns_label(value));
        }
    }
    route(cluster, version, path, problems);
    setting::check_unset(cluster, &path.key("unset"), problems);
    registry(cluster, version, &path.key("registry"), problems);
    env::env_vars(cluster.env_vars(), &path.key("agentEnvVars"), problems);
    for agent in Agent::ALL {
        if let Some(settings) = cluster.agent(agent) {
            agent::customization(agent, settings, version, &path.key(agent.key()), problems);
        }
    }
}

/// Checks what can only be judged once profiles apply. `combined` asks for the parts, each valid, to be checked together.
pub fn check_effective(cluster: &Cluster, combined: bool, version: &Version, path: &Path, problems: &mut Problems) {
    let is_custom = cluster.route() == Route::Custom;
    env::effective(cluster.env_vars(), is_custom, version, &path.key("agentEnvVars"), problems);
    for (agent, settings) in Agent::ALL.iter().filter_map(|agent| Some((agent, cluster.agent(*agent)?))) {
        let path = path.key(agent.key());
        if let Some(requirements) = settings.override_resource_requirements.as_ref().filter(|_| combined) {
            let mut together = Problems::default();
            resources::check(requirements, &path.key("overrideResourceRequirements"), &mut together);
            for problem in together.errors() {
                problems.error(problem.path.clone(), format!("with its profiles, {}", problem.message));
            }
        }
        if cluster.route() == Route::Register && settings.override_affinity.as_ref().is_some_and(needs_control_plane) {
            problems
                .error(path.key("overrideAffinity"), "requires a control plane node, and EKS, AKS and GKE have none");
        }
        if settings.tolerations().iter().any(agent::tolerates_every_key) {
            let path = path.key("appendTolerations");
            if is_custom {
                problems.error(path, "Rancher refuses a toleration without a key on this kind of cluster");
            } else {
                let risk = "Rancher's webhook refuses it on the cluster's provisioning twin, which then stops syncing";
                problems.warn(path, format!("a toleration without a key tolerates every taint, and {risk}"));
            }
        }
    }
}

fn needs_control_plane(affinity: &Affinity) -> bool {
    let required = affinity
        .node_affinity
        .as_ref()
        .and_then(|nodes| nodes.required_during_scheduling_ignored_during_execution.as_ref());
    let terms = required.map_or(&[][..], |required| &required.node_selector_terms);
    let roles = effective::control_plane_roles(&Version::newest());
    !terms.is_empty()
        && terms.iter().all(|term| {
            let mut rules = term.match_expressions.iter().flatten();
            rules.any(|rule| roles.contains(&rule.key.as_str()) && matches!(rule.operator.as_str(), "In" | "Exists"))
        })
}

fn name(cluster: &Cluster) -> Result<(), String> {
    let name = &cluster.name;
    match cluster.route() {
        // Cluster API has already accepted this name.
        Route::Capi => names::dns_subdomain(name),
        Route::Existing => names::dns_label(name),
        _ if name == "local" && cluster.id.as_deref() != Some("local") => {
            Err("Rancher's own cluster is `local`".into())
        }
        Route::Custom if identity::is_management_id(name) => Err("Rancher keeps names like c-xxxxx for ids".into()),
        Route::Custom if name.len() == 1 => Err("Rancher requires at least 2 characters".into()),
        _ => names::dns_label(name),
    }
}

fn route(cluster: &Cluster, version: &Version, path: &Path, problems: &mut Problems) {
    let Some(route) = cluster.route else {
        return problems.error(path.key("route"), "required: import, register, capi, custom or existing");
    };
    let present = [
        ("namespace", cluster.namespace.is_some()),
        ("kubernetesVersion", cluster.kubernetes_version.is_some()),
        ("versionManagement", cluster.version_management == Some(true)),
        ("day2Operations", cluster.day2_operations == Some(true)),
    ];
    let present = present.into_iter().filter_map(|(key, is_set)| is_set.then_some(key));
    for key in present.chain(cluster.clouds().map(|cloud| cloud.key())).filter(|key| !route.takes(key)) {
        let owner = Route::ALL.into_iter().find(|other| other.takes(key)).unwrap_or_default();
        problems.error(path.key(key), format!("belongs to route `{}`, not `{}`", owner.key(), route.key()));
    }
    match route {
        Route::Register => cloud::check(cluster, version, path, problems),
        Route::Custom => {
            let release = cluster.kubernetes_version.as_deref().unwrap_or_default();
            problems.check(path.key("kubernetesVersion"), kubernetes_release(release));
        }
        Route::Import | Route::Capi | Route::Existing => {}
    }
}

fn opt_ins(cluster: &Cluster, version: &Version, path: &Path, problems: &mut Problems) {
    for opt_in in OptIn::ALL {
        let (key, choice) = (opt_in.key(), cluster.opt_in(opt_in));
        if choice == Some(true) && cluster.route().takes(key) {
            problems.check(path.key(key), version.require(opt_in.capability()));
        }
        // Files that Drover has exported may choose day-2 operations by the annotation.
        let may_be_annotated = opt_in == OptIn::Day2Operations && choice.is_none();
        if cluster.annotations.contains_key(opt_in.annotation()) && !may_be_annotated {
            problems.error(path.key("annotations").key(opt_in.annotation()), format!("set `{key}` instead"));
        }
    }
    let lacks_controller = cluster.route() == Route::Import && cluster.version_management != Some(true);
    if cluster.day2_operations == Some(true) && lacks_controller && version.has(Capability::Day2Operations) {
        let message = "these need the upgrade controller, which Rancher installs only with `versionManagement: true`";
        problems.warn(path.key("day2Operations"), message);
    }
}

fn image_override(cluster: &Cluster, image: &str) -> Result<(), String> {
    if cluster.route() == Route::Custom {
        return Err("a custom cluster has no such field; Rancher's setting `agent-image` applies to it".into());
    }
    names::image(image)
}

fn kubernetes_release(release: &str) -> Result<(), String> {
    const EXAMPLE: &str = "an RKE2 or K3s release such as v1.33.5+rke2r1 or v1.33.5+k3s1";
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|c| c.is_ascii_digit());
    let parts = release.strip_prefix("v1.").and_then(|rest| rest.split_once('+')).and_then(|(numbers, build)| {
        let (minor, patch) = numbers.split_once('.')?;
        Some([minor, patch, build.strip_prefix("rke2r").or_else(|| build.strip_prefix("k3s"))?])
    });
    match parts {
        Some(parts) if parts.into_iter().all(is_number) => Ok(()),
        _ if release.is_empty() => {
            Err(format!("required: {EXAMPLE}; to edit a cluster that Rancher has, use route `existing`"))
        }
        _ => Err(format!("{} is not {EXAMPLE}", quoted(release))),
    }
}

fn registry(cluster: &Cluster, version: &Version, path: &Path, problems: &mut Problems) {
    let Some(registry) = &cluster.registry else { return };
    let may_be_custom = matches!(cluster.route(), Route::Custom | Route::Existing);
    // A custom cluster's registry is part of its RKE2 or K3s configuration, which every release has.
    let supported = if may_be_custom { Ok(()) } else { version.require(Capability::ClusterRegistry) };
    problems.check(path.key("url"), supported.and_then(|()| names::registry(&registry.url)));
    for (path, name) in each(&registry.pull_secrets, path.key("pullSecrets")) {
        let supported = crate::file::identity::takes_registry_login(cluster, version);
        problems.check(path, supported.and_then(|()| names::dns_subdomain(name)));
    }
}
