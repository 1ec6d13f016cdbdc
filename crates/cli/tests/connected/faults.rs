//! `apply` under every fault, and killed at every request.

use drover_model::text::json::Json;
use drover_testbed::{Effect, Fault, Moment, Options, Version};
use serde_json::json;

use crate::bed::{
    Bed,
    User::{self, *},
    on_both_versions, options,
};

const APPLY: &str = "apply clusters.yaml --yes";

on_both_versions!(killed_at_any_request_it_ends_the_same, every_fault_ends_in_success_or_a_clear_error);

async fn killed_at_any_request_it_ends_the_same(version: Version) {
    let bed = Bed::start(options(version)).await;
    let mut rounds = Rounds { bed: &bed, number: 0 };
    // A restricted user's creations start with a pause, so those are killed only where they write.
    for (user, creates, only_writes) in [(Admin, true, false), (Restricted, false, false), (Restricted, true, true)] {
        for nth in 1.. {
            rounds.next(creates);
            let fault = Fault::new(Effect::Hold(Moment::After));
            bed.testbed.inject(if only_writes { fault.on("POST", "/") } else { fault }.nth(nth));
            let mut child = bed.command(user, APPLY).spawn().unwrap();
            let was_killed = tokio::select! {
                () = bed.testbed.held() => child.kill().await.is_ok(),
                _ = child.wait() => false,
            };
            bed.testbed.clear_faults();
            bed.drover(user, APPLY).await.ok();
            rounds.check(user, creates).await;
            if !was_killed {
                assert!(nth > if only_writes { 2 } else { 7 }, "only {nth} requests");
                break;
            }
        }
    }
}

async fn every_fault_ends_in_success_or_a_clear_error(version: Version) {
    let bed = Bed::start(Options { step_millis: 200, ..options(version) }).await;
    let mut rounds = Rounds { bed: &bed, number: 0 };
    let status = |code| Effect::Status { code, retry_after: None };
    let passing = [
        Effect::Latency { millis: 100 },
        status(409),
        Effect::Status { code: 429, retry_after: Some(1) },
        status(500),
        status(503),
        Effect::Drop(Moment::Before),
        Effect::Drop(Moment::After),
    ];
    for user in [Admin, Restricted] {
        for effect in passing {
            // Each kind of write meets the fault once, and so does each kind of read.
            let creates = user == Admin && effect != status(500) || effect == Effect::Drop(Moment::After);
            rounds.next(creates);
            let writes = [
                ("POST", "/v3/"),
                ("POST", "/apis/"),
                ("PUT", "/"),
                ("PATCH", "management"),
                ("PATCH", "provisioning"),
            ];
            let reads = [
                "settings",
                "/local",
                "management.cattle.io.clusters?",
                "provisioning.cattle.io.clusters?",
                "clusters/c-",
            ];
            let reads = reads.map(|url| ("GET", url)).into_iter().filter(|_| effect != status(409));
            writes
                .into_iter()
                .chain(reads)
                .for_each(|(method, url)| bed.testbed.inject(Fault::new(effect).on(method, url).times(1)));
            bed.drover(user, APPLY).await.ok();
            bed.testbed.clear_faults();
            rounds.check(user, creates).await;
        }
    }

    rounds.next(false);
    for (user, fault, message) in [
        (Admin, Fault::new(Effect::ExpiredToken), "your login has expired"),
        (Admin, Fault::new(Effect::ExpiredToken).on_writes(), "your login has expired"),
        (Restricted, Fault::new(Effect::ExpiredToken).on_writes(), "RANCHER_TOKEN"),
        (Admin, Fault::new(status(409)).on_writes(), "something else is writing too"),
        (Admin, Fault::new(Effect::Status { code: 429, retry_after: Some(3600) }), "try again later"),
        (Restricted, Fault::new(status(503)).on_writes(), "0 of 2 changes saved"),
        (Admin, Fault::new(Effect::Drop(Moment::Before)), "cannot reach Rancher"),
    ] {
        bed.testbed.inject(fault);
        bed.drover(user, APPLY).await.fails(1, message);
        bed.testbed.clear_faults();
    }
    bed.drover(Admin, APPLY).await.ok();
    rounds.check(Admin, false).await;
}

/// Files that each need every kind of write: both primary objects, a forced deploy, and both ways to create.
struct Rounds<'a> {
    bed: &'a Bed,
    number: usize,
}

impl Rounds<'_> {
    fn next(&mut self, creates: bool) {
        self.number += 1;
        let number = self.number;
        let (affinity, unset) = if number.is_multiple_of(2) {
            ("overrideAffinity: {}, ", "")
        } else {
            ("", "clusterAgent.overrideAffinity")
        };
        let settings =
            format!("clusterAgent: {{{affinity}appendTolerations: [{{key: a, operator: Exists}}]}}, unset: [{unset}]");
        let mut clusters = vec![
            format!("name: shop-us, route: import, {settings}"),
            format!("name: edge-rke2, route: existing, {settings}"),
        ];
        if creates {
            clusters.push(format!("name: import-{number}, route: import, {settings}"));
            clusters.push(format!("name: custom-{number}, route: custom, kubernetesVersion: v1.31.1+k3s1, {settings}"));
        }
        self.bed.describe(&clusters);
    }

    async fn check(&self, user: User, creates: bool) {
        let (bed, number) = (self.bed, self.number);
        bed.settle().await;
        let mut expected = json!({"appendTolerations": [{"key": "a", "operator": "Exists"}]});
        if number.is_multiple_of(2) {
            expected["overrideAffinity"] = json!({});
        }
        for id in ["c-shpus", "c-m-custom01"] {
            let applied = bed.cluster(id).await.at("status.appliedClusterAgentDeploymentCustomization").clone();
            assert_eq!(applied, expected, "{id} in round {number}");
        }
        for name in ["import", "custom"].into_iter().filter(|_| creates) {
            let found = bed.named(&format!("{name}-{number}")).await;
            assert_eq!(
                found.iter().map(|cluster| cluster.at("spec.clusterAgentDeploymentCustomization")).collect::<Vec<_>>(),
                [&expected]
            );
        }
        bed.drover(user, "plan clusters.yaml --check").await.ok();
    }
}
