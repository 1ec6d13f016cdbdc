//! What a run says of each cluster, and the guards that every interface gets.

use std::time::Duration;

use drover_core::plan::Keep;
use drover_model::{record::State, text::json::Json};
use drover_ops::{
    Blocker, Consents, Error, Saved,
    change::{self, Choices, Ending, NoRecords},
};
use serde_json::json;

use crate::{
    ACCEPT, apply, edit, everywhere,
    fake::{Call, Fake, Fault, TOLERATIONS, User, id},
    prepare, run, save,
    store::Store,
    toleration,
};

#[tokio::test(start_paused = true)]
async fn a_write_that_another_users_replaces_is_reported() {
    let fake = Fake::with(12);
    let (ada, bob) = (fake.connect(User::Ada).await, fake.connect(User::Bob).await);
    // Bob reads each cluster before Ada writes it, and his write lands after she has read hers back.
    fake.script(|call| (call.user == User::Bob && call.is_write()).then_some(Fault::Slow(Duration::from_millis(300))));
    let at_once = Choices { has_no_waves: true, ..Choices::default() };
    let files = ["ada", "bob"].map(|key| everywhere(&toleration(key)));
    let outcomes =
        tokio::try_join!(apply(&ada, &files[0], &at_once, &NoRecords), apply(&bob, &files[1], &at_once, &NoRecords))
            .unwrap();
    for (key, outcome) in [("ada", &outcomes.0), ("bob", &outcomes.1)] {
        let claimed = outcome.clusters.iter().filter(|cluster| cluster.state.is_saved()).count();
        assert_eq!((claimed, outcome.is_success()), (fake.world().tolerating(key), claimed == 12), "{key}");
    }
    assert!(outcomes.0.headline().contains("overwritten by someone else"), "{}", outcomes.0.headline());
}

#[tokio::test(start_paused = true)]
async fn a_lost_answer_is_settled_by_reading_or_is_called_unknown() {
    for user in [User::Admin, User::Ada] {
        let fake = Fake::with(1);
        let rancher = fake.connect(user).await;
        let change = edit(&rancher, &rancher.cluster(&id(0)).await.unwrap(), "description: one");
        fake.fail(Call::is_write, &[Fault::LostAnswer]);
        assert_eq!(save(&rancher, &change, ACCEPT).await.unwrap().ending(), Ending::Done);
        assert_eq!(fake.world().writes(), 1);

        let change = edit(&rancher, &rancher.cluster(&id(0)).await.unwrap(), "description: two");
        let mut is_down = false;
        fake.script(move |call| {
            is_down |= call.is_write();
            is_down.then_some(Fault::LostAnswer)
        });
        let outcome = save(&rancher, &change, ACCEPT).await.unwrap();
        assert!(!outcome.is_success() && outcome.headline().contains("may have been saved: site-0"));
        fake.script(|_| None);
        let found = Saved::found(rancher.server(), &change, &rancher.cluster(&id(0)).await.unwrap());
        assert!(found.unwrap().undo.is_some());
    }
}

#[tokio::test(start_paused = true)]
async fn a_conflict_can_keep_theirs_mine_or_both() {
    for (keep, keys, ending) in [
        (Keep::Theirs, "theirs", Ending::Unchanged),
        (Keep::Mine, "mine", Ending::NotApplied),
        (Keep::Both, "theirs mine", Ending::NotApplied),
    ] {
        let fake = Fake::with(1);
        let rancher = fake.connect(User::Admin).await;
        let change = edit(&rancher, &rancher.cluster(&id(0)).await.unwrap(), &toleration("mine"));
        let theirs = json!({"appendTolerations": [{"key": "theirs", "operator": "Exists"}]});
        fake.world().meddle(0, &json!({"spec": {"clusterAgentDeploymentCustomization": theirs}}));
        let Err(Error::Conflict(conflict)) = save(&rancher, &change, ACCEPT).await else { panic!("no conflict") };
        let outcome = save(&rancher, &conflict.resolve(|_| keep), ACCEPT).await.unwrap();
        let stored = fake.world().value(0, TOLERATIONS);
        let stored: Vec<&str> = stored.as_array().unwrap().iter().map(|own| own.text("key")).collect();
        assert_eq!((stored.join(" ").as_str(), outcome.ending()), (keys, ending));
        assert_eq!(outcome.headline().starts_with("nothing was saved"), keep == Keep::Theirs);
    }
}

