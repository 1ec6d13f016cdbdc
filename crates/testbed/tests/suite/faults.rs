//! Injected faults, the request log, and watches.

use std::time::Duration;

use anyhow::{Context, Result};
use drover_testbed::{Effect, Fault, Method, Moment, Testbed, Version};
use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::Role;

use crate::{CLUSTERS, MANAGEMENT, start};

type Socket = WebSocketStream<reqwest::Upgraded>;

#[tokio::test]
async fn faults_strike_as_asked() -> Result<()> {
    let testbed = start(Version::NEWEST, false).await?;
    statuses(&testbed).await?;
    interruptions(&testbed).await?;
    watches(&testbed).await
}

async fn statuses(testbed: &Testbed) -> Result<()> {
    let admin = testbed.admin();
    let fault = json!({"effect": {"status": {"code": 429, "retryAfter": 2}}, "url": "/v1/", "skip": 1, "times": 1});
    admin.post("/testbed/faults", &fault).await?;
    testbed.inject(Fault::new(Effect::ExpiredToken).nth(4));
    let mut replies = Vec::new();
    for _ in 0..5 {
        replies.push(admin.request(Method::GET, CLUSTERS, None).await?);
    }
    assert_eq!(replies.iter().map(|reply| reply.status).collect::<Vec<_>>(), [200, 429, 200, 401, 200]);
    assert_eq!(replies[1].headers["retry-after"], "2");
    assert_eq!(replies[3].headers["x-api-cattle-auth"], "false");
    assert_eq!(
        admin.get("/testbed/requests").await?,
        json!(vec![json!({"method": "GET", "url": CLUSTERS, "body": ""}); 5])
    );
    Ok(())
}

async fn interruptions(testbed: &Testbed) -> Result<()> {
    let path = format!("{MANAGEMENT}/c-shpus");
    let write = async |text: &str| testbed.admin().patch(&path, &json!({"spec": {"description": text}})).await;
    let has_landed = async |text: &str| anyhow::Ok(testbed.admin().get(&path).await?["spec"]["description"] == text);
    for moment in [Moment::Before, Moment::After] {
        testbed.inject(Fault::new(Effect::Drop(moment)).on_writes().times(1));
        assert!(write("dropped").await.is_err());
        assert_eq!(has_landed("dropped").await?, moment == Moment::After);

        let text = format!("held {moment:?}");
        testbed.inject(Fault::new(Effect::Hold(moment)).on("PATCH", "c-shpus").nth(1));
        let look = async {
            testbed.held().await;
            let landed = has_landed(&text).await;
            testbed.release();
            landed
        };
        let (_, landed) = tokio::try_join!(write(&text), look)?;
        assert_eq!(landed, moment == Moment::After);
        assert!(has_landed(&text).await?);
    }
    Ok(())
}

async fn watches(testbed: &Testbed) -> Result<()> {
    let user = testbed.restricted();
    let handshake = [
        ("connection", "upgrade"),
        ("upgrade", "websocket"),
        ("sec-websocket-version", "13"),
        ("sec-websocket-key", "AAAAAAAAAAAAAAAAAAAAAA=="),
    ];
    let request = handshake
        .into_iter()
        .fold(user.build(Method::GET, "/v1/subscribe"), |request, (name, value)| request.header(name, value));
    let mut socket = Socket::from_raw_socket(request.send().await?.upgrade().await?, Role::Client, None).await;
    let subscribe = async |socket: &mut Socket| {
        testbed.settle().await?;
        let revision = user.get(CLUSTERS).await?["revision"].take();
        socket
            .send(Message::text(
                json!({"resourceType": "management.cattle.io.cluster", "resourceVersion": revision}).to_string(),
            ))
            .await?;
        assert_eq!(next(socket).await?["name"], "resource.start");
        anyhow::Ok(())
    };

    // Of another's cluster, a shared one and the user's own, only the last is watched.
    subscribe(&mut socket).await?;
    for id in ["c-shpeu", "c-gke01", "c-shpus"] {
        testbed.admin().patch(&format!("{MANAGEMENT}/{id}"), &json!({"spec": {"description": "watched"}})).await?;
    }
    let event = next(&mut socket).await?;
    assert_eq!((&event["name"], &event["data"]["id"]), (&json!("resource.change"), &json!("c-shpus")));

    // While Steve's cache is frozen, the event waits.
    testbed.freeze_lists().await?;
    testbed.admin().patch(&format!("{MANAGEMENT}/c-shpus"), &json!({"spec": {"description": "late"}})).await?;
    assert!(tokio::time::timeout(Duration::from_millis(500), next(&mut socket)).await.is_err());
    testbed.thaw_lists();
    assert_eq!(next(&mut socket).await?["data"]["spec"]["description"], "late");

    user.post("/v3/clusters", &json!({"name": "more-rights"})).await?;
    assert_eq!(next(&mut socket).await?["name"], "resource.stop");
    subscribe(&mut socket).await?;
    testbed.stop_watches();
    assert_eq!(next(&mut socket).await?["name"], "resource.stop");
    testbed.drop_watches();
    assert!(next(&mut socket).await.is_err());
    Ok(())
}

async fn next(socket: &mut Socket) -> Result<Value> {
    loop {
        let event: Value = serde_json::from_slice(&socket.next().await.context("closed")??.into_data())?;
        if event["name"] != "ping" {
            return Ok(event);
        }
    }
}
