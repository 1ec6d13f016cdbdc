//! `list` and `export`, and the passwords that Rancher holds.

use drover_model::text::json::Json;
use drover_testbed::Version;
use serde_json::{Value, json};

use crate::bed::{Bed, PASSWORD, TWINS, User::*, on_both_versions, options};

on_both_versions!(export_of_every_kind_plans_to_nothing, a_proxy_password_stays_in_rancher_and_out_of_sight);

async fn export_of_every_kind_plans_to_nothing(version: Version) {
    let bed = Bed::start(options(version)).await;
    let listed = bed.drover(Admin, "list -o json").await.json();
    let row = |id: &str| listed.items("clusters").iter().find(|row| row["id"] == id).unwrap();
    for (id, kind, progress) in [
        ("local", "local", "applied"),
        ("c-shpeu", "imported", "applied"),
        ("c-eks01", "registered", "applied"),
        ("c-host1", "hosted", "applied"),
        ("c-m-custom01", "custom", "applied"),
        ("c-m-driver01", "node-driver", "applied"),
        ("c-m-import01", "imported", "applied"),
        ("c-pend1", "imported", "waiting"),
        ("c-lost1", "imported", "waiting"),
    ] {
        assert_eq!((row(id).text("kind"), row(id).text("progress")), (kind, progress), "{}", row(id));
    }
    let table = bed.drover(Restricted, "list -l env=prod").await.ok().out;
    let names: Vec<&str> = table.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(names, ["NAME", "edge-rke2", "shop-us"]);

    // Rancher stores much that the cluster file would refuse, or would spell otherwise.
    bed.meddle("c-k3s01", json!({"displayName": "shop-eu", "description": " 007 \n"})).await;
    let key = format!("-----BEGIN PRIVATE KEY-----\n{PASSWORD}\n-----END PRIVATE KEY-----");
    bed.meddle("c-eks01", json!({"description": key, "agentEnvVars": [{"name": "KEY", "value": key}]})).await;
    bed.meddle("c-aks01", json!({"displayName": "Billing Team", "aksConfig": {"resourceLocation": ""}})).await;
    let odd = json!({"appendTolerations": [{"key": "not a key"}]});
    let respelled =
        json!({"overrideAffinity": {}, "overrideResourceRequirements": {"limits": {"cpu": "0.5"}}, "future": 1});
    bed.meddle(
        "c-pend1",
        json!({"clusterAgentDeploymentCustomization": odd, "fleetAgentDeploymentCustomization": respelled}),
    )
    .await;
    let registry = json!({"spec": {"rkeConfig": {"machineSelectorConfig": [{"config": {"system-default-registry": "mirror.example.com"}}]}}});
    bed.testbed.local().client().patch(&format!("{TWINS}/build"), &registry).await.unwrap();
    bed.settle().await;

    for (user, count) in [(Restricted, 4), (Admin, 14)] {
        let exported = bed.drover(user, "export").await.ok().says("new-lab: clusterAgent is left out");
        bed.write("clusters.yaml", &exported.out);
        bed.drover(user, "plan clusters.yaml --check").await.ok().says(&format!("no changes; {count} clusters"));
        bed.drover(user, "validate clusters.yaml").await.ok();
        bed.drover(user, "apply clusters.yaml").await.ok();
    }
    let file = bed.drover(Admin, "export -o json").await.json();
    let entry = |id: &str| file.items("clusters").iter().find(|cluster| cluster["id"] == id).unwrap();
    for id in ["local", "c-host1", "c-m-driver01", "c-aks01"] {
        assert_eq!(entry(id)["route"], "existing");
    }
    assert_eq!(entry("c-m-driver01").text("registry.url"), "mirror.example.com");
    assert_eq!(entry("c-eks01").text("eks.name"), "payments");
    assert_eq!(entry("c-k3s01")["name"], "c-k3s01");
    assert_eq!(bed.take_writes().len(), 0);

    let rendered = bed.drover(Admin, "render clusters.yaml --format rancher --cluster analytics").await;
    rendered.fails(1, "only edited");
}

