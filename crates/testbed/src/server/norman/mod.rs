//! Norman, the API at `/v3`: a few management types, flattened and renamed.

mod clusters;
mod format;

use std::sync::Arc;

use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::IntoResponse;
use serde_json::{Value, json};

use self::format::format;
use super::call::{Answer, Call, Refusal, accepted, collection, ok, respond};
use super::steve::subscribe;
use crate::access::ADMIN;
use crate::json::Json;
use crate::model::{CREATOR, management_object};
use crate::rancher::MANAGEMENT;
use crate::store::{self, Resource};

/// The types that are served. Each one's collection is its name with an `s`, in any case.
const TYPES: [&str; 6] = ["cloudCredential", "cluster", "clusterRegistrationToken", "feature", "project", "setting"];
const CREDENTIALS: &str = "cattle-global-data";

pub async fn route(call: &Call) -> Answer {
    let segments = call.segments();
    if !matches!(segments[..], ["v3", "settings", "cacerts"]) {
        call.user()?;
    }
    let mut response = match segments[1..] {
        [] => ok(
            &json!({"type": "apiRoot", "apiVersion": {"group": "management.cattle.io", "path": "/v3", "version": "v3"}}),
        ),
        ["schemas"] => ok(&collection(
            "schema",
            TYPES.iter().chain(&["token", "user", "principal"]).map(|id| schema(call, id)).collect(),
        )),
        ["subscribe"] => subscribe::upgrade(call).await,
        ["tokens", name] if call.user()?.token.split(':').next() == Some(name) => ok(
            &json!({"id": name, "type": "token", "userId": call.user()?.id, "enabled": true, "expired": false, "current": true}),
        ),
        [plural] => typed(call, plural, "").await,
        [plural, id] => typed(call, plural, id).await,
        _ => Err(Refusal::not_found(&call.path)),
    }?;
    let schemas = HeaderValue::from_str(&format!("{}/v3/schemas", call.rancher.url)).map_err(anyhow::Error::from)?;
    response.headers_mut().insert("x-api-schemas", schemas);
    Ok(response)
}

/// A cloud credential's Secret, if the caller may use it.
pub fn credential(call: &Call, id: &str) -> Option<Arc<Value>> {
    let secret = call.rancher.secrets.get(&id.replace(':', "/"))?;
    let user = call.user.as_ref()?.id;
    (secret.namespace() == CREDENTIALS && (user == ADMIN || user == secret.annotation(CREATOR))).then_some(secret)
}

async fn typed(call: &Call, plural: &str, id: &str) -> Answer {
    let is_named = |kind: &&str| kind.eq_ignore_ascii_case(plural.strip_suffix('s').unwrap_or(plural));
    let kind = TYPES
        .into_iter()
        .find(is_named)
        .ok_or_else(|| Refusal::new(404, "NotFound", format!("failed to find schema {plural}")))?;
    let resource = Resource::new(MANAGEMENT, &format!("{}s", kind.to_lowercase()));
    let path = resource.object(&id.replace(':', "/"));
    let object = match (call.method(), kind, id) {
        ("GET", _, "") => return list(call, kind, &resource).await,
        ("GET", "cloudCredential", _) => Value::clone(&*credential(call, id).ok_or_else(|| Refusal::not_found(id))?),
        ("GET", "setting", _) => accepted(call.rancher.local.request(Method::GET, &path, None).await?)?,
        ("GET", ..) => accepted(call.kubernetes()?.request(Method::GET, &path, None).await?)?,
        ("POST", "cluster", "") => clusters::create(call).await?,
        ("POST", "cluster", _) if call.parameter("action") == "generateKubeconfig" => {
            return clusters::kubeconfig(call, id);
        }
        ("POST", "clusterRegistrationToken", "") => create_token(call, &resource).await?,
        ("PUT", "cluster", _) if !id.is_empty() => clusters::update(call, &path).await?,
        ("PUT", "setting", _) if !id.is_empty() => accepted(
            call.kubernetes()?.request(Method::PATCH, &path, Some(&json!({"value": call.object()?["value"]}))).await?,
        )?,
        ("DELETE", "cluster" | "clusterRegistrationToken", _) if !id.is_empty() => {
            let deleted = accepted(call.kubernetes()?.request(Method::DELETE, &path, None).await?)?;
            if !deleted.has("metadata.deletionTimestamp") {
                return Ok(StatusCode::NO_CONTENT.into_response());
            }
            deleted
        }
        (method, ..) => return Err(Refusal::new(405, "MethodNotAllow", format!("Method {method} not supported"))),
    };
    Ok(respond(if call.method() == "POST" { 201 } else { 200 }, &format(&call.rancher, kind, &object)))
}

