//! Has Turtles import Cluster API clusters, by its label.

use drover_model::{kubernetes::names, text::json::Json};
use serde_json::Value;

use super::{
    Action, Found, IMPORT_LABEL, Kind, OWNER_LABEL, OWNER_NAMESPACE_LABEL, Planner, Target, fleet,
    found::{key, label, place},
    step::nested,
};

/// The annotation that Turtles leaves on a cluster that was deleted from Rancher, so as not to import it again.
const REMOVED: &str = "imported";

pub(super) fn plan(planner: &mut Planner, namespace: &str, name: Option<&str>) -> Result<(), String> {
    let found = planner.found;
    names::dns_label(namespace).map_err(|why| format!("the namespace: {why}"))?;
    name.map_or(Ok(()), names::dns_subdomain).map_err(|why| format!("the cluster's name: {why}"))?;
    let name = name.unwrap_or_default();
    let is_chosen = |cluster: &&Value| place(cluster).0 == namespace && ["", place(cluster).1].contains(&name);
    let clusters: Vec<&Value> = found.all(found.capi_kind()).iter().filter(is_chosen).collect();
    let target =
        if name.is_empty() { Kind::NAMESPACE.named("", namespace) } else { found.capi_kind().named(namespace, name) };
    if !found.is_offline && !found.has_turtles() {
        return Err("Turtles does not run in this Rancher; install it first".into());
    } else if !found.is_offline && found.get(&target).is_null() {
        return Err(format!("Rancher's own cluster has no {target}"));
    } else if let Some(own) = clusters.iter().find(|cluster| is_ranchers(cluster)) {
        return Err(format!("Rancher itself provisions `{}`, and Turtles would import it a second time", key(own)));
    }
    if name.is_empty() {
        planner.note("Clusters that are created in this namespace later are imported too.");
        planner.need("Label the namespace", target, Action::Patch(labelled()));
    } else {
        let (title, patch) = request(namespace, name);
        planner.need(&title, target, patch);
    }
    for cluster in clusters.into_iter().filter(|cluster| !management(found, cluster).is("Ready")) {
        let hindrance = match obstacle(cluster) {
            Some(obstacle) if name.is_empty() && management(found, cluster).is_null() => obstacle,
            _ if !has_control_plane(found, cluster) => "is imported once its control plane is ready",
            _ => {
                await_active(planner, cluster);
                continue;
            }
        };
        planner.note(&format!("`{}` {hindrance}.", key(cluster)));
    }
    if found.release().copies_labels() {
        planner.note(
            "Turtles copies each cluster's labels to Rancher, except those with `cattle.io` or `x-k8s.io` in their \
             keys, and reverts changes to them there. Change them on the Cluster API cluster.",
        );
    }
    if !found.is_offline && found.annotates() && !found.has_caapf() {
        planner
            .note("Turtles leaves Fleet to CAAPF here, which does not run, so imported clusters get no Fleet agent.");
    }
    Ok(())
}

/// The step that asks for one cluster, whatever held it back.
pub(super) fn request(namespace: &str, name: &str) -> (String, Action) {
    let mut patch = labelled();
    patch["metadata"]["annotations"][REMOVED] = Value::Null;
    (format!("Label `{namespace}/{name}` for import"), Action::Patch(patch))
}

pub(super) fn await_active(planner: &mut Planner, cluster: &Value) {
    let (namespace, name) = place(cluster);
    let target: Target =
        Kind::MANAGEMENT_CLUSTER.labelled(format!("{OWNER_LABEL}={name},{OWNER_NAMESPACE_LABEL}={namespace}"));
    planner.then(&format!("Wait for `{namespace}/{name}` to be Active"), target, Action::AwaitCondition("Ready"));
}

/// The management cluster that Turtles made for a cluster, or `Null`.
pub(super) fn management<'a>(found: &'a Found, cluster: &Value) -> &'a Value {
    found.all(Kind::MANAGEMENT_CLUSTER).iter().find(|own| fleet::source(own) == place(cluster)).unwrap_or(&Value::Null)
}

/// Whether it stands for one of Rancher's own RKE2 or K3s clusters.
pub(super) fn is_ranchers(cluster: &Value) -> bool {
    cluster.text("spec.controlPlaneRef.kind") == "RKEControlPlane"
}

pub(super) fn has_control_plane(found: &Found, cluster: &Value) -> bool {
    match found.release().is_required() {
        true => cluster.is("ControlPlaneAvailable"),
        false => *cluster.at("status.controlPlaneReady") == true || cluster.is("ControlPlaneReady"),
    }
}

/// Why its namespace's label does not import it.
pub(super) fn obstacle(cluster: &Value) -> Option<&'static str> {
    if cluster.at("metadata.annotations").get(REMOVED).is_some() {
        Some("was deleted from Rancher, and comes back only if it is imported by name")
    } else {
        (cluster.at("metadata.labels").get(IMPORT_LABEL).is_some() && !is_labelled(cluster))
            .then_some("opts out by its own label, and comes in only if it is imported by name")
    }
}

/// Whether a cluster or a namespace has the label, in a spelling that Go reads as true.
pub(super) fn is_labelled(object: &Value) -> bool {
    ["1", "t", "T", "true", "True", "TRUE"].contains(&label(object, IMPORT_LABEL))
}

fn labelled() -> Value {
    nested(&["metadata", "labels", IMPORT_LABEL], "true".into())
}
