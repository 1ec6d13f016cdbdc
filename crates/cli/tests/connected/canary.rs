//! A canary is planted in every kind of secret, and every output is searched for it.

use std::fs;

use base64::{Engine, prelude::BASE64_STANDARD};
use drover_model::text::json::Json;
use drover_testbed::Version;
use serde_json::json;

use crate::bed::{Bed, User::*, options};

/// It repeats every three bytes, so that one of three encodings shows it wherever it stands in Base64.
const CANARY: &str = "zQ7zQ7zQ7zQ7";
/// Ordinary text that looks a little like a login.
const DESCRIPTION: &str = "see https://wiki.example.com:8443/team?owner=a@example.com";

#[track_caller]
fn assert_clean(place: &str, text: &str) {
    let encoded = (0..3).map(|start| BASE64_STANDARD.encode(&CANARY[start..start + 6]));
    for spelling in encoded.chain([CANARY[..6].into()]) {
        assert!(!text.contains(&spelling), "{place} holds a secret:\n{text}");
    }
}

#[tokio::test]
async fn no_output_holds_a_secret() {
    let bed = Bed::start(options(Version::NEWEST)).await;
    let variables = [
        ("DB_PASSWORD", CANARY.into()),
        ("API_TOKEN", CANARY.into()),
        ("GOOGLE_CREDENTIALS", CANARY.into()),
        ("DATABASE_URL", format!("postgres://app:{CANARY}@db:5432/app")),
        ("SIGNER", format!("-----BEGIN PRIVATE KEY-----\n{CANARY}\n-----END PRIVATE KEY-----")),
        ("HTTP_PROXY", format!("u:{CANARY}@proxy.example.com:3128")),
        ("HTTPS_PROXY", format!("http://{CANARY}@proxy.example.com:3128")),
        ("https_proxy", format!("http://u:two {CANARY}@proxy.example.com:3128")),
    ]
    .map(|(name, value): (_, String)| json!({"name": name, "value": value}));
    bed.meddle("c-shpus", json!({"agentEnvVars": variables, "description": DESCRIPTION})).await;
    let login = format!("{{username: u, password: {CANARY}}}");
    bed.write(
        "in/secrets.yaml",
        &format!("fresh: {{registry: {login}, proxy: {login}, variables: {{LICENCE_KEY: '${{FROM_CI}}'}}}}"),
    );
    let typed =
        format!("{{name: DB_PASSWORD, value: {CANARY}x}}, {{name: HTTP_PROXY, value: 'proxy.example.com:3128'}}");
    let fresh = format!(
        "{{name: fresh, route: import, registry: {{url: mirror.example.com}}, agentEnvVars: [{typed}, {{name: LICENCE_KEY, value: (secret)}}]}}"
    );
    let rancher = "{url: 'https://rancher.example.com', version: v2.15.0, settings: {agent-tls-mode: system-store}}";
    bed.write("in/new.yaml", &format!("version: 1\nrancher: {rancher}\nclusters: [{fresh}]"));
    let profile = format!(
        "{{name: p, clusters: [shop-us, payments], agentEnvVars: [{{name: DB_PASSWORD, value: {CANARY}y}}], unset: [agentEnvVars.API_TOKEN]}}"
    );
    bed.write(
        "in/both.yaml",
        &format!("version: 1\nprofiles: [{profile}]\nclusters: [{fresh}]")
            .replace("name: p,", "name: p, scope: rancher,"),
    );
    bed.write(
        "in/rows.csv",
        &format!("name,HTTPS_PROXY\na,u:{CANARY}@proxy:3128\nb,http://{CANARY}@proxy:3128\nc,http://u:{CANARY}"),
    );
    let names =
        ["DB_PWD", "GOOGLE_CREDENTIALS", "REGISTRY_AUTH", "PASS", "KEY"].map(|name| format!("{name}={CANARY} "));
    bed.write("in/agent.log", &format!("level=error msg=\"Failed to connect to proxy\" error=\"x509: certificate signed by unknown authority\" {}password='two {CANARY}'", names.concat()));

    let drover = async |arguments: &str, code| {
        let run = bed.finish(bed.command(Admin, arguments).env("FROM_CI", CANARY)).await;
        assert_clean(arguments, &run.all());
        run.ends(code)
    };
    bed.write("in/unmarked.yaml", &format!("allClusters: {{variables: {{LICENCE: {CANARY}}}}}"));
    drover("validate in/new.yaml --secrets in/unmarked.yaml", 1).await.says("marks it as a secret");
    let exported = drover("export --cluster shop-us", 0).await.says(DESCRIPTION);
    bed.write("exported.yaml", &exported.out);
    drover("plan exported.yaml --check", 0).await;
    for format in ["terraform", "helm", "kustomize", "argocd", "flux"] {
        drover(&format!("render in/new.yaml --secrets in/secrets.yaml --format {format} --out {format}"), 0).await;
    }
    // The first undo cannot restore the secrets that it has replaced. The second has none to restore.
    for (output, undo_code) in [("text", 1), ("json", 0)] {
        for (arguments, code) in [
            ("export", 0),
            ("list", 0),
            ("profile from shop-us --selector a=b", 0),
            ("profile show in/both.yaml --cluster shop-us", 0),
            ("validate in/new.yaml --secrets in/secrets.yaml", 0),
            ("plan in/both.yaml --secrets in/secrets.yaml --strict", 0),
            ("import in/rows.csv --print", 1),
            ("import in/rows.csv --dry-run", 1),
            ("doctor --from in/agent.log --report log.txt", 1),
            ("doctor shop-us --report cluster.txt", 1),
            ("apply in/both.yaml --secrets in/secrets.yaml --yes --accept-risks --no-waves --record undo.json", 0),
            ("undo undo.json --yes --accept-risks", undo_code),
        ] {
            drover(&format!("{arguments} -o {output}"), code).await;
        }
    }

    // The secrets have gone where they were meant to.
    let created = &bed.named("fresh").await[0];
    assert_eq!(created.items("spec.agentEnvVars")[2], json!({"name": "LICENCE_KEY", "value": CANARY}));
    let entries = walkdir::WalkDir::new(bed.path("")).into_iter().filter_entry(|entry| entry.file_name() != "in");
    let files: Vec<_> = entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()).collect();
    assert!(files.len() > 20, "{files:?}");
    files.iter().for_each(|path| assert_clean(&path.to_string_lossy(), &fs::read_to_string(path).unwrap()));
}
