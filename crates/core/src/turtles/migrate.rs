//! Gives Fleet one owner: sets the gate and the provider together, and moves the clusters that are already imported.

use drover_model::{text::json::Json, version::Capability};
use serde_json::Value;

use super::{
    Action, CAAPF_FINALIZER, Found, Kind, Planner, Release, caapf,
    fleet::{self, EXTERNALLY_MANAGED, RANCHERS_LABEL},
    found::{key, label, place},
    import, install,
    step::nested,
};
use crate::render::CLEANUP_JOB_EFFECT;

pub(super) fn plan(planner: &mut Planner, to_caapf: bool) -> Result<(), String> {
    let (found, release) = (planner.found, planner.found.release());
    if !found.is_offline && !found.has_turtles() {
        return Err("Turtles does not run in this Rancher; install it first".into());
    } else if release.gate().is_none() && to_caapf != release.always_annotates() {
        return Err(no_choice(release));
    } else if found.is_offline && !release.is_built_in() {
        return Err("this depends on the installed release; connect, or choose the owner with the install".into());
    } else if found.is_offline {
        planner.note("Connect to see and move the clusters that Rancher has.");
        if !to_caapf {
            let risk = "Rancher's Fleet agent then replaces CAAPF's on every imported cluster, and uninstalls the bundles \
                        that do not target its new Fleet cluster.";
            planner.plan.risks.push(risk.into());
        }
    }
    if to_caapf { towards_caapf(planner) } else { towards_rancher(planner) }
}

pub(super) fn no_choice(release: Release) -> String {
    let owner = if release.always_annotates() { "CAAPF" } else { "Rancher" };
    format!("this Turtles always leaves Fleet to {owner}; there is a choice in 0.15 to 0.19, and from Rancher 2.14.1")
}

pub(super) fn check_annotation(found: &Found) -> Result<(), String> {
    found.rancher.require(Capability::ExternalFleet).map_err(|why| format!("leaving Fleet to CAAPF {why}"))
}

fn towards_rancher(planner: &mut Planner) -> Result<(), String> {
    let (found, provider) = (planner.found, planner.found.caapf());
    if let chart @ "rancher-turtles-providers" = provider.annotation("meta.helm.sh/release-name") {
        return Err(format!(
            "the Helm release `{chart}` owns CAAPF and would bring it back; upgrade that release with \
             `providers.addonFleet.enabled=false`, then run this again"
        ));
    }
    // CAAPF goes first, so that it cannot put its agent back over Rancher's.
    caapf::remove(planner);
    if !provider.is_null() || found.is_offline {
        planner.plan.risks.push("Without CAAPF, Fleet's templates no longer follow Cluster API's objects.".into());
    }
    set_gate(planner, false);
    planner.unblock(found.capi_kind(), CAAPF_FINALIZER);
    let mut has_moves = false;
    for management in found.all(Kind::MANAGEMENT_CLUSTER) {
        let (id, old) = (place(management).1, fleet::caapf_cluster(management, found.all(Kind::FLEET_CLUSTER)));
        let (namespace, name) = fleet::source(management);
        let patch = Action::Patch(nested(&["metadata", "annotations", EXTERNALLY_MANAGED], Value::Null));
        let title = format!("Let Rancher run Fleet on `{namespace}/{name}`");
        planner.need(&title, Kind::MANAGEMENT_CLUSTER.of(management), patch);
        if old.is_some() || fleet::is_left_to_others(management) && management.is("Ready") {
            let new = Kind::FLEET_CLUSTER.labelled(format!("{RANCHERS_LABEL}={id}"));
            planner.then(&format!("Wait for Rancher's Fleet agent on `{namespace}/{name}`"), new, Action::AwaitAgent);
        }
        if let Some(old) = old {
            has_moves = true;
            name_bundles(planner, &key(old), old);
            planner.need("Delete CAAPF's Fleet cluster", Kind::FLEET_CLUSTER.of(old), Action::Delete);
        }
    }
    if has_moves {
        let copied = match found.release().copies_labels() {
            true => {
                "Turtles copies Cluster API's labels, except those with `cattle.io` or `x-k8s.io` in their keys. \
                     `templateValues` are not copied."
            }
            false => "Cluster API's labels and `templateValues` are not copied.",
        };
        planner.note(&format!(
            "Rancher's Fleet clusters are in its default workspace, whose bundles then apply to them. {copied} Make \
             your GitRepos target the clusters there first."
        ));
    }
    Ok(())
}

/// Has CAAPF deploy the Fleet agent of every cluster that Turtles imports from now on.
pub(super) fn enable_caapf(planner: &mut Planner) {
    let found = planner.found;
    set_gate(planner, true);
    if found.caapf().is_null() && found.release().is_built_in() {
        caapf::add(planner);
    } else {
        caapf::complete(planner);
    }
}

