//! New clusters: import and `connect`, register, and custom.

use drover_core::{plan, status::timeline};
use drover_model::{draft::Draft, file::Cloud, secrets_file::Secrets, text::json::Json, tree::Node};
use drover_testbed::{Effect, Fault, Method, Options, Version};
use serde_json::json;

use crate::bed::{Bed, TWINS, User::*, on_both_versions, options};

const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/cattle-system/deployments";

on_both_versions!(an_import_is_created_and_connected_once, cloud_and_custom_clusters_are_created);

async fn an_import_is_created_and_connected_once(version: Version) {
    // With this label, Rancher's manifest cannot be foreseen from its settings.
    let is_newest = version == Version::NEWEST;
    let namespace_labels = is_newest.then(|| ("team".into(), "platform".into())).into_iter().collect();
    let bed = Bed::start(Options { downstream: true, namespace_labels, ..options(version) }).await;
    let downstream = bed.testbed.downstream().client();
    let context = &bed.testbed.facts().context;
    let connect = |name: &str| format!("connect {name} --context {context} --yes");
    let settings = "labels: {env: prod}, agentEnvVars: [{name: TZ, value: UTC}], clusterAgent: {appendTolerations: [{key: a, operator: Exists}]}";
    bed.describe(&[format!("name: shop, route: import, {settings}")]);
    bed.drover(Restricted, "apply clusters.yaml --yes")
        .await
        .ok()
        .says("+ kind: Cluster")
        .says("next: drover connect shop");
    bed.drover(Restricted, "apply clusters.yaml --yes").await.ok().says("no changes");
    let [created] = &bed.named("shop").await[..] else { panic!("not one cluster") };
    let upgrades = created.annotation("rancher.io/imported-cluster-version-management");
    assert_eq!(upgrades, if is_newest { "false" } else { "" });
    assert_eq!(created.annotation("rancher.io/operations-enabled"), upgrades);

    bed.drover(Restricted, "connect shop").await.fails(2, "--context");
    bed.drover(Restricted, "connect shop --context other --yes").await.fails(1, "cannot use the context `other`");
    bed.drover(Restricted, &format!("connect shop --context {context}")).await.fails(2, "add --yes");
    bed.drover(Restricted, &connect("shop-us")).await.fails(1, "another cluster has already connected");
    bed.drover(Restricted, &connect("edge-rke2")).await.fails(1, "does not get its agent from a manifest");
    downstream.post("/api/v1/namespaces", &json!({"metadata": {"name": "cattle-system"}})).await.unwrap();
    for (name, image, message) in [
        ("my-release", "mirror.example.com/rancher/rancher:v2.13.8", "hosts a Rancher"),
        ("cattle-cluster-agent", "rancher/rancher-agent:v2.13.8", "another Rancher, `https://old.example.com`"),
    ] {
        let container = json!({"name": "main", "image": image, "env": [{"name": "CATTLE_SERVER", "value": "https://old.example.com"}]});
        let template = json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}});
        let spec = json!({"selector": {"matchLabels": {"app": name}}, "template": template});
        downstream.post(DEPLOYMENTS, &json!({"metadata": {"name": name}, "spec": spec})).await.unwrap();
        bed.drover(Restricted, &connect("shop")).await.fails(1, message);
        downstream.request(Method::DELETE, &format!("{DEPLOYMENTS}/{name}"), None).await.unwrap();
    }
    assert_eq!(
        downstream
            .request(Method::GET, "/api/v1/namespaces/cattle-system/serviceaccounts/cattle", None)
            .await
            .unwrap()
            .status,
        404
    );

    // The context gets its token from a plugin, as those of clouds do.
    let mut kubeconfig = drover_model::text::yaml::value(
        &drover_model::tree::parse(&std::fs::read_to_string(bed.testbed.downstream().kubeconfig()).unwrap()).unwrap(),
    );
    let api = "client.authentication.k8s.io/v1";
    let credential = json!({"apiVersion": api, "kind": "ExecCredential", "status": {"token": kubeconfig["users"][0]["user"]["token"]}});
    let mut with_plugin = |script: String| {
        let plugin =
            json!({"apiVersion": api, "command": "/bin/sh", "args": ["-c", script], "interactiveMode": "Never"});
        kubeconfig["users"][0]["user"] = json!({"exec": plugin});
        bed.write("kubeconfig", &kubeconfig.to_string());
    };
    let through_plugin = format!("{} --kubeconfig kubeconfig", connect("shop"));
    with_plugin(format!("echo {}; exit 1", crate::bed::PASSWORD));
    bed.drover(Restricted, &through_plugin).await.fails(1, "credential plugin failed");
    with_plugin(format!("echo '{credential}'"));
    bed.testbed.inject(Fault::new(Effect::Status { code: 400, retry_after: None }).on("GET", "/v3/import/").times(1));
    bed.drover(Restricted, &through_plugin).await.fails(1, "cannot fetch the agent manifest");
    let run = bed.drover(Restricted, &through_plugin).await.ok().says("shop is active");
    assert_eq!(run.err.contains("differs"), is_newest, "{}", run.err);
    assert_eq!(run.err.contains("+     team: platform"), is_newest, "{}", run.err);

    bed.settle().await;
    let agent = async || downstream.get(&format!("{DEPLOYMENTS}/cattle-cluster-agent")).await.unwrap();
    let rewritten = agent().await;
    assert!(rewritten.to_string().contains("CATTLE_FEATURES") && rewritten.to_string().contains("UTC"));
    bed.drover(Restricted, &connect("shop")).await.ok().says("nothing changed");
    bed.drover(Restricted, &connect("new-lab")).await.fails(1, "another cluster of this Rancher");
    assert_eq!(agent().await, rewritten);

    bed.describe(&["name: shop, route: import, clusterAgent: {overrideResourceRequirements: {limits: {memory: 1Gi}}}"]);
    bed.drover(Restricted, "apply clusters.yaml --yes --accept-risks --wait").await.ok().says("too low a limit");
    assert_eq!(agent().await.items("spec.template.spec.containers")[0].text("resources.limits.memory"), "1Gi");
}

