//! Has Rancher run Helm, through its chart repositories and apps. The names in these paths are those of
//! Kubernetes objects, so they need no escaping.

use drover_core::{
    plan::json::Json,
    redact,
    turtles::{self, Action, Chart, Kind, Step, Target},
};
use serde_json::Value;

use crate::{Error, Rancher, Result, client::request, transport::Request};

/// An upgrade that may install, since that can be repeated and a plain install cannot.
pub(super) fn install(app: &Target, chart: &Chart, mut values: Value) -> Request {
    turtles::merge(&mut values, &chart.values);
    let (mut body, mut entry) = (options(), Value::Null);
    entry["chartName"] = chart.name.into();
    entry["version"] = chart.version.as_str().into();
    entry["releaseName"] = app.name.as_str().into();
    entry["values"] = values;
    body["namespace"] = app.namespace.as_str().into();
    body["install"] = true.into();
    body["wait"] = true.into();
    body["charts"] = Value::Array(vec![entry]);
    let path = format!("/v1/catalog.cattle.io.clusterrepos/{}?action=upgrade", chart.repository);
    request("POST", path, Some(&body))
}

pub(super) fn uninstall(app: &Target) -> Request {
    let path = format!("/v1/catalog.cattle.io.apps/{}/{}?action=uninstall", app.namespace, app.name);
    request("POST", path, Some(&options()))
}

/// The run of Helm that an answer announces, if it does.
pub(super) fn operation(answer: &Value) -> Option<Target> {
    Some(Kind::OPERATION.named(answer.text("operationNamespace"), answer["operationName"].as_str()?))
}

impl Rancher {
    /// The values that a release was given. An upgrade drops those that it does not repeat, and only Helm's own
    /// record has them.
    pub(super) async fn values_of(&self, target: &Target, app: &Value) -> Result<Value> {
        if app.is_null() {
            return Ok(Value::Null);
        }
        let record = format!("sh.helm.release.v1.{}.v{}", target.name, app.at("spec.version"));
        let path = format!("/v1/secrets/{}/{record}?includeHelmData=true", target.namespace);
        let secret = self.client().get("read the release's values", path).await?;
        match secret.at("data.release") {
            release @ Value::Object(_) => Ok(release["config"].clone()),
            _ => Err(Error::Unusable(
                "Rancher does not show the release's values, and an upgrade would lose them".into(),
            )),
        }
    }

    /// Gives nothing once Helm has succeeded, and else the reason to wait.
    pub(super) async fn follow_helm(&self, step: &Step, operation: &Target) -> Result<Option<String>> {
        let run = self.object(operation).await?;
        if run.is("Stalled") {
            return Err(Error::Unfinished(format!(
                "Helm failed ({}); its log is in Rancher under Apps, Recent Operations, `{}`",
                redact::message(run.condition("Stalled").text("message")),
                operation.name
            )));
        } else if run.condition("Reconciling").text("status") != "False" {
            return Ok(Some("Helm is running".into()));
        }
        // An operation whose pod vanished looks finished too, so only the release can tell.
        let app = self.object(&step.target).await?;
        let state = app.text("status.summary.state");
        let is_done = match &step.action {
            Action::Install(chart) => state == "deployed" && app.text("spec.chart.metadata.version") == chart.version,
            _ => app.is_null(),
        };
        Ok((!is_done)
            .then(|| format!("Helm has ended, and the release is {}", if app.is_null() { "absent" } else { state })))
    }
}

fn options() -> Value {
    let mut options = Value::Null;
    options["timeout"] = "600s".into();
    options
}
