//! Cluster API clusters, through Rancher Turtles: its set-up and removal, imports, and who owns Fleet.
//!
//! Every [`Task`] becomes a [`Plan`] of generic [`Step`]s, from what was [`Found`] in Rancher's own cluster.

pub mod fleet;

mod caapf;
mod found;
mod import;
mod install;
mod migrate;
mod release;
mod remove;
mod script;
mod status;
mod step;
mod target;

pub use found::Found;
pub use install::Install;
pub use release::Release;
pub use status::{Cluster, Part, Status};
pub use step::{Action, Chart, Next, Step, merge};
pub use target::{Kind, Target};

/// The name of Turtles' chart, of its release, and of its entry in Rancher's ConfigMap.
const CHART: &str = "rancher-turtles";
const CONTROLLER: &str = "rancher-turtles-controller-manager";
const CAPI_CONTROLLER: &str = "capi-controller-manager";
const CAAPF_CONTROLLER: &str = "caapf-controller-manager";
/// The feature, and the namespace, of the Cluster API controller that Rancher has without Turtles.
const EMBEDDED: &str = "embedded-cluster-api";
const EMBEDDED_NAMESPACE: &str = "cattle-provisioning-capi-system";
/// The label that makes Turtles import a cluster, or all clusters of a namespace.
const IMPORT_LABEL: &str = "cluster-api.cattle.io/rancher-auto-import";
/// The labels that tie a management cluster to its Cluster API cluster.
const OWNER_LABEL: &str = "cluster-api.cattle.io/capi-cluster-owner";
const OWNER_NAMESPACE_LABEL: &str = "cluster-api.cattle.io/capi-cluster-owner-ns";
const CAAPF_FINALIZER: &str = "fleet.addons.cluster.x-k8s.io";

/// What the user wants done.
#[derive(Clone, PartialEq)]
pub enum Task {
    /// Set Turtles up, or finish doing so.
    Install(Install),
    /// Import one Cluster API cluster or all of a namespace.
    Import {
        /// The namespace.
        namespace: String,
        /// The cluster, unless it is all of them.
        name: Option<String>,
    },
    /// Give every imported cluster's Fleet agent to CAAPF (`true`), or to Rancher.
    Fleet(bool),
    /// Make way for the built-in Turtles, before an upgrade to Rancher 2.13.
    HandOver,
    /// Uninstall Turtles, and give Rancher its own Cluster API controller back.
    Remove,
}

/// The steps that a task needs here, in order. There are none if it is done.
#[derive(Clone, Default, PartialEq)]
pub struct Plan {
    /// What the user should know.
    pub notes: Vec<String>,
    /// What may be lost or stop working. A plan that has any needs consent of its own.
    pub risks: Vec<String>,
    /// The steps.
    pub steps: Vec<Step>,
}

/// Plans a task.
///
/// # Errors
/// Why it cannot or must not be done, and what to do instead.
pub fn plan(found: &Found, task: &Task) -> Result<Plan, String> {
    let mut planner = Planner { found, release: found.release(), plan: Plan::default() };
    match task {
        Task::Install(options) => install::plan(&mut planner, options),
        Task::Import { namespace, name } => import::plan(&mut planner, namespace, name.as_deref()),
        Task::Fleet(to_caapf) => migrate::plan(&mut planner, *to_caapf),
        Task::HandOver => remove::hand_over(&mut planner),
        Task::Remove => remove::plan(&mut planner),
    }?;
    if !planner.plan.writes() {
        planner.plan.risks.clear();
    }
    Ok(planner.plan)
}

impl Plan {
    /// Whether it changes anything, or at most waits.
    pub fn writes(&self) -> bool {
        self.steps.iter().any(Step::writes)
    }
}

struct Planner<'a> {
    found: &'a Found,
    /// The release that runs once the plan is carried out.
    release: Release,
    plan: Plan,
}

impl Planner<'_> {
    /// Adds a step unless its object is already as it should be.
    fn need(&mut self, title: &str, target: Target, action: Action) {
        let step = Step { title: title.into(), target, action };
        if self.found.is_offline || !matches!(step.next(self.found.get(&step.target)), Next::Done) {
            self.plan.steps.push(step);
        }
    }

    /// Adds a step whose need arises only from the steps before it.
    fn then(&mut self, title: &str, target: Target, action: Action) {
        self.plan.steps.push(Step { title: title.into(), target, action });
    }

    fn note(&mut self, note: &str) {
        self.plan.notes.push(note.into());
    }

    /// Adds a risk to these things, if there are any.
    fn risk(&mut self, what: &str, names: &[String]) {
        if !names.is_empty() {
            self.plan.risks.push(format!("{what}: {}.", names.join(", ")));
        }
    }

    fn await_controller(&mut self, namespace: &str, name: &str) {
        let target = Kind::DEPLOYMENT.named(namespace, name);
        self.need(&format!("Wait for `{name}`"), target, Action::AwaitRollout(String::new()));
    }

    fn set_feature(&mut self, name: &str, is_on: bool) {
        if self.found.is_offline || self.found.has_feature(name) != is_on {
            let title = format!("Turn `{name}` {}, which restarts Rancher", if is_on { "on" } else { "off" });
            let fields = step::nested(&["spec", "value"], is_on.into());
            self.then(&title, Kind::FEATURE.named("", name), Action::Ensure(fields));
        }
    }

    /// Takes a finalizer off every object of a kind, since nothing else will once its controller is gone.
    fn unblock(&mut self, kind: Kind, finalizer: &'static str) {
        for object in self.found.all(kind) {
            self.need(&format!("Remove the finalizer `{finalizer}`"), kind.of(object), Action::Unblock(finalizer));
        }
    }
}
