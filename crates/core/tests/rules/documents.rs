//! Reading YAML, its limits, and adding to a file.

use drover_core::{
    Draft,
    model::{Cluster, Route},
    starter,
    tree::{self, Node},
    yaml,
};
use proptest::{prelude::*, test_runner::RngSeed};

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
        ("a: 1\na: 2".to_owned(), "`a` appears twice"),
        ("a: 1\n---\nb: 2".into(), "second YAML document"),
        ("```yaml\na: 1\n```".into(), "Markdown fence"),
        ("a:\u{a0}1\nb: 2".into(), "no-break space"),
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

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

    #[test]
    fn any_text_survives_being_written(text in "[ -~\n\r\t\u{85}\u{2028}\u{feff}\u{1}é]{0,12}|[-:#'\"\n .0-9e_]{0,6}") {
        let document = Node::Map(vec![("a".into(), Node::List(vec![Node::text(&text)]))]);
        let read = tree::parse(&yaml::to_string(&document)).unwrap();
        prop_assert_eq!(yaml::value(&read), yaml::value(&document));
    }

    #[test]
    fn damaged_files_never_panic(place in any::<prop::sample::Index>(), cut in 0..12_usize, junk in "[\\[\\]{}:,&*!|>'\"\n \\-é0-9]{0,4}") {
        let mut text = include_str!("../../../../tests/golden/import/clusters.yaml").to_owned();
        let start = place.index(text.len() - cut);
        text.replace_range(start..start + cut, &junk);
        if let Err(problems) = Draft::parse(&text).and_then(|draft| draft.validate()) {
            prop_assert!(problems.locate(&text).iter().all(|problem| problem.position.is_some()));
        }
    }
}
