//! Turns a valid cluster into files. The same input always gives the same bytes.

pub(crate) mod agent;
pub(crate) mod pull_secret;

mod commands;
mod environment;
mod format;
mod object;
mod rancher;
mod rbac;

use std::collections::HashSet;

pub use agent::{AGENT_NAME, AGENT_NAMESPACE, agent_objects};
pub use commands::{NodeCommand, node_commands, shell_word};
pub use format::Format;
pub(crate) use rancher::known_id;
pub use rancher::{VERSION_MANAGEMENT, cluster_object, rancher_objects};
use serde_json::Value;

use crate::{
    Capability, ClusterSecrets, Inventory, Problems, Secrets, Server,
    export::Repository,
    model::{Agent, Cluster, Route},
    redact, yaml,
};

/// The files for one cluster, and what the user should know about them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output {
    /// The files. A route may need none in some format. An export's first file says how to use it.
    pub files: Vec<File>,
    /// Whole sentences that name no cluster, so that a note shared by many is shown once.
    pub notes: Vec<&'static str>,
}

/// One rendered file.
#[derive(Clone, Debug, PartialEq)]
pub struct File {
    /// The file's name, with `/` after any folder.
    pub name: String,
    /// Its text.
    pub content: String,
    /// How it is used.
    pub usage: Usage,
    /// The secrets in `content` that cannot be recognised by their surroundings, from short to long.
    secrets: Vec<String>,
}

/// How a file is used.
#[derive(Clone, Debug, PartialEq)]
pub enum Usage {
    /// Created on the cluster, once.
    Bootstrap,
    /// Applied to Rancher's own cluster.
    RancherObjects,
    /// Merged into the Cluster API cluster of this name and namespace.
    CapiPatch {
        /// The cluster's name.
        name: String,
        /// Its namespace.
        namespace: String,
    },
    /// Commands to run on machines, one for each role.
    NodeCommands(Vec<NodeCommand>),
    /// A part of one cluster's export.
    Export,
    /// A part of an export that is the same for every cluster.
    SharedExport,
}

impl File {
    pub(crate) fn plain(name: String, content: String, usage: Usage) -> Self {
        Self { name, content, usage, secrets: Vec::new() }
    }

    pub(crate) fn used_as(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }

    /// Whether the file must stay out of Git and out of other users' reach.
    pub fn holds_secrets(&self) -> bool {
        !self.secrets.is_empty() || self.mask(&self.content) != self.content
    }

    /// `text`, which is this file's content or a part of it, with the secrets masked.
    pub fn mask(&self, text: &str) -> String {
        // The longest come first, since one may contain another.
        redact::redact(&self.secrets.iter().rfold(text.to_owned(), |text, secret| text.replace(secret, redact::MASK)))
    }
}

/// What a format is given to render one cluster.
pub(crate) struct Request<'a> {
    pub inventory: &'a Inventory,
    pub cluster: &'a Cluster,
    pub secrets: &'a ClusterSecrets,
    pub repository: &'a Repository,
}

impl Request<'_> {
    pub fn refuse(&self, message: &str) -> Result<(), Problems> {
        Err(Problems::one(self.inventory.path_of(self.cluster), message))
    }
}

/// Renders one cluster of `inventory`.
///
/// # Errors
/// A secret that this format needs is missing, the cluster needs an `id`, or the format cannot hold a setting safely.
pub fn render(inventory: &Inventory, cluster: &Cluster, secrets: &Secrets, format: Format) -> Result<Output, Problems> {
    let request = Request { inventory, cluster, secrets: secrets.of(cluster), repository: &Repository::default() };
    format.check(&request).map(|()| format.render(&request))
}

/// Finds what would stop [`render`], without rendering.
///
/// # Errors
/// As [`render`].
pub fn check(inventory: &Inventory, cluster: &Cluster, secrets: &Secrets, format: Format) -> Result<(), Problems> {
    format.check(&Request { inventory, cluster, secrets: secrets.of(cluster), repository: &Repository::default() })
}

