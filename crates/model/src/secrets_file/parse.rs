//! Reads a secrets file. No message quotes a secret.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use serde::Deserialize;

use super::{ClusterSecrets, Registration, Secrets, Shared};
use crate::{
    file::{Cluster, identity::takes_registry_login, proxy},
    inventory::Inventory,
    secret::{
        Login, Secret, names_secret,
        variable::{self, PLACEHOLDER},
    },
    server::{Server, ServerUrl},
    tree::{self, Node, Path, Problem, Problems, Step},
};

/// The key of the secrets that all clusters share. No cluster's name has a capital letter.
pub const ALL_CLUSTERS: &str = "allClusters";
const KEYS: [&str; 9] =
    ["token", "registry", "proxy", "variables", "username", "password", "proxies", "registries", ALL_CLUSTERS];

/// Gives the value of an environment variable, for a secret that is written as `${NAME}`.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClusterEntry {
    token: Option<String>,
    registry: Option<LoginEntry>,
    proxy: Option<LoginEntry>,
    variables: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SharedEntry {
    proxies: BTreeMap<String, LoginEntry>,
    registries: BTreeMap<String, LoginEntry>,
    variables: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LoginEntry {
    username: String,
    password: Option<String>,
}

struct Reader<'a> {
    environment: Environment<'a>,
    problems: Problems,
}

impl Secrets {
    /// Reads a secrets file: a map from cluster names to their secrets. With an `inventory`, each entry is checked
    /// against its cluster, and one for a cluster that the inventory lacks is passed over with a warning.
    ///
    /// # Errors
    /// All problems at once, such as a command that belongs to another Rancher or cluster.
    pub fn parse(source: &str, inventory: Option<&Inventory>, environment: Environment<'_>) -> Result<Self, Problems> {
        // A slip such as `password:abc` turns a secret into a key, so an unknown key is given only by its place.
        let is_cluster = |key: &str| inventory.is_some_and(|inventory| inventory.get(key).is_some());
        let is_known = |step: &&Step| matches!(step, Step::Key(key) if KEYS.contains(&key.as_str()) || is_cluster(key));
        let shorten = |problem: Problem| Problem {
            path: problem.path.steps().iter().take_while(is_known).cloned().collect(),
            ..problem
        };
        let locate = |problems: Problems| problems.locate(source).into_iter().map(shorten).collect();
        let secrets = Self::read(&tree::parse(source)?, inventory, environment).map_err(locate)?;
        Ok(Self { warnings: locate(secrets.warnings), ..secrets })
    }

    /// As [`Secrets::parse`], for a document that a form holds.
    ///
    /// # Errors
    /// As [`Secrets::parse`].
    pub fn read(
        document: &Node,
        inventory: Option<&Inventory>,
        environment: Environment<'_>,
    ) -> Result<Self, Problems> {
        let mut reader = Reader { environment, problems: Problems::default() };
        let shared_path = Path::of(&[ALL_CLUSTERS]);
        let shared = reader.shared(document.get(&shared_path), &shared_path);
        let mut own = document.clone();
        own.remove(&shared_path, &|_| true);
        let entries: BTreeMap<String, ClusterEntry> = tree::read(&own, &Path::root(), &mut reader.problems);

        let mut secrets = Self { shared: Arc::new(shared), ..Self::default() };
        let mut token_owners = HashMap::new();
        let mut has_unused = false;
        for (name, entry) in entries {
            let path = Path::of(&[&name]);
            let owner = inventory.and_then(|inventory| Some((inventory.get(&name)?, inventory.server())));
            if inventory.is_some() && owner.is_none() {
                // One is enough to show a slip, and a file that serves several cluster files has many.
                if !std::mem::replace(&mut has_unused, true) {
                    reader.problems.warn(path, "not used: the cluster file has no cluster of this name");
                }
                continue;
            }
            let checked = reader.cluster(entry, owner, &path);
            if let Some(other) = checked.token().and_then(|token| token_owners.insert(token.to_owned(), name.clone())) {
                let risk = "the token alone tells Rancher which cluster is calling";
                reader.problems.error(path.key("token"), format!("`{other}` has the same token, and {risk}"));
            }
            secrets.clusters.insert(name, checked);
        }
        reader.problems.clone().or(Self { warnings: reader.problems, ..secrets })
    }
}

impl ClusterSecrets {
    /// Reads one cluster's entry of a secrets file, and checks it against its cluster and Rancher if those are known.
    /// It is for a form, which has no environment.
    ///
    /// # Errors
    /// As [`Secrets::parse`].
    pub fn read(entry: &Node, owner: Option<(&Cluster, &Server)>) -> Result<Self, Problems> {
        let mut reader = Reader { environment: &|_| None, problems: Problems::default() };
        let entry = tree::read(entry, &Path::root(), &mut reader.problems);
        let secrets = reader.cluster(entry, owner, &Path::root());
        reader.problems.or(secrets)
    }
}

