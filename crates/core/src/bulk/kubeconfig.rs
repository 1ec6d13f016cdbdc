//! Turns the contexts of a kubeconfig into clusters. `users` is never read, and no address is shown.

use std::collections::{HashMap, HashSet};

use drover_model::{
    file::{Route, identity},
    kubernetes::names::is_lower_alphanumeric,
    secret,
    server::ServerUrl,
    tree::Node,
};

use super::{Row, Verdict};

/// What a kubeconfig reveals about the cluster behind a context.
#[derive(Clone, Debug)]
pub(super) enum Link {
    /// The row at this index is the same cluster.
    Twin(usize),
    /// It is the cluster with this id in a Rancher.
    Rancher(Option<ServerUrl>, String),
    /// Its server has this address and no path, as a Rancher's has too.
    Address(ServerUrl),
}

/// Fills in one row for each context.
pub(super) fn read(document: &Node, rows: &mut [Row]) {
    let (clusters, contexts) = (document.field("clusters").items(), document.field("contexts").items());
    let (cluster_places, context_places) = (places(clusters), places(contexts));
    let cluster_of = |context: &Node| {
        let place = cluster_places.get(context.field("context").field("cluster").as_str());
        place.map_or(&Node::Null, |place| clusters[*place].field("cluster"))
    };
    let ranchers: HashSet<String> =
        clusters.iter().filter_map(|entry| rancher_address(entry.field("cluster"))).collect();
    let mut seen = HashMap::new();
    for (index, entry) in contexts.iter().enumerate() {
        let (context, cluster) = (entry.field("name").as_str(), cluster_of(entry));
        let name = name(context, entry.field("context").field("cluster").as_str());
        let row = &mut rows[index];
        row.describe(Node::Map(vec![("name".into(), Node::text(&name)), ("route".into(), Node::plain("import"))]));
        if context.contains(char::is_control) || name.is_empty() {
            row.refuse("the context's name gives no cluster name; rename it, or name the cluster in a CSV".into());
            row.context = secret::mask_message(context);
            continue;
        }
        row.context = context.into();
        // Rancher adds a context for each direct endpoint of a cluster, named after the one that goes through it.
        let user = entry.field("context").field("user").as_str();
        let is_endpoint = context.strip_prefix(user).is_some_and(|rest| rest.starts_with('-'));
        let owner = context_places.get(user).filter(|_| is_endpoint).map(|place| cluster_of(&contexts[*place]));
        let server = cluster.field("server").as_str();
        if context_places[context] != index {
            row.refuse("another context has this name".into());
        } else if server.is_empty() {
            row.refuse("the kubeconfig has no server for this context".into());
        } else if let Some(link) = through_rancher(cluster).or_else(|| through_rancher(owner?)) {
            row.link = Some(link);
            row.settle(Verdict::Skipped, "it goes through a Rancher, which has it already".into());
        } else if ranchers.contains(&address(cluster)) || is_default_entry(entry) {
            // At its own address a Rancher serves the cluster that it runs on.
            row.link = Some(Link::Rancher(server.parse().ok(), "local".into()));
            row.settle(Verdict::Skipped, "it leads to the cluster that a Rancher runs on".into());
        } else if let Some(first) = earlier(cluster, index, &mut seen) {
            make_twin(rows, index, first);
        } else {
            row.link = server.parse().ok().map(Link::Address);
        }
    }
}

/// Sets a row aside, since the one at `other` stands for its cluster.
pub(super) fn make_twin(rows: &mut [Row], index: usize, other: usize) {
    let detail = format!("the same server as {}; a CSV can list both if they are two clusters", rows[other].place);
    rows[index].link = Some(Link::Twin(other));
    rows[index].settle(Verdict::Skipped, detail);
}

/// The first entry of each name.
fn places(entries: &[Node]) -> HashMap<String, usize> {
    entries.iter().enumerate().rev().map(|(index, entry)| (entry.field("name").as_str().to_owned(), index)).collect()
}

/// The cluster's own name out of what the tools of clouds and distributions call its context, as a DNS label.
/// It is empty if there is none.
fn name(context: &str, cluster: &str) -> String {
    let name = match context.split('/').collect::<Vec<_>>()[..] {
        [arn, name] if arn.starts_with("arn:") => name,
        // OpenShift writes namespace/api-HOST:PORT/user.
        [_, host, _] if host.contains(':') => host.trim_start_matches("api-").split(':').next().unwrap_or(host),
        _ if context.starts_with("gke_") || context.starts_with("connectgateway_") => {
            context.splitn(4, '_').last().unwrap_or(context)
        }
        _ if context.strip_suffix("-admin") == Some(cluster) => cluster,
        _ => match context.rsplit('@').next().unwrap_or(context) {
            host if host.ends_with(".eksctl.io") => host.split('.').next().unwrap_or(host),
            name => name,
        },
    };
    let mut label = String::new();
    // Without its accented or foreign letters, a name would be another name.
    if name.contains(|c: char| !c.is_ascii() && !c.is_whitespace()) {
        return label;
    }
    for byte in name.bytes().map(|byte| byte.to_ascii_lowercase()) {
        if is_lower_alphanumeric(&byte) {
            label.push(byte.into());
        } else if !label.is_empty() && !label.ends_with('-') {
            label.push('-');
        }
    }
    label[..label.len().min(63)].trim_end_matches('-').into()
}

fn through_rancher(cluster: &Node) -> Option<Link> {
    let (rancher, id) = cluster.field("server").as_str().trim_end_matches('/').split_once("/k8s/clusters/")?;
    identity::check_id(id, Route::Import).ok().map(|()| Link::Rancher(rancher.parse().ok(), id.into()))
}

/// A server's address, spelled in one way.
fn address(cluster: &Node) -> String {
    normalized(cluster.field("server").as_str())
}

fn normalized(address: &str) -> String {
    address.trim_end_matches('/').trim_end_matches(":443").to_ascii_lowercase()
}

/// The address of the Rancher that a cluster is reached through, if there is one.
fn rancher_address(cluster: &Node) -> Option<String> {
    Some(normalized(cluster.field("server").as_str().split_once("/k8s/clusters/")?.0))
}

/// Whether this is the context that Rancher adds to its kubeconfigs from 2.12, all of whose parts are called `rancher`.
fn is_default_entry(entry: &Node) -> bool {
    ["cluster", "user"].iter().all(|part| entry.field("context").field(part).as_str() == "rancher")
}

/// The first row for the same cluster. Sites and tunnels reuse an address, so another authority or proxy tells two
/// clusters apart.
fn earlier(cluster: &Node, index: usize, seen: &mut HashMap<String, usize>) -> Option<usize> {
    const ANY: &str = "*";
    let text = |key| cluster.field(key).as_str();
    let server = address(cluster);
    let key = |authority: &str| [&server, text("proxy-url"), text("tls-server-name"), authority].join(" ");
    let authority = text("certificate-authority-data");
    let like = if authority.is_empty() { ANY } else { "" };
    let found = seen.get(&key(authority)).or_else(|| seen.get(&key(like))).copied();
    if found.is_none() {
        seen.insert(key(authority), index);
        seen.insert(key(ANY), index);
    }
    found
}
