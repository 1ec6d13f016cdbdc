//! The forms in which people paste the same evidence.

use drover_core::check::{Question, Snapshot};
use drover_model::text::yaml;
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::{report, rules};

const LOG: &str = "ERROR: https://rancher.example.com/ping is not accessible (Could not resolve host: rancher)\n";

fn nodes() -> Vec<Value> {
    let node = |name: &str| {
        let metadata =
            json!({"name": name, "labels": {"kubernetes.io/os": "linux"}, "annotations": {"note": "a\n\nkind: b\n"}});
        json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": {"taints": [{"key": "a", "effect": "NoSchedule"}]}})
    };
    vec![node("one"), node("two")]
}

fn forms() -> Vec<String> {
    let list = json!({"apiVersion": "v1", "items": nodes(), "kind": "List", "metadata": {"resourceVersion": ""}});
    let bare: Vec<Value> =
        nodes().into_iter().map(|node| json!({"metadata": node["metadata"], "spec": node["spec"]})).collect();
    let aliased = "apiVersion: v1\nkind: List\nitems:\n\
        - {kind: Node, metadata: {name: one, labels: &l {kubernetes.io/os: linux}}, spec: &s {taints: [{key: a, effect: NoSchedule}]}}\n\
        - {kind: Node, metadata: {name: two, labels: *l}, spec: *s}\n";
    vec![
        format!("{list:#}\n"),
        format!("{list}\n"),
        format!("{:#}\n", json!(nodes())),
        format!("{:#}\n", json!({"kind": "NodeList", "apiVersion": "v1", "items": bare})),
        nodes().iter().map(|node| format!("{node:#}\n")).collect(),
        yaml::to_string(&list),
        yaml::to_string(&list).lines().map(|line| format!("    {line}\n")).collect(),
        yaml::documents(&nodes()),
        nodes().iter().map(yaml::to_string).collect(),
        aliased.into(),
    ]
}

#[test]
fn every_form_reads_the_same_whatever_surrounds_it() {
    let expected = report(Question::After, "", &format!("{}{LOG}", forms()[0]));
    assert_eq!(rules(&expected), ["no-node", "no-node", "no-node", "no-node", "dns"]);
    for form in forms() {
        for text in [
            format!("me@laptop:~$ kubectl get nodes\nWarning: old client\n{form}me@laptop:~$ kubectl logs\n{LOG}"),
            format!("\u{feff}{form}{LOG}").replace('\n', "\r\n"),
            format!("{form}{LOG}").replace('\n', "\r"),
            format!("{form}{}", LOG.replace(' ', "\u{a0}")),
            format!("{form}{LOG}").replace("\n ", "\n\u{a0}"),
            format!("{form}{LOG}")
                .replace("Node", "\u{1b}[0;32mNode\u{1b}[m")
                .replace("not ", "\u{1b}[1mnot\u{1b}[0m "),
            format!("{form}{}", LOG.chars().flat_map(|c| [c, '\0']).collect::<String>()),
            format!("[pod/a] {LOG}{{\"level\":\"info\"}}\n{{\"cut\n```\n{form}```\n{form}error: no such resource\n"),
        ] {
            let found = report(Question::After, "", &text);
            assert_eq!((rules(&found), &found.placement), (rules(&expected), &expected.placement), "{text}");
        }
    }
}

#[test]
fn damage_is_refused_with_its_line() {
    let read = |text: &str| Snapshot::default().read(text).unwrap_err();
    assert!(read("$ kubectl\n{\n \"kind\": \"List\",\n \"items\": [").starts_with("line 4: the JSON ends too early"));
    assert!(
        read("$ kubectl\napiVersion: v1\nkind: Node\nmetadata:\n  a: b: c\n").starts_with("line 5: not valid YAML")
    );
    assert!(read(&format!("{{\"kind\": {}", "[".repeat(100))).contains("64 levels"));
    assert!(read(&"{\"status\": {\"images\": [\n".repeat(1000)).contains("the JSON ends too early"));
    assert!(read(&format!("kind: {}{}", "[".repeat(100), "]".repeat(100))).contains("64 levels"));
}

#[test]
fn curly_quotes_and_capitals_change_no_finding() {
    let node =
        "kind: Node\nmetadata:\n  name: one\n  labels:\n    kubernetes.io/os: 'linux'\nspec:\n  unschedulable: true\n";
    let clean = format!("{node}{}", LOG.replace("Could not resolve host", "Couldn't connect to server"));
    let copied = clean.replacen('\'', "‘", 1).replace('\'', "’").replace("true", "True");
    let expected = report(Question::After, "", &clean);
    assert_eq!(rules(&expected), ["no-node", "no-node", "no-node", "no-node", "connection-refused"]);
    assert_eq!(report(Question::After, "", &copied).to_text(), expected.to_text());
}

/// Each of these would take minutes if some step searched all that came before it.
#[test]
fn odd_shapes_are_read_to_their_end() {
    let list =
        |item: &dyn Fn(usize) -> Value| json!({"kind": "List", "items": (0..30_000).map(item).collect::<Value>()});
    let message = format!("OOMKilled {}", "a:".repeat(30_000));
    let event = json!({"kind": "Event", "metadata": {"namespace": "cattle-system"}, "regarding": {"name": "fleet-agent"}, "note": message});
    let own_taint = |index: usize| {
        let metadata = json!({"name": index, "labels": {"node-role.kubernetes.io/control-plane": "true"}});
        json!({"kind": "Node", "metadata": metadata, "spec": {"taints": [{"key": "a", "value": index, "effect": "NoSchedule"}]}})
    };
    for shape in [
        list(&own_taint).to_string(),
        "\u{feff}".repeat(300_000),
        r#"{"kind":"A"}"#.repeat(50_000),
        list(&|index| json!({"kind": format!("K{index}")})).to_string(),
        list(&|index| json!({"kind": "Pod", "metadata": {"name": index}, "spec": {"nodeName": "one"}})).to_string(),
        event.to_string(),
    ] {
        assert!(rules(&report(Question::After, "", &format!("{shape}\n{LOG}"))).contains(&"dns"));
    }
}

#[test]
fn the_end_of_a_long_log_counts() {
    assert_eq!(rules(&report(Question::After, "", &("level=info msg=chatter\n".repeat(20_000) + LOG))), ["dns"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_cut_dump_is_refused_with_a_line_or_never_called_healthy(form in 0..10_usize, cut in 0..600_usize, junk in "[ é{\\[:\"\n-]{0,4}") {
        let (text, mut snapshot) = (&forms()[form], Snapshot::default());
        match snapshot.read(&format!("{}{junk}", &text[..cut.min(text.len())])) {
            Err(why) => prop_assert!(why.starts_with("line ")),
            Ok(_) => prop_assert!(!drover_core::check::run(Question::After, &snapshot, Default::default()).findings.is_empty()),
        }
    }
}
