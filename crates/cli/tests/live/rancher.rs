//! The Rancher under test, as its administrator sees it.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use drover_model::text::json::Json;
use serde_json::Value;

use crate::{
    api::{self, Api},
    settings::Target,
    wait::Pace,
};

pub const CLUSTERS: &str = "/apis/management.cattle.io/v3/clusters";
/// The name that the exports' READMEs give to the context of Rancher's own cluster.
pub const LOCAL: &str = "LOCAL";

pub struct Rancher {
    /// Its root is also the Kubernetes API of `local`, which no cache of Rancher's stands in front of.
    pub api: Api,
    pub url: String,
    pub ca_file: Option<PathBuf>,
    pub admin_token: String,
    pub version: String,
    pace: Pace,
}

impl Rancher {
    pub async fn open(target: &Target, pace: Pace) -> Result<Self> {
        let Target { url, ca_file, admin_token, .. } = target;
        let api = Api::open(&api::rancher_kubeconfig(LOCAL, url, ca_file.as_deref(), admin_token)).await?;
        let local = api.get(&format!("{CLUSTERS}/local")).await;
        local.with_context(|| format!("cannot read `local` at {url}; DROVER_LIVE_TOKEN must be an administrator's"))?;
        let version = api.get("/rancherversion").await?.text("Version").to_owned();
        Ok(Self { api, url: url.clone(), ca_file: ca_file.clone(), admin_token: admin_token.clone(), version, pace })
    }

    /// The same Rancher with another token, or with none.
    pub async fn with_token(&self, token: &str) -> Result<Api> {
        Api::open(&api::rancher_kubeconfig(LOCAL, &self.url, self.ca_file.as_deref(), token)).await
    }

    /// A kubeconfig that reaches `local` through Rancher, as one that an administrator downloads does.
    pub fn local_kubeconfig(&self) -> Value {
        let url = format!("{}/k8s/clusters/local", self.url);
        api::rancher_kubeconfig(LOCAL, &url, self.ca_file.as_deref(), &self.admin_token)
    }

    pub async fn setting(&self, name: &str) -> Result<String> {
        let setting = self.api.get(&format!("/apis/management.cattle.io/v3/settings/{name}")).await?;
        let field = if setting.text("value").is_empty() { "default" } else { "value" };
        Ok(setting.text(field).to_owned())
    }

    /// The ids of the clusters that show this name.
    pub async fn ids_of(&self, name: &str) -> Result<Vec<String>> {
        let all = self.api.get(CLUSTERS).await?;
        let named = all.items("items").iter().filter(|cluster| cluster.text("spec.displayName") == name);
        Ok(named.map(|cluster| cluster.text("metadata.name").to_owned()).collect())
    }

    /// The id of the one cluster that shows this name.
    pub async fn id_of(&self, name: &str) -> Result<String> {
        match &self.ids_of(name).await?[..] {
            [id] => Ok(id.clone()),
            ids => bail!("Rancher has {} clusters named {name}: {ids:?}", ids.len()),
        }
    }

    /// Waits for the token in the command that Rancher shows for a cluster.
    pub async fn registration_token(&self, id: &str) -> Result<String> {
        let read = async || {
            let found = self.api.get(&format!("/v3/clusterregistrationtokens/{id}:default-token")).await?;
            ensure!(!found.text("token").is_empty(), "it has no value yet");
            Ok(found.text("token").to_owned())
        };
        self.pace.until("the registration token", read).await
    }

    /// Deletes any cluster of this name, and waits until it is gone.
    pub async fn remove(&self, name: &str) -> Result<()> {
        let remove = async || {
            let ids = self.ids_of(name).await?;
            for id in &ids {
                self.api.delete(&format!("/v3/clusters/{id}")).await?;
            }
            ensure!(ids.is_empty(), "Rancher still has {ids:?}");
            Ok(())
        };
        self.pace.until(&format!("the removal of {name}"), remove).await
    }
}
