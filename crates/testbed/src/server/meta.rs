//! What Rancher fetches from elsewhere: the clusters that a cloud credential sees, and RKE2 and K3s releases.

use serde_json::{Value, json};

use super::call::{Answer, Call, Refusal, collection, ok, respond};
use super::norman;
use crate::json::Json;
use crate::model::{self, cloud::Cloud};

/// Small, so that a client must follow `nextToken`.
const EKS_PAGE: usize = 3;

pub fn route(call: &Call) -> Answer {
    call.user()?;
    match call.segments()[1..] {
        ["aksClusters"] => with_credential(call, "aks", call.parameter("cloudCredentialId"), |cloud| {
            let (group, location) = (cloud.place[0].1, cloud.place[1].1);
            let cluster =
                |name| json!({"clusterName": name, "resourceGroup": group, "location": location, "rbacEnabled": true});
            ok(&cloud.clusters.iter().map(cluster).collect())
        }),
        ["gkeClusters"] => with_credential(call, "gke", call.parameter("cloudCredentialId"), |cloud| gke(call, cloud)),
        ["proxy", host, "clusters"] => {
            let region = host.strip_prefix("eks.").and_then(|rest| rest.strip_suffix(".amazonaws.com"));
            let region = region.ok_or_else(|| Refusal::new(502, "BadGateway", format!("invalid host: {host}")))?;
            let credential = call.header("x-api-cattleauth-header").strip_prefix("awsv4 credID=").unwrap_or_default();
            with_credential(call, "eks", credential, |cloud| {
                let names = if region == cloud.place[0].1 { cloud.clusters } else { &[] };
                let start = call.parameter("nextToken").parse().unwrap_or(0);
                let page: Vec<_> = names.iter().skip(start).take(EKS_PAGE).collect();
                let next = (start + EKS_PAGE < names.len()).then(|| (start + EKS_PAGE).to_string());
                ok(&json!({"clusters": page, "nextToken": next}))
            })
        }
        _ => Err(Refusal::not_found(&call.path)),
    }
}

pub fn releases(call: &Call, distribution: &str) -> Answer {
    let release = |version: String| json!({"id": version, "type": "release", "version": version, "serverArgs": {}, "agentArgs": {}});
    ok(&collection("releases", model::releases(call.rancher.version, distribution).map(release).into()))
}

fn with_credential(call: &Call, cloud: &str, id: &str, answer: impl FnOnce(&Cloud) -> Answer) -> Answer {
    let cloud = Cloud::named(cloud);
    match norman::credential(call, id)
        .filter(|secret| secret.annotation("provisioning.cattle.io/driver") == cloud.driver)
    {
        Some(_) => answer(cloud),
        None => Ok(respond(404, &json!({"error": "cloud credential not found"}))),
    }
}

fn gke(call: &Call, cloud: &Cloud) -> Answer {
    let (zone, project) = (cloud.place[0].1, cloud.place[1].1);
    let bad_request = |message: &str| Ok(respond(400, &json!({"error": message})));
    let location = match (call.parameter("zone"), call.parameter("region")) {
        _ if call.parameter("projectId").is_empty() => return bad_request("projectId is required"),
        ("", "") => return bad_request("either region or zone is required"),
        (location, "") | ("", location) => location,
        _ => return bad_request("only one of region or zone can be specified"),
    };
    if call.parameter("projectId") != project || ![zone, "-"].contains(&location) {
        return ok(&json!({}));
    }
    let cluster = |name| json!({"name": name, "location": zone, "zone": zone, "status": "RUNNING"});
    ok(&json!({"clusters": cloud.clusters.iter().map(cluster).collect::<Value>()}))
}
