//! `plan`, `apply` and `undo` on clusters that exist.

use drover_model::text::json::Json;
use drover_testbed::{Options, Version};
use serde_json::{Value, json};

use crate::bed::{
    Bed, CLUSTERS, TWINS,
    User::{self, *},
    on_both_versions, options,
};

const SAVED: &str = "spec.clusterAgentDeploymentCustomization";
const APPLIED: &str = "status.appliedClusterAgentDeploymentCustomization";
const TOLERATION: &str = "appendTolerations: [{key: pool, operator: Exists}]";

on_both_versions!(edits_reach_every_kind_of_cluster);

async fn edits_reach_every_kind_of_cluster(version: Version) {
    let bed = Bed::start(options(version)).await;
    let theirs = [
        "c-shpeu",
        "c-k3s01",
        "c-eks01",
        "c-aks01",
        "c-gke01",
        "c-host1",
        "c-m-custom02",
        "c-m-driver01",
        "c-m-import01",
    ];
    edit_and_undo(&bed, Admin, &theirs).await;
    edit_and_undo(&bed, Restricted, &["c-shpus", "c-m-custom01"]).await;
}

async fn edit_and_undo(bed: &Bed, user: User, ids: &[&str]) {
    let describe = |settings: &str| {
        bed.describe(
            &ids.iter().map(|id| format!("name: {id}, id: {id}, route: existing, {settings}")).collect::<Vec<_>>(),
        );
    };
    let specs = async || {
        bed.settle().await;
        let (clusters, twins) = (bed.get(CLUSTERS).await, bed.get(TWINS).await);
        let all = clusters.items("items").iter().chain(twins.items("items"));
        all.map(|object| [object["spec"].clone(), object["metadata"]["labels"].clone()]).collect::<Vec<_>>()
    };
    // Each step is checked by what Rancher has deployed once `--wait` returns, and a second run writes nothing.
    let deploys = async |settings: &str, expected: Value| {
        describe(settings);
        bed.drover(user, "apply clusters.yaml --yes --wait").await.ok().says("restarts: Cluster agent");
        for id in ids {
            let cluster = bed.cluster(id).await;
            assert_eq!((cluster.at(SAVED), cluster.at(APPLIED)), (&expected, &expected), "{id} after {settings}");
        }
        let writes = bed.take_writes();
        bed.drover(user, "apply clusters.yaml --yes").await.ok().says("no changes");
        assert_eq!(bed.take_writes().len(), 0);
        writes
    };
    let tolerations = json!([{"key": "pool", "operator": "Exists"}]);

    describe(&format!("clusterAgent: {{{TOLERATION}}}"));
    bed.drover(user, "plan clusters.yaml --check").await.fails(1, "+   - key: pool");
    bed.drover(user, "apply clusters.yaml").await.fails(2, "add --yes");
    assert_eq!(bed.take_writes().len(), 0);
    let writes = deploys(&format!("clusterAgent: {{{TOLERATION}}}"), json!({"appendTolerations": tolerations})).await;
    assert_eq!(writes.len(), ids.len(), "{writes:#?}");
    assert_eq!(writes.iter().any(|write| write.method == "PUT"), user == Restricted);
    assert!(writes.iter().all(|write| !write.body.contains("Config")), "a cloud's block is never sent");

    // From 2.11 Rancher overlooks an override that is added beside another, and one that is removed.
    let resources = "clusterAgent: {overrideResourceRequirements: {requests: {cpu: 0.5, memory: 1024Mi}}}";
    let stored = json!({"requests": {"cpu": "500m", "memory": "1Gi"}});
    deploys(resources, json!({"appendTolerations": tolerations, "overrideResourceRequirements": stored})).await;
    let fewer = json!({"overrideResourceRequirements": {"requests": {"cpu": "1"}}});
    deploys("clusterAgent: {appendTolerations: [], overrideResourceRequirements: {requests: {cpu: 1}}}", fewer).await;

    let before = specs().await;
    describe(&format!(
        "description: Edited, labels: {{team: a}}, agentEnvVars: [{{name: TZ, value: 'a&b'}}], fleetAgent: {{{TOLERATION}}}, \
         clusterAgent: {{overrideAffinity: {{}}}}, unset: [labels.env, clusterAgent.overrideResourceRequirements]"
    ));
    let record = format!("{user:?}.json");
    let run = bed.drover(user, &format!("apply clusters.yaml --yes --accept-risks --wait --record {record}")).await;
    run.ok().says("rolls through all nodes").says("restarts: Cluster agent, Fleet agent");
    for id in ids {
        let cluster = bed.cluster(id).await;
        assert_eq!(*cluster.at(APPLIED), json!({"overrideAffinity": {}}), "{id}");
        assert_eq!((cluster.text("metadata.labels.team"), cluster.text("metadata.labels.env")), ("a", ""), "{id}");
    }
    let fleet = bed.get("/apis/fleet.cattle.io/v1alpha1/clusters").await;
    let reached = fleet.items("items").iter().filter(|cluster| *cluster.at("spec.agentTolerations") == tolerations);
    assert_eq!(reached.count(), ids.len());
    bed.drover(user, &format!("undo {record} --yes --accept-risks --wait")).await.ok();
    for (before, mut after) in before.into_iter().zip(specs().await) {
        // Norman can only empty a string, and Rancher itself writes an absent description as an empty one.
        if !before[0].has("description") && after[0]["description"] == "" {
            after[0].as_object_mut().unwrap().shift_remove("description");
        }
        assert_eq!(before, after);
    }
    bed.take_writes();
    deploys("unset: [clusterAgent]", Value::Null).await;
}

