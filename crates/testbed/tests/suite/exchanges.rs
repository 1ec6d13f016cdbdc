//! Replays the kinds of request that were put to a real Rancher, and compares the status and shape of each answer.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use drover_testbed::{Client, Options, Reply, Testbed};
use serde::Deserialize;
use serde_json::Value;

/// With steps this long, a new cluster stays new and a deleted one stays in removal.
const AN_HOUR: u64 = 3_600_000;

/// One row of `exchanges.yaml`, which describes the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Exchange {
    #[serde(rename = "as")]
    users: Vec<User>,
    request: String,
    body: Option<Value>,
    status: u16,
    #[serde(default)]
    format: Format,
    #[serde(default)]
    is: BTreeMap<String, Value>,
    #[serde(default)]
    has: BTreeMap<String, Type>,
    says: Option<String>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum User {
    Admin,
    Owner,
    Member,
    Anonymous,
    BadToken,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Format {
    #[default]
    Json,
    Text,
    Empty,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Type {
    Boolean,
    List,
    Number,
    Object,
    Text,
}

#[tokio::test]
async fn answers_are_those_of_a_real_rancher() -> Result<()> {
    let exchanges: Vec<Exchange> = serde_saphyr::from_str(include_str!("exchanges.yaml"))?;
    assert!(!exchanges.is_empty());
    let testbed = Testbed::start(Options { downstream: false, step_millis: AN_HOUR, ..Options::default() }).await?;
    testbed.set_tunnel_hang(Duration::ZERO);
    let token = testbed.admin().get("/v3/clusterregistrationtokens/c-shpus:default-token").await?;
    let token = token["token"].as_str().context("no token")?;

    let mut new_id = String::new();
    let mut differences = Vec::new();
    for exchange in &exchanges {
        let (method, path) = exchange.request.split_once(' ').context("a request needs a method and a path")?;
        let path = path.replace("NEW", &new_id).replace("TOKEN", token);
        for user in &exchange.users {
            let reply = user.client(&testbed).request(method.parse()?, &path, exchange.body.as_ref()).await?;
            if let Err(difference) = compare(exchange, *user, &reply) {
                differences.push(format!("{} as {user:?}: {difference}\n  {}", exchange.request, reply.body));
            }
            if let Some(id) = reply.body["id"].as_str().filter(|_| reply.status == 201) {
                id.clone_into(&mut new_id);
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    Ok(())
}

fn compare(exchange: &Exchange, user: User, reply: &Reply) -> Result<()> {
    ensure!(reply.status == exchange.status, "the status is {}, not {}", reply.status, exchange.status);
    let header = |name| reply.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let content_type = header("content-type");
    let has_format = match exchange.format {
        Format::Json => content_type == "application/json",
        Format::Text => content_type.starts_with("text/plain"),
        Format::Empty => content_type.is_empty() && reply.body == "",
    };
    ensure!(has_format, "the content type is `{content_type}`");
    let is_logged_in = !matches!(user, User::Anonymous | User::BadToken);
    ensure!(header("x-api-cattle-auth") == is_logged_in.to_string(), "X-Api-Cattle-Auth is not {is_logged_in}");

    for (pointer, expected) in &exchange.is {
        ensure!(reply.body.pointer(pointer) == Some(expected), "`{pointer}` is not {expected}");
    }
    for (pointer, expected) in &exchange.has {
        ensure!(
            reply.body.pointer(pointer).is_some_and(|value| expected.fits(value)),
            "`{pointer}` is no {expected:?}"
        );
    }
    if let Some(expected) = &exchange.says {
        let text = reply.body.as_str().or(reply.body["message"].as_str()).unwrap_or_default();
        ensure!(text.contains(expected), "the answer does not say `{expected}`");
    }
    Ok(())
}

impl User {
    fn client(self, testbed: &Testbed) -> Client {
        match self {
            Self::Admin => testbed.admin().clone(),
            Self::Owner => testbed.restricted(),
            Self::Member => testbed.member(),
            Self::Anonymous => testbed.admin().with_token(""),
            Self::BadToken => testbed.admin().with_token("token-absent:wrong"),
        }
    }
}

impl Type {
    fn fits(&self, value: &Value) -> bool {
        match self {
            Self::Boolean => value.is_boolean(),
            Self::List => value.is_array(),
            Self::Number => value.is_number(),
            Self::Object => value.is_object(),
            Self::Text => value.is_string(),
        }
    }
}
