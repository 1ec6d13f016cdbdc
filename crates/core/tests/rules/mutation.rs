//! Every parser, on valid samples with random damage. Nothing may panic, and what is accepted must hold together.
//!
//! `PROPTEST_CASES=20000 PROPTEST_RNG_SEED=2 cargo test -p drover-core --test rules mutation` searches wider.

use drover_core::{
    check::{self, Known, Question, Snapshot},
    export::{Format, render},
    undo,
};
use drover_model::{
    draft::Draft,
    file::proxy,
    kubernetes::{Amount, Selector},
    rancher::{Lookup, Observed},
    record::Record,
    secret,
    secrets_file::{Registration, Secrets},
    server::{ServerUrl, certificate},
    text::yaml,
    tree::{self, Node},
    version::Version,
};
use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};
use serde_json::json;

use crate::{CA, TOKEN, file, validate};

const CLUSTERS: [&str; 2] = [
    include_str!("../../../../tests/golden/import/clusters.yaml"),
    include_str!("../../../../tests/golden/routes/clusters.yaml"),
];
const SECRETS: &str = include_str!("../../../../tests/golden/import/secrets.yaml");
const DUMP: &str = include_str!("../../../../tests/fixtures/dump.txt");
const RECORD: &str = r#"{"kind": "DroverUndoRecord", "version": 1, "rancher": "https://rancher.example.com", "edits": [
    {"id": "c-abcde", "name": "a", "field": "description", "before": "old", "after": "new"},
    {"id": "c-abcde", "name": "a", "field": "agentEnvVars", "before": [{"name": "A", "value": "b"}], "after": null},
    {"id": "c-abcde", "name": "a", "field": "clusterAgent.appendTolerations", "before": [{"key": "a"}], "after": null}]}"#;

#[rustfmt::skip]
const JUNK: &[&str] = &[
    "", " ", "\n", "\r", "\t", "\0", "\"", "'", "\\", ":", ": ", ",", ".", "-", "- ", "--", "=", "!", "@", "#", "%", "/", "_",
    "(", ")", "[", "]", "{", "}", "[]", "{}", "|", ">", "&a ", "*a", "<<: ", "\n---\n", "null", "true", "0", "-1", "e", "Ei",
    "e32767", "e-32768", "4294967295", "9223372036854775807", "170141183460469231731687303715884105727", "é", "😀", "İ",
    "\u{a0}", "\u{feff}", "\u{2028}", "\u{1b}[", "“", "”", "–", "://", "--token ", "/v3/import/", "-----BEGIN ",
];

