//! Takes Turtles away: for good, or so that the built-in one can take over.

use drover_model::text::json::Json;
use serde_json::Value;

use super::{
    Action, CAAPF_FINALIZER, CAPI_CONTROLLER, EMBEDDED, EMBEDDED_NAMESPACE, Kind, Planner, Release, Target, caapf,
    found::{key, place, served_from},
    import, install,
    step::nested,
};

const FINALIZER: &str = "capicluster.turtles.cattle.io";

pub(super) fn plan(planner: &mut Planner) -> Result<(), String> {
    let (found, release) = (planner.found, planner.found.release());
    if release.is_required() {
        return Err(format!(
            "Rancher {} needs Turtles: it has no other Cluster API controller for its own RKE2 and K3s clusters",
            found.rancher
        ));
    } else if !release.is_built_in() && found.app().is_null() && found.has_turtles() {
        return Err("Turtles runs here without a Helm release, so whatever installed it must remove it".into());
    }
    let has_own_operator = !found.own_operator().is_null();
    if has_own_operator {
        planner.note(
            "Your own operator stays, so `embedded-cluster-api` stays off. Unless the release's `cleanup` value is \
             false, its uninstall deletes your providers' Deployments.",
        );
    }
    name_risks(planner, has_own_operator);
    // Only a running Turtles can take a provider away.
    let removes_drovers_caapf = release.is_built_in() && found.has_turtles() && caapf::is_drovers(found);
    if release.is_built_in() {
        if removes_drovers_caapf {
            caapf::remove(planner);
        }
        let providers = Kind::APP.named(release.namespace(), "rancher-turtles-providers");
        if !found.is_offline {
            planner.need("Uninstall the providers' chart", providers, Action::Uninstall);
        }
        // Rancher ignores this feature while Turtles is on, so the gap without a controller is as short as it can be.
        planner.set_feature(EMBEDDED, true);
        planner.set_feature("turtles", false);
        planner.need("Wait for Turtles to go", found.controller(), Action::AwaitGone);
    } else {
        uninstall(planner);
        if !has_own_operator {
            clean_up(planner, release);
        }
    }
    let chart_removes_caapf = (found.is_offline || found.has_turtles()) && release.removes_all_providers();
    let has_no_caapf = !found.is_offline && !found.has_caapf() && !removes_drovers_caapf;
    if chart_removes_caapf || has_no_caapf {
        caapf::remove_additions(planner);
    }
    planner.unblock(found.capi_kind(), FINALIZER);
    planner.unblock(Kind::MANAGEMENT_CLUSTER, FINALIZER);
    if !has_own_operator {
        // From 0.24.2 CAAPF outlives the chart, and still needs its finalizer.
        if chart_removes_caapf || removes_drovers_caapf || !found.has_caapf() {
            planner.unblock(found.capi_kind(), CAAPF_FINALIZER);
        }
        if !release.is_built_in() {
            planner.set_feature(EMBEDDED, true);
        }
        planner.await_controller(EMBEDDED_NAMESPACE, CAPI_CONTROLLER);
    }
    if found.is_offline {
        planner.note(&format!(
            "Afterwards, take the finalizers `{FINALIZER}` and `{CAAPF_FINALIZER}` off your Cluster API and Rancher \
             clusters, or they cannot be deleted. If you run your own operator, use only the first command."
        ));
    }
    Ok(())
}

pub(super) fn hand_over(planner: &mut Planner) -> Result<(), String> {
    let (found, release) = (planner.found, planner.found.release());
    if release.is_built_in() {
        planner.note("This Rancher already has Turtles built in.");
        return Ok(());
    }
    if found.is_offline || !found.app().is_null() {
        if Release::of(&found.rancher) < Release::HAND_OVER {
            return Err("the hand-over needs Turtles 0.24.3, so upgrade Rancher to 2.12.3 or a later 2.12 first".into());
        } else if release.0 < Release::HAND_OVER.0 {
            return Err(format!("Turtles {release} is installed; upgrade it to 0.24.3 or later with Helm first"));
        } else if release < Release::HAND_OVER {
            install::chart(planner, "Upgrade Turtles to", Release::HAND_OVER, Value::Null);
            planner.then("Wait for Turtles", found.controller(), Action::AwaitRollout(String::new()));
        } else if found.is_offline {
            planner.note("Turtles must be 0.24.3 or later: the uninstall of an earlier one deletes your providers.");
        }
        let mut clusters: Vec<String> = found.all(found.capi_kind()).iter().map(key).collect();
        if clusters.is_empty() {
            clusters.push("any Cluster API, RKE2 or K3s cluster".into());
        }
        planner.risk("Until Rancher is upgraded to 2.13, nothing scales, repairs or imports", &clusters);
        let risk = "Unless the release's `cleanup` value is false, its uninstall also deletes the controllers of the kubeadm \
                    and RKE2 providers, and their webhooks.";
        planner.plan.risks.push(risk.into());
        uninstall(planner);
    }
    let owner = nested(&["metadata", "annotations", "meta.helm.sh/release-namespace"], "cattle-turtles-system".into());
    for definition in definitions() {
        if found.is_offline || !found.get(&definition).is_null() {
            planner.need("Give the resource type to the built-in Turtles", definition, Action::Patch(owner.clone()));
        }
    }
    planner.note("Next, upgrade Rancher to 2.13. Then check that each provider's controller runs.");
    Ok(())
}

