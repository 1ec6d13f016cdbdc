//! Kustomize, Flux and Argo CD. The two controllers cannot be installed, so kubectl applies as they do.

use anyhow::Result;
use serde_json::{Value, json};

use crate::{
    bed::{AGENT, Bed, ID, shop, variable},
    job,
};

#[tokio::test]
async fn kustomize_hands_the_agent_over() -> Result<()> {
    let mut bed = Bed::start().await?;
    bed.export("kustomize", &[shop()])?;
    bed.sh("for side in agent rancher; do (cd shop/$side; cp kustomization.yaml ~; kustomize edit fix; cmp kustomization.yaml ~/kustomization.yaml); done")?;
    let [describe, supply, create] = bed.guide()?;
    bed.sh(&describe)?;
    bed.set("TOKEN", &bed.token(ID).await?);
    bed.sh(&supply)?;
    bed.sh(&create)?;
    job::run_all(&bed).await?;
    let agent = bed.handed_over(ID).await?;
    bed.assert_text_survived(ID).await?;

    bed.testbed.rotate_token(ID).await?;
    bed.sh("kubectl --context CLUSTER -n cattle-system delete secret drover-credentials")?;
    bed.sh(&describe)?;
    bed.sh(&create)?;
    bed.sh("kubectl --context CLUSTER diff -k shop/agent")?;
    assert!(job::run_all(&bed).await?.contains("Nothing was changed"));
    bed.assert_untouched(ID, &agent, "a second apply").await?;

    // New settings reach the agent through Rancher. On the cluster they only make a second Job.
    let mut edited = shop();
    edited["agentEnvVars"] = json!([{"name": "N", "value": "no"}]);
    bed.export("kustomize", &[edited])?;
    bed.sh(&create)?;
    assert_eq!(job::run_all(&bed).await?.matches("Nothing was changed").count(), 2);
    bed.assert_untouched(ID, &agent, "applying new settings").await?;
    bed.sh(&describe)?;
    bed.testbed.downstream().client().wait_until(AGENT, |agent| variable(agent, "N")["value"] == "no").await?;
    let agent = bed.handed_over(ID).await?;
    assert!(variable(&agent, "NOTE").is_null());

    bed.sh("kubectl --context CLUSTER delete -k shop/agent")?;
    bed.assert_untouched(ID, &agent, "deleting the export").await
}

#[tokio::test]
async fn job_runs_where_the_agent_can_and_changes_nothing_else() -> Result<()> {
    let bed = Bed::start().await?;
    let mut cluster = shop();
    cluster["registry"]["pullSecrets"] = json!(["mirror"]);
    bed.export("kustomize", &[cluster])?;
    let kubectl = "kubectl --context CLUSTER -n cattle-system";
    bed.sh(&format!("{kubectl} create namespace cattle-system; {kubectl} apply -k shop/agent"))?;
    let pod = job::pods(&bed).await?.remove(0);
    let script = job::script(&bed, &pod).await?;

    // The first line comes once the Job has looked; closing the pipe then ends it at its next word.
    assert!(bed.sh(&format!("({script}) | head -n 1"))?.starts_with("Waiting for the Secret"));
    bed.refused(&format!("{kubectl} get clusterrole cattle-admin"), "NotFound");

    bed.sh(&format!("{kubectl} create secret generic drover-credentials --from-literal=token=unknown"))?;
    bed.sh(&script)?;
    bed.assert_bootstrap_has_text().await?;
    let agent = &bed.agent().await?["spec"]["template"]["spec"];
    assert_eq!(
        pod["containers"][0]["image"],
        format!("mirror.example.com/rancher/rancher-agent:{}", drover_testbed::Version::NEWEST)
    );
    assert_eq!(pod["containers"][0]["image"], agent["containers"][0]["image"]);
    assert_eq!(
        pod["imagePullSecrets"],
        json!([agent["imagePullSecrets"][0], {"name": "mirror-rancher-managed-pull-secret"}])
    );
    assert_eq!(pod["tolerations"], agent["tolerations"]);
    assert_eq!(pod["affinity"], json!({"nodeAffinity": agent["affinity"]["nodeAffinity"]}));

    for deed in ["delete deployment cattle-cluster-agent", "label deployment cattle-cluster-agent a=b", "get secrets"] {
        bed.refused(&format!("kubectl --kubeconfig ~/account -n cattle-system {deed}"), "Forbidden");
    }
    bed.sh(&format!("{kubectl} label namespace cattle-system pod-security.kubernetes.io/enforce=restricted"))?;
    let admitted = json!({"metadata": {"name": "job"}, "spec": pod});
    bed.testbed.downstream().client().post("/api/v1/namespaces/cattle-system/pods", &admitted).await.map(drop)
}

