//! What Turtles' chart and its hooks do, from 0.14 to 0.24.

use anyhow::Result;
use serde_json::Value;

use super::{APPS, CONTROLLER, PROVIDERS, delete, delete_webhooks, deploy, list, providers, set_feature};
use crate::json::Json;
use crate::rancher::Rancher;

const HOME: &str = "rancher-turtles-system";
const OPERATOR: &str = "rancher-turtles-cluster-api-operator";

pub async fn install(rancher: &Rancher, version: &str, values: &Value, runs_first_hook: bool) -> Result<()> {
    let (minor, _) = numbers(version);
    let is_on = |path, default| values.at(path).as_bool().unwrap_or(default);
    if runs_first_hook {
        set_feature(rancher, "embedded-cluster-api", false).await?;
        delete_webhooks(rancher, "").await?;
    }
    let has_caapf = minor >= 20 || is_on("rancherTurtles.features.addon-provider-fleet.enabled", minor >= 16);
    let gate = if (15..20).contains(&minor) { format!("addon-provider-fleet={has_caapf}") } else { String::new() };
    deploy(rancher, &format!("{HOME}/{CONTROLLER}"), &format!("--feature-gates={gate}")).await?;
    if minor <= 21 && is_on("cluster-api-operator.enabled", true) {
        deploy(rancher, &format!("{HOME}/{OPERATOR}"), "").await?;
    }
    if is_on("cluster-api-operator.cluster-api.enabled", true) {
        let secret = values.at("cluster-api-operator.cluster-api.configSecret.name").as_str();
        providers::add(rancher, "capi-system/cluster-api", secret.unwrap_or("capi-env-variables")).await?;
        for name in ["rke2-bootstrap", "rke2-control-plane"] {
            providers::add(rancher, &format!("{name}-system/{name}"), name).await?;
        }
    }
    // Providers are hooks, so an upgrade never removes one.
    if has_caapf {
        providers::add(rancher, &format!("{HOME}/fleet"), "fleet").await?;
    }
    Ok(())
}

pub async fn uninstall(rancher: &Rancher, version: &str, values: &Value) -> Result<()> {
    for provider in list(rancher, PROVIDERS, "capiproviders").await? {
        if numbers(version) <= (24, 1) || provider.name() == "cluster-api" {
            delete(rancher, PROVIDERS, "capiproviders", &provider.key()).await?;
        }
    }
    providers::reconcile(rancher).await?;
    for name in [CONTROLLER, OPERATOR] {
        delete(rancher, APPS, "deployments", &format!("{HOME}/{name}")).await?;
    }
    let features = if numbers(version).0 < 16 { values.at("rancherTurtles.features") } else { values };
    if *features.at("cluster-api-operator.cleanup") != false {
        for name in ["capi", "rke2-bootstrap", "rke2-control-plane"] {
            delete_webhooks(rancher, &format!("{name}-")).await?;
            delete(rancher, APPS, "deployments", &format!("{name}-system/{name}-controller-manager")).await?;
        }
    }
    Ok(())
}

/// The minor and patch of `0.MINOR.PATCH`.
pub fn numbers(version: &str) -> (u32, u32) {
    let mut numbers = version.split('.').skip(1).map(|number| number.parse().unwrap_or_default());
    (numbers.next().unwrap_or_default(), numbers.next().unwrap_or_default())
}
