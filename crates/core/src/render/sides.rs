//! The two plain formats: what goes on the cluster, and what goes on Rancher's own.

use drover_model::{
    file::{Agent, Cluster, Route, identity},
    secrets_file::ClusterSecrets,
    server::Server,
    text::yaml,
    tree::Problems,
    version::Capability,
};
use serde_json::{Value, json};

use super::{
    Existence, File, Output, Request, Usage, agent_objects, file::secrets_in, known_id, node_commands, objects_file,
    pull_secret, rancher_objects,
};

pub(crate) fn check_agent(request: &Request) -> Result<(), Problems> {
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

pub(crate) fn check_rancher(request: &Request) -> Result<(), Problems> {
    let Request { inventory, cluster, secrets, .. } = *request;
    if secrets.token().is_some() && known_id(cluster, secrets).is_none() && cluster.route() == Route::Import {
        let fix = "give the id that Rancher shows, or Rancher would get a second cluster";
        return Err(Problems::one(inventory.path_of(cluster).key("id"), format!("required beside a token: {fix}")));
    }
    check_id(request)
}

/// Refuses a cluster whose Rancher-side objects would have another cluster's id.
pub(crate) fn check_id(request: &Request) -> Result<(), Problems> {
    request.inventory.clash_of(request.cluster).map_or(Ok(()), |other| request.refuse(&identity::clash(other)))
}

pub(crate) fn agent_output(request: &Request) -> Output {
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
        let variables = yaml::value(&secrets.fill(cluster.env_vars()));
        let file = File::plain(name, content, Usage::NodeCommands(commands));
        output.files.push(file.holding([token.into()].into_iter().chain(secrets_in(&variables))));
    } else {
        let objects = agent_objects(server, cluster, secrets);
        let header = agent_header(cluster);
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

/// The comment at the top of an agent manifest.
pub(crate) fn agent_header(cluster: &Cluster) -> String {
    format!("Rancher's agent for {}. It holds a credential: keep it out of Git.\n", cluster.name)
        + "Create it once. Rancher rewrites the Deployment, and applying this again puts back its token and settings."
}

pub(crate) fn rancher_output(request: &Request) -> Output {
    let Request { inventory, cluster, secrets, .. } = *request;
    let (objects, mut output) = rancher_side(inventory.server(), cluster, secrets, Existence::of(secrets));
    if !objects.is_empty() {
        let header = format!("{} as Rancher knows it. Apply this to Rancher's own cluster, `local`.\n", cluster.name)
            + "Deleting the Cluster deletes it from Rancher, so never prune it.";
        let name = format!("{}.rancher.yaml", cluster.name);
        output.files.push(objects_file(name, &header, &objects, Usage::RancherObjects));
    }
    output
}

/// The objects for Rancher's own cluster, if the cluster has any yet, with the notes and any patch that go with them.
pub(crate) fn rancher_side(
    server: &Server,
    cluster: &Cluster,
    secrets: &ClusterSecrets,
    existence: Existence,
) -> (Vec<Value>, Output) {
    let mut output = Output::default();
    let has_id = known_id(cluster, secrets).is_some();
    let settings = || Agent::ALL.iter().filter_map(|agent| cluster.agent(*agent));
    if cluster.route() == Route::Capi {
        // The patch has no kind, so `kubectl apply` refuses it. Applying a partial Cluster would erase its spec.
        let patch = json!({"metadata": {"labels": {"cluster-api.cattle.io/rancher-auto-import": "true"}}});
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
    (rancher_objects(server, cluster, secrets, existence), output)
}
