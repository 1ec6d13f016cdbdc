//! Everything that the rules know of one cluster, whether a cluster file, Rancher or a dump told it.

use drover_model::{
    file::{Cluster, Features, Settings, TlsMode},
    rancher::{ClusterKind, Malformed, ManagementStatus, Object, Observed},
    secret::Secret,
    server::{Server, ServerUrl, certificate},
    tree::Node,
    version::Version,
};
use serde_json::Value;

use super::{
    Component, Question, Snapshot,
    placement::{Trial, trials},
};
use crate::{
    export,
    render::{self, AGENT_NAMESPACE, features},
};

/// What is known besides the snapshot. Whatever is absent is looked for in the snapshot.
#[derive(Clone, Copy, Default)]
pub struct Known<'a> {
    /// The cluster's name or id, to pick it from Rancher's objects in a dump.
    pub name: &'a str,
    /// The Rancher server.
    pub server: Option<&'a Server>,
    /// Rancher's version, for a form whose server is not complete yet.
    pub version: Option<&'a Version>,
    /// Rancher's settings, for such a form.
    pub settings: Option<&'a Settings>,
    /// The settings to judge, in place of those that Rancher has.
    pub cluster: Option<&'a Cluster>,
    /// The cluster as Rancher has it.
    pub observed: Option<&'a Observed>,
    /// Registration tokens of the cluster: all of them if `observed` is given.
    pub tokens: &'a [Secret],
}

/// Who last wrote the cluster agent's Deployment.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Author {
    /// An import manifest or an export.
    Manifest,
    /// Rancher, which rewrites the agent after its first connection.
    Rancher,
    /// Only the agent's Secret tells Drover's manifest from Rancher's rewrite, and it was not seen.
    Unknown,
}

pub(super) struct Case<'a> {
    pub question: Question,
    pub snapshot: &'a Snapshot,
    pub known: Known<'a>,
    /// What was not told has Rancher's defaults, so ask [`Case::knows`] before comparing with it.
    pub server: Server,
    pub knows_version: bool,
    pub observed: Option<Observed>,
    /// Why the dump's cluster object could not be used.
    pub malformed: Option<Malformed>,
    pub cluster: Option<Cluster>,
    /// Where each component can run; none if the nodes do not decide that.
    pub trials: Vec<Trial<'a>>,
}

impl<'a> Case<'a> {
    pub fn new(question: Question, snapshot: &'a Snapshot, known: Known<'a>) -> Self {
        let told = snapshot.setting("server-version").or_else(|| variable(snapshot, "CATTLE_SERVER_VERSION"));
        let version = known.server.map(|server| &server.version).or(known.version).cloned();
        let version = version.or_else(|| told?.parse().ok());
        let knows_version = version.is_some();
        let mut server = known.server.cloned().unwrap_or_else(|| dumped_server(snapshot, version));
        server.settings = known.settings.cloned().unwrap_or(server.settings);
        let name = known.cluster.map_or(known.name, |cluster| cluster.id.as_deref().unwrap_or(&cluster.name));
        let dumped = known.observed.cloned().map(Ok).or_else(|| snapshot.observed(name, &server.version));
        let malformed = dumped.clone().and_then(Result::err);
        let observed = dumped.and_then(Result::ok);
        let cluster = known.cluster.cloned().or_else(|| observed.as_ref().map(Observed::cluster));
        let mut case =
            Self { question, snapshot, known, server, knows_version, observed, malformed, cluster, trials: Vec::new() };
        case.trials = trials(&case);
        case
    }

    /// Whether one of Rancher's settings was told.
    pub fn knows(&self, setting: &str) -> bool {
        self.known.server.is_some() || self.snapshot.setting(setting).is_some()
    }

    /// Rancher's `server-url`, which a dump may hold in a form that no agent can use.
    pub fn url(&self) -> Option<&str> {
        self.known.server.map(|server| server.url.as_str()).or_else(|| self.snapshot.setting("server-url"))
    }

    pub fn is_strict(&self) -> bool {
        self.server.settings.agent_tls_mode.unwrap_or_default() == TlsMode::Strict
    }

    /// The cluster's name; empty if it is not known.
    pub fn name(&self) -> &str {
        self.cluster.as_ref().map_or(self.known.name, |cluster| &cluster.name)
    }

    /// The cluster's id; empty if it is not known.
    pub fn id(&self) -> &str {
        self.observed.as_ref().map(Observed::id).or_else(|| self.cluster.as_ref()?.id.as_deref()).unwrap_or_default()
    }

