//! The Terraform export imports a cluster, and once that is Active the next plan is empty.

use std::fs;

use anyhow::Result;

use crate::{
    downstream::CLUSTER,
    trip::{Trip, kubeconfig_file},
};

const APPLY: &str = "tofu apply -auto-approve";
/// This fails unless the plan is empty.
const EMPTY_PLAN: &str = "tofu plan -detailed-exitcode";

pub async fn run(trip: &Trip<'_>) -> Result<()> {
    let name = trip.new_name();
    trip.init(&name).await?;
    trip.shell.run("drover render clusters.yaml --format terraform --out .").await?;
    let rancher = &trip.suite.rancher;
    let mut shell = trip
        .shell
        .with("TF_VAR_rancher_url", &rancher.url)
        .with("TF_VAR_rancher_token", trip.token)
        .with("TF_VAR_kubeconfig", trip.shell.path(&kubeconfig_file(0)))
        .with(&format!("TF_VAR_context_{}", name.replace('-', "_")), CLUSTER);
    if let Some(ca_file) = &rancher.ca_file {
        shell = shell.with("TF_VAR_rancher_ca_certs", fs::read_to_string(ca_file)?);
    }

    trip.say("applying");
    shell.run("tofu init").await?;
    shell.run(APPLY).await?;
    let cluster = trip.cluster(&name, 0).await?;
    let agent = cluster.settled().await?;

    trip.say("planning and applying again");
    shell.run(EMPTY_PLAN).await?;
    shell.run(APPLY).await?;
    cluster.stays_untouched(&agent).await
}
