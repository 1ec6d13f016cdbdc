//! What is there: Turtles and what it needs, and each Cluster API cluster's state in Rancher.

use drover_model::text::json::Json;
use serde_json::Value;

use super::{
    CAAPF_CONTROLLER, CAPI_CONTROLLER, EMBEDDED, EMBEDDED_NAMESPACE, Found, Kind, caapf,
    fleet::{self, Owner},
    found::{place, served_from},
    import,
    step::unready,
};

/// The state of Turtles in one Rancher.
#[derive(Clone, Default, PartialEq)]
pub struct Status {
    /// Turtles, and the things around it.
    pub parts: Vec<Part>,
    /// The Cluster API clusters, other than those of Rancher's own provisioning.
    pub clusters: Vec<Cluster>,
}

/// One thing that was looked for.
#[derive(Clone, PartialEq)]
pub struct Part {
    /// What it is.
    pub name: String,
    /// What was seen.
    pub state: String,
    /// Whether that needs mending.
    pub is_problem: bool,
}

/// A Cluster API cluster.
#[derive(Clone, PartialEq)]
pub struct Cluster {
    /// Its namespace.
    pub namespace: String,
    /// Its name.
    pub name: String,
    /// Rancher's id, once it is imported; else empty.
    pub id: String,
    /// Its state in Rancher.
    pub state: &'static str,
    /// Who deploys its Fleet agent, once it is imported.
    pub owner: Option<Owner>,
}

impl Found {
    /// What is there.
    pub fn status(&self) -> Status {
        let clusters = self.all(self.capi_kind()).iter().filter(|cluster| !import::is_ranchers(cluster));
        Status { parts: self.parts(), clusters: clusters.map(|cluster| self.cluster(cluster)).collect() }
    }

    fn parts(&self) -> Vec<Part> {
        let (release, has_turtles) = (self.release(), self.has_turtles());
        let mut parts = Vec::new();
        let mut add = |name: &str, state: &str, is_problem| {
            parts.push(Part { name: name.into(), state: state.into(), is_problem });
        };
        let state = self.app().text("status.summary.state");
        match (release.is_built_in(), self.app().is_null()) {
            (true, _) if self.has_feature("turtles") => add("Turtles", "built in", !has_turtles),
            (true, _) => add("Turtles", "built in, and turned off", release.is_required()),
            (_, true) if has_turtles => add("Turtles", "installed without Helm", false),
            (_, true) => add("Turtles", "not installed", false),
            _ => add("Turtles", &format!("{release}, {state}"), state != "deployed"),
        }
        for deployment in self.all(Kind::DEPLOYMENT) {
            let (namespace, name) = place(deployment);
            let is_of_note = [super::CONTROLLER, CAPI_CONTROLLER, CAAPF_CONTROLLER].contains(&name)
                || !super::found::label(deployment, "cluster.x-k8s.io/provider").is_empty()
                || name.ends_with("cluster-api-operator")
                || [self.own_operator(), self.cert_manager()].iter().any(|own| std::ptr::eq(*own, deployment));
            if is_of_note {
                let why = unready(deployment);
                add(&format!("{namespace}/{name}"), why.as_deref().unwrap_or("ready"), why.is_some());
            }
        }
        if !release.is_built_in() {
            if self.cert_manager().is_null() {
                add("cert-manager", "not installed", has_turtles);
            }
            let is_on = self.has_feature(EMBEDDED);
            let has_controller = has_turtles || !self.own_operator().is_null();
            add(EMBEDDED, if is_on { "on" } else { "off" }, if is_on { has_turtles } else { !has_controller });
            for (kind, name) in Kind::WEBHOOKS {
                if has_turtles && served_from(self.any(kind, name)) == EMBEDDED_NAMESPACE {
                    add(name, "left over from Rancher's own Cluster API controller", true);
                }
            }
        }
        if has_turtles {
            if caapf::lacks_binding(self) {
                let state = "missing, so deleting a cluster can hang; run the Turtles install again to add it";
                add("CAAPF's `updatepsa` binding", state, true);
            }
            let is_honoured = super::migrate::check_annotation(self).is_ok();
            let owner = Owner::of(self.annotates() && is_honoured, self.has_caapf());
            add("Fleet owner of new imports", owner.title(), owner.problem().is_some());
        }
        parts
    }

    fn cluster(&self, cluster: &Value) -> Cluster {
        let (management, (namespace, name)) = (import::management(self, cluster), place(cluster));
        let is_asked_for = import::is_labelled(cluster) || import::is_labelled(self.any(Kind::NAMESPACE, namespace));
        let state = match management {
            _ if management.is("Ready") => "Active",
            _ if !management.text("status.driver").is_empty() => "Unavailable",
            Value::Object(_) => "Waiting for the agent",
            _ if !is_asked_for || import::obstacle(cluster).is_some() => "Not imported",
            _ if !import::has_control_plane(self, cluster) => "Waiting for the control plane",
            _ => "Waiting for Turtles",
        };
        let owner = (!management.is_null()).then(|| fleet::owner(management, self.all(Kind::FLEET_CLUSTER)));
        Cluster { namespace: namespace.into(), name: name.into(), id: place(management).1.into(), state, owner }
    }
}
