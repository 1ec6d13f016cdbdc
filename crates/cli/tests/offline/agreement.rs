//! Drover's validation and the API server's must agree, on valid and invalid settings alike.
//!
//! `AGREEMENT_CASES` and `AGREEMENT_SEED` widen the search.

use std::{collections::BTreeMap, env};

use drover_model::{draft::Draft, kubernetes::Amount, tree::Node};
use drover_testbed::{ControlPlane, Method};
use proptest::{
    collection::{btree_map, vec},
    option::weighted,
    prelude::*,
    sample::select,
    strategy::ValueTree,
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::{Value, json};

type Generator = BoxedStrategy<Value>;

#[tokio::test(flavor = "multi_thread")]
async fn validation_agrees_with_the_api_server() {
    let number = |name, default| env::var(name).map_or(default, |text| text.parse().unwrap());
    let cases = number("AGREEMENT_CASES", 600);
    let mut runner =
        TestRunner::new(Config { rng_seed: RngSeed::Fixed(number("AGREEMENT_SEED", 1)), ..Config::default() });
    let plane = ControlPlane::start().await.unwrap();
    let fields = [
        ("appendTolerations", list(toleration(), 3)),
        ("overrideAffinity", affinity()),
        ("overrideResourceRequirements", resources()),
    ];
    for (field, generator) in fields {
        let mut accepted = 0;
        for _ in 0..cases {
            let settings = json!({field: generator.new_tree(&mut runner).unwrap().current()});
            let path = "/apis/apps/v1/namespaces/default/deployments?dryRun=All";
            let theirs = plane.request(Method::POST, path, Some(&deployment(&settings))).await.unwrap();
            assert!([201, 400, 422].contains(&theirs.status), "{}", theirs.body);
            let rancher = json!({"url": "https://rancher.example.com", "version": "v2.15.0", "settings": {"agent-tls-mode": "system-store"}});
            let file = json!({"version": 1, "rancher": rancher, "clusters": [{"name": "a", "route": "import", "clusterAgent": settings}]});
            let ours = Draft::from(Node::from(&file)).validate();
            assert_eq!(
                ours.is_ok(),
                theirs.status == 201,
                "{settings}\nours: {:?}\ntheirs: {}",
                ours.as_ref().err(),
                theirs.body["message"]
            );
            if let Ok(inventory) = ours {
                accepted += 1;
                let spelled = json!(inventory.clusters()[0].cluster_agent)["overrideResourceRequirements"].take();
                assert_same_spelling(&spelled, &theirs.body["spec"]["template"]["spec"]["containers"][0]["resources"]);
            }
        }
        assert!((cases / 5..cases * 4 / 5).contains(&accepted), "{field}: {accepted} of {cases} were valid");
    }
}

/// The API server also rounds to thousandths, which Rancher does not, so finer quantities are left out.
fn assert_same_spelling(ours: &Value, theirs: &Value) {
    for list in ["requests", "limits"] {
        for (name, quantity) in ours[list].as_object().into_iter().flatten() {
            let amount = |text: &Value| text.as_str().unwrap().parse::<Amount>().unwrap();
            assert_eq!(amount(quantity).millis(), amount(&theirs[list][name]).millis(), "{ours}");
            let text = quantity.as_str().unwrap();
            let is_fine = text.contains(['u', 'n']) || text.contains("e-") || text.contains('.') && text.ends_with('m');
            if !is_fine {
                assert_eq!(*quantity, theirs[list][name], "{ours}");
            }
        }
    }
}

fn deployment(settings: &Value) -> Value {
    let container = json!({"name": "a", "image": "a", "resources": settings["overrideResourceRequirements"]});
    let pod = json!({"containers": [container], "tolerations": settings["appendTolerations"], "affinity": settings["overrideAffinity"]});
    let spec =
        json!({"selector": {"matchLabels": {"a": "a"}}, "template": {"metadata": {"labels": {"a": "a"}}, "spec": pod}});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a"}, "spec": spec})
}

fn toleration() -> Generator {
    object(vec![
        ("key", 0.9, key()),
        ("operator", 0.7, mostly(&["Equal", "Exists", ""], &["exists", "In", "Gt"])),
        ("value", 0.4, label_value()),
        (
            "effect",
            0.7,
            mostly(&["NoSchedule", "PreferNoSchedule", "NoExecute", ""], &["noschedule", "NoScheduleNoAdmit"]),
        ),
        ("tolerationSeconds", 0.15, select(vec![json!(0), json!(-1), json!(300)]).boxed()),
    ])
}

fn affinity() -> Generator {
    let weight =
        || prop_oneof![12 => select(vec![1, 50, 100]), 1 => select(vec![0, 101, -1])].prop_map(Value::from).boxed();
    let rule = |key: Generator, value: Generator| {
        let values = |operators, sizes| (mostly(operators, &["in", "", "Gt"]), vec(value.clone(), sizes));
        let shapes = prop_oneof![8 => values(&["In", "NotIn"], 1..3), 3 => values(&["Exists", "DoesNotExist"], 0..1), 1 => values(&["Gt", "Lt", "In", "Exists"], 0..3)];
        (key, shapes)
            .prop_map(|(key, (operator, values))| json!({"key": key, "operator": operator, "values": values}))
            .boxed()
    };
    let expressions = || list(rule(key(), label_value()), 3);
    let fields = list(rule(mostly(&["metadata.name"], &["spec.x", ""]), mostly(&["node-1", "a.b"], &["Node", ""])), 2);
    let node_term = object(vec![("matchExpressions", 0.9, expressions()), ("matchFields", 0.2, fields)]);
    let labels = btree_map(key().prop_map(|key| key.as_str().unwrap().to_owned()), label_value(), 0..2)
        .prop_map(|map| json!(map));
    let selector = object(vec![("matchLabels", 0.4, labels.boxed()), ("matchExpressions", 0.6, expressions())]);
    let pod_term = object(vec![
        ("labelSelector", 0.85, selector.clone()),
        ("namespaceSelector", 0.15, selector),
        ("namespaces", 0.2, list(mostly(&["default"], &["a.b", ""]), 3)),
        ("topologyKey", 0.97, key()),
        ("matchLabelKeys", 0.3, list(key(), 3)),
        ("mismatchLabelKeys", 0.3, list(key(), 3)),
    ]);
    let rules = |required, key, term| {
        let preferred = list(object(vec![("weight", 0.97, weight()), (key, 0.97, term)]), 3);
        object(vec![
            ("requiredDuringSchedulingIgnoredDuringExecution", 0.6, required),
            ("preferredDuringSchedulingIgnoredDuringExecution", 0.5, preferred),
        ])
    };
    let nodes = rules(object(vec![("nodeSelectorTerms", 0.95, list(node_term.clone(), 4))]), "preference", node_term);
    let pods = rules(list(pod_term.clone(), 3), "podAffinityTerm", pod_term);
    object(vec![("nodeAffinity", 0.6, nodes), ("podAffinity", 0.35, pods.clone()), ("podAntiAffinity", 0.35, pods)])
}

fn resources() -> Generator {
    let name = mostly(
        &["cpu", "memory", "cpu", "memory", "ephemeral-storage", "example.com/gpu", "hugepages-2Mi", "kubernetes.io/x"],
        &["gpu", "CPU", "storage", "pods", "requests.example.com/a", "hugepages-x", "hugepages-0", "a b"],
    );
    let spelled = "[+]?[0-9]{1,4}(\\.[0-9]{0,4})?(|m|u|k|M|G|Ki|Mi|Gi|Ti|e3|E2|e-2)".prop_map(Value::from);
    let quantity = prop_oneof![
        spelled,
        mostly(
            &["1", "0", "2Mi", "4Mi", "1000m", "0.5", ".5", "1024Mi"],
            &["-1", "1K", "1 Gi", "1GB", "", "1.2.3", "1e", "x"]
        )
    ];
    let amounts = btree_map(name.prop_map(|name| name.as_str().unwrap().to_owned()), quantity, 0..3);
    let claims = || weighted(0.02, Just(json!([{"name": "gpu"}])));
    let build = |(requests, limits, same, claims): (BTreeMap<_, _>, BTreeMap<_, _>, bool, _)| json!({"limits": if same { &requests } else { &limits }, "requests": requests, "claims": claims});
    (amounts.clone(), amounts, prop::bool::weighted(0.25), claims()).prop_map(build).boxed()
}

fn key() -> Generator {
    let long = |length| "k".repeat(length);
    mostly(
        &["a", "a", "pool", "example.com/Pool_1.x", &long(63)],
        &["", "-a", "a b", "a/b/c", "Example.com/a", "/a", "a/", "é", &long(64)],
    )
}

fn label_value() -> Generator {
    mostly(&["", "a", "7", "Big_1.x-y", &"v".repeat(63)], &["a b", "a/b", "a.", "-1", &"v".repeat(64)])
}

/// One of `valid`, and now and then one of `invalid`.
fn mostly(valid: &[&str], invalid: &[&str]) -> Generator {
    let any = |words: &[&str]| select(words.iter().map(|word| json!(word)).collect::<Vec<_>>());
    prop_oneof![14 => any(valid), 1 => any(invalid)].boxed()
}

fn list(item: Generator, below: usize) -> Generator {
    vec(item, 0..below).prop_map(Value::Array).boxed()
}

/// An object in which each field is present with its own probability.
fn object(fields: Vec<(&'static str, f64, Generator)>) -> Generator {
    let entries = fields.into_iter().map(|(key, chance, value)| weighted(chance, (Just(key), value)));
    entries.collect::<Vec<_>>().prop_map(|entries| entries.into_iter().flatten().collect()).boxed()
}
