//! Steve, the API at `/v1`: any Kubernetes resource, with additions.

mod format;
pub mod freeze;
mod list;
mod query;
pub mod subscribe;
pub mod types;

use axum::http::{Method, StatusCode};
use axum::response::IntoResponse;
use serde_json::Value;

use self::format::Formatter;
use self::types::Type;
use super::call::{Answer, Call, Refusal, accepted, collection, ok, respond};
use crate::client::Reply;
use crate::json::Json;

/// The settings that the login page may read.
const PUBLIC_SETTINGS: [&str; 3] = ["first-login", "ui-brand", "ui-pl"];

pub async fn route(call: &Call) -> Answer {
    let rancher = &call.rancher;
    let segments = call.segments();
    let (name, key) = match &segments[1..] {
        ["management.cattle.io.setting" | "management.cattle.io.settings"] if call.user.is_none() => {
            return public_settings(call).await;
        }
        ["subscribe"] => return subscribe::upgrade(call).await,
        ["schema" | "schemas", id @ ..] => return types::schemas(call, id.first().copied()).await,
        [name, key @ ..] => (*name, key.join("/")),
        [] => return call.user().and_then(|_| ok(&collection("apiRoot", Vec::new()))),
    };
    let access = call.access()?;
    let found = rancher.types.find(rancher, name).await?;
    let Some((kind, methods)) = found.and_then(|kind| kind.methods(&access).map(|methods| (kind, methods))) else {
        // A type that the caller has no right on is like one that does not exist, and the answer has no body.
        return Ok(StatusCode::NOT_FOUND.into_response());
    };
    if !methods.contains(&call.method()) {
        return Err(Refusal::new(403, "Forbidden", format!("Method {} not supported", call.method())));
    }
    let formatter = Formatter::new(call, &kind);
    let is_collection = key.is_empty() || kind.is_namespaced && !key.contains('/');
    if call.method() == "GET" && is_collection {
        return list::list(call, &formatter, &access.listable(&kind.resource), &key).await;
    }
    let object = accepted(send(call, &kind, &key).await?)?;
    match call.method() {
        "DELETE" => Ok(StatusCode::NO_CONTENT.into_response()),
        "GET" if kind.id == "management.cattle.io.cluster" && !call.may("update", &key) => {
            let mut item = formatter.format(&object);
            ["links.update", "links.remove"].into_iter().for_each(|link| item.put(link, Value::Null));
            ok(&item)
        }
        method => Ok(respond(if method == "POST" { 201 } else { 200 }, &formatter.format(&object))),
    }
}

/// Makes a call on one object as the user. The query is not passed on, so `dryRun` has no effect.
async fn send(call: &Call, kind: &Type, key: &str) -> Result<Reply, Refusal> {
    let (client, method, path) = (call.kubernetes()?, call.parts.method.clone(), kind.resource.object(key));
    Ok(match call.method() {
        "POST" => {
            let object = stored_form(call, kind)?;
            client.request(method, &kind.resource.collection(object.namespace()), Some(&object)).await?
        }
        "PUT" => {
            let object = stored_form(call, kind)?;
            if object.text("metadata.resourceVersion").is_empty() {
                return Err(Refusal::new(500, "ServerError", "metadata.resourceVersion is required for update"));
            }
            client.request(method, &path, Some(&object)).await?
        }
        "PATCH" => {
            let content_type = match call.header("content-type") {
                json_patch @ "application/json-patch+json" => json_patch,
                merge_patch @ "application/merge-patch+json" if call.rancher.version.since(14) => merge_patch,
                _ => "application/strategic-merge-patch+json",
            };
            Reply::receive(
                client.build(Method::PATCH, &path).header("content-type", content_type).body(call.body.clone()),
            )
            .await?
        }
        _ => client.request(method, &path, None).await?,
    })
}

/// A request's body without Steve's additions.
fn stored_form(call: &Call, kind: &Type) -> Result<Value, Refusal> {
    let mut object = call.object()?;
    let own_type = object["_type"].take();
    for addition in ["id", "_type", "links", "actions", "metadata.state", "metadata.fields", "metadata.relationships"] {
        object.put(addition, Value::Null);
    }
    object.put("type", own_type);
    object["apiVersion"] = kind.api_version.as_str().into();
    object["kind"] = kind.kind.as_str().into();
    Ok(object)
}

async fn public_settings(call: &Call) -> Answer {
    let rancher = &call.rancher;
    let kind = rancher
        .types
        .find(rancher, "management.cattle.io.setting")
        .await?
        .ok_or_else(|| Refusal::not_found("schema"))?;
    let formatter = Formatter::new(call, &kind);
    let settings = PUBLIC_SETTINGS.iter().filter_map(|name| rancher.settings.get(name));
    ok(&collection(&kind.id, settings.map(|setting| formatter.format(&setting)).collect()))
}
