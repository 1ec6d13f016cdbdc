//! Checks the identity of a cluster that is to be registered.

use super::names;
use crate::{Problems, model::Cluster, tree::Path, wording::quoted};

pub(super) fn check(cluster: &Cluster, path: &Path, problems: &mut Problems) {
    let mut clouds = cluster.clouds();
    let Some(cloud) = clouds.next() else {
        let message = "`register` needs `eks`, `aks` or `gke`; any other cluster takes route `import`";
        return problems.error(path.key("route"), message);
    };
    for extra in clouds {
        problems.error(path.key(extra.key()), format!("the cluster already names `{}`", cloud.key()));
    }
    let path = path.key(cloud.key());
    let (required, credential) = match (&cluster.eks, &cluster.aks, &cluster.gke) {
        (Some(eks), ..) => (vec![("name", &eks.name), ("region", &eks.region)], &eks.credential),
        (_, Some(aks), _) => {
            let place = [("resourceGroup", &aks.resource_group), ("resourceLocation", &aks.resource_location)];
            ([("name", &aks.name)].into_iter().chain(place).collect(), &aks.credential)
        }
        (.., Some(gke)) => {
            if gke.region.is_empty() == gke.zone.is_empty() {
                problems.error(path.key("region"), "give either the region or the zone");
            }
            (vec![("name", &gke.name), ("projectID", &gke.project_id)], &gke.credential)
        }
        (None, None, None) => return,
    };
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
    if !credential.split_once(':').is_some_and(is_id) {
        problems.error(path.key("credential"), "must be a cloud credential's id, such as cattle-global-data:cc-8d7fq");
    }
}

/// Whether an AWS location ends as `eu-west-1a` does.
fn is_zone(location: &str) -> bool {
    matches!(location.as_bytes(), [.., b'-', b'0'..=b'9', b'a'..=b'z'])
}