async fn a_proxy_password_stays_in_rancher_and_out_of_sight(version: Version) {
    let bed = Bed::start(options(version)).await;
    let stored = format!("http://alice:{PASSWORD}@proxy.example.com:3128");
    let variables = async || bed.cluster("c-shpus").await["spec"]["agentEnvVars"].clone();
    let describe = |address: &str, rest: &str| {
        let list = format!("[{{name: HTTPS_PROXY, value: '{address}'}}, {{name: NO_PROXY, value: '*'}}]");
        bed.describe(&[format!("name: shop-us, route: import, agentEnvVars: {list}{rest}")]);
    };
    for user in [Admin, Restricted] {
        let original = json!([{"name": "HTTPS_PROXY", "value": stored}]);
        bed.meddle("c-shpus", json!({"agentEnvVars": original})).await;
        bed.settle().await;
        bed.write("clusters.yaml", &bed.drover(user, "export").await.ok().says("http://proxy.example.com:3128").out);
        bed.drover(user, "plan clusters.yaml --check").await.ok();
        bed.drover(user, "connect shop-us --print").await.ok().says(PASSWORD);

        describe("http://proxy.example.com:3128", "");
        let record = format!("{user:?}.json");
        let applied =
            bed.drover(user, &format!("apply clusters.yaml --yes --accept-risks --record {record} -o json")).await.ok();
        applied.says("set env deployment/cattle-cluster-agent");
        assert_eq!(variables().await, json!([original[0], {"name": "NO_PROXY", "value": "*"}]));
        bed.assert_no_secret(&std::fs::read_to_string(bed.path(&record)).unwrap()).await;
        bed.drover(user, &format!("undo {record} --yes --accept-risks")).await.ok();
        assert_eq!(variables().await, original);

        describe("http://other.example.com:3128", "");
        bed.drover(user, "apply clusters.yaml --yes --accept-risks").await.fails(1, "not sent to a new address");
        assert_eq!(variables().await, original);
        bed.write("secrets.yaml", &format!("shop-us: {{proxy: {{username: bob, password: {PASSWORD}}}}}"));
        bed.drover(user, "apply clusters.yaml --yes --accept-risks --secrets secrets.yaml").await.ok();
        assert_eq!(variables().await[0]["value"], format!("http://bob:{PASSWORD}@other.example.com:3128"));
        bed.drover(user, "plan clusters.yaml --check --secrets secrets.yaml").await.ok();

        describe("http://other.example.com:3128", ", unset: [proxyLogin]");
        bed.drover(user, "apply clusters.yaml --yes --accept-risks").await.ok();
        assert_eq!(variables().await[0]["value"], Value::from("http://other.example.com:3128"));
    }
}

#[tokio::test]
async fn nothing_is_made_without_a_login_or_a_credential_that_it_needs() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    let proxy = json!([{"name": "HTTPS_PROXY", "value": format!("http://agent:{PASSWORD}@proxy:3128")}]);
    bed.meddle("c-shpus", json!({"agentEnvVars": proxy})).await;
    let file = bed.drover(Admin, "export --cluster shop-us").await.ok().says("proxyLogin: true").out;
    bed.write("clusters.yaml", &file);
    bed.drover(Admin, "render clusters.yaml --format rancher").await.fails(1, "the proxy needs a login");
    bed.drover(Admin, "render clusters.yaml --format terraform --out module").await.ok();
    let module = std::fs::read_to_string(bed.path("module/shop-us.cluster.tf")).unwrap();
    assert!(module.contains("HTTPS_PROXY") && !module.contains("proxy:3128"), "it asks for the value:\n{module}");

    // The scheme comes with the login, so an address without one is still the same.
    bed.write("clusters.yaml", &file.replace("http://proxy", "proxy"));
    bed.drover(Admin, "plan clusters.yaml --check").await.ok();
    bed.write("clusters.yaml", &file.replace("shop-us", "shop-eu").replace("c-shpus", "c-shpeu"));
    bed.write("secrets.yaml", "shop-ue: {proxy: {username: agent, password: other}}");
    let run = bed.drover(Admin, "plan clusters.yaml --secrets secrets.yaml").await;
    run.fails(1, "the proxy needs a login").says("secrets.yaml:1:1: warning: not used");

    let eks = |name, credential| {
        [format!(
            "name: a, route: register, eks: {{name: {name}, region: eu-west-1, credential: 'cattle-global-data:{credential}'}}"
        )]
    };
    bed.describe(&eks("checkout", "cc-aks01"));
    bed.drover(Admin, "plan clusters.yaml").await.fails(1, "you have cattle-global-data:cc-eks01");
    bed.describe(&eks("chekout", "cc-eks01"));
    for command in ["plan clusters.yaml", "apply clusters.yaml --yes --accept-risks", "import clusters.yaml --yes"] {
        bed.drover(Admin, command).await.fails(1, "lists no cluster of this name").says("did you mean `checkout`");
    }
    bed.describe(&eks("checkout", "cc-aks01"));
    bed.drover(Admin, "import clusters.yaml --yes").await.fails(1, "not one of yours for this cloud");
    assert!(bed.named("a").await.is_empty());
}
