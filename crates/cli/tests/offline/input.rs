//! Input as people give it, and output that says no more than is so.

use std::{
    fs,
    process::{Command, Stdio},
};

use serde_json::Value;
use tempfile::TempDir;

use crate::{Run, drover};

const RANCHER: &str =
    "rancher: {url: 'https://rancher.example.com', version: v2.15.0, settings: {agent-tls-mode: system-store}}";

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

fn with_cluster(cluster: &str) -> TempDir {
    folder(&[("c.yaml", &format!("version: 1\n{RANCHER}\nclusters: [{{name: shop, route: import, {cluster}}}]"))])
}

#[test]
fn what_is_no_proxy_is_refused() {
    for address in ["n/a", "none", "-", "#N/A", "proxy example", "htp://proxy:3128", "http://proxy:31x28", "http://"] {
        let folder = with_cluster(&format!("agentEnvVars: [{{name: HTTP_PROXY, value: '{address}'}}]"));
        drover(folder.path(), "validate c.yaml").ends(1).says("is not a proxy's address");
        fs::write(folder.path().join("c.csv"), format!("name,proxy\nshop,{address}")).unwrap();
        drover(folder.path(), "import c.csv --print").ends(1).says("is not a proxy's address");
    }
}

#[test]
fn a_file_without_ranchers_facts_is_checked_as_far_as_it_can_be() {
    let file = |name| format!("version: 1\nclusters: [{{name: {name}, route: import}}]");
    let folder = folder(&[("good.yaml", &file("shop")), ("bad.yaml", &file("Shop"))]);
    drover(folder.path(), "validate good.yaml").ends(0);
    drover(folder.path(), "validate bad.yaml").ends(1).says("clusters[0].name");
}

#[test]
fn a_character_that_helm_and_kustomize_cannot_read_is_refused() {
    let folder = with_cluster("description: \"a\\x7fb\"");
    for format in ["helm", "kustomize", "argocd", "flux"] {
        drover(folder.path(), &format!("render c.yaml --format {format} --out out")).ends(1).says("control character");
    }
}

#[test]
fn ordinary_text_is_never_altered() {
    for text in [
        "see https://wiki.example.com:8443/team?owner=a@example.com".into(),
        "z".repeat(70),
        "log in with --token YOUR_API_TOKEN_HERE".into(),
        "https://example.com/v3/import/documentation-page.html".into(),
    ] {
        let folder = folder(&[("c.csv", &format!("name,description\nshop,{text}"))]);
        assert!(drover(folder.path(), "import c.csv --print").ok().contains(&text), "{text}");
    }
}

#[test]
fn json_output_is_always_json() {
    let folder = folder(&[("agent.log", "level=error msg=\"x509: certificate signed by unknown authority\"")]);
    for (arguments, key) in
        [("doctor --from agent.log --report - -o json", "report"), ("validate none.yaml -o json", "error")]
    {
        let printed: Value = serde_json::from_str(&drover(folder.path(), arguments).ends(1).out).unwrap();
        assert!(printed[key].is_string(), "{printed}");
    }
}

#[test]
fn a_check_lists_what_it_did_not_try() {
    let folder = with_cluster(
        "registry: {url: made-up.example.com}, agentEnvVars: [{name: HTTPS_PROXY, value: 'http://made-up:3128'}]",
    );
    let node = "{apiVersion: v1, kind: Node, metadata: {name: a, labels: {kubernetes.io/os: linux}}}";
    fs::write(folder.path().join("nodes.yaml"), node).unwrap();
    let printed: Value =
        serde_json::from_str(&drover(folder.path(), "check c.yaml --from nodes.yaml -o json").out).unwrap();
    let unchecked = printed["clusters"][0]["unchecked"].to_string();
    assert!(
        ["The proxy", "the registry", "The way to Rancher"].iter().all(|word| unchecked.contains(word)),
        "{unchecked}"
    );
}

