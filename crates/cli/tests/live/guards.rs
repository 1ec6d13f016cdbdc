//! The suite's own promises: what it refuses, and that it cleans up. These always run on a stand-in.

use anyhow::{Result, bail};
use drover_model::text::json::Json;
use serde_json::json;

use crate::{
    agent,
    journeys::{self, Case, Journey, User},
    rancher::CLUSTERS,
    settings::{Settings, Target},
    stand_in::StandIn,
    suite::{Outcome, Suite},
    trip::Trip,
};

#[test]
fn only_its_own_variables_name_a_rancher() {
    let read = |pairs: &[(&str, &str)]| Settings::read(pairs.iter().map(|&(name, value)| (name.into(), value.into())));
    let everyday = [("RANCHER_URL", "https://rancher.example.com"), ("RANCHER_TOKEN", "a:b"), ("KUBECONFIG", "config")];
    assert!(read(&everyday).unwrap().target.is_none());
    for (given, missing) in [
        (("DROVER_LIVE_URL", "https://rancher.example.com"), "DROVER_LIVE_TOKEN"),
        (("DROVER_LIVE_URL", ""), "DROVER_LIVE_URL"),
        (("DROVER_LIVE_ULR", "https://rancher.example.com"), "DROVER_LIVE_URL"),
    ] {
        let error = read(&[given]).err().expect("it is refused").to_string();
        assert!(error.contains(missing), "{error}");
    }
}

#[test]
fn journeys_are_chosen_by_name() -> Result<()> {
    let chosen = journeys::choose(&["import".into(), "rollout:owner".into()])?;
    let names: Vec<String> = chosen.iter().map(Case::to_string).collect();
    assert_eq!(names, ["rollout:owner", "import:admin", "import:owner"]);
    assert!(journeys::choose(&["helm:owner".into()]).is_err());
    Ok(())
}

#[tokio::test]
async fn a_failed_journey_leaves_nothing_and_a_used_cluster_is_refused() -> Result<()> {
    static FAILING: Journey =
        Journey { name: "failing", users: &[User::Admin], clusters: 1..=1, run: |trip| Box::pin(fail(trip)) };
    let stand_in = StandIn::start().await?;
    let suite = Suite::open(Target { owner_token: None, ..stand_in.target() }, Some(stand_in)).await?;
    let cluster = &suite.downstreams[0].api;
    let bystander = json!({"metadata": {"name": "cattle-bystander"}});
    cluster.post("/api/v1/namespaces", &bystander).await?;

    let cases = [User::Admin, User::Owner].map(|user| Case { journey: &FAILING, user });
    let outcomes = suite.run(&cases).await?;
    assert!(matches!(&outcomes[0], Outcome::Failed(why) if why.to_string() == "on purpose"), "{}", outcomes[0]);
    assert!(matches!(&outcomes[1], Outcome::NotRun(why) if why.contains("OWNER_TOKEN")), "{}", outcomes[1]);
    assert_eq!(suite.rancher.api.get(CLUSTERS).await?.items("items").len(), 1, "only `local` is left");
    assert_eq!(cluster.find(agent::NAMESPACE).await?, None);
    assert_eq!(cluster.find("/apis/rbac.authorization.k8s.io/v1/clusterroles/cattle-admin").await?, None);
    assert_eq!(cluster.get("/api/v1/namespaces/cattle-bystander").await?.text("status.phase"), "Active");

    let deployment = json!({
        "metadata": {"name": "cattle-cluster-agent"},
        "spec": {
            "selector": {"matchLabels": {"app": "agent"}},
            "template": {"metadata": {"labels": {"app": "agent"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}},
        },
    });
    cluster.post("/api/v1/namespaces", &json!({"metadata": {"name": "cattle-system"}})).await?;
    cluster.post("/apis/apps/v1/namespaces/cattle-system/deployments", &deployment).await?;
    assert!(refusal(&suite).await?.contains("it already has an agent"));
    let service = json!({"metadata": {"name": "rancher"}, "spec": {"ports": [{"port": 443}]}});
    cluster.post("/api/v1/namespaces/cattle-system/services", &service).await?;
    assert!(refusal(&suite).await?.contains("it hosts a Rancher"));
    Ok(())
}

async fn fail(trip: &Trip<'_>) -> Result<()> {
    trip.import(&trip.entry(&trip.new_name())).await?.active().await?;
    panic!("on purpose");
}

/// Why a second suite will not open on the same stand-in.
async fn refusal(suite: &Suite) -> Result<String> {
    let target = suite.stand_in.as_ref().expect("it runs on the stand-in").target();
    match Suite::open(target, None).await {
        Ok(_) => bail!("the cluster was accepted"),
        Err(why) => Ok(why.to_string()),
    }
}
