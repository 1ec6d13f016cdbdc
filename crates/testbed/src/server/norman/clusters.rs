//! Creates and updates management clusters as Norman does. Neither looks at `dryRun`.

use axum::http::Method;
use serde_json::{Value, json};

use super::credential;
use crate::json::Json;
use crate::model::cloud::Cloud;
use crate::model::{CREATOR, is_dns_label, management_object, shape};
use crate::server::call::{Answer, Call, Refusal, accepted, ok};

const ATTEMPTS: usize = 5;

pub async fn create(call: &Call) -> Result<Value, Refusal> {
    let rancher = &call.rancher;
    let (mut metadata, mut spec) = read(call)?;
    let _naming = rancher.naming.lock().await;
    check_name_is_free(call, spec.text("displayName"))?;
    check_cloud(call, &spec, &Value::Null)?;
    for (field, default) in [("dockerRootDir", json!("/var/lib/docker")), ("enableNetworkPolicy", json!(false))] {
        if spec[field].is_null() || spec[field] == "" {
            spec[field] = default;
        }
    }
    metadata["generateName"] = "c-".into();
    metadata["annotations"][CREATOR] = call.user()?.id.into();
    metadata["labels"]["cattle.io/creator"] = "norman".into();
    let cluster = management_object("Cluster", "", json!({"metadata": metadata, "spec": spec}));
    let created = accepted(
        call.kubernetes()?.request(Method::POST, &rancher.clusters.resource.collection(""), Some(&cluster)).await?,
    )?;
    // The next create must see this name, however far behind the watch is.
    Ok(Value::clone(&rancher.clusters.written(created)))
}

/// Reads, merges and writes, trying again on a conflict, so the last writer wins.
pub async fn update(call: &Call, path: &str) -> Result<Value, Refusal> {
    let (metadata, mut spec) = read(call)?;
    spec.put("windowsPreferedCluster", Value::Null);
    let client = call.kubernetes()?;
    let mut attempts = 0;
    loop {
        let mut cluster = accepted(client.request(Method::GET, path, None).await?)?;
        if !cluster.text("spec.displayName").eq_ignore_ascii_case(spec.text("displayName")) {
            check_name_is_free(call, spec.text("displayName"))?;
        }
        check_cloud(call, &spec, &cluster["spec"])?;
        shape::merge("cluster", &mut cluster["spec"], spec.clone(), call.parameter("_replace") == "true");
        for part in ["labels", "annotations"].into_iter().filter(|part| metadata.has(part)) {
            cluster["metadata"][part] = merge_unprotected(&cluster["metadata"][part], &metadata[part]);
        }
        let reply = client.request(Method::PUT, path, Some(&cluster)).await?;
        attempts += 1;
        if reply.status != 409 || attempts == ATTEMPTS {
            return accepted(reply);
        }
    }
}

/// A kubeconfig that reaches a cluster through the proxy with the caller's own token.
pub fn kubeconfig(call: &Call, id: &str) -> Answer {
    if !call.may("get", id) {
        return Err(Refusal::new(403, "Forbidden", "can not get the cluster"));
    }
    let config = crate::control_plane::kubeconfig(
        &format!("{}/k8s/clusters/{id}", call.rancher.url),
        &call.rancher.setting("cacerts"),
        &call.user()?.token,
        true,
    );
    ok(&json!({"type": "generateKubeConfigOutput", "config": config}))
}

/// Splits a request's body into the metadata and the spec that it asks for.
fn read(call: &Call) -> Result<(Value, Value), Refusal> {
    let invalid = |message| Refusal::new(422, "InvalidFormat", message);
    let mut spec = shape::accept("cluster", &call.object()?, call.rancher.version).map_err(invalid)?;
    let name = spec.text("name").to_owned();
    if name.is_empty() {
        return Err(Refusal { field: Some("Cluster name"), ..Refusal::new(422, "MissingRequired", "") });
    }
    if !is_dns_label(&name) {
        return Err(Refusal {
            field: Some("name"),
            ..invalid(format!("invalid value {name}: must be a lowercase RFC 1123 label"))
        });
    }
    let metadata = json!({"labels": spec["labels"], "annotations": spec["annotations"]});
    ["name", "labels", "annotations"].iter().for_each(|field| spec.put(field, Value::Null));
    spec["displayName"] = name.into();
    Ok((metadata, spec))
}

/// Only the clusters that the caller can see count.
fn check_name_is_free(call: &Call, name: &str) -> Result<(), Refusal> {
    let clusters = &call.rancher.clusters;
    let grants = call.access()?.listable(&clusters.resource);
    if clusters
        .all()
        .iter()
        .any(|cluster| cluster["spec"].text("displayName").eq_ignore_ascii_case(name) && grants.cover(cluster))
    {
        return Err(Refusal { field: Some("Cluster name"), ..Refusal::new(422, "NotUnique", "") });
    }
    Ok(())
}

fn check_cloud(call: &Call, spec: &Value, old_spec: &Value) -> Result<(), Refusal> {
    let Some(cloud) = Cloud::of(spec) else { return Ok(()) };
    let field = cloud.config_field();
    let (config, id) = (&spec[&field], spec[&field].text(cloud.credential_field));
    if !id.is_empty() && id != old_spec[&field].text(cloud.credential_field) && credential(call, id).is_none() {
        return Err(Refusal::new(404, "NotFound", "error accessing cloud credential"));
    }
    let is_same = |other: &Value| {
        [cloud.name_field, cloud.place[0].0].iter().all(|part| other["spec"][&field][part] == config[part])
    };
    if old_spec.is_null() && call.rancher.clusters.all().iter().any(|other| other["spec"].has(&field) && is_same(other))
    {
        let message = format!(
            "cluster already exists for {} cluster [{}]",
            cloud.name.to_uppercase(),
            config.text(cloud.name_field)
        );
        return Err(Refusal::new(422, "InvalidBodyContent", message));
    }
    Ok(())
}

/// Replaces labels or annotations, except that Rancher's own keys cannot be added, changed or removed.
fn merge_unprotected(old: &Value, new: &Value) -> Value {
    let is_rancher_key = |key: &str| key.contains("cattle.io/");
    let is_settable = |key: &str| !is_rancher_key(key) || key.starts_with("field.cattle.io/") && key != CREATOR;
    let kept = old.entries("").filter(|(key, _)| is_rancher_key(key));
    kept.chain(new.entries("").filter(|(key, _)| is_settable(key))).map(|(key, value)| (key, value.clone())).collect()
}
