//! The routes under `/testbed`, which give tests in other languages what `Testbed` gives those in Rust.

use std::sync::atomic::Ordering;

use axum::http::StatusCode;
use axum::http::header::SET_COOKIE;
use axum::response::{AppendHeaders, IntoResponse, Redirect};
use serde_json::json;

use super::call::{Answer, Call, Refusal, ok};
use super::webhook;
use crate::controllers::restart::{self, Reconnect};
use crate::controllers::{self, connection, link, removal, tokens};
use crate::random;

pub async fn route(call: &Call) -> Answer {
    let (rancher, faults) = (&call.rancher, &call.rancher.faults);
    match (call.method(), &call.segments()[1..]) {
        ("POST", ["webhook", kind]) => return ok(&webhook::review(rancher, kind, &call.object()?)),
        ("GET", ["login", username]) => return login(call, username),
        ("GET", ["requests"]) => return ok(&json!(faults.requests())),
        ("DELETE", ["requests"]) => faults.clear_requests(),
        ("POST", ["faults"]) => {
            let fault = serde_json::from_slice(&call.body);
            faults.inject(fault.map_err(|error| Refusal::new(400, "BadRequest", error.to_string()))?);
        }
        ("DELETE", ["faults"]) => faults.clear(),
        ("GET", ["held"]) => faults.held().await,
        ("POST", ["release"]) => faults.release(),
        ("POST", ["stop-watches"]) => faults.stop_watches(),
        ("POST", ["drop-watches"]) => faults.drop_watches(),
        ("POST", ["settle"]) => controllers::settle(rancher).await?,
        ("POST", ["clusters", id, action @ ("connect" | "disconnect")]) => {
            link::set_connected(rancher, id, *action == "connect")
        }
        ("POST", ["clusters", id, action @ ("stall" | "resume")]) => link::set_stalled(rancher, id, *action == "stall"),
        ("POST", ["clusters", id, "rotate-token"]) => tokens::rotate_default(rancher, id).await?,
        ("POST", ["clusters", id, "rotate-system-token"]) => tokens::rotate_system(rancher, id).await?,
        ("POST", ["clusters", id, "hold-removal"]) => removal::set_held(rancher, id, true),
        ("POST", ["clusters", id, "release-removal"]) => removal::set_held(rancher, id, false),
        ("POST", ["clusters", id, "disconnect-at-restart"]) => {
            restart::disconnect_at_next(rancher, id, Reconnect::ByItself);
        }
        ("POST", ["clusters", id, "hold-restart"]) => restart::disconnect_at_next(rancher, id, Reconnect::WhenReleased),
        ("POST", ["clusters", id, "release-restart"]) => restart::release(rancher, id),
        ("POST", ["hold-new-clusters"]) => connection::set_new_clusters_held(rancher, true),
        ("POST", ["release-new-clusters"]) => connection::set_new_clusters_held(rancher, false),
        ("POST", ["freeze-lists"]) => rancher.freeze.start(rancher).await?,
        ("POST", ["thaw-lists"]) => rancher.freeze.thaw(),
        ("POST", ["tunnel-hang"]) => {
            let millis = call.object()?["millis"].as_u64();
            let millis = millis.ok_or_else(|| Refusal::new(400, "BadRequest", "`millis` must be a whole number"))?;
            rancher.tunnel_hang_millis.store(millis, Ordering::Relaxed);
        }
        _ => return Err(Refusal::not_found("control route")),
    }
    Ok(StatusCode::NO_CONTENT.into_response())
}

/// Gives a browser the cookies of a login, and sends it to the dashboard.
fn login(call: &Call, username: &str) -> Answer {
    let user = call.rancher.users().into_iter().find(|user| user.username == username);
    let token = &user.ok_or_else(|| Refusal::not_found("user"))?.token;
    let cookies =
        [format!("R_SESS={token}; Path=/; Secure; HttpOnly"), format!("CSRF={}; Path=/; Secure", random::text(32))];
    Ok((AppendHeaders(cookies.map(|cookie| (SET_COOKIE, cookie))), Redirect::to("/dashboard/")).into_response())
}
