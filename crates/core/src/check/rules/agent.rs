//! Rules that compare the agent that a cluster runs with the one that Rancher would give it.

use std::net::Ipv4Addr;

use base64::{Engine, prelude::BASE64_STANDARD};
use drover_model::{
    file::{
        Agent, Cluster, EnvVar,
        proxy::{self, NO_PROXY},
    },
    rancher::Observed,
    secret::variable,
    server::ServerUrl,
    setting::{Setting, secrets},
    text::{json::Json, shell_word, yaml},
    tree::{Node, Path},
};

use super::{FORCE, REPAIR, REPAIR_NEXT};
use crate::{
    check::{Author, Case, Component, Fix, Found, Level, Question, objects::Amounts},
    render,
    status::timeline,
};

const DETACH_FIRST: &str = "Check that this is the cluster that you meant. To move it, run `drover detach` where it is \
                            now, do the clean-up that it prints, and import it again.";

pub fn other_server(case: &Case<'_>, found: &mut Found) {
    let Some((dialled, url)) = case.variable("CATTLE_SERVER").zip(case.url()) else { return };
    if url.parse::<ServerUrl>().is_err()
        || dialled.parse().is_ok_and(|own: ServerUrl| own.is_same_server(&case.server.url))
    {
        return;
    }
    let seen = format!("The agent dials `{dialled}`, and Rancher's `server-url` is `{url}`.");
    let (theirs, ours) = (case.variable("CATTLE_INSTALL_UUID").unwrap_or_default(), &case.server.settings.install_uuid);
    let is_ours = if theirs.is_empty() || ours.is_empty() { case.question == Question::After } else { theirs == ours };
    if is_ours {
        let cause = "Rancher does not deploy its agents again when its address changes, so this one was left behind.";
        redeploy(case, found, Level::Error, &seen, cause);
    } else {
        found.add(Level::Error, &seen, "The cluster belongs to another Rancher.", DETACH_FIRST);
    }
}

pub fn other_cluster(case: &Case<'_>, found: &mut Found) {
    if !case.agent().exists() || found.has("other-server") || case.cluster.is_none() {
        return;
    }
    let secret = case.credentials();
    let [owner, token] =
        ["data.namespace", "data.token"].map(|key| BASE64_STANDARD.decode(secret.string(key)).unwrap_or_default());
    // Rancher writes the cluster's id there when it deploys the agent itself.
    let (owner, tokens) = (String::from_utf8_lossy(&owner), case.known.tokens);
    let is_new = case.observed.as_ref().is_some_and(|observed| !observed.has_connected());
    let cause = "The agent belongs to another cluster of this Rancher, which would lose it.";
    if tokens.iter().any(|known| known.expose().as_bytes() == token) || !owner.is_empty() && owner == case.id() {
        return;
    }
    if !owner.is_empty() && !case.id().is_empty() {
        let seen = format!("The agent there is that of `{owner}`, and this is `{}`.", case.id());
        found.add(Level::Error, &seen, cause, DETACH_FIRST);
    } else if is_new && case.agent_has_connected() {
        found.add(Level::Error, "The agent there has connected, and this cluster never has.", cause, DETACH_FIRST);
    } else if !token.is_empty()
        && !tokens.is_empty()
        && (case.known.observed.is_some() || case.author() == Author::Manifest)
    {
        let cause = "The agent belongs to another cluster of this Rancher, or its token has been replaced.";
        let next = format!("{DETACH_FIRST} If it is this cluster's agent, give it the current token:");
        found.add(Level::Error, "The agent's token is not one of this cluster's.", cause, &next).run(REPAIR);
    } else if case.question == Question::Before && !case.is_connected() {
        let cause =
            "It may belong to another cluster of the same Rancher. Only its Secret and this cluster's `id` tell.";
        let next = "Compare the `namespace` in its Secret, decoded from base64, with the id.";
        let name = shell_word(case.snapshot.credentials_name());
        found.add(Level::Unsettled, "The cluster already runs an agent.", cause, next).run(&format!(
            "kubectl --context CONTEXT -n cattle-system get secret {name} -o 'jsonpath={{.data.namespace}}'"
        ));
    }
}

