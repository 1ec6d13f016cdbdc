//! The WebSocket at `/v1/subscribe`, on which each subscription is a Kubernetes watch.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use axum::extract::FromRequestParts;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use futures::StreamExt;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, interval_at};

use super::format::Formatter;
use super::query::Engine;
use crate::access::Access;
use crate::json::Json;
use crate::server::call::{Answer, Call};

const PING_EVERY: Duration = Duration::from_secs(30);
const CHECK_RIGHTS_EVERY: Duration = Duration::from_secs(2);

type Outbox = mpsc::UnboundedSender<Value>;

pub async fn upgrade(call: &Call) -> Answer {
    call.user()?;
    let origin = call.header("origin");
    if !origin.is_empty() && origin.split_once("://").map(|(_, host)| host) != Some(call.header("host")) {
        return Ok((StatusCode::FORBIDDEN, "origin not allowed").into_response());
    }
    let mut call = call.clone();
    Ok(match WebSocketUpgrade::from_request_parts(&mut call.parts, &()).await {
        Ok(upgrade) => upgrade.on_upgrade(move |socket| serve(Arc::new(call), socket)),
        Err(rejection) => rejection.into_response(),
    })
}

async fn serve(call: Arc<Call>, mut socket: WebSocket) {
    let (outbox, mut outgoing) = mpsc::unbounded_channel();
    // Dropping a sender ends its subscription.
    let mut subscriptions = HashMap::<String, oneshot::Sender<()>>::new();
    let mut pings = interval_at(Instant::now() + PING_EVERY, PING_EVERY);
    let mut dropped = Box::pin(call.rancher.faults.watches_dropped.notified());
    loop {
        let event = tokio::select! {
            () = &mut dropped => return,
            _ = pings.tick() => json!({"name": "ping", "data": {"version": call.rancher.version.to_string()}}),
            Some(event) = outgoing.recv() => event,
            message = socket.recv() => {
                let Some(Ok(message)) = message else { return };
                let request: Value = serde_json::from_slice(&message.into_data()).unwrap_or_default();
                let key = ["resourceType", "namespace", "id", "selector", "mode"].map(|field| request.text(field)).join("/");
                subscriptions.retain(|known, running| !running.is_closed() && (*known != key || request["stop"] != true));
                // Norman's socket is served here too, and stays silent.
                if call.path.starts_with("/v1") && request.has("resourceType") && request["stop"] != true && !subscriptions.contains_key(&key) {
                    let (running, stopped) = oneshot::channel();
                    subscriptions.insert(key, running);
                    tokio::spawn(subscription(Arc::clone(&call), request, outbox.clone(), stopped));
                }
                continue;
            }
        };
        if socket.send(Message::text(event.to_string())).await.is_err() {
            return;
        }
    }
}

async fn subscription(call: Arc<Call>, request: Value, outbox: Outbox, stopped: oneshot::Receiver<()>) {
    let send = |name: &str, data: Value| {
        let mut event = json!({"name": name});
        for field in ["resourceType", "namespace", "id", "selector", "mode"] {
            event.put(field, request[field].clone());
        }
        event.put("revision", data.at("metadata.resourceVersion").clone());
        event.put("data", if name == "resource.changes" { Value::Null } else { data });
        let _ = outbox.send(event);
    };
    let result = tokio::select! {
        biased;
        _ = stopped => Ok(()),
        () = call.rancher.faults.watches_stopped.notified() => Ok(()),
        result = follow(&call, &request, &send) => result,
    };
    if let Err(error) = result {
        send("resource.error", json!({"error": error.to_string()}));
    }
    send("resource.stop", Value::Null);
}

/// Passes events on until the watch ends or the user's permissions change.
async fn follow(call: &Call, request: &Value, send: &(impl Fn(&str, Value) + Sync)) -> Result<()> {
    let (rancher, name) = (&call.rancher, request.text("resourceType"));
    let user = call.user.as_ref().context("must authenticate")?;
    let access = Access::of(rancher, user);
    let kind = rancher.types.find(rancher, name).await?.filter(|kind| kind.methods(&access).is_some());
    let kind = kind.with_context(|| format!("failed to find schema {name}"))?;
    let (formatter, grants) = (Formatter::new(call, &kind), access.grants("watch", &kind.resource));

    let revision = match request.text("resourceVersion") {
        "" if Engine::of(rancher) == Engine::Sql => rancher.store(&kind.resource).await?.revision().to_string(),
        revision => revision.to_owned(),
    };
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs([("watch", "true"), ("resourceVersion", &revision), ("labelSelector", request.text("selector"))])
        .finish();
    let mut events =
        rancher.local.watch(&format!("{}?{query}", kind.resource.collection(request.text("namespace")))).await?;
    send("resource.start", Value::Null);

    let mut checks = tokio::time::interval(CHECK_RIGHTS_EVERY);
    loop {
        let event = tokio::select! {
            event = events.next() => event,
            _ = checks.tick() => if Access::of(rancher, user).fingerprint() == access.fingerprint() { continue } else { None },
        };
        let Some(event) = event else { return Ok(()) };
        rancher.freeze.thawed().await;
        let object = &event["object"];
        let name = match event.text("type") {
            "ERROR" => bail!("{}", object.text("message")),
            _ if request["mode"] == "resource.changes" => "resource.changes",
            "ADDED" => "resource.create",
            "DELETED" => "resource.remove",
            _ => "resource.change",
        };
        if grants.cover(object) && ["", object.name(), &object.key()].contains(&request.text("id")) {
            send(name, formatter.format(object));
        }
    }
}
