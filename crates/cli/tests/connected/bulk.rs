//! `drover import` and `drover connect --all`.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use drover_model::{
    text::{json::Json, yaml},
    tree,
};
use drover_testbed::{Effect, Fault, Options, Version};
use serde_json::{Value, json};

use crate::bed::{Bed, PASSWORD, Run, TWINS, User::*, options};

const PROFILES: &str = "version: 1\nprofiles: [{name: all, selector: '', clusterAgent: {appendTolerations: [{key: a, operator: Exists}]}}]";

/// Each entry of a list in a run's JSON, as its name and one of its fields.
fn column(run: &Run, list: &str, field: &str) -> Vec<String> {
    let result: Value = serde_json::from_str(&run.out).unwrap();
    result.items(list).iter().map(|row| format!("{} {}", row.text("name"), row.text(field))).collect()
}

#[tokio::test]
async fn a_csv_is_imported_past_a_bad_row_and_a_fault() {
    let bed = Bed::start(options(Version::OLDEST)).await;
    let rows = "name;description;context\r\na;Zürich;a's $HOME\r\nb\r\nc\r\nd\r\ne\r\nshop-eu;changed\r\npayments\r\n";
    // This is how a spreadsheet saves "Unicode text".
    let utf16: Vec<u8> = format!("\u{feff}{rows}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(bed.path("rows.csv"), utf16).unwrap();
    bed.write("agents.yaml", PROFILES);
    let import = "import rows.csv --profiles agents.yaml --yes";
    let refusal = || Fault::new(Effect::Status { code: 422, retry_after: None }).on("POST", "/v3/clusters");

    bed.drover(Admin, "import rows.csv").await.fails(2, "add --yes").says("5 new, 1 exists, 1 invalid");
    bed.drover(Admin, "import rows.csv --dry-run").await.fails(1, "1 invalid row").says("never edits a cluster");
    bed.drover(Admin, &format!("{import} --archive agents.yaml")).await.fails(2, "is not replaced");
    assert!(bed.take_writes().is_empty());

    bed.testbed.inject(refusal());
    bed.drover(Admin, import).await.fails(1, "2 were not tried");
    assert_eq!(bed.take_writes().len(), 3);
    bed.testbed.clear_faults();

    bed.testbed.inject(refusal().nth(3));
    bed.drover(Admin, import).await.fails(1, "4 of 5 clusters created");
    bed.take_writes();
    bed.drover(Admin, &format!("{import} --except payments")).await.ok().says("[1/1] created");
    assert_eq!(bed.take_writes().len(), 1);

    let last = bed.drover(Admin, &format!("{import} --archive all.tar --output json")).await.fails(1, "1 invalid row");
    assert!(bed.take_writes().is_empty());
    let exists = ["a", "b", "c", "d", "e", "shop-eu"].map(|name| format!("{name} exists"));
    assert_eq!(column(&last, "rows", "verdict"), [&exists[..], &["payments invalid".into()]].concat());
    let [created] = &bed.named("a").await[..] else { panic!("not one cluster") };
    assert_eq!(created.text("spec.description"), "Zürich");
    assert_eq!(created.items("spec.clusterAgentDeploymentCustomization.appendTolerations").len(), 1);

    assert_eq!(fs::metadata(bed.path("all.tar")).unwrap().permissions().mode() & 0o777, 0o600);
    let unpacked = Command::new("tar").args(["-xvf", "all.tar"]).current_dir(bed.path("")).output().unwrap();
    assert!(unpacked.status.success() && !bed.path("shop-eu.agent.yaml").exists());
    assert_eq!(fs::metadata(bed.path("e.agent.yaml")).unwrap().permissions().mode() & 0o777, 0o600);
    let manifest = bed.drover(Admin, "connect a --print").await.ok().out;
    assert_eq!(fs::read_to_string(bed.path("a.agent.yaml")).unwrap(), manifest);
    // With this stand-in for kubectl, the README shows which context each of its commands names.
    let script = "kubectl() { echo \"$2 $6\"; false; }; . ./README.txt";
    let calls = Command::new("sh").args(["-c", script]).current_dir(bed.path("")).output().unwrap().stdout;
    let calls = String::from_utf8(calls).unwrap();
    assert!(calls.contains("\na's $HOME a.agent.yaml\n") && calls.contains("\nCONTEXT b.agent.yaml\n"), "{calls}");

    let file = bed.finish(bed.command(Admin, "import rows.csv --profiles agents.yaml --print").env_clear()).await.ok();
    bed.write("clusters.yaml", &file.out);
    bed.drover(Admin, "import clusters.yaml --except payments").await.ok().says("6 exists");
}

#[tokio::test]
async fn rows_of_every_route_are_created_with_their_secrets() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    let rows = "name,route,kubernetesVersion,proxy,registry,eks.name,eks.region,eks.credential
shop,,,http://proxy.example.com:3128,mirror.example.com
plant,custom,v1.34.1+k3s1,http://proxy.example.com:3128
ledger,,,,,ledger,eu-west-1,cattle-global-data:cc-eks01";
    bed.write("rows.csv", rows);
    let login = format!("{{username: me, password: {PASSWORD}}}");
    let import = "import rows.csv --secrets secrets.yaml --archive all.tar --yes -o json";
    bed.write("secrets.yaml", &format!("ledger: {{registry: {login}}}"));
    bed.drover(Admin, import).await.fails(1, "a login needs the cluster's own `registry`");
    assert!(bed.take_writes().is_empty());

    bed.write("secrets.yaml", &format!("shop: {{proxy: {login}, registry: {login}}}\nplant: {{proxy: {login}}}"));
    let first = bed.drover(Admin, import).await;
    assert_eq!(column(&first, "rows", "verdict"), ["shop created", "plant created", "ledger created"]);
    assert_eq!(first.json()["archived"], json!(["shop.agent.yaml", "plant.nodes.txt"]));
    let (shop, plant) = (bed.named("shop").await.remove(0), bed.get(&format!("{TWINS}/plant")).await);
    for cluster in [&shop, &plant] {
        assert_eq!(
            cluster.items("spec.agentEnvVars")[0]["value"],
            format!("http://me:{PASSWORD}@proxy.example.com:3128")
        );
    }
    let secret = shop.items("spec.importedConfig.privateRegistryPullSecrets")[0].as_str().unwrap();
    assert!(bed.get(&format!("/api/v1/namespaces/fleet-default/secrets/{secret}")).await.has("data"));
    assert_eq!(plant.text("spec.kubernetesVersion"), "v1.34.1+k3s1");
    assert_eq!(bed.named("ledger").await[0].at("spec.eksConfig.imported"), true);

    bed.take_writes();
    bed.drover(Admin, import).await.ok().says("3 exists");
    assert!(bed.take_writes().is_empty());
}

