//! The Helm export, with Helm.

use anyhow::Result;
use drover_testbed::Options;
use serde_json::json;

use crate::{
    bed::{Bed, ID, shop, variable},
    job,
};

const HELM: &str = "helm --kube-context CLUSTER -n drover";

#[tokio::test]
async fn nothing_that_helm_does_touches_the_agent() -> Result<()> {
    let mut bed = Bed::start().await?;
    bed.export("helm", &[shop()])?;
    bed.sh("helm lint --strict shop/agent shop/rancher")?;
    let [describe, supply, create] = bed.guide()?;
    bed.sh(&describe)?;
    bed.set("TOKEN", &bed.token(ID).await?);
    // Without its Secret the first agent cannot connect, so it can be seen as Helm made it.
    bed.sh(&create)?;
    bed.assert_bootstrap_has_text().await?;
    bed.sh(&supply.replace("kubectl --context CLUSTER create namespace cattle-system", ""))?;
    let agent = bed.handed_over(ID).await?;
    bed.assert_text_survived(ID).await?;

    bed.testbed.rotate_token(ID).await?;
    for step in [
        &describe,
        &create,
        &create.replace("--install", "--install --server-side=false"),
        &format!("{HELM} rollback drover-shop-agent 1"),
        &format!("{HELM} uninstall drover-shop-agent"),
        &create,
        &"helm --kube-context LOCAL -n drover uninstall drover-shop-rancher".to_owned(),
        &describe,
    ] {
        bed.sh(step)?;
        bed.assert_untouched(ID, &agent, step).await?;
    }

    // This is how Argo CD uses a chart.
    bed.sh("helm template shop/agent | kubectl --context CLUSTER apply -f -")?;
    assert!(job::run_all(&bed).await?.contains("Nothing was changed"));
    bed.assert_untouched(ID, &agent, "applying the template").await
}

#[tokio::test]
async fn logins_come_from_the_secrets_that_the_guide_makes() -> Result<()> {
    let mut bed = Bed::start().await?;
    let proxy = json!([{"name": "HTTPS_PROXY", "value": "http://me:hunter2@proxy.example.com:3128"}]);
    let registry = json!({"url": "mirror.example.com", "pullSecrets": ["mirror"]});
    bed.export(
        "helm",
        &[json!({"name": "shop", "route": "import", "id": ID, "agentEnvVars": proxy, "registry": registry})],
    )?;
    let [variables, login, describe, supply, create] = bed.guide()?;
    bed.sh("printf %s http://me:hunter2@proxy.example.com:3128 > ~/HTTPS_PROXY")?;
    bed.set("DIR", &bed.home().display().to_string());
    bed.set("REGISTRY_USER", "me");
    bed.set("REGISTRY_PASSWORD", "hunter2");
    bed.sh(&format!("({variables}); ({login}); ({describe})"))?;
    bed.set("TOKEN", &bed.token(ID).await?);
    bed.sh(&format!("({supply}); ({create})"))?;

    let agent = bed.handed_over(ID).await?;
    let reference = &variable(&agent, "HTTPS_PROXY")["valueFrom"]["secretKeyRef"];
    assert_eq!(*reference, json!({"name": "drover-variables", "key": "HTTPS_PROXY"}));
    let stored =
        "kubectl --context CLUSTER -n cattle-system get secret drover-variables -o 'jsonpath={.data.HTTPS_PROXY}'";
    assert_eq!(bed.sh(&format!("{stored} | base64 -d"))?, proxy[0]["value"]);
    // Rancher has swapped the first agent's pull secret for its own.
    assert_eq!(
        agent["spec"]["template"]["spec"]["imagePullSecrets"],
        json!([{"name": "mirror-rancher-managed-pull-secret"}])
    );
    Ok(())
}

#[tokio::test]
async fn existing_clusters_keep_what_the_file_does_not_mention() -> Result<()> {
    let bed = Bed::with(Options::default()).await?;
    let before = bed.cluster("c-shpeu").await?;
    bed.export("helm", &[json!({"name": "shop-eu", "route": "import", "id": "c-shpeu", "labels": {"team": "web"}})])?;
    bed.sh("helm --kube-context LOCAL upgrade --install shop-eu shop-eu/rancher -n drover --create-namespace --take-ownership
        helm --kube-context LOCAL uninstall shop-eu -n drover")?;
    let after = bed.cluster("c-shpeu").await?;
    assert_eq!(after["spec"], before["spec"]);
    assert_eq!([&after["metadata"]["labels"]["team"], &after["metadata"]["labels"]["env"]], ["web", "prod"]);
    Ok(())
}