#[tokio::test(start_paused = true)]
async fn a_severe_risk_needs_consent_each_time_and_every_save_is_deployed() {
    let fake = Fake::with(1);
    let rancher = fake.connect(User::Admin).await;
    let tolerations = json!({"appendTolerations": [{"key": "a", "operator": "Exists"}]});
    fake.world().meddle(0, &json!({"spec": {"clusterAgentDeploymentCustomization": tolerations}}));
    let limit = "clusterAgent: {appendTolerations: [{key: a, operator: Exists}], overrideResourceRequirements: {limits: {memory: 16Mi}}}";
    let mut change = edit(&rancher, &rancher.cluster(&id(0)).await.unwrap(), limit);
    // The save, its undo, and the undo of that.
    for is_undo in [false, true, false] {
        assert_eq!(change.is_undo(), is_undo);
        if !is_undo {
            assert_eq!(save(&rancher, &change, Consents::default()).await.unwrap_err(), Blocker::SevereRisks.into());
        }
        let consents = Consents { accepts_risks: !is_undo, ..Consents::default() };
        change = save(&rancher, &change, consents).await.unwrap().clusters.remove(0).saved.unwrap().undo.unwrap();
        let world = fake.world();
        assert_eq!(world.history.last().unwrap().cluster.annotation("io.cattle.agent.force.deploy"), "true");
    }
    assert_eq!(fake.world().writes(), 3);
}