/// The resource types that outlive the chart, and that Helm adopts only if they name their new release.
pub(super) fn definitions() -> [Target; 2] {
    ["capiproviders.turtles-capi.cattle.io", "clusterctlconfigs.turtles-capi.cattle.io"]
        .map(|name| Kind::DEFINITION.named("", name))
}

fn name_risks(planner: &mut Planner, has_own_operator: bool) {
    let found = planner.found;
    if !(found.is_offline || found.has_turtles() || !found.app().is_null()) {
        return;
    }
    let clusters = found.all(found.capi_kind()).iter().filter(|cluster| !import::is_ranchers(cluster));
    let mut clusters: Vec<String> = clusters.map(key).collect();
    if found.is_offline {
        clusters.push("every Cluster API cluster".into());
    }
    let what = match has_own_operator {
        true => "These clusters keep running and stay in Rancher, but Turtles no longer follows them",
        false => "These clusters keep running and stay in Rancher, but nothing scales, repairs or deletes them",
    };
    planner.risk(what, &clusters);
    let providers: Vec<String> = found.all(Kind::PROVIDER).iter().map(key).collect();
    let what = match found.release().removes_all_providers() {
        true => "These providers are deleted",
        false => "These providers are deleted, or left with nothing to manage them",
    };
    planner.risk(what, &providers);
    if !has_own_operator {
        let what = "Rancher restarts, and for a while has no Cluster API controller for its own RKE2 and K3s clusters.";
        planner.plan.risks.push(what.into());
    }
}

fn uninstall(planner: &mut Planner) {
    planner.need("Uninstall Turtles", planner.found.app_target(), Action::Uninstall);
    planner.need("Wait for Turtles to go", planner.found.controller(), Action::AwaitGone);
}

/// Deletes what the chart's last hook does, in case it was off or failed.
fn clean_up(planner: &mut Planner, release: Release) {
    let found = planner.found;
    // With Rancher's own controller at work and no Turtles, whatever else is there was put there by someone else.
    if found.app().is_null() && !found.has_turtles() && !found.is_offline && has_embedded(planner) {
        return;
    }
    let providers =
        ["capi", "capi-kubeadm-bootstrap", "capi-kubeadm-control-plane", "rke2-bootstrap", "rke2-control-plane"];
    let mut controllers = Vec::new();
    for provider in providers {
        for (kind, ending) in Kind::WEBHOOKS {
            let target = kind.named("", &format!("{provider}-{ending}"));
            // Rancher's own controller uses the same names.
            if served_from(found.get(&target)) != EMBEDDED_NAMESPACE {
                planner.need("Delete the webhook configuration (if the chart's hook did not)", target, Action::Delete);
            }
        }
        let name = format!("{provider}-controller-manager");
        let is_it = |own: &&Value| place(own).1 == name && own.text("metadata.namespace") != EMBEDDED_NAMESPACE;
        let usual = if provider == "capi" { release.capi_namespace().into() } else { format!("{provider}-system") };
        let deployed = found.all(Kind::DEPLOYMENT).iter().find(is_it);
        let target = Kind::DEPLOYMENT.named(deployed.map_or(&usual, |own| place(own).0), &name);
        planner.need(&format!("Delete `{name}` (if the chart's hook did not)"), target, Action::Delete);
        controllers.extend(deployed.map(key));
    }
    planner.risk("These controllers are deleted", &controllers);
}

fn has_embedded(planner: &Planner) -> bool {
    !planner.found.get(&Kind::DEPLOYMENT.named(EMBEDDED_NAMESPACE, CAPI_CONTROLLER)).is_null()
}
