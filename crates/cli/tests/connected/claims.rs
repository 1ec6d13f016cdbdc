//! What the commands say, and their exit status, against what Rancher holds.

use std::io;

use drover_model::text::json::Json;
use drover_testbed::{Effect, Fault, Moment, Version};
use serde_json::json;

use crate::bed::{Bed, User::*, options};

#[tokio::test]
async fn a_closed_pipe_changes_no_verdict() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    bed.describe(&["name: shop-us, route: existing, description: drifted"]);
    for arguments in ["plan clusters.yaml --check", "doctor old-lab", "doctor", "apply clusters.yaml --yes"] {
        let (_, closed) = io::pipe().unwrap();
        let status = bed.command(Admin, arguments).stdout(closed).spawn().unwrap().wait().await.unwrap();
        assert_eq!(status.code(), Some(1), "{arguments}");
    }
    assert!(bed.take_writes().is_empty(), "a plan that was not shown is not carried out");
}

#[tokio::test]
async fn a_plan_says_what_it_did_not_compare_and_a_strict_one_finds_it() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    bed.write("clusters.yaml", &bed.drover(Admin, "export").await.ok().out);
    bed.drover(Admin, "plan clusters.yaml --check").await.ok().says("that the file leaves out were not compared");
    bed.drover(Admin, "plan clusters.yaml --check --strict").await.ok();

    let limit = json!({"overrideResourceRequirements": {"limits": {"memory": "1Gi"}}});
    bed.meddle(
        "c-shpus",
        json!({"agentEnvVars": [{"name": "ROGUE", "value": "1"}], "fleetAgentDeploymentCustomization": limit}),
    )
    .await;
    bed.write("more.csv", "name\nunlisted");
    bed.drover(Admin, "import more.csv --yes").await.ok();
    let strict = bed.drover(Admin, "plan clusters.yaml --check --strict").await.fails(1, "agentEnvVars.ROGUE");
    strict.says("fleetAgent.overrideResourceRequirements").says("the file does not have this cluster");

    bed.write("profiles.yaml", "version: 1\nprofiles: [{name: all, selector: '', unset: [agentEnvVars.NONE]}]");
    bed.drover(Restricted, "plan profiles.yaml --check").await.ok().says("has access to were compared");
    assert!(!bed.drover(Admin, "plan profiles.yaml").await.ok().all().contains("has access to"));
}

#[tokio::test]
async fn a_write_that_is_lost_to_another_users_is_not_called_done() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    bed.describe(&["shop-us", "edge-rke2"].map(|name| format!("name: {name}, route: existing, description: mine")));
    // The last write waits, and someone replaces the first one after it has been read back.
    bed.testbed.inject(Fault::new(Effect::Hold(Moment::Before)).on("PATCH", "provisioning").times(1));
    let overwrite = async {
        bed.testbed.held().await;
        let reads = || {
            bed.testbed
                .requests()
                .into_iter()
                .skip_while(|request| request.method != "PUT")
                .any(|request| request.method == "GET")
        };
        crate::live::until(reads).await;
        bed.settle().await;
        bed.meddle("c-shpus", json!({"description": "theirs"})).await;
        bed.testbed.release();
    };
    let run = tokio::join!(bed.drover(Restricted, "apply clusters.yaml --yes"), overwrite).0;
    run.fails(1, "1 of 2 changes saved; overwritten by someone else: shop-us");
}

#[tokio::test]
async fn a_severe_risk_needs_its_own_consent() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    bed.describe(&[
        "name: shop-us, route: existing, clusterAgent: {overrideResourceRequirements: {limits: {memory: 16Mi}}}",
    ]);
    bed.drover(Admin, "apply clusters.yaml --yes").await.fails(2, "add --accept-risks").says("RISK");
    assert!(bed.take_writes().is_empty());
    bed.drover(Admin, "apply clusters.yaml --yes --accept-risks").await.ok();
}

#[tokio::test]
async fn an_agent_has_the_state_that_was_seen() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    // Rancher overlooks an override that is added beside another.
    let customization = |settings| json!({"clusterAgentDeploymentCustomization": settings});
    bed.meddle("c-shpus", customization(json!({"appendTolerations": [{"key": "a", "operator": "Exists"}]}))).await;
    bed.settle().await;
    bed.meddle("c-shpus", customization(json!({"overrideResourceRequirements": {"limits": {"memory": "1Gi"}}}))).await;
    bed.settle().await;
    let listed = bed.drover(Admin, "list --cluster shop-us -o json").await.json();
    let agents = listed["clusters"][0].at("agents");
    assert_eq!(agents.text("webhook.progress"), "unknown", "a list does not look at its pods");
    assert_eq!(agents.text("clusterAgent.progress"), "not deployed");
}

#[tokio::test]
async fn a_workspace_that_does_not_exist_fails_the_dry_run() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    bed.describe(&["name: fresh, route: import, fleetWorkspaceName: typo"]);
    for arguments in ["plan clusters.yaml", "import clusters.yaml --dry-run"] {
        bed.drover(Admin, arguments).await.fails(1, "no Fleet workspace `typo`");
    }
}