#[tokio::test]
async fn settings_of_newer_ranchers_land_where_they_take_effect() {
    let features = vec![("cluster-agent-scheduling-customization".into(), true)];
    let bed = Bed::start(Options { features, ..options(Version::NEWEST) }).await;
    let scheduling = "{schedulingCustomization: {priorityClass: {value: 5}, podDisruptionBudget: {minAvailable: 1}}}";
    let all = format!(
        "registry: {{url: mirror.example.com}}, clusterAgent: {scheduling}, fleetAgent: {scheduling}, webhook: {{replicaCount: 2}}"
    );
    bed.meddle("c-shpus", json!({"fleetAgentDeploymentCustomization": {"future": "kept"}})).await;
    bed.describe(&[format!("name: shop-us, route: import, versionManagement: true, {all}")]);
    bed.drover(Restricted, "apply clusters.yaml --yes --accept-risks --wait").await.ok();
    bed.describe(&[
        format!("name: warehouse, route: import, {all}"),
        format!("name: edge-k3s, route: existing, {all}"),
        format!("name: local, route: existing, fleetAgent: {{{TOLERATION}}}"),
        "name: shop-eu, route: import, registry: {url: private.example.com}".into(),
    ]);
    bed.write("secrets.yaml", &format!("shop-eu: {{registry: {{username: me, password: {}}}}}", crate::bed::PASSWORD));
    bed.drover(Admin, "apply clusters.yaml --secrets secrets.yaml --yes --accept-risks --wait").await.ok();
    bed.drover(Admin, "plan clusters.yaml --secrets secrets.yaml --check").await.ok();

    for id in ["c-shpus", "c-m-import01", "c-m-custom02"] {
        let cluster = bed.cluster(id).await;
        assert!(cluster.text("status.agentImage").starts_with("mirror.example.com/"), "{cluster}");
        assert_eq!(*cluster.at(APPLIED).at("schedulingCustomization.priorityClass.value"), 5);
        assert_eq!(*cluster.at("status.appliedWebhookDeploymentCustomization.replicaCount"), 2);
    }
    let fleet = bed.get("/apis/fleet.cattle.io/v1alpha1/namespaces/fleet-default/clusters/warehouse").await;
    assert_eq!(*fleet.at("spec.agentSchedulingCustomization.priorityClass.value"), 5);
    let shop = bed.cluster("c-shpus").await;
    assert_eq!(shop.text("spec.fleetAgentDeploymentCustomization.future"), "kept");
    assert_eq!(shop.annotation("rancher.io/imported-cluster-version-management"), "true");
    assert_eq!(
        *bed.cluster("c-shpeu").await.at("spec.importedConfig.privateRegistryPullSecrets"),
        json!(["shop-eu-registry"])
    );
    assert!(bed.get("/api/v1/namespaces/fleet-default/secrets/shop-eu-registry").await.has("data"));
}

