//! Rancher's clean-up Job, which waits on a tainted cluster and would delete the agent of a later import.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::{
    bed::{Bed, ID},
    job,
    terraform::id_of,
};

const JOBS: &str = "kubectl --context CLUSTER -n default get jobs -o name";
const APPLY: &str = "\"$DROVER\" apply ~/shop.yaml --yes";
/// No setting gives Helm's pods a node on this cluster, and that is only a warning.
const CONNECT: &str = "\"$DROVER\" connect shop --context CLUSTER --yes";

#[tokio::test]
async fn the_printed_clean_up_keeps_the_next_import_safe() -> Result<()> {
    let (bed, detached) = detached_with_a_waiting_job().await?;
    assert!(detached["warning"].as_str().is_some_and(|warning| warning.contains("no node of this cluster")));

    bed.sh(APPLY)?;
    for command in
        [CONNECT, "\"$DROVER\" check --cluster shop --context CLUSTER", "\"$DROVER\" doctor shop --context CLUSTER"]
    {
        bed.refused(command, "error [cleanup-job]");
    }

    // The stand-in has no controller that would empty a deleted namespace.
    for step in detached["cleanUp"].as_array().context("no steps")? {
        let command = step["command"].as_str().context("no command")?.replace("CONTEXT", "CLUSTER");
        if command.contains("delete namespace") {
            bed.sh("kubectl --context CLUSTER -n cattle-system delete deployments,secrets --all")?;
        } else {
            bed.sh(&command)?;
        }
    }
    let rights = bed.sh("kubectl --context CLUSTER get clusterrolebindings -o name")?;
    assert!(!rights.contains("cattle"), "{rights}");
    assert_eq!(bed.sh(JOBS)?, "");

    bed.sh(CONNECT)?;
    let id = id_of(&bed, "shop").await?;
    let agent = bed.handed_over(&id).await?;
    bed.sh("kubectl --context CLUSTER taint node only dedicated-")?;
    bed.assert_untouched(&id, &agent, "removing the taint").await
}

#[tokio::test]
async fn nothing_that_drover_renders_creates_an_agent_beside_the_job() -> Result<()> {
    let (bed, _) = detached_with_a_waiting_job().await?;
    let agents = "kubectl --context CLUSTER -n cattle-system get deployments -o name";
    bed.sh("kubectl --context CLUSTER -n cattle-system delete deployments --all")?;
    let shop = [json!({"name": "shop", "route": "import", "id": ID})];

    bed.export("helm", &shop)?;
    let [_, _, create] = bed.guide()?;
    bed.refused(&create, "would delete the agent");

    bed.sh("helm template shop/agent | kubectl --context CLUSTER apply -f -")?;
    bed.sh("kubectl --context CLUSTER -n cattle-system create secret generic drover-credentials")?;
    let script = job::script(&bed, &job::pods(&bed).await?[0]).await?;
    // The Job waits for good, so it is stopped at its first word.
    let said = bed.sh(&format!("({script}) 2>&1 | grep -m1 -i -e waiting -e created"))?;
    assert!(said.contains("Waiting for Rancher's clean-up Job"), "{said}");

    bed.sh("echo 'shop: {token: abcdefghijklmnopqrstuvwxyz0123456789abcdefghijklmnopqr}' > ~/secrets.yaml")?;
    let printed =
        bed.sh("\"$DROVER\" render ~/clusters.yaml --secrets ~/secrets.yaml --out . --context CLUSTER 2>&1")?;
    let (start, end) = (printed.find("if kubectl").context("no command")?, printed.rfind("fi").context("no end")?);
    bed.refused(&format!("{}fi", &printed[start..end]), "Nothing was created");
    assert_eq!(bed.sh(agents)?, "");
    Ok(())
}

/// Imports a cluster whose only node is tainted, and detaches it. Gives what `detach` printed.
async fn detached_with_a_waiting_job() -> Result<(Bed, Value)> {
    let bed = Bed::start().await?;
    let node = json!({
        "metadata": {"name": "only", "labels": {"kubernetes.io/os": "linux"}},
        "spec": {"taints": [{"key": "dedicated", "value": "platform", "effect": "NoSchedule"}]},
    });
    bed.testbed.downstream().client().post("/api/v1/nodes", &node).await?;
    let agent = json!({"appendTolerations": [{"key": "dedicated", "operator": "Exists"}]});
    let shop = json!({"name": "shop", "route": "import", "clusterAgent": agent, "fleetAgent": agent, "webhook": agent});
    bed.describe("shop.yaml", &shop)?;
    bed.sh(&format!("{APPLY}; {CONNECT}"))?;

    let detached = serde_json::from_str(&bed.sh("\"$DROVER\" detach shop --yes --output json")?)?;
    bed.testbed.settle().await?;
    assert!(bed.sh(JOBS)?.starts_with("job.batch/cattle-cleanup-"));
    Ok((bed, detached))
}
