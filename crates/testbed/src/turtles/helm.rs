//! The actions on chart repositories and apps, and the operations that carry them out a pass later.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Method;
use serde_json::{Value, json};

use super::{CATALOG, chart, delete, list, put};
use crate::json::Json;
use crate::model::state::condition;
use crate::rancher::Rancher;
use crate::random;
use crate::server::call::{Answer, Call, Refusal, accepted, ok, respond};

/// The repositories that can be downloaded, and the chart that each has. Nothing dials them.
const REPOSITORIES: [(&str, &str); 2] =
    [("https://rancher.github.io/turtles", "rancher-turtles"), ("https://charts.jetstack.io", "cert-manager")];
/// An annotation on a repository: `hooks` makes its installs fail in their first hook, and `no-hooks` skips that one.
const MISHAP: &str = "testbed/mishap";

/// Answers the calls to Steve that are about Helm.
pub async fn route(call: &Call) -> Option<Answer> {
    Some(match (call.method(), &call.segments()[1..], call.parameter("action")) {
        _ if !call.rancher.options.turtles => return None,
        ("POST", ["catalog.cattle.io.clusterrepos", name], "upgrade") => upgrade(call, name).await,
        ("POST", ["catalog.cattle.io.apps", namespace, name], "uninstall") => uninstall(call, namespace, name).await,
        ("GET", ["secrets", namespace, name], _) if call.parameter("includeHelmData") == "true" => {
            record(call, namespace, name).await
        }
        _ => return None,
    })
}

pub async fn reconcile(rancher: &Rancher) -> Result<()> {
    for repository in list(rancher, CATALOG, "clusterrepos").await?.iter().filter(|own| !own.has("status")) {
        let status = if chart_of(repository).is_some() { "True" } else { "False" };
        let fields = json!({"status": {"conditions": [{"type": "Downloaded", "status": status}]}});
        put(rancher, CATALOG, "clusterrepos", repository.name(), fields).await?;
    }
    for operation in list(rancher, CATALOG, "operations").await? {
        let (running, failure) = match condition(&operation, "Reconciling") {
            "" => ("True", None),
            "True" => ("False", run(rancher, &operation["status"]).await?),
            _ => continue,
        };
        let stalled =
            json!({"type": "Stalled", "status": if failure.is_some() { "True" } else { "False" }, "message": failure});
        let fields = json!({"status": {"conditions": [{"type": "Reconciling", "status": running}, stalled]}});
        put(rancher, CATALOG, "operations", &operation.key(), fields).await?;
    }
    Ok(())
}

async fn upgrade(call: &Call, name: &str) -> Answer {
    let (repository, body) = (read(call, &format!("{CATALOG}/clusterrepos/{name}")).await?, call.object()?);
    let wanted = &body["charts"][0];
    if condition(&repository, "Downloaded") != "True" || chart_of(&repository) != Some(wanted.text("chartName")) {
        return Err(Refusal::not_found("chart"));
    }
    let status = json!({
        "action": "upgrade",
        "namespace": body["namespace"],
        "releaseName": wanted["releaseName"],
        "chart": wanted["chartName"],
        "version": wanted["version"],
        "install": body["install"],
        "values": wanted["values"].to_string(),
        "mishap": repository.annotation(MISHAP),
    });
    begin(call, status).await
}

async fn uninstall(call: &Call, namespace: &str, name: &str) -> Answer {
    read(call, &format!("{CATALOG}/namespaces/{namespace}/apps/{name}")).await?;
    begin(call, json!({"action": "uninstall", "namespace": namespace, "releaseName": name})).await
}

/// Helm's record of a release, decoded. It is kept as plain JSON here.
async fn record(call: &Call, namespace: &str, name: &str) -> Answer {
    let mut secret = read(call, &format!("/api/v1/namespaces/{namespace}/secrets/{name}")).await?;
    secret["data"]["release"] = serde_json::from_str(&secret.secret("release")).unwrap_or_default();
    ok(&secret)
}

async fn begin(call: &Call, status: Value) -> Answer {
    let (namespace, name) = (status.text("namespace").to_owned(), format!("helm-operation-{}", random::text(5)));
    let fields = json!({"kind": "Operation", "status": status});
    put(&call.rancher, CATALOG, "operations", &format!("{namespace}/{name}"), fields).await?;
    Ok(respond(201, &json!({"type": "chartActionOutput", "operationName": name, "operationNamespace": namespace})))
}

/// Plays Helm, and gives the message of a failure.
async fn run(rancher: &Rancher, order: &Value) -> Result<Option<&'static str>> {
    const FAILED: Option<&str> = Some("exit code: 123");
    let (namespace, name) = (order.text("namespace"), order.text("releaseName"));
    let key = format!("{namespace}/{name}");
    let app = list(rancher, CATALOG, "apps").await?.into_iter().find(|app| app.key() == key).unwrap_or_default();
    let revision = app.at("spec.version").as_u64().unwrap_or_default();
    let record = |revision| format!("{namespace}/sh.helm.release.v1.{name}.v{revision}");
    if order["action"] == "uninstall" {
        if app.text("spec.chart.metadata.name") == "rancher-turtles" {
            let stored = rancher.secrets.get(&record(revision)).unwrap_or_default();
            let release: Value = serde_json::from_str(&stored.secret("release"))?;
            chart::uninstall(rancher, app.text("spec.chart.metadata.version"), &release["config"]).await?;
        }
        return delete(rancher, CATALOG, "apps", &key).await.map(|()| None);
    } else if app.is_null() && order["install"] != true {
        return Ok(FAILED);
    }
    let values: Value = serde_json::from_str(order.text("values"))?;
    let fails = order["mishap"] == "hooks";
    if order["chart"] == "cert-manager" {
        super::deploy(rancher, &key, "").await?;
        let fields = json!({"metadata": {"labels": {"app.kubernetes.io/name": "cert-manager"}}});
        put(rancher, super::APPS, "deployments", &key, fields).await?;
    } else if !fails {
        chart::install(rancher, order.text("version"), &values, app.is_null() && order["mishap"] != "no-hooks").await?;
    }
    let data = json!({"data": {"release": BASE64_STANDARD.encode(json!({"config": values}).to_string())}});
    put(rancher, "/api/v1", "secrets", &record(revision + 1), data).await?;
    let fields = json!({
        "kind": "App",
        "spec": {"version": revision + 1, "chart": {"metadata": {"name": order["chart"], "version": order["version"]}}},
        "status": {"summary": {"state": if fails { "failed" } else { "deployed" }}},
    });
    put(rancher, CATALOG, "apps", &key, fields).await?;
    Ok(FAILED.filter(|_| fails))
}

async fn read(call: &Call, path: &str) -> Result<Value, Refusal> {
    accepted(call.kubernetes()?.request(Method::GET, path, None).await?)
}

fn chart_of(repository: &Value) -> Option<&'static str> {
    REPOSITORIES.iter().find(|(url, _)| *url == repository.text("spec.url")).map(|(_, chart)| *chart)
}
