//! The secrets that go with a cluster file, kept apart from it.

use std::collections::{BTreeMap, HashMap};

use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;

use crate::{
    Capability, Inventory, Problem, Problems, Server, ServerUrl, Version, identity,
    model::{Cluster, Route},
    pasted::{self, Registration},
    tree::{self, Node, Path, Step},
};

const KEYS: [&str; 5] = ["token", "registry", "proxy", "username", "password"];

/// Each cluster's secrets, checked against the cluster file.
#[derive(Clone, Debug, Default)]
pub struct Secrets(HashMap<String, ClusterSecrets>, Problems);

/// One cluster's secrets.
#[derive(Clone, Debug, Default)]
pub struct ClusterSecrets {
    /// The registration token, with what came with it.
    pub registration: Option<Registration>,
    /// The login of the private registry.
    pub registry: Option<Login>,
    /// The login of the HTTP proxy.
    pub proxy: Option<Login>,
}

/// A user name and a password.
#[derive(Clone, Debug)]
pub struct Login {
    /// The user name.
    pub username: String,
    /// The password.
    pub password: SecretString,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    token: Option<String>,
    registry: Option<LoginEntry>,
    proxy: Option<LoginEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LoginEntry {
    username: String,
    password: String,
}

impl Secrets {
    /// Reads a secrets file: a map from cluster names to their secrets. Entries for clusters that the inventory
    /// lacks are passed over, with a warning.
    ///
    /// # Errors
    /// All problems at once, such as a command that belongs to another Rancher or cluster. None quotes a secret.
    pub fn parse(source: &str, inventory: &Inventory) -> Result<Self, Problems> {
        let mut problems = Problems::default();
        let entries: BTreeMap<String, Entry> = tree::read(&tree::parse(source)?, &Path::root(), &mut problems);
        let mut secrets = Self::default();
        let mut owners = HashMap::new();
        for (name, entry) in entries {
            let Some(cluster) = inventory.get(&name) else {
                // One is enough to show a slip, and a file that serves several cluster files has many.
                if secrets.1.is_empty() {
                    secrets.1.warn(Path::of(&[&name]), "not used: the cluster file has no cluster of this name");
                }
                continue;
            };
            let checked = check(entry, Some((cluster, inventory.server())), &Path::of(&[&name]), &mut problems);
            let token = checked.token().map(str::to_owned);
            if let Some(owner) = token.and_then(|token| owners.insert(token, &cluster.name)) {
                let risk = "the token alone tells Rancher which cluster is calling";
                problems.error(Path::of(&[&name, "token"]), format!("`{owner}` has the same token, and {risk}"));
            }
            secrets.insert(name, checked);
        }
        // A slip such as `password:abc` turns a secret into a key, so an unknown key is given only by its place.
        let is_known = |step: &&Step| matches!(step, Step::Key(key) if KEYS.contains(&key.as_str()) || inventory.get(key).is_some());
        let hide = |problem: Problem| Problem {
            path: problem.path.steps().iter().take_while(is_known).cloned().collect(),
            ..problem
        };
        secrets.1 = std::mem::take(&mut secrets.1).locate(source).into_iter().map(hide).collect();
        problems.or(secrets).map_err(|problems| problems.locate(source).into_iter().map(hide).collect())
    }

    /// What is valid but probably not meant, each with its line.
    pub fn warnings(&self) -> &Problems {
        &self.1
    }

    /// Sets one cluster's secrets.
    pub fn insert(&mut self, cluster: String, secrets: ClusterSecrets) {
        self.0.insert(cluster, secrets);
    }

    /// One cluster's secrets, which may be none.
    pub fn of(&self, cluster: &Cluster) -> &ClusterSecrets {
        self.0.get(&cluster.name).unwrap_or(&ClusterSecrets { registration: None, registry: None, proxy: None })
    }
}

impl ClusterSecrets {
    /// Reads one cluster's entry of a secrets file, and checks it against its cluster and Rancher if those are known.
    ///
    /// # Errors
    /// As [`Secrets::parse`].
    pub fn read(entry: &Node, owner: Option<(&Cluster, &Server)>) -> Result<Self, Problems> {
        let mut problems = Problems::default();
        let entry = tree::read(entry, &Path::root(), &mut problems);
        let secrets = check(entry, owner, &Path::root(), &mut problems);
        problems.or(secrets)
    }

    /// The registration token.
    pub fn token(&self) -> Option<&str> {
        self.registration.as_ref().map(|registration| registration.token.expose_secret())
    }
}

/// Checks that Rancher would hand this cluster a registry login.
pub(crate) fn takes_registry_login(cluster: &Cluster, version: &Version) -> Result<(), String> {
    if cluster.route() == Route::Custom || cluster.id.as_deref().is_some_and(|id| !identity::is_management_id(id)) {
        return Err(
            "Rancher gives pull secrets only to imported and registered clusters with an id like c-xxxxx".into()
        );
    }
    version.require(Capability::PullSecrets)
}

fn check(entry: Entry, owner: Option<(&Cluster, &Server)>, path: &Path, problems: &mut Problems) -> ClusterSecrets {
    let registration = entry.token.and_then(|text| {
        let matching = pasted::registration(&text).and_then(|found| {
            owner.map_or(Ok(()), |(cluster, server)| belongs(&found, cluster, server)).map(|()| found)
        });
        problems.check(path.key("token"), matching)
    });
    if let Some((cluster, server)) = owner.filter(|_| entry.registry.is_some()) {
        let settings = &server.settings;
        let is_global =
            !settings.system_default_registry.is_empty() && !settings.system_default_registry_pull_secrets.is_empty();
        let has_registry = (cluster.registry.is_some() || is_global).then_some(());
        let lack = "a login needs the cluster's own `registry`, or Rancher's `system-default-registry-pull-secrets`";
        problems.check(
            path.key("registry"),
            takes_registry_login(cluster, &server.version).and(has_registry.ok_or(lack.into())),
        );
    }
    let mut login = |key: &str, entry: Option<LoginEntry>| {
        let LoginEntry { username, password } = entry?;
        for (field, _) in [("username", &username), ("password", &password)].iter().filter(|(_, text)| text.is_empty())
        {
            problems.error(path.key(key).key(field), "required");
        }
        Some(Login { username, password: password.into() })
    };
    ClusterSecrets { registration, registry: login("registry", entry.registry), proxy: login("proxy", entry.proxy) }
}

/// Checks that a pasted command is this cluster's, on this Rancher.
fn belongs(found: &Registration, cluster: &Cluster, server: &Server) -> Result<(), String> {
    let url = found.server.as_deref().map(str::parse::<ServerUrl>).transpose();
    if let Some(url) =
        url.map_err(|why| format!("its server address: {why}"))?.filter(|url| !url.is_same_server(&server.url))
    {
        return Err(format!("this command is for {url}, not {}", server.url));
    }
    if let Some((theirs, ours)) = found.id.as_ref().zip(cluster.id.as_ref()).filter(|(theirs, ours)| theirs != ours) {
        return Err(format!("this command is for cluster {theirs}, not {ours}"));
    }
    match &found.ca_checksum {
        Some(_) if server.ca_checksum.is_empty() => {
            Err("this command has a CA checksum, so `cacerts` is needed".into())
        }
        Some(checksum) if !checksum.eq_ignore_ascii_case(&server.ca_checksum) => {
            Err(format!("its CA checksum does not match the certificate, which has {}", server.ca_checksum))
        }
        _ => Ok(()),
    }
}
