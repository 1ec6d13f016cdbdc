//! The refusals and the checks that come before a cluster gets the agent. Nothing here changes it.

use drover_core::{
    check::{Finding, Level, Question},
    install::bootstrap::{self, Verdict},
};
use drover_model::{rancher::Observed, secret};
use drover_rancher::{
    Rancher,
    downstream::{Contexts, Downstream},
};
use serde_json::Value;

use super::{State, Target, install::Objects};
use crate::{Error, Result, diagnose};

/// Fills in what the cluster of `target` lacks, and what the checks find.
pub(super) async fn at(
    rancher: &Rancher,
    cluster: &Observed,
    contexts: &Contexts,
    ignored: &[String],
    target: &mut Target,
) -> Result<Downstream> {
    let is_ignored = |rule: &str| ignored.iter().any(|ignored| ignored == rule);
    let downstream = contexts.open(&target.context).await?;
    let mut report =
        diagnose::examine(rancher, Question::Before, cluster, None, Some(downstream.snapshot().await?)).await?;
    report.findings.retain(|finding| !is_ignored(finding.rule));
    // An agent that is there may be the old one, which the clean-up Job is about to delete.
    target.findings =
        report.findings.iter().filter(|finding| ["removing", "cleanup-job"].contains(&finding.rule)).cloned().collect();
    stop_at_errors(&target.findings)?;

    let mut deployments = downstream.deployments().await?;
    deployments.retain(|deployment| !(is_ignored("hosts-rancher") && bootstrap::is_rancher(deployment)));
    let (credentials, tokens) = match bootstrap::credentials_name(&deployments) {
        Some(name) => (downstream.secret(name).await?, rancher.registration_tokens(cluster.id()).await?),
        None => (Value::Null, Vec::new()),
    };
    let verdict = bootstrap::check(rancher.server(), cluster, &tokens, &deployments, &credentials).map_err(|why| {
        Error::Refused(format!(
            "will not connect context `{}` as {}: {why}",
            target.context,
            secret::mask_message(cluster.name())
        ))
    })?;
    if verdict == Verdict::Install {
        let install = rancher.install(cluster).await?;
        target.difference = install.difference;
        target.warning = install.warning;
        target.objects = Objects::lacking(&downstream, install.objects.expose()).await?;
    }
    if target.objects.is_empty() {
        target.wait_for("the agent is already there".into());
        return Ok(downstream);
    }

    target.findings = report.findings;
    target.not_checked = report.unchecked;
    stop_at_errors(&target.findings)?;
    target.objects.try_out(&downstream).await?;
    target.state = State::Install;
    target.detail.clone_from(&downstream.server);
    Ok(downstream)
}

fn stop_at_errors(findings: &[Finding]) -> Result<()> {
    findings
        .iter()
        .find(|finding| finding.severity == Level::Error)
        .map_or(Ok(()), |error| Err(Error::Finding(error.rule)))
}