pub fn ca_checksum(case: &Case<'_>, found: &mut Found) {
    let theirs = case.variable("CATTLE_CA_CHECKSUM").filter(|_| case.knows("cacerts") && !found.has("other-server"));
    if let Some(theirs) = theirs.filter(|theirs| *theirs != case.server.ca_checksum) {
        let [theirs, ours] = [theirs, &case.server.ca_checksum].map(|sum| if sum.is_empty() { "none" } else { sum });
        let seen = format!("The agent's CA checksum is `{theirs}`, and Rancher's is `{ours}`.");
        let cause = "The agent's is stale: Rancher does not deploy its agents again when `cacerts` changes. One that \
                     still runs may fail at its next restart.";
        redeploy(case, found, Level::Error, &seen, cause);
    }
}

pub fn tls_mode(case: &Case<'_>, found: &mut Found) {
    const NAME: &str = "STRICT_VERIFY";
    let is_chosen = case.cluster.iter().flat_map(Cluster::env_vars).any(|variable| variable.name == NAME);
    let theirs = case.variable(NAME).filter(|_| case.knows("agent-tls-mode") && !is_chosen);
    if let Some(theirs) = theirs.filter(|theirs| (*theirs == "true") != case.is_strict()) {
        let mode = if case.is_strict() { "strict" } else { "system-store" };
        let seen = format!("The agent has `{NAME}={theirs}`, and Rancher's `agent-tls-mode` is `{mode}`.");
        redeploy(case, found, Level::Warning, &seen, "The agent is older than the last change of that setting.");
    }
}

pub fn image(case: &Case<'_>, found: &mut Found) {
    let cluster = case.cluster.clone().unwrap_or_default();
    let reported = case.status().map_or("", |status| &status.agent_image);
    let is_overridden =
        case.observed.as_ref().is_some_and(|observed| !observed.expose(&Setting::ImageOverride).is_null());
    let running = Some(case.agent().string("image")).filter(|image| !image.is_empty()).unwrap_or(reported);
    if running.is_empty() || is_overridden {
        return;
    }
    let registry = render::pull_secret::registry(&case.server, &cluster).trim_end_matches('/');
    let expected = render::agent::image(&case.server, &cluster);
    // An admission controller may add the default registry or a digest, and it is still the same image.
    let bare = |image: &str| image.trim_start_matches("docker.io/").split('@').next().unwrap_or_default().to_owned();
    let (expected, cause) = if !running.starts_with(registry) {
        let path = running.rfind("rancher/").map_or(running, |start| &running[start..]);
        (format!("{registry}/{path}"), "The agent does not come from the registry that is set for this cluster.")
    } else if !reported.is_empty() && bare(reported) != bare(running) {
        (reported.to_owned(), "Something other than Rancher has changed the agent.")
    } else if case.knows("server-version") && bare(running).rsplit(':').next() != bare(&expected).rsplit(':').next() {
        (expected, "The agent is of another version than Rancher.")
    } else {
        return;
    };
    let seen = format!("The agent's image is `{running}`, and should be `{expected}`.");
    if case.observed.as_ref().is_some_and(|observed| observed.management().spec.desired_agent_image == running)
        && !case.kind().is_some_and(|kind| kind.has_managed_nodes())
    {
        found
            .add(Level::Warning, &seen, cause, "The cluster's `desiredAgentImage` holds it there. Empty that field.")
            .run(
                "kubectl --context LOCAL patch clusters.management.cattle.io CLUSTER_ID --type=merge -p \
             '{\"spec\":{\"desiredAgentImage\":\"\"}}'",
            );
    } else {
        redeploy(case, found, Level::Warning, &seen, cause);
    }
}

