//! What a release has stored must open in every later one. The samples in `stored/` are never edited: a new format
//! adds a new one.

use drover_core::{plan::Change, rollout::Rollout, undo};
use drover_model::{draft::Draft, rancher::Observed, record::Record, secrets_file::Secrets};
use serde_json::Value;

use crate::profiles::{cluster, context, planned};

const BEFORE: &str =
    "description: old, clusterAgentDeploymentCustomization: {appendTolerations: [{key: old, operator: Exists}]},
    agentEnvVars: [{name: HTTP_PROXY, value: 'http://me:secret@proxy:3128'}, {name: TZ, value: UTC}]";
const AFTER: &str =
    "description: new, clusterAgentDeploymentCustomization: {appendTolerations: [{key: new, operator: Exists}]},
    fleetAgentDeploymentCustomization: {overrideResourceRequirements: {limits: {memory: 1Gi}}},
    agentEnvVars: [{name: HTTP_PROXY, value: 'http://me:secret@proxy:3128'}, {name: TZ, value: CET}]";

#[test]
fn a_cluster_file_of_the_first_release_opens_whole() {
    let inventory = Draft::parse(include_str!("stored/clusters.yaml")).unwrap().validate().unwrap();
    let expected: Value = serde_json::from_str(include_str!("stored/clusters.json")).unwrap();
    assert_eq!(drover_model::text::yaml::value(&inventory.clusters()), expected);
}

#[test]
fn profiles_as_the_page_keeps_them_open() {
    let stored = include_str!("stored/profiles.yaml");
    assert_eq!(Draft::parse(stored).unwrap().to_stored(), stored);
    let plan = planned(stored.strip_prefix("version: 1\n").unwrap(), &[cluster("a", BEFORE), cluster("b", BEFORE)]);
    let fields = |change: &Change| change.settings().iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
    let fields: Vec<String> = plan.changes.iter().map(fields).collect();
    assert_eq!(fields, ["agentEnvVars clusterAgent.appendTolerations", "agentEnvVars"]);
}

#[test]
fn an_undo_record_of_the_first_release_takes_everything_back() {
    let record = Record::parse(include_str!("stored/undo.json")).unwrap();
    let plan = undo::plan(&context().server, &record, &Secrets::default(), &[cluster("a", AFTER)]).plan;
    assert!(plan.warnings.is_empty(), "{}", plan.warnings);
    assert_eq!(plan.changes[0].settings().len(), 4);
    assert!(plan.changes[0].missing_from(&cluster("a", BEFORE)).is_empty(), "the login is kept too");
}

#[test]
fn an_undo_record_with_marks_is_taken_back_and_resumed() {
    let (server, mut record) = (context().server, Record::parse(include_str!("stored/undo-waves.json")).unwrap());
    let with = |name, rest: &str| cluster(name, &format!("agentEnvVars: [{{name: LICENCE, value: hush}}, {rest}]"));
    let [old, new] = ["{name: TZ, value: UTC}", "{name: TZ, value: CET}"];
    let proxy = "{name: HTTP_PROXY, value: 'http://me:secret@proxy:3128'}";
    let now = [with("a", new), with("b", old), with("c", &format!("{old}, {proxy}")), with("z", old)];
    let names = |changes: &[Change]| changes.iter().map(Change::name).collect::<String>();

    let back = undo::plan(&server, &record, &Secrets::default(), &now).plan;
    assert_eq!(names(&back.changes), "a", "the others are queued");
    assert!(back.changes[0].missing_from(&with("a", old)).is_empty(), "what is kept stays");
    let rest = undo::rest(&server, &record, &Secrets::default(), &now);
    assert_eq!(names(&rest.plan.changes), "bcz");
    assert!(rest.plan.changes.iter().all(|change| change.missing_from(&with("b", new)).is_empty()));

    // The copy for download has no cluster queued, so the other marks count.
    let (whole, done) = (record.for_download(), ["a", "b", "c", "z"].map(|name| with(name, new)));
    let saved = undo::unproven(&server, std::slice::from_ref(&whole), &done);
    assert_eq!(saved.iter().map(|earlier| earlier.was_connected).collect::<Vec<_>>(), [true, true, true, false]);
    assert!(undo::plan(&server, &whole, &Secrets::default(), &done).plan.warnings.to_string().contains("secret"));

    let before: [Observed; 4] = [with("a", old), now[1].clone(), now[2].clone(), now[3].clone()];
    let file =
        format!("profiles: [{{name: p, selector: '', unset: [agentEnvVars.HTTP_PROXY], agentEnvVars: [{new}]}}]");
    let mut rollout = Rollout::new(&planned(&file, &before).changes, &[], Some(9));
    rollout.begin_wave();
    let mut written = Record::new(&server);
    undo::update(&mut written, &rollout);
    assert_eq!(written, record, "it is still written so");
    record.is_finished = true;
    assert!(undo::unproven(&server, &[record], &done).is_empty());
}
