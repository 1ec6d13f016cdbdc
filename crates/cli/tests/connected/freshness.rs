//! What Drover says while Rancher's own word is behind or beside the truth: stale lists, removals, restarts, races.

use std::time::Duration;

use drover_model::text::json::Json;
use drover_testbed::{Effect, Fault, Method, Moment, Reconnect, Version};
use serde_json::{Value, json};

use crate::bed::{Bed, CLUSTERS, User::*, on_both_versions, options};

on_both_versions!(nothing_is_taken_from_a_stale_list);

async fn nothing_is_taken_from_a_stale_list(version: Version) {
    let bed = Bed::start(options(version)).await;
    for user in [Admin, Restricted] {
        bed.meddle("c-shpus", json!({"description": "before"})).await;
        bed.settle().await;
        bed.testbed.freeze_lists().await.unwrap();
        bed.describe(&["name: shop-us, route: import, description: after"]);
        bed.drover(user, &format!("apply clusters.yaml --yes --record {user:?}.json")).await.ok().says("1 done");
        bed.drover(user, "plan clusters.yaml --check").await.ok();
        bed.drover(user, "export").await.ok().says("description: after");
        bed.drover(user, &format!("undo {user:?}.json --yes")).await.ok().says("1 done");
        assert_eq!(bed.cluster("c-shpus").await.text("spec.description"), "before");

        bed.meddle("c-shpus", json!({"description": "drifted"})).await;
        bed.describe(&["name: shop-us, route: import, description: before"]);
        bed.drover(user, "plan clusters.yaml --check").await.fails(1, "- description: drifted");

        // The list has neither the new cluster nor the lost connection.
        bed.describe(&[format!("name: new-{}, route: import", format!("{user:?}").to_lowercase())]);
        bed.drover(user, "apply clusters.yaml --yes").await.ok().says("1 created");
        bed.drover(user, "apply clusters.yaml --yes").await.ok().says("no changes");
        bed.testbed.set_connected("c-shpus", false);
        bed.settle().await;
        bed.drover(user, "list --attention disconnected").await.ok().says("shop-us");
        bed.testbed.set_connected("c-shpus", true);
        bed.testbed.thaw_lists();
    }
}

#[tokio::test]
async fn an_export_plans_to_nothing_after_the_agents_token_is_rotated() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    let hash = async || bed.cluster("c-shpus").await.annotation("io.cattle.agent.registration-token-hash").to_owned();
    let (before, exported) = (hash().await, bed.drover(Admin, "export --cluster shop-us").await.ok().out);
    bed.testbed.rotate_system_token("c-shpus").await.unwrap();
    bed.settle().await;
    assert!(!before.is_empty() && hash().await != before);
    bed.write("clusters.yaml", &exported);
    bed.drover(Admin, "plan clusters.yaml --check").await.ok();
}

#[tokio::test]
async fn a_cluster_is_not_active_before_it_connects_nor_present_while_it_is_removed() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    let row = async |name: &str| -> Value {
        bed.drover(Admin, &format!("list --cluster {name} -o json")).await.json()["clusters"][0].take()
    };
    bed.testbed.set_new_clusters_held(true);
    bed.describe(&["name: fresh, route: import", "name: shop-us, route: import"]);
    bed.drover(Admin, "apply clusters.yaml --yes").await.ok();
    assert_eq!(row("fresh").await["state"], "pending");

    bed.testbed.set_removal_held("c-shpus", true);
    bed.testbed.admin().request(Method::DELETE, "/v3/clusters/c-shpus", None).await.unwrap();
    bed.drover(Admin, "apply clusters.yaml --yes").await.fails(1, "Rancher is removing this cluster, c-shpus");
    bed.drover(Admin, "doctor shop-us").await.fails(1, "error [removing]").says("1 finding\n");
    bed.drover(Admin, "connect shop-us --print").await.fails(1, "Rancher is removing c-shpus");
    let leaving = row("shop-us").await;
    assert_eq!((&leaving["state"], &leaving["attention"]), (&json!("removing"), &json!(["removing"])));
}

#[tokio::test]
async fn two_imports_at_once_do_not_both_succeed_with_duplicates() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    bed.write("clusters.csv", "name\ntwin\n");
    bed.describe(&["name: other-twin, route: import"]);
    for (command, name) in [("import clusters.csv --yes", "twin"), ("apply clusters.yaml --yes", "other-twin")] {
        // The other run has passed Rancher's own look for a namesake too.
        bed.testbed.inject(Fault::new(Effect::Hold(Moment::After)).on("POST", "/v3/clusters").times(1));
        let other_run = async {
            bed.testbed.held().await;
            let metadata = json!({"name": format!("c-{:0>5}", name.len()), "annotations": {"field.cattle.io/creatorId": "u-restricted"}});
            let cluster = json!({"apiVersion": "management.cattle.io/v3", "kind": "Cluster", "metadata": metadata, "spec": {"displayName": name}});
            bed.testbed.local().client().post(CLUSTERS, &cluster).await.unwrap();
            bed.settle().await;
            bed.testbed.release();
        };
        let (run, ()) = tokio::join!(bed.drover(Restricted, command), other_run);
        let run = run.fails(1, "drover detach ID");
        let ids: Vec<Value> = bed.named(name).await;
        assert!(
            ids.len() == 2 && ids.iter().all(|cluster| run.err.contains(cluster.text("metadata.name"))),
            "{}",
            run.err
        );
    }
}

#[tokio::test]
async fn a_restarting_agent_is_checked_and_awaited_like_a_connected_one() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    bed.testbed.disconnect_at_next_restart("c-shpus", Reconnect::WhenReleased);
    bed.describe(&["name: shop-us, route: import, agentEnvVars: [{name: TZ, value: UTC}]"]);
    bed.drover(Admin, "apply clusters.yaml --yes").await.ok();
    bed.testbed
        .local()
        .client()
        .wait_until(&format!("{CLUSTERS}/c-shpus"), |cluster| !cluster.is("Ready"))
        .await
        .unwrap();

    bed.describe(&[
        "name: shop-us, route: import, clusterAgent: {overrideResourceRequirements: {requests: {cpu: 999}}}",
    ]);
    bed.drover(Admin, "apply clusters.yaml --yes").await.fails(1, "--allow-no-node");

    let edit = |name| format!("name: {name}, route: import, agentEnvVars: [{{name: TZ, value: CET}}]");
    bed.describe(&[edit("shop-us"), edit("shop-eu")]);
    let run = bed.drover(Admin, "apply clusters.yaml --yes --canary shop-us --wave-timeout 2").await;
    assert!(!run.fails(1, "stuck: shop-us").all().contains("so this is only saved"));
    bed.testbed.release_restart("c-shpus");
    bed.drover(Admin, "apply clusters.yaml --yes").await.ok().says("2 done");
}

#[tokio::test]
async fn a_tunnel_that_is_gone_is_asked_once_and_a_member_is_refused_a_manifest() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    for hang in [Duration::ZERO, Duration::from_secs(27)] {
        bed.testbed.set_tunnel_hang(hang);
        bed.testbed.clear_requests();
        bed.drover(Admin, "doctor old-lab").await.fails(1, "it is not connected to Rancher");
        assert_eq!(
            bed.testbed.requests().iter().filter(|request| request.url.starts_with("/k8s/clusters/c-lost1")).count(),
            1
        );
    }
    let mut as_member = bed.command(Admin, "connect search --print");
    as_member.env("RANCHER_TOKEN", &bed.testbed.facts().member_token);
    bed.finish(&mut as_member).await.fails(1, "only a cluster's owners can read its registration token");
}
