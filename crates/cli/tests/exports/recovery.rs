//! The way back that a plan prints for an edit that can cut an agent off, followed with kubectl.

use anyhow::Result;
use drover_testbed::condition;
use serde_json::{Value, json};

use crate::{
    bed::{AGENT, Bed, CLUSTERS, variable},
    terraform::id_of,
};

const GOOD: &str = "http://proxy.example.com:3128";
const APPLY: &str = "\"$DROVER\" apply ~/shop.yaml --yes --accept-risks";
const UNDO: &str = "\"$DROVER\" undo ~/undo.json --yes --accept-risks";

#[tokio::test]
async fn the_way_back_is_right_whether_or_not_rancher_could_undo_the_edit() -> Result<()> {
    let bed = Bed::start().await?;
    bed.describe("shop.yaml", &with_proxy(GOOD))?;
    bed.sh(&format!("{APPLY}; \"$DROVER\" connect shop --context CLUSTER --yes --ignore nodes-unknown"))?;
    let id = id_of(&bed, "shop").await?;
    bed.handed_over(&id).await?;

    // The first refuses, so the old pod keeps the tunnel. The second hangs, and cuts the cluster off.
    for (bad, is_cut_off) in [("http://127.0.0.1:9", false), ("http://proxy.invalid:3128", true)] {
        let way_back = apply(&bed, &with_proxy(bad))?;
        bed.testbed.downstream().client().wait_until(AGENT, |agent| proxy_of(agent) == bad).await?;
        if is_cut_off {
            let path = format!("{CLUSTERS}/{id}");
            bed.testbed.local().client().wait_until(&path, |cluster| condition(cluster, "Ready") == "False").await?;
        }
        // The undo's own plan must not offer to bring the bad proxy back.
        // Its result repeats the command for a cluster that is cut off.
        let times = if is_cut_off { 2 } else { 1 };
        assert_eq!(commands_in(&bed.sh(&format!("{UNDO} 2>&1"))?), vec![way_back.as_str(); times].join("\n"));
        assert_eq!(proxy_of(&bed.agent().await?), if is_cut_off { bad } else { GOOD });
        bed.sh(&way_back)?;
        assert_eq!(proxy_of(&bed.handed_over(&id).await?), GOOD);
    }

    let limited = json!({"overrideResourceRequirements": {"limits": {"memory": "64Mi"}}});
    let way_back = apply(&bed, &json!({"name": "shop", "route": "import", "clusterAgent": limited}))?;
    bed.testbed.downstream().client().wait_until(AGENT, |agent| resources_of(agent)["limits"].is_object()).await?;
    bed.handed_over(&id).await?;
    bed.sh(&way_back)?;
    assert_eq!(*resources_of(&bed.agent().await?), json!({}));

    // Rancher does not notice a bad proxy that someone else has put on the agent.
    bed.sh("kubectl --context CLUSTER -n cattle-system set env deployment/cattle-cluster-agent HTTPS_PROXY=http://127.0.0.1:9")?;
    bed.refused("\"$DROVER\" doctor shop --context CLUSTER", "[agent-proxy]");
    Ok(())
}

/// Applies the cluster's settings, and gives the commands that the plan printed.
fn apply(bed: &Bed, cluster: &Value) -> Result<String> {
    bed.describe("shop.yaml", cluster)?;
    Ok(commands_in(&bed.sh(&format!("{APPLY} --record ~/undo.json 2>&1"))?))
}

fn commands_in(plan: &str) -> String {
    let commands: Vec<&str> = plan.lines().map(str::trim).filter(|line| line.starts_with("kubectl")).collect();
    assert!(!commands.is_empty(), "{plan}");
    commands.join("\n").replace("CONTEXT", "CLUSTER")
}

fn with_proxy(address: &str) -> Value {
    let no_proxy = "localhost,127.0.0.0/8,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,.svc,.cluster.local";
    let variables = json!([{"name": "HTTPS_PROXY", "value": address}, {"name": "NO_PROXY", "value": no_proxy}]);
    json!({"name": "shop", "route": "import", "agentEnvVars": variables})
}

fn proxy_of(agent: &Value) -> &Value {
    &variable(agent, "HTTPS_PROXY")["value"]
}

fn resources_of(agent: &Value) -> &Value {
    &agent["spec"]["template"]["spec"]["containers"][0]["resources"]
}
