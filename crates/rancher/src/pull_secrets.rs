//! Looks at the pull secrets that a change relies on, as far as the user may read them.

use std::collections::HashMap;

use drover_core::{
    Inventory, Problems,
    plan::{Change, PullSecret, json::Json},
    tree::Path,
};

use crate::{Error, Rancher, Result, client::escaped};

/// What came of looking at one Secret.
#[derive(Clone)]
enum Verdict {
    Usable,
    Unusable(String),
    /// The user may not read it. Standard users may only create Secrets.
    Hidden,
}

impl Rancher {
    /// Checks the pull secrets of a plan, except those that its changes create.
    ///
    /// # Errors
    /// Rancher cannot be reached.
    pub async fn check_pull_secrets(&self, inventory: &Inventory, changes: &[Change]) -> Result<Problems> {
        let (mut problems, mut verdicts) = (Problems::default(), HashMap::new());
        for change in changes {
            let cluster = inventory.get(change.name()).map_or_else(Path::root, |cluster| inventory.path_of(cluster));
            let created = change.pull_secret().map(|secret| secret.text("metadata.name"));
            for secret in change.relies_on(self.server()).into_iter().filter(|secret| Some(&*secret.name) != created) {
                if !verdicts.contains_key(&secret) {
                    verdicts.insert(secret.clone(), self.look_at_pull_secret(&secret).await?);
                }
                match &verdicts[&secret] {
                    Verdict::Usable => {}
                    Verdict::Unusable(why) => problems.error(cluster.key("registry"), why),
                    Verdict::Hidden => {
                        let PullSecret { namespace, name, registry } = secret;
                        let message = format!(
                            "you may not read the pull secret {namespace}/{name}, so it was not checked; it must exist and \
                             have an entry for exactly {registry}"
                        );
                        problems.warn(cluster.key("registry"), message);
                    }
                }
            }
        }
        Ok(problems)
    }

    /// Saves the login that comes with a change, and refuses the change if Rancher could not use its pull secrets.
    pub(crate) async fn prepare_pull_secrets(&self, change: &Change) -> Result<()> {
        if let Some(secret) = change.pull_secret() {
            self.ensure("save the registry's login", secrets(secret.text("metadata.namespace")), secret).await?;
        }
        for secret in change.relies_on(self.server()) {
            if let Verdict::Unusable(why) = self.look_at_pull_secret(&secret).await? {
                return Err(Error::Unusable(why));
            }
        }
        Ok(())
    }

    async fn look_at_pull_secret(&self, secret: &PullSecret) -> Result<Verdict> {
        let path = format!("{}/{}", secrets(&secret.namespace), escaped(&secret.name));
        let found = match self.client().get("read a pull secret", path).await {
            Ok(found) => Some(found),
            Err(error) if error.is_forbidden() => return Ok(Verdict::Hidden),
            Err(error) if error.is_unseen() => None,
            Err(error) => return Err(error),
        };
        Ok(secret.check(found.as_ref()).map_or_else(Verdict::Unusable, |()| Verdict::Usable))
    }
}

fn secrets(namespace: &str) -> String {
    format!("/api/v1/namespaces/{}/secrets", escaped(namespace))
}
