//! The live cluster list, and lists of more than one page.

use std::{cell::RefCell, collections::HashMap, time::Duration};

use drover_core::plan::Summary;
use drover_rancher::{Error, Update};
use drover_testbed::{Effect, Fault, Method, Moment, Options, Version};
use serde_json::json;

use crate::bed::{Bed, CLUSTERS, DEADLINE, User::*, on_both_versions, options};

on_both_versions!(the_list_follows_changes_through_broken_watches);

async fn the_list_follows_changes_through_broken_watches(version: Version) {
    let bed = Bed::start(options(version)).await;
    for (user, visible) in [(Restricted, 4), (Admin, 14)] {
        let rancher = bed.rancher(user).await;
        let (rows, events) = (RefCell::new(HashMap::<String, Summary>::new()), RefCell::new((0, 0)));
        let mut keep = |update| match update {
            Update::All(all) => drop(rows.replace(all.into_iter().map(|row| (row.id.clone(), row)).collect())),
            Update::Changed(row) => {
                events.borrow_mut().0 += 1;
                rows.borrow_mut().insert(row.id.clone(), *row);
            }
            Update::Removed(id) => drop(rows.borrow_mut().remove(&id)),
            Update::Interrupted(_) => events.borrow_mut().1 += 1,
        };
        let rename = async |name: &str| {
            let name = format!("{name}-{visible}");
            bed.meddle("c-shpus", json!({"displayName": name})).await;
            until(|| rows.borrow()["c-shpus"].name == name).await;
        };
        let story = async {
            until(|| rows.borrow().len() == visible).await;
            rename("watched").await;
            assert!(events.borrow().0 > 0, "the change came as an event");
            bed.testbed.stop_watches();
            rename("stopped").await;
            if user == Admin {
                bed.testbed.inject(Fault::new(Effect::Drop(Moment::Before)));
                until(|| {
                    bed.testbed.drop_watches();
                    events.borrow().1 > 0
                })
                .await;
                bed.testbed.clear_faults();
                rename("dropped").await;
                bed.testbed.local().request(Method::DELETE, &format!("{CLUSTERS}/c-lost1"), None).await.unwrap();
                until(|| !rows.borrow().contains_key("c-lost1")).await;
            }
            bed.testbed.inject(Fault::new(Effect::ExpiredToken));
            until(|| {
                bed.testbed.drop_watches();
                false
            })
            .await;
        };
        tokio::select! {
            error = rancher.watch(&mut keep) => assert!(matches!(error, Error::LoginExpired(_)), "{error}"),
            () = story => unreachable!(),
        }
        assert!(rows.borrow()["c-shpus"].name.starts_with(if user == Admin { "dropped" } else { "stopped" }));
        bed.testbed.clear_faults();
    }
}

#[tokio::test]
async fn every_page_of_a_list_is_read() {
    // Settings are listed as clusters are, and 500 of those are much quicker to make.
    let settings = (0..520).map(|number| (format!("a-{number:03}"), "x".into())).collect();
    let bed = Bed::start(Options { settings, samples: 0, ..options(Version::OLDEST) }).await;
    let rancher = bed.rancher(Admin).await;
    assert!(bed.testbed.requests().iter().any(|request| request.url.contains("continue=")));
    assert_eq!((rancher.setting("a-000"), rancher.setting("a-519")), ("x", "x"));
}

async fn until(is_so: impl Fn() -> bool) {
    let poll = async {
        while !is_so() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(DEADLINE, poll).await.expect("the list catches up");
}
