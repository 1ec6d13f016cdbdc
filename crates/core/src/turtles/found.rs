//! What Rancher's own cluster holds of Turtles, Cluster API and Fleet.

use drover_model::{text::json::Json, version::Version};
use serde_json::Value;

use super::{CHART, CONTROLLER, EMBEDDED, Kind, Release, Target, Task, caapf, install};

/// The objects that were read. Offline there are none, and plans assume that nothing has been done yet.
#[derive(Clone)]
pub struct Found {
    pub(super) rancher: Version,
    pub(super) is_offline: bool,
    lists: Vec<(Target, Vec<Value>)>,
}

impl Found {
    /// Nothing read yet. Fill it by [`Found::unread`] and [`Found::add`].
    pub fn new(rancher: Version) -> Self {
        Self { rancher, is_offline: false, lists: Vec::new() }
    }

    /// A Rancher that cannot be looked at.
    pub fn offline(rancher: Version) -> Self {
        Self { is_offline: true, ..Self::new(rancher) }
    }

    /// What is still to be read for the status, and for `task`. Ask again until there is nothing.
    pub fn unread(&self, task: Option<&Task>) -> Vec<Target> {
        let kinds = [
            Kind::APP,
            Kind::DEPLOYMENT,
            Kind::FEATURE,
            Kind::PROVIDER,
            Kind::NAMESPACE,
            Kind::REPOSITORY,
            Kind::FLEET_CLUSTER,
            Kind::WEBHOOKS[0].0,
            Kind::WEBHOOKS[1].0,
            self.capi_kind(),
        ];
        let mut wanted: Vec<Target> = kinds.iter().map(|kind| kind.named("", "")).collect();
        wanted.push(Kind::MANAGEMENT_CLUSTER.labelled("cluster-api.cattle.io/owned".into()));
        wanted.extend(caapf::objects());
        match task {
            // Which Secret it is depends on the lists.
            Some(Task::Install(options)) if !self.lists.is_empty() => wanted.push(install::secret(self, options)),
            Some(Task::HandOver) => wanted.extend(super::remove::definitions()),
            Some(Task::Fleet(_)) => wanted.push(Kind::BUNDLE_DEPLOYMENT.named("", "")),
            _ => {}
        }
        wanted.retain(|target| self.lists.iter().all(|(read, _)| read != target));
        wanted
    }

    /// Records what was read: a list's items, one object, or none.
    pub fn add(&mut self, target: Target, objects: Vec<Value>) {
        self.lists.push((target, objects));
    }

    /// The release that is installed, or else the one that this Rancher would get.
    pub fn release(&self) -> Release {
        let installed = Release::parse(self.app().text("spec.chart.metadata.version"));
        let own = Release::of(&self.rancher);
        installed.filter(|_| !own.is_built_in()).unwrap_or(own)
    }

    pub(super) fn all(&self, kind: Kind) -> &[Value] {
        self.lists.iter().find(|(read, _)| read.kind == kind).map_or(&[], |(_, objects)| objects)
    }

    /// One object, or `Null`.
    pub(super) fn get(&self, target: &Target) -> &Value {
        let mut objects = self.lists.iter().filter(|(read, _)| read.kind == target.kind).flat_map(|(_, all)| all);
        objects.find(|object| place(object) == (&target.namespace, &target.name)).unwrap_or(&Value::Null)
    }

    /// The first object of this name in any namespace, or `Null`.
    pub(super) fn any(&self, kind: Kind, name: &str) -> &Value {
        self.all(kind).iter().find(|object| place(object).1 == name).unwrap_or(&Value::Null)
    }

    pub(super) fn capi_kind(&self) -> Kind {
        Kind::capi_cluster(Release::of(&self.rancher))
    }

    /// Turtles' Helm release, or `Null`.
    pub(super) fn app(&self) -> &Value {
        let is_turtles = |app: &&Value| app.text("spec.chart.metadata.name") == CHART;
        self.all(Kind::APP).iter().find(is_turtles).unwrap_or(&Value::Null)
    }

    /// Where Turtles' Helm release is, or would be.
    pub(super) fn app_target(&self) -> Target {
        self.place_of(Kind::APP, self.app(), CHART)
    }

    /// Where Turtles' controller is, or would be.
    pub(super) fn controller(&self) -> Target {
        self.place_of(Kind::DEPLOYMENT, self.any(Kind::DEPLOYMENT, CONTROLLER), CONTROLLER)
    }

    pub(super) fn has_turtles(&self) -> bool {
        !self.get(&self.controller()).is_null()
    }

    /// Whether Turtles tells Rancher to leave new clusters' Fleet agents alone.
    pub(super) fn annotates(&self) -> bool {
        let is_on = |gate| has_argument(self.get(&self.controller()), &format!("{gate}=true"));
        self.release().gate().map_or(self.release().always_annotates(), is_on)
    }

    /// CAAPF's CAPIProvider, or `Null`.
    pub(super) fn caapf(&self) -> &Value {
        self.any(Kind::PROVIDER, "fleet")
    }

    pub(super) fn has_caapf(&self) -> bool {
        !self.any(Kind::DEPLOYMENT, super::CAAPF_CONTROLLER).is_null()
    }

    /// A Cluster API operator that Turtles' chart did not bring, or `Null`.
    pub(super) fn own_operator(&self) -> &Value {
        let is_own = |deployment: &&Value| {
            label(deployment, "clusterctl.cluster.x-k8s.io/core") == "capi-operator"
                && !place(deployment).1.starts_with(CHART)
        };
        self.all(Kind::DEPLOYMENT).iter().find(is_own).unwrap_or(&Value::Null)
    }

    /// The controller of cert-manager, or `Null`.
    pub(super) fn cert_manager(&self) -> &Value {
        let is_it = |deployment: &&Value| label(deployment, "app.kubernetes.io/name") == "cert-manager";
        self.all(Kind::DEPLOYMENT).iter().find(is_it).unwrap_or(&Value::Null)
    }

    /// Whether `turtles` or `embedded-cluster-api` is on. Rancher makes no object for either, so most have none.
    pub(super) fn has_feature(&self, name: &str) -> bool {
        let default = (name == EMBEDDED) != self.release().is_built_in();
        self.any(Kind::FEATURE, name).at("spec.value").as_bool().unwrap_or(default)
    }

    fn place_of(&self, kind: Kind, object: &Value, name: &str) -> Target {
        if object.is_null() { kind.named(self.release().namespace(), name) } else { kind.of(object) }
    }
}

/// An object's namespace and name.
pub(super) fn place(object: &Value) -> (&str, &str) {
    (object.text("metadata.namespace"), object.text("metadata.name"))
}

/// An object as `namespace/name`.
pub(super) fn key(object: &Value) -> String {
    let (namespace, name) = place(object);
    format!("{namespace}/{name}")
}

pub(super) fn label<'a>(object: &'a Value, key: &str) -> &'a str {
    object.at("metadata.labels")[key].as_str().unwrap_or_default()
}

/// Whether an argument of a Deployment's containers holds `text`.
pub(super) fn has_argument(deployment: &Value, text: &str) -> bool {
    let mut arguments = deployment.items("spec.template.spec.containers").iter().flat_map(|own| own.items("args"));
    arguments.any(|argument| argument.as_str().is_some_and(|argument| argument.contains(text)))
}

/// The namespace of the service that a webhook configuration calls.
pub(super) fn served_from(configuration: &Value) -> &str {
    configuration["webhooks"][0].text("clientConfig.service.namespace")
}
