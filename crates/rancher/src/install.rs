//! A cluster's registration tokens, and what they unlock: the agent manifest or the node commands.

use std::time::Duration;

use drover_core::install::manifest::{self, Install};
use drover_model::{rancher::Observed, secrets_file::Registration, text::json::Json};
use serde_json::Value;

use crate::{
    Error, Rancher, Result,
    client::{escaped, request},
};

/// Only Steve and Norman fill in a token that newer Ranchers keep in a Secret.
const TOKENS: &str = "/v1/management.cattle.io.clusterregistrationtokens";

/// How long a new cluster's owner may wait for the right to read its tokens. It has taken 7 s.
const RIGHTS_DELAY: Duration = Duration::from_secs(20);

impl Rancher {
    /// Waits for a usable registration token, then gives the node commands of a custom cluster, and else the agent
    /// manifest: Drover's own if Rancher's is the same, and otherwise Rancher's with the difference.
    ///
    /// # Errors
    /// The cluster is being removed, the user does not own it, or Rancher makes no token.
    pub async fn install(&self, cluster: &Observed) -> Result<Install> {
        if cluster.is_removing() {
            return Err(Error::Unusable(format!("Rancher is removing {}", cluster.id())));
        }
        let id = escaped(cluster.id());
        let created = &cluster.management().metadata.creation_timestamp;
        let token = self.poll("make a registration token", async || {
            match self.client().get("read the registration token", format!("{TOKENS}/{id}/default-token")).await {
                Err(error) if error.is_forbidden() && !self.client().is_recent(created, RIGHTS_DELAY) => {
                    Err(Error::Unusable("only a cluster's owners can read its registration token".into()))
                }
                token => Ok(registration(&token?)),
            }
        });
        let token = token.await?;
        if let Some(commands) = manifest::nodes(self.server(), cluster, token.clone()) {
            return Ok(commands);
        }
        let secret = token.token.expose();
        let mut get = request("GET", format!("/v3/import/{secret}_{id}.yaml"), None);
        get.headers.clear();
        let served = self.client().text("fetch the agent manifest", get).await?;
        manifest::agent(self.server(), cluster, token, &served)
            .map_err(|why| Error::Unusable(format!("what Rancher serves is not an agent manifest: {why}")))
    }

    /// Every token that lets an agent call in as this cluster, the running agent's own included.
    ///
    /// # Errors
    /// The user does not own the cluster.
    pub async fn registration_tokens(&self, id: &str) -> Result<Vec<Registration>> {
        let tokens = self.client().list("read the registration tokens", &format!("{TOKENS}/{}?", escaped(id))).await?;
        Ok(tokens.iter().filter(|token| token.text("metadata.namespace") == id).filter_map(registration).collect())
    }
}

fn registration(token: &Value) -> Option<Registration> {
    Registration::parse(token.text("status.token")).ok()
}