#[tokio::test]
async fn a_fault_in_one_wave_does_not_stop_the_next() {
    let bed = Bed::start(Options { samples: 0, ..options(Version::NEWEST) }).await;
    // One goes alone, 250 fill a wave, and two are left for the next.
    bed.write("rows.csv", &(0..253).fold("name".to_owned(), |rows, number| format!("{rows}\nsite-{number}")));
    bed.testbed.inject(Fault::new(Effect::Status { code: 422, retry_after: None }).on("POST", "/v3/clusters").nth(9));
    bed.drover(Admin, "import rows.csv --yes").await.fails(1, "252 of 253 clusters created").says("[253/253] created");
    bed.take_writes();
    bed.drover(Admin, "import rows.csv --yes").await.ok().says("1 new, 252 exists");
    assert_eq!(bed.take_writes().len(), 1);
}

#[tokio::test]
async fn the_contexts_of_a_kubeconfig_are_imported_and_connected() {
    let bed = Bed::start(Options { downstream: true, ..options(Version::NEWEST) }).await;
    let own = fs::read_to_string(bed.testbed.downstream().kubeconfig()).unwrap();
    let mut kubeconfig = yaml::value(&tree::parse(&own).unwrap());
    let (cluster, user) = (kubeconfig["clusters"][0]["cluster"].clone(), kubeconfig["users"][0].clone());
    // This port is the test's own, and nothing listens on it.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let contexts = [
        ("arn:aws:eks:eu-west-1:123456789012:cluster/shop", cluster.text("server").to_owned()),
        ("viewer", cluster.text("server").to_owned()),
        ("dark", format!("https://{}", closed.local_addr().unwrap())),
        ("proxied", format!("{}/k8s/clusters/c-shpus", bed.testbed.facts().url)),
    ];
    let entry = |(name, server): &(&str, String)| {
        let cluster = json!({"server": server, "certificate-authority-data": cluster["certificate-authority-data"]});
        (
            json!({"name": name, "cluster": cluster}),
            json!({"name": name, "context": {"cluster": name, "user": user["name"]}}),
        )
    };
    let (clusters, named): (Vec<Value>, Vec<Value>) = contexts.iter().map(entry).unzip();
    (kubeconfig["clusters"], kubeconfig["contexts"]) = (clusters.into(), named.into());
    kubeconfig["users"] = json!([user, {"name": "other", "user": {"token": PASSWORD}}]);
    kubeconfig["current-context"] = "viewer".into();
    bed.write("kubeconfig", &yaml::to_string(&kubeconfig));

    let import =
        bed.drover(Restricted, "import kubeconfig --yes -o json").await.ok().says("next: drover connect --all");
    assert_eq!(
        column(&import, "rows", "verdict"),
        ["shop created", "viewer skipped", "dark created", "proxied exists"]
    );
    let sent: String =
        bed.testbed.requests().iter().map(|request| format!("{} {}", request.url, request.body)).collect();
    assert!(!sent.contains(user.text("user.token")) && !sent.contains(PASSWORD));

    let downstream = bed.testbed.downstream().client();
    bed.write("twice.csv", &format!("name,context\nshop,{}\nnew-lab,viewer\ndark,\nabsent,dark\n", contexts[0].0));
    let twice = bed.drover(Restricted, "connect --all twice.csv --kubeconfig kubeconfig --yes -o json").await;
    let twice = twice
        .fails(1, "same cluster as that of new-lab")
        .says("row 4 names no context")
        .says("it was not found in Rancher");
    assert_eq!(column(&twice, "results", "state"), ["shop failed", "new-lab failed", "dark failed", "absent failed"]);
    bed.drover(Restricted, "connect --all kubeconfig")
        .await
        .fails(2, "add --yes")
        .says("Deployment cattle-cluster-agent");
    assert!(downstream.get("/api/v1/namespaces/cattle-system").await.is_err());

    let first = bed.drover(Restricted, "connect --all kubeconfig --yes -o json").await.fails(1, "1 cluster not active");
    assert_eq!(column(&first, "results", "state"), ["shop active", "viewer skipped", "dark failed", "proxied skipped"]);
    bed.settle().await;
    let agent =
        async || downstream.get("/apis/apps/v1/namespaces/cattle-system/deployments/cattle-cluster-agent").await;
    let before = agent().await.unwrap();
    bed.take_writes();
    bed.drover(Restricted, "import kubeconfig").await.ok().says("nothing to create");
    bed.drover(Restricted, "connect --all kubeconfig --except dark").await.ok().says("already there");
    assert!(bed.take_writes().is_empty());
    assert_eq!(agent().await.unwrap(), before);
}