/// One of `samples` with up to three stretches replaced, by junk or by another stretch of it.
fn damaged(samples: &[impl ToString]) -> BoxedStrategy<String> {
    let samples: Vec<String> = samples.iter().map(ToString::to_string).collect();
    let edit = (any::<Index>(), 0..4_u8, select(JUNK), any::<Index>());
    (select(samples), prop::collection::vec(edit, 1..4))
        .prop_map(|(mut text, edits)| {
            for (place, kind, junk, other) in edits {
                let stretch = |start: &Index, length: usize| {
                    let start = text.floor_char_boundary(start.index(text.len() + 1));
                    start..text.floor_char_boundary(start + length)
                };
                // Replacing a whole word tends to keep the syntax, and so reaches the rules behind it.
                let is_gap = |c: char| " \n\",[]{}".contains(c);
                let at = stretch(&place, 0).start;
                let word = text[..at].rfind(is_gap).map_or(0, |gap| gap + 1)
                    ..text[at..].find(is_gap).map_or(text.len(), |end| at + end);
                let (range, new) = match kind {
                    0 => (stretch(&place, other.index(8)), junk.to_owned()),
                    1 => (at..at, text[stretch(&other, 60)].to_owned()),
                    _ => (word, junk.to_owned()),
                };
                text.replace_range(range, &new);
            }
            text
        })
        .boxed()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(200) })]

    #[test]
    fn cluster_files(text in damaged(&CLUSTERS)) {
        if let Ok(tree) = tree::parse(&text) {
            let again = tree::parse(&yaml::to_string(&tree)).unwrap();
            prop_assert_eq!(yaml::value(&again), yaml::value(&tree));
        }
        match Draft::parse(&text).and_then(|draft| draft.validate()) {
            Err(problems) => prop_assert!(problems.locate(&text).iter().all(|problem| problem.position.is_some())),
            Ok(inventory) => for (cluster, format) in inventory.clusters().iter().zip([Format::Rancher, Format::Flux, Format::Terraform].repeat(3)) {
                let files = render(&inventory, cluster, &Secrets::default(), format).unwrap_or_default().files;
                prop_assert!(files.iter().all(|file| !file.name.ends_with(".yaml") || tree::parse_documents(&file.content).is_ok()));
            },
        }
    }

    #[test]
    fn secrets_files(text in damaged(&[SECRETS])) {
        if let Err(problems) = Secrets::parse(&text, Some(&validate(CLUSTERS[0]).unwrap()), &|_| None) {
            prop_assert!(!problems.to_string().contains(TOKEN), "{problems}");
        }
    }

    #[test]
    fn selectors(text in damaged(&["env=prod,tier in (edge,store),!gpu", "a.io/b!=c, d notin (e), f==g"])) {
        let labels = [("env".into(), "prod".into()), ("tier".into(), "edge".into())].into();
        if let Ok(selector) = text.parse::<Selector>() && !text.trim().is_empty() {
            let twice: Selector = format!("{text},{text}").parse().unwrap();
            prop_assert_eq!(twice.matches(&labels), selector.matches(&labels));
        }
    }

    #[test]
    fn quantities(text in damaged(&["250m", "1.5Gi", "-12e3", "+0.000000001", "7Ei", "9223372036854775807"])) {
        if let Ok(amount) = text.parse::<Amount>() {
            prop_assert_eq!(amount.to_string().parse::<Amount>().unwrap().millis(), amount.millis());
        }
    }

    #[test]
    fn versions(text in damaged(&["v2.13.8", "2.15.0-rc1", "v2.14-1a2b3c-head", "3.0.0"])) {
        if let Ok(version) = text.parse::<Version>() {
            prop_assert_eq!(version.kubernetes().is_none(), version.newer_notice().is_some());
            prop_assert_eq!(version.to_string().parse(), Ok(version));
        }
    }

    #[test]
    fn server_urls(text in damaged(&["https://r.example.com:8443/dashboard/?a#b", "[2001:db8::1]:443", "10.0.0.1"])) {
        if let Ok(url) = text.parse::<ServerUrl>() {
            prop_assert!(url.as_str().bytes().all(|c| c.is_ascii_alphanumeric() || b":/.-_[]".contains(&c)), "{url}");
            prop_assert_eq!(url.as_str().parse(), Ok(url.clone()));
        }
    }

    #[test]
    fn commands(text in damaged(&[
        format!("curl -sfL https://r.example.com/v3/import/{TOKEN}_c-abcde.yaml | kubectl apply -f -"),
        format!("sh -s - --server https://r.example.com --token {TOKEN} --ca-checksum 00ff --etcd"),
    ])) {
        prop_assert!(!secret::mask(&text).contains(TOKEN));
        match Registration::parse(&text) {
            Ok(found) => prop_assert!(found.token.expose().bytes().all(|c| c.is_ascii_alphanumeric() || c == b'-')),
            Err(why) => prop_assert!(!why.contains(&TOKEN[..12])),
        }
    }

    #[test]
    fn certificates(text in damaged(&[CA.to_owned(), CA.repeat(2), json!({"value": CA}).to_string()])) {
        let cacerts = certificate::from_pasted(&text);
        if certificate::check(&cacerts).is_ok() {
            prop_assert!(cacerts.lines().any(|line| line.trim_end() == "-----BEGIN CERTIFICATE-----"));
        }
    }

    #[test]
    fn proxies(text in damaged(&["http://me:p%40ss@proxy.example.com:3128", "me:hunter2@proxy:80", "10.0.0.0/8,.svc,*.local"])) {
        let variables = [proxy::variable("HTTP_PROXY", &text), proxy::variable(proxy::NO_PROXY, &text)];
        prop_assert!(proxy::missing_exceptions(&variables).iter().all(|entry| proxy::SOUND_NO_PROXY.contains(entry)));
        prop_assert_eq!(proxy::address_in(&proxy::set_address(&Node::Null, &text)).to_owned(), text.clone());
        if let Some((bare, _)) = proxy::split_login(&text) {
            prop_assert!(bare.matches('@').count() < text.matches('@').count());
        }
    }

    #[test]
    fn dumps_and_logs(text in damaged(&[DUMP])) {
        let mut snapshot = Snapshot::default();
        match snapshot.read(&text) {
            Err(why) => prop_assert!(why.starts_with("line ")),
            Ok(_) => for question in [Question::Before, Question::After] {
                let report = check::run(question, &snapshot, Known::default());
                let shown = report.to_text() + &report.to_ticket();
                prop_assert!(!shown.contains(TOKEN) && !shown.contains(|c: char| c.is_control() && c != '\n'), "{shown}");
            },
        }
    }

    #[test]
    fn undo_records(text in damaged(&[RECORD])) {
        let inventory = validate(&file("2.15.0", "name: a, route: import")).unwrap();
        let cluster = json!({"metadata": {"name": "c-abcde"}, "spec": {"displayName": "a", "description": "new"}});
        let observed = [Observed::new(&inventory.server().version, cluster, Lookup::NotRead, Lookup::NotRead).unwrap()];
        let Ok(record) = Record::parse(&text) else { return Ok(()) };
        for change in undo::plan(inventory.server(), &record, &Secrets::default(), &observed).plan.changes {
            let _ = (change.outcome(), change.restarts());
            prop_assert!(change.diff().iter().all(|line| line.to_string() != "+ description: new"));
            prop_assert_eq!(change.base().map(Observed::id), Some("c-abcde"));
        }
    }
}
