//! Which route to take: the questions, and the advice that follows from the answers.

mod distribution;
mod kinds;
mod questions;

pub use distribution::{Recognised, recognise};
use drover_model::file::{Cloud, OptIn, Route};
pub use kinds::{ASPECTS, Kind, Layer, WORKLOADS};
pub use questions::{Answers, Choice, QUESTIONS, Question};
use serde::Serialize;

/// A recommendation.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Advice {
    /// The route; none when Rancher should create the cluster, in its own form.
    pub route: Option<Route>,
    /// The kind of cluster that results.
    pub kind: Kind,
    /// The recommendation in a few words.
    pub headline: &'static str,
    /// The reasons.
    pub why: Vec<&'static str>,
    /// What this route gives up.
    pub gives_up: Vec<&'static str>,
    /// Whether the user opted in to Rancher upgrading an imported RKE2 or K3s cluster.
    pub version_management: bool,
    /// Whether the user opted in to Rancher's system agent on its nodes.
    pub day2_operations: bool,
    /// The cloud of a cluster to register.
    #[serde(skip)]
    pub cloud: Option<Cloud>,
}

/// The advice, once every question that matters is answered.
pub fn advise(answers: &Answers) -> Option<Advice> {
    if answers.next_question().is_some() {
        return None;
    }
    let answers = &answers.relevant();
    Some(match (answers.get("exists"), answers.get("owner")) {
        (_, "capi") => through_turtles(answers),
        ("machines", _) => Advice::for_route(Route::Custom),
        ("no", _) => created_by_rancher(answers.get("platform") == "managed"),
        _ => existing(answers),
    })
}

impl Advice {
    /// What holds for a route whatever the answers, for users who skip the questions.
    pub fn for_route(route: Route) -> Self {
        let (kind, headline, why, gives_up) = match route {
            Route::Import | Route::Existing => (
                Kind::Imported,
                "Import it",
                "An agent in the cluster dials out to Rancher, so Rancher needs no way in and no cloud credential.",
                "Rancher cannot add, change or remove nodes.",
            ),
            Route::Register => (
                Kind::Registered,
                "Register it",
                "Rancher drives the cloud's own API, so it can upgrade the cluster and change its node pools.",
                "Rancher becomes an owner: a setting that it manages is put back if someone changes it in the cloud.",
            ),
            Route::Capi => (
                Kind::Imported,
                "Import it through Rancher Turtles",
                "Cluster API stays the only owner. One label makes Turtles import the cluster and install the agent.",
                "Upgrades and node changes stay with Cluster API, and Rancher must run Turtles (built in from 2.13).",
            ),
            Route::Custom => (
                Kind::Custom,
                "Create a custom cluster",
                "You bring the machines, and one command on each lets Rancher install and upgrade RKE2 or K3s.",
                "Rancher cannot make or replace machines, and deleting the cluster in Rancher cannot be undone.",
            ),
        };
        let (why, gives_up) = (vec![why], vec![gives_up]);
        Self {
            route: Some(route),
            kind,
            headline,
            why,
            gives_up,
            version_management: false,
            day2_operations: false,
            cloud: None,
        }
    }

    /// Whether the user opted in to this.
    pub fn opts_in(&self, opt_in: OptIn) -> bool {
        match opt_in {
            OptIn::VersionManagement => self.version_management,
            OptIn::Day2Operations => self.day2_operations,
        }
    }
}

fn through_turtles(answers: &Answers) -> Advice {
    let mut advice = Advice::for_route(Route::Capi);
    if answers.is_rke2_or_k3s() {
        advice.gives_up.push(
            "From 2.15, Rancher installs its system agent on every node for day-2 operations, unless its setting \
             imported-cluster-day2-ops-enabled is false or the cluster has `day2Operations: false`.",
        );
    }
    advice
}

fn existing(answers: &Answers) -> Advice {
    let cloud = answers.cloud();
    let is_terraform = answers.get("owner") == "terraform";
    let wants_rancher = answers.get("upgrades") == "rancher";
    if cloud.is_some() && wants_rancher && !is_terraform {
        let mut advice = Advice { cloud, ..Advice::for_route(Route::Register) };
        advice.gives_up.push("Rancher needs a cloud credential that is allowed to change the cluster.");
        if cloud == Some(Cloud::Ack) {
            advice
                .gives_up
                .push("ACK needs Rancher 2.13, with the operator `alibaba` active in its setting kev2-operators.");
        }
        if answers.get("reachable") == "no" {
            advice.gives_up.push(
                "Rancher cannot reach the API to install its agent, so you apply the agent manifest yourself, once.",
            );
        }
        return advice;
    }

    let mut advice = Advice::for_route(Route::Import);
    let (why, gives_up) = match (cloud.is_some(), answers.is_rke2_or_k3s()) {
        (true, _) if is_terraform => (
            "Terraform owns this cluster. Registered, it would have two owners that undo each other's changes.",
            "Upgrades and node pools stay in Terraform. Rancher offers them only for a registered cluster.",
        ),
        (true, _) => (
            "The cluster stays with those who administer it today, and Rancher changes nothing in the cloud.",
            "Upgrades and node pools stay in the cloud's own tools. Rancher offers them only for a registered cluster.",
        ),
        (_, true) if is_terraform => (
            "Terraform owns this cluster. If Rancher upgraded it too, its version would have two owners.",
            "Rancher's upgrades of RKE2 and K3s stay off.",
        ),
        (_, true) if wants_rancher => {
            advice.version_management = true;
            (
                "Rancher can upgrade an imported RKE2 or K3s cluster, and you opted in to that.",
                "Rancher installs its upgrade controller on the cluster, so upgrade it only through Rancher.",
            )
        }
        (_, true) => (
            "The cluster stays with those who administer it today.",
            "Rancher could upgrade RKE2 and K3s. That stays off unless you opt in.",
        ),
        _ => ("Only EKS, AKS, GKE and ACK can be registered.", "Rancher cannot upgrade this distribution."),
    };
    advice.why.insert(0, why);
    advice.gives_up.insert(0, gives_up);
    advice.day2_operations = answers.get("day2") == "yes";
    if advice.day2_operations {
        advice.gives_up.push(
            "For day-2 operations Rancher installs its system agent on every node, and runs that installer again \
             whenever the agents' variables change.",
        );
    } else if answers.is_rke2_or_k3s() {
        advice.gives_up.push(
            "From 2.15, Rancher could take etcd snapshots and rotate encryption keys through a system agent on every \
             node. These day-2 operations stay off unless you opt in.",
        );
    }
    advice
}

fn created_by_rancher(is_managed: bool) -> Advice {
    let (kind, headline, why, gives_up) = if is_managed {
        (
            Kind::Hosted,
            "Let Rancher create a hosted cluster",
            "There is nothing to import yet. Rancher asks the cloud for an EKS, AKS or GKE cluster and administers it.",
            "Deleting the cluster in Rancher destroys it in the cloud.",
        )
    } else {
        (
            Kind::NodeDriver,
            "Let Rancher create a node driver cluster",
            "There is nothing to import yet. Rancher makes the virtual machines and installs RKE2 or K3s on them.",
            "Deleting the cluster in Rancher destroys its machines.",
        )
    };
    Advice {
        route: None,
        kind,
        headline,
        why: vec![why],
        gives_up: vec![gives_up],
        version_management: false,
        day2_operations: false,
        cloud: None,
    }
}
