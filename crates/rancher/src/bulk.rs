//! Creates many clusters in waves, and fetches what brings their agents.
//!
//! These waves only spare a Rancher that refuses everything. Those of a rollout wait for agents, and a new cluster has none.

use std::cell::RefCell;

use drover_core::{
    plan::{Change, Observed},
    render::File,
};

use crate::{Error, Rancher, Result, Saved, client::Job};

/// How many clusters are tried alone before Rancher is taken to refuse them all.
const LONE_TRIES: usize = 3;
const WAVE: usize = 250;

impl Rancher {
    /// Creates clusters, alone until one has been made and then in waves, and reports each as it ends.
    ///
    /// # Errors
    /// Rancher is lost or refuses everything, so the rest were not tried; or [`Error::Duplicates`].
    pub async fn create_all(
        &self,
        changes: Vec<Change>,
        report: &mut dyn FnMut(&Change, Result<Observed, String>),
    ) -> Result<()> {
        let mut created = Vec::new();
        let mut note = |change: &Change, result: Result<Observed, String>| {
            created.extend(result.is_ok().then(|| change.name().to_owned()));
            report(change, result);
        };
        self.create_in_waves(changes, &mut note).await?;
        self.check_unique(&created).await
    }

    async fn create_in_waves(
        &self,
        mut changes: Vec<Change>,
        report: &mut dyn FnMut(&Change, Result<Observed, String>),
    ) -> Result<()> {
        let (total, mut tried, mut created) = (changes.len(), 0, 0);
        while tried < total {
            if created == 0 && tried > 0 {
                // Neighbours tend to share a fault, and a few of them must not hold up every run.
                changes.swap(tried, tried + (total - tried - 1) / tried);
            }
            let end = total.min(tried + if created == 0 { 1 } else { WAVE });
            let (wave, before, mut is_logged_out) = (&changes[tried..end], created, false);
            let mut note = |index: usize, saved: Result<Saved>| {
                tried += 1;
                created += usize::from(saved.is_ok());
                is_logged_out |= matches!(saved, Err(Error::LoginExpired(_)));
                report(&wave[index], saved.map(|saved| saved.cluster).map_err(|error| error.to_string()));
            };
            self.apply_all(wave, &|| false, &mut note).await;
            let is_hopeless = is_logged_out || tried < end || created == before && tried >= LONE_TRIES;
            if is_hopeless && tried < total {
                let rest = total - tried;
                return Err(Error::Unfinished(format!("Rancher takes no more clusters, so {rest} were not tried")));
            }
        }
        Ok(())
    }

    /// The manifest or the node commands of each cluster, with the context that came with it, in the same order.
    /// It reports each cluster as it ends, with the error of one that is left out.
    pub async fn install_all(
        &self,
        clusters: &[(Observed, String)],
        report: &mut dyn FnMut(&Observed, Option<Error>),
    ) -> Vec<(File, String)> {
        let state = &RefCell::new((vec![None; clusters.len()], report));
        let fetch = |index: usize| -> Job<'_> {
            Box::pin(async move {
                let (cluster, context) = &clusters[index];
                let fetched = self.install(cluster).await;
                let (files, report) = &mut *state.borrow_mut();
                report(cluster, fetched.map(|install| files[index] = Some((install.file, context.clone()))).err());
            })
        };
        self.client().several(clusters.len(), &fetch).await;
        state.borrow_mut().0.drain(..).flatten().collect()
    }
}
