//! The fault that the exports avoid, and the way out that `docs/repair.md` gives.

use std::fs;

use anyhow::{Context, Result};
use drover_testbed::{Method, condition};
use serde_json::json;

use crate::{
    bed::{Bed, CLUSTERS, is_rewritten, variable},
    terraform::{APPLY, EMPTY_PLAN, id_of},
};

const MANUAL: &str = include_str!("../../../../docs/repair.md");

/// The usual module. Its manifest is a saved file, so that it needs no provider to download one.
const OLD_MODULE: &str = r#"
terraform {
  required_providers {
    rancher2 = { source = "rancher/rancher2" }
  }
}
variable "rancher_url" {}
variable "rancher_token" {}
provider "rancher2" {
  api_url   = var.rancher_url
  token_key = var.rancher_token
  ca_certs  = file("ca.pem")
}
provider "kubectl" {
  config_path    = pathexpand("~/.kube/config")
  config_context = "CLUSTER"
}
resource "rancher2_cluster" "this" {
  name        = "shop"
  description = "Storefront"
}
data "kubectl_file_documents" "agent" {
  content = file("import.yaml")
}
resource "kubectl_manifest" "agent" {
  for_each          = data.kubectl_file_documents.agent.manifests
  yaml_body         = each.value
  wait_for_rollout  = false
}
"#;

#[tokio::test]
async fn plain_manifest_undoes_the_rewrite_and_the_manual_repairs_it() -> Result<()> {
    let mut bed = Bed::start().await?;
    bed.testbed.admin().post("/v3/clusters", &json!({"type": "cluster", "name": "shop"})).await?;
    let id = id_of(&bed, "shop").await?;
    bed.set("ID", &id);
    download(&bed, &id, "import.yaml").await?;
    let apply = "kubectl --context CLUSTER apply -f import.yaml";
    bed.sh(apply)?;
    bed.handed_over(&id).await?;
    assert!(!bed.sh(&commands("CATTLE_FEATURES")?)?.trim().is_empty());

    bed.sh(apply)?;
    assert!(!is_rewritten(&bed.agent().await?));
    wait_until_lost(&bed, &id).await?;
    assert!(bed.sh(&commands("CATTLE_FEATURES")?)?.trim().is_empty());
    bed.sh(&commands("force.deploy")?)?;
    bed.handed_over(&id).await?;

    // Once the saved token is stale, the agent needs a fresh manifest first.
    bed.testbed.rotate_token(&id).await?;
    bed.sh(apply)?;
    wait_until_lost(&bed, &id).await?;
    download(&bed, &id, "fresh.yaml").await?;
    bed.sh(&commands("fresh.yaml")?)?;
    bed.sh(&commands("force.deploy")?)?;
    let agent = bed.handed_over(&id).await?;

    let leaked = bed.token(&id).await?;
    bed.sh(&commands("default-token")?)?;
    bed.testbed.settle().await?;
    assert_ne!(bed.token(&id).await?, leaked);
    bed.assert_untouched(&id, &agent, "replacing the token").await
}

#[tokio::test]
async fn drovers_manifest_stays_connected_when_it_is_applied_again() -> Result<()> {
    let bed = Bed::start().await?;
    bed.describe("shop.yaml", &json!({"name": "shop", "route": "import"}))?;
    bed.sh("\"$DROVER\" apply ~/shop.yaml --yes; \"$DROVER\" connect shop --print > agent.yaml")?;
    let id = id_of(&bed, "shop").await?;
    let apply = "kubectl --context CLUSTER apply -f agent.yaml";
    bed.sh(apply)?;
    let rewritten = bed.handed_over(&id).await?;

    bed.sh(apply)?;
    let reapplied = bed.agent().await?;
    assert_ne!(reapplied["spec"], rewritten["spec"]);
    assert_eq!(variable(&reapplied, "CATTLE_FEATURES"), variable(&rewritten, "CATTLE_FEATURES"));
    assert_eq!(condition(&bed.cluster(&id).await?, "Ready"), "True");
    bed.refused("\"$DROVER\" doctor shop --context CLUSTER", "warning [bootstrap-reapplied]");
    Ok(())
}

#[tokio::test]
async fn kubectl_manifest_module_moves_over_without_touching_the_cluster() -> Result<()> {
    let mut bed = Bed::start().await?;
    let old = bed.home().join("old");
    fs::create_dir(&old)?;
    fs::write(old.join("main.tf"), OLD_MODULE)?;
    fs::copy(&bed.testbed.facts().ca_file, old.join("ca.pem"))?;
    bed.sh(&format!("cd ../old; touch import.yaml; tofu init; {APPLY} -target rancher2_cluster.this; kubectl --context CLUSTER create namespace cattle-system"))?;
    let id = id_of(&bed, "shop").await?;
    bed.set("ID", &id);
    download(&bed, &id, "../old/import.yaml").await?;
    bed.sh(&format!("cd ../old; {APPLY}"))?;
    bed.handed_over(&id).await?;
    bed.sh(&format!("cd ../old; {APPLY}"))?;
    assert!(!is_rewritten(&bed.agent().await?));
    wait_until_lost(&bed, &id).await?;
    bed.sh(&commands("force.deploy")?)?;
    let agent = bed.handed_over(&id).await?;

    bed.sh(&format!("cd ../old; {}", commands("state rm")?))?;
    bed.export("terraform", &[json!({"name": "shop", "route": "import", "id": id})])?;
    bed.set("TF_VAR_context_shop", "CLUSTER");
    assert!(bed.sh(&format!("tofu init; {APPLY}"))?.contains("1 imported"));
    bed.sh(EMPTY_PLAN)?;
    assert_eq!(bed.cluster(&id).await?["spec"]["description"], "Storefront");
    bed.assert_untouched(&id, &agent, "the move").await
}

/// The manual's block of commands that has these words.
fn commands(words: &str) -> Result<String> {
    let mut blocks = MANUAL.split("```").filter_map(|block| Some(block.strip_prefix("sh")?.split_once('\n')?.1));
    blocks.find(|block| block.contains(words)).map(Into::into).with_context(|| format!("the manual lacks {words}"))
}

/// Saves the manifest that Rancher serves.
async fn download(bed: &Bed, id: &str, name: &str) -> Result<()> {
    let path = format!("/v3/import/{}_{id}.yaml", bed.token(id).await?);
    let manifest = bed.testbed.admin().request(Method::GET, &path, None).await?.success()?;
    Ok(fs::write(bed.tofu.module_dir().join(name), manifest.as_str().context("not text")?)?)
}

async fn wait_until_lost(bed: &Bed, id: &str) -> Result<()> {
    let path = format!("{CLUSTERS}/{id}");
    bed.testbed.local().client().wait_until(&path, |cluster| condition(cluster, "Ready") == "False").await.map(drop)
}
