//! The live cluster list, and lists of more than one page.

use std::{cell::RefCell, collections::HashMap, time::Duration};

use drover_core::status::Summary;
use drover_ops::{Depth, RancherError, Update};
use drover_testbed::{Effect, Fault, Method, Moment, Options, Version};
use serde_json::json;

use crate::bed::{Bed, CLUSTERS, DEADLINE, TWINS, User::*, on_both_versions, options};

on_both_versions!(the_list_follows_changes_through_broken_watches);

async fn the_list_follows_changes_through_broken_watches(version: Version) {
    let bed = Bed::start(options(version)).await;
    for (user, visible) in [(Restricted, 4), (Admin, 14)] {
        let rancher = bed.rancher(user).await;
        let (rows, events) = (RefCell::new(HashMap::<String, Summary>::new()), RefCell::new((0, 0)));
        let mut keep = |update| match update {
            Update::First(_) => unreachable!("a short list comes whole"),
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
            error = rancher.watch(&mut keep) => assert!(matches!(error, RancherError::LoginExpired(_)), "{error}"),
            () = story => unreachable!(),
        }
        assert!(rows.borrow()["c-shpus"].name.starts_with(if user == Admin { "dropped" } else { "stopped" }));
        bed.testbed.clear_faults();
    }
}

/// Each of Steve's engines: none of the cache, its early form, and today's.
#[tokio::test]
async fn a_long_list_starts_early_and_agrees_with_a_full_read() {
    for (version, has_cache) in [(Version::OLDEST, false), (Version::OLDEST, true), (Version::NEWEST, true)] {
        let features = vec![("ui-sql-cache".into(), has_cache)];
        let bed = Bed::start(Options { samples: 55, features, ..options(version) }).await;
        // Its id is not of Rancher's making, and it no longer has its provisioning object's name.
        let metadata =
            json!({"name": "odd", "annotations": {"provisioning.cattle.io/management-cluster-name": "own-id"}});
        let twin =
            json!({"apiVersion": "provisioning.cattle.io/v1", "kind": "Cluster", "metadata": metadata, "spec": {}});
        bed.testbed.local().client().post(TWINS, &twin).await.unwrap();
        bed.settle().await;
        bed.testbed.inject(Fault::new(Effect::Hold(Moment::Before)).on("GET", "/v1/fleet.cattle.io.clusters?"));
        let (rancher, updates) = (bed.rancher(Admin).await, RefCell::new(Vec::new()));
        let story = async {
            until(|| updates.borrow().len() == 1).await;
            bed.testbed.held().await;
            bed.testbed.release();
            bed.testbed.clear_faults();
            until(|| updates.borrow().len() > 1).await;
        };
        let mut keep = |update| updates.borrow_mut().push(update);
        tokio::select! {
            error = rancher.watch(&mut keep) => panic!("{error}"),
            () = story => {}
        }
        let [Update::First(first), Update::All(all), ..] = &updates.take()[..] else { panic!("first some, then all") };
        assert_eq!((first.len(), all.len()), (50, 57));
        let clusters = rancher.clusters(Depth::State).await.unwrap();
        for (row, cluster) in all.iter().zip(&clusters) {
            assert_eq!(*row, Summary::of(rancher.server(), cluster), "trimming loses nothing");
            let has_twin = cluster.provisioning().is_some();
            assert_eq!(has_twin, row.id.starts_with("c-m-") || row.id == "own-id", "{}", row.id);
        }
    }
}

#[tokio::test]
async fn list_says_what_needs_attention_and_filters_and_sorts() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    let summary = "2 need attention: 1 disconnected, 1 never connected";
    for (arguments, expected, said) in [
        ("list --attention --sort -name", "old-lab new-lab", summary),
        ("list --attention disconnected", "old-lab", summary),
        ("list -l env=prod --search SHOP --sort settings", "shop-us shop-eu", ""),
    ] {
        let run = bed.drover(Admin, arguments).await.ok();
        let names: Vec<&str> = run.out.lines().skip(1).filter_map(|line| line.split(' ').next()).collect();
        assert_eq!((&*names.join(" "), run.err.trim()), (expected, said));
    }
    let listed = bed.drover(Admin, "list --cluster old-lab --output json").await.json();
    assert_eq!(listed["clusters"][0]["attention"], json!(["disconnected"]));
    bed.drover(Admin, "list --sort stat").await.fails(2, "did you mean `state`?");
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

pub async fn until(is_so: impl Fn() -> bool) {
    let poll = async {
        while !is_so() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(DEADLINE, poll).await.expect("the list catches up");
}
