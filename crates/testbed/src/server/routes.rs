//! Sends each request to the part of Rancher that would answer it, after the checks that all parts share.

use axum::http::header::SET_COOKIE;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::json;

use super::call::{Answer, Call, Refusal};
use super::{dashboard, kubernetes, meta, norman, proxy, steve};
use crate::controllers::tokens;
use crate::{manifest, random};

pub async fn route(call: Call) -> Response {
    let version = json!({"Version": call.rancher.version.to_string(), "GitCommit": "0000000", "RancherPrime": "false"});
    let answer = match call.segments()[..] {
        [] => return Redirect::temporary("/dashboard/").into_response(),
        ["ping"] => return "pong".into_response(),
        ["cacerts"] => return call.rancher.setting("cacerts").into_response(),
        ["rancherversion"] => return version.to_string().into_response(),
        ["dashboard", ..] => return dashboard::page(&call).await,
        ["v1-public", "authproviders"] | ["v3-public", "authProviders"] => dashboard::login_providers(),
        ["v3", "import", file] => Ok(import(&call, file)),
        ["v1-rke2-release", "releases"] => meta::releases(&call, "rke2"),
        ["v1-k3s-release", "releases"] => meta::releases(&call, "k3s"),
        ["api" | "apis" | "version" | "openapi", ..] => kubernetes::pass_through(&call).await,
        ["k8s", "clusters", id, ..] => proxy::route(&call, id).await,
        ["meta", ..] => meta::route(&call),
        ["v1" | "v3", ..] => Ok(guard_against_forgery(&call).await),
        _ => return (StatusCode::NOT_FOUND, "404 page not found\n").into_response(),
    };
    let mut response = answer.into_response();
    mark_login(call.user.is_some(), &mut response);
    response
}

pub fn mark_login(is_logged_in: bool, response: &mut Response) {
    let value = HeaderValue::from_static(if is_logged_in { "true" } else { "false" });
    response.headers_mut().insert("x-api-cattle-auth", value);
}

/// Applies the CSRF rule, which holds for browsers even when they send a bearer token.
async fn guard_against_forgery(call: &Call) -> Response {
    let is_browser = call.user.is_some() && call.header("user-agent").to_lowercase().contains("mozilla");
    let is_steve = call.path.starts_with("/v1");
    let is_proven = match call.cookie("CSRF") {
        Some(cookie) => cookie == call.header("x-api-csrf") || cookie == call.parameter("CSRF"),
        None => is_steve,
    };
    let answer = if is_browser && call.method() != "GET" && !is_proven {
        Err(Refusal::new(422, "InvalidCSRFToken", "Invalid CSRF token"))
    } else {
        rancher_api(call, is_steve).await
    };
    let answer = answer.unwrap_or_else(|refusal| if is_steve { refusal.as_steve() } else { refusal.as_norman() });
    if is_browser && call.cookie("CSRF").is_none() {
        return ([(SET_COOKIE, format!("CSRF={}; Path=/; Secure", random::text(32)))], answer).into_response();
    }
    answer
}

async fn rancher_api(call: &Call, is_steve: bool) -> Answer {
    if let Some(answer) = crate::turtles::route(call).await {
        return answer;
    }
    match dashboard::route(call).await {
        Some(answer) => answer,
        None if is_steve => steve::route(call).await,
        None => norman::route(call).await,
    }
}

/// Serves `TOKEN_ID.yaml`, which needs no login.
fn import(call: &Call, file: &str) -> Response {
    let rancher = &call.rancher;
    let (token, id) = file.trim_end_matches(".yaml").split_once('_').unwrap_or_default();
    let cluster = rancher.clusters.get(id);
    if rancher.version.checks_import_token() && (cluster.is_none() || tokens::cluster_of(rancher, id, token).is_none())
    {
        return (StatusCode::BAD_REQUEST, "cluster not found or invalid token").into_response();
    }
    match manifest::render(rancher, &cluster.unwrap_or_default(), token, None)
        .and_then(|objects| manifest::to_yaml(&objects))
    {
        Ok(yaml) => yaml.into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}")).into_response(),
    }
}
