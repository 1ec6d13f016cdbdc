//! Checks the identity of a cluster that is to be registered.

use crate::{
    file::{Cloud, Cluster},
    kubernetes::names,
    text::wording::quoted,
    tree::{Node, Path, Problems},
    version::{Capability, Version},
};

pub(super) fn check(cluster: &Cluster, version: &Version, path: &Path, problems: &mut Problems) {
    let mut clouds = cluster.clouds();
    let Some(cloud) = clouds.next() else {
        let message = "`register` needs `eks`, `aks`, `gke` or `ack`; any other cluster takes route `import`";
        return problems.error(path.key("route"), message);
    };
    for extra in clouds {
        problems.error(path.key(extra.key()), format!("the cluster already names `{}`", cloud.key()));
    }
    let path = path.key(cloud.key());
    let identity = Node::of(cluster).field(cloud.key()).clone();
    let text = |key| identity.field(key).as_str();
    let is_either = |key: &str| cloud == Cloud::Gke && ["region", "zone"].contains(&key);
    if cloud == Cloud::Gke && text("region").is_empty() == text("zone").is_empty() {
        problems.error(path.key("region"), "give either the region or the zone");
    }
    if cloud == Cloud::Ack {
        problems.check(path.clone(), version.require(Capability::Alibaba));
    }
    let keys = cloud.identity_fields().iter().map(|(key, _)| *key);
    let required = keys.filter(|key| *key != "credential" && !is_either(key)).map(|key| (key, text(key)));
    for (key, value) in required {
        if value.is_empty() {
            problems.error(path.key(key), "required");
        } else if value.contains(char::is_whitespace) {
            problems.error(path.key(key), format!("{} must not hold spaces", quoted(value)));
        } else if key == "name" && value.starts_with("arn:") {
            problems.error(path.key(key), "give the name alone, which is what follows `cluster/` in the ARN");
        } else if key == "region" && is_zone(value) {
            problems.error(path.key(key), format!("{} is a zone; its region lacks the last letter", quoted(value)));
        }
    }
    let is_id = |(namespace, name)| names::dns_label(namespace).and(names::dns_subdomain(name)).is_ok();
    if !text("credential").split_once(':').is_some_and(is_id) {
        problems.error(path.key("credential"), "must be a cloud credential's id, such as cattle-global-data:cc-8d7fq");
    }
}

/// Whether an AWS location ends as `eu-west-1a` does.
fn is_zone(location: &str) -> bool {
    matches!(location.as_bytes(), [.., b'-', b'0'..=b'9', b'a'..=b'z'])
}