/// Lists everything, filters it, and cuts out the page that starts at `marker`.
async fn list(call: &Call, kind: &str, resource: &Resource) -> Answer {
    let rancher = &call.rancher;
    let objects = if kind == "cloudCredential" {
        rancher
            .secrets
            .within(CREDENTIALS)
            .iter()
            .filter_map(|secret| credential(call, &secret.key()))
            .map(Arc::unwrap_or_clone)
            .collect()
    } else {
        visible(call, resource).await?
    };
    let mut items: Vec<_> = objects.iter().map(|object| format(rancher, kind, object)).collect();
    for (field, wanted) in
        call.query.iter().filter(|(field, _)| ["clusterId", "driver", "id", "name", "state"].contains(&field.as_str()))
    {
        items.retain(|item| item.get(field).is_none_or(|value| value == wanted));
    }
    let limit = match call.parameter("limit").parse::<i64>() {
        Ok(limit @ 0..=10_000) => limit as usize,
        Ok(_) => 10_000,
        Err(_) => 1000,
    };
    let mut pagination = json!({"limit": limit, "total": items.len()});
    items.drain(..items.iter().position(|item| item["id"] == call.parameter("marker")).unwrap_or_default());
    if let Some(next) = items.get(limit) {
        let kept = call.query.iter().filter(|(name, _)| name != "marker");
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(kept)
            .append_pair("marker", next.text("id"))
            .finish();
        pagination["next"] = format!("{}{}?{query}", rancher.url, call.path).into();
        pagination["partial"] = true.into();
    }
    items.truncate(limit);
    let mut body = collection(kind, items);
    body["pagination"] = pagination;
    ok(&body)
}

/// The objects that the caller may see, fresh from Kubernetes.
async fn visible(call: &Call, resource: &Resource) -> Result<Vec<Value>, Refusal> {
    let grants = call.access()?.listable(resource);
    let (mut objects, _) = store::list(&call.rancher.local, &resource.collection("")).await?;
    objects.retain(|object| grants.cover(object));
    Ok(objects)
}

/// The token's value cannot be chosen here, since status fields are dropped.
async fn create_token(call: &Call, resource: &Resource) -> Result<Value, Refusal> {
    let body = call.object()?;
    let id = body.text("clusterId");
    if id.is_empty() {
        return Err(Refusal { field: Some("clusterId"), ..Refusal::new(422, "MissingRequired", "") });
    }
    let fields = json!({"metadata": {"generateName": "crt-"}, "spec": {"clusterName": id}});
    let token = management_object("ClusterRegistrationToken", body.text("name"), fields);
    accepted(call.kubernetes()?.request(Method::POST, &resource.collection(id), Some(&token)).await?)
}

fn schema(call: &Call, id: &str) -> Value {
    let url = &call.rancher.url;
    json!({
        "id": id,
        "type": "schema",
        "pluralName": format!("{id}s"),
        "links": {"self": format!("{url}/v3/schemas/{id}"), "collection": format!("{url}/v3/{}s", id.to_lowercase())},
        "collectionMethods": ["GET", "POST"],
        "resourceMethods": ["GET", "PUT", "DELETE"],
        "resourceFields": {},
    })
}
