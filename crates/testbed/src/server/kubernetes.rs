//! Passes requests on to an API server.

use std::io;
use std::sync::Arc;

use axum::body::Body;
use axum::http::StatusCode;
use axum::http::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE, RETRY_AFTER, USER_AGENT, WARNING};
use axum::response::{IntoResponse, Response};
use futures::stream;

use super::call::{Answer, Call, Refusal};
use crate::client::Client;

/// The management resources that need no access to `local`, among those that exist here.
pub const UNGUARDED: [&str; 2] = ["projects", "users"];

/// Serves `/api` and `/apis` of the `local` cluster, as the caller.
pub async fn pass_through(call: &Call) -> Answer {
    let resource = match call.segments()[..] {
        ["apis", "management.cattle.io", _, "namespaces", _, resource, ..]
        | ["apis", "management.cattle.io", _, resource, ..] => Some(resource),
        _ => None,
    };
    if resource.is_some_and(|resource| !UNGUARDED.contains(&resource)) && !call.may("get", "local") {
        return Ok(StatusCode::FORBIDDEN.into_response());
    }
    match call.kubernetes() {
        Ok(client) => forward(call, &client, &call.path).await,
        Err(_) if call.header("authorization").is_empty() => {
            Ok((StatusCode::UNAUTHORIZED, "not authorized").into_response())
        }
        Err(_) => Ok(Refusal::new(401, "Unauthorized", "Unauthorized").as_status()),
    }
}

/// Sends a call to a path on another server, and streams the answer back.
pub async fn forward(call: &Call, client: &Client, path: &str) -> Answer {
    let mut request =
        client.build(call.parts.method.clone(), &format!("{path}{}", call.raw_query())).body(call.body.clone());
    for name in [ACCEPT, ACCEPT_ENCODING, CONTENT_TYPE, USER_AGENT] {
        if let Some(value) = call.parts.headers.get(&name) {
            request = request.header(name, value);
        }
    }
    let upstream = request.send().await.map_err(anyhow::Error::from)?;
    let mut response = Response::builder().status(upstream.status());
    for (name, value) in upstream
        .headers()
        .iter()
        .filter(|(name, _)| [CONTENT_TYPE, CONTENT_ENCODING, RETRY_AFTER, WARNING].contains(name))
    {
        response = response.header(name, value);
    }
    let is_watch = matches!(call.parameter("watch"), "true" | "1");
    let chunks = stream::try_unfold((upstream, Arc::clone(&call.rancher)), move |(mut upstream, rancher)| async move {
        let chunk = tokio::select! {
            chunk = upstream.chunk() => chunk.map_err(io::Error::other)?,
            () = rancher.faults.watches_dropped.notified(), if is_watch => return Err(io::Error::other("the watch was dropped")),
        };
        Ok(chunk.map(|chunk| (chunk, (upstream, rancher))))
    });
    Ok(response.body(Body::from_stream(chunks)).map_err(anyhow::Error::from)?)
}
