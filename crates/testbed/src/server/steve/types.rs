//! Steve's types, one for each resource that the API server has, and their schemas.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};

use crate::access::Access;
use crate::client::{Client, Reply};
use crate::json::Json;
use crate::rancher::Rancher;
use crate::server::call::{Answer, Call, Refusal, collection, ok};
use crate::server::kubernetes::UNGUARDED;
use crate::store::Resource;

const DISCOVERY: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

#[derive(Default)]
pub struct Types(Mutex<Vec<Arc<Type>>>);

pub struct Type {
    /// Such as `management.cattle.io.cluster`.
    pub id: String,
    /// Such as `management.cattle.io.clusters`.
    pub plural_id: String,
    pub api_version: String,
    pub kind: String,
    pub is_namespaced: bool,
    pub resource: Resource,
}

impl Types {
    /// Finds a type by either of its names, asking the API server again if it is not known.
    pub async fn find(&self, rancher: &Rancher, name: &str) -> Result<Option<Arc<Type>>> {
        let among = |types: &[Arc<Type>]| types.iter().find(|kind| kind.id == name || kind.plural_id == name).cloned();
        let known = among(&self.0.lock().unwrap());
        Ok(if known.is_some() { known } else { among(&self.refresh(rancher).await?) })
    }

    async fn refresh(&self, rancher: &Rancher) -> Result<Vec<Arc<Type>>> {
        let types = discover(&rancher.local).await?;
        self.0.lock().unwrap().clone_from(&types);
        Ok(types)
    }
}

/// The types of all the resources that an API server lets clients watch.
pub async fn discover(client: &Client) -> Result<Vec<Arc<Type>>> {
    let mut types = Vec::new();
    for root in ["/api", "/apis"] {
        let groups = Reply::receive(client.build(Method::GET, root).header("accept", DISCOVERY)).await?.success()?;
        for group in groups.items("items") {
            let preferred = &group["versions"][0];
            let in_group = |separator: &str, name: &str| {
                format!("{}{separator}{name}", group.name()).trim_start_matches(separator).to_owned()
            };
            let api_version = in_group("/", preferred.text("version"));
            for resource in
                preferred.items("resources").iter().filter(|resource| resource.items("verbs").contains(&json!("watch")))
            {
                let (kind, plural) = (resource.text("responseKind.kind"), resource.text("resource"));
                types.push(Arc::new(Type {
                    id: in_group(".", &kind.to_lowercase()),
                    plural_id: in_group(".", plural),
                    api_version: api_version.clone(),
                    kind: kind.to_owned(),
                    is_namespaced: resource["scope"] == "Namespaced",
                    resource: Resource::new(&format!("{root}/{api_version}"), plural),
                }));
            }
        }
    }
    Ok(types)
}

impl Type {
    /// The methods that a user may try, or nothing if the user has no right at all and so does not see the type.
    pub fn methods(&self, access: &Access) -> Option<Vec<&'static str>> {
        let verbs = [
            ("GET", "get"),
            ("GET", "list"),
            ("POST", "create"),
            ("PUT", "update"),
            ("PATCH", "update"),
            ("DELETE", "delete"),
        ];
        let granted = verbs.into_iter().filter(|(_, verb)| !access.grants(verb, &self.resource).is_empty());
        let mut methods: Vec<_> = granted.map(|(method, _)| method).collect();
        if matches!(self.id.as_str(), "management.cattle.io.cluster" | "namespace") {
            methods.insert(0, "GET");
        }
        methods.dedup();
        if methods.is_empty() {
            return None;
        }
        // Rancher refuses most writes to management objects here, even to administrators.
        let plural = self.resource.plural.as_str();
        if self.resource.group() == "management.cattle.io" && !UNGUARDED.contains(&plural) {
            methods.retain(|method| {
                matches!((*method, plural), ("GET", _) | ("PUT", "settings" | "features") | ("POST", "settings"))
            });
        }
        Some(methods)
    }
}

/// All the schemas that the caller sees, or one of them.
pub async fn schemas(call: &Call, id: Option<&str>) -> Answer {
    let (rancher, access) = (&call.rancher, call.access()?);
    let types = rancher.types.refresh(rancher).await?;
    let links = json!({"collection": format!("{}/v1/counts", rancher.url)});
    let count = json!({"id": "count", "type": "schema", "links": links, "collectionMethods": ["GET"]});
    let mut schemas =
        types.iter().filter_map(|kind| Some(schema(rancher, kind, &kind.methods(&access)?))).chain([count]);
    match id {
        Some(id) => ok(&schemas.find(|schema| schema["id"] == id).ok_or_else(|| Refusal::not_found("schema"))?),
        None => ok(&collection("schema", schemas.collect())),
    }
}

fn schema(rancher: &Rancher, kind: &Type, methods: &[&str]) -> Value {
    let among = |allowed: &[&str]| methods.iter().filter(|method| allowed.contains(method)).copied().collect::<Value>();
    let url = &rancher.url;
    // The dashboard shows no tabs on a detail page unless events have these columns.
    let titles: &[_] =
        if kind.id == "event" { &["Name", "Subobject", "Source", "First Seen", "Count"] } else { &["Name"] };
    let column =
        |(index, title)| json!({"name": title, "type": "string", "field": format!("$.metadata.fields[{index}]")});
    let mut columns: Value = titles.iter().enumerate().map(column).collect();
    columns[0]["format"] = "name".into();
    json!({
        "id": kind.id,
        "type": "schema",
        "pluralName": kind.plural_id,
        "links": {"self": format!("{url}/v1/schemas/{}", kind.id), "collection": format!("{url}/v1/{}", kind.plural_id)},
        "collectionMethods": among(&["GET", "POST"]),
        "resourceMethods": among(&["GET", "PUT", "PATCH", "DELETE"]),
        "resourceFields": null,
        "attributes": {
            "group": kind.resource.group(),
            "version": kind.api_version.rsplit('/').next(),
            "kind": kind.kind,
            "resource": kind.resource.plural,
            "namespaced": kind.is_namespaced,
            "verbs": ["create", "delete", "get", "list", "patch", "update", "watch"],
            "columns": columns,
        },
    })
}
