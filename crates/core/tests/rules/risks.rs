//! What is said before a change is saved: day-2 operations, and the way back for an agent that is cut off.

use drover_core::plan::Change;
use drover_model::rancher::Observed;
use serde_json::json;

use crate::{assert_refused, change, rancher, shop};

const DAY2: &str = "rancher.io/operations-enabled";
const VARIABLE: &str = "route: import, agentEnvVars: [{name: TZ, value: UTC}]";

fn severe(change: &Change) -> Vec<&'static str> {
    change.risks().iter().filter(|risk| risk.is_severe).map(|risk| risk.what).collect()
}

#[test]
fn a_new_import_has_day2_operations_only_if_the_user_opts_in() {
    for (version, entry, expected) in [
        ("v2.15.0", "", json!("false")),
        ("v2.15.0", "day2Operations: true", json!("true")),
        // An earlier Drover exported the annotation itself.
        ("v2.15.0", &format!("annotations: {{{DAY2}: 'true'}}"), json!("true")),
        ("v2.14.4", "", json!(null)),
    ] {
        let created = change(&rancher(version, ""), &format!("route: import, {entry}"), "", &[]).unwrap();
        assert_eq!(
            created.creation().unwrap().object.expose()["metadata"]["annotations"][DAY2],
            expected,
            "{version} {entry}"
        );
    }
    assert_refused(
        change(&rancher("v2.14.4", ""), "route: import, day2Operations: true", "", &[]),
        "needs Rancher 2.15",
    );
}

#[test]
fn a_variable_reaches_every_node_where_day2_operations_are_on() {
    let off_by_default = "settings: {imported-cluster-day2-ops-enabled: false}";
    for (version, server, driver, annotation, is_on) in [
        ("v2.15.0", "", "k3s", "system-default", true),
        ("v2.15.0", "", "rke2", "", true),
        ("v2.15.0", "", "k3s", "false", false),
        ("v2.15.0", "", "imported", "true", false),
        ("v2.15.0", off_by_default, "k3s", "", false),
        ("v2.15.0", off_by_default, "k3s", "true", true),
        ("v2.15.0", "features: {imported-day-2-ops: false}", "k3s", "true", false),
        ("v2.14.4", "", "k3s", "", false),
    ] {
        let context = rancher(version, server);
        let cluster = shop(
            &context,
            &format!("status: {{driver: {driver}}}, metadata: {{annotations: {{{DAY2}: '{annotation}'}}}}"),
        );
        let risks = severe(&change(&context, VARIABLE, "", &[cluster]).unwrap());
        assert_eq!(risks.len(), usize::from(is_on), "{version} {server} {driver} {annotation}");
        assert!(risks.iter().all(|what| what.contains("again on every node")));
    }
}

#[test]
fn switching_day2_operations_is_a_risk_and_is_exported() {
    let context = rancher("v2.15.0", "");
    for (now, wanted, words) in
        [(true, false, "uninstalls its system agent"), (false, true, "installs its system agent")]
    {
        let cluster =
            shop(&context, &format!("status: {{driver: k3s}}, metadata: {{annotations: {{{DAY2}: '{now}'}}}}"));
        assert_eq!(cluster.cluster().day2_operations, Some(now));
        let change = change(&context, &format!("route: import, day2Operations: {wanted}"), "", &[cluster]).unwrap();
        assert!(matches!(severe(&change)[..], [what] if what.contains(words)), "{:?}", change.risks());
        assert_eq!(change.writes()[0].norman()["annotations"][DAY2], wanted.to_string());
    }
}

#[test]
fn the_way_back_names_the_values_that_worked_and_no_secret() {
    let context = rancher("v2.15.0", "");
    let command = |cluster: Observed, entry: &str| {
        let change = change(&context, &format!("route: import, {entry}"), "", &[cluster]).unwrap();
        let command = change.risks().into_iter().find_map(|risk| risk.command).unwrap();
        command
            .replace("kubectl --context CONTEXT -n cattle-system ", "")
            .replace(" deployment/cattle-cluster-agent", "")
    };
    let with = |variables: &str| shop(&context, &format!("spec: {{agentEnvVars: [{variables}]}}"));
    let bad = "agentEnvVars: [{name: HTTPS_PROXY, value: 'http://127.0.0.1:9'}]";
    assert_eq!(command(with(""), bad), "set env HTTPS_PROXY-");
    assert_eq!(
        command(with("{name: NO_PROXY, value: 'a; b'}, {name: TZ, value: UTC}"), bad),
        "set env NO_PROXY='a; b' HTTPS_PROXY-"
    );
    let login = command(with("{name: HTTPS_PROXY, value: 'http://me:hunter2@old:1'}"), "agentEnvVars: []");
    assert!(login.starts_with("set env HTTPS_PROXY=\"${AGENT_HTTPS_PROXY:?") && !login.contains("hunter2"), "{login}");
    assert!(
        command(with(""), "agentImageOverride: example.com/agent:1")
            .contains(r#""image":"rancher/rancher-agent:v2.15.0""#)
    );

    // Rancher cannot reach a cluster that is cut off already, so there the command brings the new values.
    let lost = "status: {conditions: []}, spec: {agentEnvVars: [{name: HTTPS_PROXY, value: 'http://proxy.invalid:1'}]}";
    assert_eq!(command(shop(&context, lost), "agentEnvVars: []"), "set env HTTPS_PROXY-");
}

#[test]
fn an_undo_offers_the_values_that_it_restores() {
    let context = rancher("v2.15.0", "");
    let bad = "agentEnvVars: [{name: HTTPS_PROXY, value: 'http://127.0.0.1:9'}]";
    let edit = change(&context, &format!("route: import, {bad}"), "", &[shop(&context, "")]).unwrap();
    let undo = edit.inverse(&context.server, &shop(&context, &format!("spec: {{{bad}}}"))).unwrap();
    let redo = undo.inverse(&context.server, &shop(&context, "")).unwrap();
    for change in [edit, undo, redo] {
        assert!(change.risks()[0].command.as_ref().unwrap().ends_with(" HTTPS_PROXY-"));
    }
}

#[test]
fn a_label_that_turtles_may_copy_back_is_noted() {
    for (version, is_noted) in [("v2.15.0", false), ("v2.16.0", true)] {
        let context = rancher(version, "");
        let cluster = shop(&context, "metadata: {labels: {cluster-api.cattle.io/owned: ''}}");
        let risks = change(&context, "route: capi, labels: {env: prod}", "", &[cluster]).unwrap().risks();
        assert_eq!(risks.iter().any(|risk| risk.what.contains("Turtles copies")), is_noted, "{version}");
    }
}
