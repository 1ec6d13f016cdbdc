//! Waves, and the record that resumes and undoes them.

use drover_core::{
    plan::Change,
    rollout::{self, Earlier, Rollout},
    status::applied::{AgentState, Progress},
    undo,
};
use drover_model::{
    rancher::{Object, Observed},
    record::{Record, State},
    secrets_file::Secrets,
};

use crate::profiles::{cluster, context, planned};

fn changes(names: &[String]) -> Vec<Change> {
    let clusters: Vec<_> = names.iter().map(|name| cluster(name, "")).collect();
    planned("profiles: [{name: p, selector: '', clusterAgent: {overrideAffinity: {}}}]", &clusters).changes
}

/// The cluster once it has `change`.
fn with_change(change: &Change) -> Observed {
    let base = change.base().unwrap();
    let mut object = base.expose_object(Object::Management).clone();
    json_patch::patch(
        &mut object,
        &serde_json::from_value::<json_patch::Patch>(change.writes()[0].patch_if_unwritten()).unwrap(),
    )
    .unwrap();
    base.with(Object::Management, object).unwrap()
}

/// Saves the next wave, lets every awaited agent report `progress`, and gives the wave's size.
fn advance(rollout: &mut Rollout, progress: Progress) -> usize {
    let wave = rollout.begin_wave();
    wave.iter().for_each(|index| rollout.steps_mut()[*index].saved("id", Vec::new()));
    for index in rollout.awaited(false) {
        let agent = drover_model::file::Agent::Cluster;
        let step = &mut rollout.steps_mut()[index];
        let changed = with_change(&step.change);
        step.seen(&changed, vec![AgentState { agent, progress, detail: String::new() }]);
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
    for progress in [Progress::Unknown, Progress::Pending, Progress::Waiting, Progress::NotDeployed, Progress::Failed] {
        let mut rollout = Rollout::new(&changes, &[], Some(9));
        assert_eq!([0; 2].map(|_| advance(&mut rollout, progress)), [1, 0], "{progress:?}");
        rollout.halt();
        assert_eq!((rollout.count(State::Stuck), rollout.is_finished()), (1, false));
        // One that is skipped has proved nothing, so the next is a canary again.
        rollout.skip(&["id"].into());
        assert_eq!(advance(&mut rollout, Progress::Applied), 1);
    }
    let mut rollout = Rollout::new(&changes, &[], Some(9));
    let canary = rollout.begin_wave()[0];
    rollout.steps_mut()[canary].end(State::Unknown, "no answer".into());
    assert!(rollout.begin_wave().is_empty(), "a write that may have landed is not passed over");
}

#[test]
fn one_changes_success_never_vouches_for_another() {
    let clusters: Vec<Observed> = (0..20).map(|n| cluster(&n.to_string(), "")).collect();
    let profile = |name: &str, range: std::ops::Range<usize>| {
        let names: Vec<String> = range.map(|n| format!("'{n}'")).collect();
        format!("{{name: {name}, clusters: [{}], agentEnvVars: [{{name: A, value: {name}}}]}}", names.join(", "))
    };
    let plan = |profiles: &[String]| planned(&format!("profiles: [{}]", profiles.join(", ")), &clusters).changes;
    let sizes = |mut rollout: Rollout| [0; 5].map(|_| advance(&mut rollout, Progress::Applied));
    let [first, second] = [profile("first", 0..5), profile("second", 5..20)];
    assert_eq!(sizes(Rollout::new(&plan(&[first.clone(), second.clone()]), &[], Some(99))), [1, 4, 1, 4, 10]);
    let saved: Vec<_> = plan(&[first]).into_iter().map(|change| Earlier { change, was_connected: true }).collect();
    assert_eq!(sizes(Rollout::new(&plan(&[second]), &saved, Some(99))), [0, 1, 4, 10, 0]);

    // A canary that an earlier run has cut off stays the canary, though it is disconnected now.
    let changes = changes(&["a", "b", "z"].map(String::from));
    let mut rollout = Rollout::new(&changes, &[Earlier { change: changes[2].clone(), was_connected: true }], Some(99));
    assert_eq!(rollout.steps()[0].name(), "z");
    assert_eq!([0; 2].map(|_| advance(&mut rollout, Progress::Waiting)), [1, 0]);
}

#[test]
fn without_a_record_a_cluster_that_the_change_may_have_cut_off_stops_it() {
    const PROXY: &str = "agentEnvVars: [{name: HTTPS_PROXY, value: 'http://proxy:80'}]";
    const PLAIN: &str = "agentEnvVars: [{name: A, value: a}]";
    const LIMIT: &str = "{overrideResourceRequirements: {limits: {memory: 64Mi}}}";
    let [limit, limited] = ["clusterAgent", "clusterAgentDeploymentCustomization"].map(|key| format!("{key}: {LIMIT}"));
    let both = PROXY.replace(']', ", {name: A, value: a}]");
    // The profile; what two connected clusters and a disconnected one have; and whether that one stops the rollout.
    for (profile, specs, stops) in [
        (PROXY, ["", "", PROXY], true),
        (&limit, ["", "", &limited], true),
        (&both, ["", "", PROXY], true),
        ("unset: [agentEnvVars.HTTPS_PROXY]", [PROXY, PROXY, ""], true),
        (PROXY, ["", "", &PROXY.replace("//", "//z:own@")], true),
        (PROXY, ["", "", ""], false),
        (PROXY, ["", PROXY, PROXY], false),
        (PROXY, ["", "", &PROXY.replace("80", "81")], false),
        (PLAIN, ["", "", PLAIN], false),
        (&both, ["", "", PLAIN], false),
    ] {
        let clusters: Vec<_> = ["a", "b", "z"].iter().zip(specs).map(|(name, spec)| cluster(name, spec)).collect();
        let changes = planned(&format!("profiles: [{{name: p, selector: '', {profile}}}]"), &clusters).changes;
        assert_eq!(rollout::cut_off(&changes).len(), usize::from(stops), "{profile} on {specs:?}");
    }
}

#[test]
fn ranchers_own_cluster_takes_no_place_that_the_others_leave() {
    let clusters = ["local", "a", "b", "c"].map(|name| cluster(name, ""));
    let profiles = "profiles: [{name: p, clusters: [local, a, b, c], fleetAgent: {overrideAffinity: {}}}]";
    let mut rollout = Rollout::new(&planned(profiles, &clusters).changes, &[], Some(9));
    assert_eq!([0; 4].map(|_| advance(&mut rollout, Progress::Applied)), [1, 2, 1, 0]);
}

/// The record of `changes` once the first wave has begun.
fn record(changes: &[Change]) -> Record {
    let mut rollout = Rollout::new(changes, &[], Some(9));
    rollout.begin_wave();
    let mut record = Record::new(&context().server);
    undo::update(&mut record, &rollout);
    record
}

#[test]
fn undo_leaves_the_clusters_that_its_run_never_reached() {
    let record = record(&changes(&["a", "b"].map(String::from)));
    let now = ["a", "b"].map(|name| cluster(name, "clusterAgentDeploymentCustomization: {overrideAffinity: {}}"));
    let undone = |record: &Record| undo::plan(&context().server, record, &Secrets::default(), &now).plan.changes.len();
    assert_eq!((undone(&record), undone(&record.for_download())), (1, 2));
}

#[test]
fn a_record_holds_no_secret_and_says_what_it_cannot_take_back() {
    let server = context().server;
    let with = |more: &str| [cluster("a", &format!("agentEnvVars: [{{name: LICENCE, value: hush}}, {more}]"))];
    let run = |given: &str, before: &str| {
        let plan = planned(&format!("profiles: [{{name: p, selector: '', agentEnvVars: [{given}]}}]"), &with(before));
        let (stored, none) = (record(&plan.changes), Secrets::default());
        assert!(!stored.to_json().contains("hush"), "{stored:?}");
        assert!(!format!("{:?}", plan.changes[0].diff()).contains("hush-"));
        assert_eq!(undo::rest(&server, &stored, &none, &with(given)).saved.len(), 1);
        (
            undo::rest(&server, &stored, &none, &with(before)).plan,
            undo::plan(&server, &stored, &none, &with(given)).plan,
        )
    };
    let [old, new] = ["{name: A, value: old}", "{name: A, value: new}"];
    let (forth, back) = run(new, old);
    let outcomes = [forth, back].map(|plan| plan.changes[0].outcome().unwrap());
    assert_eq!(outcomes, [new, old].map(|variable| with(variable)[0].cluster()));
    for variable in ["{name: API_KEY, value: hush-N}", "{name: HTTP_PROXY, value: 'http://u:hush-N@proxy:80'}"] {
        let (_, back) = run(&variable.replace('N', "2"), &variable.replace('N', "1"));
        assert!(back.changes.iter().all(Change::is_empty) && back.left_out.len() == 1, "{variable}");
        assert!(back.warnings.to_string().contains("must be given again"), "{}", back.warnings);
    }
}
