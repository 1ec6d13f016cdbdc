//! The cluster list's search, filters, order and address.

use drover_core::status::{
    Summary,
    applied::{AgentState, Progress},
    list::{Attention, List, Query},
};
use drover_model::{file::Agent, rancher::ClusterKind};

use crate::TOKEN;

fn cluster(name: &str, version: &str, env: &str, progress: Progress) -> Summary {
    Summary {
        id: format!("c-{}", version.replace('.', "")),
        name: name.into(),
        kind: ClusterKind::Imported,
        state: "active".into(),
        message: String::new(),
        has_error: false,
        is_connected: progress != Progress::Waiting,
        is_removing: false,
        has_connected: true,
        provider: "k3s".into(),
        kubernetes_version: version.into(),
        agent_version: "v2.15.0".into(),
        labels: [("env".into(), env.into())].into(),
        settings: Vec::new(),
        agents: vec![AgentState { agent: Agent::Cluster, progress, detail: String::new() }],
    }
}

fn estate() -> List {
    let mut list = List::new(str::to_lowercase);
    list.replace(vec![
        cluster("site-10", "v1.9.0", "prod", Progress::Applied),
        Summary { has_error: true, ..cluster("Site-2", "v1.31.2", "prod", Progress::Failed) },
        cluster("ZÜRICH", "v1.31.10", "test", Progress::Waiting),
        Summary { has_connected: false, ..cluster("lab", "v1.10.0", "test", Progress::Waiting) },
    ]);
    list
}

fn names(list: &mut List, address: &str) -> String {
    let query = Query::parse(address);
    let found = list.find(&query, &query.selector.parse().unwrap());
    found.rows.iter().map(|row| &*row.cluster.name).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_query_narrows_and_orders() {
    let mut list = estate();
    for (address, expected) in [
        ("", "lab Site-2 site-10 ZÜRICH"),
        ("sort=-name", "ZÜRICH site-10 Site-2 lab"),
        ("sort=kubernetes", "site-10 lab Site-2 ZÜRICH"),
        ("sort=-progress", "Site-2 lab ZÜRICH site-10"),
        ("search=sITE", "Site-2 site-10"),
        ("search=zür", "ZÜRICH"),
        ("search=%20K3S%20%20v1.31%20", "Site-2 ZÜRICH"),
        ("search=c-v190", "site-10"),
        ("selector=env!=prod", "lab ZÜRICH"),
        ("attention=any", "lab Site-2 ZÜRICH"),
        ("attention=disconnected", "ZÜRICH"),
        ("attention=never-connected", "lab"),
        ("attention=failed&selector=env=test", ""),
        ("ids=c-v190,c-v1100&sort=nonsense&other=1", "lab site-10"),
    ] {
        assert_eq!(names(&mut list, address), expected, "{address}");
    }
}

#[test]
fn each_count_is_what_its_filter_shows() {
    let found = estate().find(&Query::parse("attention=failed"), &"env=prod".parse().unwrap());
    let phrases: Vec<String> = found.reasons().map(|(reason, count)| reason.phrase(count)).collect();
    assert_eq!(phrases, ["1 needs attention", "1 in error", "1 with failed settings"]);
}

#[test]
fn a_changed_cluster_takes_its_place() {
    let mut list = estate();
    names(&mut list, "sort=-progress");
    list.put(cluster("renamed", "v1.9.0", "prod", Progress::NotDeployed));
    list.put(cluster("new", "v1.33.0", "prod", Progress::Pending));
    list.remove("c-v1100");
    assert_eq!(names(&mut list, "sort=-progress"), "Site-2 renamed ZÜRICH new");
}

#[test]
fn an_address_keeps_what_was_typed_but_no_token() {
    let query = Query {
        search: " a&b=c#d%41+é?".into(),
        selector: "tier in (edge,".into(),
        attention: Some(Attention::NotDeployed),
        ids: vec!["c-1".into(), "local".into()],
        order: "-agent".parse().unwrap(),
    };
    assert_eq!(Query::parse(&query.to_address()), query);
    assert_eq!(Query::default().to_address(), "");
    assert!(!Query { search: TOKEN.into(), selector: TOKEN.into(), ..query }.to_address().contains(TOKEN));
}
