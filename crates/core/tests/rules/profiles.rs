//! How profiles lie over what Rancher has, and which clusters they reach.

use drover_core::plan::{self, Context, Layers, Plan};
use drover_model::{
    draft::Draft,
    inventory::Inventory,
    rancher::{Lookup, Observed},
    secrets_file::Secrets,
};
use serde_json::json;

use crate::{assert_refused, file, validate};

pub fn context() -> Context {
    let server = validate(&file("2.15.0", "name: a, route: import")).unwrap().server().clone();
    Context { server, reaches_local: true, allows_scheduling: true }
}

/// A connected cluster named `name`, with the label `env=prod`, whose spec is given in YAML's flow style.
pub fn cluster(name: &str, spec: &str) -> Observed {
    let mut spec = json!(Draft::parse(&format!("{{{spec}}}")).unwrap().get(&drover_model::tree::Path::root()));
    spec["displayName"] = name.into();
    spec["internal"] = (name == "local").into();
    let id = if name == "local" { name.into() } else { format!("c-{name:0>5}") };
    let state = if name.starts_with('z') { "False" } else { "True" };
    let conditions = ["Ready", "Connected"].map(|kind| json!({"type": kind, "status": state}));
    let metadata = json!({"name": id, "resourceVersion": "1", "labels": {"env": "prod"}});
    let object =
        json!({"metadata": metadata, "spec": spec, "status": {"conditions": conditions, "driver": "imported"}});
    Observed::new(&context().server.version, object, Lookup::NotRead, Lookup::NotRead).unwrap()
}

fn inventory(text: &str) -> Inventory {
    Draft::parse(&format!("version: 1\n{text}")).unwrap().validate_for(&context().server).unwrap()
}

pub fn planned(text: &str, clusters: &[Observed]) -> Plan {
    plan::plan(&context(), &inventory(text), &Secrets::default(), clusters).unwrap()
}