fn towards_caapf(planner: &mut Planner) -> Result<(), String> {
    let found = planner.found;
    check_annotation(found)?;
    enable_caapf(planner);
    for cluster in found.all(found.capi_kind()) {
        let (management, (namespace, name)) = (import::management(found, cluster), place(cluster));
        if management.is_null() || fleet::is_left_to_others(management) {
            continue;
        }
        let is_excluded = |object: &Value| {
            object.at("metadata.labels").get("cluster-api.cattle.io/disable-fleet-auto-import").is_some()
        };
        let (id, shown) = (place(management).1, key(cluster));
        if is_excluded(cluster) || is_excluded(found.any(Kind::NAMESPACE, namespace)) {
            planner.note(&format!("`{shown}` stays with Rancher, since a label keeps CAAPF away from it."));
            continue;
        } else if !import::has_control_plane(found, cluster) || cluster.has("metadata.deletionTimestamp") {
            planner.note(&format!("`{shown}` stays as it is, since Turtles could not import it again now."));
            continue;
        }
        planner.plan.risks.push(format!(
            "`{shown}` is deleted from Rancher and imported again, since a Fleet workspace cannot be taken away. It \
             keeps running, but loses its id `{id}`, its projects, members and agent settings. {CLEANUP_JOB_EFFECT} Turtles \
             waits for that job. If the run stops in between, import it by name."
        ));
        if let Some(old) = found.all(Kind::FLEET_CLUSTER).iter().find(|own| label(own, RANCHERS_LABEL) == id) {
            name_bundles(planner, &shown, old);
        }
        planner.then(
            &format!("Delete `{shown}` from Rancher"),
            Kind::MANAGEMENT_CLUSTER.of(management),
            Action::Delete,
        );
        let (title, patch) = import::request(namespace, name);
        planner.then(&title, found.capi_kind().of(cluster), patch);
        import::await_active(planner, cluster);
        let title = format!("Wait for CAAPF's Fleet agent on `{shown}`");
        planner.then(&title, Kind::FLEET_CLUSTER.of(cluster), Action::AwaitAgent);
    }
    Ok(())
}

fn set_gate(planner: &mut Planner, is_on: bool) {
    let (found, release) = (planner.found, planner.found.release());
    let Some(gate) = release.gate() else { return };
    // Before the built-in Turtles, the chart brings the provider with the gate.
    let lacks_provider = is_on && found.caapf().is_null() && !release.is_built_in();
    if found.is_offline || found.annotates() != is_on || lacks_provider {
        let (title, values) = (format!("Set `{gate}` to {is_on} in Turtles"), install::gate_values(gate, is_on));
        if release.is_built_in() {
            let target = Kind::CONFIG_MAP.named("cattle-system", "rancher-config");
            planner.then(&title, target, Action::Configure(values["rancherTurtles"].clone()));
        } else {
            install::chart(planner, &title, release, values);
        }
    }
    planner.need("Wait for Turtles to restart", found.controller(), Action::AwaitRollout(format!("{gate}={is_on}")));
}

/// A Fleet agent uninstalls whatever its own Fleet cluster does not assign to it.
fn name_bundles(planner: &mut Planner, shown: &str, old: &Value) {
    let is_there = |own: &&Value| {
        (label(own, "fleet.cattle.io/cluster-namespace"), label(own, "fleet.cattle.io/cluster")) == place(old)
            && !label(own, "fleet.cattle.io/bundle-name").starts_with("fleet-agent-")
    };
    let describe = |own: &Value| {
        let is_workload = |resource: &&Value| {
            ["Deployment", "StatefulSet", "DaemonSet", "CronJob", "PersistentVolumeClaim"]
                .contains(&resource.text("kind"))
        };
        let workloads = own.items("status.resources").iter().filter(is_workload);
        let workloads: Vec<String> = workloads
            .map(|own| format!("{} {}/{}", own.text("kind"), own.text("namespace"), own.text("name")))
            .collect();
        let bundle =
            [label(own, "fleet.cattle.io/bundle-namespace"), label(own, "fleet.cattle.io/bundle-name")].join("/");
        if workloads.is_empty() { format!("`{bundle}`") } else { format!("`{bundle}` ({})", workloads.join(", ")) }
    };
    let bundles: Vec<String> =
        planner.found.all(Kind::BUNDLE_DEPLOYMENT).iter().filter(is_there).map(describe).collect();
    let what = format!("On `{shown}`, Fleet uninstalls these bundles unless they also target its new Fleet cluster");
    planner.risk(&what, &bundles);
    planner.plan.risks.push(format!("The Fleet cluster `{}` is deleted.", key(old)));
}
