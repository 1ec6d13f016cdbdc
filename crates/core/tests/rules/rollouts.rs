//! Waves, and the record that resumes and undoes them.

use drover_core::plan::{
    Change,
    applied::{AgentState, Progress},
    rollout::{Rollout, State},
    undo,
};
use serde_json::Value;

use crate::profiles::{cluster, context, planned};

fn changes(names: &[String]) -> Vec<Change> {
    let clusters: Vec<_> = names.iter().map(|name| cluster(name, "")).collect();
    planned("profiles: [{name: p, selector: '', clusterAgent: {overrideAffinity: {}}}]", &clusters).changes
}

/// Saves the next wave, lets every awaited agent report `progress`, and gives the wave's size.
fn advance(rollout: &mut Rollout, progress: Progress) -> usize {
    let wave = rollout.begin_wave();
    wave.iter().for_each(|index| rollout.step(*index).saved("id", Vec::new()));
    for index in rollout.awaited(false) {
        let agent = drover_core::model::Agent::Cluster;
        rollout.step(index).seen(vec![AgentState { agent, progress, detail: String::new() }]);
    }
    wave.len()
}

#[test]
fn waves_grow_from_a_canary_and_the_disconnected_come_last() {
    let names: Vec<String> = ["z1".into(), "z2".into()].into_iter().chain((0..100).map(|n| n.to_string())).collect();
    let mut rollout = Rollout::new(&changes(&names), &[], Some(30));
    let sizes = [0; 8].map(|_| advance(&mut rollout, Progress::Applied));
    assert_eq!((sizes, rollout.tally().as_str()), ([1, 4, 20, 30, 30, 15, 2, 0], "100 done, 2 waiting"));
    assert_eq!(advance(&mut Rollout::new(&changes(&names), &[], None), Progress::Pending), 102);
}

#[test]
fn only_running_pods_let_the_next_wave_go() {
    let changes = changes(&["a", "b", "c"].map(String::from));
    for progress in [Progress::Unknown, Progress::Pending, Progress::Waiting, Progress::Skipped, Progress::Failed] {
        let mut rollout = Rollout::new(&changes, &[], Some(9));
        assert_eq!([0; 2].map(|_| advance(&mut rollout, progress)), [1, 0], "{progress:?}");
        rollout.halt();
        assert_eq!((rollout.count(State::Stuck), rollout.is_finished()), (1, false));
        // One that is skipped has proved nothing, so the next is a canary again.
        rollout.skip("id");
        assert_eq!(advance(&mut rollout, Progress::Applied), 1);
    }
    let mut rollout = Rollout::new(&changes, &[], Some(9));
    let canary = rollout.begin_wave()[0];
    rollout.step(canary).failed("no answer".into(), true);
    assert!(rollout.begin_wave().is_empty(), "a write that may have landed is not passed over");
}

#[test]
fn a_stored_record_holds_none_of_ranchers_variables_and_still_works_both_ways() {
    let server = context().server;
    let with = |more: &str| [cluster("a", &format!("agentEnvVars: [{{name: LICENCE, value: hush}}, {more}]"))];
    let run = |given: &str, before: &str| {
        let plan = planned(&format!("profiles: [{{name: p, selector: '', agentEnvVars: [{given}]}}]"), &with(before));
        let stored = undo::for_storage(&undo::record(&server, &plan.changes, &Value::Null));
        assert!(!stored.to_string().contains("hush"), "{stored}");
        assert!(
            undo::rest(&server, &stored, &with(before)).unwrap().plan.changes
                == plan
                    .changes
                    .iter()
                    .map(|change| { change.inverse(&with(given)[0]).unwrap().inverse(&with(before)[0]).unwrap() })
                    .collect::<Vec<_>>()
        );
        assert_eq!(undo::rest(&server, &stored, &with(given)).unwrap().saved.len(), 1);
        undo::plan(&server, &stored, &with(given)).unwrap()
    };
    let back = run("{name: A, value: new}", "{name: A, value: old}");
    assert_eq!(back.changes[0].outcome().unwrap(), with("{name: A, value: old}")[0].cluster());
    let back = run("{name: API_KEY, value: new}", "{name: API_KEY, value: hush}");
    assert!(back.changes.is_empty() && back.warnings.to_string().contains("held a password"));
}
