//! The cloud identities of clusters that are to be registered. Rancher accepts any, and none can be edited.

use std::collections::HashMap;

use drover_core::plan::Change;
use drover_model::{
    file::Cloud,
    text::wording::{quoted, suggest},
    tree::Node,
};
use drover_rancher::{CloudCluster, CloudCredential, Depth, Rancher};

use super::Checked;
use crate::Result;

/// The clusters that `credential` can see in `place`, without those that Rancher has already.
///
/// # Errors
/// The place is malformed, or Rancher or the cloud refuses.
pub async fn unregistered_cloud_clusters(
    rancher: &Rancher,
    credential: &CloudCredential,
    place: &str,
) -> Result<Vec<CloudCluster>> {
    let (mut found, known) =
        futures::try_join!(rancher.cloud_clusters(credential, place), rancher.clusters(Depth::Settings))?;
    let in_clouds = known.iter().filter(|cluster| cluster.management().spec.cloud().is_some());
    let registered: Vec<Node> =
        in_clouds.map(|cluster| Node::of(&cluster.cluster()).field(credential.cloud.key()).clone()).collect();
    found.retain(|cluster| !registered.contains(&cluster.identity));
    Ok(found)
}

pub(super) async fn check(rancher: &Rancher, changes: &[Change], checked: &mut Checked) -> Result<()> {
    let created = changes.iter().enumerate().filter_map(|(index, change)| Some((index, &change.creation()?.cluster)));
    let registered: Vec<_> =
        created.filter_map(|(index, cluster)| Some((index, cluster, cluster.clouds().next()?))).collect();
    let credentials = if registered.is_empty() { Vec::new() } else { rancher.cloud_credentials().await? };
    let mut listed = HashMap::new();
    for (index, cluster, cloud) in registered {
        let identity = Node::of(cluster).field(cloud.key()).clone();
        let usable = || credentials.iter().filter(|credential| credential.cloud == cloud);
        let Some(credential) = usable().find(|known| known.id == identity.string("credential")) else {
            let known: Vec<String> = usable().map(|known| format!("{} ({})", known.id, known.name)).collect();
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            checked.refuse(
                index,
                &[cloud.key(), "credential"],
                format!("not one of yours for this cloud; you have {known}"),
            );
            continue;
        };
        let place = identity.string(if cloud == Cloud::Gke { "projectID" } else { "region" });
        let key = (&credential.id, place.to_owned());
        if !listed.contains_key(&key) {
            listed.insert(key.clone(), rancher.cloud_clusters(credential, place).await);
        }
        let name = identity.string("name");
        match &listed[&key] {
            Ok(all) if all.iter().any(|found| found.name == name) => {}
            Ok(all) => {
                let names: Vec<&str> = all.iter().map(|found| found.name.as_str()).collect();
                let advice = if names.is_empty() { "it lists none".into() } else { suggest(name, &names) };
                checked.refuse(
                    index,
                    &[cloud.key(), "name"],
                    format!("the credential lists no cluster of this name there; {advice}"),
                );
            }
            // A credential may be allowed to use a cluster and not to list it.
            Err(why) => checked.pass_over(format!("Whether the cloud has a cluster {}: {why}.", quoted(name))),
        }
    }
    Ok(())
}
