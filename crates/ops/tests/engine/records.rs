//! One run owns a record at a time, and a record says what happened.

use std::time::Duration;

use drover_model::{
    record::{Pace, State},
    secrets_file::Missing,
};
use drover_ops::{
    Blocker, Error,
    change::{Choices, Ending},
};
use serde_json::json;
use tokio::time::sleep;

use crate::{
    apply, everywhere,
    fake::{Call, Fake, Fault, User, id},
    prepare, resume, run,
    store::Store,
    toleration, undo,
};

#[tokio::test(start_paused = true)]
async fn nothing_else_uses_a_record_while_its_rollout_runs() {
    let (fake, store) = (Fake::with(25), Store::default());
    let (rancher, choices) = (fake.connect(User::Admin).await, Choices::default());
    let [first, second] = ["a", "b"].map(|key| everywhere(&toleration(key)));
    let waiting_at_its_prompt = prepare(&rancher, &second, "", &choices, &store).await.unwrap();
    fake.world().stalled.insert(id(3));
    let others = async {
        sleep(Duration::from_secs(30)).await;
        assert_eq!(undo(&rancher, "", &store).await.unwrap_err(), Error::RecordInUse);
        assert_eq!(apply(&rancher, &second, &choices, &store).await.unwrap_err(), Error::RecordInUse);
        fake.world().stalled.clear();
    };
    let outcome = tokio::join!(apply(&rancher, &first, &choices, &store), others).0.unwrap();
    assert_eq!((outcome.tally().as_str(), fake.world().tolerating("a")), ("25 done", 25));
    assert_eq!(run(&rancher, &waiting_at_its_prompt, &choices, &store).await.unwrap_err(), Error::RecordChanged);
    assert!(undo(&rancher, "", &store).await.unwrap().is_success() && store.newest().is_undone);
    assert_eq!(["a", "b"].map(|key| fake.world().tolerating(key)), [0, 0]);
}

#[tokio::test(start_paused = true)]
async fn a_resumed_run_asks_for_its_secret_and_keeps_its_pace_and_its_clusters() {
    let (fake, store) = (Fake::with(9), Store::default());
    let rancher = fake.connect(User::Ada).await;
    let file = everywhere(
        "clusters: [site-0, site-1, site-2], agentEnvVars: [{name: API_TOKEN, value: hush}, {name: SITE, value: eu}]",
    );
    let choices = Choices { pause_after: Some(1), wave_size: Some(2), wave_timeout: Some(77), ..Choices::default() };
    assert_eq!(apply(&rancher, &file, &choices, &store).await.unwrap().ending(), Ending::Paused);
    let record = store.newest();
    assert_eq!((record.author.as_deref(), record.started.as_deref()), (Some("ada"), Some("2026-05-04T10:42:00Z")));
    assert_eq!(record.describe(), "3 clusters: `agentEnvVars`, from `all`, by `ada`");

    let refusal = resume(&rancher, "", &store).await.unwrap_err();
    assert_eq!(refusal, Blocker::MissingSecret(Missing::Variable("API_TOKEN".into())).into());
    assert!(store.newest().is_open());
    let outcome = resume(&rancher, "allClusters: {variables: {API_TOKEN: hush}}", &store).await.unwrap();
    assert_eq!((outcome.tally().as_str(), fake.world().writes()), ("3 done", 3));
    assert_eq!(fake.world().value(2, "spec.agentEnvVars")[0], json!({"name": "API_TOKEN", "value": "hush"}));
    assert_eq!(store.newest().pace, Some(Pace { wave_size: 2, wave_timeout: 77 }));
    assert!(!store.texts.borrow().concat().contains("hush"));
}

#[tokio::test(start_paused = true)]
async fn an_undo_names_what_remains() {
    let (fake, store) = (Fake::with(3), Store::default());
    let rancher = fake.connect(User::Admin).await;
    let variable = |name: &str, value: &str| json!({"spec": {"agentEnvVars": [{"name": name, "value": value}]}});
    fake.world().meddle(0, &variable("API_TOKEN", "old"));
    apply(&rancher, &everywhere("agentEnvVars: [{name: API_TOKEN, value: new}]"), &Choices::default(), &store)
        .await
        .unwrap();
    fake.world().meddle(1, &variable("THEIRS", "x"));

    let outcome = undo(&rancher, "", &store).await.unwrap();
    assert_eq!(outcome.headline(), "1 of 3 changes taken back; not taken back in full: site-0, site-1");
    assert!(!outcome.is_success() && !store.newest().is_undone);
    let with_new_secret = undo(&rancher, "site-0: {variables: {API_TOKEN: new}}", &store).await.unwrap();
    assert!(with_new_secret.headline().contains("in full: site-0"), "{}", with_new_secret.headline());
    undo(&rancher, "site-0: {variables: {API_TOKEN: old}}", &store).await.unwrap();
    assert_eq!(fake.world().value(0, "spec.agentEnvVars")[0]["value"], "old");
}