impl Reader<'_> {
    fn shared(&mut self, node: &Node, path: &Path) -> Shared {
        let entry: SharedEntry = tree::read(node, path, &mut self.problems);
        let mut shared = Shared { variables: self.variables(entry.variables, path), ..Shared::default() };
        for (address, login) in entry.proxies {
            let path = path.key("proxies").key(&address);
            match proxy::host_and_port(&address) {
                Some(host) => _ = shared.proxies.insert(host, self.login(login, &path)),
                None => self.problems.error(path, "give the proxy's address, such as proxy.example.com:3128"),
            }
        }
        for (url, login) in entry.registries {
            let login = self.registry_login(login, &path.key("registries").key(&url));
            shared.registries.insert(url, login);
        }
        shared
    }

    fn cluster(&mut self, entry: ClusterEntry, owner: Option<(&Cluster, &Server)>, path: &Path) -> ClusterSecrets {
        if let Some((cluster, server)) = owner {
            if entry.registry.is_some() {
                self.problems.check(path.key("registry"), has_registry(cluster, server));
            }
            let is_wanted = |name: &String| {
                cluster
                    .env_vars()
                    .iter()
                    .any(|variable| variable.name == *name && proxy::value_of(variable) == PLACEHOLDER)
            };
            for name in entry.variables.keys().filter(|name| !is_wanted(name)) {
                let message =
                    format!("not used: the cluster has no variable of this name with the value `{PLACEHOLDER}`");
                self.problems.warn(path.key("variables").key(name), message);
            }
        }
        ClusterSecrets {
            registration: entry.token.and_then(|text| self.registration(text, owner, path.key("token"))),
            registry: entry.registry.map(|login| self.registry_login(login, &path.key("registry"))),
            proxy: entry.proxy.map(|login| self.login(login, &path.key("proxy"))),
            variables: self.variables(entry.variables, path),
            shared: Arc::default(),
        }
    }

    fn registration(&mut self, text: String, owner: Option<(&Cluster, &Server)>, path: Path) -> Option<Registration> {
        let text = self.problems.check(path.clone(), resolve(text, self.environment))?;
        let found = self.problems.check(path.clone(), Registration::parse(&text))?;
        self.problems.check(path, owner.map_or(Ok(()), |(cluster, server)| belongs(&found, cluster, server)))?;
        Some(found)
    }

    fn variables(&mut self, entries: BTreeMap<String, String>, owner: &Path) -> BTreeMap<String, Secret> {
        let read = |(name, text): (String, String)| {
            let path = owner.key("variables").key(&name);
            let value = self.required("the value", text, path.clone());
            // Rancher keeps no mark, so a later plan or export could tell this secret from other values only by the rule.
            if !value.is_empty() && !names_secret(&name) && !variable::is_secret(&name, &value) {
                let why = "neither its name nor its value marks it as a secret, so plans and exports would show it";
                self.problems.error(path, format!("{why}; end its name with _SECRET, or put it in the cluster file"));
            }
            (name, value.into())
        };
        entries.into_iter().map(read).collect()
    }

    /// Only a proxy can take a token as the user name, with `password: ""`.
    fn login(&mut self, LoginEntry { username, password }: LoginEntry, path: &Path) -> Login {
        let username = self.required("the user name", username, path.key("username"));
        let password = match password {
            Some(empty) if empty.is_empty() => empty,
            other => self.required("the password", other.unwrap_or_default(), path.key("password")),
        };
        Login { username, password: password.into() }
    }

    fn registry_login(&mut self, mut entry: LoginEntry, path: &Path) -> Login {
        entry.password.take_if(|password| password.is_empty());
        self.login(entry, path)
    }

    fn required(&mut self, what: &str, text: String, path: Path) -> String {
        let value = if text.is_empty() { Err(format!("required: {what}")) } else { resolve(text, self.environment) };
        self.problems.check(path, value).unwrap_or_default()
    }
}

/// A text that is `${NAME}` and nothing else comes from the environment. `$${NAME}` stands for that text itself.
fn resolve(text: String, environment: Environment<'_>) -> Result<String, String> {
    if let Some(name) = reference(&text) {
        let value = environment(name).filter(|value| !value.is_empty());
        return value.ok_or_else(|| format!("the environment has no value for {name}"));
    }
    Ok(text.strip_prefix('$').filter(|rest| reference(rest).is_some()).unwrap_or(&text).into())
}

fn reference(text: &str) -> Option<&str> {
    let name = text.strip_prefix("${")?.strip_suffix('}')?;
    (!name.is_empty() && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_')).then_some(name)
}

/// Checks that the cluster has a registry for a login to go to.
fn has_registry(cluster: &Cluster, server: &Server) -> Result<(), String> {
    takes_registry_login(cluster, &server.version)?;
    let settings = &server.settings;
    let is_global =
        !settings.system_default_registry.is_empty() && !settings.system_default_registry_pull_secrets.is_empty();
    if cluster.registry.is_some() || is_global {
        return Ok(());
    }
    Err("a login needs the cluster's own `registry`, or Rancher's `system-default-registry-pull-secrets`".into())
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
