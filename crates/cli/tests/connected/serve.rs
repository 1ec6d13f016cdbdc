//! `drover serve`: who may use it, and what passes through it.

use drover_ops::SESSION_PROOF;
use drover_testbed::{Options, Version};
use futures::{SinkExt, StreamExt};
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio_tungstenite::tungstenite::{Message, client::IntoClientRequest};

use crate::bed::{Bed, DEADLINE, User::*, options};

#[tokio::test]
async fn only_the_browser_that_opened_the_link_reaches_rancher() {
    let bed = Bed::start(Options { samples: 2, ..options(Version::NEWEST) }).await;
    bed.drover(Restricted, "serve").await.fails(2, "cargo xtask site");
    bed.write("site/index.html", r#"<meta name="drover-host" content="static">"#);
    bed.write("site/app.wasm", &"page ".repeat(1000));
    let mut server = bed.command(Restricted, "serve --site site").spawn().unwrap();
    let mut links = BufReader::new(server.stdout.take().unwrap()).lines();
    let link = links.next_line().await.unwrap().unwrap();
    let (origin, key) = link.split_once("/login#").unwrap();
    assert!(origin.starts_with("http://127.0.0.1:"));

    let http = Client::builder().no_proxy().no_gzip().tls_certs_only([]).build().unwrap();
    let get = |path: &str| http.get(format!("{origin}{path}"));
    let status = async |request: RequestBuilder| request.send().await.unwrap().status().as_u16();
    let text = async |request: RequestBuilder| request.send().await.unwrap().text().await.unwrap();
    assert_eq!(text(get("/")).await, r#"<meta name="drover-host" content="serve">"#);
    assert!(text(get("/login")).await.contains(SESSION_PROOF));
    let packed = get("/app.wasm").header("accept-encoding", "gzip").send().await.unwrap();
    assert_eq!(packed.headers()["content-encoding"], "gzip");

    let log_in = |key: &str| http.post(format!("{origin}/login")).body(key.to_owned());
    assert_eq!(status(log_in("")).await, 403);
    assert_eq!(status(log_in(key).header("origin", "https://example.com")).await, 403);
    let opened = log_in(key).header("origin", origin).send().await.unwrap();
    let set_cookie = opened.headers()["set-cookie"].to_str().unwrap().to_owned();
    assert!(set_cookie.contains("HttpOnly") && set_cookie.contains("SameSite=Strict"));
    let (cookie, proof) = (set_cookie.split(';').next().unwrap(), opened.text().await.unwrap());
    assert_eq!(status(log_in(key)).await, 403, "a key works once");
    assert_ne!(links.next_line().await.unwrap().unwrap(), link);

    const CLUSTER: &str = "/v1/management.cattle.io.clusters/c-shpus";
    let in_session = |request: RequestBuilder| request.header("cookie", cookie).header(SESSION_PROOF, &proof);
    bed.testbed.clear_requests();
    assert_eq!(status(get(CLUSTER)).await, 401);
    assert_eq!(status(get(CLUSTER).header("cookie", cookie)).await, 401, "another port's server could have the cookie");
    assert_eq!(status(get(CLUSTER).header(SESSION_PROOF, &proof)).await, 401);
    assert_eq!(status(in_session(get(CLUSTER)).header("origin", "http://127.0.0.1:1")).await, 403);
    assert_eq!(status(in_session(get(CLUSTER)).header("host", "rebound.example.com")).await, 403);
    assert_eq!(bed.testbed.requests().len(), 0);

    let read = in_session(get(CLUSTER)).header("user-agent", "Mozilla/5.0").send().await.unwrap();
    assert_eq!(
        (read.headers()["x-api-cattle-auth"].as_bytes(), read.headers().get("set-cookie")),
        (&b"true"[..], None)
    );
    bed.assert_no_secret(&format!("{link}{set_cookie}{proof}{:?}", read.headers())).await;
    let as_admin = in_session(get("/v1/management.cattle.io.clusters/c-shpeu")).bearer_auth(bed.token(Admin));
    assert!([403, 404].contains(&status(as_admin).await), "only the server's own token is ever used");

    let socket = async |proof: &str| {
        let mut request = format!("{}/v1/subscribe", origin.replace("http", "ws")).into_client_request().unwrap();
        for (name, value) in [("cookie", cookie), ("sec-websocket-protocol", proof), ("origin", origin)] {
            request.headers_mut().insert(name, value.parse().unwrap());
        }
        let stream = tokio::net::TcpStream::connect(origin.trim_start_matches("http://")).await.unwrap();
        tokio_tungstenite::client_async(request, stream).await
    };
    assert!(socket("wrong").await.is_err());
    let (mut socket, _) = socket(&proof).await.unwrap();
    socket.send(Message::text(r#"{"resourceType": "management.cattle.io.cluster"}"#)).await.unwrap();
    let mut wait_for = async |wanted: &dyn Fn(Value) -> bool| {
        let found = socket
            .by_ref()
            .any(|message| std::future::ready(wanted(message.unwrap().to_text().unwrap().parse().unwrap())));
        assert!(tokio::time::timeout(DEADLINE, found).await.unwrap());
    };
    wait_for(&|event| event["name"] == "resource.start").await;
    let put =
        http.put(format!("{origin}/v3/clusters/c-shpus")).json(&json!({"name": "shop-us", "description": "Served"}));
    assert_eq!(status(in_session(put).header("user-agent", "Mozilla/5.0").header("origin", origin)).await, 200);
    wait_for(&|event| event["data"]["spec"]["description"] == "Served").await;
}
