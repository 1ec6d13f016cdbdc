//! What Rancher's own settings and its newer releases put into the objects and commands that Drover makes.

use drover_core::{
    export::{self, Format, render},
    install::manifest,
    render::Usage,
};
use drover_model::{
    file::Agent,
    rancher::Observed,
    secrets_file::{Registration, Secrets},
    server::effective,
    text::yaml,
    tree,
};
use serde_json::{Value, json};

use crate::{TOKEN, assert_refused, change, file, rancher, shop, validate};

const LOGIN: &str = "shop: {registry: {username: me, password: hunter2}}";

fn rendered(text: &str, secrets: &str) -> drover_core::render::File {
    let inventory = validate(text).unwrap();
    let secrets = Secrets::parse(secrets, Some(&inventory), &|_| None).unwrap();
    render(&inventory, &inventory.clusters()[0], &secrets, Format::Agent).unwrap().files.remove(0)
}

fn objects(manifest: &str) -> Vec<Value> {
    tree::parse_documents(manifest).unwrap().iter().map(yaml::value).collect()
}

fn pod(objects: &mut [Value]) -> &mut Value {
    &mut objects.iter_mut().find(|object| object["kind"] == "Deployment").unwrap()["spec"]["template"]["spec"]
}

#[test]
fn ranchers_manifest_gets_the_features_and_its_pull_secret_is_no_difference() {
    let context = rancher("v2.15.0", "");
    let spec = "spec: {importedConfig: {privateRegistryURL: mirror.example.com, privateRegistryPullSecrets: [login]}}";
    let cluster =
        shop(&context, &format!("{spec}, status: {{agentFeatures: {{managed-system-upgrade-controller: true}}}}"));
    let install = |registry: &str, login: &str| {
        let text = format!(
            "version: 1\nrancher: {{url: rancher.example.com, version: v2.15.0, caChecksum: {}}}\n\
             clusters: [{{name: shop, route: import, registry: {{url: mirror.example.com, {registry}}}}}]",
            "a".repeat(64)
        );
        let mut served = objects(&rendered(&text, &format!("shop: {{token: {TOKEN}, {login}}}")).content);
        pod(&mut served)["containers"][0]["env"].as_array_mut().unwrap().remove(0);
        manifest::agent(&context.server, &cluster, Registration::parse(TOKEN).unwrap(), &yaml::documents(&served))
            .unwrap()
    };
    let whole = install("pullSecrets: [login]", "registry: {username: me, password: hunter2}");
    assert_eq!((whole.difference.len(), whole.warning), (0, None));
    assert_eq!(objects(&whole.file.content), *whole.objects.expose());
    let mut whole_objects = whole.objects.expose().clone();
    assert_eq!(pod(&mut whole_objects)["imagePullSecrets"][0]["name"], "login-rancher-managed-pull-secret");
    let features = &pod(&mut whole_objects)["containers"][0]["env"][0];
    assert!(features["value"].as_str().unwrap().contains("managed-system-upgrade-controller=true"), "{features}");
    assert!(install("", "").warning.unwrap().contains("no entry for the registry's exact address"));
}

#[test]
fn the_next_release_gets_its_charts_from_an_image() {
    let text = |version| {
        let settings = "settings: {charts-image: 'rancher/rancher-assets:v2.16.0', ";
        file(version, "name: shop, route: import, registry: {url: mirror.example.com}").replace("settings: {", settings)
    };
    let secrets = format!("shop: {{token: {TOKEN}}}");
    let next = pod(&mut objects(&rendered(&text("v2.16.0"), &secrets).content)).take();
    assert_eq!(next["initContainers"][0]["image"], "mirror.example.com/rancher/rancher-assets:v2.16.0");
    assert_eq!(next["initContainers"][0]["volumeMounts"][0]["name"], next["volumes"][0]["name"]);
    assert_eq!(next["containers"][0]["volumeMounts"][0]["mountPath"], "/var/lib/rancher-data/local-catalogs/v2");
    assert!(!rendered(&text("v2.15.0"), &secrets).content.contains("initContainers"));

    let server = rancher("v2.16.0", "").server;
    assert!(server.features.has_sql_cache(&server.version));
}

