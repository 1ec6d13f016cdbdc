//! Cloud credentials, and the clusters that each can see, for route `register`.

use drover_model::{
    file::{Ack, Aks, Cloud, Eks, Gke},
    kubernetes::names,
    text::json::Json,
    tree::Node,
};
use serde_json::Value;

use crate::{
    Error, Rancher, Result,
    client::{escaped, request},
};

const LIST: &str = "list the cloud's clusters";

/// A cloud credential that the user may use. Its secret stays in Rancher.
#[derive(Clone, Debug, PartialEq)]
pub struct CloudCredential {
    /// Its id, such as `cattle-global-data:cc-8d7fq`.
    pub id: String,
    /// Its name for people.
    pub name: String,
    /// Its cloud.
    pub cloud: Cloud,
    /// The region or project that it suggests for [`Rancher::cloud_clusters`], if any.
    pub default_place: String,
}

/// A cluster that a credential can see.
#[derive(Clone, Debug, PartialEq)]
pub struct CloudCluster {
    /// Its name in the cloud.
    pub name: String,
    /// Its region, location or zone.
    pub location: String,
    /// What goes under the cloud's key in the cluster file: identity and credential, and nothing else.
    pub identity: Node,
}

impl CloudCredential {
    /// What the user must give as the place to look in; nothing for Azure, which lists a whole subscription.
    pub fn place_label(&self) -> Option<&'static str> {
        match self.cloud {
            Cloud::Eks | Cloud::Ack => Some("Region"),
            Cloud::Aks => None,
            Cloud::Gke => Some("Project"),
        }
    }
}

impl Rancher {
    /// The user's credentials for the clouds whose clusters can be registered.
    ///
    /// # Errors
    /// Rancher cannot be reached, or refuses.
    pub async fn cloud_credentials(&self) -> Result<Vec<CloudCredential>> {
        const CONFIGS: [(&str, &str); 4] = [
            ("amazonec2credentialConfig", "defaultRegion"),
            ("azurecredentialConfig", ""),
            ("googlecredentialConfig", "projectId"),
            ("alibabacredentialConfig", ""),
        ];
        let list = self.client().get("list the cloud credentials", "/v3/cloudcredentials?limit=-1".into()).await?;
        let credential = |item: &Value| {
            let (cloud, (config, place)) =
                Cloud::ALL.into_iter().zip(CONFIGS).find(|(_, (config, _))| item.has(config))?;
            let name = Some(item.text("name")).filter(|name| !name.is_empty()).unwrap_or(item.text("id")).into();
            Some(CloudCredential {
                id: item.text("id").into(),
                name,
                cloud,
                default_place: item[config].text(place).into(),
            })
        };
        Ok(list.items("data").iter().filter_map(credential).collect())
    }

    /// The clusters that `credential` can see in `place`, which is what [`CloudCredential::place_label`] names.
    ///
    /// # Errors
    /// The place is malformed, or Rancher or the cloud refuses.
    pub async fn cloud_clusters(&self, credential: &CloudCredential, place: &str) -> Result<Vec<CloudCluster>> {
        let (id, place) = (&credential.id, place.trim());
        let found = |name: &str, location: &str, identity| CloudCluster {
            name: name.into(),
            location: location.into(),
            identity,
        };
        match credential.cloud {
            Cloud::Eks => {
                // The region becomes part of a host name that Rancher sends a signed request to.
                names::dns_label(place).map_err(|why| Error::Unusable(format!("the region: {why}")))?;
                let domain = if place.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
                let (mut clusters, mut next) = (Vec::new(), String::new());
                loop {
                    let mut get = request("GET", format!("/meta/proxy/eks.{place}.{domain}/clusters{next}"), None);
                    get.headers.push(("x-api-cattleauth-header", format!("awsv4 credID={id}")));
                    let page = self.client().json(LIST, get).await?;
                    clusters.extend(page.items("clusters").iter().filter_map(Value::as_str).map(|name| {
                        found(
                            name,
                            place,
                            Node::of(&Eks { name: name.into(), region: place.into(), credential: id.clone() }),
                        )
                    }));
                    match page.text("nextToken") {
                        "" => return Ok(clusters),
                        token => next = format!("?nextToken={}", escaped(token)),
                    }
                }
            }
            Cloud::Aks => {
                let list =
                    self.client().get(LIST, format!("/meta/aksClusters?cloudCredentialId={}", escaped(id))).await?;
                let cluster = |item: &Value| {
                    let [name, resource_group, resource_location] =
                        ["clusterName", "resourceGroup", "location"].map(|key| item.text(key).to_owned());
                    let aks = Aks { name, resource_group, resource_location, credential: id.clone() };
                    found(&aks.name, &aks.resource_location, Node::of(&aks))
                };
                Ok(list.as_array().into_iter().flatten().map(cluster).collect())
            }
            Cloud::Ack => {
                const PAGE_SIZE: usize = 50;
                let query =
                    format!("cloudCredentialId={}&regionId={}&pageSize={PAGE_SIZE}", escaped(id), escaped(place));
                let cluster = |item: &Value| {
                    let [name, cluster_id] = ["name", "cluster_id"].map(|key| item.text(key).to_owned());
                    let ack = Ack { name, cluster_id, region: place.into(), credential: id.clone() };
                    found(&ack.name, place, Node::of(&ack))
                };
                let mut clusters = Vec::new();
                for number in 1.. {
                    let page =
                        self.client().get(LIST, format!("/meta/alibabaClusters?{query}&pageNumber={number}")).await?;
                    clusters.extend(page.items("clusters").iter().map(cluster));
                    if page.items("clusters").len() < PAGE_SIZE {
                        break;
                    }
                }
                Ok(clusters)
            }
            Cloud::Gke => {
                // Google reads the location `-` as all zones and regions.
                let path =
                    format!("/meta/gkeClusters?cloudCredentialId={}&projectId={}&zone=-", escaped(id), escaped(place));
                let cluster = |item: &Value| {
                    let (name, location) = (item.text("name"), item.text("location"));
                    let mut gke =
                        Gke { name: name.into(), project_id: place.into(), credential: id.clone(), ..Gke::default() };
                    // A region is `europe-west4`, and its zones are `europe-west4-a` and so on.
                    *(if location.matches('-').count() > 1 { &mut gke.zone } else { &mut gke.region }) =
                        location.into();
                    found(name, location, Node::of(&gke))
                };
                Ok(self.client().get(LIST, path).await?.items("clusters").iter().map(cluster).collect())
            }
        }
    }
}