/// Renders `clusters` of `inventory`, each only when it is asked for. A file that they share comes with the first.
///
/// # Errors
/// What would stop any of them, so that a run over many clusters writes all or nothing.
pub fn render_all<'a>(
    inventory: &'a Inventory,
    clusters: &'a [Cluster],
    secrets: &'a Secrets,
    format: Format,
    repository: &'a Repository,
) -> Result<impl Iterator<Item = (&'a Cluster, Output)> + Clone, Problems> {
    let requests =
        clusters.iter().map(move |cluster| Request { inventory, cluster, secrets: secrets.of(cluster), repository });
    let refusals: Problems = requests.clone().filter_map(|request| format.check(&request).err()).flatten().collect();
    let mut shared = HashSet::new();
    refusals.or(requests.map(move |request| {
        let mut output = format.render(&request);
        output.files.retain(|file| file.usage != Usage::SharedExport || shared.insert(file.name.clone()));
        (request.cluster, output)
    }))
}

fn check_agent(request: &Request) -> Result<(), Problems> {
    let Request { inventory, cluster, secrets, .. } = *request;
    if cluster.id.as_deref() == Some("local") {
        Ok(())
    } else if secrets.token().is_some() {
        pull_secret::check(inventory.server(), cluster, secrets).or_else(|message| request.refuse(&message))
    } else if matches!(cluster.route(), Route::Import | Route::Custom) {
        let name = &cluster.name;
        request.refuse(&format!("needs a registration token: put what Rancher shows in the secrets, as `{name}.token`"))
    } else {
        Ok(())
    }
}

fn check_rancher(request: &Request) -> Result<(), Problems> {
    let Request { inventory, cluster, secrets, .. } = *request;
    if secrets.token().is_some() && known_id(cluster, secrets).is_none() && cluster.route() == Route::Import {
        let fix = "give the id that Rancher shows, or Rancher would get a second cluster";
        return Err(Problems::one(inventory.path_of(cluster).key("id"), format!("required beside a token: {fix}")));
    }
    check_id(request)
}

/// Refuses a cluster whose Rancher-side objects would have another cluster's id.
pub(crate) fn check_id(request: &Request) -> Result<(), Problems> {
    let id = request.inventory.path_of(request.cluster).key("id");
    let mut clashes = request.inventory.warnings().iter().filter(|warning| warning.path == id);
    clashes.try_for_each(|clash| request.refuse(&clash.message))
}

fn agent_output(request: &Request) -> Output {
    let Request { inventory, cluster, secrets, .. } = *request;
    let server = inventory.server();
    let mut output = Output::default();
    let Some(token) = secrets.token().filter(|_| cluster.id.as_deref() != Some("local")) else {
        output
            .notes
            .push("Rancher installs the agent of a registered or Cluster API cluster itself, so it needs no manifest.");
        return output;
    };
    if cluster.route() == Route::Custom {
        let commands = node_commands(server, cluster, secrets);
        let blocks: Vec<String> = commands.iter().map(|node| format!("# {}\n{}\n", node.role, node.command)).collect();
        let content = format!(
            "# Run one of these on each machine. Nothing starts until every role has a node.\n\n{}",
            blocks.join("\n")
        );
        let name = format!("{}.nodes.txt", cluster.name);
        output.files.push(File { name, content, usage: Usage::NodeCommands(commands), secrets: vec![token.into()] });
    } else {
        let objects = agent_objects(server, cluster, secrets);
        let header = format!("Rancher's agent for {}. It holds a credential: keep it out of Git.\n", cluster.name)
            + "Create it once. Rancher rewrites the Deployment, and applying this again disconnects the cluster.";
        output.files.push(objects_file(format!("{}.agent.yaml", cluster.name), &header, &objects, Usage::Bootstrap));
        if cluster.shapes_agents() {
            output.notes.push(
                "Rancher rewrites the agent from its own cluster object as soon as it connects. Save the same agent \
                 settings in Rancher first, with the Rancher-side objects, or they will be lost.",
            );
        }
    }
    if server.version.has(Capability::TokenRotation) {
        output
            .notes
            .push("This Rancher replaces registration tokens, by default after 30 days, so a saved copy goes stale.");
    }
    output
}

