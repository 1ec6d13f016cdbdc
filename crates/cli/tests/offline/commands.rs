//! Arguments, files, messages and exit statuses.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{drover, objects, repository, run};

const INIT: &str = "init shop --url https://rancher.example.com --rancher-version v2.13.7 --system-store";

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, content)| fs::write(folder.path().join(name), content).unwrap());
    folder
}

#[test]
fn init_gives_both_sides_one_identity_and_changes_nothing_the_second_time() {
    let folder = folder(&[]);
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let first = drover(folder.path(), INIT);
    let files = [read("clusters.yaml"), read("secrets.yaml")];
    let rancher = objects(&drover(folder.path(), "render clusters.yaml --secrets secrets.yaml --format rancher").ok());
    let token = rancher[2]["status"]["token"].as_str().unwrap();
    assert!(token.len() == 54 && files[1].contains(token));
    assert!(![&files[0], &first.out, &first.err].iter().any(|text| text.contains(token)));
    assert_eq!(rancher[2]["spec"]["clusterName"], rancher[0]["metadata"]["name"]);

    drover(folder.path(), INIT).ok();
    assert_eq!([read("clusters.yaml"), read("secrets.yaml")], files);
    drover(folder.path(), "render clusters.yaml --secrets secrets.yaml --out out").ok();
    for private in ["secrets.yaml", "out/shop.agent.yaml"] {
        assert_eq!(fs::metadata(folder.path().join(private)).unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn init_guesses_neither_the_version_nor_the_tls_mode() {
    let folder = folder(&[]);
    drover(folder.path(), "init shop --url https://rancher.example.com").ok();
    let render = drover(folder.path(), "render clusters.yaml --secrets secrets.yaml");
    assert_eq!((render.code, render.out.as_str()), (1, ""));
    render.says("rancher.version: required").says("needs a CA");
}

#[test]
fn refusals_have_a_status_and_a_cause() {
    let folder =
        folder(&[("leak.yaml", b"shop: {tokn: hunter2hunter2hunter2}"), ("latin.yaml", b"version: 1\n# caf\xe9")]);
    drover(folder.path(), INIT).ok();
    drover(folder.path(), "init lab").ok();
    for (arguments, code, cause) in [
        ("render clusters.yaml --secrets secrets.yaml", 2, "add --cluster NAME or --out DIR"),
        ("render clusters.yaml --cluster shop", 1, "needs a registration token"),
        ("render clusters.yaml --cluster shopp", 1, "did you mean `shop`?"),
        ("render - --secrets -", 2, "only one of"),
        (
            "validate clusters.yaml --secrets leak.yaml",
            1,
            "leak.yaml:1:14: error: shop: unknown key; did you mean `token`?",
        ),
        ("validate latin.yaml", 1, "latin.yaml:2:6: error: this character could not be decoded"),
        ("validate secrets.yaml", 1, "not a cluster file"),
        ("validate absent.yaml", 1, "cannot read absent.yaml"),
        ("init edge --url https://other.example.com", 1, "one file describes one Rancher"),
        ("init edge --url https://127.0.0.1 --file new.yaml", 1, "loopback"),
        ("init local", 1, "Rancher's own cluster"),
        ("init Edge", 2, "lower-case"),
        ("advise --distribution eks", 2, "--owner none|terraform|capi"),
    ] {
        let run = drover(folder.path(), arguments);
        assert_eq!((run.code, run.out.as_str()), (code, ""), "{arguments}: {}", run.err);
        assert!(run.err.contains(cause) && !run.err.contains("hunter2"), "{arguments}: {}", run.err);
    }
}

#[test]
fn validate_points_at_every_problem() {
    let text = "version: 1\nrancher:\n  url: https://localhost\n  version: v2.13.8\nclusters:\n  - name: Shop\n    rout: import\n";
    let run = drover(folder(&[("c.yaml", text.as_bytes())]).path(), "validate c.yaml --output json");
    let report: Value = serde_json::from_str(&run.out).unwrap();
    let places: Vec<Value> =
        report["problems"].as_array().unwrap().iter().map(|p| json!([p["line"], p["column"], p["path"]])).collect();
    let expected = json!([
        [2, 1, "rancher.settings.cacerts"],
        [3, 8, "rancher.url"],
        [6, 5, "clusters[0].route"],
        [6, 11, "clusters[0].name"],
        [7, 11, "clusters[0].rout"],
    ]);
    assert_eq!((run.code, json!(places)), (1, expected));
}

#[test]
fn files_saved_on_windows_give_the_same_bytes() {
    let case = repository().join("tests/golden/import");
    let windows = |name| format!("\u{feff}{}", fs::read_to_string(case.join(name)).unwrap().replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows("clusters.yaml").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved = folder(&[("clusters.yaml", &utf16), ("secrets.yaml", windows("secrets.yaml").as_bytes())]);
    let render = "render clusters.yaml --secrets secrets.yaml";
    assert_eq!(drover(saved.path(), render).ok(), drover(&case, render).ok());
}

#[test]
fn many_clusters_are_each_written_as_if_alone_and_listed_in_order() {
    let names: Vec<String> = (0..100).map(|n| format!("site-{n}")).collect();
    let clusters: Vec<Value> = names.iter().map(|name| json!({"name": name, "route": "import"})).collect();
    let rancher =
        json!({"url": "rancher.example.com", "version": "2.15.0", "settings": {"agent-tls-mode": "system-store"}});
    let folder =
        folder(&[("c.json", json!({"version": 1, "rancher": rancher, "clusters": clusters}).to_string().as_bytes())]);
    let report: Value =
        serde_json::from_str(&drover(folder.path(), "render c.json --format rancher --out out -o json").ok()).unwrap();
    assert_eq!(
        report["files"].as_array().unwrap().iter().map(|file| file["cluster"].as_str().unwrap()).collect::<Vec<_>>(),
        names
    );
    let alone = drover(folder.path(), "render c.json --format rancher --cluster site-99").ok();
    assert_eq!(fs::read_to_string(folder.path().join("out/site-99.rancher.yaml")).unwrap(), alone);
}

#[test]
fn a_node_command_hands_its_variables_to_the_shell_as_text() {
    let commands = drover(
        &repository().join("tests/golden/routes"),
        "render clusters.yaml --secrets secrets.yaml --cluster store",
    )
    .ok();
    let stand_ins = r#"curl() { :; }; sudo() { printf '%s\n' "$@"; }"#;
    let worker = commands.lines().skip_while(|line| *line != "# Worker").nth(1).unwrap();
    let words = run(Command::new("sh").arg("-c").arg(format!("{stand_ins}\n{worker}"))).ok();
    assert!(words.starts_with("MOTTO=it's $HOME\nsh\n") && words.ends_with("\n--worker\n"), "{words}");
}

#[test]
fn advise_recognises_pasted_output() {
    let folder = folder(&[(
        "nodes",
        b"NAME STATUS ROLES AGE VERSION\nip-10-0-1-5.ec2.internal Ready <none> 3d v1.32.3-eks-473151a",
    )]);
    let advice =
        drover(folder.path(), "advise --from nodes --owner none --upgrades rancher --reachable yes -o json").ok();
    assert_eq!(serde_json::from_str::<Value>(&advice).unwrap()["route"], "register");
    assert!(
        drover(folder.path(), "advise --from nodes --owner terraform").ok().starts_with("Import it (route: import)")
    );
}

#[test]
fn completions_and_the_schema_are_usable() {
    let script = drover(&repository(), "completions bash").ok();
    let complete = "COMP_WORDS=(drover ren); COMP_CWORD=1; _drover drover ren drover; echo $COMPREPLY";
    assert_eq!(run(Command::new("bash").arg("-c").arg(format!("{script}\n{complete}"))).ok(), "render\n");
    let schema: Value = serde_json::from_str(&drover(&repository(), "schema").ok()).unwrap();
    assert_eq!(schema["definitions"]["io.k8s.api.core.v1.Toleration"]["additionalProperties"], false);
    assert!(schema["definitions"]["Cluster"]["properties"]["clusterAgent"].is_object());
}
