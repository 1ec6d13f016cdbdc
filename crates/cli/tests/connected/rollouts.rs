//! A profile rolled out in waves: halted, killed, beset by faults, and undone. `DROVER_CLUSTERS` sets the size.

use std::collections::BTreeMap;

use drover_model::text::json::Json;
use drover_testbed::{Effect, Fault, Moment, Options, Version};
use serde_json::{Value, json};

use crate::bed::{Bed, CLUSTERS, PASSWORD, TWINS, User::*, options};

const APPLY: &str = "apply profiles.yaml --yes --accept-risks";
const TOLERATIONS: &str = "clusterAgentDeploymentCustomization.appendTolerations";

fn describe(bed: &Bed, settings: &str) {
    bed.write("profiles.yaml", &format!("version: 1\nprofiles: [{{name: all, selector: '', {settings}}}]"));
}

/// The spec of every management and provisioning cluster.
async fn specs(bed: &Bed) -> BTreeMap<String, Value> {
    bed.settle().await;
    let lists = [bed.get(CLUSTERS).await, bed.get(TWINS).await];
    let key = |object: &Value| format!("{}/{}", object.text("metadata.namespace"), object.text("metadata.name"));
    lists.iter().flat_map(|list| list.items("items")).map(|object| (key(object), object["spec"].clone())).collect()
}

fn way_back(said: &str) -> String {
    format!(
        "{} --yes --accept-risks",
        said.lines().find_map(|line| line.strip_prefix("the way back: drover ")).unwrap()
    )
}

#[tokio::test]
async fn a_rollout_halts_resumes_survives_faults_and_is_undone() {
    let samples = std::env::var("DROVER_CLUSTERS").map_or(40, |count| count.parse().unwrap());
    let bed = Bed::start(Options { samples, ..options(Version::NEWEST) }).await;
    let proxy = json!([{"name": "HTTP_PROXY", "value": format!("http://agent:{PASSWORD}@proxy.example.com:3128")}]);
    bed.meddle("c-00002", json!({"agentEnvVars": proxy})).await;
    // Rancher overlooks what is added beside an empty map.
    bed.meddle("c-00004", json!({"clusterAgentDeploymentCustomization": {"overrideResourceRequirements": {}}})).await;
    let before = specs(&bed).await;
    let added = json!({"key": "added", "operator": "Exists"});
    describe(&bed, &format!("clusterAgent: {{appendTolerations: [{added}]}}, agentEnvVars: [{{name: A, value: b}}]"));
    bed.drover(Admin, "plan profiles.yaml --check")
        .await
        .fails(1, &format!("{samples} to change"))
        .says("profiles: all");

    // A canary whose pods never start stops everything, however often the command is repeated.
    bed.testbed.set_stalled("c-00003", true);
    bed.take_writes();
    let halted = bed.drover(Admin, &format!("{APPLY} --canary site-00003 --wave-timeout 3")).await;
    let halted = halted.fails(1, "1 cluster did not come back").says("stuck: site-00003");
    bed.drover(Admin, &format!("{APPLY} --wave-timeout 3")).await.fails(1, "stuck: site-00003");
    assert_eq!(bed.take_writes().len(), 1);
    bed.testbed.set_stalled("c-00003", false);
    bed.drover(Admin, &format!("{APPLY} --pause-after 1")).await.ok().says("paused");
    assert_eq!(bed.take_writes().len(), 1, "each run has its own canary");

    // It is killed just after a write, and then meets every passing fault.
    bed.testbed.inject(Fault::new(Effect::Hold(Moment::After)).on("PATCH", "/").nth(samples / 3));
    let mut child = bed.command(Admin, APPLY).stdout(std::process::Stdio::null()).spawn().unwrap();
    bed.testbed.held().await;
    child.kill().await.unwrap();
    bed.testbed.clear_faults();
    let status = |code, retry_after| Effect::Status { code, retry_after };
    let faults = [Effect::Drop(Moment::After), Effect::Drop(Moment::Before), status(429, Some(1)), status(503, None)];
    for round in 0..samples.div_ceil(100) {
        for (place, effect) in faults.into_iter().enumerate() {
            bed.testbed.inject(Fault::new(effect).on("PATCH", "/").nth(1 + round * 50 + place * 4));
            bed.testbed.inject(Fault::new(effect).on("GET", "/k8s/").nth(1 + round * 200 + place * 20));
        }
    }
    let result = bed.drover(Admin, &format!("{APPLY} -o json")).await.says("waiting: old-lab").json();
    bed.testbed.clear_faults();
    for result in result.items("results") {
        let is_away = ["new-lab", "old-lab"].contains(&result.text("name"));
        assert_eq!(result.text("state"), if is_away { "waiting" } else { "done" }, "{result}");
    }
    assert_eq!(result.items("results").len(), samples);

    for (key, spec) in specs(&bed).await.iter().filter(|(key, _)| key.starts_with("/c-")) {
        let expected = [before[key].items(TOLERATIONS), std::slice::from_ref(&added)].concat();
        assert_eq!(spec.items(TOLERATIONS), expected, "{key}");
        let expected = [before[key].items("agentEnvVars"), &[json!({"name": "A", "value": "b"})]].concat();
        assert_eq!(spec.items("agentEnvVars"), expected, "{key}");
    }
    for number in 1..=samples - 13 {
        let agent = format!("/k8s/clusters/c-{number:05}/apis/apps/v1/namespaces/cattle-system/deployments");
        let generation = bed.testbed.admin().get(&agent).await.unwrap()["items"][0].at("metadata.generation").clone();
        assert_eq!(
            generation,
            if [2, 4].contains(&number) { 4 } else { 3 },
            "site {number} was deployed once more, and only once"
        );
    }
    bed.take_writes();
    bed.drover(Admin, APPLY).await.ok().says("no changes");
    bed.drover(Admin, "plan profiles.yaml --check").await.ok();
    assert_eq!(bed.take_writes().len(), 0);

    bed.drover(Admin, &way_back(&halted.err)).await.ok();
    let after = specs(&bed).await;
    before.iter().for_each(|(key, spec)| assert_eq!(&after[key], spec, "{key}"));
}

