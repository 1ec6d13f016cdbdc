//! Has Rancher run Helm, through its chart repositories and apps. The names in these paths are those of
//! Kubernetes objects, so they need no escaping.
//!
//! Each call starts a pod, and Rancher may have started it even if it answers with an error, or not at all.

use std::time::Duration;

use drover_core::turtles::{self, Action, Chart, Kind, Step, Target};
use drover_model::{secret, text::json::Json};
use serde_json::Value;

use super::{PAUSE, Waiting, may_pass};
use crate::{Error, Rancher, Result, client::request, transport::Request};

/// For each try of a call whose answer is in doubt, how many seconds to look for the Helm that it may have started.
const LOOKS: [u32; 3] = [5, 10, 20];

/// A release and the runs of Helm in its namespace, at one moment.
struct Scene {
    app: Value,
    operations: Vec<Value>,
}

impl Rancher {
    /// Installs, upgrades or uninstalls the step's release, and follows Helm to its end.
    pub(super) async fn run_helm(&self, step: &Step, waiting: Waiting<'_>) -> Result<()> {
        let target = &step.target;
        let before = self.await_earlier_helm(target, waiting).await?;
        let values = match &step.action {
            Action::Install(_) => self.values_of(target, &before.app, waiting).await?,
            _ if before.app.is_null() => return Ok(()),
            _ => Value::Null,
        };
        let mut last_error = String::new();
        for seconds in LOOKS {
            let call = match &step.action {
                Action::Install(chart) => install(target, chart, values.clone()),
                _ => uninstall(target),
            };
            match self.client().json("start Helm", call).await {
                Ok(answer) => return self.follow_helm(step, &before, answer["operationName"].as_str(), waiting).await,
                Err(error) if may_pass(&error) => last_error = error.to_string(),
                Err(error) => return Err(error),
            }
            waiting(&format!("checking whether Helm started despite this error: {last_error}"));
            for _ in 0..seconds {
                self.client().sleep(Duration::from_secs(1)).await;
                if self.helm_scene(target, waiting).await?.shows_start(&before, target) {
                    return self.follow_helm(step, &before, None, waiting).await;
                }
            }
        }
        Err(Error::Unfinished(format!("Helm did not start in {} tries: {last_error}", LOOKS.len())))
    }

    /// Waits until no Helm works on the release, as that of an interrupted run may. A second Helm would fail.
    async fn await_earlier_helm(&self, release: &Target, waiting: Waiting<'_>) -> Result<Scene> {
        loop {
            let scene = self.helm_scene(release, waiting).await?;
            match scene.operations.iter().find(|operation| is_for(operation, release) && !has_ended(operation)) {
                Some(operation) => waiting(&format!("an earlier Helm operation, `{}`, has not ended", name(operation))),
                None => return Ok(scene),
            }
            self.client().sleep(PAUSE).await;
        }
    }

    /// Waits for the operation that Rancher `announced`, or else for the one that is new since `before`.
    async fn follow_helm(
        &self,
        step: &Step,
        before: &Scene,
        announced: Option<&str>,
        waiting: Waiting<'_>,
    ) -> Result<()> {
        loop {
            let now = self.helm_scene(&step.target, waiting).await?;
            let operation = now.new_operations(before).find(|operation| match announced {
                Some(announced) => name(operation) == announced,
                None => is_for(operation, &step.target),
            });
            match operation {
                Some(operation) if operation.is("Stalled") => {
                    return Err(Error::Unfinished(format!(
                        "Helm failed ({}); its log is in Rancher under Apps, Recent Operations, `{}`",
                        secret::mask_message(operation.condition("Stalled").text("message")),
                        name(operation)
                    )));
                }
                Some(operation) if !has_ended(operation) => waiting("Helm is running"),
                // An operation whose pod vanished looks finished too, so only the release can tell.
                _ if now.shows_success(before, &step.action) => return Ok(()),
                _ if now.revision() > before.revision() && now.state() == "failed" => {
                    return Err(Error::Unfinished("Helm failed; see Apps, Recent Operations in Rancher".into()));
                }
                _ => waiting(&format!("the release does not show Helm's work yet, and is {}", now.state())),
            }
            self.client().sleep(PAUSE).await;
        }
    }

    async fn helm_scene(&self, release: &Target, waiting: Waiting<'_>) -> Result<Scene> {
        let all = Kind::OPERATION.named(&release.namespace, "");
        let operations = self.through_restarts(waiting, async || self.objects(&all).await).await?;
        let app = self.through_restarts(waiting, async || self.object(release).await).await?;
        Ok(Scene { app, operations })
    }

    /// The values that a release was given. An upgrade drops those that it does not repeat, and only Helm's own
    /// record has them.
    async fn values_of(&self, target: &Target, app: &Value, waiting: Waiting<'_>) -> Result<Value> {
        if app.is_null() {
            return Ok(Value::Null);
        }
        let record = format!("sh.helm.release.v1.{}.v{}", target.name, app.at("spec.version"));
        let path = format!("/v1/secrets/{}/{record}?includeHelmData=true", target.namespace);
        let read = async || self.client().get("read the release's values", path.clone()).await;
        match self.through_restarts(waiting, read).await?.at("data.release") {
            release @ Value::Object(_) => Ok(release["config"].clone()),
            _ => Err(Error::Unusable(
                "Rancher does not show the release's values, and an upgrade would lose them".into(),
            )),
        }
    }
}

impl Scene {
    /// Whether Helm has begun on the release since `before`. Rancher creates the pod, then the operation, then its
    /// status, and can stop after each. So an operation with no status counts, and so does a change to the release.
    fn shows_start(&self, before: &Self, release: &Target) -> bool {
        let may_be_ours = |operation: &Value| is_for(operation, release) || operation.text("status.action").is_empty();
        let has_changed = self.revision() != before.revision() || self.state() != before.state();
        has_changed || self.new_operations(before).any(may_be_ours)
    }

    fn shows_success(&self, before: &Self, action: &Action) -> bool {
        let Action::Install(chart) = action else { return self.app.is_null() };
        let has_version = self.app.text("spec.chart.metadata.version") == chart.version;
        has_version && self.revision() > before.revision() && self.state() == "deployed"
    }

    fn new_operations<'a>(&'a self, before: &'a Self) -> impl Iterator<Item = &'a Value> {
        self.operations.iter().filter(|operation| before.operations.iter().all(|old| name(old) != name(operation)))
    }

    fn revision(&self) -> u64 {
        self.app.at("spec.version").as_u64().unwrap_or_default()
    }

    fn state(&self) -> &str {
        if self.app.is_null() { "absent" } else { self.app.text("status.summary.state") }
    }
}

fn name(operation: &Value) -> &str {
    operation.text("metadata.name")
}

fn is_for(operation: &Value, release: &Target) -> bool {
    operation.text("status.releaseName") == release.name
}

fn has_ended(operation: &Value) -> bool {
    operation.is("Stalled") || operation.condition("Reconciling").text("status") == "False"
}

/// An upgrade that may install, since that can be repeated and a plain install cannot.
fn install(app: &Target, chart: &Chart, mut values: Value) -> Request {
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

fn uninstall(app: &Target) -> Request {
    let path = format!("/v1/catalog.cattle.io.apps/{}/{}?action=uninstall", app.namespace, app.name);
    request("POST", path, Some(&options()))
}

fn options() -> Value {
    let mut options = Value::Null;
    options["timeout"] = "600s".into();
    options
}
