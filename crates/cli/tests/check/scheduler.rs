//! Drover's placement beside that of the real kube-scheduler. `DROVER_COMBINATIONS` says how many to try.

use drover_core::{
    check::{Component, Known, Question, Report, Snapshot, run},
    render,
};
use drover_model::{draft::Draft, file::Agent, secrets_file::Secrets, server::effective, text::json::Json};
use drover_testbed::{ControlPlane, Scheduler};
use futures::{StreamExt, stream};
use serde_json::{Value, json};

use crate::{
    RANCHER,
    combinations::{Combination, combination},
};

/// A pod for the scheduler, and the nodes that Drover says can take it.
struct Probe {
    pod: Value,
    fits: Vec<String>,
    is_fixed: bool,
}

#[tokio::test]
async fn placement_agrees_with_the_scheduler_and_each_fix_gets_the_pod_bound() {
    let count = std::env::var("DROVER_COMBINATIONS").map_or(150, |count| count.parse().unwrap());
    let combinations: Vec<Combination> = (0..count).map(combination).collect();
    let cluster = ControlPlane::start().await.unwrap();
    let namespace = |name: &&str| json!({"kind": "Namespace", "metadata": {"name": name}});
    create(&cluster, &Component::NAMESPACES.iter().map(namespace).collect::<Vec<_>>()).await;
    let (mut first, mut fixed) = (Vec::new(), Vec::new());
    for combination in &combinations {
        // Drover reads the objects as the API server gives them back, with its defaults.
        let mut snapshot = Snapshot::default();
        let objects = create(&cluster, &[&combination.nodes[..], &combination.pods].concat()).await;
        snapshot.read(&json!({"kind": "List", "items": objects}).to_string()).unwrap();
        snapshot.mark_all_pods();
        let described = json!({"name": "shop", "route": "import", combination.agent.key(): combination.settings});
        let file = format!("version: 1\n{RANCHER}\nclusters: [{described}]").replace("v2.15.0", combination.version);
        let mut draft = Draft::parse(&file).unwrap();
        let (probe, report) = try_out(combination, &draft, &snapshot, false);
        let mut fixes = report.findings.iter().filter(|own| own.rule == "no-node").filter_map(|own| own.fix.as_ref());
        if let Some(fix) = fixes.find(|fix| json!(fix).has(combination.agent.key())) {
            fix.apply(&mut draft, &Draft::cluster_path(0));
            fixed.push(try_out(combination, &draft, &snapshot, true).0);
        }
        first.push(probe);
    }
    let (mut scheduler, mut bound) = (Scheduler::start(&cluster).unwrap(), 0);
    // A pod with a fix comes once its original has its verdict, so that it takes no room from that.
    for probes in [&first, &fixed] {
        create(&cluster, &probes.iter().map(|probe| probe.pod.clone()).collect::<Vec<_>>()).await;
        for Probe { pod, fits, is_fixed } in probes {
            match scheduler.verdict(pod.text("metadata.namespace"), pod.text("metadata.name")).await.unwrap() {
                Ok(node) => assert!(fits.contains(&node), "bound to {node}, not one of {fits:?}: {pod}"),
                Err(why) => {
                    assert!(fits.is_empty() && !is_fixed, "Drover says {fits:?}, and the scheduler {why}: {pod}")
                }
            }
            bound += usize::from(!fits.is_empty() && !is_fixed);
        }
    }
    println!(
        "{count} combinations: {bound} bound, {} not, {} of those bound after their fix",
        first.len() - bound,
        fixed.len()
    );
    assert!([bound, first.len() - bound, fixed.len()].iter().all(|outcomes| *outcomes > first.len() / 10));
}

/// The cluster agent's pod is that of the manifest. The other two have their effective placement.
pub fn pod_of(agent: Agent, draft: &Draft) -> Value {
    let inventory = draft.validate().unwrap();
    let (server, cluster) = (inventory.server(), &inventory.clusters()[0]);
    let secrets = Secrets::parse("shop: {token: bcdfghjklmnpqrstvwxz2456789}", Some(&inventory), &|_| None).unwrap();
    let objects = render::agent_objects(server, cluster, &secrets.of(cluster));
    let mut spec =
        objects.iter().find(|object| object["kind"] == "Deployment").unwrap().at("spec.template.spec").clone();
    if agent != Agent::Cluster {
        spec = json!(effective::placement(agent, cluster.agent(agent), &server.version, &server.settings));
        spec["containers"] = json!([{"name": "main", "image": "a", "resources": spec["resources"].take()}]);
    }
    let (name, namespace) =
        (Component::ALL[agent as usize].name(), Component::NAMESPACES[usize::from(agent == Agent::Fleet)]);
    json!({"kind": "Pod", "metadata": {"name": name, "namespace": namespace, "labels": {"app": name}}, "spec": spec})
}

fn try_out(combination: &Combination, draft: &Draft, snapshot: &Snapshot, is_fixed: bool) -> (Probe, Report) {
    let inventory = draft.validate().unwrap();
    let known = Known { server: Some(inventory.server()), cluster: inventory.clusters().first(), ..Known::default() };
    let report = run(Question::Placement, snapshot, known);
    let mut pod = pod_of(combination.agent, draft);
    pod["metadata"]["name"] = format!("{}-{is_fixed}", combination.name).into();
    pod["spec"]["nodeSelector"]["seed"] = combination.name.as_str().into();
    (Probe { pod, fits: report.placement[combination.agent as usize].fits.clone(), is_fixed }, report)
}

async fn create(cluster: &ControlPlane, objects: &[Value]) -> Vec<Value> {
    let created = stream::iter(objects).map(async |object| {
        let path = match object.text("kind") {
            "Pod" => format!("/api/v1/namespaces/{}/pods", object.text("metadata.namespace")),
            kind => format!("/api/v1/{}s", kind.to_lowercase()),
        };
        cluster.client().post(&path, object).await.unwrap()
    });
    created.buffered(8).collect().await
}