/// The agent has no readiness probe, so its Deployment rolls out while the old pods still hold the tunnel.
#[tokio::test]
async fn a_canary_that_starts_but_cannot_connect_stops_the_rollout() {
    let bed = Bed::start(Options { step_millis: 700, ..options(Version::OLDEST) }).await;
    describe(&bed, "agentEnvVars: [{name: HTTPS_PROXY, value: 'http://proxy.invalid:3128'}]");
    let first = bed.drover(Admin, &format!("{APPLY} --canary shop-us --wave-timeout 8")).await;
    let first = first.fails(1, "stuck: shop-us").says("set env deployment/cattle-cluster-agent HTTPS_PROXY-");
    assert_eq!(bed.take_writes().len(), 1);

    // The retry of a CI job has no record, and must not cut off a second canary.
    bed.drover(Admin, &format!("{APPLY} --record elsewhere.json"))
        .await
        .fails(1, "may have cut it off")
        .says("shop-us");
    assert_eq!(bed.take_writes().len(), 0);

    // Another change in the same file still waits for it, unless it is skipped.
    describe(&bed, "clusterAgent: {overrideAffinity: {}}, clusters: [payments, billing]");
    bed.drover(Admin, &format!("{APPLY} --wave-timeout 1")).await.fails(1, "stuck: shop-us");
    bed.drover(Admin, &format!("{APPLY} --skip shop-ups")).await.fails(1, "`shop-ups` was not found");
    assert_eq!(bed.take_writes().len(), 0);
    bed.drover(Admin, &format!("{APPLY} --skip shop-us")).await.ok().says("2 done, 1 skipped");
    bed.drover(Admin, &way_back(&first.err)).await.ok().says("waiting: shop-us");
    assert!(!bed.cluster("c-shpus").await.has("spec.agentEnvVars"));
}