    /// The management cluster's status, if that object was seen.
    pub fn status(&self) -> Option<&ManagementStatus> {
        self.observed.as_ref().map(|observed| &observed.management().status)
    }

    /// The management cluster as JSON, or `Null`, for what has no type: a cloud's whole configuration and Turtles' marks.
    pub fn management_json(&self) -> &Value {
        self.observed.as_ref().map_or(&Value::Null, |observed| observed.expose_object(Object::Management))
    }

    pub fn kind(&self) -> Option<ClusterKind> {
        self.observed.as_ref().map(Observed::kind)
    }

    pub fn is_connected(&self) -> bool {
        self.observed.as_ref().is_some_and(Observed::is_connected)
    }

    /// The cluster agent's container, or `Null`.
    pub fn agent(&self) -> &'a Node {
        self.snapshot.template(Component::Cluster).container()
    }

    /// One of the cluster agent's variables.
    pub fn variable(&self, name: &str) -> Option<&'a str> {
        variable(self.snapshot, name)
    }

    /// The Secret with the agent's token, or `Null`.
    pub fn credentials(&self) -> &'a Node {
        self.snapshot.object("Secret", AGENT_NAMESPACE, self.snapshot.credentials_name())
    }

    /// Whether the agent has the features that open its second tunnel. Rancher's own manifest lacks them.
    pub fn has_features(&self) -> bool {
        self.variable(features::NAME).is_some()
    }

    pub fn author(&self) -> Author {
        let volumes = self.snapshot.template(Component::Cluster).list("volumes");
        let is_exported = volumes.iter().any(|volume| volume.string("secret.secretName") == export::CREDENTIALS);
        let is_from_manifest = |token: &Secret| {
            render::agent::credentials_name(&self.server, token.expose()) == self.snapshot.credentials_name()
        };
        if !self.has_features() || is_exported || self.known.tokens.iter().any(is_from_manifest) {
            Author::Manifest
        } else if !self.credentials().exists() {
            Author::Unknown
        } else if self.credentials().string("data.namespace").is_empty() {
            // Rancher writes the cluster's id there when it deploys the agent itself.
            Author::Manifest
        } else {
            Author::Rancher
        }
    }

    /// Whether the cluster's own objects show that this agent has reached a Rancher. It installs the webhook only then.
    pub fn agent_has_connected(&self) -> bool {
        self.author() == Author::Rancher || self.has_features() && self.snapshot.template(Component::Webhook).exists()
    }

    /// Whether a component has pods, and all of them run.
    pub fn is_running(&self, component: Component) -> bool {
        let is_up = |pod: &Node| {
            let is_ready = |container: &Node| container.string("ready") != "false" && !container.has("state.waiting");
            pod.string("status.phase") == "Running" && pod.list("status.containerStatuses").iter().all(is_ready)
        };
        self.snapshot.pods(component).next().is_some() && self.snapshot.pods(component).all(is_up)
    }
}

/// The variable in the agent's spec or, if that was not seen, in the line that its log opens with.
fn variable<'a>(snapshot: &'a Snapshot, name: &str) -> Option<&'a str> {
    let container = snapshot.template(Component::Cluster).container();
    if container.exists() {
        return Some(container.list("env").iter().rfind(|variable| variable.string("name") == name)?.string("value"));
    }
    let line = snapshot.logs.iter().flatten().rfind(|line| line.contains("INFO: Environment:"))?;
    line.split(' ').find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
}

fn dumped_server(snapshot: &Snapshot, version: Option<Version>) -> Server {
    let text = |name| snapshot.setting(name).unwrap_or_default().to_owned();
    let settings = Settings {
        agent_tls_mode: (text("agent-tls-mode") == "system-store").then_some(TlsMode::SystemStore),
        cacerts: text("cacerts"),
        system_default_registry: text("system-default-registry"),
        agent_image: text("agent-image"),
        charts_image: text("charts-image"),
        install_uuid: text("install-uuid"),
        cluster_agent_default_affinity: text("cluster-agent-default-affinity"),
        fleet_agent_default_affinity: text("fleet-agent-default-affinity"),
        ..Settings::default()
    };
    let unknown = |_| "rancher.invalid".parse::<ServerUrl>().expect("this is a valid address");
    Server {
        url: text("server-url").parse().unwrap_or_else(unknown),
        version: version.unwrap_or_else(Version::newest),
        ca_checksum: if settings.cacerts.is_empty() { String::new() } else { certificate::checksum(&settings.cacerts) },
        settings,
        features: Features::default(),
        namespace_options: None,
    }
}
