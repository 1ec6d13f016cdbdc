//! What is sent again after an answer that leaves doubt, and how often.

use drover_model::text::json::Json;
use drover_testbed::{Effect, Fault, Moment};
use serde_json::json;

use crate::bed::Bed;

const OPERATIONS: &str = "/apis/catalog.cattle.io/v1/namespaces/rancher-turtles-system/operations";
const UPGRADE: &str = "rancher-turtles?action=upgrade";
const UNINSTALL: &str = "?action=uninstall";
const SERVER_ERROR: Effect = Effect::Status { code: 500, retry_after: None };

#[tokio::test]
async fn a_helm_that_started_despite_a_lost_answer_is_followed() {
    let bed = Bed::start(12, 3).await;
    for (task, call) in [("install", UPGRADE), ("remove", UNINSTALL)] {
        bed.testbed.inject(Fault::new(Effect::Drop(Moment::After)).on("POST", call).times(1));
        let run = bed.run(&format!("{task} --yes --accept-risks --timeout 120")).await.ends(0);
        assert_eq!(writes(&bed, call), 1, "{}", run.all());
    }
    assert_eq!(bed.get(OPERATIONS).await.items("items").len(), 2);
}

#[tokio::test]
async fn helm_is_called_three_times_at_most() {
    let bed = Bed::start(12, 3).await;
    bed.testbed.inject(Fault::new(SERVER_ERROR).on("POST", UPGRADE).times(4));
    bed.run("install --yes --timeout 120").await.ends(1).says("did not start in 3 tries").says("answered 500");
    assert_eq!(writes(&bed, UPGRADE), 3);
    bed.twice("install").await.says("answered 500");
}

#[tokio::test]
async fn the_helm_of_an_interrupted_run_is_waited_for() {
    let bed = Bed::start(12, 3).await;
    // The test bed leaves an operation in this state alone.
    let conditions = json!([{"type": "Reconciling", "status": "Unknown"}]);
    let operation = json!({
        "apiVersion": "catalog.cattle.io/v1",
        "kind": "Operation",
        "metadata": {"name": "earlier"},
        "status": {"action": "upgrade", "releaseName": "rancher-turtles", "conditions": conditions},
    });
    bed.add_namespace("rancher-turtles-system").await;
    bed.local().post(OPERATIONS, &operation).await.unwrap();
    bed.run("install --yes --timeout 15").await.ends(1).says("`earlier`, has not ended");
    assert_eq!(writes(&bed, UPGRADE), 0);

    let ended = json!({"status": {"conditions": [{"type": "Reconciling", "status": "False"}]}});
    bed.local().patch(&format!("{OPERATIONS}/earlier"), &ended).await.unwrap();
    bed.twice("install").await;
}

#[tokio::test]
async fn other_writes_back_off() {
    let bed = Bed::start(15, 0).await;
    bed.add_cluster("stores", "edge", json!({})).await;
    bed.testbed.inject(Fault::new(SERVER_ERROR).on("PATCH", "/clusters/edge"));
    bed.run("import edge -n stores --yes --timeout 7").await.ends(1).says("answered 500");
    // They are sent after 0, 0.5, 1.5 and 3.5 seconds.
    assert!((2..=4).contains(&writes(&bed, "/clusters/edge")));
}

fn writes(bed: &Bed, url: &str) -> usize {
    bed.testbed.requests().iter().filter(|request| request.method != "GET" && request.url.contains(url)).count()
}
