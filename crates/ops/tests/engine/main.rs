//! The client and the use cases, on a scripted Rancher with a fake clock. Waits of minutes take no time here.

mod changes;
mod client;
mod creation;
mod fake;
mod model;
mod records;
mod store;

use drover_core::plan::Change;
use drover_model::{
    draft::Draft,
    rancher::Observed,
    record::Scope,
    secrets_file::{ClusterSecrets, Secrets},
    tree,
};
use drover_ops::{
    Consents, Rancher, Result,
    change::{self, Choices, File, Outcome, Proposal, RecordStore, Run},
};

const ACCEPT: Consents = Consents { accepts_risks: true, allows_no_node: false, has_other_cause: false };

/// A cluster file whose one profile gives every cluster these settings.
fn everywhere(settings: &str) -> String {
    format!("profiles: [{{name: all, selector: '', {settings}}}]")
}

fn toleration(key: &str) -> String {
    format!("clusterAgent: {{appendTolerations: [{{key: {key}, operator: Exists}}]}}")
}

/// The proposal of a cluster file, which is given without its `version`.
async fn prepare(
    rancher: &Rancher,
    file: &str,
    secrets: &str,
    choices: &Choices,
    store: &dyn RecordStore,
) -> Result<Proposal> {
    let inventory = Draft::parse(&format!("version: 1\n{file}"))?.validate_for(rancher.server())?;
    let secrets = Secrets::parse(secrets, Some(&inventory), &|_| None)?;
    let scope = Scope { file: Some("clusters.yaml".into()), ..Scope::default() };
    change::prepare_file(
        rancher,
        File { inventory: &inventory, secrets: &secrets, scope: &scope },
        choices,
        store,
        &|_| {},
    )
    .await
}

async fn run(rancher: &Rancher, proposal: &Proposal, choices: &Choices, store: &dyn RecordStore) -> Result<Outcome> {
    Run::new(rancher, proposal, proposal.schedule(choices)?, ACCEPT)?.go(store, &|_| {}).await
}

async fn apply(rancher: &Rancher, file: &str, choices: &Choices, store: &dyn RecordStore) -> Result<Outcome> {
    run(rancher, &prepare(rancher, file, "", choices, store).await?, choices, store).await
}

async fn undo(rancher: &Rancher, secrets: &str, store: &dyn RecordStore) -> Result<Outcome> {
    let proposal = change::prepare_undo(rancher, &Secrets::parse(secrets, None, &|_| None)?, store).await?;
    run(rancher, &proposal, &Choices::default(), store).await
}

async fn resume(rancher: &Rancher, secrets: &str, store: &dyn RecordStore) -> Result<Outcome> {
    let proposal = change::prepare_resume(rancher, &Secrets::parse(secrets, None, &|_| None)?, store, &|_| {}).await?;
    run(rancher, &proposal, &Choices::default(), store).await
}

/// The edit that a form makes when these settings are typed over those of `base`.
fn edit(rancher: &Rancher, base: &Observed, settings: &str) -> Change {
    let mut draft = base.draft();
    for (key, value) in tree::parse(&format!("{{{settings}}}")).unwrap().entries() {
        draft.set(&Draft::cluster_path(0).key(key), value.clone());
    }
    let inventory = draft.validate_for(rancher.server()).unwrap();
    Change::edit(rancher.context(), base, &inventory.clusters()[0], &ClusterSecrets::default()).unwrap()
}

async fn save(rancher: &Rancher, edit: &Change, consents: Consents) -> Result<Outcome> {
    change::save(rancher, &change::prepare_edit(rancher, edit).await?, consents).await
}
