//! Steve's lists, which page in three ways depending on the release and on the `ui-sql-cache` feature.

use std::sync::Arc;

use serde_json::Value;

use super::format::Formatter;
use super::query::{self, Engine};
use crate::access::Grants;
use crate::json::Json;
use crate::server::Compress;
use crate::server::call::{Answer, Call, collection, respond};
use crate::store;

const DEFAULT_LIMIT: usize = 100_000;

pub async fn list(call: &Call, formatter: &Formatter, grants: &Grants, namespace: &str) -> Answer {
    let (rancher, resource) = (&call.rancher, &formatter.kind.resource);
    let engine = Engine::of(rancher);
    let number = |name| call.parameter(name).parse::<usize>().ok().filter(|number| *number > 0);
    let limit = number("limit").unwrap_or(DEFAULT_LIMIT);

    let snapshot = rancher.freeze.snapshot(rancher, resource).await?;
    let is_paged_by_kubernetes = engine == Engine::Kubernetes && snapshot.is_none();

    let (mut objects, revision, mut next) = if let Some(snapshot) = snapshot {
        (snapshot.within(namespace), snapshot.revision.clone(), String::new())
    } else if is_paged_by_kubernetes {
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("limit", &*limit.to_string()), ("continue", call.parameter("continue"))])
            .append_pair("labelSelector", call.parameter("labelSelector"))
            .finish();
        let (objects, metadata) =
            store::list(&rancher.local, &format!("{}?{query}", resource.collection(namespace))).await?;
        (
            objects.into_iter().map(Arc::new).collect(),
            metadata.text("resourceVersion").to_owned(),
            metadata.text("continue").to_owned(),
        )
    } else {
        let store = rancher.store(resource).await?;
        let revision = if engine == Engine::Sql { store.revision().to_string() } else { String::new() };
        (store.within(namespace), revision, String::new())
    };
    objects.retain(|object| grants.cover(object));
    query::filter_and_sort(call, engine, &formatter.kind, &mut objects)?;

    let count = objects.len();
    let (start, size) = match (number("pagesize"), engine) {
        (Some(size), _) => (size.saturating_mul(number("page").unwrap_or(1) - 1), size),
        (None, Engine::Sql) => (0, count),
        (None, _) if is_paged_by_kubernetes => (0, count),
        (None, _) => (number("continue").unwrap_or(0), limit),
    };
    if !is_paged_by_kubernetes && start.saturating_add(size) < count {
        next = (start + size).to_string();
    }
    let items = objects.iter().skip(start).take(size).map(|object| formatter.format(object));
    let mut body = collection(&formatter.kind.id, items.collect());
    let pages = number("pagesize").filter(|_| engine == Engine::Kubernetes).map_or(0, |size| count.div_ceil(size));
    for (field, value) in [
        ("count", Value::from(count)),
        ("pages", pages.into()),
        ("revision", revision.into()),
        ("continue", next.into()),
    ] {
        if value != 0 && value != "" {
            body[field] = value;
        }
    }
    let mut response = respond(200, &body);
    response.extensions_mut().insert(Compress);
    Ok(response)
}