#[tokio::test(start_paused = true)]
async fn the_undo_of_a_canary_that_was_cut_off_gives_its_recovery() {
    let (fake, store) = (Fake::with(3), Store::default());
    let rancher = fake.connect(User::Admin).await;
    fake.world().stalled.insert(id(0));
    let file = everywhere("agentEnvVars: [{name: HTTPS_PROXY, value: 'http://bad:80'}]");
    assert_eq!(apply(&rancher, &file, &Choices::default(), &store).await.unwrap().ending(), Ending::Stuck);
    let conditions = json!([{"type": "Ready", "status": "False"}, {"type": "Connected", "status": "False"}]);
    fake.world().meddle(0, &json!({"status": {"conditions": conditions}}));

    let outcome = undo(&rancher, "", &store).await.unwrap();
    assert!(outcome.headline().ends_with("cannot connect until you recover it"), "{}", outcome.headline());
    assert!(outcome.clusters[0].recovery.as_ref().unwrap().contains("HTTPS_PROXY-"));
}

#[tokio::test(start_paused = true)]
async fn one_refused_save_finishes_its_record_and_holds_up_no_later_run() {
    let (fake, store) = (Fake::with(4), Store::default());
    let rancher = fake.connect(User::Ada).await;
    fake.script(|call: &Call| (call.is_write() && call.path.contains(&id(2))).then_some(Fault::Status(403)));
    let outcome = apply(&rancher, &everywhere(&toleration("a")), &Choices::default(), &store).await.unwrap();
    assert_eq!(outcome.headline(), "3 of 4 changes saved; refused: site-2");
    assert!(store.newest().edits.iter().any(|edit| edit.state == Some(State::Refused)));

    fake.world().stalled.insert(id(0));
    let unrelated = everywhere(&format!("clusters: [site-1, site-3], {}", toleration("b")));
    assert_eq!(apply(&rancher, &unrelated, &Choices::default(), &store).await.unwrap().ending(), Ending::Done);
}

#[tokio::test(start_paused = true)]
async fn a_record_of_an_earlier_installation_is_refused() {
    let (fake, store) = (Fake::with(2), Store::default());
    apply(&fake.connect(User::Admin).await, &everywhere(&toleration("a")), &Choices::default(), &store).await.unwrap();
    fake.world().install_uuid = "second".into();
    let refusal = undo(&fake.connect(User::Admin).await, "", &store).await.unwrap_err();
    assert!(refusal.to_string().contains("another installation"), "{refusal}");
}

#[tokio::test(start_paused = true)]
async fn a_record_that_could_not_be_read_again_is_refused_before_any_change() {
    let (fake, store) = (Fake::with(70), Store::default());
    let rancher = fake.connect(User::Admin).await;
    (0..70).for_each(|number| fake.world().meddle(number, &json!({"spec": {"description": "a".repeat(1 << 20)}})));
    let clusters: Vec<String> =
        (0..70).map(|number| format!("{{name: site-{number}, route: existing, description: b}}")).collect();
    let refusal = apply(&rancher, &format!("clusters: [{}]", clusters.join(", ")), &Choices::default(), &store).await;
    assert!(refusal.unwrap_err().to_string().contains("limit of 64 MiB"));
    assert_eq!((fake.world().writes(), store.texts.borrow().len()), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn a_resumed_run_still_names_the_clusters_that_were_left_out() {
    let (fake, store) = (Fake::with(4), Store::default());
    let rancher = fake.connect(User::Admin).await;
    fake.world()
        .meddle(3, &json!({"spec": {"agentEnvVars": [{"name": "HTTPS_PROXY", "value": "http://me:pw@old:80"}]}}));
    let file = everywhere("agentEnvVars: [{name: HTTPS_PROXY, value: 'http://next:80'}]");
    apply(&rancher, &file, &Choices { pause_after: Some(1), ..Choices::default() }, &store).await.unwrap();
    assert_eq!(resume(&rancher, "", &store).await.unwrap().headline(), "3 of 4 changes saved; left out: site-3");
}
