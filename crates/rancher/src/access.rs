//! Who the user is, and what they may do.

use drover_model::{rancher::Lookup, text::json::Json};

use crate::{Rancher, Result, client::escaped, read::MANAGEMENT_CLUSTERS};

/// A user of Rancher.
#[derive(Clone, Debug, PartialEq)]
pub struct User {
    /// Their id, such as `u-b4qkhsnliz`.
    pub id: String,
    /// Their login, or else their name for people, or else their id.
    pub name: String,
}

impl Rancher {
    /// The user whose login this is, if Rancher says.
    ///
    /// # Errors
    /// Rancher cannot be reached.
    pub async fn user(&self) -> Result<Option<&User>> {
        if let Some(known) = self.known_user().get() {
            return Ok(known.as_ref());
        }
        let users = self.client().look_up("find out who you are", "/v3/users?me=true".into()).await?;
        let me = users.found().and_then(|users| users.items("data").iter().find(|user| user["me"] == true));
        let user = me.map(|me| {
            let name = ["username", "name", "id"].into_iter().map(|key| me.text(key)).find(|name| !name.is_empty());
            User { id: me.text("id").into(), name: name.unwrap_or_default().into() }
        });
        Ok(self.known_user().get_or_init(|| user).as_ref())
    }

    /// Whether the user sees every cluster, as an administrator does.
    ///
    /// # Errors
    /// Rancher cannot be reached.
    pub async fn sees_all_clusters(&self) -> Result<bool> {
        if !self.context().reaches_local {
            return Ok(false);
        }
        let list = self.client().look_up("check your rights", format!("{MANAGEMENT_CLUSTERS}?limit=1")).await?;
        Ok(list.found().is_some())
    }

    /// Whether the user may change a cluster. Steve gives the link `update` only to those who have that right, while
    /// Norman gives it to members too. On 2.10 Steve gives it to whoever may change any cluster.
    ///
    /// # Errors
    /// Rancher cannot be reached.
    pub async fn may_edit(&self, id: &str) -> Result<bool> {
        let cluster = self
            .client()
            .look_up("check your rights", format!("/v1/management.cattle.io.clusters/{}", escaped(id)))
            .await?;
        Ok(matches!(cluster, Lookup::Found(cluster) if cluster.has("links.update")))
    }
}
