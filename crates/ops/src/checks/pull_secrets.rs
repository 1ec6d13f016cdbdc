//! The pull secrets that changes rely on, as far as the user may read them.

use std::collections::{BTreeSet, HashMap};

use drover_core::plan::{Change, PullSecret};
use drover_model::{rancher::Lookup, secret::Secret};
use drover_rancher::Rancher;

use super::Checked;
use crate::Result;

pub(super) async fn check(rancher: &Rancher, changes: &mut [Change], checked: &mut Checked) -> Result<()> {
    let mut wanted = BTreeSet::new();
    for change in changes.iter() {
        wanted.extend(change.relies_on(rancher.server()).into_iter().map(|secret| (secret.namespace, secret.name)));
        wanted.extend(change.registry_login().map(|login| (login.namespace().to_owned(), login.name().to_owned())));
    }
    let read =
        rancher.client().map_concurrent(&wanted, async |(namespace, name)| rancher.secret(namespace, name).await);
    let stored: HashMap<_, _> = wanted.iter().zip(read.await.into_iter().collect::<Result<Vec<_>, _>>()?).collect();

    for (index, change) in changes.iter_mut().enumerate() {
        let own = change.registry_login().map(|login| (login.namespace().to_owned(), login.name().to_owned()));
        for secret in change.relies_on(rancher.server()) {
            let PullSecret { namespace, name, registry } = &secret;
            let key = (namespace.clone(), name.clone());
            match &stored[&key] {
                _ if own.as_ref() == Some(&key) => {}
                Lookup::Hidden => checked.pass_over(format!(
                    "You may not read the pull secret {namespace}/{name}; it must exist and have an entry for exactly {registry}."
                )),
                found => {
                    if let Err(why) = secret.check(found.found().map(Secret::expose)) {
                        checked.refuse(index, &["registry"], why);
                    }
                }
            }
        }
        let Some((login, key)) = change.registry_login().zip(own) else { continue };
        let differs = match &stored[&key] {
            Lookup::Found(secret) => login.rotated(secret.expose()).is_some(),
            Lookup::Absent => !change.needs_registry_login(),
            Lookup::Hidden | Lookup::NotRead => {
                checked.pass_over(
                    "You may not read pull secrets, so a registry login that Rancher has already is neither compared nor \
                     rotated. To rotate one, name a new Secret under `registry.pullSecrets`."
                        .into(),
                );
                false
            }
        };
        if differs {
            change.rotate_login();
        }
    }
    Ok(())
}
