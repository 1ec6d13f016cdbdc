//! A creation makes one cluster, takes no one else's for its own, and checks what it refers to.

use base64::{Engine, prelude::BASE64_STANDARD};
use drover_core::bulk::{Batch, Verdict};
use drover_model::{record::State, secrets_file::Secrets};
use drover_ops::{
    Consents, Error, Rancher,
    change::{Choices, Ending, NoRecords},
    import,
};

use crate::{
    apply,
    fake::{Call, Fake, Fault, User},
    prepare, run,
};

const SHOP: &str = "clusters: [{name: shop, route: import}]";

async fn import(rancher: &Rancher, csv: &str) -> import::Outcome {
    let proposal = import::prepare(rancher, Batch::read(csv).unwrap(), &Secrets::default()).await.unwrap();
    import::run(rancher, proposal, Consents::default(), &|_| {}).await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_lost_answer_makes_no_second_cluster() {
    for user in [User::Admin, User::Ada] {
        let fake = Fake::with(0);
        let rancher = fake.connect(user).await;
        fake.fail(Call::is_write, &[Fault::LostRequest, Fault::LostAnswer]);
        let outcome = apply(&rancher, SHOP, &Choices::default(), &NoRecords).await.unwrap();
        assert_eq!((outcome.tally().as_str(), fake.world().clusters.len()), ("1 created", 1));
    }
}

#[tokio::test(start_paused = true)]
async fn someone_elses_cluster_of_the_same_name_is_not_taken_as_made() {
    let (fake, choices) = (Fake::with(0), Choices::default());
    let (admin, ada) = (fake.connect(User::Admin).await, fake.connect(User::Ada).await);
    let proposal = prepare(&admin, SHOP, "", &choices, &NoRecords).await.unwrap();
    apply(&ada, SHOP, &choices, &NoRecords).await.unwrap();
    let cluster = run(&admin, &proposal, &choices, &NoRecords).await.unwrap().clusters.remove(0);
    assert_eq!(
        (cluster.state, cluster.error, cluster.saved),
        (State::Refused, Some(Error::NameTaken("shop".into())), None)
    );
}

#[tokio::test(start_paused = true)]
async fn two_imports_at_once_do_not_both_succeed() {
    let fake = Fake::with(0);
    let (admin, ada) = (fake.connect(User::Admin).await, fake.connect(User::Ada).await);
    let outcomes = tokio::join!(import(&admin, "name\na\nb"), import(&ada, "name\na\nb"));
    assert_eq!(fake.world().clusters.len(), 4);
    assert!(matches!(outcomes.1.error, Some(Error::Duplicates(_))) && outcomes.1.shortfall().is_some());
}

#[tokio::test(start_paused = true)]
async fn a_workspace_that_does_not_exist_is_refused_everywhere_or_reported_as_not_checked() {
    let (fake, choices) = (Fake::with(0), Choices::default());
    let (admin, ada) = (fake.connect(User::Admin).await, fake.connect(User::Ada).await);
    let file = "clusters: [{name: shop, route: import, fleetWorkspaceName: typo}]";
    let refusal = prepare(&admin, file, "", &choices, &NoRecords).await.unwrap_err().to_string();
    assert!(refusal.contains("no Fleet workspace `typo`"), "{refusal}");
    assert_eq!(import(&admin, &format!("version: 1\n{file}")).await.rows.count(Verdict::Invalid), 1);
    let schedule = prepare(&ada, file, "", &choices, &NoRecords).await.unwrap().schedule(&choices).unwrap();
    assert!(schedule.review().not_checked.concat().contains("`typo`, so it may not exist"));
    assert_eq!(fake.world().writes(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_new_registry_password_is_rotated_once() {
    let (fake, choices) = (Fake::with(0), Choices::default());
    let store = crate::store::Store::default();
    let rancher = fake.connect(User::Admin).await;
    let file = "clusters: [{name: shop, route: import, registry: {url: mirror.example.com}}]";
    for (password, has_changed) in [("first", true), ("second", true), ("second", false)] {
        let secrets =
            format!("allClusters: {{registries: {{mirror.example.com: {{username: me, password: {password}}}}}}}");
        let proposal = prepare(&rancher, file, &secrets, &choices, &store).await.unwrap();
        let outcome = run(&rancher, &proposal, &choices, &store).await.unwrap();
        assert_eq!((outcome.is_success(), outcome.ending() != Ending::Unchanged), (true, has_changed), "{password}");
        let secret = fake.world().secrets.values().next().unwrap().clone();
        let config = BASE64_STANDARD.decode(secret["data"][".dockerconfigjson"].as_str().unwrap()).unwrap();
        assert!(String::from_utf8(config).unwrap().contains(&BASE64_STANDARD.encode(format!("me:{password}"))));
    }
    let undone = crate::undo(&rancher, "", &store).await.unwrap();
    assert!(!undone.is_success() && undone.clusters[0].detail.contains("registry password stays"));
}