pub fn bootstrap_reapplied(case: &Case<'_>, found: &mut Found) {
    const NEXT: &str =
        "Stop whatever applies the manifest, without letting it delete anything. Then have Rancher deploy again.";
    let was_rewritten = match &case.observed {
        Some(_) => case
            .status()
            .is_some_and(|status| status.conditions.is_true("AgentDeployed") || !status.agent_image.is_empty()),
        // The webhook was installed by an agent with features, so by another one than this.
        None => case.snapshot.template(Component::Webhook).exists() && !case.has_features(),
    };
    if !was_rewritten || case.variable("CATTLE_SERVER").is_none() || case.author() != Author::Manifest {
        return;
    }
    let cause =
        "The import manifest was applied again, over the agent that Rancher had rewritten. Rancher does not notice.";
    if case.has_features() {
        let seen = "The agent has the manifest's token and settings, in place of those that Rancher gave it.";
        let cause = format!("{cause} The agent can stay connected, but only until that token is replaced.");
        found.add(Level::Warning, seen, &cause, NEXT).run(FORCE);
    } else {
        let seen = "The cluster was Active, and its agent has lost `CATTLE_FEATURES`.";
        found.add(Level::Error, seen, cause, NEXT).run(FORCE);
    }
}

/// Rancher does not watch the Deployment, so it goes on reporting its own variables after someone else has changed them.
pub fn proxy_variables(case: &Case<'_>, found: &mut Found) {
    let Some((observed, status)) = case.observed.as_ref().zip(case.status()) else { return };
    let applied = status.applied_agent_env_vars.expose();
    let is_recorded = !applied.is_null() && status.conditions.is_true("AgentDeployed");
    if !is_recorded || !case.agent().exists() || found.has("bootstrap-reapplied") || found.has("other-cluster") {
        return;
    }
    // The saved value counts too, since Rancher deploys a moment before it reports.
    let differs = |name: &&str| {
        let known = [applied, observed.expose(&Setting::Variables)].map(|list| {
            let variable = list.as_array().into_iter().flatten().rfind(|variable| variable.text("name") == *name);
            variable.map_or("", |variable| variable.text("value"))
        });
        !known.contains(&case.variable(name).unwrap_or_default())
    };
    let names: Vec<&str> = ["HTTP_PROXY", "HTTPS_PROXY", NO_PROXY].into_iter().filter(differs).collect();
    if !names.is_empty() {
        let seen = format!("The agent's `{}` is not what Rancher has for it.", names.join("` and `"));
        let cause = "Something other than Rancher has changed the Deployment, such as `kubectl rollout undo`.";
        redeploy(case, found, Level::Warning, &seen, cause);
    }
}

pub fn out_of_memory(case: &Case<'_>, found: &mut Found) {
    let was_killed = |pod: &&Node| {
        let reasons =
            |own: &Node| ["state", "lastState"].map(|key| own.field(key).string("terminated.reason") == "OOMKilled");
        pod.list("status.containerStatuses").iter().flat_map(reasons).any(|is_killed| is_killed)
    };
    for (component, agent) in Component::ALL.into_iter().zip(Agent::ALL) {
        let Some(pod) = case.snapshot.pods(component).find(was_killed) else { continue };
        let mut resources = pod.at("spec").container().field("resources").clone();
        let seen = format!("The pod `{}` last ended with `OOMKilled`.", pod.name());
        let Some(limit) = Amounts::of(resources.field("limits")).get("memory") else {
            let cause = "It has no memory limit, so its node ran out of memory.";
            found.add(Level::Error, &seen, cause, "Give it a memory request, or make room on the node.");
            continue;
        };
        let cause = format!("Its memory limit, `{}`, is too low.", resources.string("limits.memory"));
        let next = "Raise the limit or remove it. The need grows with the cluster's objects, so no one limit suits all \
                    clusters; the fix doubles it, as a first step.";
        resources.set(&Path::of(&["limits", "memory"]), Node::text(&format!("{}Mi", ((limit / 500) >> 20) as i64)));
        let finding = found.add(Level::Error, &seen, &cause, next);
        if agent.is_customizable(&case.server.version) {
            finding.fix = Some(Fix::default().with(&[agent.key(), "overrideResourceRequirements"], resources));
        }
        if agent == Agent::Cluster && !case.is_connected() {
            finding.next += " Rancher cannot deploy it without a tunnel, so after saving it apply the manifest once:";
            finding.run(REPAIR);
        }
    }
}

