//! Gives the generated files to a real kube-apiserver, through kubectl and the commands that Drover prints.

use std::{fs, path::Path, process::Command};

use drover_testbed::{ControlPlane, Options, Testbed, Version, condition};
use serde_json::{Value, json};

use crate::{drover, repository, run};

const AGENT: &str = "/apis/apps/v1/namespaces/cattle-system/deployments/cattle-cluster-agent";

#[tokio::test(flavor = "multi_thread")]
async fn every_shape_of_agent_manifest_is_accepted_and_text_stays_text() {
    let plane = ControlPlane::start().await.unwrap();
    let folder = tempfile::tempdir().unwrap();
    let golden = repository().join("tests/golden/import");
    // People make the namespace first, to label it.
    shell(&plane, folder.path(), &format!("kubectl --context {} create namespace cattle-system", plane.context()));
    let install = || use_files(&plane, &golden, &format!("--out {}", folder.path().display()));
    install();
    // A user who may not create the binding leaves all else behind, and an administrator then runs the same command.
    let binding = format!("clusterrolebinding cattle-admin-binding --context {}", plane.context());
    shell(&plane, folder.path(), &format!("kubectl delete {binding}"));
    install();
    shell(&plane, folder.path(), &format!("kubectl get {binding}"));

    #[rustfmt::skip]
    let texts = [
        "yes", "No", "on", "OFF", "y", "N", "true", "null", "~", "1_000", "1e3", "0x1F", "0o17", "017", "0b11", "1.10", ".5", "+1", ".inf",
        ".NaN", "12:30:45", "2027-01-01", "2027-01-01T00:00:00Z", "<<", "=", "- a", "a: b # c", "{{x}}", "${x}", "*a", "&a", "!a", "%a", "@a",
        "`a`", "'", "\"", "\\n", " lead", "trail ", "two\nlines", "end\n", "end\n\n", "\nstart", " a\n b", "a\r\nb", "a\tb", "\ta\nb", "---",
        "a\n---\nb", "...", "a\u{85}b", "a\u{2028}b\nc", "\u{feff}a", "\u{1b}[0m", "\u{7f}", "é世界🐄", &"long ".repeat(60),
    ];
    let variables: Vec<Value> =
        texts.iter().enumerate().map(|(n, text)| json!({"name": format!("V{n}"), "value": text})).collect();
    for version in
        ["v2.10.0", "v2.10.5", "v2.11.0", "v2.11.1", "v2.12.0", "v2.13.8", "v2.14.4", &Version::NEWEST.to_string()]
    {
        let rancher = json!({"url": "https://rancher.example.com", "version": version, "settings": {"agent-tls-mode": "system-store"}});
        let file = json!({"version": 1, "rancher": rancher, "clusters": [{"name": "shop-eu", "route": "import", "agentEnvVars": variables}]});
        fs::write(folder.path().join("clusters.yaml"), drover_model::text::yaml::to_string(&file)).unwrap();
        fs::write(folder.path().join("secrets.yaml"), "shop-eu: {token: bcdfghjklmnpqrstvwxz}").unwrap();
        drover(folder.path(), "render clusters.yaml --secrets secrets.yaml --out .").ok();
        shell(&plane, folder.path(), "kubectl apply --validate=strict -f shop-eu.agent.yaml");
        let agent = plane.client().get(AGENT).await.unwrap();
        let stored = agent["spec"]["template"]["spec"]["containers"][0]["env"].as_array().unwrap();
        let stored: Vec<&Value> =
            stored.iter().filter(|variable| variable["name"].as_str().unwrap().starts_with('V')).collect();
        assert_eq!(stored, variables.iter().collect::<Vec<_>>(), "{version}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_chosen_identity_connects_and_the_commands_are_harmless_twice() {
    for version in [Version::OLDEST, Options::default().version] {
        let init = format!("init lab --url https://rancher.example.com --rancher-version {version}");
        let testbed = Testbed::start(Options { version, samples: 0, ..Options::default() }).await.unwrap();
        let folder = tempfile::tempdir().unwrap();
        let added =
            drover(folder.path(), &format!("{init} --ca-file {} -o json", testbed.facts().ca_file.display())).ok();
        let id = serde_json::from_str::<Value>(&added).unwrap()["id"].as_str().unwrap().to_owned();
        let both_sides = || {
            use_files(testbed.local(), folder.path(), "--out . --format rancher");
            use_files(testbed.downstream(), folder.path(), "--out .");
        };
        both_sides();
        let cluster = format!("/apis/management.cattle.io/v3/clusters/{id}");
        testbed.admin().wait_until(&cluster, |cluster| condition(cluster, "AgentDeployed") == "True").await.unwrap();
        testbed.settle().await.unwrap();
        let rewritten = testbed.downstream().client().get(AGENT).await.unwrap();
        assert!(rewritten["spec"].to_string().contains("CATTLE_FEATURES"));
        both_sides();
        assert_eq!(testbed.downstream().client().get(AGENT).await.unwrap()["spec"], rewritten["spec"]);

        // The Cluster API patch is no object, and is left out of this stream.
        let routes = drover(&repository().join("tests/golden/routes"), "render clusters.yaml --format rancher").ok();
        fs::write(folder.path().join("routes.yaml"), routes.replace("name: payments", "name: payments-2")).unwrap();
        let applied = shell(testbed.local(), folder.path(), "kubectl apply --server-side -f routes.yaml");
        assert_eq!(applied.lines().count(), 6, "{applied}");
    }
}

/// Renders the files of `folder`, and runs the command that Drover gives for each.
fn use_files(plane: &ControlPlane, folder: &Path, options: &str) {
    let render = format!("render clusters.yaml --secrets secrets.yaml -o json --context {} {options}", plane.context());
    let result: Value = serde_json::from_str(&drover(folder, &render).ok()).unwrap();
    shell(plane, folder, result["files"][0]["command"].as_str().unwrap());
}

fn shell(plane: &ControlPlane, folder: &Path, command: &str) -> String {
    let command = command.replace("kubectl apply", &format!("kubectl --context {} apply", plane.context()));
    run(Command::new("sh").args(["-c", &command]).current_dir(folder).env("KUBECONFIG", plane.kubeconfig())).ok()
}

#[test]
fn the_test_bed_plays_the_newest_rancher_that_drover_knows() {
    let line = |version: String| version.rsplit_once('.').unwrap().0.to_owned();
    assert_eq!(line(Version::NEWEST.to_string()), line(drover_model::version::Version::newest().to_string()));
}