/// The lines that a profile adds and removes on a cluster with this spec.
fn effect(spec: &str, settings: &str, entry: &str) -> Vec<String> {
    let text = format!("profiles: [{{name: p, selector: env=prod, scope: rancher, {settings}}}]\nclusters: [{entry}]");
    let change = &planned(&text, &[cluster("a", spec)]).changes[0];
    let changed = change.diff().into_iter().filter(|line| line.mark != drover_core::diff::Mark::Same);
    changed.map(|line| line.to_string().split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn a_profile_changes_only_what_it_names() {
    const VARIABLES: &str = "agentEnvVars: [{name: A, value: a}, {name: B, value: b}]";
    const TOLERATIONS: &str =
        "clusterAgentDeploymentCustomization: {appendTolerations: [{key: a, operator: Equal, value: x}, {key: a.b}]}";
    const LIMITS: &str =
        "fleetAgentDeploymentCustomization: {overrideResourceRequirements: {limits: {cpu: 2, memory: 1Gi}}}";
    const PROXY: &str = "agentEnvVars: [{name: HTTP_PROXY, value: 'http://u:secret@proxy:3128'}]";
    let cases: [(&str, &str, &str, &[&str]); 14] = [
        (VARIABLES, "agentEnvVars: [{name: C, value: c}]", "", &["+ - name: C", "+ value: c"]),
        (VARIABLES, "agentEnvVars: [{name: A, value: z}]", "", &["- value: a", "+ value: z"]),
        (VARIABLES, "agentEnvVars: [{name: B, value: b}, {name: A, value: a}]", "", &[]),
        (VARIABLES, "agentEnvVars: []", "", &[]),
        (VARIABLES, "unset: [agentEnvVars.A, agentEnvVars.C]", "", &["- - name: A", "- value: a"]),
        (VARIABLES, "unset: [agentEnvVars], agentEnvVars: [{name: A, value: a}]", "", &["- - name: B", "- value: b"]),
        (VARIABLES, "agentEnvVars: [{name: A, value: a}]", "{name: a, route: existing}", &[]),
        // A cluster's own list is the whole list.
        (
            VARIABLES,
            "agentEnvVars: [{name: A, value: a}]",
            "{name: a, route: existing, agentEnvVars: []}",
            &["- - name: B", "- value: b"],
        ),
        (PROXY, "agentEnvVars: [{name: C, value: c}]", "", &["+ - name: C", "+ value: c"]),
        (TOLERATIONS, "clusterAgent: {appendTolerations: [{key: c}]}", "", &["+ - key: c"]),
        (TOLERATIONS, "clusterAgent: {appendTolerations: [{key: a, value: x}]}", "", &[]),
        (
            TOLERATIONS,
            "unset: [clusterAgent.appendTolerations.a]",
            "",
            &["- - key: a", "- operator: Equal", "- value: x"],
        ),
        (
            LIMITS,
            "fleetAgent: {overrideResourceRequirements: {limits: {memory: 2048Mi}}}",
            "",
            &["- memory: 1Gi", "+ memory: 2Gi"],
        ),
        (LIMITS, "unset: [fleetAgent.overrideResourceRequirements.limits.memory]", "", &["- memory: 1Gi"]),
    ];
    for (spec, settings, entry, expected) in cases {
        assert_eq!(effect(spec, settings, entry), expected, "{settings} {entry}");
    }
}

#[test]
fn a_profile_reaches_unlisted_clusters_only_where_that_is_meant() {
    let clusters = ["local", "a", "b"].map(|name| cluster(name, ""));
    let listed = "clusters: [{name: a, route: existing, labels: {env: prod}}]";
    let cases: [(&str, &str, &[&str], &str); 9] = [
        ("selector: env=prod", "", &["a", "b"], ""),
        ("selector: env=prod", listed, &["a"], "also matches clusters that this file lacks"),
        ("selector: env=prod", "clusters: []", &[], "also matches"),
        ("selector: env=prod", "clusters:", &[], "also matches"),
        ("selector: env=prod, scope: file", listed, &["a"], ""),
        ("selector: env=prod, scope: rancher", listed, &["a", "b"], ""),
        (
            "selector: env=prod, scope: rancher",
            "clusters: [{name: a, route: existing, labels: {env: dev}}]",
            &["b"],
            "",
        ),
        ("clusters: [local, c-0000b, c]", "", &["local", "b"], "`c` was not found"),
        ("selector: env=pord", "", &[], "matches no cluster"),
    ];
    for (reach, rest, expected, warning) in cases {
        let text = format!("profiles: [{{name: p, {reach}, agentEnvVars: [{{name: A, value: a}}]}}]\n{rest}");
        let plan = planned(&text, &clusters);
        let reached: Vec<&str> = plan.changes.iter().filter(|c| !c.profiles().is_empty()).map(|c| c.name()).collect();
        let said = plan.warnings.to_string();
        assert_eq!(reached, expected, "{text}");
        assert!(said.contains(warning) && said.is_empty() == warning.is_empty(), "{text}: {said}");
    }
}

#[test]
fn a_cluster_that_cannot_have_a_profile_is_left_out_and_named() {
    let limit = "clusterAgentDeploymentCustomization: {overrideResourceRequirements: {limits: {memory: 1Gi}}}";
    let clusters = [cluster("a", limit), cluster("b", ""), cluster("c", limit)];
    let request = "clusterAgent: {overrideResourceRequirements: {requests: {memory: 2Gi}}}";
    let plan = planned(&format!("profiles: [{{name: p, selector: '', {request}}}]"), &clusters);
    assert_eq!((plan.changes.len(), plan.left_out.len(), plan.warnings.len()), (1, 2, 1));
    assert!(plan.warnings.to_string().contains("`a` and 1 more: left out"), "{}", plan.warnings);
    for (settings, expected) in
        [("unset: [labels.env]", "is not an agent setting"), ("scope: all", "not valid"), ("clusters: ", "is empty")]
    {
        let text =
            file("2.15.0", "name: a, route: import") + &format!("profiles: [{{name: p, selector: '', {settings}}}]");
        assert_refused(validate(&text), expected);
    }
}

#[test]
fn each_value_names_its_layer_and_its_drift() {
    let base = cluster("a", "agentEnvVars: [{name: A, value: a}, {name: B, value: b}, {name: C, value: c}]");
    let inventory = inventory(
        "profiles:
        - {name: one, selector: '', agentEnvVars: [{name: A, value: x}, {name: D, value: d}], webhook: {replicaCount: 2}}
        - {name: two, selector: '', agentEnvVars: [{name: A, value: y}], unset: [agentEnvVars.C]}\n\
        clusters: [{name: a, route: existing, webhook: {replicaCount: 3}}]",
    );
    let observed = [base];
    let origins = Layers::named(&inventory, &observed, "c-0000a").unwrap().origins();
    let lines: Vec<String> = origins
        .iter()
        .map(|o| {
            format!("{}={} {} {}", o.setting, o.text(), o.source, o.drift.map_or("", plan::Drift::title)).trim().into()
        })
        .collect();
    let expected = [
        "agentEnvVars.A=y profile two differs",
        "agentEnvVars.B=b Rancher",
        "agentEnvVars.D=d profile one missing",
        "webhook.replicaCount=3 the cluster's entry missing",
        "agentEnvVars.C=c profile two to be removed",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn the_same_addition_is_one_group_whatever_each_cluster_keeps() {
    let clusters = [cluster("a", ""), cluster("b", "agentEnvVars: [{name: B, value: b}]"), cluster("z", "")];
    let plan = planned("profiles: [{name: p, selector: '', agentEnvVars: [{name: A, value: a}]}]", &clusters);
    let groups = plan::groups(&plan.changes);
    let members: Vec<&[usize]> = groups.iter().map(|group| &group.members[..]).collect();
    assert_eq!(members, [&[0, 1][..], &[2]], "a disconnected cluster has a risk of its own");
    let diff: Vec<String> = groups[0].diff.iter().map(ToString::to_string).collect();
    assert_eq!(diff, ["  agentEnvVars:  # each cluster keeps the rest", "+   - name: A", "+     value: a"]);
}

#[test]
fn a_variable_named_like_a_secret_is_not_stored_and_must_be_typed_again() {
    let variables = "agentEnvVars: [{name: API_TOKEN, value: hush}, {name: KEYCLOAK_URL, value: open}]";
    let stored = Draft::parse(&file("2.15.0", &format!("name: a, route: import, {variables}"))).unwrap().to_stored();
    assert!(!stored.contains("hush") && stored.contains("open"), "{stored}");
    assert_refused(validate(&stored), "type it again");
}

#[test]
fn profiles_cannot_multiply_a_small_file_without_bound() {
    let variables: Vec<String> = (0..1000).map(|n| format!("{{name: V{n}, value: v}}")).collect();
    let clusters: String = (0..3000).map(|n| format!("- {{name: n{n}, route: import}}\n")).collect();
    let profile = format!("profiles: [{{name: p, selector: '', agentEnvVars: [{}]}}]", variables.join(", "));
    assert_refused(validate(&(file("2.15.0", "name: a, route: import") + &clusters + &profile)), "8 million values");
}