#[tokio::test]
async fn an_owner_makes_a_profile_of_one_cluster_and_gives_it_to_the_others() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    let variables = json!([{"name": "API_KEY", "value": PASSWORD}, {"name": "SITE", "value": "us"}]);
    bed.meddle("c-shpus", json!({"agentEnvVars": variables})).await;
    let made =
        bed.drover(Restricted, "profile from shop-us --selector env=prod").await.ok().says("`API_KEY` is left out");
    bed.write("profiles.yaml", &made.out);
    let shown = bed.drover(Restricted, "profile show profiles.yaml --cluster edge-rke2").await.ok();
    assert_eq!(shown.out, "agentEnvVars.SITE: us\n  from profile shop-us (in Rancher: missing)\n");
    bed.drover(Restricted, &format!("{APPLY} --wait")).await.ok().says("1 to change, 1 as described");
    assert_eq!(bed.cluster("c-shpus").await.at("spec.agentEnvVars"), &variables);
    bed.drover(Restricted, "plan profiles.yaml --check").await.ok();

    // A wave waits for the nodes that its change restarts.
    let updating = async |message: &str| {
        let mark = json!({"metadata": {"annotations": {"testbed/updating": message}}});
        bed.testbed.local().client().patch(&format!("{CLUSTERS}/c-m-custom01"), &mark).await.unwrap();
    };
    describe(&bed, "agentEnvVars: [{name: SITE, value: eu}], clusters: [shop-us, edge-rke2]");
    let apply = format!("{APPLY} --record undo.json --canary edge-rke2");
    updating("draining").await;
    bed.drover(Restricted, &format!("{apply} --wave-timeout 3")).await.fails(1, "updating its nodes: draining");
    updating("").await;
    bed.drover(Restricted, &apply).await.ok().says("2 done");

    // A finished record holds no later run up.
    bed.testbed.set_connected("c-shpus", false);
    bed.settle().await;
    bed.drover(Restricted, &apply).await.ok().says("no changes");

    // A record of other changes is put aside, and a change that has not come back fails its retry too.
    bed.testbed.set_stalled("c-m-custom01", true);
    describe(&bed, "clusterAgent: {overrideAffinity: {}}, clusters: [edge-rke2]");
    let apply = format!("{APPLY} --record undo.json --wait=2");
    bed.drover(Restricted, "plan profiles.yaml --check=3").await.fails(3, "differs");
    bed.drover(Restricted, &apply).await.fails(1, "not yet applied").says("now undo.1.json");
    bed.drover(Restricted, &apply).await.fails(1, "not yet applied").says("no changes");
    bed.drover(Restricted, "undo undo.1.json").await.fails(2, "-   value: eu");
    describe(&bed, "clusters: [no-such]");
    bed.drover(Restricted, "plan profiles.yaml --check").await.fails(1, "nothing was checked");
    bed.drover(Restricted, "validate profiles.yaml").await.ok();
    bed.describe(&["shop-us", "edge-rke2"].map(|name| format!("name: {name}, route: existing, labels: {{a: b}}")));
    bed.drover(Restricted, "apply clusters.yaml --yes --pause-after 1").await.fails(1, "saved at once");
}

#[tokio::test]
async fn a_few_clusters_that_are_given_by_id_are_read_without_the_others() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    let plan = async |user, clusters: &str| {
        describe(&bed, &format!("agentEnvVars: [{{name: A, value: b}}], clusters: [{clusters}]"));
        bed.testbed.clear_requests();
        let mut changes = bed.drover(user, "plan profiles.yaml -o json").await.json().items("changes").to_vec();
        changes.sort_by_key(Value::to_string);
        (changes, bed.testbed.requests().iter().any(|request| request.url.contains(".clusters?")))
    };
    for user in [Admin, Restricted] {
        let (by_name, has_listed) = plan(user, "shop-us, edge-rke2").await;
        assert_eq!((by_name.len(), has_listed), (2, true));
        assert_eq!(plan(user, "c-shpus, c-m-custom01").await, (by_name.clone(), false));
        assert_eq!(plan(user, "c-shpus, c-m-custom01, c-gone1").await, (by_name, true));
    }
}

#[tokio::test]
async fn a_record_takes_back_its_own_run_and_no_other() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    let apply = format!("{APPLY} --record undo.json");
    describe(&bed, "agentEnvVars: [{name: A, value: b}], clusters: [shop-us, payments, billing]");
    // What Rancher refused at first belongs to the same change.
    bed.testbed.inject(Fault::new(Effect::Status { code: 400, retry_after: None }).on("PATCH", "/").nth(2));
    bed.drover(Admin, &apply).await.fails(1, "1 refused");
    bed.drover(Admin, &apply).await.ok();
    bed.drover(Admin, "undo undo.json").await.fails(2, "3 to change");
    // Mending drift later does not.
    bed.meddle("c-shpus", json!({"agentEnvVars": null})).await;
    bed.drover(Admin, &apply).await.ok().says("now undo.1.json");
    bed.drover(Admin, "undo undo.json").await.fails(2, "1 to change");

    bed.write("package.json", "{}");
    bed.drover(Admin, &format!("{APPLY} --record package.json")).await.fails(1, "not an undo record");
    assert_eq!(std::fs::read_to_string(bed.path("package.json")).unwrap(), "{}");

    // A gap among the numbers hides no unfinished run.
    std::fs::rename(bed.path("undo.1.json"), bed.path("undo.5.json")).unwrap();
    bed.testbed.set_stalled("c-shpus", true);
    describe(&bed, "agentEnvVars: [{name: A, value: c}], clusters: [shop-us, payments]");
    bed.drover(Admin, &format!("{apply} --canary shop-us --wave-timeout 2")).await.fails(1, "now undo.6.json");
    describe(&bed, "agentEnvVars: [{name: A, value: d}], clusters: [billing, payments]");
    for _ in 0..2 {
        bed.drover(Admin, &format!("{apply} --wave-timeout 2")).await.fails(1, "stuck: shop-us");
    }
}
