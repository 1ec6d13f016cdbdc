//! Choices that Rancher can list, so that the user need not type them: cloud clusters and Kubernetes releases.

use drover_model::file::Cloud;
use drover_ops::{CloudCluster, CloudCredential, Release};

use super::{Connection, Work};
use crate::{form::Slot, ui::*};

/// Fills the cloud's block at `at` from a credential and a cluster that it can see. `name` follows unless it was typed.
pub fn cloud_picker(cloud: Cloud, at: Slot, name: Slot) -> View {
    let connection = Connection::get();
    let credentials = RwSignal::new(None::<Vec<CloudCredential>>);
    let work = Work::new(Box::new(move || {
        let rancher = connection.rancher();
        Box::pin(async move {
            let mut found = rancher.cloud_credentials().await?;
            found.retain(|credential| credential.cloud == cloud);
            credentials.set(Some(found));
            Ok(())
        })
    }));
    let (credential, chosen) = (at.key("credential"), at.key("credential").text());
    let content = move || match credentials.get() {
        None => ().into(),
        Some(all) if all.is_empty() => banner(
            "warning",
            "You have no credential for this cloud. Add one in Rancher, under Cluster Management, Cloud Credentials.",
        ),
        Some(all) => {
            let options = all.iter().map(|found| (found.id.clone(), found.name.clone())).collect();
            let list = move || {
                all.iter()
                    .find(|found| found.id == chosen.get())
                    .map(|found| clusters(connection, found.clone(), at, name))
            };
            (picker("Cloud credential", options, chosen).on_change(move |id| credential.set_text(&id)), live(list))
                .into()
        }
    };
    (work.view("Reading your cloud credentials…"), live(content)).into()
}

fn clusters(connection: Connection, credential: CloudCredential, at: Slot, name: Slot) -> View {
    let typed = RwSignal::new(credential.default_place.clone());
    let (place, found) = (RwSignal::new(credential.default_place.clone()), RwSignal::new(None::<Vec<CloudCluster>>));
    let place_label = credential.place_label();
    let work = Work::new(Box::new(move || {
        let (rancher, credential, place) = (connection.rancher(), credential.clone(), place.get());
        found.set(None);
        Box::pin(async move {
            if place_label.is_none() || !place.is_empty() {
                found.set(Some(drover_ops::unregistered_cloud_clusters(&rancher, &credential, &place).await?));
            }
            Ok(())
        })
    }));
    let search = move || place.set(typed.get_untracked().trim().into());
    let list = move || match found.get() {
        None => ().into(),
        Some(all) if all.is_empty() => {
            banner("warning", "This credential sees no cluster there that Rancher does not have already.")
        }
        Some(all) => {
            let options = all
                .iter()
                .enumerate()
                .map(|(index, cluster)| (index.to_string(), format!("{} ({})", cluster.name, cluster.location)))
                .collect();
            let identities: Vec<_> = all.iter().map(|cluster| cluster.identity.clone()).collect();
            let chosen = memo(move || {
                at.with(|own| identities.iter().position(|known| known == own))
                    .map(|index| index.to_string())
                    .unwrap_or_default()
            });
            let choose = move |index: String| {
                let Some(cluster) = index.parse().ok().and_then(|index: usize| all.get(index)) else { return };
                // The arrow keys choose every cluster on the way, so a name that came from the list follows the choice.
                let (own, last) = (name.peek(), at.peek());
                let is_from_list =
                    all.iter().any(|other| other.identity == last && other.name.eq_ignore_ascii_case(own.as_str()));
                at.set(cluster.identity.clone());
                if own.as_str().is_empty() || is_from_list {
                    name.set_text(&cluster.name.to_ascii_lowercase());
                }
            };
            picker("Cluster to register", options, chosen).on_change(choose)
        }
    };
    let form = place_label.map(|label| inline_form(text_input(label, "", typed), "List clusters", search));
    (form, work.view("Asking the cloud…"), live(list)).into()
}

pub fn release_picker(at: Slot) -> View {
    let connection = Connection::get();
    let releases = RwSignal::new(Vec::<Release>::new());
    let work = Work::new(Box::new(move || {
        let rancher = connection.rancher();
        Box::pin(async move {
            releases.set(rancher.releases().await?);
            Ok(())
        })
    }));
    let chosen = at.text();
    let list = move || {
        let title = |release: &Release| {
            format!(
                "{} {}{}",
                release.distribution,
                release.version,
                if release.is_default { " (Rancher's default)" } else { "" }
            )
        };
        let options = releases.read().iter().map(|release| (release.version.clone(), title(release))).collect();
        picker("Kubernetes release", options, chosen).on_change(move |version| at.set_text(&version))
    };
    div("stack", (live(list), work.view("Reading Rancher's releases…")))
}
