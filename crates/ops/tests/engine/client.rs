//! Retries, pauses and deadlines, and reading past a stale cache.

use std::{cell::RefCell, time::Duration};

use drover_ops::{Depth, Observation};
use serde_json::json;
use tokio::time::{Instant, timeout};

use crate::fake::{Fake, Fault, User, id};

#[tokio::test(start_paused = true)]
async fn a_read_is_tried_five_times_with_growing_pauses() {
    let fake = Fake::with(1);
    let rancher = fake.connect(User::Admin).await;
    fake.fail(|_| true, &[Fault::Status(503), Fault::LostRequest, Fault::Status(500), Fault::LostAnswer]);
    rancher.settings_of(&id(0)).await.unwrap();
    let pauses: Vec<u128> =
        fake.calls().windows(2).map(|pair| (pair[1].time - pair[0].time).as_millis() / 100).collect();
    assert_eq!(pauses, [2, 4, 8, 16]);

    for (fault, tries, message) in [
        (Fault::Status(503), 5, "overloaded or unavailable"),
        (Fault::Slow(Duration::from_secs(600)), 5, "no answer within a minute"),
        (Fault::Status(403), 1, "ask an administrator"),
        (Fault::LoggedOut, 1, "log in again"),
        (Fault::RetryAfter(3600), 1, "try again later"),
    ] {
        fake.script(move |_| Some(fault));
        let error = rancher.settings_of(&id(0)).await.unwrap_err().to_string();
        assert!(error.contains(message) && fake.calls().len() == tries, "{fault:?}: {error}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_pause_that_rancher_asks_for_holds_every_request() {
    let fake = Fake::with(2);
    let rancher = fake.connect(User::Admin).await;
    fake.fail(|_| true, &[Fault::RetryAfter(30)]);
    let start = Instant::now();
    let later = async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        rancher.settings_of(&id(1)).await
    };
    let first = id(0);
    tokio::try_join!(rancher.settings_of(&first), later).unwrap();
    assert_eq!(fake.calls().iter().map(|call| (call.time - start).as_secs()).collect::<Vec<_>>(), [0, 30, 30]);
}

#[tokio::test(start_paused = true)]
async fn a_stale_list_is_corrected() {
    for user in [User::Admin, User::Ada] {
        let fake = Fake::with(3);
        let rancher = fake.connect(user).await;
        let cached = fake.world().clusters.values().take(2).cloned().collect();
        fake.world().stale_list = Some(cached);
        fake.world().clusters.remove(&id(0));
        fake.world().meddle(1, &json!({"spec": {"displayName": "renamed"}}));
        let clusters = rancher.clusters(Depth::Settings).await.unwrap();
        assert_eq!(clusters.iter().map(|cluster| cluster.name()).collect::<Vec<_>>(), ["renamed", "site-2"]);
    }
}

#[tokio::test(start_paused = true)]
async fn an_object_of_the_wrong_shape_is_an_error_and_not_empty() {
    let fake = Fake::with(1);
    fake.world().meddle(0, &json!({"status": {"conditions": "none"}}));
    let error = fake.connect(User::Admin).await.cluster(&id(0)).await.unwrap_err().to_string();
    assert!(error.contains("status.conditions"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn a_cluster_that_cannot_be_read_is_reported_as_stale_until_it_can() {
    let fake = Fake::with(1);
    let (rancher, news) = (fake.connect(User::Admin).await, RefCell::new(Vec::new()));
    let start = Instant::now();
    fake.script(move |call| (10..20).contains(&(call.time - start).as_secs()).then_some(Fault::Status(503)));
    let mut note = |observation: Observation<'_>| news.borrow_mut().push(matches!(observation, Observation::Seen(..)));
    timeout(Duration::from_secs(40), rancher.observe(&id(0), None, &mut note)).await.unwrap_err();
    news.borrow_mut().dedup();
    assert_eq!(news.take(), [true, false, true]);
}