pub fn no_proxy(case: &Case<'_>, found: &mut Found) {
    let is_users = |own: &&Node| !own.string("name").starts_with("CATTLE_") && own.string("name") != "STRICT_VERIFY";
    let running = || {
        case.agent()
            .list("env")
            .iter()
            .filter(is_users)
            .map(|own| proxy::variable(own.string("name"), own.string("value")))
    };
    let mut variables: Vec<EnvVar> =
        case.cluster.as_ref().map_or_else(|| running().collect(), |own| own.env_vars().to_vec());
    let place = variables.iter().position(|variable| variable.name.eq_ignore_ascii_case(NO_PROXY));
    let list = place.map_or("", |place| proxy::value_of(&variables[place])).to_owned();
    let mut missing = proxy::missing_exceptions(&variables);
    let service = case.snapshot.object("Service", "default", "kubernetes").string("spec.clusterIP");
    let api = case.variable("CATTLE_CLUSTER_AGENT_SERVICE_HOST").filter(|_| service.is_empty());
    let has_proxy = variables.iter().any(|own| variable::names_proxy(&own.name) && !proxy::value_of(own).is_empty());
    let is_stated = place.is_none_or(|place| variables[place].value_from.is_none());
    let address = api.unwrap_or(service).parse().ok().filter(|_| has_proxy && is_stated);
    // The service network's size is not told anywhere, so this takes the usual one.
    let network =
        address.filter(|address| !list.split(',').chain(missing.clone()).any(|entry| covers(entry.trim(), *address)));
    let network = network.map(|address| format!("{}/16", Ipv4Addr::from_bits(address.to_bits() & !0xffff)));
    missing.extend(network.as_deref());
    if missing.is_empty() {
        return;
    }
    let seen = format!("A proxy is set, and `NO_PROXY` lacks `{}`.", missing.join(","));
    let whole = proxy::variable(NO_PROXY, format!("{list},{}", missing.join(",")).trim_start_matches(','));
    match place {
        Some(place) => variables[place].value = whole.value,
        None => variables.push(whole),
    }
    let cause = "The agents would send calls to the cluster's own API and Services through the proxy.";
    let variables = Node::of(&Cluster { agent_env_vars: Some(variables), ..Cluster::default() });
    let variables = Node::from(&secrets::for_file(&yaml::value(variables.field("agentEnvVars"))));
    found.add(Level::Warning, &seen, cause, "Add them to `NO_PROXY`.").fix =
        Some(Fix::default().with(&["agentEnvVars"], variables));
}

pub fn missing(case: &Case<'_>, found: &mut Found) {
    let needs_agent = case.observed.as_ref().is_some_and(|own| timeline::needs_manifest(own) && !own.is_connected());
    if needs_agent && case.snapshot.has("Deployment") && !case.agent().exists() {
        let seen = "The cluster has no Deployment `cattle-cluster-agent`.";
        let cause = "The agent was never put there, or was removed, or this is another cluster than the one meant.";
        if case.observed.as_ref().is_some_and(|observed| observed.has_connected()) {
            found.add(Level::Error, seen, cause, REPAIR_NEXT).run(REPAIR);
        } else {
            found.add(Level::Error, seen, cause, "Put it there.").run("drover connect CLUSTER_NAME --context CONTEXT");
        }
    }
}

/// Reports a stale agent. Rancher can replace it only while the tunnel is up.
fn redeploy(case: &Case<'_>, found: &mut Found, level: Level, seen: &str, cause: &str) {
    let has_tunnel = case.observed.as_ref().is_some_and(Observed::has_tunnel);
    let (next, command) =
        if has_tunnel { ("Have Rancher deploy its agent again.", FORCE) } else { (REPAIR_NEXT, REPAIR) };
    found.add(level, seen, cause, next).run(command);
}

/// Whether an entry of `NO_PROXY` covers an address.
fn covers(entry: &str, address: Ipv4Addr) -> bool {
    let (network, bits) = entry.split_once('/').unwrap_or((entry.trim_end_matches(":443"), "32"));
    let shared = network.parse::<Ipv4Addr>().map(|network| (network.to_bits() ^ address.to_bits()).leading_zeros());
    entry == "*" || shared.ok().zip(bits.parse::<u32>().ok()).is_some_and(|(shared, bits)| shared >= bits)
}
