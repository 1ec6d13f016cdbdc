//! Pull secrets, which Rancher accepts by name and then misses or drops without a word.

use base64::{Engine, prelude::BASE64_STANDARD};
use drover_model::text::json::Json;
use drover_testbed::Version;
use serde_json::json;

use crate::bed::{Bed, PASSWORD, User::*, options};

const SECRETS: &str = "/api/v1/namespaces/fleet-default/secrets";

#[tokio::test]
async fn a_pull_secret_that_rancher_cannot_use_is_refused_or_not_called_applied() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    let entry =
        |name| format!("name: {name}, route: import, registry: {{url: mirror.example.com, pullSecrets: [login]}}");
    bed.describe(&[entry("shop-us"), entry("new-lab")]);
    bed.drover(Admin, "plan clusters.yaml").await.fails(1, "fleet-default/login does not exist");
    let config =
        BASE64_STANDARD.encode(json!({"auths": {"https://mirror.example.com": {"auth": "bWU6eA=="}}}).to_string());
    let secret = json!({"metadata": {"name": "login"}, "type": "kubernetes.io/dockerconfigjson", "data": {".dockerconfigjson": config}});
    bed.testbed.local().client().post(SECRETS, &secret).await.unwrap();
    bed.drover(Admin, "apply clusters.yaml --yes").await.fails(1, "no entry for exactly `mirror.example.com`");

    let run = bed.drover(Restricted, "apply clusters.yaml --yes --no-waves --wait=4").await;
    run.fails(1, "not checked: You may not read the pull secret").says("it lacks a pull secret");
    bed.drover(Restricted, "connect new-lab --print").await.ok().says("Rancher left a pull secret out");
}

#[tokio::test]
async fn a_new_address_gets_a_secret_of_its_own() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    bed.write("secrets.yaml", &format!("shop-us: {{registry: {{username: me, password: {PASSWORD}}}}}"));
    for url in ["old.example.com", "new.example.com"] {
        bed.describe(&[format!("name: shop-us, route: import, registry: {{url: {url}}}")]);
        bed.drover(Restricted, "apply clusters.yaml --secrets secrets.yaml --yes --wait").await.ok().says("1 done");
        bed.drover(Restricted, "plan clusters.yaml --secrets secrets.yaml --check").await.ok();
        let name = bed.cluster("c-shpus").await.items("spec.importedConfig.privateRegistryPullSecrets")[0].clone();
        let secret = bed.get(&format!("{SECRETS}/{}", name.as_str().unwrap())).await;
        let config = BASE64_STANDARD.decode(secret["data"][".dockerconfigjson"].as_str().unwrap()).unwrap();
        assert!(String::from_utf8(config).unwrap().contains(url));
    }
    let printed = bed.drover(Restricted, "connect shop-us --print").await.ok().says("kubernetes.io/dockerconfigjson");
    assert_eq!(printed.err, "");
}
