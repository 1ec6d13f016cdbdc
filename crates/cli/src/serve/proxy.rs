//! Passes the page's calls on to Rancher, with the token added and only the headers that are needed.

use std::sync::Arc;

use axum::{
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::Response,
};
use drover_ops::LOGIN_HEADER;
use hyper_util::rt::TokioIo;

use super::{Server, refusal};

/// The first segments of the paths that are Rancher's API.
pub const ROOTS: [&str; 8] = ["v1", "v3", "api", "apis", "k8s", "meta", "v1-rke2-release", "v1-k3s-release"];
/// No cookie passes in either direction, and no `Origin`, which Rancher would refuse.
const PASSED: [&str; 11] = [
    "accept",
    "content-type",
    "date",
    "retry-after",
    LOGIN_HEADER,
    "x-api-cattleauth-header",
    "connection",
    "upgrade",
    "sec-websocket-key",
    "sec-websocket-version",
    "sec-websocket-accept",
];
/// Kubernetes' own limit on a request.
const LARGEST_BODY: usize = 3 << 20;

pub async fn forward(State(server): State<Arc<Server>>, mut request: Request) -> Response {
    if !server.session.admits(request.headers()) {
        return refusal(StatusCode::UNAUTHORIZED, "open the link that `drover serve` printed");
    }
    let browser = hyper::upgrade::on(&mut request);
    let (head, body) = request.into_parts();
    let Ok(body) = to_bytes(body, LARGEST_BODY).await else {
        return refusal(StatusCode::PAYLOAD_TOO_LARGE, "the request is larger than 3 MiB");
    };
    let path = head.uri.path_and_query().map_or("", |path| path.as_str());
    let answer = match server.upstream.request(head.method, path).headers(passed(&head.headers)).body(body).send().await
    {
        Ok(answer) => answer,
        Err(error) => return refusal(StatusCode::BAD_GATEWAY, &server.upstream.failure(error).to_string()),
    };

    let (status, mut headers) = (answer.status(), passed(answer.headers()));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    let mut response = if status == StatusCode::SWITCHING_PROTOCOLS {
        // A browser closes a WebSocket whose protocol was not accepted.
        let protocol = head.headers.get(header::SEC_WEBSOCKET_PROTOCOL);
        headers.extend(protocol.map(|protocol| (header::SEC_WEBSOCKET_PROTOCOL, protocol.clone())));
        tokio::spawn(async move {
            if let (Ok(browser), Ok(mut rancher)) = tokio::join!(browser, answer.upgrade()) {
                // The page notices a broken watch by its closing, and starts another.
                let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(browser), &mut rancher).await;
            }
        });
        Response::default()
    } else {
        Response::new(Body::from_stream(answer.bytes_stream()))
    };
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    response
}

fn passed(headers: &HeaderMap) -> HeaderMap {
    let kept = headers.iter().filter(|(name, _)| PASSED.contains(&name.as_str()));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}
