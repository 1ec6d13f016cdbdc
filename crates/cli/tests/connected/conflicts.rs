//! Editing as the page does, while someone else edits too.

use drover_core::plan::{Change, Keep};
use drover_model::{
    draft::Draft,
    rancher::Observed,
    secrets_file::ClusterSecrets,
    setting::Setting,
    text::json::Json,
    tree::{self, Node},
};
use drover_ops::{Consents, Error, Rancher, Saved, change};
use drover_testbed::{Effect, Fault, Moment, Version};
use serde_json::json;

use crate::bed::{Bed, User::*, on_both_versions, options};

const AGENT: &str = "spec.clusterAgentDeploymentCustomization";

on_both_versions!(no_edit_is_lost);

async fn no_edit_is_lost(version: Version) {
    let bed = Bed::start(options(version)).await;
    let tolerate = |key: &str| json!([{"key": key, "operator": "Exists"}]);
    let meddle = async |settings| bed.meddle("c-shpus", json!({"clusterAgentDeploymentCustomization": settings})).await;
    let stored = async || {
        // Norman stores a removal as `null`.
        let mut settings = bed.cluster("c-shpus").await.at(AGENT).clone();
        settings.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        settings
    };
    let mine = [("clusterAgent", "{appendTolerations: [{key: mine, operator: Exists}]}"), ("description", "Mine")];
    for user in [Admin, Restricted] {
        let rancher = bed.rancher(user).await;
        assert_eq!(rancher.context().reaches_local, user == Admin);

        // Another setting of the same agent is no conflict, and an undo leaves it too.
        let change = edit(&rancher, &rancher.cluster("c-shpus").await.unwrap(), &mine);
        meddle(json!({"overrideAffinity": {}})).await;
        let saved = save(&rancher, &change).await.unwrap();
        assert_eq!(stored().await, json!({"appendTolerations": tolerate("mine"), "overrideAffinity": {}}));
        save(&rancher, &saved.undo.unwrap()).await.unwrap();
        assert_eq!(stored().await, json!({"overrideAffinity": {}}));

        for winner in ["theirs", "mine"] {
            let change = edit(&rancher, &rancher.cluster("c-shpus").await.unwrap(), &mine);
            meddle(json!({"appendTolerations": tolerate("theirs")})).await;
            let Err(Error::Conflict(conflict)) = save(&rancher, &change).await else { panic!("no conflict") };
            let [clash] = &conflict.clashes[..] else { panic!("{conflict}") };
            assert!(
                clash.base.is_empty() && clash.theirs.contains("theirs") && clash.mine.contains("mine"),
                "{clash:?}"
            );
            assert_eq!(bed.cluster("c-shpus").await.text("spec.description"), "");
            let keep = |_: &_| if winner == "theirs" { Keep::Theirs } else { Keep::Mine };
            let saved = save(&rancher, &conflict.resolve(keep)).await.unwrap();
            assert_eq!(stored().await["appendTolerations"], tolerate(winner));
            assert_eq!(bed.cluster("c-shpus").await.text("spec.description"), "Mine");

            // In a form, what was loaded and is now missing is removed.
            let emptied = edit(&rancher, &saved.cluster, &[("clusterAgent", ""), ("description", "")]);
            save(&rancher, &emptied).await.unwrap();
            bed.settle().await;
            assert!(!bed.cluster("c-shpus").await.has("status.appliedClusterAgentDeploymentCustomization"));
        }
    }

    // Norman has no guard, so a write in the same moment can only be reported.
    let rancher = bed.rancher(Restricted).await;
    let change = edit(&rancher, &rancher.cluster("c-shpus").await.unwrap(), &mine);
    let during_write = async |moment, spec| {
        bed.testbed.inject(Fault::new(Effect::Hold(moment)).on("PUT", "/v3/clusters").times(1));
        let interfere = async {
            bed.testbed.held().await;
            bed.meddle("c-shpus", spec).await;
            bed.testbed.release();
        };
        tokio::join!(save(&rancher, &change), interfere).0
    };
    let saved = during_write(Moment::Before, json!({"agentEnvVars": [{"name": "TZ", "value": "UTC"}]})).await.unwrap();
    assert_eq!(saved.changed_by_others.iter().map(Setting::to_string).collect::<Vec<_>>(), ["agentEnvVars"]);
    save(&rancher, &saved.undo.unwrap()).await.unwrap();
    let error = during_write(Moment::After, json!({"description": "Theirs"})).await.unwrap_err();
    assert!(error.to_string().contains("does not have description as you gave it"), "{error}");
}

pub async fn save(rancher: &Rancher, edit: &Change) -> Result<Saved, Error> {
    let proposal = change::prepare_edit(rancher, edit).await?;
    let mut outcome = change::save(rancher, &proposal, Consents { accepts_risks: true, ..Consents::default() }).await?;
    let cluster = outcome.clusters.remove(0);
    cluster.saved.ok_or_else(|| cluster.error.unwrap())
}

fn edit(rancher: &Rancher, base: &Observed, values: &[(&str, &str)]) -> Change {
    let mut draft = base.draft();
    for (key, yaml) in values {
        let path = Draft::cluster_path(0).key(key);
        match tree::parse(yaml).unwrap() {
            Node::Map(parts) => parts.into_iter().for_each(|(part, value)| draft.set(&path.key(&part), value)),
            value => draft.set(&path, value),
        }
    }
    let inventory = draft.validate_for(rancher.server()).unwrap();
    Change::edit(rancher.context(), base, &inventory.clusters()[0], &ClusterSecrets::default()).unwrap()
}
