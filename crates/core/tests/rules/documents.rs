//! Reading YAML, its limits, and adding to a file.

use drover_model::{
    draft::starter,
    file::{Cluster, Route},
    text::yaml,
    tree::{self, Node},
};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::Value;

use crate::{assert_refused, file, validate};

#[test]
fn scalars_keep_their_text_and_anchors_merge() {
    let clusters = "name: 007, route: Import, labels: &shared {a: 1.10, b: no, c: 1e3}}\n- {name: b, route: import, labels: {<<: *shared, b: 0x1F}";
    let inventory = validate(&file("2.15.0", clusters)).unwrap();
    assert_eq!(inventory.clusters()[0].name, "007");
    assert_eq!(inventory.clusters()[1].labels.values().collect::<Vec<_>>(), ["1.10", "0x1F", "1e3"]);
}

#[test]
fn refuses_ambiguous_and_oversized_text() {
    let doubling: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    for (text, expected) in [
        ("a: 1\na: 2".to_owned(), "this key appears twice"),
        ("a: 1\n---\nb: 2".into(), "second YAML document"),
        ("```yaml\na: 1\n```".into(), "Markdown fence"),
        ("a:\u{a0}1\nb: 2".into(), "no-break space"),
        ("me@host:~$ cat clusters.yaml\na: 1\nb: 2".into(), "shell prompt"),
        ("a\0:\0 \0".into(), "save the file as UTF-8"),
        ("[".repeat(1000), "64 levels"),
        ("a: &a [*a]".into(), "alias"),
        (format!("{}{}", "[".repeat(70), "]".repeat(70)), "64 levels"),
        (format!("a0: &a0 {}\n{doubling}", "x".repeat(100_000)), "aliases expand"),
        (" ".repeat(tree::MAX_BYTES + 1), "64 MiB"),
        (format!("version: 1\nclusters: [{}]", "a,".repeat(50_001)), "50,000 clusters"),
        ("version: 2".into(), "reads format 1"),
    ] {
        assert_refused(validate(&text), expected);
    }
}

#[test]
fn reading_stops_at_too_many_problems() {
    let problems =
        validate(&file("2.15.0", &format!("name: a, agentEnvVars: [{}]", "a,".repeat(150_000)))).unwrap_err();
    assert_eq!(problems.len(), 100_001);
    assert_eq!(problems[100_000].to_string(), "reading stopped at the limit of 100,000 problems");
}

#[test]
fn adding_a_cluster_keeps_every_other_byte() {
    let cluster = Cluster { name: "no".into(), route: Some(Route::Import), ..Cluster::default() };
    for (before, after) in [
        ("clusters: [] # none\n", "clusters: # none\n  - name: \"no\"\n    route: import\n"),
        ("clusters:\r\n- name: a # first", "clusters:\r\n- name: a # first\r\n- name: \"no\"\r\n  route: import\r\n"),
        (
            "clusters:\n    - name: a\n\n# Last.\nversion: 1\n",
            "clusters:\n    - name: a\n    - name: \"no\"\n      route: import\n\n# Last.\nversion: 1\n",
        ),
    ] {
        assert_eq!(starter::add_cluster(before, &cluster).unwrap(), after);
    }
    assert_refused(starter::add_cluster("{clusters: [{name: a}]}", &cluster), "add by hand");
}

/// Mostly what manifests are made of, with some of all that YAML treats specially.
fn any_value() -> impl Strategy<Value = Value> {
    let odd = "(?i:y|n|no|on|yes|off|nan|inf|null|true|false)|[ -~\n\r\t\u{85}é]{0,6}|[-:#e_.0-9]{0,5}|(a b){80}|a{250,260}|a{1100}";
    let text = move |weight| prop_oneof![weight => "[a-zA-Z][-a-zE0-9_./]{0,4}", 1 => odd];
    let scalar = prop_oneof![
        8 => text(1).prop_map(Value::from),
        1 => any::<Option<bool>>().prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => any::<f64>().prop_map(Value::from),
    ];
    let map = move |inner| prop::collection::vec((text(20), inner), 0..4).prop_map(Value::from_iter);
    let nested = scalar.prop_recursive(5, 30, 2, move |inner| {
        prop_oneof![2 => map(inner.clone()), 1 => prop::collection::vec(inner, 0..4).prop_map(Value::from)]
    });
    map(nested.boxed())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

    #[test]
    fn any_text_survives_being_written(text in "[ -~\n\r\t\u{85}\u{2028}\u{feff}\u{1}é]{0,12}|[-:#'\"\n .0-9e_]{0,6}") {
        let document = Node::Map(vec![("a".into(), Node::List(vec![Node::text(&text)]))]);
        let read = tree::parse(&yaml::to_string(&document)).unwrap();
        prop_assert_eq!(yaml::value(&read), yaml::value(&document));
    }

    #[test]
    fn documents_have_the_bytes_that_the_library_alone_would_write(value in any_value()) {
        let (mut expected, mut options) = (String::new(), serde_saphyr::SerializerOptions::default());
        options.folded_wrap_chars = usize::MAX;
        serde_saphyr::to_fmt_writer_with_options(&mut expected, &value, options).unwrap();
        prop_assert_eq!(yaml::to_string(&value), expected);
    }
}
