//! Serves a built dashboard and UI plugins, and the calls that only the dashboard makes as it starts.

use std::path::Path;

use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, X_CONTENT_TYPE_OPTIONS};
use axum::http::{Request, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tower::ServiceExt;
use tower_http::services::ServeDir;

use super::Compress;
use super::call::{Answer, Call, Refusal, collection, ok, respond};
use crate::json::Json;
use crate::store::Resource;

/// A file of the dashboard, or its index page for any route of its own.
pub async fn page(call: &Call) -> Response {
    let Some(directory) = &call.rancher.options.dashboard else {
        return "The test bed was started without --dashboard.\n".into_response();
    };
    let mut response = match file(call, directory, &call.path["/dashboard".len()..]).await {
        response if response.status() == StatusCode::NOT_FOUND => file(call, directory, "/index.html").await,
        response => response,
    };
    if response.status() == StatusCode::OK {
        response.extensions_mut().insert(Compress);
    }
    response
}

pub fn login_providers() -> Answer {
    ok(&collection("authProvider", vec![json!({"id": "local", "type": "localProvider"})]))
}

/// Answers a call to `/v1` or `/v3` if it is one of the dashboard's.
pub async fn route(call: &Call) -> Option<Answer> {
    let user = call.user.as_ref()?;
    let principal = format!("local://{}", user.id);
    let preferences = json!({"id": user.id, "type": "userpreference", "data": {}, "links": {
        "self": format!("{}/v1/userpreferences/{}", call.rancher.url, user.id),
    }});
    Some(match (call.method(), &call.segments()[..]) {
        ("GET", ["v1", "uiplugins", rest @ ..]) => plugins(call, rest).await,
        ("GET", ["v1", "counts"]) => ok(&collection("count", vec![cluster_counts(call)])),
        ("GET", ["v1", "userpreferences"]) => ok(&collection("userpreference", vec![preferences])),
        ("PUT", ["v1", "userpreferences", _]) => call.object().and_then(|preferences| ok(&preferences)),
        ("POST", ["v1", "ext.cattle.io.selfuser" | "ext.cattle.io.selfusers"]) => {
            Ok(respond(201, &json!({"type": "ext.cattle.io.selfuser", "metadata": {}, "status": {"userID": user.id}})))
        }
        ("GET", ["v3", "users"]) => {
            let me = json!({"id": user.id, "type": "user", "username": user.username, "me": true, "principalIds": [principal]});
            ok(&collection("user", vec![me]))
        }
        ("GET", ["v3", "principals", rest @ ..]) => {
            let me = json!({"id": principal, "type": "principal", "loginName": user.username, "name": user.username,
                "me": true, "principalType": "user", "provider": "local"});
            ok(&if rest.is_empty() { collection("principal", vec![me]) } else { me })
        }
        _ => return None,
    })
}

/// Steve counts every type. The dashboard's menus fail without these two.
fn cluster_counts(call: &Call) -> Value {
    let visible = call.rancher.clusters.all().iter().filter(|cluster| call.may("get", cluster.name())).count();
    let each = json!({"summary": {"count": visible}});
    let counts = json!({"management.cattle.io.cluster": each, "provisioning.cattle.io.cluster": each});
    json!({"id": "count", "type": "count", "counts": counts})
}

/// The index of installed plugins, or one of their files, which Rancher neither compresses nor lets be cached.
async fn plugins(call: &Call, rest: &[&str]) -> Answer {
    let store = call.rancher.store(&Resource::new("/apis/catalog.cattle.io/v1", "uiplugins")).await?;
    let installed = store.within("cattle-ui-plugin-system");
    let mut entries = installed.iter().map(|plugin| plugin.at("spec.plugin"));
    match (rest, &call.rancher.options.plugins) {
        ([], _) => ok(&json!({"entries": entries.map(|entry| (entry.text("name"), entry.clone())).collect::<Value>()})),
        ([name, version, ..], Some(directory))
            if entries.any(|entry| entry["name"] == *name && entry["version"] == *version) =>
        {
            let headers = [(CACHE_CONTROL, "no-cache, no-store, must-revalidate"), (X_CONTENT_TYPE_OPTIONS, "nosniff")];
            Ok((headers, file(call, directory, &format!("/{}", rest.join("/"))).await).into_response())
        }
        _ => Err(Refusal::not_found("plugin")),
    }
}

async fn file(call: &Call, directory: &Path, path: &str) -> Response {
    let mut request = Request::new(Body::empty());
    *request.uri_mut() = path.parse().unwrap_or_default();
    *request.headers_mut() = call.parts.headers.clone();
    ServeDir::new(directory).append_index_html_on_directories(false).oneshot(request).await.into_response()
}
