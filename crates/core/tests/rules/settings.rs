//! How agent settings combine: profiles, selectors, presets and the proxy.

use drover_model::{
    draft::{Draft, presets::Preset},
    file::{Agent, Settings, proxy},
    kubernetes::Selector,
    text::yaml,
    tree,
    version::Version,
};
use serde_json::json;

use crate::{assert_refused, file, validate};

const PROFILES: &str = "profiles:
- name: all
  selector: ''
  agentEnvVars: [{name: A, value: all}, {name: B, value: all}]
  clusterAgent: {appendTolerations: [{key: a}], overrideResourceRequirements: {requests: {cpu: 1, memory: 1Gi}}}
- name: prod
  selector: env=prod
  agentEnvVars: [{name: B, value: prod}]
- {name: test, selector: env=test, clusterAgent: {overrideAffinity: {}}}";

#[test]
fn later_profiles_and_then_the_cluster_win() {
    let with = |settings: &str| {
        validate(
            &(file("2.15.0", &format!("name: a, route: import, labels: {{env: prod}}, clusterAgent: {settings}"))
                + PROFILES),
        )
    };
    let inventory =
        with("{appendTolerations: [{key: b}, {key: a}], overrideResourceRequirements: {requests: {cpu: 0.5}}}")
            .unwrap();
    let cluster = yaml::value(&inventory.clusters()[0]);
    assert_eq!(cluster["agentEnvVars"], json!([{"name": "A", "value": "all"}, {"name": "B", "value": "prod"}]));
    let resources = json!({"requests": {"cpu": "500m", "memory": "1Gi"}});
    assert_eq!(
        cluster["clusterAgent"],
        json!({"appendTolerations": [{"key": "b"}, {"key": "a"}], "overrideResourceRequirements": resources})
    );
    assert_refused(
        with("{overrideResourceRequirements: {limits: {memory: 512Mi}}}"),
        "with its profiles, the request 1Gi is more",
    );
}

#[test]
fn selectors() {
    let labels = [("env".into(), "prod".into()), ("tier".into(), "edge".into())].into();
    let matches = |text: &str| text.parse::<Selector>().map(|selector| selector.matches(&labels)).ok();
    for text in ["", "env==prod, tier in (edge, store)", "env,!gpu", "gpu!=yes", "gpu notin (a)"] {
        assert_eq!(matches(text), Some(true), "{text}");
    }
    for text in ["env=test", "env=prod,tier notin (edge)", "gpu", "!env", "gpu="] {
        assert_eq!(matches(text), Some(false), "{text}");
    }
    for text in ["env=prod,", "env prod", "env in (a", "env=a b"] {
        assert_eq!(matches(text), None, "{text}");
    }
}

#[test]
fn presets_are_valid_keep_the_default_and_add_nothing_twice() {
    let mut draft = Draft::parse(&file("2.15.0", "name: a, route: import")).unwrap();
    let mistyped = Preset::dedicated_pool("pool=infar").unwrap();
    mistyped.apply(&mut draft, &Draft::cluster_path(0), Agent::Cluster, &Version::newest(), &Settings::default());
    let apply_all = |draft: &mut Draft| {
        for preset in
            [Preset::dedicated_pool("pool=infra:NoSchedule").unwrap(), Preset::ControlPlaneOnly, Preset::NoSpotNodes]
        {
            for agent in Agent::ALL {
                preset.apply(draft, &Draft::cluster_path(0), agent, &Version::newest(), &Settings::default());
            }
        }
    };
    apply_all(&mut draft);
    let once = draft.clone();
    apply_all(&mut draft);
    assert_eq!(draft, once);
    let settings = yaml::value(&draft.validate().unwrap().clusters()[0].cluster_agent);
    let terms = &settings["overrideAffinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"];
    assert_eq!(
        terms[0]["matchExpressions"][0],
        json!({"key": "kubernetes.io/os", "operator": "NotIn", "values": ["windows"]})
    );
    assert_eq!(terms[0]["matchExpressions"][1], json!({"key": "pool", "operator": "In", "values": ["infra"]}));
}

#[test]
fn a_cloud_cluster_has_no_control_plane_nodes() {
    let mut draft =
        Draft::parse(&file("2.15.0", "name: a, route: register, eks: {name: a, region: b, credential: 'c:d'}"))
            .unwrap();
    Preset::ControlPlaneOnly.apply(
        &mut draft,
        &Draft::cluster_path(0),
        Agent::Fleet,
        &Version::newest(),
        &Settings::default(),
    );
    assert_refused(draft.validate(), "EKS, AKS and GKE have none");
}

#[test]
fn a_proxy_leaves_the_users_own_variables_alone() {
    assert!(proxy::missing_exceptions(&proxy::variables("http://p")).is_empty());
    let own = tree::parse("[{name: no_proxy, value: mine}, {name: A, value: b}]").unwrap();
    let proxied = proxy::set_address(&own, "http://p");
    assert_eq!((proxy::address_in(&proxied), proxied.items().len()), ("http://p", 4));
    assert_eq!(proxy::set_address(&proxied, ""), own);
}
