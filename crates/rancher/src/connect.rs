//! A connection: what this Rancher is, and what this user may do.

use std::{cell::OnceCell, fmt, rc::Rc};

use drover_core::plan::Context;
use drover_model::{
    file::{self, Features, Settings},
    server::{Server, certificate},
    text::json::Json,
    tree::{self, Node, Path, Problems},
};
use serde_json::Value;

use crate::{Error, Result, User, client::Client, read::MANAGEMENT_CLUSTERS, transport::Transport};

const SCHEDULING_FEATURE: &str = "cluster-agent-scheduling-customization";

/// One Rancher, as one user sees it. It is cheap to clone.
#[derive(Clone)]
pub struct Rancher(Rc<Connection>);

struct Connection {
    client: Client,
    context: Context,
    settings: Value,
    warnings: Problems,
    user: OnceCell<Option<User>>,
}

impl Rancher {
    /// Reads Rancher's version, settings and features, and finds out how this user may write.
    ///
    /// # Errors
    /// [`Error::LoginExpired`], or a Rancher that is too old or has no usable `server-url`.
    pub async fn connect(transport: impl Transport + 'static) -> Result<Self> {
        Self::connect_with(Client::new(Rc::new(transport))).await
    }

    /// What plans need to know: the server's facts, and the user's rights.
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// Rancher's address, version and settings.
    pub fn server(&self) -> &Server {
        &self.0.context.server
    }

    /// The value of any of Rancher's settings; empty if there is none.
    pub fn setting(&self, name: &str) -> &str {
        self.0.settings[name].as_str().unwrap_or_default()
    }

    /// What would stop a new agent from connecting to this Rancher, and whether it is newer than Drover knows.
    pub fn warnings(&self) -> &Problems {
        &self.0.warnings
    }

    /// What paces the work with this Rancher.
    pub fn client(&self) -> &Client {
        &self.0.client
    }

    pub(crate) fn known_user(&self) -> &OnceCell<Option<User>> {
        &self.0.user
    }

    async fn connect_with(client: Client) -> Result<Self> {
        let (settings, features, local) = futures::try_join!(
            client.list("read Rancher's settings", "/v1/management.cattle.io.settings?"),
            client.list("read Rancher's features", "/v1/management.cattle.io.features?"),
            client.look_up("check your rights", format!("{MANAGEMENT_CLUSTERS}/local")),
        )?;
        // Each takes the first of its fields that is set.
        let by_name = |items: Vec<Value>, paths: &[&str]| -> Value {
            let value = |item: &Value| {
                paths.iter().map(|path| item.at(path)).find(|value| !value.is_null() && *value != "").cloned()
            };
            items.iter().map(|item| (item.text("id"), value(item))).collect()
        };
        let settings = by_name(settings, &["value", "default"]);
        let features = by_name(features, &["status.lockedValue", "spec.value", "status.default"]);
        let (server, warnings) = server(&settings, &features)?;
        let allows_scheduling = features[SCHEDULING_FEATURE] == true;
        let context = Context { server, reaches_local: local.found().is_some(), allows_scheduling };
        Ok(Self(Rc::new(Connection { client, context, settings, warnings, user: OnceCell::new() })))
    }
}

impl fmt::Debug for Rancher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Rancher({})", self.server().url)
    }
}

/// Only the address and the version are vital: a fault in any other setting must not keep users from their clusters.
fn server(all: &Value, features: &Value) -> Result<(Server, Problems)> {
    let unusable = |name: &str, why: String| Error::Unusable(format!("Rancher's setting {name}: {why}"));
    let (url, version) = (all.text("server-url"), all.text("server-version"));
    let settings: Settings = tree::read(&Node::from(all), &Path::root(), &mut Problems::default());
    let features: Features = tree::read(&Node::from(features), &Path::root(), &mut Problems::default());
    let server = Server {
        version: version.parse().map_err(|why| unusable("server-version", why))?,
        url: url.parse().map_err(|why| unusable("server-url", why))?,
        ca_checksum: if settings.cacerts.is_empty() { String::new() } else { certificate::checksum(&settings.cacerts) },
        settings: settings.clone(),
        features,
        namespace_options: None,
    };
    let facts = file::Rancher { url: url.into(), version: version.into(), settings, ..Default::default() };
    let mut warnings = Problems::default();
    for problem in Server::new(facts).err().unwrap_or_default().errors() {
        warnings.warn(problem.path.clone(), &problem.message);
    }
    if let Some(notice) = server.version.newer_notice() {
        warnings.warn(Path::of(&["rancher", "version"]), notice);
    }
    Ok((server, warnings))
}