fn rancher_output(request: &Request) -> Output {
    let Request { inventory, cluster, secrets, .. } = *request;
    let (objects, mut output) = rancher_side(inventory.server(), cluster, secrets);
    if !objects.is_empty() {
        let header = format!("{} as Rancher knows it. Apply this to Rancher's own cluster, `local`.\n", cluster.name)
            + "Deleting the Cluster deletes it from Rancher, so never prune it.";
        let name = format!("{}.rancher.yaml", cluster.name);
        output.files.push(objects_file(name, &header, &objects, Usage::RancherObjects));
    }
    output
}

/// The objects for Rancher's own cluster, if the cluster has any yet, with the notes and any patch that go with them.
pub(crate) fn rancher_side(server: &Server, cluster: &Cluster, secrets: &ClusterSecrets) -> (Vec<Value>, Output) {
    let mut output = Output::default();
    let has_id = rancher::known_id(cluster, secrets).is_some();
    let settings = || Agent::ALL.iter().filter_map(|agent| cluster.agent(*agent));
    if cluster.route() == Route::Capi {
        // The patch has no kind, so `kubectl apply` refuses it. Applying a partial Cluster would erase its spec.
        let patch = serde_json::json!({"metadata": {"labels": {"cluster-api.cattle.io/rancher-auto-import": "true"}}});
        let namespace = cluster.namespace.clone().unwrap_or_else(|| "default".into());
        let usage = Usage::CapiPatch { name: cluster.name.clone(), namespace };
        let mut file = File::plain(format!("{}.capi-patch.yaml", cluster.name), String::new(), usage);
        let header = format!(
            "Makes Rancher Turtles import {}. Use it as a patch:\n{}",
            cluster.name,
            file.command("CONTEXT").unwrap_or_default()
        );
        file.content = yaml::comment(&header) + &yaml::to_string(&patch);
        output.files.push(file);
        if !has_id {
            if cluster.shapes_agents() {
                output.notes.push(
                    "Turtles creates Rancher's cluster object. Once it has, add its id to get the agent settings too.",
                );
            }
            return (Vec::new(), output);
        }
    } else if !has_id && cluster.route() != Route::Custom {
        output.notes.push("A cluster without an id gets one made from its name. If Rancher already has the cluster, set its id first.");
    }
    if cluster.route() == Route::Custom {
        output.notes.push(
            "Whatever applies a custom cluster's object owns its Kubernetes version. Upgrade it by changing \
             kubernetesVersion here, since a sync would undo an upgrade made in Rancher.",
        );
    }
    if settings().any(|settings| settings.scheduling_customization.is_some()) {
        output.notes.push("Rancher accepts a priority class or a budget only while its feature cluster-agent-scheduling-customization is on.");
    }
    (rancher_objects(server, cluster, secrets), output)
}

pub(crate) fn objects_file(name: String, header: &str, objects: &[Value], usage: Usage) -> File {
    const SECRET_FIELDS: [[&str; 2]; 3] = [["data", "token"], ["data", ".dockerconfigjson"], ["status", "token"]];
    let fields = objects.iter().flat_map(|object| SECRET_FIELDS.map(|[section, key]| object[section][key].as_str()));
    let mut secrets: Vec<String> = fields.flatten().map(Into::into).collect();
    secrets.sort_unstable_by_key(String::len);
    let mut file = File { name, content: yaml::documents(objects), usage, secrets };
    let warning = if file.usage == Usage::RancherObjects && file.holds_secrets() {
        "\nIt holds a credential: keep it out of Git."
    } else {
        ""
    };
    file.content.insert_str(0, &yaml::comment(&format!("{header}{warning}")));
    file
}