async fn cloud_and_custom_clusters_are_created(version: Version) {
    let bed = Bed::start(options(version)).await;
    let rancher = bed.rancher(Restricted).await;
    let credentials = rancher.cloud_credentials().await.unwrap();
    for (cloud, place, name, keys) in [
        (Cloud::Eks, "eu-west-1", "ledger", "amazonCredentialSecret displayName imported region"),
        (Cloud::Aks, "", "invoices", "azureCredentialSecret clusterName imported resourceGroup resourceLocation"),
        (Cloud::Gke, "example-project", "catalog", "clusterName googleCredentialSecret imported projectID zone"),
    ] {
        let credential = credentials.iter().find(|credential| credential.cloud == cloud).unwrap();
        let seen = rancher.cloud_clusters(credential, place).await.unwrap();
        let identity = &seen.iter().find(|cluster| cluster.name == name).unwrap().identity;
        let file = json!({"version": 1, "clusters": [{"name": name, "route": "register", cloud.key(): identity}]});
        let inventory = Draft::from(Node::from(&file)).validate_for(rancher.server()).unwrap();
        let change = plan::plan(rancher.context(), &inventory, &Secrets::default(), &[]).unwrap().changes.remove(0);
        let saved = crate::conflicts::save(&rancher, &change).await.unwrap();
        let body: serde_json::Value = serde_json::from_str(&bed.take_writes()[0].body).unwrap();
        let mut sent: Vec<&str> =
            body[format!("{}Config", cloud.key())].as_object().unwrap().keys().map(String::as_str).collect();
        sent.sort_unstable();
        assert_eq!(sent.join(" "), keys);
        assert_eq!(
            crate::conflicts::save(&rancher, &change).await.unwrap().cluster.id(),
            saved.cluster.id(),
            "a retry resumes"
        );
        rancher.timeline(saved.cluster.id(), &mut |_, _| {}).await.unwrap();
        assert!(bed.named(name).await[0].is("Ready"));
        bed.take_writes();
    }

    let releases = rancher.releases().await.unwrap();
    let defaults: Vec<_> = releases.iter().filter(|release| release.is_default).collect();
    assert_eq!(defaults.iter().map(|release| release.distribution).collect::<Vec<_>>(), ["RKE2", "K3s"]);
    bed.describe(&[format!(
        "name: plant, route: custom, kubernetesVersion: {}, agentEnvVars: [{{name: TZ, value: UTC}}]",
        defaults[1].version
    )]);
    bed.drover(Restricted, "apply clusters.yaml --yes").await.ok();
    bed.drover(Restricted, "plan clusters.yaml --check").await.ok();
    let id = bed.get(&format!("{TWINS}/plant")).await.text("status.clusterName").to_owned();
    let commands = bed.drover(Restricted, "connect plant --print").await.ok().says("TZ=UTC curl").out;
    let token = bed
        .testbed
        .admin()
        .get(&format!("/v1/management.cattle.io.clusterregistrationtokens/{id}/default-token"))
        .await
        .unwrap();
    let theirs = token.text("status.nodeCommand");
    assert!(
        commands.contains(&format!("{} --worker", theirs[theirs.find("--server").unwrap()..].trim_end())),
        "{theirs}"
    );
    let stages = timeline::stages(&rancher.cluster(&id).await.unwrap());
    assert_eq!((stages[1].title, stages[1].state), ("Nodes have joined", timeline::StageState::Current));

    // An id from `drover init` is kept, and Rancher serves the manifest that Drover would render.
    bed.describe(&["name: chosen, id: c-a1b3e, route: import", "name: turtle, route: capi"]);
    bed.drover(Admin, "apply clusters.yaml --yes").await.ok().says("only Turtles can");
    assert_eq!(bed.cluster("c-a1b3e").await.annotation("field.cattle.io/creatorId"), "user-admin");
    let printed = bed.drover(Admin, "connect chosen --print").await.ok().says("keep it out of Git");
    assert_eq!(printed.err, "");
}

#[tokio::test]
async fn eks_in_china_is_listed_at_its_own_address() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    let eks = "{name: a, region: cn-north-1, credential: 'cattle-global-data:cc-eks01'}";
    bed.describe(&[format!("name: beijing, route: register, eks: {eks}")]);
    bed.drover(Admin, "plan clusters.yaml").await.ok();
    let is_listing = |url: &str| url == "/meta/proxy/eks.cn-north-1.amazonaws.com.cn/clusters";
    assert!(bed.testbed.requests().iter().any(|request| is_listing(&request.url)));
}
