//! The HTTPS server. Every request is logged, meets any faults, and is then routed.

pub mod call;
mod control;
mod dashboard;
pub mod faults;
mod kubernetes;
mod meta;
mod norman;
mod proxy;
mod routes;
pub mod steve;
mod webhook;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::RETRY_AFTER;
use axum::http::{Extensions, HeaderMap, Request, StatusCode, Version};
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;
use tower_http::CompressionLevel;
use tower_http::compression::Compression;

use self::call::{Call, Refusal};
use self::faults::{Effect, Moment};
use crate::rancher::Rancher;

/// Marks a response to be gzipped for clients that ask.
#[derive(Clone)]
struct Compress;

pub async fn serve(rancher: Arc<Rancher>, listener: TcpListener, acceptor: TlsAcceptor) {
    loop {
        let Ok((stream, _)) = listener.accept().await else { continue };
        let (rancher, acceptor) = (Arc::clone(&rancher), acceptor.clone());
        tokio::spawn(async move {
            stream.set_nodelay(true)?;
            let stream = TokioIo::new(acceptor.accept(stream).await?);
            let is_marked =
                |_: StatusCode, _: Version, _: &HeaderMap, marks: &Extensions| marks.get::<Compress>().is_some();
            let service = tower::service_fn(move |request| handle(Arc::clone(&rancher), request));
            let service = Compression::new(service).quality(CompressionLevel::Precise(3)).compress_when(is_marked);
            Builder::new(TokioExecutor::new())
                .serve_connection_with_upgrades(stream, TowerToHyperService::new(service))
                .await
        });
    }
}

/// An error makes the server drop the connection, or the HTTP/2 stream, without an answer.
async fn handle(rancher: Arc<Rancher>, request: Request<Incoming>) -> io::Result<Response> {
    let mut call = Call::read(Arc::clone(&rancher), request.map(Body::new)).await?;
    if call.path.starts_with("/testbed/") {
        return Ok(control::route(&call).await.into_response());
    }
    let faults = &rancher.faults;
    let effects = faults.receive(&call);
    for effect in &effects {
        match *effect {
            Effect::Latency { millis } => tokio::time::sleep(Duration::from_millis(millis)).await,
            Effect::Status { code, retry_after } => return Ok(injected_status(&call, code, retry_after)),
            Effect::ExpiredToken => call.user = None,
            _ => faults.interrupt(effect, Moment::Before).await?,
        }
    }
    let response = routes::route(call).await;
    for effect in &effects {
        faults.interrupt(effect, Moment::After).await?;
    }
    Ok(response)
}

fn injected_status(call: &Call, code: u16, retry_after: Option<u32>) -> Response {
    let reason = StatusCode::from_u16(code).ok().and_then(|status| status.canonical_reason()).unwrap_or_default();
    let refusal = Refusal::new(code, &reason.replace(' ', ""), "injected by the test bed");
    let is_kubernetes = call.path.starts_with("/api") || call.path.starts_with("/k8s/");
    let mut response = if is_kubernetes { refusal.as_status() } else { refusal.into_response() };
    response.headers_mut().extend(retry_after.map(|seconds| (RETRY_AFTER, seconds.into())));
    routes::mark_login(call.user.is_some(), &mut response);
    response
}
