//! The standard user: the one whose token was given, or a throwaway one.

use anyhow::{Context, Result, ensure};
use drover_model::text::json::Json;
use drover_testbed::Method;
use serde_json::json;

use crate::{
    rancher::{CLUSTERS, Rancher},
    suite::random_hex,
    wait::Pace,
};

/// Makes a standard user of this name, and gives a token of theirs.
pub async fn create(rancher: &Rancher, name: &str, pace: Pace) -> Result<String> {
    let password = random_hex::<16>()?;
    let user = json!({"username": name, "password": password, "enabled": true, "mustChangePassword": false});
    let user = rancher.api.post("/v3/users", &user).await?;
    rancher.api.post("/v3/globalrolebindings", &json!({"globalRoleId": "user", "userId": user["id"]})).await?;

    let anonymous = rancher.with_token("").await?;
    let login = json!({"type": "localProvider", "username": name, "password": password, "responseType": "json"});
    let log_in = async || {
        // Older releases have only the second address, and newer ones may have turned it off.
        match anonymous.post("/v1-public/login", &login).await {
            Ok(session) if session.has("token") => Ok(session),
            _ => anonymous.post("/v3-public/localProviders/local?action=login", &login).await,
        }
    };
    let token = pace.until("the new user's login", log_in).await?.text("token").to_owned();

    let api = rancher.with_token(&token).await?;
    let may_create = async || {
        let schema = api.get("/v3/schemas/cluster").await?;
        ensure!(schema.items("collectionMethods").contains(&json!("POST")), "they may not create clusters");
        Ok(())
    };
    pace.until("the new user's rights", may_create).await?;
    Ok(token)
}

/// Deletes any user of this name. Rancher deletes their bindings and tokens.
pub async fn remove(rancher: &Rancher, name: &str) -> Result<()> {
    let users = rancher.api.find(&format!("/v3/users?username={name}")).await?.unwrap_or_default();
    for user in users.items("data").iter().filter(|user| user["username"] == name) {
        let path = format!("/v3/users/{}", user.text("id"));
        rancher.api.delete(&path).await.with_context(|| format!("the user {name} is left in Rancher"))?;
    }
    Ok(())
}

/// With a second administrator's token, the owner's journeys would pass without testing an owner.
pub async fn check(rancher: &Rancher, token: &str) -> Result<()> {
    let api = rancher.with_token(token).await?;
    api.get("/v3/clusters").await.context("Rancher refuses the standard user's token")?;
    let local = api.send(Method::GET, &format!("{CLUSTERS}/local"), None).await?;
    ensure!(local.status == 403, "DROVER_LIVE_OWNER_TOKEN must be of a user who has no access to `local`");
    Ok(())
}