#[tokio::test]
async fn flux_hands_the_agent_over() -> Result<()> {
    let mut bed = Bed::start().await?;
    bed.export("flux", &[shop()])?;
    // The API servers check the Kustomizations against Flux's own definition.
    bed.sh("flux install --export --components=source-controller,kustomize-controller > ~/flux.yaml
        for context in LOCAL CLUSTER; do kubectl --context $context apply --server-side -f ~/flux.yaml; done")?;
    for plane in [bed.testbed.local(), bed.testbed.downstream()] {
        plane.client().wait_until("/apis/kustomize.toolkit.fluxcd.io/v1/kustomizations", |_| true).await?;
    }
    let [describe, supply, create] = bed.guide()?;
    bed.sh(&describe)?;
    bed.sh(&create)?;
    // A user's own Kustomization may substitute variables, which must leave `${HOME}` as it is.
    let flux = |verb: &str, context: &str, side: &str| {
        let kubectl = format!("kubectl --context {context} -n flux-system");
        format!(
            "{kubectl} patch kustomization drover-shop-{side} --type merge -p '{{\"spec\": {{\"postBuild\": {{\"substitute\": {{\"HOME\": \"x\"}}}}}}}}' >&2
            path=$({kubectl} get kustomization drover-shop-{side} -o 'jsonpath={{.spec.path}}')
            flux --context {context} {verb} kustomization drover-shop-{side} --path $path"
        )
    };
    let sync = |context: &str, side: &str| {
        let apply = "apply --server-side --force-conflicts --field-manager=kustomize-controller -f ~/built.yaml";
        format!("{} > ~/built.yaml; kubectl --context {context} {apply}", flux("build", context, side))
    };
    let agent = sync_twice(&mut bed, &sync("LOCAL", "rancher"), &supply, &sync("CLUSTER", "agent")).await?;
    // This is the controller's own comparison, and it fails on any drift.
    bed.sh(&flux("diff", "LOCAL", "rancher"))?;
    bed.sh(&flux("diff", "CLUSTER", "agent"))?;
    assert_kept(&bed, "kustomize.toolkit.fluxcd.io/prune", "disabled").await?;
    bed.sh("kubectl --context CLUSTER delete -f ~/built.yaml")?;
    bed.assert_untouched(ID, &agent, "pruning all that Flux applied").await
}

#[tokio::test]
async fn argocd_hands_the_agent_over() -> Result<()> {
    let mut bed = Bed::start().await?;
    bed.export("argocd", &[shop()])?;
    let [_, supply, _] = bed.guide()?;
    let sync = |context: &str, side: &str, options: &str| {
        format!(
            "path=$(kubectl --context LOCAL label --local -f shop/argocd-{side}.yaml a=b -o 'jsonpath={{.spec.source.path}}')
            kustomize build $path > ~/built.yaml; kubectl --context {context} apply {options} -f ~/built.yaml"
        )
    };
    let describe = sync("LOCAL", "rancher", "--server-side --force-conflicts --field-manager=argocd-controller");
    let agent = sync_twice(&mut bed, &describe, &supply, &sync("CLUSTER", "agent", "")).await?;
    assert_kept(&bed, "argocd.argoproj.io/sync-options", "Prune=false,Delete=false").await?;
    bed.sh("kubectl --context CLUSTER delete -f ~/built.yaml")?;
    bed.assert_untouched(ID, &agent, "pruning all that Argo CD applied").await
}

/// Brings the cluster in, rotates its token, syncs both sides again, and gives Rancher's Deployment.
async fn sync_twice(bed: &mut Bed, describe: &str, supply: &str, create: &str) -> Result<Value> {
    bed.sh(describe)?;
    bed.set("TOKEN", &bed.token(ID).await?);
    bed.sh(supply)?;
    bed.sh(create)?;
    job::run_all(bed).await?;
    let agent = bed.handed_over(ID).await?;
    bed.assert_text_survived(ID).await?;
    let files = std::fs::read_to_string(bed.home().join("pod/deployment.yaml"))?;
    assert!(files.contains("${HOME}"), "{files}");

    bed.testbed.rotate_token(ID).await?;
    bed.sh(describe)?;
    bed.sh(create)?;
    assert!(job::run_all(bed).await?.contains("Nothing was changed"));
    bed.assert_untouched(ID, &agent, "a second sync").await?;
    Ok(agent)
}

/// Checks that the cluster, and the twin to which Rancher copies its labels, both have the mark against pruning.
async fn assert_kept(bed: &Bed, key: &str, value: &str) -> Result<()> {
    let twin = format!("/apis/provisioning.cattle.io/v1/namespaces/fleet-default/clusters/{ID}");
    for object in [bed.cluster(ID).await?, bed.testbed.local().client().get(&twin).await?] {
        assert_eq!(object["metadata"]["annotations"][key], value);
    }
    Ok(())
}