#[tokio::test]
async fn what_cannot_work_is_refused_and_what_has_not_worked_is_not_called_done() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    for (user, cluster, message) in [
        (Admin, "name: gone, route: existing", "never creates one"),
        (Admin, "name: analytics, route: import", "another cluster of this name (c-host1, Hosted)"),
        (Admin, "name: shop-us, id: c-shpeu, route: import", "never renames"),
        (Admin, "name: shop-us, id: c-other, route: import", "is c-shpus, not c-other"),
        (Admin, "name: local, route: existing, clusterAgent: {overrideAffinity: {}}", "has no cluster agent"),
        (
            Admin,
            "name: shop-us, route: import, clusterAgent: {schedulingCustomization: {priorityClass: {value: 1}}}",
            "which is off",
        ),
        (Admin, "name: shop-us, route: import, unset: [clusterAgent.affinity]", "not a setting that can be removed"),
        (Admin, "name: shop-us, route: import, description: a, unset: [description]", "also sets"),
        (
            Admin,
            "name: build, route: existing, agentEnvVars: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]",
            "plain `value`",
        ),
        (Restricted, "name: shop-us, route: import, labels: {team.cattle.io/a: b}", "only users with access"),
        (Restricted, "name: mine, id: c-mine1, route: import", "remove `id`"),
    ] {
        bed.describe(&[cluster]);
        bed.drover(user, "apply clusters.yaml --yes").await.fails(1, message).says("clusters.yaml:3:");
    }
    bed.write(
        "clusters.yaml",
        "version: 1\nrancher: {url: https://other.example.com}\nclusters: [{name: new, route: import}]",
    );
    bed.drover(Admin, "apply clusters.yaml --yes").await.fails(1, "this file is for https://other.example.com");
    assert_eq!(bed.take_writes().len(), 0);

    bed.describe(&["name: search, route: existing, description: a", "name: shop-us, route: import, description: a"]);
    bed.drover(Restricted, "apply clusters.yaml --yes")
        .await
        .fails(1, "ask an administrator")
        .says("1 of 2 changes saved");
    assert_eq!(bed.cluster("c-shpus").await.text("spec.description"), "a");

    bed.testbed.set_stalled("c-shpus", true);
    bed.describe(
        &["shop-us", "old-lab"].map(|name| format!("name: {name}, route: import, clusterAgent: {{{TOLERATION}}}")),
    );
    let run = bed.drover(Admin, "apply clusters.yaml --yes --no-waves --wait=3 --record undo.json").await;
    run.fails(1, "not yet applied on 2 clusters").says("the cluster is disconnected").says("pods are not running yet");
    bed.settle().await;

    // An undo leaves alone what someone has changed since.
    let theirs = json!({"appendTolerations": [{"key": "theirs", "operator": "Exists"}]});
    bed.meddle("c-shpus", json!({"clusterAgentDeploymentCustomization": theirs})).await;
    bed.drover(Admin, "undo undo.json --yes").await.fails(1, "someone has changed it since");
    assert_eq!(
        (bed.cluster("c-shpus").await.at(SAVED), bed.cluster("c-lost1").await.at(SAVED)),
        (&theirs, &Value::Null)
    );

    // `unset` wins over a profile.
    let profile = "profiles: [{name: all, selector: '', fleetAgent: {overrideAffinity: {}}}]";
    let clusters = "[{name: billing, route: existing, unset: [fleetAgent]}, {name: payments, route: existing}]";
    bed.write("clusters.yaml", &format!("version: 1\n{profile}\nclusters: {clusters}"));
    let plan = bed.drover(Admin, "plan clusters.yaml -o json").await.json();
    assert_eq!((plan["changes"][0].text("name"), &plan["unchanged"]), ("payments", &json!(1)));

    // Rancher overlooks an override that another tool has added.
    bed.meddle("c-shpeu", json!({"clusterAgentDeploymentCustomization": {"overrideAffinity": {}}})).await;
    bed.settle().await;
    bed.drover(Admin, "list --cluster shop-eu").await.ok().says("not deployed");
    bed.describe(&["name: shop-eu, route: import, clusterAgent: {overrideAffinity: {}}"]);
    bed.drover(Admin, "apply clusters.yaml --yes --wait").await.ok().says("forces a deploy");
    assert_eq!(*bed.cluster("c-shpeu").await.at(APPLIED).at("overrideAffinity"), json!({}));
}