#[test]
fn a_secret_comes_from_the_environment_or_is_refused() {
    let folder = with_cluster("id: c-abcde, agentEnvVars: [{name: HTTP_PROXY, value: 'http://proxy:3128'}]");
    fs::write(
        folder.path().join("s.yaml"),
        "shop: {token: bcdfghjklmnpqrstvwxz, proxy: {username: u, password: '${PROXY_PW}'}}",
    )
    .unwrap();
    drover(folder.path(), "render c.yaml --secrets s.yaml").ends(1).says("the environment has no value for PROXY_PW");
    let mut command = Command::new(env!("CARGO_BIN_EXE_drover"));
    command.current_dir(&folder).args(["render", "c.yaml", "--secrets", "s.yaml"]).env("PROXY_PW", "hush");
    assert!(crate::run(&mut command).ok().contains("http://u:hush@proxy:3128"));
}

#[test]
fn twenty_inits_at_once_are_all_kept() {
    let folder = folder(&[]);
    let start = |number| {
        let arguments =
            format!("init site-{number} --url https://rancher.example.com --rancher-version v2.15.0 --system-store");
        Command::new(env!("CARGO_BIN_EXE_drover"))
            .current_dir(&folder)
            .args(arguments.split(' '))
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let children: Vec<_> = (0..20).map(start).collect();
    children.into_iter().for_each(|child| _ = Run::from(child.wait_with_output().unwrap()).ends(0));
    drover(folder.path(), "render clusters.yaml --secrets secrets.yaml --out out").ends(0).says("wrote 20 files");
}

/// Runs `drover` with 100 MB of memory, on a file with this profile variable and this many clusters.
fn in_little_memory(arguments: &str, value: &str, clusters: usize) -> Run {
    let profile = format!("{{name: p, selector: '', agentEnvVars: [{{name: LONG, value: {value}}}]}}");
    let clusters: String = (0..clusters).map(|number| format!("- {{name: s{number}, route: import}}\n")).collect();
    let folder = folder(&[("c.yaml", &format!("version: 1\n{RANCHER}\nprofiles: [{profile}]\nclusters:\n{clusters}"))]);
    let script = format!("ulimit -d 100000; \"$0\" {arguments}");
    crate::run(Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_drover")]).current_dir(&folder))
}

#[test]
fn a_profile_that_would_fill_the_memory_is_refused_and_json_is_streamed() {
    in_little_memory("validate c.yaml", &"a".repeat(100_000), 4000).ends(1).says("256 MB of text");
    let printed: Value =
        serde_json::from_str(&in_little_memory("render c.yaml --format helm -o json", "a", 2000).ok()).unwrap();
    assert!(printed["files"].as_array().unwrap().len() > 2000);
}

#[test]
fn a_cluster_that_rancher_made_gets_only_what_was_chosen() {
    let folder = with_cluster("id: c-7xk2p, clusterAgent: {appendTolerations: [{key: a, operator: Exists}]}");
    let command = "kubectl apply -f https://rancher.example.com/v3/import/bcdfghjklmnpqrstvwxz_c-7xk2p.yaml";
    fs::write(folder.path().join("s.yaml"), format!("shop: {{token: {command}}}")).unwrap();
    for format in ["rancher", "kustomize"] {
        let rendered = drover(folder.path(), &format!("render c.yaml --secrets s.yaml --format {format} -o json")).ok();
        assert!(rendered.contains("appendTolerations"));
        assert!(!rendered.contains("version-management") && !rendered.contains("operations-enabled"), "{format}");
    }
}

#[test]
fn caapf_is_set_up_where_turtles_is_built_in() {
    for version in ["v2.13.8", "v2.15.0"] {
        let script =
            drover(folder(&[]).path(), &format!("turtles install --offline {version} --context c --fleet caapf")).ok();
        assert!(script.contains("CAPIProvider") && script.contains("drover-caapf-psa"), "{version}: {script}");
    }
}