#[tokio::test(start_paused = true)]
async fn placement_that_fits_no_node_or_cannot_be_checked_is_not_passed_over() {
    let fake = Fake::with(1);
    let rancher = fake.connect(User::Admin).await;
    let terms = "nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]";
    let affinity = format!(
        "fleetAgent: {{overrideAffinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{{terms}}}}}}}}}"
    );
    let change = edit(&rancher, &rancher.cluster(&id(0)).await.unwrap(), &affinity);
    assert_eq!(save(&rancher, &change, ACCEPT).await.unwrap_err(), Blocker::NoNode(1).into());

    fake.script(|call| call.path.contains("/nodes").then_some(Fault::Status(500)));
    let proposal = change::prepare_edit(&rancher, &change).await.unwrap();
    let schedule = proposal.schedule(&Choices::default()).unwrap();
    assert!(schedule.general_risks().any(|risk| risk.starts_with("Placement could not be checked")));
    assert_eq!(change::save(&rancher, &proposal, Consents::default()).await.unwrap_err(), Blocker::SevereRisks.into());
    assert_eq!(fake.world().writes(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_canary_that_is_deleted_in_its_wave_is_named_and_left_out() {
    let (fake, store) = (Fake::with(5), Store::default());
    let rancher = fake.connect(User::Admin).await;
    fake.world().stalled.insert(id(0));
    let delete = async {
        tokio::time::sleep(Duration::from_secs(5)).await;
        fake.world().clusters.remove(&id(0));
    };
    let (file, choices, start) = (everywhere(&toleration("a")), Choices::default(), tokio::time::Instant::now());
    let outcome = tokio::join!(apply(&rancher, &file, &choices, &store), delete).0.unwrap();
    assert_eq!(outcome.headline(), "4 of 5 changes saved; left out: site-0");
    assert!(start.elapsed() < Duration::from_secs(60) && !outcome.is_success());
    assert_eq!(store.newest().edits[0].state, Some(State::LeftOut));
}

#[tokio::test(start_paused = true)]
async fn a_cluster_that_the_change_may_have_cut_off_stops_a_run_that_has_no_record_of_it() {
    let fake = Fake::with(3);
    let rancher = fake.connect(User::Admin).await;
    let variables = json!([{"name": "HTTPS_PROXY", "value": "http://proxy:80"}]);
    let conditions = json!([{"type": "Ready", "status": "False"}, {"type": "Connected", "status": "False"}]);
    fake.world().meddle(2, &json!({"spec": {"agentEnvVars": variables}, "status": {"conditions": conditions}}));
    let file = everywhere(&format!("agentEnvVars: {variables}"));
    let refusal = apply(&rancher, &file, &Choices::default(), &NoRecords).await.unwrap_err();
    assert_eq!(refusal, Blocker::CutOff { id: id(2), name: "site-2".into() }.into());
    let skipping = Choices { skip: vec!["site-2".into()], ..Choices::default() };
    assert!(apply(&rancher, &file, &skipping, &NoRecords).await.unwrap().is_success());
}

#[tokio::test(start_paused = true)]
async fn a_profile_that_moves_a_proxy_asks_for_its_login() {
    let fake = Fake::with(2);
    let rancher = fake.connect(User::Admin).await;
    fake.world()
        .meddle(0, &json!({"spec": {"agentEnvVars": [{"name": "HTTPS_PROXY", "value": "http://me:old@proxy:80"}]}}));
    let (file, choices) =
        (everywhere("agentEnvVars: [{name: HTTPS_PROXY, value: 'http://next:80'}]"), Choices::default());
    let proposal = prepare(&rancher, &file, "", &choices, &NoRecords).await.unwrap();
    assert_eq!(format!("{:?}", proposal.comparison().missing_secrets), r#"{ProxyLogin("http://next:80")}"#);
    let outcome = run(&rancher, &proposal, &choices, &NoRecords).await.unwrap();
    assert_eq!(outcome.headline(), "1 of 2 changes saved; left out: site-0");

    let secrets = "allClusters: {proxies: {'next:80': {username: me, password: new}}}";
    let proposal = prepare(&rancher, &file, secrets, &choices, &NoRecords).await.unwrap();
    assert!(run(&rancher, &proposal, &choices, &NoRecords).await.unwrap().is_success());
    assert_eq!(fake.world().value(0, "spec.agentEnvVars")[0]["value"], "http://me:new@next:80");
}

/// Loses the answer to the first write, and then this many requests.
fn lose_a_write_and_its_retries(fake: &Fake, mut lost: usize) {
    let mut has_written = false;
    fake.script(move |call| match has_written {
        false => {
            has_written = call.is_write();
            has_written.then_some(Fault::LostAnswer)
        }
        true => lost.checked_sub(1).map(|left| lost = left).map(|()| Fault::LostRequest),
    });
}

#[tokio::test(start_paused = true)]
async fn a_canary_that_is_found_saved_at_the_end_lets_the_rollout_go_on() {
    let fake = Fake::with(6);
    let rancher = fake.connect(User::Admin).await;
    // Each of the five tries of the change reads five times.
    lose_a_write_and_its_retries(&fake, 25);
    let outcome = apply(&rancher, &everywhere(&toleration("a")), &Choices::default(), &NoRecords).await.unwrap();
    assert_eq!((outcome.ending(), fake.world().tolerating("a")), (Ending::Done, 6));
    assert!(outcome.clusters[0].error.is_none() && outcome.clusters[0].saved.is_some());
}

#[tokio::test(start_paused = true)]
async fn a_cluster_that_the_user_goes_on_without_is_not_written_again() {
    let fake = Fake::with(6);
    let (rancher, choices) = (fake.connect(User::Admin).await, Choices::default());
    let proposal = prepare(&rancher, &everywhere(&toleration("a")), "", &choices, &NoRecords).await.unwrap();
    let run = change::Run::new(&rancher, &proposal, proposal.schedule(&choices).unwrap(), ACCEPT).unwrap();
    fake.script(|call| call.is_write().then_some(Fault::LostRequest));
    assert!(run.go(&NoRecords, &|_| {}).await.unwrap().is_halted());
    fake.script(|_| None);
    run.skip_halting();
    let outcome = run.go(&NoRecords, &|_| {}).await.unwrap();
    assert_eq!(
        (outcome.headline().as_str(), fake.world().tolerating("a")),
        ("5 of 6 changes saved; may have been saved: site-0", 5)
    );
}
