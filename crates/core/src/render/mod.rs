//! Turns a valid cluster into files. The same input always gives the same bytes.

mod agent;
mod commands;
mod environment;
mod pull_secret;
mod rancher;
mod rbac;

pub use agent::{AGENT_NAME, AGENT_NAMESPACE, agent_objects};
pub use commands::{NodeCommand, node_commands, shell_word};
pub use rancher::{VERSION_MANAGEMENT, cluster_object, rancher_objects};

use crate::{
    Capability, ClusterSecrets, Inventory, Problems, Secrets,
    model::{Agent, Cluster, Route},
    redact, yaml,
};

/// What to render.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// What goes on the cluster: the agent manifest or, for route `custom`, the node commands.
    Agent,
    /// What goes on Rancher's own cluster.
    Rancher,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 2] = [Self::Agent, Self::Rancher];

    /// The format's name on the command line.
    pub fn key(self) -> &'static str {
        ["agent", "rancher"][self as usize]
    }

    /// What it is, in a line.
    pub fn description(self) -> &'static str {
        match self {
            Self::Agent => "The agent manifest, or a custom cluster's node commands",
            Self::Rancher => "The objects for Rancher's own cluster",
        }
    }
}

/// The files for one cluster, and what the user should know about them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output {
    /// The files. A route may need none in some format.
    pub files: Vec<File>,
    /// Whole sentences that name no cluster, so that a note shared by many is shown once.
    pub notes: Vec<&'static str>,
}

/// One rendered file.
#[derive(Clone, Debug, PartialEq)]
pub struct File {
    /// The file's name.
    pub name: String,
    /// Its text.
    pub content: String,
    /// How it is used.
    pub usage: Usage,
    /// The secrets in `content` that cannot be recognised by their surroundings.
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
}

impl File {
    /// Whether the file must stay out of Git and out of other users' reach.
    pub fn holds_secrets(&self) -> bool {
        !self.secrets.is_empty() || self.mask(&self.content) != self.content
    }

    /// `text`, which is this file's content or a part of it, with the secrets masked.
    pub fn mask(&self, text: &str) -> String {
        self.secrets.iter().fold(redact::redact(text), |text, secret| text.replace(secret, redact::MASK))
    }
}

/// Renders one cluster of `inventory`.
///
/// # Errors
/// A secret that this format needs is missing, or the cluster needs an `id`.
pub fn render(inventory: &Inventory, cluster: &Cluster, secrets: &Secrets, format: Format) -> Result<Output, Problems> {
    check(inventory, cluster, secrets, format)?;
    let secrets = secrets.of(cluster);
    Ok(match format {
        Format::Agent => agent_output(inventory, cluster, secrets),
        Format::Rancher => rancher_output(inventory, cluster, secrets),
    })
}

/// Finds what would stop [`render`], without rendering, so that a run over many clusters writes all or nothing.
///
/// # Errors
/// As [`render`].
pub fn check(inventory: &Inventory, cluster: &Cluster, secrets: &Secrets, format: Format) -> Result<(), Problems> {
    let refuse = |message: &str| Err(Problems::one(inventory.path_of(cluster), message));
    let secrets = secrets.of(cluster);
    match format {
        Format::Agent if cluster.id.as_deref() == Some("local") => Ok(()),
        Format::Agent if secrets.token().is_none() => match cluster.route() {
            Route::Import | Route::Custom => refuse(&format!(
                "needs a registration token: put what Rancher shows in the secrets, as `{}.token`",
                cluster.name
            )),
            Route::Register | Route::Capi => Ok(()),
        },
        Format::Agent => pull_secret::check(inventory.server(), cluster, secrets).or_else(|message| refuse(&message)),
        Format::Rancher => {
            let id = inventory.path_of(cluster).key("id");
            let clashes = inventory.warnings().iter().filter(|warning| warning.path == id);
            clashes.map(|clash| &clash.message).try_for_each(|message| refuse(message))
        }
    }
}

fn agent_output(inventory: &Inventory, cluster: &Cluster, secrets: &ClusterSecrets) -> Output {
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
        let is_customized = Agent::ALL.iter().any(|agent| cluster.agent(*agent).is_some());
        if is_customized || cluster.registry.is_some() || !cluster.env_vars().is_empty() {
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

fn rancher_output(inventory: &Inventory, cluster: &Cluster, secrets: &ClusterSecrets) -> Output {
    let mut output = Output::default();
    let has_id = rancher::known_id(cluster, secrets).is_some();
    let settings = || Agent::ALL.iter().filter_map(|agent| cluster.agent(*agent));
    if cluster.route() == Route::Capi {
        // The patch has no kind, so `kubectl apply` refuses it. Applying a partial Cluster would erase its spec.
        let patch = serde_json::json!({"metadata": {"labels": {"cluster-api.cattle.io/rancher-auto-import": "true"}}});
        let namespace = cluster.namespace.clone().unwrap_or_else(|| "default".into());
        let usage = Usage::CapiPatch { name: cluster.name.clone(), namespace };
        let mut file =
            File { name: format!("{}.capi-patch.yaml", cluster.name), content: String::new(), usage, secrets: vec![] };
        let header = format!(
            "Makes Rancher Turtles import {}. Use it as a patch:\n{}",
            cluster.name,
            file.command("CONTEXT").unwrap_or_default()
        );
        file.content = yaml::comment(&header) + &yaml::to_string(&patch);
        output.files.push(file);
        if !has_id {
            if settings().next().is_some() || cluster.registry.is_some() || !cluster.env_vars().is_empty() {
                output.notes.push(
                    "Turtles creates Rancher's cluster object. Once it has, add its id to get the agent settings too.",
                );
            }
            return output;
        }
    } else if !has_id {
        output.notes.push("A cluster without an id gets one made from its name. If Rancher already has the cluster, set its id first.");
    }
    if settings().any(|settings| settings.scheduling_customization.is_some()) {
        output.notes.push("Rancher accepts a priority class or a budget only while its feature cluster-agent-scheduling-customization is on.");
    }
    let objects = rancher_objects(inventory.server(), cluster, secrets);
    let header = format!("{} as Rancher knows it. Apply this to Rancher's own cluster, `local`.\n", cluster.name)
        + "Deleting the Cluster deletes it from Rancher, so never prune it.";
    output.files.push(objects_file(format!("{}.rancher.yaml", cluster.name), &header, &objects, Usage::RancherObjects));
    output
}

fn objects_file(name: String, header: &str, objects: &[serde_json::Value], usage: Usage) -> File {
    const SECRET_FIELDS: [[&str; 2]; 3] = [["data", "token"], ["data", ".dockerconfigjson"], ["status", "token"]];
    let fields = objects.iter().flat_map(|object| SECRET_FIELDS.map(|[section, key]| object[section][key].as_str()));
    let secrets = fields.flatten().map(Into::into).collect();
    File { name, content: yaml::comment(header) + &yaml::documents(objects), usage, secrets }
}