#[test]
fn rke2_has_a_command_for_windows_in_which_values_stay_text() {
    let last = |release: &str| {
        let cluster = format!(
            "name: shop, route: custom, kubernetesVersion: {release}, agentEnvVars: [{{name: A, value: \"it's $(a)\"}}]"
        );
        let Usage::NodeCommands(mut commands) =
            rendered(&file("v2.15.0", &cluster), &format!("shop: {{token: {TOKEN}}}")).usage
        else {
            panic!("no node commands")
        };
        commands.pop().unwrap()
    };
    let windows = last("v1.34.1+rke2r1").command;
    assert!(
        windows.starts_with("$env:A='it''s $(a)'; curl.exe -fL 'https://rancher.example.com/wins-agent-install.ps1'")
    );
    assert!(
        windows.contains(&format!("-Label 'cattle.io/os=windows' -Token {TOKEN} -Worker -CaChecksum ")),
        "{windows}"
    );
    assert_eq!(last("v1.34.1+k3s1").role, "Worker");
}

#[test]
fn an_ack_cluster_is_registered_by_its_identity_alone() {
    let entry =
        "route: register, ack: {name: a, clusterId: c1a2b, region: cn-hangzhou, credential: 'cattle-global-data:cc-a'}";
    let context = rancher("v2.13.0", "");
    let config =
        change(&context, entry, "", &[]).unwrap().creation().unwrap().object.expose()["spec"]["aliConfig"].clone();
    let credential = "cattle-global-data:cc-a";
    assert_eq!(
        config,
        json!({"imported": true, "alibabaCredentialSecret": credential, "clusterName": "a", "clusterId": "c1a2b", "regionId": "cn-hangzhou"})
    );
    assert!(
        change(&context, entry, "", &[shop(&context, &format!("spec: {{aliConfig: {config}}}"))]).unwrap().is_empty()
    );
    assert_refused(change(&rancher("v2.12.12", ""), entry, "", &[]), "needs Rancher 2.13");
    assert_refused(change(&context, &entry.replace("clusterId: c1a2b, ", ""), "", &[]), "clusterId: required");
}

#[test]
fn a_pull_secret_goes_where_rancher_reads_it_and_is_for_the_clusters_registry() {
    let context = rancher("v2.15.0", "settings: {fleet-default-workspace-name: stores}");
    let entry = "route: import, registry: {url: new.example.com}";
    let secret = |observed: &[Observed]| {
        let change = change(&context, entry, LOGIN, observed).unwrap();
        let relied_on = change.relies_on(&context.server).pop()?;
        let made = change.registry_login().unwrap().new_secret().expose().clone();
        assert_eq!(relied_on.check(Some(&made)), Ok(()));
        assert_eq!(made["metadata"], json!({"name": relied_on.name, "namespace": relied_on.namespace}));
        Some(format!("{}/{}", relied_on.namespace, relied_on.name))
    };
    let having = |url: &str, name: &str| {
        let config = format!("importedConfig: {{privateRegistryURL: {url}, privateRegistryPullSecrets: [{name}]}}");
        [shop(&context, &format!("spec: {{fleetWorkspaceName: edge, {config}}}"))]
    };
    assert_eq!(secret(&[]).unwrap(), "stores/shop-registry");
    assert_eq!(secret(&[shop(&context, "spec: {fleetWorkspaceName: edge}")]).unwrap(), "edge/shop-registry");
    let moved = secret(&having("old.example.com", "shop-registry")).unwrap();
    assert!(moved.starts_with("edge/shop-registry-"), "{moved}");
    for name in ["shop-registry", moved.trim_start_matches("edge/")] {
        assert_eq!(secret(&having("new.example.com", name)), None, "a second run changes nothing");
    }
}

#[test]
fn ranchers_default_workspace_is_not_named_to_it_and_any_other_is_exported() {
    let context = rancher("v2.15.0", "settings: {fleet-default-workspace-name: stores}");
    for (workspace, sent) in [("stores", json!(null)), ("fleet-default", json!("fleet-default"))] {
        let change = change(&context, &format!("route: import, fleetWorkspaceName: {workspace}"), "", &[]).unwrap();
        assert_eq!(change.creation().unwrap().norman(&context.server.settings)["fleetWorkspaceName"], sent);
    }
    let export = export::cluster_file(&context.server, &[shop(&context, "spec: {fleetWorkspaceName: fleet-default}")]);
    assert!(export.draft.to_yaml().contains("fleetWorkspaceName: fleet-default"));
}

#[test]
fn the_suggested_priority_and_budget_are_ranchers() {
    let own = r#"settings: {cluster-agent-default-priority-class: '{"value": 7}',
                            fleet-agent-default-pod-disruption-budget: '{"maxUnavailable": "50%"}'}"#;
    let settings = rancher("v2.15.0", own).server.settings;
    assert_eq!(
        [Agent::Cluster, Agent::Fleet].map(|agent| effective::default_priority(agent, &settings).value),
        [7, 999_999_999]
    );
    assert_eq!(
        [Agent::Cluster, Agent::Fleet].map(|agent| effective::default_budget(agent, &settings).max_unavailable),
        ["0", "50%"]
    );
}
