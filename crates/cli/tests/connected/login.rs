//! Where the address, the token and the CA come from.

use drover_testbed::{Options, Version};
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    net::TcpListener,
};

use crate::bed::{Bed, User::*, options};

#[tokio::test]
async fn a_token_goes_only_to_its_own_verified_rancher() {
    let bed = Bed::start(Options { samples: 2, ..options(Version::NEWEST) }).await;
    let facts = bed.testbed.facts();
    let list = async |unset: &[&str], set: &[(&str, &str)]| {
        let mut command = bed.command(Admin, "list");
        unset.iter().for_each(|name| _ = command.env_remove(name));
        bed.finish(command.envs(set.iter().copied())).await
    };
    let all = ["RANCHER_URL", "RANCHER_TOKEN", "RANCHER_CA_FILE"];
    list(&all, &[]).await.fails(2, "set RANCHER_URL and RANCHER_TOKEN");
    list(&["RANCHER_CA_FILE"], &[]).await.fails(1, "give it with --ca-file");
    list(&[], &[("RANCHER_URL", &facts.url.replace("https", "http"))]).await.fails(1, "must be like https://");
    list(&[], &[("RANCHER_TOKEN", &format!("Bearer {}", facts.admin_token))]).await.fails(1, "the bearer token alone");
    assert_eq!(bed.testbed.requests().len(), 0);
    list(&[], &[("RANCHER_TOKEN", "token-abcde:wrong")]).await.fails(1, "not logged in");

    let cacert = std::fs::read_to_string(&facts.ca_file).unwrap();
    bed.write("copied.pem", &cacert.lines().map(|line| format!("  {line}\r\n")).collect::<String>());
    let (url, token) = (format!("\"{}/dashboard/home#a\"", facts.url), format!("“{}”\u{a0}\r", facts.admin_token));
    list(&[], &[("RANCHER_URL", &url), ("RANCHER_TOKEN", &token), ("RANCHER_CA_FILE", "copied.pem")]).await.ok();

    let server = json!({"url": format!("{}/v3", facts.url), "tokenKey": facts.restricted_token, "cacert": cacert});
    bed.write(".rancher/cli2.json", &json!({"CurrentServer": "a", "Servers": {"a": server}}).to_string());
    assert!(!list(&all, &[]).await.ok().says("shop-us").out.contains("shop-eu"));
    list(&["RANCHER_TOKEN"], &[]).await.ok();

    // The login's own proxy is used even for an address that the environment exempts.
    let proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut proxied = server.clone();
    proxied["proxyUrl"] = format!("http://{}", proxy.local_addr().unwrap()).into();
    bed.write("proxied/cli2.json", &json!({"CurrentServer": "a", "Servers": {"a": proxied}}).to_string());
    let first_line = async { BufReader::new(proxy.accept().await.unwrap().0).lines().next_line().await.unwrap() };
    tokio::select! {
        line = first_line => assert_eq!(line.unwrap(), format!("CONNECT {} HTTP/1.1", facts.url.trim_start_matches("https://"))),
        run = list(&all, &[("RANCHER_CONFIG_DIR", "proxied"), ("NO_PROXY", "*")]) => panic!("it went past the proxy: {run:?}"),
    }

    bed.testbed.clear_requests();
    let alias = facts.url.replace("127.0.0.1", "localhost");
    list(&["RANCHER_TOKEN"], &[("RANCHER_URL", &alias)]).await.fails(2, "log in to this Rancher");
    list(&["RANCHER_URL"], &[]).await.fails(2, "set RANCHER_URL too");
    assert_eq!(bed.testbed.requests().len(), 0);
}
